#' Fit the distribution of fitness effects
#'
#' Infers the distribution of selection coefficients among new mutations from the spectrum of
#' selected sites, such as nonsynonymous ones, given a history fitted to neutral sites.
#'
#' @section The model:
#' The genotypes with no, one and two copies of a mutation have fitnesses 1, 1 + 2hs and 1 + 2s, and
#' gamma = 2 N_ref s, as in dadi. The distribution is of -gamma, the same in all populations.
#'
#' | `distribution` | parameters |
#' |---|---|
#' | `"gamma"` | `shape`, `scale` |
#' | `"lognormal"` | `meanlog`, `sdlog` |
#' | `"exponential"` | `scale`, which is its mean |
#' | `"bins"` | `bin1`, `bin2` and so on, for all bins but the last |
#'
#' `p_neutral` and `p_beneficial` are shares of all new mutations, and the rest are harmful. `bin1`
#' is the fraction of those in the first bin, `bin2` the fraction of the others in the second, and
#' so on; [dfe_shares()] gives each bin's share of all. Within a bin, -gamma is uniform.
#'
#' Spectra are solved on a grid of gamma that is refined until it is accurate for the fitted
#' distribution. Beyond gamma = -10,000 they follow their asymptotic form.
#'
#' @section Uncertainty:
#' Standard errors, intervals and tests include the uncertainty of `fit`, in its parameters and its
#' theta. They take `theta_ratio` and `h` as known. If both spectra have genome blocks, the errors
#' allow for linkage within each and between the two. For the last, cut both in the same places,
#' with `as_sfs(selected, blocks = neutral)` or by giving lists of blocks in the same order.
#'
#' Where the limits of `fit` lie far beyond what its standard errors suggest, the distribution is
#' fitted again at each of them, and intervals take in the results. Tests, surfaces and `profile()`
#' do not. If `fit` cannot identify its theta, there are intervals but no standard errors.
#'
#' @param data The [spectrum][demefit_sfs] of the selected sites, folded or not. It may have other
#'   sample sizes than the neutral one, or fewer populations if they are named.
#' @param fit A fit from [fit_demography()] to neutral sites. Its model cannot be a function.
#'   If it had `correct = FALSE`, `data` too are fitted as they are.
#' @param distribution `"gamma"`, `"lognormal"`, `"exponential"` or `"bins"`.
#' @param theta_ratio A number: theta of the selected sites over theta of the neutral ones, which is
#'   the ratio of their numbers of new mutations. Count only the sites that each spectrum kept: if
#'   projection lost them unequal shares, take their numbers from [sequence_length()].
#' @param neutral A flag: whether a share `p_neutral` of mutations has no effect.
#' @param beneficial A flag: whether a share `p_beneficial` has the positive gamma
#'   `gamma_beneficial`. A folded spectrum says little about these.
#' @param breaks For `"bins"`, their increasing limits in -gamma; `NULL` is
#'   `c(0, 1, 10, 100, 1000)`.
#' @param h The dominance of all mutations, a number from 0 to 1.
#' @param misid As in [fit_demography()]. `NULL` estimates it afresh for unfolded data, unless `fit`
#'   was to unfolded data and held it fixed.
#' @param inbreeding As in [fit_demography()]. `NULL` takes any values that `fit` estimated or was
#'   given, or else what was measured in these calls.
#' @param starts The number of starts. `NULL` adds starts until several agree.
#' @param control Settings from [fit_control()].
#' @inheritParams fit_demography
#' @return A fit of class `demefit_dfe`. It has the [methods of any fit][demefit_fit], and works in
#'   [confint()][confint.demefit_fit], [likelihood_ratio_test()] and [compare_models()].
#'   [dfe_shares()] gives the share of mutations in each band of selection, and
#'   [autoplot()][autoplot.demefit_dfe] draws them.
#' @examples
#' example <- function(name) read_sfs(system.file("extdata", name, package = "demefit"))
#' history <- fit_demography(example("simulated_one_population.fs"), "two_epoch")
#' dfe <- fit_dfe(example("simulated_selected.fs"), history, "gamma", theta_ratio = 2.3)
#' dfe
#' confint(dfe)
#' @export
fit_dfe <- function(data, fit, distribution = "gamma", theta_ratio, neutral = FALSE,
                    beneficial = FALSE, breaks = NULL, h = 0.5, start = NULL, lower = NULL,
                    upper = NULL, fixed = NULL, misid = NULL, bootstraps = NULL, starts = NULL,
                    control = fit_control(min_starts = 5), inbreeding = NULL) {
  call <- environment()
  data <- check_sfs(data)
  fit <- check_neutral_fit(fit, call)
  data <- with_filter_of(data, fit$data)
  rlang::check_required(theta_ratio)
  check_number(theta_ratio, above = 0)
  check_number(h, min = 0, max = 1)
  check_search(starts, control, call)
  arguments <- mget(setdiff(names(formals(fit_dfe)), c("data", "fit", "bootstraps")))
  arguments$correct <- fit$arguments[["correct"]]
  dfe <- new_spectrum_fit(
    data, bootstraps, arguments, call,
    history = fit, theta_ratio = theta_ratio, h = h, class = "demefit_dfe",
    distribution = new_distribution(distribution, breaks, neutral, beneficial, call),
    usual = usual_inbreeding(fit, data)
  )
  dfe$grid <- solve_gamma_grid(dfe, density = 1, call)
  dfe <- solve_fit(dfe, fit_objective(dfe, call), starts, call)
  if ("gamma_beneficial" %in% dfe$estimated && !isTRUE(starts == 1)) {
    dfe <- search_beneficial(dfe, starts, call)
  }
  dfe <- close_spectrum_fit(refine_gamma_grid(dfe, call))
  dfe$inherited <- history_errors(dfe, call)
  dfe
}

# Before there is a grid, the objective has its parameters but can predict nothing.
#' @export
fit_objective.demefit_dfe <- function(fit, call) {
  objective <- spectrum_objective(
    fit, spectrum_observation(fit, call),
    if (!is.null(fit[["grid"]])) mixture_predictor(fit$distribution, fit$grid),
    dfe_parameters(fit$distribution),
    theta = fit$theta_ratio * fit$history$theta,
    misid = fit$arguments$misid %||% usual_misid(fit$history, fit$data), call = call
  )
  objective <- settle_parameters(objective, fit$arguments, call)
  # Physical units need N_ref, which has the neutral fit's error.
  size <- fit_reference_size(fit$history) %||% 1
  added <- list("N_ref", "size", size, size, size, size)
  objective$parameters <- Map(c, objective$parameters, added)
  objective$values[["N_ref"]] <- size
  objective$hidden <- "N_ref"
  objective$inherited <- fit$inherited
  objective
}

# Format 1 kept the grid in its objective, and took the two spectra as independent.
#' @export
migrate.demefit_dfe <- function(x, version, call) {
  x[c("distribution", "grid")] <- x$problem[c("distribution", "grid")]
  x <- migrate.demefit_fit(x, version, call)
  x$history <- open_stored(x$history, call)
  x$values[["N_ref"]] <- fit_reference_size(x$history) %||% 1
  x$search$ends <- rbind(x$search$ends, N_ref = x$values[["N_ref"]])
  x$history_errors <- NULL
  x$inherited <- history_errors(x, call)
  x
}

# Once a search has put p_beneficial at 0, the likelihood is flat in gamma_beneficial and hides any
# maximum elsewhere. So the search is run again from the best points along that parameter.
search_beneficial <- function(dfe, starts, call) {
  objective <- dfe$objective
  space <- search_space(objective, "gamma_beneficial")
  along <- lapply(exp(seq(space$lower, space$upper, length.out = 12)), function(gamma) {
    held <- hold(objective, c(gamma_beneficial = gamma))
    climb(held, held$values, dfe$control)
  })
  along <- along[order(-vapply(along, `[[`, 0, "log_likelihood"))[1:3]]
  first <- c(list(objective$values), lapply(along, `[[`, "values"))
  settle_fit(dfe, objective, maximize(objective, first, starts, dfe$control, call))
}

check_neutral_fit <- function(fit, call) {
  fit <- check_fit(fit, call = call)
  if (is_ld_fit(fit)) {
    abort(c(
      "A DFE takes its history, and the errors of that, from a fit to a neutral spectrum alone.",
      i = "Fit the spectrum without the two-locus statistics."
    ), "argument", call)
  }
  gamma <- unlist(fit$arguments[["gamma"]])
  if (inherits(fit, "demefit_dfe") || !is.numeric(gamma) || any(gamma != 0)) {
    abort("{.arg fit} must be a neutral fit, and this one has selection.", "argument", call)
  }
  if (is.function(fit$model)) {
    abort(c(
      "Selection cannot be added to a model that is a function.",
      i = "State the history with {.fn demography} or {.fn read_demes}."
    ), "model", call)
  }
  fit
}

usual_misid <- function(fit, data) {
  if (data$folded) {
    return(FALSE)
  }
  if ("misid" %in% fit$estimated || data_folded(fit$data)) TRUE else fit$misid
}

# The same individuals carry the neutral and the selected sites.
usual_inbreeding <- function(fit, data) {
  given <- fit$arguments[["inbreeding"]]
  populations <- data$populations %||% data_populations(fit$data)
  values <- unname(fit$values[paste0("F_", populations)])
  if (is.numeric(given)) values <- ifelse(is.na(values), given[populations], values)
  known <- !all(is.na(values)) && length(values) == length(dim(data$counts))
  if (known) unname(values) else if (isFALSE(given)) FALSE
}

mixture_predictor <- function(distribution, grid, order = 10L) {
  basis <- mixture_basis(distribution, grid, order)
  `class<-`(list(distribution = distribution, grid = grid, basis = basis), "demefit_mixture")
}

#' @export
predict_values.demefit_mixture <- function(predictor, points, tolerance, plan) {
  mixture <- unclass(predictor)
  weights <- mixture_weights(mixture$distribution, mixture$grid, mixture$basis, points)
  # Interpolation may take a cell that is all but empty below zero.
  spectra <- cpp_floor_cells(mixture$grid$spectra %*% weights)
  over <- remaining_share(points) < -1e-12
  if (any(over)) {
    spectra[, over] <- NaN
    attr(spectra, "problems") <- ifelse(over, "The shares of mutations sum to more than 1.", NA)
  }
  spectra
}

#' @rdname fit_dfe
#' @param object A fit from `fit_dfe()`.
#' @param ... Named arguments of `fit_dfe()` to change. A new `distribution` drops the old one's
#'   breaks, starts, bounds and fixed values.
#' @export
update.demefit_dfe <- function(object, ...) {
  object <- check_fit(object)
  changes <- check_passed(rlang::list2(...), "fit_dfe", environment())
  arguments <- kept_arguments(object, changes[["data"]])
  arguments[c("correct", if ("distribution" %in% names(changes)) c("breaks", settings))] <- NULL
  arguments[c("data", "fit")] <- object[c("data", "history")]
  call_fit(replace(arguments, names(changes), changes), "fit_dfe")
}
