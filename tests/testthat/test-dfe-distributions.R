test_that("a mixture over the grid equals the distribution's Laplace transform", {
  grid <- new_gamma_grid(100, 1)
  mixed <- function(family, params, breaks = NULL) {
    distribution <- new_distribution(
      family, breaks, "p_neutral" %in% names(params), "p_beneficial" %in% names(params), NULL
    )
    basis <- mixture_basis(distribution, grid)
    weights <- mixture_weights(distribution, grid, basis, repeat_point(params))
    sum(exp(0.02 * grid_width * sinh(grid$nodes * grid_step)) * weights)
  }
  for (shape in c(0.01, 0.2, 3, 100)) {
    for (mean in c(1e-3, 1, 30)) {
      params <- c(shape = shape, scale = mean / shape)
      expect_equal(mixed("gamma", params), (1 + 0.02 * mean / shape)^-shape, tolerance = 1e-4)
    }
  }
  expect_equal(mixed("gamma", c(shape = 0.05, scale = 1e8)), (1 + 2e6)^-0.05, tolerance = 1e-5)
  expect_equal(
    mixed("exponential", c(scale = 50, p_neutral = 0.2, p_beneficial = 0.1, gamma_beneficial = 7)),
    0.7 / 2 + 0.2 + 0.1 * exp(0.14),
    tolerance = 1e-5
  )
  for (sdlog in c(0.1, 8)) {
    exact <- stats::integrate(\(z) exp(-0.02 * exp(2 + sdlog * z)) * stats::dnorm(z), -9, 9)$value
    expect_equal(mixed("lognormal", c(meanlog = 2, sdlog = sdlog)), exact, tolerance = 1e-4)
  }
  uniform <- \(from, to) (exp(-0.02 * from) - exp(-0.02 * to)) / (0.02 * (to - from))
  expect_equal(
    mixed("bins", c(bin1 = 1 / 3, p_neutral = 0.1), c(0, 5, 1000)),
    0.1 + 0.3 * uniform(0, 5) + 0.6 * uniform(5, 1000),
    tolerance = 1e-4
  )
})

test_that("bins are uniform within, and leave out the point masses", {
  bins <- new_distribution("bins", c(2, 4, 10), TRUE, FALSE, NULL)
  params <- c(bin1 = 0.4, p_neutral = 0.5)
  expect_equal(harmful_share(bins, params, c(0, 3, 7, Inf)), c(0, 0.1, 0.35, 0.5))
  expect_equal(mean_strength(bins, params), 0.4 * 3 + 0.6 * 7)
})

test_that("unusable distributions are refused", {
  expect_error(new_distribution("normal", NULL, FALSE, FALSE, NULL), "distribution")
  expect_error(new_distribution("gamma", 0:2, FALSE, FALSE, NULL), "needs `distribution")
  for (breaks in list(1, c(0, 0, 1), c(-10, -1), c(0, Inf), c(0, NA), c("0", "1"))) {
    expect_error(new_distribution("bins", breaks, FALSE, FALSE, NULL), "increasing numbers")
  }
})
