# Making a fit again from what it keeps.

#' @rdname demefit_fit
#' @importFrom stats update
#' @export
update.demefit_fit <- function(object, ...) {
  call <- environment()
  object <- check_fit(object)
  changes <- check_passed(rlang::list2(...), "fit_demography", call)
  data <- changes[["data"]]
  arguments <- kept_arguments(object, data)
  if (is.null(data)) {
    check_data_suffice(object, changes, call)
    data <- given_data(object)
    if (isTRUE(object$matched_in_order)) data <- with_populations(data, object$origin$populations)
    arguments$data <- with_origin(data, object$origin)
  }
  if (!is.null(changes[["model"]]) || is_ld_fit(object)) {
    model <- changes[["model"]] %||% arguments$model
    arguments <- for_model_and_data(arguments, model, check_data(data, call), call)
  }
  call_fit(replace(arguments, names(changes), changes))
}

# What a fit remembers of data that it may project or rename: a `hash`, their `populations`, the
# most `copies` of each, the share of their sites that were `kept`, and any `sequence_length` that
# was given with them.
data_origin <- function(data, sequence_length = NULL) {
  held <- if (inherits(data, "demefit_counts")) {
    list(data$derived, data$called)
  } else {
    lapply(unname(spectra_of(data)), \(x) unclass(x)[c("counts", "mask")])
  }
  list(
    hash = rlang::hash(held), populations = data_populations(data), copies = most_copies(data),
    kept = 1, sequence_length = sequence_length
  )
}

# A fit's own `data`, for fit_demography() to take as what is left of their `origin`.
with_origin <- function(data, origin) `attr<-`(data, "demefit_origin", origin)

is_origin_of <- function(data, fit) identical(data_origin(data)$hash, fit$origin$hash)

# What `fit` was given, but for its data, as far as that applies to any other `data`.
kept_arguments <- function(fit, data = NULL) {
  arguments <- replace(fit$arguments, "inbreeding", list(fit[["asked_inbreeding"]]))
  if (is.null(data) && !is.null(fit$bootstraps)) {
    arguments$bootstraps <- structure(fit$bootstraps, class = "demefit_stack")
  }
  if (inherits(data, "demefit_counts") && is_origin_of(data, fit)) {
    arguments$sequence_length <- fit$origin$sequence_length
  }
  arguments
}

# Neither a projection nor a correction can be undone.
check_data_suffice <- function(fit, changes, call) {
  most <- stats::setNames(fit$origin$copies %||% most_copies(fit$data), data_labels(fit$data))
  wanted <- marginal_sizes(changes[["sample_sizes"]], most, call)
  if (any(wanted > most_copies(fit$data), na.rm = TRUE)) {
    abort(c(
      "The fit keeps only the data that it used: {describe_samples(fit$data)}.",
      i = "For larger samples, give the whole {.arg data} again."
    ), "sample_sizes", call)
  }
  corrected <- \(x) isTRUE(x$calls$noticed) && length(calls_sentences(x)) > 0L
  if (isFALSE(changes[["correct"]]) && any(vapply(spectra_of(fit$data), corrected, NA))) {
    abort(c(
      "The fit keeps only the data that it used, which were corrected.",
      i = "To fit them as they were, give {.arg data} again."
    ), "calls", call)
  }
}

# `arguments`, if each is named after one that the function named `fitter` has, `but` for some.
check_passed <- function(arguments, fitter, call, but = NULL, hint = NULL) {
  known <- setdiff(names(formals(get(fitter))), but)
  if (!rlang::is_dictionaryish(arguments) || !all(names(arguments) %in% known)) {
    abort(c(
      "Name each further argument after one of {.fn {fitter}}, such as {.arg fixed}.",
      i = hint
    ), "argument", call)
  }
  arguments
}

# Errors then show a short call, and not the data.
call_fit <- function(arguments, fitter = "fit_demography") {
  eval(as.call(c(as.symbol(fitter), sapply(names(arguments), as.symbol))), arguments, topenv())
}

# for_model(), for a `model` as the user gave it.
for_model_and_data <- function(arguments, model, data, call) {
  model <- as_model(without_inbreeding(model), data_populations(data), call)
  if (is.function(model)) arguments else for_model(arguments, model, has_ld(data))
}

# The arguments of fit_demography(), less the values of parameters that `model` does not have.
for_model <- function(arguments, model, two_locus) {
  selection <- unlist(lapply(c(arguments[["gamma"]], arguments[["h"]]), all.vars))
  known <- c(model$parameters$name, selection, "misid", "theta", if (two_locus) "N_ref")
  for (arg in intersect(settings, names(arguments))) {
    given <- arguments[[arg]]
    if (is.null(names(given))) next
    arguments[[arg]] <- given[names(given) %in% known | startsWith(names(given), "F_")]
  }
  arguments
}
