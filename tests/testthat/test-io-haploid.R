test_that("samples that are never heterozygous give one gene copy, in every format", {
  withr::local_seed(1)
  genotypes <- random_genotypes(900, 5)
  copies <- genotypes
  copies[, 1:2] <- genotypes[, 1:2] > 0
  genotypes[, 1:2] <- 2 * copies[, 1:2]
  called <- c((!is.na(copies)) %*% c(1, 1, 2, 2, 2))
  lines <- vcf_lines(as_calls(genotypes))
  expect_message(counts <- count_alleles(genotypes), 'one gene copy from 2 samples.*"s1" and "s2"')
  expect_output(print(counts), "8 gene copies.*Counted as haploid: s1, s2")
  files <- list(
    local_fileset(genotypes, "plink"), local_fileset(genotypes, "packed"),
    c(local_text(lines[1:200]), local_text(lines[-(3:200)]))
  )
  deep <- vcf_lines(sub("./.:9", "1/1:0", array(paste0(as_calls(genotypes), ":9"), dim(copies)),
    fixed = TRUE
  ), format = "GT:DP")
  others <- lapply(list(lines, deep), count_every_form)
  others <- c(others, suppressMessages(lapply(files, count_alleles)))
  for (found in c(list(counts), others)) {
    expect_equal(c(found$derived), rowSums(copies, na.rm = TRUE))
    expect_equal(c(found$called, found$copies), c(called, 8))
  }
  expect_equal(expect_silent(count_alleles(genotypes, pseudo_haploid = FALSE))$copies, 10)
})

test_that("invariant sites are counted with the same ploidy", {
  calls <- c(rep(c("0/0 1/1", "1/1 0/0"), 100), rep(c("0/0 0/0", "0/0 ./."), 400))
  counts <- count_every_form(vcf_lines(calls, alt = rep(c("G", "."), c(200, 800))))
  expect_equal(sequence_length(as_sfs(counts, sample_sizes = 2)), 600)
})

test_that("one heterozygous call, few SNPs or one short region leave a sample diploid", {
  calls <- rep(c("0/0 0/1", "1/1 0/1"), 3000)
  copies <- function(calls, step = 100) {
    suppressMessages(count_alleles(local_vcf(calls, position = seq_along(calls) * step)))$copies
  }
  expect_equal(copies(calls), 3)
  expect_equal(copies(c(calls, "0/1 0/1")), 4)
  expect_equal(copies(calls[1:150], 1e4), 4)
  expect_equal(copies(calls, 1), 4)
  files <- c(local_vcf(calls), local_vcf("0/1 0/1", contig = "chr2"))
  expect_equal(count_alleles(files)$copies, 4)
})

test_that("the reference line and samples with few calls follow their population", {
  line <- rep(c(0, 2), 200)
  sparse <- replace(line, -(1:30), NA)
  genotypes <- cbind(line, reference = 0, sparse, outbred = 1, other = sparse)
  map <- c(line = "x", reference = "x", sparse = "x", outbred = "x", other = "y")
  counts <- suppressMessages(count_alleles(genotypes, map))
  expect_identical(counts$haploid, c("line", "reference", "sparse"))
  expect_equal(counts$called[1, ], c(x = 5, y = 2))
})

test_that("a few samples among many may lack heterozygous calls in one short region", {
  calls <- as_calls(cbind(rep(c(0, 2), 200), rep(c(0, 2), 200), matrix(1, 400, 28)))
  expect_equal(count_alleles(local_vcf(calls))$copies, 60)
})

test_that("a file's absent samples are named once, however often it is read", {
  calls <- cbind(rep(c("0/0", "1/1"), 150), "0/1")
  files <- c(local_vcf(calls), local_vcf(calls[, 1, drop = FALSE], contig = "chr2"))
  expect_length(capture_warnings(counts <- suppressMessages(count_alleles(files))), 1)
  expect_identical(counts$haploid, "s1")
})
