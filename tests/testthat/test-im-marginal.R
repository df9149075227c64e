test_that("the marginal statistics match quadrature, and are called unreliable", {
  withr::local_seed(1)
  exact <- list(list("t", 4.1248), list("theta", 2.4938), list(c("t", "theta"), 3.5774))
  fit <- pair_fit()
  fit$control$error <- 0.3
  for (case in exact) {
    test <- test_migration(fit, marginalize = case[[1]])
    expect_lt(abs(test$statistic - case[[2]]), 4 * test$mc_error)
    expect_match(test$method, "unreliable")
  }
})

test_that("the conditional densities' normalisers match integrate()", {
  for (count in c(0, 1, 2, 7)) {
    for (rate in c(0, 0.3, 20)) {
      area <- function(f) log(stats::integrate(f, 0, 3, rel.tol = 1e-9, abs.tol = 0)$value)
      expected <- area(function(m) m^count * exp(-rate * m))
      expect_equal(log_migration_integral(count, rate, 3), expected, tolerance = 1e-5)
      if (rate == 0 && count > 0) next
      expected <- area(function(theta) theta^-count * exp(-rate / theta))
      expect_equal(log_theta_integral(count, rate, 3), expected, tolerance = 1e-5)
    }
  }
})

test_that("the full model has marginal tests too", {
  withr::local_seed(2)
  fit <- example_im_fit("full")
  fit$control$error <- 1.5
  for (marginalize in list("t", "theta")) {
    test <- test_migration(fit, marginalize)
    expect_true(test$statistic >= 0 && test$statistic < 10 && test$mc_error < 1.5)
  }
})
