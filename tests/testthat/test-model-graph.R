test_that("sizes follow each epoch's shape, and an epoch includes its end", {
  model <- demography("A") |>
    add_epoch(1, exponential(2, 8)) |>
    add_split("A", c("A", "B")) |>
    add_epoch(1, list(A = linear(1, 3)))
  demes <- model_graph(model, NULL)$demes
  expect_equal(size_at(demes$A, c(Inf, 2, 1.5, 1, 0.5, 0)), c(1, 1, 4, 8, 2, 3))
  expect_equal(size_at(demes$B, c(1.5, 0.5)), c(NA, 8))
})

test_that("epochs and migrations that do not change are joined", {
  params <- c(nu1 = 2, nu2 = 3, T1 = 0.1, T2 = 0.2, m = 1)
  graph <- model_graph(add_epoch("secondary_contact", 0.3, migration = ~m), params, 1000, 10)
  expect_length(graph$demes$pop1$epochs, 1L)
  expect_equal(graph$migrations[[1L]][-(1:2)], list(start_time = 1e4, end_time = 0, rate = 5e-4))
  expect_length(graph$migrations, 2L)
})

test_that("a demes model is rescaled as a whole", {
  model <- island_model()
  graph <- model_graph(model, starts_of(model), 2e4, 1)
  expect_equal(graph$demes$island$start_time, 12000)
  expect_equal(graph$demes$island$epochs[[1L]]$end_size, 24000)
  expect_equal(graph$migrations[[1L]]$rate, 5e-5)
})

test_that("curves have a row for each population and time", {
  graph <- model_graph(builtin_model("split_no_mig"), c(nu1 = 2, nu2 = 3, T = 0.1), 1000, 10)
  expect_equal(graph_curves(graph, c(1000, 3000))$size, c(NA, 1000, 2000, NA, 3000, NA))
})
