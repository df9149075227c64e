shallow_counts <- function(reads, fields = character()) {
  count_alleles(local_text(reads_vcf(reads, fields)), ancestral = "REF")
}

# The sites over those that the record expects of the true `genotypes`, in each third of the cells.
misfit <- function(counts, genotypes, size = 20) {
  data <- as_sfs(counts, sample_sizes = size, sequence_length = 1e6)
  truth <- tabulate(rowSums(genotypes) + 1L, 2L * ncol(genotypes) + 1L)
  means <- observed_means(data, \(sizes) project_sfs(as_sfs(truth), sizes)$counts)
  third <- ifelse(data$mask, NA, ceiling(3 * 0:size / size))
  c(tapply(data$counts, third, sum) / tapply(means, third, sum)) * 1e6 / sequence_length(data)
}

test_that("shallow calls without AD give what the model expects, whatever the caller's prior", {
  withr::local_seed(1)
  genotypes <- drawn_genotypes(20000, 16)
  for (prior in c(FALSE, TRUE)) {
    reads <- sequenced_calls(genotypes, 4, prior = prior)
    for (fields in list("DP", character())) {
      counts <- shallow_counts(reads, fields)
      expect_identical(counts$calls$flattened, prior)
      expect_identical(isTRUE(counts$calls$guessed), !length(fields))
      expect_gt(counts$calls$least_count, 3L)
      expect_lt(counts$calls$inbreeding, 0.05)
      depths <- reads$ref + reads$alt
      expect_ratio(unname(mean_depths(counts$calls)), mean(depths[depths > 0]), 0.15)
      expect_lt(max(abs(misfit(counts, genotypes) - 1)), 0.045)
    }
  }
  expect_output(print(counts), "Depth\\s+seems\\s+low.*undone")
  matrix <- count_alleles(reads$genotypes, ancestral = "REF")
  expect_identical(matrix$derived, counts$derived)
  expect_identical(matrix$calls$levels, counts$calls$levels)
})

test_that("inbreeding and missing calls are not taken for low depth", {
  withr::local_seed(2)
  for (inbreeding in c(0, 0.3, 0.9)) {
    genotypes <- drawn_genotypes(4000, 16, inbreeding)
    chances <- stats::rbeta(nrow(genotypes), 1, 4) %o% stats::runif(16, 0, 1)
    calls <- count_alleles(without_calls(genotypes, chances))$calls
    expect_null(calls$depths)
    expect_identical(calls$least_count %||% 1L, 1L)
  }
})

test_that("inbreeding beyond what the missing calls allow for depth is kept", {
  withr::local_seed(3)
  reads <- sequenced_calls(drawn_genotypes(10000, 20, 0.5), 4)
  calls <- count_alleles(reads$genotypes)$calls
  expect_true(calls$guessed)
  expect_equal(calls$inbreeding, c(pop1 = 0.5), tolerance = 0.12)
})

test_that("sites show their low depth where samples are too few or too alike", {
  withr::local_seed(4)
  genotypes <- drawn_genotypes(8000, 14)
  reads <- drawn_reads(genotypes, 6 * stats::rgamma(nrow(genotypes), 1.5, 1.5))
  levels <- count_alleles(reads$genotypes)$calls$levels$pop1
  expect_true(all(diff(colSums(levels * row(levels))) > 0) && ncol(levels) > 2L)
})

test_that("bare genotypes lose the heterozygotes that a filter on quality favoured", {
  withr::local_seed(5)
  genotypes <- drawn_genotypes(12000, 16)
  counts <- count_alleles(sequenced_calls(genotypes, 10, quality = 20)$genotypes, ancestral = "REF")
  expect_true(counts$calls$thinned)
  expect_lt(max(abs(misfit(counts, genotypes, 16) - 1)), 0.045)
})

test_that("INFO's depth shows what the genotypes cannot, unless constant or imputed", {
  withr::local_seed(6)
  genotypes <- drawn_genotypes(1500, 12)
  count <- function(depths) {
    lines <- vcf_lines(as_calls(genotypes), info = paste0("ADP=1;DP=", depths))
    fields <- sprintf('##INFO=<ID=%s,Number=1,Type=Integer,Description="">', c("ADP", "DP"))
    count_every_form(append(declare_fields(lines), fields, 2L))$calls
  }
  reads <- \(depth) stats::rpois(nrow(genotypes), 12 * depth)
  expect_identical(count(reads(15))$least_count, 2L)
  for (depths in list(reads(30), 180, reads(3))) expect_null(count(depths))
})

test_that("a high depth in INFO keeps inbreeding from being taken for a low one", {
  withr::local_seed(7)
  genotypes <- without_calls(drawn_genotypes(3000, 16, 0.6), 0.15)
  info <- paste0("DP=", stats::rpois(nrow(genotypes), 16 * 16))
  calls <- count_alleles(local_vcf(as_calls(genotypes), info = info))$calls
  expect_gt(mean_depths(calls), 10)
  expect_lte(calls$least_count, 4L)
  expect_equal(calls$inbreeding, c(pop1 = 0.6), tolerance = 0.06)
})

test_that("paralogs do not pass for heterozygotes that a filter on quality favoured", {
  withr::local_seed(8)
  genotypes <- sequenced_calls(drawn_genotypes(8000, 20), 12, quality = 20)$genotypes
  with_paralogs <- rbind(genotypes, matrix(1, 200, 20))[sample(nrow(genotypes) + 200), ]
  counts <- count_alleles(with_paralogs)
  expect_equal(counts$calls$inbreeding, c(pop1 = 0))
  expect_equal(counts$records[["paralog"]], 200, tolerance = 0.1)
})
