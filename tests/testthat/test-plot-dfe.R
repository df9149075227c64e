test_that("plots show the fitted shares with their intervals", {
  withr::local_seed(1)
  fit <- fit_dfe(gamma_sfs(), exact_history(mutation_rate = 1e-8), "gamma", 2)
  shares <- dfe_shares(fit, units = "physical")
  bars <- autoplot(fit, units = "physical")
  expect_equal(ggplot2::layer_data(bars, 1)$y, shares$estimate)
  expect_equal(ggplot2::layer_data(bars, 2)$ymax, shares$conf.high)
  bands <- data.frame(lower = c(0, 1e-5, NA), upper = c(1e-5, Inf, NA))
  expect_identical(
    as.character(band_labels(bands)), c('"0" ~ "to" ~ 10^-5', '"over" ~ 10^-5', "beneficial")
  )
  curve <- ggplot2::layer_data(autoplot(fit, "cumulative"), 2)
  expect_equal(curve$y, stats::pgamma(10^curve$x, 0.3, scale = 100), tolerance = 1e-3)
  expect_identical(autoplot(fit, "fit")$data$value[1:11], as.vector(fit$data$counts[2:12]))
})

test_that("a cumulative share that reaches 1 has limits", {
  withr::local_seed(1)
  history <- exact_history()
  for (data in simulate_sfs(curve_sfs(\(x) stats::dgamma(x, 0.5, scale = 20), theta = 500), 3)) {
    curve <- suppressMessages(autoplot(fit_dfe(data, history, "gamma", 0.125), "cumulative"))$data
    expect_true(all(curve$conf.low <= curve$conf.high & curve$conf.high <= 1))
  }
})
