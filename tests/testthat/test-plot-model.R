test_that("sizes are drawn in the units asked for", {
  model <- builtin_model("two_epoch")
  plot <- autoplot(model, c(nu = 3, T = 0.2), "sizes", reference_size = 1000, generation_time = 10)
  expect_equal(plot$data$size, c(1000, 1000, 3000, 3000))
  expect_equal(plot$data$time[2:4], c(4000, 4000, 0))
  expect_equal(plot$labels$x, "Years ago")
  expect_match(autoplot(model, c(nu = 3))$labels$subtitle, "default starts for T$")
  expect_refusal(autoplot(model, generation_time = 10), "needs a `reference_size`")
})

test_that("any history draws without complaint", {
  withr::local_seed(2)
  withr::local_pdf(NULL)
  models <- c(list(demography(), island_model()), replicate(4L, random_history(), FALSE))
  for (i in seq_along(models)) {
    expect_silent(plot(models[[i]], log_time = i %% 2L == 0L))
    expect_silent(ggplot2::ggplot_build(autoplot(models[[i]], type = "sizes")))
  }
})

test_that("a fit's history is drawn in its own units", {
  data <- read_sfs(example_file("simulated_one_population.fs"))
  fit <- fit_demography(data, "two_epoch", mutation_rate = 1.25e-8, starts = 1)
  expect_equal(plot_history(fit)$labels$y, "Generations ago")
  expect_equal(range(plot_history(fit, "sizes")$data$size), c(1e4, 3e4), tolerance = 0.1)
})
