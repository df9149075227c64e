#' Test for migration
#'
#' Tests a fit against the same model with its migration rates at zero.
#'
#' @param fit A fit from [fit_demography()] or `fit_im()`.
#' @param ... Passed to methods.
#' @return An `htest`.
#' @export
test_migration <- function(fit, ...) {
  UseMethod("test_migration")
}

#' @export
test_migration.default <- function(fit, ...) {
  abort_argument(fit, "a fit from `fit_demography()` or `fit_im()`", "fit", caller_env())
}

#' The likelihood over a grid of one or two parameters
#'
#' @param fit A fit from [fit_demography()] or `fit_im()`.
#' @param ... One or two numeric vectors of grid values, each named after a parameter.
#' @param profile A flag. `FALSE` holds the other parameters at their estimates, and `TRUE`
#'   maximises over them at each grid point.
#' @return A data frame with a column for each named parameter, and `log_likelihood`.
#' @export
likelihood_surface <- function(fit, ..., profile = FALSE) {
  UseMethod("likelihood_surface")
}

#' @export
likelihood_surface.default <- function(fit, ..., profile = FALSE) {
  abort_argument(fit, "a fit from `fit_demography()` or `fit_im()`", "fit", caller_env())
}
