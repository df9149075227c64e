# A spectrum as a term: called, misidentified, folded and masked like the data, times theta, and
# Poisson.

# How a fit's `data` come from ideal spectra: the `sizes` that a predictor must give, the `steps`
# from there to the cells at `position`, and the table of their `parameters`.
spectrum_observation <- function(fit, call, data = fit$data) {
  if (is_set(data)) {
    parts <- lapply(spectra_of(data), \(spectrum) spectrum_observation(fit, call, spectrum))
    return(set_observation(data, parts))
  }
  observation <- calls_model(data, own_inbreeding(fit$arguments[["inbreeding"]], data), call)
  step <- \(class, ...) `class<-`(list(...), class)
  observation$position <- fitted_cells(data)
  observation$steps <- c(observation$steps, list(
    if (.subset2(data, "folded")) {
      step("demefit_fold", shape = dim(.subset2(data, "counts")))
    } else {
      step("demefit_misid", inputs = "misid")
    },
    step("demefit_cells", position = observation$position)
  ))
  observation
}

# The objective for a `predictor` of ideal spectra at theta = 1, with the table of its `parameters`.
# `fit` has the `data` and any stack of `bootstraps`. settle_parameters() completes it.
spectrum_objective <- function(fit, observation, predictor, parameters, theta, misid, ..., call) {
  if (!is.numeric(misid)) check_flag(misid, null = TRUE, call = call)
  if (is.numeric(misid)) check_number(misid, min = 0, max = 0.5, call = call)
  folded <- data_folded(fit$data)
  misid <- misid %||% !folded
  if (isTRUE(misid) && folded) {
    abort(c(
      "Misidentification cannot be estimated from a folded spectrum.",
      i = "Folding already removes it: leave out {.arg misid}."
    ), "folded", call)
  }
  table <- unclass(parameters)[names(spectrum_parameters)]
  for (name in names(table)) {
    table[[name]] <- c(table[[name]], observation$parameters[[name]], spectrum_parameters[[name]])
  }
  term <- spectrum_term(fit$data, observation, predictor, parameters$name, fit$bootstraps, call)
  tied <- if (is.language(theta)) list(theta = theta) else list()
  held <- c(misid = if (!isTRUE(misid)) as.double(misid), theta = if (is.numeric(theta)) theta[[1]])
  hold(new_objective(table, list(term), ..., tied = tied), held)
}

spectrum_parameters <- list(
  name = c("misid", "theta"), role = c("misid", "theta"), start = c(0.01, 1),
  lower = c(0, 1e-100), upper = c(0.5, 1e100), unit = c(1, 1)
)

spectrum_term <- function(data, observation, predictor, inputs, bootstraps, call) {
  held <- if (is_set(data)) {
    parts <- fit_parts(list(data = data, bootstraps = bootstraps))
    set_observations(data, Map(function(part, position) {
      spectrum_observations(part$data, position, part$bootstraps, call)
    }, parts, observation$position))
  } else {
    spectrum_observations(data, observation$position, bootstraps, call)
  }
  sites <- sum(held$observed)
  new_term(
    predictor, inputs, held$family, held$observed,
    steps = observation$steps, scale = "theta", replicates = held$replicates,
    entries = held$entries, caveat = c(
      held$caveat, if (sites < 200) paste("With only", round(sites), "sites, intervals are rough.")
    )
  )
}

spectrum_observations <- function(data, position, bootstraps, call) {
  data <- unclass(data)
  observed <- as.vector(data$counts[position])
  if (!any(observed > 0)) abort("The spectrum has no variable sites to fit.", "spectrum", call)
  list(
    observed = observed, family = poisson_family(shared_counts(data, position)),
    replicates = spectrum_replicates(data, bootstraps, position),
    entries = list(position, data$folded)
  )
}

# `inbreeding` as a fit keeps it: NULL, a flag, or a number or NA named by each of `populations`.
check_inbreeding <- function(inbreeding, populations, call) {
  if (!is.numeric(inbreeding)) {
    return(check_flag(inbreeding, null = TRUE, call = call))
  }
  named <- !is.null(names(inbreeding))
  counted <- named || length(inbreeding) %in% c(1L, length(populations))
  if (!counted || any(inbreeding < 0 | inbreeding > 1, na.rm = TRUE)) {
    expected <- "TRUE, FALSE, or numbers from 0 to 1: one for all populations, or one for each"
    abort_argument(inbreeding, expected, "inbreeding", call)
  }
  values <- stats::setNames(rep(NA_real_, length(populations)), populations)
  if (!named) {
    return(replace(values, TRUE, inbreeding))
  }
  given <- names(inbreeding)
  given <- ifelse(given %in% populations, given, sub("^F_", "", given))
  replace(values, match_axes(given, populations, call), inbreeding)
}

own_inbreeding <- function(inbreeding, spectrum) {
  if (is.numeric(inbreeding)) unname(inbreeding[population_labels(spectrum)]) else inbreeding
}

# The positions of the cells that enter the likelihood.
fitted_cells <- function(data) {
  shown <- !.subset2(data, "mask")
  shown[c(1L, length(shown))] <- FALSE
  which(shown)
}

# A cell at the fold shares one count of sites with its mirror.
shared_counts <- function(data, position) {
  if (!data$folded) {
    return(seq_along(position))
  }
  pair <- pmin.int(position, length(data$counts) + 1L - position)
  match(pair, unique(pair))
}

#' @export
observe.demefit_misid <- function(step, values, points) {
  misid <- points["misid", ]
  if (any(misid != 0)) cpp_misidentify(values, nrow(values), misid) else values
}

#' @export
observe.demefit_fold <- function(step, values, points) cpp_fold_cells(values, step$shape)

#' @export
observe.demefit_cells <- function(step, values, points) {
  values[.subset2(step, "position"), , drop = FALSE]
}

spectrum_replicates <- function(data, bootstraps, position) {
  new_replicates(bootstraps %||% .subset2(data, "blocks"), position, is.null(bootstraps))
}

# Notes on a fit's spectra.
spectrum_notes <- function(fit) {
  parts <- fit_parts(fit)
  sites <- max(vapply(parts, function(part) {
    ruled_out <- part$means < 4 * cpp_cell_floor() * sum(part$means)
    sum(part$data$counts[fitted_cells(part$data)[ruled_out]])
  }, 0))
  c(size_notes(fit), set_calls_notes(fit$data), as_warnings(c(
    if (sites >= 0.5) {
      paste(
        "The model all but rules out the cells that hold", format_count(round(sites)),
        "of the sites. Its log-likelihood there rests on the solver's floor, so it is too high."
      )
    },
    off_centre_note(fit)
  )))
}
