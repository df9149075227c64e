test_that("residuals follow their formulas, and are scaled by the blocks", {
  data <- linked(exact_divergence(2e4), copies = 4)
  fit <- plain_fit(data, "split_mig", starts = 1)
  counts <- as.array(data)
  means <- as.array(fitted(fit))
  expect_equal(residuals(fit, "response"), counts - means)
  expect_equal(residuals(fit, scaled = FALSE), (counts - means) / sqrt(means))
  expect_equal(
    residuals(fit, "anscombe", FALSE), 1.5 * (counts^(2 / 3) - means^(2 / 3)) / means^(1 / 6)
  )
  expect_ratio(median(residuals(fit, scaled = FALSE) / residuals(fit), na.rm = TRUE), 2, 0.05)
  expect_equal(AIC(fit), 10 - 2 * fit$log_likelihood)
})

test_that("simulate() draws from the fit, and a seed leaves the caller's stream alone", {
  fit <- plain_fit(exact_expansion(), "two_epoch", starts = 1)
  withr::local_seed(1)
  before <- .Random.seed
  draws <- simulate(fit, 50, seed = 2)
  expect_identical(.Random.seed, before)
  expect_identical(simulate(fit, 50, seed = 2), draws)
  expect_error(simulate(fit, seed = 1e10), class = "demefit_error_argument")
  expect_ratio(mean(sapply(draws, sum)), sum(fit$data), 0.01)
})

test_that("an argument of a sibling method is refused, and never passed over", {
  fit <- exact_history(mutation_rate = 1e-8)
  expect_error(coef(fit, units = "physical"), "tidy", class = "demefit_error_argument")
  expect_error(vcov(fit, units = "physical"), "tidy", class = "demefit_error_argument")
  expect_error(tidy(fit, level = 0.5), "conf.level", class = "demefit_error_argument")
  expect_error(summary(fit, conf.level = 0.5), "`level`", class = "demefit_error_argument")
  expect_identical(vcov(fit, complete = FALSE), vcov(fit))
})
