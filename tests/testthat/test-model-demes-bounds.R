test_that("bounds are in the file's units", {
  parameters <- island_model()$parameters[4:6, ]
  expect_equal(parameters$unit, c(1e4, 1e5, 5e-5))
  expect_equal(parameters$lower, c(10, 10, 0))
  expect_equal(parameters$upper, c(1e7, 1e6, 1e-3))
})

test_that("fixed times bound free ones, and free ones constrain each other", {
  pulse <- "pulses: [{sources: [A], dest: B, time: 50, proportions: [0.1]}]"
  split <- list(split = "demes/B/start_time")
  expect_equal(two_demes(pulse, parameters = split)$parameters$lower, 50)
  both <- two_demes(pulse, parameters = c(split, pulse = "pulses/1/time"))
  expect_equal(both$constraints, constraint_table("split", "pulse"))
})

test_that("a start outside its bounds or constraints is refused", {
  options <- "parameters: [{name: x, upper_bound: 100, values: [{demes: {B: start_time}}]}]"
  expect_refusal(two_demes(parameters = local_text(options)), "200, must lie between its bounds")
  constrain <- function(order) {
    files <- example_file(c("simulated_history.yaml", "simulated_history_options.yaml"))
    read_demes(files[1L], files[2L], order)
  }
  expect_refusal(constrain("N_island > N_mainland"), "break N_island > N_mainland")
  expect_refusal(constrain("N_island > x"), 'no parameter is "x"')
  expect_refusal(constrain("N_island"), "must be orders")
})
