test_that("random starts escape a local maximum", {
  data <- expected_sfs("two_epoch", 20, c(nu = 0.1, T = 0.05), theta = 1e4)
  trapped <- c(nu = 0.001, T = 10)
  best <- log_likelihood(data, data)
  expect_gt(best - logLik(fit_demography(data, "two_epoch", start = trapped, starts = 1)), 1)
  expect_lt(best - logLik(seeded_fit(data, "two_epoch", start = trapped)), 1e-3)
})

test_that("starts are added until enough agree, up to the cap", {
  count <- \(...) length(seeded_fit(exact_divergence(), "split_mig", ...)$search$optima)
  expect_identical(count(starts = 3), 3L)
  expect_identical(count(control = fit_control(min_starts = 2, agreement = 5)), 6L)
  expect_identical(count(control = fit_control(min_starts = 2, max_starts = 3, agreement = 5)), 3L)
})

test_that("default starts give way to the user's values, and an impossible start says why", {
  model <- add_epoch(demography("pop1"), ~ 2 * long - short, ~nu)
  fit <- seeded_fit(exact_expansion(), model, fixed = c(short = 1), starts = 1)
  expect_equal(fit$params[["long"]], 0.6, tolerance = 1e-3)
  expect_error(
    fit_demography(exact_expansion(), model, start = c(long = 0.1, short = 1)),
    class = "demefit_error_start"
  )
})

test_that("a seed gives the same results under any plan, and from a checkpoint", {
  data <- linked(exact_expansion(), blocks = 30)
  analyse <- function(...) {
    withr::with_seed(3, {
      fit <- fit_demography(data, "two_epoch", ...)
      list(
        fit$search, confint(fit, method = "profile"),
        confint(fit, method = "bootstrap", replicates = 20),
        likelihood_ratio_test(update(fit, model = "constant"), fit, replicates = 19),
        compare_models(data, c("growth", "two_epoch"))$CLAIC
      )
    })
  }
  alone <- analyse()
  folder <- withr::local_tempdir()
  expect_identical(analyse(control = fit_control(checkpoint = folder)), alone)
  expect_gt(length(list.files(folder, recursive = TRUE)), 0)
  expect_identical(analyse(control = fit_control(checkpoint = folder)), alone)
  local_workers()
  expect_identical(analyse(), alone)
})
