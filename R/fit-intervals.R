#' Confidence intervals
#'
#' All three methods allow for linkage if the fit has genome blocks or bootstraps, and widen for
#' having few of them. Otherwise they assume unlinked sites, and say so.
#'
#' * `"wald"` takes [vcov()][vcov.demefit_fit] on the scale of the search, which is logarithmic for
#'   sizes, times and theta.
#' * `"profile"` finds where the likelihood, maximised over the other parameters, has fallen as far
#'   as [likelihood_ratio_test()] would reject.
#' * `"bootstrap"` gives percentiles of refits to the bootstraps, to resampled genome blocks, or
#'   else to Poisson draws from the fit.
#'
#' A parameter that is at a bound or not identified always gets a profile interval. So does one
#' whose Wald interval would pass a bound, span more than a factor of about 7, stop well short of
#' the profile or miss another maximum that fits as well, and any that moves with such a weak one.
#' An interval that ends at a bound means that the data set no limit on that side.
#'
#' @inheritParams vcov.demefit_fit
#' @param parm Names or positions among `coef(object)`; all by default.
#' @param level The confidence level.
#' @param method `"wald"`, `"profile"` or `"bootstrap"`.
#' @param units `"scaled"`, or `"physical"` for individuals, years and fractions per generation.
#' @param replicates The most refits for `method = "bootstrap"`.
#' @return A matrix of lower and upper limits. Its attribute `"notes"`, which prints with it, says
#'   what they rest on.
#' @examples
#' data <- read_sfs(system.file("extdata", "simulated_one_population.fs", package = "demefit"))
#' fit <- fit_demography(data, "two_epoch", mutation_rate = 1.25e-8, generation_time = 5)
#' confint(fit)
#' confint(fit, "nu", method = "profile")
#' confint(fit, units = "physical")
#' @importFrom stats confint
#' @export
confint.demefit_fit <- function(object, parm = NULL, level = 0.95, method = "wald",
                                units = "scaled", type = NULL, replicates = 200, ...) {
  rlang::check_dots_empty()
  # confint(fit, "profile") can mean only one thing.
  if (rlang::is_string(parm) && parm %in% setdiff(interval_methods, names(coef(object)))) {
    method <- parm
    parm <- NULL
  }
  table <- estimate_table(object, units, parm, level, method, type, replicates)
  structure(
    cbind(table$conf.low, table$conf.high),
    dimnames = list(table$term, percent_labels(level)),
    notes = c(attr(table, "notes"), term_notes(table)),
    class = c("demefit_intervals", "matrix", "array")
  )
}

interval_methods <- c("wald", "profile", "bootstrap")

#' @export
print.demefit_intervals <- function(x, ...) {
  print(noquote(array(format_estimates(c(x)), dim(x), dimnames(x))), right = TRUE)
  cat_notes(attr(x, "notes"))
  invisible(x)
}

term_notes <- function(table) {
  noted <- !is.na(table$note)
  groups <- split(table$term[noted], factor(table$note[noted], unique(table$note[noted])))
  notes <- sprintf("%s: %s.", vapply(groups, and_list, ""), names(groups))
  stats::setNames(notes, rep("i", length(notes)))
}

# The table behind confint(), tidy() and summary(), with the attribute "notes".
estimate_table <- function(fit, units, parm, level, method, type, replicates, call = caller_env()) {
  check_choice(units, c("scaled", "physical"), call = call)
  quantities <- if (units == "physical") physical_quantities(fit, call)
  terms <- quantities$table$term %||% names(coef(fit))
  if (is.numeric(parm)) parm <- terms[parm]
  check_parameter_names(parm, terms, "parm", call)
  needed <- if (units == "scaled" && all(parm %in% fit$problem$free)) parm
  intervals <- fit_intervals(fit, level, method, type, replicates, needed, call)
  table <- if (units == "scaled") scaled_table(intervals) else derived_table(intervals, quantities)
  if (!is.null(parm)) table <- table[match(parm, terms), ]
  structure(table, notes = error_notes(fit, intervals$errors))
}

# Intervals for the free parameters: `limits` on the search scale, the `profiles` or `refits` that
# any came from, and the `doubts` that ruled out Wald's. Only those `needed` are profiled.
fit_intervals <- function(fit, level = 0.95, method = "wald", type = NULL, replicates = 200,
                          needed = NULL, call = caller_env()) {
  check_number(level, above = 0, max = 1 - 1e-9, call = call)
  check_choice(method, interval_methods, call = call)
  check_number(replicates, min = 20, whole = TRUE, call = call)
  errors <- fit_errors(fit, type, call = call)
  space <- errors$space
  quantile <- stats::qt((1 + level) / 2, errors$df)
  limits <- errors$z + outer(quantile * sqrt(pmax(diag(errors$covariance), 0)), c(-1, 1))
  doubts <- wald_doubts(fit, errors, limits, quantile, method == "bootstrap")
  refits <- NULL
  if (method == "bootstrap") {
    refits <- bootstrap_refits(fit, errors, replicates, call)
    z <- to_search(space, refits[space$rows, , drop = FALSE])
    limits <- percentile_limits(z, errors, quantile)
  }
  wanted <- space$names %in% (needed %||% space$names)
  profiled <- which(wanted & (method == "profile" | !is.na(doubts)))
  profiles <- profile_limits(fit, errors, profiled, quantile, call)
  for (k in seq_along(profiled)) {
    j <- profiled[k]
    limits[j, ] <- to_search(space, profiles[[k]][space$rows, , drop = FALSE])[j, ]
  }
  list(
    fit = fit, errors = errors, method = method, quantile = quantile, limits = limits,
    doubts = doubts, profiled = profiled, profiles = profiles, refits = refits
  )
}

scaled_table <- function(intervals) {
  errors <- intervals$errors
  space <- errors$space
  limits <- to_natural(space, intervals$limits)
  std_error <- sqrt(pmax(diag(errors$covariance), 0)) * natural_slope(space, errors$z)
  std_error[!is_identified(errors)] <- NA_real_
  profiled <- seq_along(errors$z) %in% intervals$profiled
  open <- profiled & at_bound(space, intervals$limits) & limits != 0
  reach <- c(
    "", ", which reaches the lower bound", ", which reaches the upper bound",
    ", which spans the bounds"
  )[1L + open[, 1L] + 2L * open[, 2L]]
  doubt <- ifelse(is.na(intervals$doubts), "", paste0(intervals$doubts, ", so "))
  note <- paste0(doubt, "a profile interval", reach, recycle0 = TRUE)
  note[!nzchar(doubt) & !nzchar(reach)] <- NA_character_
  table <- list2DF(list(
    term = space$names, estimate = unname(intervals$fit$problem$values[space$rows]),
    std.error = std_error, conf.low = limits[, 1L], conf.high = limits[, 2L],
    method = c(intervals$method, "profile")[1L + profiled], note = note
  ))
  if (fits_theta(intervals$fit$problem)) {
    return(table)
  }
  rbind(table, derived_table(intervals, theta_quantities(intervals$fit))[names(table)])
}
