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

# One normal observation for each row that `fun` gives at a row of the parameter `x`.
toy_objective <- function(fun, observed, variance, role = "other", start = 1, lower = -3) {
  registerS3method("predict_values", "toy_curve", \(predictor, points, ...) predictor$fun(points))
  table <- list(name = "x", role = role, start = start, lower = lower, upper = 3, unit = 1)
  predictor <- structure(list(fun = fun), class = "toy_curve")
  new_objective(table, list(new_term(predictor, "x", normal_family(variance), observed)))
}

test_that("starts that met on small samples are polished once, and share its fate", {
  parabola <- \(x) rbind(x^2, x)
  coarse <- toy_objective(parabola, c(1, -0.5), c(0.01, 1))
  whole <- toy_objective(parabola, c(1, 4), c(0.01, 1))
  ends <- rbind(x = c(-1, 0.99, -0.999, 0.991, 2.5))
  explored <- list(ends = ends, optima = values_at(coarse, ends, 1e-4))
  found <- promote(explored, coarse, whole, search_space(whole), fit_control(), NULL)
  best <- optimize(\(x) values_at(whole, rbind(x), 1e-4), c(0, 2), maximum = TRUE, tol = 1e-8)
  expect_equal(found$ends[[1, 4]], best$maximum, tolerance = 1e-4)
  expect_identical(found$ends[1, c(1, 2, 5)], ends[1, c(1, 2, 5)])
  expect_identical(found$agreed, 2L)
})

test_that("a parameter that has shrunk to where the data cannot feel it is tried again", {
  objective <- toy_objective(\(x) x^3, 1.5, 0.01, "time", start = 0.5, lower = 1e-6)
  space <- search_space(objective)
  stuck <- climb(objective, c(x = 1e-5), fit_control(), space)
  expect_lt(stuck$values[["x"]], 1e-3)
  revived <- revive(stuck, objective, space, fit_control())
  expect_equal(revived$values[["x"]], 1.5^(1 / 3), tolerance = 1e-4)
  expect_identical(revive(revived, objective, space, fit_control()), revived)
})
