# A kind of data that the package knows nothing of: measurements that decay with `x`, as the sums
# of genome blocks, with normal errors of a known variance.
method <- \(generic, class, fun) registerS3method(generic, class, fun, asNamespace("demefit"))
method("predict_values", "toy_decay", function(predictor, points, ...) {
  exp(-outer(predictor$x, points["rate", ])) + rep(points["level", ], each = length(predictor$x))
})

toy_term <- function(blocks, variance = 1) {
  new_term(
    structure(list(x = seq_len(nrow(blocks)) / 4), class = "toy_decay"), c("rate", "level"),
    normal_family(rep(variance, nrow(blocks))), rowSums(blocks),
    scale = "height", replicates = new_replicates(blocks)
  )
}

toy_fit <- function(terms, fixed = NULL, penalty = NULL) {
  parameters <- data.frame(
    name = c("rate", "level", "height"), role = c("size", "rate", "size"), start = c(2, 0.1, 50),
    lower = c(0.01, 0, 1), upper = c(100, 10, 1e4), unit = c(1, 1, 100)
  )
  objective <- hold(new_objective(parameters, terms), fixed)
  if (!is.null(penalty)) objective <- with_penalty(objective, penalty)
  given <- structure(list(control = fit_control()), class = "demefit_fit")
  withr::with_seed(1, solve_fit(given, objective))
}

# Errors are correlated along x, and unequal.
x <- 1:12 / 4
blocks <- withr::with_seed(1, replicate(60, 100 * (exp(-x) + 0.2) / 60 + cumsum(rnorm(12)) / 20))
y <- rowSums(blocks)
truth <- c(rate = 1, level = 0.2, height = 100)
least_squares <- nls(y ~ height * (exp(-rate * x) + level), start = truth)

test_that("a Gaussian term is fitted, and has Godambe errors and profiles", {
  fit <- toy_fit(list(toy_term(blocks)))
  expect_equal(coef(fit), coef(least_squares), tolerance = 1e-4)
  expect_equal(fit$log_likelihood, sum(log(dnorm(resid(least_squares)))), tolerance = 1e-6)
  slopes <- least_squares$m$gradient()
  bread <- solve(crossprod(slopes))
  sandwich <- bread %*% (60 * cov(t(blocks) %*% slopes)) %*% bread
  expect_ratio(vcov(fit, information = "expected"), sandwich, 1e-3)
  for (limit in confint(fit, "rate", method = "profile")) {
    held <- toy_fit(list(toy_term(blocks)), c(rate = limit))
    expect_ratio(likelihood_ratio_test(held, fit)$p.value, 0.05, 0.04)
  }
  width <- \(...) apply(confint(fit, ...), 1, diff)
  expect_ratio(withr::with_seed(1, width(method = "bootstrap")), width(), 0.25)
})

test_that("Gaussian fits are tested, checked and ranked", {
  fit <- toy_fit(list(toy_term(blocks)))
  flat <- toy_fit(list(toy_term(blocks)), c(level = 0))
  test <- likelihood_ratio_test(flat, fit)
  expect_match(test$method, "boundary")
  expect_lt(test$p.value, 1e-6)
  expect_identical(withr::with_seed(1, anova(flat, fit, method = "bootstrap"))$p.value, 0.005)
  table <- compare_models(flat, fit)
  expect_identical(table$model, c("fit", "flat"))
  expect_identical(table$fit_p_value < 0.01, c(FALSE, TRUE))
})

test_that("terms are summed within blocks, so the same data twice say no more than once", {
  once <- toy_fit(list(toy_term(blocks)))
  twice <- toy_fit(list(toy_term(blocks), toy_term(blocks)))
  expect_equal(vcov(twice), vcov(once), tolerance = 1e-3)
  expect_equal(vcov(twice, "fisher"), vcov(once, "fisher") / 2, tolerance = 1e-3)
})

test_that("a penalty moves the maximum", {
  method("predict_values", "toy_asinh", \(predictor, points, ...) asinh(points))
  penalty <- new_term(structure(list(), class = "toy_asinh"), "rate", normal_family(1e-3), 1)
  cost <- \(p) sum((y - p[3] * (exp(-p[1] * x) + p[2]))^2) + (asinh(p[1]) - 1)^2 / 1e-3
  naive <- optim(coef(least_squares), cost, control = list(reltol = 1e-14, maxit = 5000))$par
  expect_ratio(coef(toy_fit(list(toy_term(blocks)), penalty = penalty)), naive, 1e-3)
})

test_that("points that share a prediction are told from those that nearly do", {
  points <- cbind(c(1e9, 1e-9), c(1e9, 2e-9), c(1e9, 1e-9))
  expect_equal(cpp_first_equal(points), c(1, 2, 1))
})
