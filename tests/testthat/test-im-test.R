test_that("the boundary mixtures have their known critical values", {
  expect_equal(boundary_p_value(2.7055, 1, Inf), 0.05, tolerance = 1e-3)
  expect_equal(boundary_p_value(5.1384, 2, 2), 0.05, tolerance = 1e-3)
  expect_identical(boundary_p_value(0, 2, 2), 1)
})

test_that("one rate needs a larger statistic from few loci", {
  for (case in list(c(3.2466, 1), c(3.2466, 6), c(2.9761, 12), c(2.7380, 100))) {
    expect_equal(boundary_p_value(case[1], 1, case[2]), 0.05, tolerance = 1e-3)
  }
})

test_that("the default test is the fit's own, with its error", {
  test <- test_migration(pair_fit())
  expect_s3_class(test, "htest")
  factor <- 1 + 1.2 / max(length(pair_fit()$loci), 6)
  expect_equal(test$p.value, stats::pchisq(test$statistic[[1]] / factor, 1, lower.tail = FALSE) / 2)
  expect_identical(test$estimate, coef(pair_fit()))
  expect_identical(test$null_estimate[["m"]], 0)
  expect_output(print(test), "Monte Carlo standard error")
})

test_that("one rate can be tested, in the right direction", {
  withr::local_seed(1)
  # Deep divergence, but at each locus one copy in the north has the southern haplotype.
  sites <- rep("11110000", 10)
  loci <- loci_of(c(5, 3), sites, sites, sites)
  control <- im_control(0.7, 50, 6e4)
  fit <- suppressWarnings(fit_im(loci, "full", c(theta = 4, m = 2, t = 20), "equal", control))
  into_first <- test_migration(fit, parameters = "m12")
  expect_identical(into_first$parameter, c(df = 1L))
  expect_identical(into_first$null_estimate[["m12"]], 0)
  expect_gt(coef(fit)[["m12"]], coef(fit)[["m21"]])
  expect_gt(into_first$statistic, 0)
  error <- sqrt(into_first$mc_error^2 + fit$joint$mc_error^2)
  expect_lt(into_first$statistic, fit$joint$statistic + 3 * error)
})

test_that("a bootstrap counts its replicates, and resumes from a checkpoint", {
  folder <- withr::local_tempdir()
  run <- function() {
    withr::with_seed(1, test_migration(example_im_fit(), replicates = 2, checkpoint = folder))
  }
  test <- run()
  expect_equal(test$p.value, (1 + sum(test$replicates >= test$statistic)) / 3)
  # Any replicate that ran again would now fail.
  suppressMessages(trace("simulate_like", quote(stop("ran")), print = FALSE, where = fit_im))
  withr::defer(suppressMessages(untrace("simulate_like", where = fit_im)))
  expect_identical(run(), test)
  expect_error(test_migration(example_im_fit(), replicates = 1), "ran")
})

test_that("bad requests are refused", {
  fit <- example_im_fit()
  expect_error(test_migration(fit, "m"), class = "demefit_error_argument")
  expect_error(test_migration(fit, parameters = "m12"), class = "demefit_error_argument")
  expect_error(test_migration(fit, "t", replicates = 9), "Only the joint")
})
