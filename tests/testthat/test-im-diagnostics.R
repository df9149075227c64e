test_that("effective sizes match an autoregression's, and R-hat sees a stray chain", {
  withr::local_seed(1)
  x <- replicate(4, as.vector(stats::arima.sim(list(ar = 0.8), 4000)))
  draws <- array(c(x, x + (col(x) == 1) * 3), c(4000, 4, 2), list(NULL, NULL, c("a", "b")))
  ours <- diagnose_draws(draws)
  expect_equal(ours$effective_size[1], 16000 * 0.2 / 1.8, tolerance = 0.25)
  expect_identical(ours$rhat > 1.05, c(FALSE, TRUE))
  expect_equal(ours$mc_error[1], sqrt(1 / 0.2^2 / 16000), tolerance = 0.15)
})

test_that("a chain that is stuck at the median keeps the chains apart", {
  withr::local_seed(1)
  draws <- array(stats::rnorm(2000), c(500, 4, 1))
  expect_identical(judge_mixing(draws, 500)[-1], list(done = TRUE, apart = FALSE))
  draws[, 1, ] <- cumsum(draws[, 1, ]) / 1000
  expect_identical(judge_mixing(draws, 5000)[-1], list(done = FALSE, apart = TRUE))
})
