test_that("the sums of each pair are those of its genotypes", {
  withr::local_seed(1)
  genotypes <- linked_genotypes(40, 75, missing = 0.1)
  members <- list(1:5, 6:75)
  calls <- t(array(as.raw(replace(genotypes, is.na(genotypes), 3)), dim(genotypes)))
  naive <- lapply(members, utils::combn, 2L, function(pair) {
    both <- stats::na.omit(genotypes[, pair])
    c(sum((both[, 1] - both[, 2])^2), sum(both == 1))
  })
  sums <- twin_sums(cpp_pack_genotypes(calls, members), lengths(members))
  expect_equal(sums, t(do.call(cbind, naive)))
})

test_that("a sample that is entered twice is named, also in batches", {
  withr::local_seed(2)
  withr::local_options(demefit.held_snps = 1000)
  copies <- sample(19, 3000, TRUE, 1 / 1:19)
  genotypes <- t(vapply(copies, \(k) colSums(matrix(sample(20) <= k, 2)), numeric(10)))
  measure <- function(genotypes, ...) {
    file <- local_vcf(as_calls(genotypes), position = 1000L * 1:3000)
    measure_ld(file, recombination = 1e-8, bins = c(1e-4, 1e-2), ...)
  }
  expect_silent(measure(genotypes))
  genotypes[, 7] <- replace(genotypes[, 3], 1:30, 0)
  expect_error(measure(genotypes), "same genotypes: s3 and s7[.]")
  expect_s3_class(measure(genotypes, correct = FALSE), "demefit_ld")
})
