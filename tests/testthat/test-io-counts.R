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

test_that("samples outside the map and repeated positions are reported", {
  file <- local_vcf(c("0/1 0/0", "1/1 0/1"), position = 5)
  expect_message(counts <- count_alleles(file, c(s1 = "a")), '"s2"')
  expect_output(print(counts), "1 of the SNPs repeat.*Not in the population map: s2")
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

test_that("an all-sites file counts its own length", {
  calls <- c("0/1 0/0", "0/1 1/1", "0/1 ./.", "0/1 0/0", rep("0/0 0/0", 90), rep("0/0 ./.", 6))
  alt <- rep(c("G", "."), c(4, 96))
  length_of <- function(size, ..., ancestral = NULL) {
    counts <- count_alleles(local_vcf(calls, alt = alt, ...), ancestral = ancestral)
    sequence_length(as_sfs(counts, sample_sizes = size))
  }
  expect_equal(c(length_of(4), length_of(2)), c(93, 100))
  expect_equal(length_of(4, info = c(rep(".", 93), "END=1093", rep(".", 6))), 93 + 999)
  expect_equal(length_of(2, info = c("AA=A", "."), ancestral = "AA"), 50)
  expect_equal(length_of(2, info = c(rep("AA=A", 3), rep(".", 97)), ancestral = "AA"), 75)
})

test_that("scattered invariant records in a file of SNPs give no length", {
  alt <- rep(c("G", "."), c(5, 20))
  file <- local_vcf(ifelse(alt == "G", "0/1", "0/0"), position = 1:25 * 300, alt = alt)
  expect_null(sequence_length(as_sfs(count_alleles(file), sample_sizes = 2)))
})
