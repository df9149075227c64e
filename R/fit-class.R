# A fit holds what it was given and what it found. Its objective is rebuilt from those when it is
# needed, and is never saved.

# The objective for what a fit was given.
fit_objective <- function(fit, call) UseMethod("fit_objective")

# `fit`, which has what it was given and its `control`, with the maximum of its objective. `starts`
# is as in fit_demography(), and `coarse` as in maximize().
solve_fit <- function(fit, objective, starts = NULL, call = caller_env(), coarse = NULL) {
  control <- fit$control
  fit$format_version <- format_version
  first <- list(first_start(objective, control, call))
  settle_fit(fit, objective, maximize(objective, first, starts, control, call, coarse))
}

# An open `fit` with `best`, from maximize(), as the maximum of `objective`.
settle_fit <- function(fit, objective, best) {
  objective$values <- best$values
  fit$objective <- objective
  fit$values <- best$values
  fit$estimated <- objective$free
  fit[c("log_likelihood", "means")] <- best[c("log_likelihood", "means")]
  fit$search <- best[c("gain", "iterations", "optima", "ends", "agreed", "information")]
  fit
}

check_search <- function(starts, control, call) {
  check_number(starts, min = 1, max = 1e6, whole = TRUE, null = TRUE, call = call)
  check_class(control, "demefit_control", "the result of fit_control()", call = call)
}

check_fit <- function(fit, arg = caller_arg(fit), call = caller_env()) {
  open_stored(check_class(fit, "demefit_fit", "a fit from fit_demography()", arg, call), call)
}

# A fit is open while it has its `objective`, at the estimates.
open_fit <- function(fit, arg = caller_arg(fit), call = caller_env()) {
  fit <- check_fit(fit, arg, call)
  if (!is.null(fit[["objective"]])) {
    return(fit)
  }
  objective <- fit_objective(fit, call)
  sound <- identical(names(fit$values), names(objective$values)) && !anyNA(fit$values) &&
    all(fit$estimated %in% names(fit$values)) &&
    length(fit$means) == length(observations(objective))
  if (!sound) abort("The fit is damaged: it does not match its data and model.", "damaged", call)
  objective[c("values", "free")] <- fit[c("values", "estimated")]
  fit$objective <- objective
  fit
}

# The fit as users hold it, with the model's own values apart from the spectrum's.
close_spectrum_fit <- function(fit) {
  fit$params <- fit$values[fit$objective$terms[[1L]]$predictor_inputs]
  if (is_ld(fit$data)) fit$params <- fit$values[fit$model$parameters$name]
  fit$free <- intersect(fit$estimated, names(fit$params))
  fit[c("misid", "theta")] <- fit$values[c("misid", "theta")]
  fit$objective <- NULL
  fit
}

# A few words that name what was fitted.
fit_label <- function(fit) UseMethod("fit_label")

#' @export
fit_label.demefit_fit <- function(fit) {
  if (is.function(fit$model)) "a function" else fit$model[["name"]] %||% "a custom model"
}

# Format 1 kept the objective, as `problem`.
#' @export
migrate.demefit_fit <- function(x, version, call) {
  x$data <- open_stored(x$data, call)
  if (is.list(x[["model"]])) x$model <- open_stored(x$model, call)
  x[c("values", "estimated")] <- x$problem[c("values", "free")]
  x$problem <- NULL
  x
}

#' Settings for the search
#'
#' @param tolerance The relative error allowed in each cell of a spectrum; see [expected_sfs()].
#' @param precision A search ends when one more step promises less log-likelihood than this.
#' @param iterations The most evaluations of the gradient for one start.
#' @param min_starts,max_starts,agreement With `starts = NULL`, starts are added `min_starts` at a
#'   time until `agreement` of them have reached the best likelihood, or `max_starts` have run.
#' @param checkpoint `NULL`, or the path of a folder in which finished starts, profiles and
#'   replicates are saved so that a call can resume; see [demefit-parallel].
#' @return A list for the `control` argument of [fit_demography()]. The fit keeps it for its
#'   intervals and tests.
#' @examples
#' fit_control(max_starts = 100, agreement = 10)
#' @export
fit_control <- function(tolerance = 1e-4, precision = 1e-6, iterations = 300, min_starts = 10,
                        max_starts = max(40, min_starts), agreement = 3, checkpoint = NULL) {
  check_number(tolerance, min = tolerance_range[1L], max = tolerance_range[2L])
  check_number(precision, above = 0)
  check_number(iterations, min = 1, whole = TRUE)
  check_number(min_starts, min = 1, max = 1e6, whole = TRUE)
  check_number(max_starts, min = 1, max = 1e6, whole = TRUE)
  check_number(agreement, min = 1, whole = TRUE)
  check_string(checkpoint, null = TRUE)
  control <- list(
    tolerance = tolerance, precision = precision, iterations = iterations, min_starts = min_starts,
    max_starts = max_starts, agreement = agreement, checkpoint = checkpoint
  )
  class(control) <- "demefit_control"
  control
}
