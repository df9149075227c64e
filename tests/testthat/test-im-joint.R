test_that("the joint statistic and both maxima are the exact ones", {
  joint <- pair_fit()$joint
  expect_lt(abs(joint$statistic - 3.3658), 4 * joint$mc_error)
  expect_lt(joint$mc_error, 0.15)
  height <- function(x) pair_log_likelihood(x[1], x[4], x[6])
  expect_gt(height(joint$maxima$alternative), -14.5184 - 0.15)
  expect_gt(height(joint$maxima$null), -16.2013 - 0.05)
})

test_that("one locus that needs a migrant among old splits gives the exact statistic", {
  withr::local_seed(1)
  loci <- c(pair_loci(c(0, 8:13, 10, 10, 11)), pair_loci(c(0, 0, 1, 1, 1, 2), c(2, 0)))
  joint <- fit_im(loci, "reduced", c(theta = 10, m = 2, t = 10), "equal")$joint
  # From the two maxima of the product of pair_chances().
  expect_lt(abs(joint$statistic - 8.2988), 4 * joint$mc_error)
  expect_lt(joint$mc_error, 0.3)
})

test_that("the reference data give their exact statistic", {
  withr::local_seed(1)
  loci <- read_loci(shared_path("reference", "loci", "small_isolated.u"))
  fit <- fit_im(loci, "reduced", c(theta = 10, m = 10, t = 10), "equal", quick_control())
  expect_lt(abs(fit$joint$statistic - 8.554), 4 * fit$joint$mc_error)
  expect_equal(coef(fit), c(theta = 0.595, m = 0.465, t = 2.013), tolerance = 0.15)
})
