# The one form of every model: `events` whose values are expressions in `parameters`, in scaled
# units, with times counted back from the present. `...` holds what only one kind of model needs.
new_model <- function(events, populations, parameters, constraints = constraint_table(),
                      theta = NULL, time_unit = NULL, ...) {
  model <- list(
    events = events, populations = populations, parameters = parameters,
    constraints = constraints, theta = theta, time_unit = time_unit, ..., format_version = 1L
  )
  class(model) <- "demefit_model"
  model$program <- compile_program(model)
  model
}

constraint_table <- function(greater = character(), lesser = character()) {
  list2DF(list(greater = greater, lesser = lesser))
}

# Models and functions pass through; a built-in model's name takes `populations` in order.
as_model <- function(model, populations = NULL, call = caller_env()) {
  if (inherits(model, "demefit_model") || is.function(model)) {
    return(model)
  }
  if (!rlang::is_string(model)) {
    abort_argument(model, "a model, a function or the name of a built-in model", "model", call)
  }
  find_builtin(model, populations, call)
}

# Where a model's expressions are evaluated: its parameters, then stats and base.
parameter_scope <- function(params) {
  list2env(as.list(params), parent = asNamespace("stats"))
}
