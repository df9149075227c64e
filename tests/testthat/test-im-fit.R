test_that("mutation rates come from the file if it has them all, and otherwise vary", {
  loci <- pair_loci(c(2, 5))
  expect_identical(im_mutation_rates(NULL, loci, NULL)$relative_rates, "vary")
  loci[[1]]$mutation_rate <- 1e-6
  expect_identical(im_mutation_rates(NULL, loci, NULL)$relative_rates, "vary")
  loci[[2]]$mutation_rate <- 4e-6
  expect_equal(im_mutation_rates(NULL, loci, NULL)$relative_rates, c(0.5, 2))
  expect_equal(im_mutation_rates("equal", loci, NULL)$relative_rates, c(1, 1))
  relative <- im_mutation_rates(c(locus2 = 1, locus1 = 4), loci, NULL)
  expect_equal(relative, list(relative_rates = c(2, 0.5), yearly_rates = c(NA_real_, NA)))
})

test_that("rates that are named after loci are never taken by position", {
  loci <- pair_loci(c(2, 5))
  relative <- function(rates) im_mutation_rates(rates, loci, NULL)$relative_rates
  expect_equal(relative(c(left_out = 9, locus2 = 1, locus1 = 4)), c(2, 0.5))
  expect_equal(relative(c(a = 1, b = 4)), c(0.5, 2))
  expect_refusal(relative(c(locus2 = 1, Locus1 = 4)), 'lacks or repeats "locus1"')
  expect_refusal(relative(c(locus2 = 1)), 'lacks or repeats "locus1"')
  expect_refusal(relative(c(locus2 = 1, locus1 = 4, locus2 = 3)), 'lacks or repeats "locus2"')
})

test_that("one fast microsatellite does not make the rates relative", {
  loci <- pair_loci(c(2, 5))
  loci[[1]]$mutation_rate <- 1e-6
  loci[[2]]$mutation_rate <- 0.015
  expect_equal(im_mutation_rates(NULL, loci, NULL)$yearly_rates, c(1e-6, 0.015))
  expect_equal(im_mutation_rates(c(0.005, 1), loci, NULL)$yearly_rates, c(NA_real_, NA))
})

test_that("default bounds and floors follow the geometric mean of very different loci", {
  expect_equal(default_im_upper(pair_loci(c(2, 4, 6), c(2, 0))), c(20, 20, 20, 2.5, 2.5, 8))
  expect_equal(typical_theta(pair_loci(c(20, 20, 20, 1620), c(2, 0))), 60, tolerance = 0.01)

  withr::local_seed(1)
  rates <- c(rep(1, 8), 200) / 200^(1 / 9)
  truth <- c(theta = 2, m = 1.5, t = 2)
  loci <- simulate_loci(9, c(5, 5), truth, rates, mutation_models = c(rep("I", 8), "S"))
  upper <- default_im_upper(loci)
  expect_true(all(upper > truth[im_kinds], im_lower_bounds(loci, upper) < truth[im_kinds] / 10))
})

test_that("varying rates are recovered, and a population may miss a locus", {
  withr::local_seed(1)
  loci <- simulate_loci(3, c(5, 5), c(theta = 6, m = 0, t = 2), c(0.2, 1, 5))
  loci[[2]]$sample_sizes[] <- c(10L, 0L)
  fit <- fit_im(loci, "reduced", control = im_control(1, 50))
  expect_equal(prod(fit$posterior$rates), 1)
  expect_gt(fit$posterior$rates[3] / fit$posterior$rates[1], 8)
})

test_that("a run that is cut short says so", {
  withr::local_seed(1)
  control <- im_control(1e-3, 1e5, 1000)
  expect_warning(fit <- fit_im(pair_loci(c(0, 5)), control = control), "[0-9]\\. The joint")
  expect_false(glance(fit)$converged)
  expect_output(print(fit), "not converged")
})

test_that("a high R-hat at the effective size that was asked for calls for a larger one", {
  fit <- example_im_fit()
  fit$posterior$diagnostics$rhat[1] <- 1.09
  expect_warning(warn_unconverged_im(fit, FALSE), "Raise `effective_size` or `max_steps`")
  fit$posterior$diagnostics$effective_size[1] <- 4
  expect_warning(warn_unconverged_im(fit, TRUE), "Raise `time_limit` or `max_steps`")
})

test_that("bad input is refused", {
  loci <- pair_loci(c(2, 5))
  expect_error(fit_im(list()), class = "demefit_error_argument")
  expect_error(fit_im(loci[0]), "no loci")
  expect_error(fit_im(loci, "half"), "must be one of")
  expect_error(fit_im(loci, upper = c(tau = 1)), "unknown")
  expect_error(fit_im(loci, upper = c(m = 0)), "between")
  expect_error(fit_im(loci, upper = c(m = 1e6)), "migrations")
  expect_error(fit_im(loci, "reduced", c(m12 = 1)), "reduced model's bounds")
  expect_error(fit_im(loci, mutation_rates = 1:3), "one for each")
  expect_error(fit_im(loci, mutation_rates = "same"), class = "demefit_error_argument")
  expect_error(fit_im(pair_loci(0)), "no variable site")
  expect_error(fit_im(loci_of(c(2, 0), "10")), "No locus has")
  expect_error(fit_im(loci_of(c(2, 2), c("1100", "1010"))), "four-gamete")
  expect_error(im_control(error = 0), class = "demefit_error_argument")
})
