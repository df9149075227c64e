test_that("a contour step is the highest point of its ellipsoid within the limits", {
  withr::local_seed(1)
  for (i in 1:40) {
    n <- sample(2:6, 1)
    information <- crossprod(matrix(rnorm(n * (n + 2)), n + 2))
    gradient <- rnorm(n) / 3
    rise <- rnorm(n)
    slack <- runif(2 * n, 0, 2) * rbinom(2 * n, 1, 0.8) + rep(c(0, 0.01), each = n)
    normals <- cbind(diag(n), -diag(n))
    step <- cpp_contour_step(information, gradient, rise, 1, normals, slack, Inf, 1e-9)
    # By duality, the height is the least that any multiplier allows.
    dual <- function(log_pull) {
      pulled <- gradient + exp(log_pull) * rise
      (1 + cpp_scoring_step(information, pulled, normals, slack, Inf, 0)$gain) / exp(log_pull)
    }
    expect_equal(sum(rise * step$move), optimize(dual, c(-5, 15))$objective, tolerance = 5e-3)
    expect_gt(step$gain, -1.01)
    short <- cpp_contour_step(information, gradient, rise, 1, normals, slack, 0.05, 1e-9)
    expect_lte(sqrt(sum(short$move^2)), 0.05)
  }
})

test_that("a step that cannot reach the contour climbs towards it", {
  step <- cpp_contour_step(diag(2), c(1, 0), c(0, 1), -5, diag(2), c(9, 9), Inf, 1e-9)
  expect_equal(c(step$move, step$multiplier), c(1, 0, 0))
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
