test_that("posteriors have unit area, and traces hold every draw", {
  fit <- example_im_fit("full")
  bars <- ggplot2::layer_data(autoplot(fit))
  areas <- tapply((bars$xmax - bars$xmin) * bars$ymax, bars$PANEL, sum)
  expect_equal(as.vector(areas), rep(1, 6), tolerance = 0.01)
  expect_setequal(ggplot2::layer_data(autoplot(fit, "trace"))$y, as.vector(as.array(fit)))
})

test_that("a narrow posterior gets as many bars as a wide one", {
  fit <- example_im_fit()
  centre <- coef(fit)[["theta"]] * 0.99
  draws <- as.array(fit)[, , "theta"]
  fit$posterior$draws[, , "theta"] <- centre * (1 + 0.01 * seq(-1, 1, length.out = length(draws)))
  bars <- ggplot2::layer_data(autoplot(fit))
  bars <- bars[bars$PANEL == 1, ]
  expect_gt(sum(bars$ymax > 0), 20)
  expect_equal(sum((bars$xmax - bars$xmin) * bars$ymax), 1, tolerance = 0.01)
})

test_that("contours come in four panels with both maxima, and other surfaces draw", {
  withr::local_seed(1)
  fit <- example_im_fit()
  plot <- autoplot(fit, "likelihood")
  expect_length(unique(ggplot2::layer_data(plot)$PANEL), 4)
  expect_equal(sort(ggplot2::layer_data(plot, 2)$x^2), c(0, coef(fit)[["m"]]))
  curve <- likelihood_surface(fit, t = 1:3)
  expect_equal(ggplot2::layer_data(autoplot(curve), 2)$y, curve$log_likelihood)
  coarse <- autoplot(likelihood_surface(fit, m = 0:2, t = 1:3))
  expect_gt(nrow(ggplot2::layer_data(coarse)), 0)
})
