#' Estimates, fitted values and residuals
#'
#' R's usual methods for a fit from [fit_demography()].
#'
#' Residuals are positive where the data have more sites than the model, which is the opposite of
#' dadi's sign. Anscombe's are closer to normal than Pearson's in cells with few sites.
#'
#' `logLik()` and so `AIC()` treat sites as unlinked; [compare_models()] does not. `simulate()` too
#' draws unlinked sites.
#'
#' @section Two-locus statistics:
#' `fitted()` gives a data frame of the model's ratios to the first population's `pi2` or `H`, and
#' `residuals()` a vector for its rows, in standard errors unless `type` is `"response"`.
#' `simulate()` gives statistics about those ratios, with each genome block's own error added or
#' subtracted at random. For a joint fit, each result or draw is a list of `spectrum` and `ld`.
#'
#' @param object A fit.
#' @param type `"pearson"`, `"anscombe"`, or `"response"` for plain differences.
#' @param scaled A flag: whether to scale Pearson's and Anscombe's residuals by the variance among
#'   genome blocks or bootstraps, where the fit has them.
#' @param nsim The number of spectra to draw.
#' @param seed `NULL`, or a seed that is used for these draws alone.
#' @param ... For `update()`, named arguments of [fit_demography()] to change. A fit keeps
#'   only the data that it used, so for larger samples, or to undo a correction, give `data` again.
#' @return `coef()` gives the free parameters, then `N_ref` for two-locus statistics, then any
#'   `F_<population>` and `misid` that were fitted, then `theta` for spectra.
#'   `fitted()` gives a [spectrum][demefit_sfs], `residuals()` an array with `NA` in masked cells,
#'   `simulate()` a list of spectra, and `update()` a new fit. For a set of spectra, `fitted()` and
#'   `residuals()` give a list with one for each, and `simulate()` is refused.
#' @examples
#' data <- read_sfs(system.file("extdata", "simulated_one_population.fs", package = "demefit"))
#' fit <- fit_demography(data, "two_epoch")
#' coef(fit)
#' logLik(fit)
#' residuals(fit)
#' coef(update(fit, fixed = c(T = 0.2)))
#' @name demefit_fit
NULL

#' @rdname demefit_fit
#' @importFrom stats coef
#' @export
coef.demefit_fit <- function(object, ...) {
  check_not_ignored(...names(), "units", "tidy(units = )")
  object <- check_fit(object)
  shown <- c(object$estimated, "theta", if (is_ld_fit(object)) "N_ref")
  object$values[names(object$values) %in% shown]
}

#' @rdname demefit_fit
#' @importFrom stats logLik
#' @export
logLik.demefit_fit <- function(object, ...) {
  object <- check_fit(object)
  structure(
    object$log_likelihood,
    df = length(object$estimated), nobs = nobs(object), class = "logLik"
  )
}

#' @importFrom stats nobs
#' @export
nobs.demefit_fit <- function(object, ...) {
  mean(vapply(spectra_of(check_fit(object)$data), \(x) sum(x$counts[fitted_cells(x)]), 0))
}

#' @rdname demefit_fit
#' @importFrom stats fitted
#' @export
fitted.demefit_fit <- function(object, ...) {
  object <- check_fit(object)
  map_spectra(object$data, \(data, part) fitted_spectrum(part), fit_parts(object))
}

# `part` is from fit_parts().
fitted_spectrum <- function(part) {
  data <- unclass(part$data)
  means <- as_cells(data, part$means)
  mask <- is.na(means)
  means[mask] <- 0
  expected <- new_sfs(means, data$populations, mask, data$folded, data$sequence_length)
  for (field in c("calls", "exposure")) {
    if (!is.null(data[[field]])) expected[[field]] <- data[[field]]
  }
  expected
}

# An array like the data, with `values` in the fitted cells.
as_cells <- function(data, values) {
  replace(array(NA_real_, dim(data$counts)), fitted_cells(data), values)
}

#' @rdname demefit_fit
#' @importFrom stats residuals
#' @export
residuals.demefit_fit <- function(object, type = "pearson", scaled = TRUE, ...) {
  check_choice(type, c("pearson", "anscombe", "response"))
  check_flag(scaled)
  parts <- fit_parts(check_fit(object))
  if (length(parts) == 1L) {
    return(part_residuals(parts[[1L]], type, scaled))
  }
  lapply(parts, part_residuals, type, scaled)
}

part_residuals <- function(fit, type, scaled = TRUE) {
  data <- unclass(fit$data)
  position <- fitted_cells(data)
  if (type == "response") {
    return(as_cells(data, data$counts[position] - fit$means))
  }
  linked <- scaled && !(is.null(fit$bootstraps) && is.null(data$blocks))
  spread <- if (linked) spectrum_root(fit, position)
  cell_residuals(data, position, fit$means, spread, type)
}

# NULL, or noise_root() for the cells at `position`.
spectrum_root <- function(fit, position, most = 400L) {
  replicates <- spectrum_replicates(fit$data, fit$bootstraps, position)
  if (!is.null(replicates)) noise_root(new_noise(list(replicates)), most)
}

cell_residuals <- function(data, position, means, spread, type) {
  dispersion <- if (!is.null(spread)) {
    cell_dispersion(data$counts[position], spread)
  } else if (data$folded) {
    # A cell at the fold holds half of a Poisson count.
    cpp_fold_shares(dim(data$counts))[position]
  }
  cpp_residuals(data$counts, position, means, dispersion %||% 1, type == "anscombe")
}

# Each cell's variance over its mean. Cells borrow from one another where they have few sites, or
# there are few blocks.
cell_dispersion <- function(counts, spread) {
  variance <- rowSums(spread^2)
  weight <- 1 / (counts + 5)
  typical <- sum(variance * weight) / sum(counts * weight)
  own <- (variance + 5 * typical) * weight
  pmax(typical + (own - typical) * (ncol(spread) - 1) / (ncol(spread) + 1), 1e-12)
}

#' @rdname demefit_fit
#' @importFrom stats simulate
#' @export
simulate.demefit_fit <- function(object, nsim = 1, seed = NULL, ...) {
  check_number(nsim, min = 1, whole = TRUE)
  if (is_set(check_fit(object)$data)) {
    abort(c(
      "A set of spectra cannot be simulated: they share sites in a way that the fit does not hold.",
      i = "Simulate genomes from the history that {.fn write_demes} gives."
    ), "data", environment())
  }
  local_seed(seed)
  simulate_sfs(fitted(object), nsim)
}

# Sets any `seed` until the `frame` exits.
local_seed <- function(seed, frame = caller_env()) {
  check_number(seed, min = 1 - 2^31, max = 2^31 - 1, whole = TRUE, null = TRUE, call = frame)
  if (!is.null(seed)) {
    if (is.null(globalenv()$.Random.seed)) stats::runif(1L)
    defer(frame, assign, ".Random.seed", globalenv()$.Random.seed, globalenv())
    set.seed(seed)
  }
}
