#' Confidence intervals
#'
#' All three methods allow for linkage if the fit has genome blocks or bootstraps, and widen for
#' having few of them. Otherwise they assume unlinked sites, and say so.
#'
#' * `"wald"` takes [vcov()][vcov.demefit_fit] on the scale of the search, which is logarithmic for
#'   sizes, times and theta, but only where the likelihood bears that out.
#' * `"profile"` finds where the likelihood, maximised over everything else, has fallen as far as
#'   [likelihood_ratio_test()] would reject. A derived quantity, such as a size in individuals, has
#'   a profile of its own.
#' * `"bootstrap"` gives percentiles of refits to the bootstraps, to resampled genome blocks, or
#'   else to Poisson draws from the fit.
#'
#' A quantity that is at a bound or not identified always gets a profile interval. With `"wald"`,
#' the likelihood is checked at both limits of every parameter. Unless it is near quadratic at all
#' of them, every quantity is profiled, and keeps its Wald interval only if the two nearly agree.
#' Where the likelihood has bounds, flat ridges or several maxima in reach, all intervals are
#' profiles, and each limit must hold against searches on other branches. An interval that ends at a
#' bound means that the data set no limit on that side. The zero of misidentification or inbreeding
#' is no such bound: it cuts off that Wald interval, and the others take the flaw as free.
#'
#' Profiles that are interrupted go on from where they were when the call is repeated; see
#' [demefit-parallel].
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
  table <- estimate_table(open_fit(object), units, parm, level, method, type, replicates)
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
  as_notes(sprintf("%s: %s.", vapply(groups, and_list, ""), names(groups)))
}

# The table behind confint(), tidy() and summary(), with the attribute "notes".
estimate_table <- function(fit, units, parm, level, method, type, replicates, call = caller_env()) {
  quantities <- reported_quantities(fit, units, call)
  terms <- quantities$table$term
  if (is.numeric(parm)) parm <- terms[parm]
  check_parameter_names(parm, terms, "parm", call)
  intervals <- fit_intervals(fit, level, method, type, replicates, call)
  table <- quantity_table(intervals, quantities)
  if (!is.null(parm)) table <- table[match(parm, terms), ]
  structure(table, notes = error_notes(fit, intervals$errors))
}

reported_quantities <- function(fit, units, call) {
  check_choice(units, c("scaled", "physical"), call = call)
  if (units == "scaled") parameter_quantities(names(coef(fit))) else physical_quantities(fit, call)
}

scaled_table <- function(intervals) {
  quantity_table(intervals, parameter_quantities(names(coef(intervals$fit))))
}
