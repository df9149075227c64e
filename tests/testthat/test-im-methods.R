test_that("a saved fit gives its estimates, intervals and draws", {
  fit <- unserialize(serialize(example_im_fit("full"), NULL))
  table <- tidy(fit)
  expect_named(coef(fit), c("theta1", "theta2", "theta_a", "m12", "m21", "t"))
  expect_equal(table$estimate, unname(coef(fit)))
  expect_equal(table$posterior_mean[6], mean(as.array(fit)[, , "t"]))
  expect_equal(c(confint(fit, "t", 0.5)), unname(quantile(as.array(fit)[, , 6], c(0.25, 0.75))))
  expect_equal(glance(fit)$p.value, test_migration(fit)$p.value)
  skip_if_not_installed("posterior")
  expect_identical(posterior::variables(posterior::as_draws_df(fit)), table$term)
})

test_that("physical units follow from the geometric mean rate", {
  fit <- example_im_fit()
  yearly <- 6^(1 / 3) * 1e-6
  factors <- tidy(fit, units = "physical")$posterior_mean / tidy(fit)$posterior_mean
  expect_equal(factors / c(1 / (8 * yearly), 2 * yearly, 1 / yearly), rep(1, 3))
  expect_output(print(fit), "years")
  expect_error(tidy(pair_fit(), units = "physical"), class = "demefit_error_units")
})

test_that("a fit says when bounds, weak data or HKY loci matter", {
  fit <- example_im_fit()
  fit$joint$maxima$alternative <- c(2, 2, 2, 2, 2, 1)
  expect_match(im_bound_notes(fit)[1], "upper bound of m\\.")
  expect_match(im_bound_notes(pair_fit()), "posterior of theta, m, t reaches", all = FALSE)
  fit$loci <- loci_of(c(2, 2), "1010")
  fit$loci[[1]]$model <- "H"
  expect_match(im_data_notes(fit)[1], "Few loci and little divergence")
  expect_match(im_data_notes(fit)[2], "1 locus marked HKY was")
  fit$loci <- loci_of(c(2, 2), "1100")
  expect_null(im_data_notes(fit))
})

test_that("summary() and confint() follow `level` and `units`", {
  fit <- example_im_fit()
  table <- tidy(fit, units = "physical", conf.level = 0.5)
  expect_identical(summary(fit, level = 0.5, units = "physical"), table)
  expect_equal(c(confint(fit, NULL, 0.5, "physical")), c(table$conf.low, table$conf.high))
  expect_error(tidy(fit, level = 0.5), "conf.level", class = "demefit_error_argument")
  expect_error(coef(fit, units = "physical"), "tidy", class = "demefit_error_argument")
  expect_error(confint(fit, method = "profile"), class = "rlib_error_dots_nonempty")
})
