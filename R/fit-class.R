# A fit is a solved problem, with the data that it came from.

# Solves `problem` and returns a fit with the fields in `...`. `starts` is as in fit_demography().
fit_problem <- function(problem, data, ..., class = NULL, bootstraps = NULL, starts = NULL,
                        control = fit_control(), call = caller_env()) {
  check_number(starts, min = 1, max = 1e6, whole = TRUE, null = TRUE, call = call)
  check_class(control, "demefit_control", "the result of fit_control()", call = call)
  bootstraps <- stack_bootstraps(bootstraps, data, problem$position, call)
  best <- maximize(problem, list(first_start(problem, control, call)), starts, control, call)
  fit <- list(data = data, ..., bootstraps = bootstraps, control = control, format_version = 1L)
  class(fit) <- c(class, "demefit_fit")
  fit <- settle_fit(fit, problem, best)
  fit$off_centre <- off_centre_cells(fit)
  if (length(fit$off_centre)) warn("{off_centre_note(fit)}", "bootstraps")
  fit
}

# `fit` with `best`, from maximize(), as its maximum of `problem`.
settle_fit <- function(fit, problem, best) {
  problem$values <- best$values
  own <- !names(best$values) %in% c("misid", "theta")
  fit$problem <- problem
  fit$params <- best$values[own]
  fit$free <- intersect(problem$free, names(fit$params))
  fit$misid <- best$values[["misid"]]
  fit$theta <- best$values[["theta"]]
  fit$log_likelihood <- best$log_likelihood
  fit$means <- best$means
  fit$search <- best[c("gain", "iterations", "optima", "ends", "agreed", "information")]
  fit
}

check_fit <- function(fit, arg = caller_arg(fit), call = caller_env()) {
  check_class(fit, "demefit_fit", "a fit from fit_demography()", arg, call)
}

# A few words that name what was fitted.
fit_label <- function(fit) UseMethod("fit_label")

#' @export
fit_label.demefit_fit <- function(fit) {
  if (is.function(fit$model)) "a function" else fit$model[["name"]] %||% "a custom model"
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
