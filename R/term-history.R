# A history as the predictor of a fit's spectra.

#' @export
fit_objective.demefit_fit <- function(fit, call) {
  settle_parameters(history_objective(fit, call), fit$arguments, call)
}

# The objective of a fit's spectra, before the user's starts, bounds and fixed values.
history_objective <- function(fit, call) {
  given <- fit$arguments
  observation <- spectrum_observation(fit, call)
  set <- is_set(fit$data)
  sizes <- if (set) apply(observation$sizes, 1L, max) else observation$sizes
  names(sizes) <- data_populations(fit$data)
  solver <- new_solver(fit$model, sizes, given$sample_times, given$gamma, given$h, call = call)
  if (set) solver <- with_marginals(solver, observation$sizes)
  model <- if (!is.function(fit$model)) fit$model
  # A theta that is stated is that of all the sites, of which the data may have kept a share.
  theta <- given[["theta"]] %||% model[["theta"]]
  if (!is.null(theta)) theta <- fold_call("*", fit$origin$kept %||% 1, theta)
  spectrum_objective(
    fit, observation, history_predictor(solver),
    solver$parameters %||% function_parameters(given, observation$parameters$name, call),
    theta, given$misid,
    constraints = model$constraints %||% constraint_table(), call = call
  )
}

history_predictor <- function(solver) structure(list(solver = solver), class = "demefit_history")

#' @export
predict_values.demefit_history <- function(predictor, points, tolerance, plan) {
  solve_spectra(.subset2(predictor, "solver"), points, tolerance, plan)
}

check_needs_no_start <- function(solver, call) {
  spectrum <- tryCatch(solve_spectra(solver, matrix(0, 0L, 1L), call = call), error = identity)
  if (inherits(spectrum, "error") || anyNA(spectrum)) {
    abort(c(
      "The model function gives no spectrum when it has no parameters.",
      i = "A model that is a function needs {.arg start}, to name its parameters."
    ), "parameter", call, if (inherits(spectrum, "error")) spectrum)
  }
}
