test_that("a scoring step solves its bounded quadratic", {
  withr::local_seed(1)
  for (i in 1:30) {
    n <- sample(1:6, 1)
    information <- crossprod(matrix(rnorm(n * (n + 2)), n + 2))
    gradient <- 3 * rnorm(n)
    room <- runif(2 * n) * rbinom(2 * n, 1, 0.8) + rep(c(0, 0.01), each = n)
    normals <- cbind(diag(n), -diag(n))
    step <- cpp_scoring_step(information, gradient, normals, room, Inf, 0)
    naive <- optim(
      numeric(n), \(d) sum(d * (information %*% d)) / 2 - sum(gradient * d),
      \(d) information %*% d - gradient,
      method = "L-BFGS-B", lower = -room[1:n], upper = room[n + 1:n], control = list(factr = 10)
    )
    expect_equal(step$gain, -naive$value, tolerance = 1e-6)
    expect_lte(
      sqrt(sum(cpp_scoring_step(information, gradient, normals, room, 0.05, 0)$move^2)), 0.05
    )
  }
})

test_that("a rate of exactly zero is reached", {
  fit <- fit_demography(
    exact_divergence(params = replace(divergence, "m", 0)), "split_mig",
    starts = 1
  )
  expect_lt(fit$params[["m"]], 1e-3)
  expect_ratio(fit$params[1:3], divergence[1:3], 1e-3)
})

test_that("the search slides along an edge that no constraint declares", {
  data <- noisy(exact_expansion())
  walled <- function(params, sample_sizes) {
    if (prod(params) > 0.4) rep(NaN, 21) else expected_sfs("two_epoch", sample_sizes, params)
  }
  along <- \(nu) log_likelihood(
    data, expected_sfs("two_epoch", 20, c(nu = nu, T = 0.4 / nu)), "multinomial"
  )
  fit <- fit_demography(data, walled, start = c(nu = 1, T = 0.3), starts = 1)
  expect_lt(optimize(along, c(1, 10), maximum = TRUE)$objective - logLik(fit), 0.02)
})

test_that("a model that fits badly still converges, to where Nelder-Mead does", {
  data <- exact_divergence(1e6)
  fit <- fit_demography(data, "split_no_mig", starts = 1)
  value <- \(z) log_likelihood(
    data, expected_sfs("split_no_mig", dim(data) - 1, exp(z)), "multinomial"
  )
  naive <- optim(log(fit$params) + 0.2, value, control = list(fnscale = -1, reltol = 1e-13))
  expect_lt(naive$value - logLik(fit), 1e-3)
  expect_lt(fit$search$iterations, 20)
})

test_that("an error in a model reaches the caller from any depth of the search", {
  data <- exact_divergence(1e6)
  calls <- 0
  fragile <- function(params, sample_sizes) {
    calls <<- calls + 1
    if (calls == last) rlang::abort("It broke.", class = "toy_error")
    expected_sfs("split_no_mig", sample_sizes, params)
  }
  fit <- \() plain_fit(data, fragile, c(nu1 = 1, nu2 = 1, T = 0.1), starts = 1)
  last <- 0
  sound <- fit()
  for (last in round(calls * c(0.2, 0.5, 0.8, 1))) {
    calls <- 0
    expect_error(fit(), "It broke")
  }
  last <- 0
  expect_identical(coef(fit()), coef(sound))
})

test_that("expectations on an absurd scale end in an error, and no step loops for ever", {
  data <- noisy(exact_expansion())
  scaled <- \(by) \(params, sample_sizes) by * c(0, (1:19)^-params[["a"]], 0)
  expect_error(plain_fit(data, scaled(1e305), c(a = 1), theta = 1, starts = 1), "too far")
  expect_error(plain_fit(data, scaled(1e-305), c(a = 1), starts = 1), "too far")
  step <- cpp_scoring_step(diag(2), c(1e300, 1e300), diag(2), c(1, 1), 0.5, 0)
  expect_lte(sqrt(sum(step$move^2)), 0.5)
})
