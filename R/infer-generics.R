#' Test for migration
#'
#' Tests a fit against the same model with its migration rates at zero.
#'
#' @param fit A fit from [fit_demography()] or [fit_im()].
#' @param ... Passed to methods.
#' @return An `htest`. See [test_migration.demefit_fit()] for spectra, and
#'   [test_migration.demefit_im()] for sequence loci.
#' @examples
#' data <- read_sfs(system.file("extdata", "simulated_two_populations.fs", package = "demefit"))
#' test_migration(fit_demography(data, "split_mig"))
#' @export
test_migration <- function(fit, ...) {
  UseMethod("test_migration")
}

#' @export
test_migration.default <- function(fit, ...) {
  abort_argument(fit, "a fit from `fit_demography()` or `fit_im()`", "fit", caller_env())
}

#' A test as a row of a table
#'
#' All tests have the same columns, so `rbind()` makes one table of several.
#'
#' @param x The result of [likelihood_ratio_test()] or [test_migration()].
#' @param ... Not used.
#' @return A data frame of one row, with what was compared as `test`, the `estimate` of a migration
#'   rate if just one was tested, the `statistic`, its `p.value`, its degrees of freedom as
#'   `parameter`, and the `method`, with anything that both hypotheses gained.
#' @examples
#' data <- read_sfs(system.file("extdata", "simulated_two_populations.fs", package = "demefit"))
#' fit <- fit_demography(data, "split_mig")
#' unequal <- update(fit, model = "split_asym_mig")
#' rbind(tidy(test_migration(fit)), tidy(likelihood_ratio_test(fit, unequal)))
#' @export
tidy.demefit_test <- function(x, ...) {
  rates <- x[["estimate"]][names(x[["null.value"]] %||% x[["estimate"]])]
  as_estimates(list2DF(list(
    test = x$data.name, estimate = if (length(rates) == 1L) unname(rates) else NA_real_,
    statistic = unname(x$statistic), p.value = x$p.value, parameter = unname(x$parameter),
    method = paste(c(x$method, x[["allowed"]]), collapse = ", allowing for ")
  )))
}

#' @rdname tidy.demefit_test
#' @export
tidy.demefit_im_test <- tidy.demefit_test

#' The likelihood over a grid of one or two parameters
#'
#' For a fit to a spectrum, an estimated theta takes its best value at every point unless it is one
#' of the grid's parameters. A point that is no possible history has `NA`. [autoplot()] draws the
#' surface with its maximum and with confidence contours that allow for linkage as intervals do.
#'
#' @param fit A fit from [fit_demography()] or [fit_im()].
#' @param ... One or two numeric vectors of grid values, each named after a parameter.
#' @param profile A flag. `FALSE` holds the other parameters at their estimates, and `TRUE`
#'   maximises over them at each grid point.
#' @return A data frame with a column for each named parameter, and `log_likelihood`.
#' @examples
#' data <- read_sfs(system.file("extdata", "simulated_one_population.fs", package = "demefit"))
#' fit <- fit_demography(data, "two_epoch")
#' surface <- likelihood_surface(fit, nu = seq(2.5, 3.6, 0.02), T = seq(0.15, 0.26, 0.002))
#' autoplot(surface)
#' autoplot(profile(fit))
#' @export
likelihood_surface <- function(fit, ..., profile = FALSE) {
  # R takes a grid named `f`, a common name for a proportion, to be short for `fit`.
  short <- intersect(names(sys.call()), c("f", "fi"))
  if (length(short) && is.numeric(fit) && ...length()) {
    grids <- c(stats::setNames(list(fit), short), list(...)[-1L])
    grids <- grids[order(match(names(grids), names(sys.call())))]
    return(rlang::exec(likelihood_surface, fit = ..1, !!!grids, profile = profile))
  }
  UseMethod("likelihood_surface")
}

#' @export
likelihood_surface.default <- function(fit, ..., profile = FALSE) {
  abort_argument(fit, "a fit from `fit_demography()` or `fit_im()`", "fit", caller_env())
}
