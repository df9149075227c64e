test_that("joined blocks keep the covariance", {
  data <- linked(exact_expansion(2e4), blocks = 1000, copies = 3)
  noise <- new_noise(list(new_replicates(data$blocks, 2:20)))
  expect_equal(tcrossprod(noise_root(noise)), 1000 * cov(t(data$blocks[2:20, ])))
  expect_ratio(mean(rowSums(noise_root(noise, 300)^2) / data$counts[2:20]), 3, 0.06)
})

test_that("a sum of parts of unequal length has the errors of the whole genome", {
  withr::local_seed(1)
  part <- function(span, name) placed_sfs(sample(span, stats::rpois(1, span / 4000)), name)
  x <- Reduce(`+`, Map(part, c(4e7, 1e7, 1e6, 2e7, 3e6), letters[1:5]))
  fit <- plain_fit(x, "constant")
  poisson <- coef(fit)[["theta"]] / sqrt(sum(x))
  expect_equal(sqrt(c(vcov(fit))), poisson, tolerance = 0.4)
  expect_equal(diff(c(confint(fit, method = "bootstrap"))) / 4, poisson, tolerance = 0.4)
})

test_that("parts with lengths are weighed by those, and not by the span of their SNPs", {
  withr::local_seed(1)
  part <- function(span, name) {
    as_sfs(placed_sfs(sample(span, 3000), name, blocks = 20), sequence_length = 1e6)
  }
  fit <- plain_fit(part(1e6, "a") + part(1e7, "b"), "constant")
  expect_ratio(vcov(fit), vcov(fit, "fisher"), 0.6)
})
