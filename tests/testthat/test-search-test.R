robustly <- function(fit, ...) withr::with_seed(1, test_migration(fit, ...))

test_that("an ancestor's growth does not pass for migration", {
  fit <- seeded_fit(noisy(grown_ancestor()), "split_mig")
  test <- robustly(fit)
  expect_gt(test$p.value, 0.05)
  expect_lt(test$plain$p.value, 1e-4)
  expect_identical(test$plain$p.value, robustly(fit, robust = FALSE)$p.value)
  expect_match(printed(test), "allow for further change in the size of ancestral.*your own model")
  expect_true("m" %in% eval(str2lang(test$model))$parameters$name)
  expect_error(test_migration(fit, robust = NA), class = "demefit_error_argument")
})

test_that("real migration is still found, with linkage allowed for", {
  test <- robustly(seeded_fit(linked(exact_divergence(3e4)), "split_mig"))
  expect_lt(test$p.value, 1e-3)
  expect_ratio(test$weights, 4, 0.4)
  expect_ratio(test$estimate, 1, 0.4)
})

test_that("a model that needs nothing more, or cannot be extended, keeps its p-value", {
  data <- exact_divergence(params = replace(divergence, "m", 0.01))
  test <- robustly(seeded_fit(data, "split_mig"))
  expect_identical(test$p.value, test$plain$p.value)
  expect_match(printed(test), "no further change")

  model <- \(params, sample_sizes) expected_sfs("split_mig", sample_sizes, params)
  fit <- plain_fit(data, model, start = divergence, lower = c(m = 0), starts = 1)
  expect_match(printed(robustly(fit, "m")), "rests on that model")
})

test_that("the extended model keeps all that the user's has", {
  test <- robustly(seeded_fit(noisy(grown_ancestor()), "im"))
  expect_match(test$model, "A = exponential(from = ~s,", fixed = TRUE)
  expect_match(test$model, "B = exponential(from = ~1 - s,", fixed = TRUE)
})

test_that("the null's gains are judged by no more inflation than the test's own", {
  isolated <- exact_divergence(3e4, replace(divergence, "m", 0))
  fit <- open_fit(seeded_fit(linked(isolated, copies = 25), "split_mig", starts = 1))
  null <- open_fit(update(fit, fixed = c(m = 0)))
  plain <- robustly(fit, robust = FALSE)
  added <- function(weights) {
    plain$weights <- weights
    withr::with_seed(1, robust_test(plain, fit, null, c(m = 0), list(), NULL))$allowed
  }
  expect_length(added(plain$weights), 0)
  expect_gt(length(added(5)), 0)
})

test_that("a tested parameter that can be negative is not taken to be on a boundary", {
  fit <- open_fit(plain_fit(noisy(exact_expansion()), "constant", gamma = ~g, starts = 1))
  null <- open_fit(update(fit, fixed = c(g = 0)))
  null$log_likelihood <- fit$log_likelihood - qchisq(0.95, 1) / 2
  plain <- list(statistic = 0, estimate = coef(fit)["g"])
  expect_ratio(boundary_test(plain, null, fit, fit)$p.value, 0.05, 1e-3)
})
