test_that("a profile's dashed line crosses it at the interval's ends", {
  fit <- seeded_fit(linked(exact_expansion()), "two_epoch")
  surface <- likelihood_surface(fit, nu = c(confint(fit, "nu", method = "profile")), profile = TRUE)
  plot <- autoplot(surface)
  expect_ratio(ggplot2::layer_data(plot, 2)$y, ggplot2::layer_data(plot, 1)$yintercept, 0.02)
})

test_that("surfaces, profiles and comparisons draw without a warning", {
  withr::local_pdf(NULL)
  fit <- seeded_fit(linked(exact_divergence()), "split_mig")
  surface <- likelihood_surface(fit, m = seq(0, 2, 0.1), nu1 = exp(seq(0, 1.5, 0.05)))
  expect_match(autoplot(surface)$labels$caption, "parameters are held")
  drawn <- list(
    surface, likelihood_surface(fit, m = 5:6, nu1 = 1), profile(fit, "m"),
    likelihood_surface(fit, misid = c(0, 0.1)), compare_models(
      fit, update(fit, fixed = c(m = 0), starts = 1)
    )
  )
  for (object in drawn) expect_silent(plot(object))
})
