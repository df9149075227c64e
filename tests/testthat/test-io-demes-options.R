test_that("an options file and paths in R say the same", {
  in_r <- read_demes(
    example_file("simulated_history.yaml"),
    list(
      N_ancestral = "demes/ancestral/epochs/1/start_size",
      N_mainland = "demes/mainland/epochs/1/start_size",
      N_founders = "demes/island/epochs/1/start_size", N_island = "demes/island/epochs/1/end_size",
      T_split = "demes/ancestral/epochs/1/end_time", m = "migrations/1/rate"
    ),
    constraints = "N_founders < N_island", uL = 0.25
  )
  parts <- c("events", "constraints", "theta")
  expect_identical(in_r[parts], island_model()[parts])
  expect_equal(eval(in_r$theta, list(N_ancestral = 5000)), 5000)
})

test_that("a free value moves the model as editing the file would", {
  history <- function(size, split, share, pulse, ..., parameters = NULL) {
    demes_text(
      "demes:",
      sprintf("- {name: R, epochs: [{start_size: %s, end_size: %s,", size, size),
      sprintf("   end_time: %s}]}", split),
      sprintf("- {name: A, ancestors: [R], epochs: [{start_size: 800, end_size: %s}]}", size),
      "- {name: B, ancestors: [R], epochs: [{start_size: 500}]}",
      "- {name: C, ancestors: [A, B], start_time: 50, epochs: [{start_size: 100}],",
      sprintf("   proportions: [%s, %s]}", share, 1 - share),
      "migrations: [{source: A, dest: B, rate: 1e-3}]",
      sprintf("pulses: [{sources: [B], dest: A, time: 80, proportions: [%s]}]", pulse),
      parameters = parameters
    )
  }
  options <- local_text(c(
    "parameters:",
    "- name: N",
    "  values: [{demes: {R: {epochs: {0: start_size}}, A: {epochs: {-1: end_size}}}}]",
    "- {name: split, values: [{demes: {R: {epochs: {0: end_time}}}}]}",
    "- {name: f, values: [{demes: {C: {proportions: 0}}}]}",
    "- {name: p, values: [{pulses: {0: {proportions: 0}}}]}"
  ))
  free <- history(800, 300, 0.5, 0.1, parameters = options)
  sizes <- c(A = 3, C = 3)
  expect_same_spectrum(
    expected_sfs(free, sizes, c(N = 2000, split = 700, f = 0.25, p = 0.3)),
    expected_sfs(history(2000, 700, 0.25, 0.3), sizes)
  )
})

test_that("fields that moments would pass over give a warning", {
  options <- "parameters: [{name: x, upper: 300, values: [{demes: {B: start_time}}]}]"
  expect_warning(two_demes(parameters = local_text(options)), '"upper" in parameter 1')
})

test_that("parameters that do not suit the model are refused", {
  free <- function(...) two_demes(parameters = list(...))
  size <- "demes/A/epochs/1/start_size"
  expect_refusal(free(x = "demes/A/epochs/0/start_size"), "counting from 1")
  expect_refusal(free(x = "demes/Z/start_time"), 'states no "demes/Z/start_time"')
  long <- stats::setNames(list(size), strrep("x", 2e4))
  expect_refusal(two_demes(parameters = long), "up to 500 characters")
  expect_refusal(free(x = "demes/A/name"), "is not a size")
  expect_refusal(free(x = c(size, "demes/B/epochs/1/start_size")), "differ in the model")
  expect_refusal(free(x = c(size, "demes/B/start_time")), "of one kind")
  expect_refusal(free(x = size, y = size), "another parameter")
  expect_refusal(free(theta = size), "name is taken")
  expect_refusal(free(x = 3), "must be paths")
  expect_refusal(free(size), "a named list")
  expect_refusal(two_demes(parameters = local_text("parameters: [{name: x}]")), "values is missing")
})
