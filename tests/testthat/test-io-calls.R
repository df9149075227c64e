test_that("every way of writing calls gives the counts of the genotypes", {
  withr::local_seed(1)
  for (samples in c(1:5, 37)) {
    genotypes <- random_genotypes(60, samples)
    map <- stats::setNames(rep_len(c("a", "b"), samples), colnames(genotypes))
    sums <- function(x) t(rowsum(t(x), map, na.rm = TRUE))
    calls <- as_calls(genotypes)
    uncovered <- ifelse(is.na(genotypes), "0/0:0,0:0", paste0(calls, ":3,7:10"))
    for (file in c(local_vcf(calls), local_vcf(uncovered, format = "GT:AD:DP"))) {
      counts <- count_alleles(file, map)
      expect_equal(counts$derived, sums(genotypes))
      expect_equal(counts$called, sums(2 * !is.na(genotypes)))
    }
  }
})

test_that("ploidy and missing alleles are read from each call", {
  calls <- c("1 0/1/1/1 ./1", ". |0|1 1|.", "1:. 1/1:0 0/1:05")
  counts <- count_alleles(local_vcf(calls, format = c("GT", "GT", "GT:DP")))
  expect_equal(c(counts$derived, counts$called, counts$copies), c(5, 2, 2, 6, 3, 3, 7))
})

test_that("large files, in pieces and on threads, keep their order and line numbers", {
  withr::local_seed(2)
  genotypes <- random_genotypes(6000, 60)
  lines <- vcf_lines(as_calls(genotypes), contig = rep(c("b", "a"), 3000))
  counts <- count_alleles(local_text(lines))
  expect_equal(c(counts$derived), rowSums(genotypes, na.rm = TRUE)[counts$position])
  expect_identical(count_alleles(local_text(c(lines[1:2], sample(lines[-(1:2)])))), counts)
  parts <- c(local_text(lines[1:900]), local_text(lines[-(3:900)]))
  expect_identical(count_alleles(parts), counts)

  declared <- c(sprintf("##contig=<ID=%s>", c("a", "b")), "##FORMAT=<ID=GT,Number=1,Type=String>")
  vcf <- local_text(append(lines, declared, 1))
  lines[c(5000, 5900)] <- sub("\tGT\t.", "\tGT\t2", lines[c(5000, 5900)])
  expect_error(count_alleles(local_text(lines)), 'Line 5000: sample "s1" has "2')
  for (type in c("-Oz", "-Ob", "-Ou")) {
    packed <- withr::local_tempfile()
    bcftools("view", type, "-o", packed, vcf)
    expect_identical(count_alleles(packed), counts)
    bytes <- readBin(packed, "raw", file.size(packed))
    for (cut in c(1, 28, 3001)) {
      expect_error(count_alleles(local_text(utils::head(bytes, -cut))), "truncated")
    }
  }
})

test_that("files may order their samples differently, or lack some", {
  first <- local_vcf("1/1 0/0")
  second <- local_vcf("0/1 1/1", contig = "chr2", samples = c("s2", "s1"))
  third <- local_vcf("0/1", contig = "chr3")
  expect_warning(counts <- count_alleles(c(first, second, third), c(s1 = "a", s2 = "b")), "s2")
  expect_equal(c(counts$derived, counts$called), c(2, 2, 1, 0, 1, 0, 2, 2, 2, 2, 2, 0))
  expect_error(count_alleles(c(first, first)), "twice")
  expect_error(count_alleles(local_vcf("0/1 0/1", samples = c("s", "s"))), "two samples")
})

test_that("a damaged record is an error with its file and line", {
  good <- vcf_lines(c("0/1 0/0", "0/1 1/1"))
  damaged <- function(from, to) count_alleles(local_text(c(good, sub(from, to, good[4])), "x.vcf"))
  expect_error(damaged("\t1/1", ""), "x.vcf.*Line 5: the record has 10 .* 11")
  expect_error(damaged("1/1", "1/1\t0/0"), "Line 5: the record has 12")
  expect_error(damaged("PASS(.*)\t1/1", "q10\\1"), "Line 5: the record has 10")
  expect_error(damaged("\t2\t", "\ttwo\t"), "position")
  expect_error(damaged("GT", "DP:GT"), "GT must come first")
  for (call in c("1/", "1-1", "1/10", "A/G")) expect_error(damaged("1/1", call), "not a genotype")
  expect_error(damaged("\tG\t", "\t.\t"), "not a genotype")
  expect_error(count_alleles(local_text(c(good, sub("s2", "s3", good[2])))), "second header")
  expect_error(count_alleles(local_text(good[-2])), "not a VCF")
  expect_error(count_alleles(local_text(gsub("\t", " ", good))), "tabs")
  expect_error(count_alleles(local_text(raw())), "empty")
})

test_that("a last line needs no line ending, but must be whole", {
  bytes <- charToRaw(paste(vcf_lines(c("0/1 0/0", "0/1 1/1")), collapse = "\n"))
  expect_equal(c(count_alleles(local_text(bytes))$derived), c(1, 3))
  for (cut in 1:25) expect_error(count_alleles(local_text(utils::head(bytes, -cut))), "truncated")
})

test_that("counts beyond the memory limit are refused", {
  withr::local_options(demefit.memory_limit = 1e5)
  expect_error(example_counts(), "memory limit")
})

test_that("a vcfR object reads as the file that it holds", {
  lines <- vcf_lines(c("0/1:4 ./.", "1/1:0 0/1:9"), info = c("AA=G", "AA=A"), format = "GT:DP")
  fields <- do.call(rbind, strsplit(lines[-(1:2)], "\t"))
  fields[fields %in% c(".", "./.")] <- NA
  colnames(fields) <- strsplit(lines[2], "\t")[[1]]
  object <- structure(list(), fix = fields[, 1:8], gt = fields[, -(1:8)], class = "vcfR")
  expect_identical(
    count_alleles(asS4(object), ancestral = "AA"),
    count_alleles(local_text(lines), ancestral = "AA")
  )
})
