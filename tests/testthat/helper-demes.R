# Reads a demes model, in generations, whose other lines are `...`.
demes_text <- function(..., parameters = NULL, units = "time_units: generations") {
  read_demes(local_text(c(units, ...), "model.yaml"), parameters)
}

# A splits from the root at 400 and B buds from it at 200; `...` adds migrations or pulses.
two_demes <- function(..., parameters = NULL) {
  demes_text(
    "demes:",
    "- {name: A, epochs: [{start_size: 1000, end_time: 400}, {start_size: 2000}]}",
    "- {name: B, ancestors: [A], start_time: 200, epochs: [{start_size: 500}]}", ...,
    parameters = parameters
  )
}

# The error's text is put on one line, so that `cause` does not depend on where it wraps.
expect_refusal <- function(code, cause, class = "demefit_error") {
  text <- gsub("\\s+", " ", conditionMessage(testthat::expect_error(code, class = class)))
  testthat::expect_match(text, cause, fixed = TRUE)
}

expect_same_spectrum <- function(x, y, tolerance = 1e-7) {
  testthat::expect_lt(max(abs(as.array(x) / as.array(y) - 1), na.rm = TRUE), tolerance)
}

starts_of <- function(model) stats::setNames(model$parameters$start, model$parameters$name)

island_model <- function() {
  read_demes(example_file("simulated_history.yaml"), example_file("simulated_history_options.yaml"))
}
