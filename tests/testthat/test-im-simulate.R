test_that("the mean spectrum is the moment engine's, under one-way migration", {
  withr::local_seed(1)
  params <- c(theta1 = 4, theta2 = 1, theta_a = 2, m12 = 1.5, m21 = 0, t = 0.8)
  ours <- as_sfs(simulate_loci(3000, c(3, 2), params))
  scaled <- c(nu1 = 2, nu2 = 0.5, T = 0.8, m12 = 1.5, m21 = 0)
  expected <- as.array(expected_sfs("split_asym_mig", c(3, 2), scaled, theta = 2 * 3000))
  errors <- sqrt(3000) * apply(ours$blocks, 1, stats::sd)
  expect_lt(max(abs(as.array(ours) - expected) / errors, na.rm = TRUE), 4)
})

test_that("rates and inheritance scale the differences", {
  withr::local_seed(2)
  loci <- simulate_loci(2000, c(1, 1), c(theta = 4, m = 0, t = 1), 3, 0.25)
  expect_equal(mean(variable_sites(loci)), 3 * (2 + 1), tolerance = 0.05)
})

test_that("bad requests are refused", {
  params <- c(theta = 1, m = 0, t = 1)
  expect_error(simulate_loci(0, c(2, 2), params), class = "demefit_error_argument")
  expect_error(simulate_loci(1, 4, params), "two numbers")
  expect_error(simulate_loci(1, c(a = 2, a = 2), params), "different name")
  expect_error(simulate_loci(1, c(2, 2), params[1:2]), "no value for")
  expect_error(simulate_loci(1, c(2, 2), params * 0), "above 0")
  expect_error(simulate_loci(1, c(2, 2), params * 1e12), class = "demefit_error_memory")
})
