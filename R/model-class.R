# The one form of every model. Its `events` are read by src/glue_history.cpp, and those that fall at
# one time happen in the order listed. Each has a `kind`, a `time`, and these fields:
#
#   size           population, from, to, shape, until
#   migration      from, to, rate
#   branch, pulse  population, sources, proportions
#   sample         population, sources
#   end            population
#
# A model from a fastsimcoal2 `template` has these instead, which run backward in any order:
#
#   deme           size, growth, time (of its sample, or NULL); one for each population, first
#   matrix         from, to, rates; lineages go from `from` to `to`
#   historical     time, from, to, share, resize, size, growth, matrix, nomig
#
# Values are expressions in `parameters`, in scaled units, with times counted back from the present.
# They may also use the names that the calls in `definitions` assign. `populations` are sampled by
# default, out of `all_populations`. `...` holds what only one kind of model needs.
new_model <- function(events, populations, all_populations, parameters,
                      constraints = constraint_table(), theta = NULL, time_unit = NULL,
                      definitions = list(), ...) {
  model <- list(
    events = events, populations = populations, all_populations = all_populations,
    parameters = parameters, constraints = constraints, theta = theta, time_unit = time_unit,
    definitions = definitions, ..., format_version = format_version
  )
  class(model) <- "demefit_model"
  model
}

# Format 1 kept a numbered copy of the events as `program`, ordered a demes model's events by kind,
# and wrote a builder's times out afresh after each step.
#' @export
migrate.demefit_model <- function(x, version, call) {
  x$all_populations <- x$program$populations
  x$program <- NULL
  if (!is.null(x$graph)) {
    x$events <- demes_events(x$graph, x$samples)
    return(x)
  }
  x$events <- lapply(x$events, function(event) {
    event$time <- epoch_start(event$step + 1L)
    if (event$kind == "size") event$until <- epoch_start(event$last_step + 1L)
    event[names(event) != "last_step"]
  })
  epochs <- x$draft$epochs
  x$definitions <- add_durations(no_durations(), epochs)
  present <- first_present("")
  present[c("step", "populations", "all_populations", "sizes", "flows")] <- list(
    length(epochs), x$populations, x$all_populations, x$draft$sizes,
    if (length(epochs) > 0L) epochs[[length(epochs)]]$flows
  )
  uses <- c(x$draft$uses[c("role", "alone", "fractions", "in_sizes", "constraints")], no_formulas())
  uses <- keep_formulas(uses, x$draft$uses$formulas)
  x$draft <- list(present = present, epochs = epochs, uses = uses)
  x
}

# Every use of a model's tables begins here.
open_model <- function(model, call = caller_env()) flat_model(open_stored(model, call))

constraint_table <- function(greater = character(), lesser = character()) {
  list2DF(list(greater = greater, lesser = lesser))
}

# Models and functions pass through; a built-in model's name takes `populations` in order.
as_model <- function(model, populations = NULL, call = caller_env()) {
  if (inherits(model, "demefit_model")) {
    model <- open_model(model, call)
    if (!is.null(.subset2(model, "template"))) check_outbred(model, call)
    if (!is.null(.subset2(model, "builtin"))) {
      model <- with_builtin_populations(model, populations, call)
    }
    from_demes <- !is.null(.subset2(model, "graph"))
    return(if (from_demes) ready_demes_model(model, populations, call) else model)
  }
  if (is.function(model)) {
    return(model)
  }
  if (!rlang::is_string(model)) {
    abort_argument(model, "a model, a function or the name of a built-in model", "model", call)
  }
  find_builtin(model, populations, call)
}

# A formula for N_ref in individuals, for a model that has units of its own, and otherwise NULL.
own_reference <- function(model) {
  if (!is.null(model$template)) {
    return(standalone(model, call("/", ancestral_size, 2)))
  }
  if (!is.null(model$graph)) formula_of(root_size(model$graph))
}

# The same, but NULL too if a fit was free to move it with nothing to hold it in place.
model_reference <- function(model) {
  if (is.function(model) || !is.null(model$template$held)) {
    return(NULL)
  }
  adrift <- !is.null(model$graph) && is_free(root_size(model$graph)) && is.null(model$theta)
  if (!adrift) own_reference(model)
}

# Where a model's expressions are evaluated: its parameters, then stats and base.
parameter_scope <- function(params) {
  list2env(as.list(params), parent = asNamespace("stats"))
}

model_scope <- function(model, params) {
  scope <- parameter_scope(params)
  for (definition in model$definitions) eval(definition, scope)
  scope
}

# As `as_model()`, for uses that need the history itself and no spectrum.
history_model <- function(model, call) {
  if (is.function(model)) {
    abort("A model that is given as a function has no history to show.", "model", call)
  }
  if (inherits(model, "demefit_model")) open_model(model, call) else as_model(model, call = call)
}

# A value for each parameter, checked to be in range. With `fill`, starts stand in for those absent.
history_parameters <- function(model, params, fill, call) {
  values <- complete_parameters(model$parameters, params, if (fill) model$parameters$name, call)
  if (!is.null(model$template)) {
    problem <- cpp_history_problems(model, values)
    if (!is.na(problem)) abort("{problem}", c("history", "model"), call)
  } else if (is.null(model$graph) || length(params) > 0L) {
    check_stated_values(model, model_scope(model, values), call)
  }
  values
}

# A value for each row of `parameters`. Starts stand in for the `optional` ones that are absent.
complete_parameters <- function(parameters, params, optional, call) {
  values <- stats::setNames(parameters$start, parameters$name)
  if (length(params) > 0L) {
    params <- unlist(params)
    named <- rlang::is_named(params) && !anyDuplicated(names(params))
    if (!is.numeric(params) || !named || !all(is.finite(params))) {
      abort_argument(params, "a vector of finite numbers, each with its own name", "params", call)
    }
  }
  unknown <- names(params)[!names(params) %in% names(values)]
  absent <- names(values)[!names(values) %in% c(names(params), optional)]
  if (length(c(unknown, absent)) > 0L) {
    abort(c(
      if (length(unknown) > 0L) "The model has no parameter {.val {unknown}}.",
      if (length(absent) > 0L) "{.arg params} has no value for {.val {absent}}.",
      i = if (length(values) > 0L) "The parameters are {.val {names(values)}}."
    ), "parameter", call)
  }
  values[names(params)] <- params
  values
}

# A difference of two times that are meant to be equal can miss 0 by this much.
time_rounding <- 1e-14

check_stated_values <- function(model, scope, call) {
  for (stated in stated_values(model)) {
    value <- eval(stated$stated, scope)
    highest <- if (stated$kind == "proportion") 1 else .Machine$double.xmax
    lowest <- if (stated$kind == "time") -time_rounding else 0
    if (!isTRUE(all(value >= lowest, value <= highest, value > 0 | stated$kind != "size"))) {
      abort("At these values the {stated$about} is {value}.", "model", call)
    }
  }
}
