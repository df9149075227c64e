test_that("one population is drawn as points, a line and residuals", {
  fit <- seeded_fit(noisy(exact_expansion()), "two_epoch")
  plot <- autoplot(fit, residuals = "pearson")
  expect_equal(ggplot2::layer_data(plot, 2)$y, c(na.omit(c(residuals(fit)))))
  expect_equal(ggplot2::layer_data(plot, 4)$y, log_lift + log10(fit$means), tolerance = 1e-15)
  expect_identical(
    lifted_labels(lifted_breaks(log_lift + c(0, 4))), c("1", "10", "100", "1,000", "10,000")
  )
})

test_that("maps hold the data, the model and the residuals of each pair", {
  model <- demography("a") |>
    add_split("a", c("a", "b")) |>
    add_epoch(0.1) |>
    add_split("b", c("b", "c")) |>
    add_epoch(~t)
  data <- linked(expected_sfs(model, c(a = 4, b = 5, c = 6), c(t = 0.1), theta = 1e4), blocks = 100)
  fit <- fit_demography(data, model, starts = 1)
  cells <- fit_cells(fit, "pearson")
  cells <- na.omit(cells)
  pair <- cells[cells$view == "a and c", ]
  expect_equal(
    pair$value[pair$panel == "Data"], c(na.omit(as.double(marginalize_sfs(data, c("a", "c")))))
  )
  expect_ratio(sd(cells$value[cells$panel == "Residual"]), 1, 0.25)
  expect_identical(nrow(ggplot2::ggplot_build(autoplot(fit))$layout$layout), 9L)
})

test_that("every type draws without a warning", {
  withr::local_pdf(NULL)
  for (data in list(noisy(exact_expansion(20)), fold_sfs(linked(exact_divergence())))) {
    fit <- seeded_fit(data, if (data$folded) "split_mig" else "two_epoch")
    for (type in c("fit", "residuals", "histogram", "history", "sizes")) {
      # Progress shows on a busy machine.
      expect_silent(suppressMessages(plot(fit, type), "cliMessage"))
    }
  }
  expect_error(autoplot(fit, "pie"), "histogram")
})
