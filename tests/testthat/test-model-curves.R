test_that("sizes follow each epoch's shape, and an epoch includes its end", {
  model <- demography("A") |>
    add_epoch(1, exponential(2, 8)) |>
    add_split("A", c("A", "B")) |>
    add_epoch(1, list(A = linear(1, 3)))
  demes <- model_graph(model, NULL)$demes
  expect_equal(size_at(demes$A, c(Inf, 2, 1.5, 1, 0.5, 0)), c(1, 1, 4, 8, 2, 3))
  expect_equal(size_at(demes$B, c(1.5, 0.5)), c(NA, 8))
})

test_that("curves have a row for each population and time", {
  graph <- model_graph(builtin_model("split_no_mig"), c(nu1 = 2, nu2 = 3, T = 0.1), 1000, 10)
  expect_equal(graph_curves(graph, c(1000, 3000))$size, c(NA, 1000, 2000, NA, 3000, NA))
})
