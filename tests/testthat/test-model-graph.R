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
