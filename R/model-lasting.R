#' Growth and migration that run across epochs
#'
#' What [add_epoch()] is given holds for that epoch. What these two set starts at this point of the
#' history and runs on through later epochs, pulses, samples and splits.
#'
#' A size from [exponential()] or [linear()] follows one curve, which reaches its `to` when the
#' population's size is next given, when the population ends, or else at the present. A population
#' that splits off on the way starts at the size that the curve has then, and keeps that size.
#'
#' Migration runs until `set_migration()` gives the pair another rate, or one of the two ends. A
#' population that splits off does not inherit it. The `migration` of an epoch adds to it for that
#' epoch, and replaces it for the pairs that it names.
#'
#' @inheritParams demography
#' @param size One value for all living populations, or a list named by population. A value is a
#'   number, a formula, [exponential()] or [linear()].
#' @param migration One rate for all living pairs, or a list such as
#'   `list("A -> B" = ~m1, "B <-> C" = ~m2)`. Pairs that are left out keep their rates, and 0 stops
#'   migration.
#' @return A model: a list of class `demefit_model`.
#' @examples
#' demography("A") |>
#'   add_split("A", into = c("A", "B")) |>
#'   set_size(list(B = exponential(~founders, ~nu))) |>
#'   set_migration(list("A <-> B" = ~m)) |>
#'   add_epoch(~T1) |>
#'   add_split("A", into = c("A", "C")) |>
#'   add_epoch(~T2) |>
#'   add_pulse(from = "C", to = "B", proportion = ~f) |>
#'   add_epoch(~T3)
#' @export
set_size <- function(model, size) {
  draft <- open_draft(model)
  rlang::check_required(size)
  given <- given_sizes(size, names(draft$sizes), environment())
  draft <- end_curves(draft, names(given))
  sizes <- epoch_sizes(given, draft$sizes[names(given)])
  draft <- add_size_values(draft, sizes)
  draft$sizes[names(sizes)] <- lapply(sizes, `[[`, "from")
  for (name in names(Filter(\(size) size$shape != "constant", sizes))) {
    end <- paste("end of curve", match(name, draft$all_populations), "from step", draft$step)
    draft$curves[[name]] <- c(sizes[[name]], first = draft$step + 1L, end = as.name(end))
  }
  finish_draft(draft)
}

#' @rdname set_size
#' @export
set_migration <- function(model, migration) {
  draft <- open_draft(model)
  rlang::check_required(migration)
  given <- given_flows(migration, names(draft$sizes), environment())
  draft$lasting <- overlay_flows(draft$lasting, given)
  finish_draft(add_values(draft, lapply(given, `[[`, "rate"), "rate"))
}

overlay_flows <- function(flows, given) {
  flows[names(given)] <- given
  Filter(\(flow) !identical(flow$rate, 0), flows)
}

# A curve runs from the start of its `first` epoch to a time that is not known until later. So that
# time has a name, `end`, which the model's definitions give.
curve_end <- function(curve, time) call("<-", curve$end, time)

end_curves <- function(draft, populations) {
  for (name in populations[populations %in% names(draft$curves)]) {
    curve <- draft$curves[[name]]
    draft$ends <- c(draft$ends, curve_end(curve, epoch_start(draft$step + 1L)))
    draft$sizes[[name]] <- curve$to
    draft$curves[[name]] <- NULL
  }
  draft
}

# The coming epoch's part of a population's `curve`, from its size `now`.
curve_part <- function(curve, now, name, step) {
  reached <- as.name(enc2native(paste("size of", name, "after epoch", step + 1L)))
  list(from = now, to = reached, shape = curve$shape, curve = curve)
}

# The definition of the size at which that `part` ends.
size_reached <- function(part, step) {
  curve <- part$curve
  whole <- bquote(max(.(epoch_start(curve$first)) - .(curve$end), .(.Machine$double.xmin)))
  back <- bquote((.(epoch_start(step + 2L)) - .(curve$end)) / .(whole))
  call("<-", part$to, switch(curve$shape,
    exponential = bquote(.(curve$to) * (.(curve$from) / .(curve$to))^.(back)),
    linear = bquote(.(curve$to) + (.(curve$from) - .(curve$to)) * .(back))
  ))
}
