test_that("sizes are drawn in the units asked for", {
  model <- builtin_model("two_epoch")
  plot <- autoplot(model, c(nu = 3, T = 0.2), "sizes", reference_size = 1000, generation_time = 10)
  expect_equal(plot$data$size, c(1000, 1000, 3000, 3000))
  expect_equal(plot$data$time[2:4], c(4000, 4000, 0))
  expect_equal(plot$labels$x, "Years ago")
  expect_match(autoplot(model, c(nu = 3))$labels$subtitle, "default starts for T$")
  expect_refusal(autoplot(model, generation_time = 10), "needs a `reference_size`")
})

test_that("names on curves keep apart, and an old population's stays inside the panel", {
  model <- demography("the_common_ancestor") |>
    add_split("the_common_ancestor", c("a", "b", "c")) |>
    add_epoch(1)
  plot <- autoplot(model, type = "sizes")
  names <- ggplot2::layer_data(plot, length(plot$layers))
  old <- grepl("ancestor", names$label)
  expect_equal(c(names$x[old], names$hjust[old]), c(1.2, 1))
  below <- names$y[names$vjust > 1]
  expect_gt(abs(diff(below)), 0.05 * diff(log10(plot$coordinates$limits$y)))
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
  expect_equal(autoplot(fit, "history", level = NULL)$labels$y, "Generations ago")
  sizes <- autoplot(fit, "sizes", level = NULL)$data$size
  expect_equal(range(sizes), c(1e4, 3e4), tolerance = 0.1)
})
