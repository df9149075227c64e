withr::local_seed(1)

test_that("a set and its residuals are drawn pair by pair", {
  joint <- four_draw()
  set <- marginal_sfs(joint)
  panel <- function(plot, first, second) {
    c(na.omit(plot$data$value[plot$data$first == first & plot$data$second == second]))
  }
  expect_equal(sum(panel(autoplot(set), "b", "d")), sum(set[["b and d"]]))
  fit <- plain_fit(set, four_model(), start = four_truth, starts = 1)
  plot <- autoplot(fit, residuals = "pearson")
  expect_equal(panel(plot, "b", "d"), c(na.omit(c(residuals(fit)[["b and d"]]))))
  expect_equal(sum(panel(plot, "d", "b")), sum(fit$data[["b and d"]]))
  expect_no_error(ggplot2::ggplot_build(plot))
  expect_identical(nrow(autoplot(fit, "histogram")$data), 6L * 23L)

  mixed <- list(marginalize_sfs(joint, 1:3), marginalize_sfs(joint, 2:4), marginalize_sfs(joint, 4))
  plot <- autoplot(update(fit, data = mixed))
  expect_length(panel(plot, "b", "c"), 23)
  expect_length(panel(plot, "d", "d"), 3)
  expect_length(panel(autoplot(update(fit, data = joint), "residuals"), "a", "d"), 23)
})
