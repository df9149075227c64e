#' Build a model of population history
#'
#' A model starts as one ancestral population of size 1 at equilibrium and is built forward in
#' time. Only `add_epoch()` lets time pass; the present is the end of the last epoch.
#'
#' Each value is a number or a one-sided formula such as `~nu` or `~ 1 - s`. Every variable in a
#' formula is a parameter of the model, whatever your workspace holds.
#'
#' @section Units:
#' With \eqn{N_{ref}} the ancestral size, sizes are relative to \eqn{N_{ref}} and durations are in
#' \eqn{2 N_{ref}} generations. A migration rate is \eqn{2 N_{ref} m}, where \eqn{m} is the fraction
#' of the receiving population that arrives in each generation. These are the units of dadi and
#' moments.
#'
#' @section Parameters:
#' Where a parameter stands gives its role, and the role its default start and bounds, which
#' [fit_demography()] can override. Printing a model shows them.
#'
#' | role | start | bounds |
#' |---|---|---|
#' | size | 1 | 0.001 to 1000 |
#' | time | 0.1 | 0.0001 to 10 |
#' | rate | 1 | 0 to 50 |
#' | proportion | 0.25 | 0 to 1 |
#' | other | 0.5 | -100 to 100 |
#'
#' A parameter that is taken from 1, as in `~ 1 - s`, is a proportion. One that stands only inside
#' `exp()` or an exponent is "other". A duration such as `~ T - Ts` keeps `T` above `Ts`. Starts
#' move from these values where the model would otherwise be invalid.
#'
#' @param name A string: the name of the ancestral population or, in `add_sample()`, of the sample.
#' @param model A model from `demography()` or [builtin_model()].
#' @param duration The length of the epoch: a number or a formula.
#' @param size One value for all populations, or a list named by population. A value is a number, a
#'   formula, [exponential()] or [linear()]. A population that is left out keeps its size.
#' @param migration One rate for all pairs, or a list such as
#'   `list("A -> B" = ~m1, "B <-> C" = ~m2)`. Arrows show where migrants go, forward in time. It
#'   holds for this epoch only, and there is none by default.
#' @param population A string: the population that splits, is sampled or ends or, in
#'   `add_admixture()`, the new one, whose size is 1 until an epoch sets it.
#' @param into Two or more names, which may include `population`. Each starts at its parent's size.
#' @param from In `add_admixture()`, a list of proportions that sum to 1, named by source. In
#'   `add_pulse()`, the name of the source.
#' @param to A string: the population that receives the pulse.
#' @param proportion The fraction of `to` that the pulse replaces: a number or a formula.
#' @param time Only for a model from [read_demes()], and needed there: the age of the sample, in the
#'   file's time units.
#' @return A model: a list of class `demefit_model`.
#' @seealso [builtin_models()] for standard models, and [expected_sfs()] for a model's spectrum.
#' @examples
#' demography("YRI") |>
#'   add_epoch(~Tp, size = ~nu1F) |>
#'   add_split("YRI", into = c("YRI", "CEU")) |>
#'   add_epoch(~T, size = list(CEU = exponential(~nu2B, ~nu2F)), migration = ~m)
#'
#' demography("ancestral") |>
#'   add_split("ancestral", into = c("A", "ghost")) |>
#'   add_epoch(~T1) |>
#'   add_sample("A", "A_ancient") |>
#'   add_admixture("B", from = list(A = ~f, ghost = ~ 1 - f)) |>
#'   end_population("ghost") |>
#'   add_epoch(~T2, migration = list("A -> B" = ~m)) |>
#'   add_pulse(from = "B", to = "A", proportion = 0.05)
#' @export
demography <- function(name = "ancestral") {
  check_string(name)
  root <- c(size_event(name, 1), list(step = -1L, last_step = 0L))
  draft <- list(
    events = list(root), populations = name, epochs = list(), names = name,
    sizes = stats::setNames(list(1), name), uses = no_uses()
  )
  finish_draft(draft)
}

#' @rdname demography
#' @export
add_epoch <- function(model, duration, size = NULL, migration = NULL) {
  call <- environment()
  draft <- open_draft(model)
  rlang::check_required(duration)
  duration <- as_value(duration, "time", "duration", call)
  sizes <- epoch_sizes(size, draft$sizes, call)
  flows <- epoch_flows(migration, names(sizes), call)

  step <- length(draft$epochs)
  # The size that a population was born with a moment ago gives way to this epoch's.
  draft$events <- Filter(\(event) event$step != step || event$kind != "size", draft$events)
  for (name in names(sizes)) {
    event <- c(list(kind = "size", population = name), sizes[[name]], last_step = step + 1L)
    draft <- add_event(draft, event)
    draft$sizes[[name]] <- event$to
  }
  for (flow in changed_flows(if (step > 0L) draft$epochs[[step]]$flows, flows, names(sizes))) {
    draft <- add_event(draft, c(kind = "migration", flow))
  }
  draft$epochs[[step + 1L]] <- list(duration = duration, sizes = sizes, flows = flows)
  draft$uses <- draft$uses |>
    note_uses(list(duration), "time") |>
    note_uses(unlist(lapply(sizes, `[`, c("from", "to"))), "size") |>
    note_uses(lapply(flows, `[[`, "rate"), "rate")
  finish_draft(draft)
}

#' @rdname demography
#' @export
add_split <- function(model, population, into) {
  draft <- open_draft(model, population)
  check_population_names(into)
  if (length(into) < 2L) {
    abort(c(
      "{.arg into} must name at least two populations.",
      i = "If {.val {population}} goes on after the split, name it too."
    ), "argument")
  }
  place <- match(population, draft$populations)
  order <- append(draft$populations[-place], into, place - 1L)
  for (child in setdiff(into, population)) {
    draft <- add_branch(draft, child, population, list(1), draft$sizes[[population]])
  }
  if (!population %in% into) draft <- add_end(draft, population)
  draft$populations <- order
  finish_draft(draft)
}

#' @rdname demography
#' @export
add_admixture <- function(model, population, from) {
  call <- environment()
  draft <- open_draft(model)
  check_string(population)
  from <- as_named_values(from, "list(A = ~f, B = ~ 1 - f)", "from", call)
  check_living(names(from), names(draft$sizes), call)
  proportions <- lapply(unname(from), as_value, "proportion", "from", call)
  check_proportions_sum(proportions, call)
  draft$uses <- note_uses(draft$uses, proportions, "proportion")
  draft <- add_branch(draft, population, names(from), proportions, 1)
  finish_draft(draft)
}

#' @rdname demography
#' @export
add_pulse <- function(model, from, to, proportion) {
  draft <- open_draft(model, from)
  check_string(to)
  check_living(to, names(draft$sizes), environment())
  if (from == to) abort("A pulse cannot go from {.val {from}} to itself.", "model")
  proportions <- list(as_value(proportion, "proportion", "proportion", environment()))
  draft$uses <- note_uses(draft$uses, proportions, "proportion")
  event <- list(kind = "pulse", population = to, sources = from, proportions = proportions)
  finish_draft(add_event(draft, event))
}

#' @rdname demography
#' @export
add_sample <- function(model, population, name, time = NULL) {
  check_string(name)
  if (inherits(model, "demefit_model") && !is.null(model$graph)) {
    return(sample_deme(model, population, name, time, environment()))
  }
  draft <- open_draft(model, population)
  if (!is.null(time)) {
    abort("{.arg time} is for demes models. Add the sample between two epochs.", "argument")
  }
  draft <- claim_name(draft, name, environment())
  finish_draft(add_event(draft, list(kind = "sample", population = name, sources = population)))
}

#' @rdname demography
#' @export
end_population <- function(model, population) {
  draft <- open_draft(model, population)
  if (length(draft$sizes) == 1L) {
    abort("{.val {population}} is the only living population, so it cannot end.", "model")
  }
  finish_draft(add_end(draft, population))
}

# A draft is a model under construction. Each event has a `step`, the number of epochs before it;
# `sizes` are the latest of the living populations; `names` are all that were ever used.
open_draft <- function(model, population, arg = caller_arg(population), call = caller_env()) {
  if (rlang::is_string(model)) model <- as_model(model, call = call)
  check_class(model, "demefit_model", "a model from demography()", call = call)
  if (is.null(model$draft)) {
    abort("A model read from a demes file cannot be extended. Edit the file.", "model", call)
  }
  if (nargs() > 1L) {
    check_string(population, arg = arg, call = call)
    check_living(population, names(model$draft$sizes), call)
  }
  c(model[c("events", "populations")], model$draft)
}

finish_draft <- function(draft) {
  clock <- epoch_times(draft$epochs)
  times <- c(list(Inf), clock$times)
  events <- lapply(draft$events, function(event) {
    event$time <- times[[event$step + 2L]]
    if (event$kind == "size") event$until <- times[[event$last_step + 2L]]
    event
  })
  new_model(events, draft$populations, draft_parameters(draft$uses), draft$uses$constraints,
    definitions = clock$definitions, draft = draft[c("epochs", "names", "sizes", "uses")]
  )
}

# The `times` at each epoch's start, then 0. Each sum of durations gets a name in `definitions` and
# is built on the next, so that n epochs take n additions.
epoch_times <- function(epochs) {
  times <- rep(list(0), length(epochs) + 1L)
  definitions <- list()
  for (i in rev(seq_along(epochs))) {
    time <- epochs[[i]]$duration
    if (!identical(times[[i + 1L]], 0)) time <- fold_call("+", time, times[[i + 1L]])
    times[[i]] <- if (is.call(time)) as.name(paste("start of epoch", i)) else time
    if (is.call(time)) definitions[[length(definitions) + 1L]] <- call("<-", times[[i]], time)
  }
  list(times = times, definitions = definitions)
}

size_event <- function(population, from, to = from, shape = "constant") {
  list(kind = "size", population = population, from = from, to = to, shape = shape)
}

add_event <- function(draft, event) {
  draft$events[[length(draft$events) + 1L]] <- c(event, step = length(draft$epochs))
  draft
}

check_unused_name <- function(name, used, call) {
  if (name %in% used) {
    abort("The model has already used the name {.val {name}}. Choose another.", "populations", call)
  }
}

claim_name <- function(draft, name, call) {
  check_unused_name(name, draft$names, call)
  draft$names <- c(draft$names, name)
  draft$populations <- c(draft$populations, name)
  draft
}

add_branch <- function(draft, population, sources, proportions, size, call = caller_env()) {
  draft <- claim_name(draft, population, call)
  draft$sizes[[population]] <- size
  birth <- list(
    kind = "branch", population = population, sources = sources, proportions = proportions,
    size = size
  )
  draft |>
    add_event(birth) |>
    add_event(c(size_event(population, size), last_step = length(draft$epochs)))
}

add_end <- function(draft, population) {
  draft$sizes[[population]] <- NULL
  draft$populations <- setdiff(draft$populations, population)
  add_event(draft, list(kind = "end", population = population))
}

# The flows that start, change or stop between two epochs.
changed_flows <- function(before, after, living) {
  stopped <- before[setdiff(names(before), names(after))]
  stopped <- Filter(\(flow) all(c(flow$from, flow$to) %in% living), stopped)
  kept <- vapply(names(after), \(pair) identical(after[[pair]], before[[pair]]), TRUE)
  c(lapply(stopped, \(flow) new_flow(flow$to, flow$from, 0)), after[!kept])
}

# Formulas must sum to 1 at any values, which two unremarkable points test well enough.
check_proportions_sum <- function(proportions, call) {
  names <- unique(unlist(lapply(proportions, all.vars)))
  for (base in c(0.0137, 0.0291)) {
    scope <- parameter_scope(stats::setNames(base * sqrt(seq_along(names)), names))
    total <- sum(vapply(proportions, eval, 0, scope))
    if (!isTRUE(abs(total - 1) <= 1e-9)) {
      abort(c(
        "The proportions in {.arg from} must sum to 1.",
        x = if (length(names) == 0L) "They sum to {total}.",
        i = "Write the last as what remains, as in {.code list(A = ~f, B = ~ 1 - f)}."
      ), "model", call)
    }
  }
}
