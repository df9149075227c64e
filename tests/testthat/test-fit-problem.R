# The simplest kind of problem: cell i expects i^-slope sites, with a theta that is uncertain.
power_problem <- function(data, theta_error = NULL) {
  parameters <- data.frame(
    name = "slope", role = "other", start = 0.5, lower = -5, upper = 5, unit = 1
  )
  new_problem(data, parameters, theta_error = theta_error, theta = 1000, class = "test_power")
}
registerS3method("problem_spectra", "test_power", function(problem, points, ...) {
  rbind(0, outer(1:9, -points["slope", ], `^`), 0)
}, asNamespace("demefit"))
registerS3method("inherited_errors", "test_power", function(problem, ...) {
  if (!is.null(problem$theta_error)) {
    problem$theta_error * problem_means(problem, repeat_point(problem$values), 1e-4)
  }
}, asNamespace("demefit"))

test_that("a new kind of problem gets the search, and errors that match theory", {
  means <- 1000 / 1:9
  data <- as_sfs(c(0, means, 0))
  fit <- fit_problem(power_problem(data), data, starts = 1)
  expect_equal(coef(fit), c(slope = 1, theta = 1000), tolerance = 1e-4)
  information <- sum(means * log(1:9)^2)
  expect_ratio(vcov(fit)[1, 1], 1 / information, 1e-3)

  carried <- fit_problem(power_problem(data, 0.05), data, starts = 1)
  variance <- 1 / information + (0.05 * sum(means * log(1:9)) / information)^2
  expect_ratio(vcov(carried)[1, 1], variance, 1e-3)
  expect_ratio(
    diff(confint(carried, "slope", method = "profile")[1, ]), 3.92 * sqrt(variance), 0.02
  )
  refits <- withr::with_seed(1, confint(carried, "slope", method = "bootstrap"))
  expect_ratio(diff(refits[1, ]), 3.92 * sqrt(variance), 0.2)
})

test_that("points that share a spectrum are told from those that nearly do", {
  points <- cbind(c(1e9, 1e-9), c(1e9, 2e-9), c(1e9, 1e-9))
  expect_equal(first_equal(points), c(1, 2, 1))
})

test_that("folded means are those of fold_sfs()", {
  expected <- exact_divergence()
  problem <- fit_demography(fold_sfs(expected), "split_mig", fixed = divergence)$problem
  means <- problem_means(problem, repeat_point(problem$values), 1e-4)
  expect_equal(c(means), fold_sfs(expected)$counts[problem$position], tolerance = 1e-6)
})
