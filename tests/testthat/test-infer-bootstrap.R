replicates_of <- function(null, larger, count) {
  withr::with_seed(1, null_replicates(open_fit(null), fit_errors(open_fit(larger)), count))
}

test_that("sparse replicates are never negative, and keep the score's mean and spread", {
  data <- linked(exact_divergence(100), blocks = 60)
  fit <- fit_demography(data, "split_mig", starts = 1)
  replicates <- replicates_of(fit, fit, 1000)
  expect_gte(min(sapply(replicates, `[[`, "observed")), 0)
  objective <- open_fit(fit)$objective
  scores <- sapply(replicates, \(x) linearize(with_replicate(objective, x), 1e-4)$gradient)
  expect_lt(max(abs(rowMeans(scores) / apply(scores, 1, sd))), 0.1)
  expect_ratio(apply(scores, 1, var), diag(fit_errors(open_fit(fit))$score_variance), 0.15)
})

test_that("replicates of the null have its mean and the blocks' covariance", {
  data <- linked(exact_expansion(2e4))
  larger <- fit_demography(data, "two_epoch", starts = 1)
  null <- update(larger, fixed = c(T = 0.15))
  counts <- sapply(replicates_of(null, larger, 4000), `[[`, "observed")
  expect_ratio(rowMeans(counts), null$means, 0.01)
  expect_ratio(
    apply(counts, 1, var) / null$means, 200 * apply(data$blocks[2:20, ], 1, var) / larger$means,
    0.12
  )
})

test_that("the simulated p-value agrees with the chi-square where that applies", {
  withr::local_seed(1)
  fit <- fit_demography(linked(exact_expansion(2e4), seed = 2), "two_epoch", starts = 1)
  held <- update(fit, fixed = c(nu = confint(fit, "nu", 0.7, "profile")[2]))
  p_values <- replicate(12, likelihood_ratio_test(held, fit, "bootstrap")$p.value)
  expect_ratio(median(p_values), 0.3, 0.3)
})

test_that("a vanishing parameter is simulated, and simulation stops early for a true null", {
  withr::local_seed(1)
  test <- function(data, ...) {
    likelihood_ratio_test(fit_demography(data, "constant"), fit_demography(data, "two_epoch"), ...)
  }
  expect_identical(test(linked(exact_expansion()), replicates = 19)$p.value, 0.05)
  constant <- linked(expected_sfs("constant", 20, theta = 2000), copies = 10)
  true_null <- test(constant)
  expect_match(true_null$method, "parametric bootstrap")
  expect_gt(true_null$p.value, 0.05)
  expect_lt(true_null$replicates, 199)
  expect_match(test(constant, method = "chisq")$method, "does not apply")
})

test_that("a sliver of a site cannot be resampled", {
  fit <- fit_demography(exact_expansion(1e-6), "constant")
  expect_error(withr::with_seed(1, confint(fit, "bootstrap")), "too few data")
})
