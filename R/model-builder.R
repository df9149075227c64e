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
#'   holds for this epoch only. By default there is none but that of [set_migration()].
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
#' @seealso [set_size()] and [set_migration()] for growth and migration across epochs,
#'   [builtin_models()] for standard models, and [expected_sfs()] for a model's spectrum.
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
  name <- unname(check_string(name))
  root <- c(size_event(name, 1), list(time = Inf, until = epoch_start(1L), step = -1L))
  draft <- list(present = first_present(name), epochs = list(), uses = no_uses())
  builder_model(list(root), no_durations(), draft)
}

#' @rdname demography
#' @export
add_epoch <- function(model, duration, size = NULL, migration = NULL) {
  call <- environment()
  draft <- open_draft(model)
  rlang::check_required(duration)
  duration <- as_value(duration, "time", "duration", call)
  given <- given_sizes(size, names(draft$sizes), call)
  flows <- overlay_flows(draft$lasting, given_flows(migration, names(draft$sizes), call))
  draft <- end_curves(draft, names(given))
  sizes <- epoch_sizes(given, draft$sizes)
  draft <- add_size_values(add_values(draft, list(duration), "time"), sizes)
  for (name in names(draft$curves)) {
    sizes[[name]] <- curve_part(draft$curves[[name]], draft$sizes[[name]], name, draft$step)
    draft$reached <- c(draft$reached, size_reached(sizes[[name]], draft$step))
  }

  resized <- Map(function(name, size) {
    c(size_event(name, size$from, size$to, size$shape), until = epoch_start(draft$step + 2L))
  }, names(sizes), sizes)
  changed <- changed_flows(draft$flows, flows, names(sizes))
  draft <- draft |>
    add_events(c(resized, lapply(changed, \(flow) c(kind = "migration", flow)))) |>
    add_values(lapply(flows, `[[`, "rate"), "rate")
  draft$epochs <- list(list(duration = duration, sizes = sizes, flows = flows))
  draft[c("step", "sizes", "flows")] <- list(draft$step + 1L, lapply(sizes, `[[`, "to"), flows)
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
  if (!population %in% into) draft <- end_curves(draft, population)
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
  draft <- add_values(draft, proportions, "proportion")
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
  draft <- add_values(draft, proportions, "proportion")
  event <- list(kind = "pulse", population = to, sources = from, proportions = proportions)
  finish_draft(add_events(draft, list(event)))
}

#' @rdname demography
#' @export
add_sample <- function(model, population, name, time = NULL) {
  name <- unname(check_string(name))
  if (inherits(model, "demefit_model") && !is.null(.subset2(model, "graph"))) {
    return(sample_deme(open_stored(model), population, name, time, environment()))
  }
  draft <- open_draft(model, population)
  if (!is.null(time)) {
    abort("{.arg time} is for demes models. Add the sample between two epochs.", "argument")
  }
  draft <- claim_name(draft, name, environment())
  event <- list(kind = "sample", population = name, sources = population)
  finish_draft(add_events(draft, list(event)))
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
