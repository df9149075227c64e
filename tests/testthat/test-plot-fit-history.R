test_that("the band at the present is the interval of the present size", {
  fit <- seeded_fit(linked(exact_expansion()), "two_epoch", mutation_rate = 1e-8)
  band <- ggplot2::layer_data(autoplot(fit, "sizes"), 1)
  limits <- confint(fit, "nu", units = "physical")
  expect_ratio(band$ymax[1] - band$ymin[1], diff(log10(limits[1, ])), 0.15)
  expect_null(autoplot(fit, "sizes", level = NULL)$labels$caption)
})
