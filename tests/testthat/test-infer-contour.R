test_that("a linear model's limits are the extremes of its ellipsoid within the bounds", {
  withr::local_seed(1)
  linear <- \(predictor, points, ...) predictor$design %*% points
  registerS3method("predict_values", "toy_linear", linear, asNamespace("demefit"))
  for (count in rep(2:6, 2)) {
    design <- matrix(rnorm(count * (count + 3), sd = 4), ncol = count)
    observed <- drop(design %*% runif(count)) + rnorm(count + 3)
    table <- data.frame(
      name = letters[1:count], role = "proportion", start = 0.5, lower = 0, upper = 1, unit = 1
    )
    predictor <- structure(list(design = design), class = "toy_linear")
    term <- new_term(predictor, table$name, normal_family(rep(1, count + 3)), observed)
    given <- structure(list(control = fit_control()), class = "demefit_fit")
    fit <- solve_fit(given, new_objective(table, list(term)), starts = 1)
    squares <- \(values) sum((observed - design %*% values)^2)
    for (limit in confint(fit, "a", method = "profile")) {
      rest <- \(others) squares(c(limit, others))
      least <- optim(table$start[-1], rest, method = "L-BFGS-B", lower = 0, upper = 1)$value
      root <- sqrt(max(least - squares(coef(fit)), 0))
      if (limit %in% 0:1) expect_lt(root, 1.97) else expect_ratio(root, 1.96, 0.01)
    }
  }
})

# A fit of `model` as a function, which counts its spectra in `state`.
counted_fit <- function(data, state, model, start) {
  counted <- function(params, sample_sizes) {
    state$spectra <- state$spectra + 1
    expected_sfs(model, sample_sizes, params)
  }
  fit_demography(data, counted, start, misid = FALSE, starts = 1)
}

test_that("a regular limit takes a few spectra, and no Jacobian", {
  state <- list2env(list(spectra = 0))
  fit <- counted_fit(noisy(exact_divergence(2e4)), state, "split_mig", divergence)
  spent <- function(method) {
    state$spectra <- 0
    confint(fit, method = method)
    state$spectra
  }
  expect_lt(spent("profile") - spent("wald"), 2 * 10)
})

test_that("a limit is found on an island beyond a low pass", {
  # Nearly constant sizes are fitted as well by a long epoch at any size, with theta to match.
  data <- noisy(expected_sfs("growth", 20, c(nu = 1.1, T = 0.3), 1000), 3)
  fit <- seeded_fit(data, "growth")
  far <- withr::with_seed(1, update(fit, fixed = c(theta = 1e5), starts = 10))
  expect_lt(logLik(fit) - logLik(far), 1.92)
  expect_gt(confint(fit, "theta")[2], 1e5)
})

test_that("bends and secants each bring the slopes nearer to the measured ones", {
  fit <- open_fit(seeded_fit(noisy(exact_divergence()), "split_mig", starts = 1))
  errors <- fit_errors(fit)
  scaled <- on_scale(fit$objective, errors$space)
  move <- c(0.1, -0.1, 0.15, 0.1, 0.05)
  there <- score_at(fit$objective, errors$space, errors$z + move, 1e-6)
  size <- \(change) sqrt(sum(errors$variance * change^2))
  before <- errors$slopes - there$slopes
  bent <- cpp_secant_chart(scaled, errors, there$z, 1e-6)
  expect_lt(size(bent$slopes - there$slopes), 0.1 * size(before))
  plain <- cpp_secant_chart(scaled, errors[names(errors) != "bends"], there$z, 1e-6)
  expect_lt(size((plain$slopes - there$slopes) %*% move), 0.1 * size(before %*% move))
  expect_lt(bent$drift, 0.1 * plain$drift)
  again <- cpp_with_slopes(scaled, there$z, 1e-6, there$slopes)
  expect_equal(again[c("information", "gradient")], there[c("information", "gradient")])
})
