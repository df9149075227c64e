test_that("clean calls give exactly the plain counts", {
  set.seed(1)
  genotypes <- without_calls(drawn_genotypes(4000, 12), 0.1)
  expect_identical(count_alleles(genotypes), count_alleles(genotypes, correct = FALSE))
  expect_identical(example_counts(), example_counts(correct = FALSE))
  expect_null(example_counts()$calls)
  expect_error(example_counts(correct = NA), class = "demefit_error_argument")
})

test_that("the survey has each sample's missing calls, depth and heterozygosity", {
  calls <- c("0/1:4 0/0:9 1:3 0/1:5", "0/1:8 ./.:0 0:5 0/0:5", "0/0:6 1/1:0 .:0 0/0:5")
  map <- c(s3 = "b", s1 = "a", s2 = "a")
  survey <- count_every_form(vcf_lines(calls, format = "GT:DP"), map)$survey
  expect_equal(survey$samples, data.frame(
    sample = c("s1", "s2", "s3"), population = factor(c("a", "a", "b"), c("b", "a")),
    missing = c(0, 2, 1) / 3, depth = c(6, 9, 4), heterozygosity = c(2 / 3, 0, 0)
  ))
  expect_identical(survey$rare, c(1L, 1L, 1L))
})

test_that("SNPs that FILTER marks for being rare do not shorten the sequence, and others do", {
  set.seed(2)
  genotypes <- drawn_genotypes(4000, 12)
  rare <- minor_copies(genotypes) < 3
  length_with <- function(marked) {
    counts <- count_every_form(vcf_lines(as_calls(genotypes), filter = ifelse(marked, "q10", ".")))
    sequence_length(as_sfs(counts, sample_sizes = 24, sequence_length = 1e6))
  }
  expect_equal(length_with(rare), 1e6)
  expect_equal(length_with(rare | seq_along(rare) %% 5 == 0), 8e5, tolerance = 0.03)
  lines <- vcf_lines(c("0/1", "junk"), filter = c(".", "q10"))
  expect_identical(count_alleles(local_text(lines))$records[["filtered"]], 1)
})

test_that("printing says what was found and done", {
  set.seed(3)
  reads <- drawn_reads(drawn_genotypes(4000, 15, 0.4), 6)
  kept <- minor_copies(reads$genotypes) >= 3
  counts <- count_alleles(local_text(reads_vcf(lapply(reads, function(x) x[kept, ]))))
  printed <- paste(trimws(utils::capture.output(print(counts))), collapse = " ")
  for (text in c("least 3 copies", "6.0 in pop1", "reads of each allele", "F is 0.[34]")) {
    expect_match(printed, text)
  }
  expect_output(print(count_alleles(local_vcf("0/1:3", format = "GT:DP"))), "is not allowed for")
})

test_that("the order of records and files changes nothing that is found", {
  set.seed(4)
  lines <- reads_vcf(drawn_reads(frequent(drawn_genotypes(3000, 12, 0.3), 3), 6, 0.001))
  frame <- environment()
  parts <- split(sample(lines[-(1:2)]), seq_along(lines)[-(1:2)] %% 2)
  files <- vapply(parts, function(part) local_text(c(lines[1:2], part), env = frame), "")
  expect_equal(count_alleles(files), count_alleles(local_text(lines)))
})

test_that("small, sparse and lopsided calls are reviewed without a fault", {
  set.seed(5)
  for (case in 1:60) {
    diploids <- sample(c(1:6, 12), 1)
    genotypes <- drawn_genotypes(sample(c(60, 600), 1), diploids, sample(c(0, 0.9, 1), 1))
    genotypes <- without_calls(frequent(genotypes, sample(1:3, 1)), sample(c(0, 0.3, 0.9), 1))
    genotypes <- rbind(genotypes, 0, NA, 2)
    map <- stats::setNames(sample(c("a", "b"), diploids, TRUE), colnames(genotypes))
    x <- genotypes
    if (case %% 2 == 0) {
      reads <- drawn_reads(replace(x, is.na(x), 0), sample(c(0.3, 3, 70), 1), least = 0)
      x <- local_text(reads_vcf(reads, sample(c("AD", "DP", "PL"), 1)))
    }
    expect_warning(counts <- suppressMessages(count_alleles(x, map)), NA)
    expect_identical(check_counts(counts), counts)
  }
})

test_that("among public call sets, only the shallow one is corrected", {
  withr::local_dir(shared_path("public"))
  count <- function(...) suppressMessages(count_alleles(...))$calls
  expect_null(count("dadi/1KG_YRI_CEU_synonymous.vcf.gz", "dadi/1KG_YRI_CEU_popfile.txt"))
  expect_null(count("moments/im-parsing-example.vcf"))
  shallow <- count("dadi-cli/low_coverage_gatk.vcf", "dadi-cli/cov_popfile_2D.txt")
  expect_gte(shallow$least_reads, 3)
  expect_equal(unname(c(shallow$least_count, shallow$inbreeding)), c(1, 0, 0))
})
