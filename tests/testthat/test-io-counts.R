test_that("every record is counted once, under the first reason that fits", {
  file <- local_vcf(
    rep(c("0/1 0/0", "0/0 0/0"), c(8, 1)),
    ref = c(rep("A", 5), "AT", "A", "A", "A"),
    alt = c("G", "G", "G,*", "G,*", "G,T", "A", "<DEL>", "g", "."),
    filter = c("PASS", "q10", "q10", rep(".", 6)), info = c("AA=A", rep(".", 8))
  )
  counts <- count_alleles(file, ancestral = "AA")
  expect_identical(counts$records, c(
    snp = 1, invariant = 1, outside = 0, filtered = 2, star = 1, multiallelic = 1, indel = 2,
    no_ancestral = 1
  ))
  expect_output(print(counts), "Records: 9.*2 dropped: filtered.*1 dropped: no ancestral")
  # One of the six records with a substitution is used.
  expect_equal(sequence_length(as_sfs(counts, sample_sizes = 4, sequence_length = 600)), 100)
  expect_error(count_alleles(local_vcf("0/1", filter = "q10")), "no usable.*1 dropped: filtered")
})

test_that("samples outside the map and repeated records are reported", {
  file <- local_vcf(c("0/1 0/0", "0/1 0/0"), position = 5)
  expect_message(counts <- count_alleles(file, c(s1 = "a")), '"s2"')
  expect_output(print(counts), "Records: 1.*merged with those: 1.*Not in the population map: s2")
})

test_that("callable regions choose the records and give the length", {
  file <- local_vcf(rep("0/1", 5), position = c(10, 11, 30, 31, 100))
  bed <- c("track name=x", "chrom start end", "chr1\t20\t30", "chr1 10 25", "chr1\t99\t1e+02")
  counts <- count_alleles(file, callable = local_text(c(bed, "tiny\t0\t9")))
  expect_equal(counts$position, c(11, 30, 100))
  expect_equal(counts$records[["outside"]], 2)
  expect_equal(sequence_length(as_sfs(counts, sample_sizes = 2)), 30)
  wider <- local_text(c(bed, "chr2 0 9000"))
  expect_warning(counts <- count_alleles(file, callable = wider), "chr2")
  expect_equal(sequence_length(as_sfs(counts, sample_sizes = 2)), 21)
  expect_error(count_alleles(file, callable = local_text("1 0 500")), 'BED file like\\s+"1"')
  expect_error(count_alleles(file, callable = local_text("chr1 9 2", "x.bed")), "x.bed.*Line 1")
})

test_that("regions are read as each tool writes them", {
  file <- local_vcf(rep("0/1", 3), position = c(10, 101, 250))
  found <- function(...) {
    counts <- count_alleles(file, callable = local_text(c(...)))
    c(sequence_length(as_sfs(counts, sample_sizes = 2)), counts$position)
  }
  rows <- function(...) paste("chr1", c(0, 100, 200), c(100, 200, 300), ..., sep = "\t")
  for (state in c("POOR_MAPPING_QUALITY", "EXCESSIVE_COVERAGE", "REF_N", "NO_COVERAGE", "odd")) {
    expect_equal(found(rows(c("CALLABLE", state, "CALLABLE"))), c(200, 10, 250))
  }
  expect_equal(found(rows(c("callable", "odd", "CALLABLE"))), c(200, 10, 250))
  expect_equal(found(rows(c("a", "low_coverage", "b"))), c(200, 10, 250))
  quoted <- gsub("([^\t]+)", '"\\1"', rows(c("CALLABLE", "REF_N", "CALLABLE")))
  expect_equal(found(quoted), c(200, 10, 250))
  expect_error(found(rows("LOW_COVERAGE")), "every region as not callable")
  expect_equal(found(rows(c("0:1", "5:inf", "5:inf"))), c(200, 101, 250))
  expect_error(found(rows(c("0:1", "1:5", "5:150"))), "fourth column has several bins")
  expect_error(found(rows(c(12, 0, 7))), "Line 2: the fourth column looks like a depth")
  expect_error(found(rows("gene", c("9.50", "8.00", "0.25"))), "Line 3: the fifth column")
  expect_error(found("#chrom\tstart\tend\tregion\t1X", rows("unknown", 90)), "--quantize")
  for (plain in list(rows(c(12, 5, 7)), rows("a b", 0), rows("x", 0, "+"), rows("-"))) {
    expect_equal(found(plain), c(300, 10, 101, 250))
  }
  picard <- paste("chr1", c(10, 101, 241), c(19, 101, 260), "+", ".", sep = "\t")
  gatk <- c("chr1:10-19", "chr1:101", "chr1:241-260")
  for (lines in list(c("@HD\tVN:1.6", "@SQ\tSN:chr1\tLN:999", picard), picard, gatk)) {
    expect_equal(found(lines), c(31, 10, 101, 250))
  }
  gene <- "chr1\t5\t260\tmy gene\t0\t+\t5\t260\t0\t2\t10,20,\t0,235,"
  expect_equal(found(gene), c(30, 10, 250))
  expect_error(found(sub("235", "245", gene)), "Line 1: the blocks")
})
