# The spectrum of `genotypes` after sequencing, and what its record makes of their true spectrum.
sequenced_sfs <- function(genotypes, ..., size = 16) {
  lines <- reads_vcf(sequenced_calls(genotypes, ...))
  counts <- count_alleles(local_text(lines), ancestral = "REF")
  list(counts = counts, data = as_sfs(counts, sample_sizes = size, sequence_length = 1e6))
}

test_that("sites that differ in depth give what the model expects, with no false flaw", {
  withr::local_seed(1)
  genotypes <- drawn_genotypes(25000, 12)
  made <- sequenced_sfs(genotypes, 6, spread = 0.8)
  data <- made$data
  expect_gt(length(data$calls$shares), 3L)
  expect_identical(c(data$calls$least_count, data$calls$inbreeding), c(1, pop1 = 0))
  expect_false("paralog" %in% names(made$counts$records))
  expect_match(paste(calls_sentences(data), collapse = " "), "from site to site")
  truth <- \(sizes) tabulate(rowSums(genotypes) + 1L, 25L) * sequence_length(data) / 1e6
  ratios <- c(data$counts / observed_means(data, truth))[2:16]
  expect_equal(mean(ratios), 1, tolerance = 0.04)
  expect_equal(ratios[1:3] / mean(ratios), rep(1, 3), tolerance = 0.025)
  # One class with the same depths on average does not.
  data$calls[c("classes", "shares")] <- NULL
  expect_gt(max(abs(data$counts / observed_means(data, truth) / mean(ratios) - 1)[2:4]), 0.04)
})

test_that("the sequence length leaves out the sites that were too shallow to give a SNP", {
  withr::local_seed(3)
  genotypes <- drawn_genotypes(12000, 16)
  reads <- drawn_reads(genotypes, 3 * stats::rgamma(nrow(genotypes), 1.5, 1.5), least = 0)
  called <- rowSums(!is.na(reads$genotypes))
  length_of <- function(kept) {
    kept <- kept & pmin(rowSums(reads$ref), rowSums(reads$alt)) >= 4
    counts <- count_alleles(local_text(reads_vcf(lapply(reads, \(x) x[kept, ]))))
    sequence_length(as_sfs(counts, sample_sizes = 24, sequence_length = 1e6)) / 1e6
  }
  expect_equal(length_of(TRUE), mean(called >= 12), tolerance = 0.025)
  expect_equal(length_of(called >= 11), mean(called[called >= 11] >= 12), tolerance = 0.02)
})

test_that("sites of one depth make one class", {
  withr::local_seed(2)
  genotypes <- drawn_genotypes(3000, 12)
  for (depth in c(3, 10)) expect_null(sequenced_sfs(genotypes, depth)$data$calls$classes)
})

# A spectrum of two populations whose sites are `shares` of a shallow class and a deep one.
classed_sfs <- function(shares = c(0.3, 0.7)) {
  data <- recorded_sfs(c(4, 4), flaws(c("a", "b"), least_reads = 3L, depths = 1), list(6, 4))
  data$calls <- with_depth_classes(data$calls, list(
    shares = shares, depths = rep(list(cbind(c(0.7, 0.3, 0, 0, 0), c(0, 0, 0, 0.5, 0.5))), 2L),
    called = list(cbind(c(0, 0, 0, 0, 0.6, 0, 0.4), 0:6 == 6), cbind(0:4 == 4, 0:4 == 4) + 0)
  ))
  data
}

test_that("the map of a mixture is the mixture of its classes' maps", {
  data <- classed_sfs()
  own <- function(class) {
    calls <- data$calls
    for (part in c("depths", "called")) {
      calls[[part]] <- lapply(calls$classes, \(x) x[[part]][, class])
    }
    naive_observed(calls, c(4, 4), c(0.2, 0.4))
  }
  expect_equal(observed_means(data, binomial_cells(c(0.2, 0.4))), 0.3 * own(1) + 0.7 * own(2))
})

test_that("classes last through sums and reordering, and damaged ones are refused", {
  data <- classed_sfs()
  expect_equal((data + data + data)$calls, data$calls)
  expect_equal((data + classed_sfs(c(0.2, 0.8)))$calls, classed_sfs(c(0.25, 0.75))$calls)
  expect_equal(
    observed_means(as_sfs(data, c("b", "a")), binomial_cells(c(0.4, 0.2))),
    t(observed_means(data, binomial_cells(c(0.2, 0.4))))
  )
  data$calls$shares <- 1
  expect_error(calls_model(data, NULL, NULL), class = "demefit_error_damaged")
})
