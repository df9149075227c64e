# Fits to two-locus statistics, alone or beside spectra of the same calls.
#
# Such a fit has the class "demefit_ld_fit". Alone, the statistics are its `data`. Beside spectra
# they are its `ld`, and their term is the second.

is_ld <- function(x) inherits(x, "demefit_ld")

is_ld_fit <- function(fit) inherits(fit, "demefit_ld_fit")

fit_ld <- function(fit) fit[["ld"]] %||% fit$data

has_ld <- function(x) {
  inherits(x, c("demefit_ld", "demefit_joint")) ||
    rlang::is_bare_list(x) && any(vapply(x, is_ld, NA))
}

# As check_data(), for data that have two-locus statistics.
check_ld_data <- function(data, call) {
  if (inherits(data, "demefit_joint")) {
    return(data)
  }
  parts <- if (is_ld(data)) list(data) else data
  own <- vapply(parts, is_ld, NA)
  others <- unname(parts[!own])
  if (length(others) == 1L) others <- others[[1L]]
  if (sum(own) > 1L || !all(own) && (has_ld(others) || !is_data(others))) {
    abort(c(
      "A list of {.arg data} takes one result of {.fn measure_ld}, with spectra or allele counts.",
      i = if (sum(own) > 1L) "Measure all the populations and files in one call."
    ), "argument", call)
  }
  ld <- structure(check_ld(parts[[which(own)]], "data", call), class = "demefit_ld")
  if (all(own)) ld else new_joint(check_data(others, call), ld, call)
}

# `spectra`, or allele counts, with the `ld` of some or all of their populations.
new_joint <- function(spectra, ld, call = caller_env()) {
  copies <- most_copies(spectra)
  if (is.null(data_populations(spectra)) && length(copies) == length(ld$populations)) {
    spectra <- with_populations(spectra, ld$populations)
  }
  populations <- data_populations(spectra)
  if (!all(ld$populations %in% populations)) {
    abort(c(
      "The spectrum lacks {.val {setdiff(ld$populations, populations)}} of the two-locus
       statistics.",
      i = "Make both from the same calls and population map."
    ), "populations", call)
  }
  joint <- list(spectra = spectra, ld = ld, populations = populations, copies = copies)
  structure(joint, class = "demefit_joint")
}

# The `data` to be matched with a model, and any `ld` beside them, under the names that they have
# now.
split_joint <- function(data) {
  if (!inherits(data, "demefit_joint")) {
    return(list(data = data))
  }
  ld <- renamed_ld(data$ld, data_populations(data$spectra), data$populations)
  list(data = with_populations(data$spectra, data$populations), ld = ld)
}

renamed_ld <- function(ld, old, new) with_populations(ld, new[match(ld$populations, old)])

# What a fit's data were as the argument of fit_demography().
given_data <- function(fit) if (is.null(fit[["ld"]])) fit$data else new_joint(fit$data, fit$ld)

# `arguments` are those of fit_demography(). Statistics that are `alone` have no use for some.
check_ld_arguments <- function(arguments, alone, call) {
  if (is.function(arguments$model)) new_ld_solver(arguments$model, NULL, call = call)
  if (!isTRUE(is.numeric(arguments$gamma) && all(arguments$gamma == 0))) {
    abort("Two-locus statistics are of neutral sites, so {.arg gamma} must be 0.", "model", call)
  }
  if (!is.null(arguments$bootstraps)) {
    abort(
      "Two-locus statistics bring their own genome blocks, so leave out {.arg bootstraps}.",
      "bootstraps", call
    )
  }
  idle <- arguments[c("theta", "misid", "sample_sizes", "sequence_length")]
  idle <- names(Filter(\(x) !is.null(x) && !isFALSE(x), idle))
  if (alone && length(idle)) {
    abort(
      "Two-locus statistics do not depend on {.arg {idle}}, which {?is/are} for spectra.",
      "argument", call
    )
  }
}

# `fit`, from new_spectrum_fit(), as a fit to its own data if those are two-locus statistics, or
# else to them and the `ld`.
as_ld_fit <- function(fit, ld, call) {
  if (!is.null(ld)) {
    if (!isTRUE(ncol(spectra_of(fit$data)[[1L]]$blocks) > 1L)) {
      abort(c(
        "The spectrum has no genome blocks, which show what it shares with two-locus statistics.",
        i = "Make it from the same calls with {.fn count_alleles} and {.fn as_sfs}."
      ), "blocks", call)
    }
    fit$ld <- renamed_ld(ld, fit$origin$populations, data_populations(fit$data))
  }
  class(fit) <- c("demefit_ld_fit", class(fit))
  check_ld_calls(fit, call)
  fit
}

#' @export
fit_objective.demefit_ld_fit <- function(fit, call) {
  ld <- check_ld(fit_ld(fit), "data", call)
  flaws <- allowed_flaws(fit)
  solver <- fit_ld_solver(fit, ld, call)
  term <- ld_term(ld, solver, flaws$inbreeding, flaws$without_dz, call)
  objective <- if (is_ld(fit$data)) {
    new_objective(solver$parameters, list(balanced_term(term, ld)), fit$model$constraints)
  } else {
    both <- history_objective(fit, call)
    both$terms[[2L]] <- balanced_term(term, ld, both$terms[[1L]])
    both
  }
  size <- rough_size(ld)
  objective <- with_reference_size(objective, size, nrow(solver$parameters))
  objective$tied <- c(reference_ties(fit, call), objective$tied)
  free <- c(objective$free, "N_ref")
  objective$free <- setdiff(intersect(names(objective$values), free), names(objective$tied))
  objective <- with_recent_times(objective, 1 / (4 * size * max(ld$nodes$distance)))
  settle_parameters(objective, fit$arguments, call)
}

# Times of sampling are given for all of the data's populations.
fit_ld_solver <- function(fit, ld, call) {
  populations <- data_populations(fit$data)
  solver <- new_ld_solver(fit$model, populations, fit$arguments$sample_times, call)
  each <- c("populations", "shape", "times")
  solver[each] <- lapply(solver[each], `[`, match(ld$populations, populations))
  solver
}

# The constant size that gives the first population's DD / pi2 where that has fallen by half. At
# equilibrium it is (10 + rho) / (22 + 13 rho + rho^2), by Ohta and Kimura (1971).
rough_size <- function(ld) {
  ratio <- own_decay(ld, 1L)
  bin <- c(which(ratio < 0.25), max(which(is.finite(ratio))))[1L]
  ratio <- min(max(ratio[bin], 0.001), 0.4)
  linear <- 13 * ratio - 1
  rho <- (sqrt(linear^2 - 4 * ratio * (22 * ratio - 10)) - linear) / (2 * ratio)
  max(signif(rho / (4 * mean_distances(ld)[bin]), 2L), 10)
}

# The objective with N_ref after the model's `count` parameters, unless it is one of them. One in a
# builder's formulas has the bounds of a relative size until now.
with_reference_size <- function(objective, size, count) {
  row <- list(
    name = "N_ref", role = "size", start = size, lower = max(size / 1e3, 1), upper = size * 1e3,
    unit = size
  )
  table <- unclass(objective$parameters)[names(row)]
  own <- match("N_ref", table$name)
  if (is.na(own)) {
    table <- Map(append, table, row, count)
    objective$values <- append(objective$values, c(N_ref = size), count)
  } else if (table$unit[own] == 1) {
    table <- Map(replace, table, own, row)
  }
  objective$parameters <- table
  objective
}

# What gives N_ref or theta: a model's own units, and a mutation rate with a sequence length.
reference_ties <- function(fit, call) {
  own <- own_reference(fit$model)
  ties <- if (!is.null(own) && !identical(own, quote(N_ref))) list(N_ref = own)
  if (length(ties) && "N_ref" %in% fit$model$parameters$name) {
    abort(c(
      "The model has a parameter {.val N_ref} that is not its ancestral size in diploids.",
      i = "A fit to two-locus statistics keeps that name for itself. Choose another."
    ), "model", call)
  }
  rate <- 4 * fit$mutation_rate * data_length(fit$data)
  if (!length(rate) || !is.null(fit$model[["theta"]])) {
    return(ties)
  }
  if (is.null(fit$arguments[["theta"]])) {
    c(ties, list(theta = bquote(.(rate) * N_ref)))
  } else {
    ties %||% if (is.null(own)) list(N_ref = bquote(theta / .(rate)))
  }
}

# The most distant pairs reflect the `recent` scaled time, which can be far less than any that a
# spectrum resolves. Default bounds and random starts reach it.
with_recent_times <- function(objective, recent) {
  table <- objective$parameters
  usual <- table$role == "time" & table$lower == role_defaults["time", "lower"] * table$unit
  objective$parameters$lower[usual] <- pmin(table$lower, recent / 10 * table$unit)[usual]
  objective$plausible <- plausible_ranges
  objective$plausible["time", 1L] <- min(plausible_ranges["time", 1L], recent)
  objective$recent <- recent
  objective
}
