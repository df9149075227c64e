#' The share of mutations in each band of selection
#'
#' Sums a fitted distribution of fitness effects over bands of the strength of selection against a
#' mutation. These shares are usually better determined than the distribution's parameters.
#'
#' Genotypes have fitnesses 1, 1 + 2hs and 1 + 2s, and gamma = 2 N_ref s. Tools that give the
#' homozygote 1 + s have an s twice as large, and their 4Ns for h = 1/2 is twice gamma.
#'
#' @param fit A fit from [fit_dfe()].
#' @param breaks Increasing numbers: the limits between bands, in -gamma or -s. `NULL` takes 1, 10
#'   and 100, or the fit's own bins, for -gamma, and the powers of ten from 1e-5 to 0.01 for -s.
#' @param units `"scaled"` for gamma, or `"physical"` for s, which needs a neutral fit with physical
#'   units.
#' @inheritParams confint.demefit_fit
#' @return A data frame with a row for each `band`, its `lower` and `upper` limits, and its share of
#'   all new mutations as `estimate`, `std.error`, `conf.low` and `conf.high`. The first band
#'   includes neutral mutations. Beneficial ones have a last row of their own.
#' @examples
#' example <- function(name) read_sfs(system.file("extdata", name, package = "demefit"))
#' neutral <- example("simulated_one_population.fs")
#' history <- fit_demography(neutral, "two_epoch", mutation_rate = 1.25e-8)
#' dfe <- fit_dfe(example("simulated_selected.fs"), history, "gamma", theta_ratio = 2.3)
#' dfe_shares(dfe)
#' dfe_shares(dfe, breaks = c(1e-4, 1e-2), units = "physical")
#' @export
dfe_shares <- function(fit, breaks = NULL, units = "scaled", level = 0.95, method = "wald") {
  call <- environment()
  fit <- open_fit(check_class(fit, "demefit_dfe", "a fit from fit_dfe()"))
  bands <- band_quantities(fit, breaks, units, call)
  share_table(fit_intervals(fit, level, method, call = call), bands)
}

share_table <- function(intervals, bands) {
  shares <- quantity_table(intervals, bands)[c("estimate", "std.error", "conf.low", "conf.high")]
  list2DF(c(list(band = bands$table$term), bands$table[c("lower", "upper")], shares))
}

# The shares of mutations whose strength, as -gamma or -s, is between each `lower` and `upper`.
# Those from 0 include neutral mutations, and limits of NA stand for the beneficial ones.
share_quantities <- function(fit, term, lower, upper, units, call) {
  check_choice(units, c("scaled", "physical"), call = call)
  if (units == "physical" && !has_physical_units(fit)) physical_quantities(fit$history, call)
  table <- data.frame(term = term, lower = lower, upper = upper, unit = "proportion")
  new_quantities(table, "demefit_shares", distribution = fit$distribution, units = units)
}

#' @export
quantity_values.demefit_shares <- function(quantities, points, rows) {
  distribution <- quantities$distribution
  lower <- quantities$table$lower[rows]
  upper <- quantities$table$upper[rows]
  for_each_point(points, function(values) {
    unit <- if (quantities$units == "physical") 2 * values[["N_ref"]] else 1
    below <- \(x) harmful_share(distribution, values, unit * x)
    shares <- pmax.int(below(upper) - below(lower), 0)
    if (distribution$neutral) shares <- shares + (lower == 0) * values[["p_neutral"]]
    replace(shares, is.na(lower), values["p_beneficial"])
  })
}

for_each_point <- function(points, fun) matrix(apply(points, 2L, fun), ncol = ncol(points))

band_quantities <- function(fit, breaks, units, call) {
  distribution <- fit$distribution
  usual <- if (identical(units, "physical")) 10^(-5:-2) else distribution$breaks %||% c(1, 10, 100)
  # Nothing lies beyond the last bin.
  top <- if (is.null(breaks) && identical(usual, distribution$breaks)) max(usual) else Inf
  limits <- union(0, c(check_breaks(breaks %||% usual, 1L, Inf, call), top))
  lower <- limits[-length(limits)]
  upper <- limits[-1L]
  term <- paste(format_estimates(lower), "to", format_estimates(upper))
  term[upper == Inf] <- paste("over", format_estimates(lower[upper == Inf]))
  good <- distribution$beneficial
  term <- c(term, "beneficial"[good])
  share_quantities(fit, term, c(lower, NA[good]), c(upper, NA[good]), units, call)
}

#' @export
fit_label.demefit_dfe <- function(fit) {
  distribution <- check_fit(fit)$distribution
  masses <- c("neutral", "beneficial")[c(distribution$neutral, distribution$beneficial)]
  family <- switch(distribution$family,
    bins = "a binned",
    exponential = "an exponential",
    paste("a", distribution$family)
  )
  paste0(family, " DFE", if (length(masses)) paste(" with", and_list(masses), "mutations"))
}

#' @export
has_physical_units.demefit_dfe <- function(fit) has_physical_units(fit$history)

# The parameters that depend on N_ref, and what they are called in terms of s.
strength_terms <- c(scale = "scale_s", meanlog = "meanlog_s", gamma_beneficial = "s_beneficial")

#' @export
physical_quantities.demefit_dfe <- function(fit, call) {
  if (!has_physical_units(fit)) physical_quantities(fit$history, call)
  bins <- bin_names(fit$distribution)
  shares <- c(
    stats::setNames(sprintf("the share of %s in it and the stronger bins", bins), bins),
    p_neutral = "new mutations that are neutral", p_beneficial = "new mutations that are beneficial"
  )
  others <- c(
    mean_s = "the mean of -s where s < 0", scale_s = "the scale of -s", shape = "the shape of -s",
    meanlog_s = "the mean of log(-s)", sdlog = "the standard deviation of log(-s)",
    s_beneficial = "s of a beneficial mutation"
  )
  terms <- dfe_parameters(fit$distribution)$name
  flaws <- lapply(setdiff(fit$estimated, terms), flaw_row, data_labels(fit$data))
  scaled <- terms %in% names(strength_terms)
  terms <- c("mean_s", replace(terms, scaled, strength_terms[terms[scaled]]))
  rows <- lapply(terms, function(term) {
    unit <- if (term %in% names(shares)) "proportion" else "none"
    formula_row(term, NULL, unit, c(shares, others)[[term]])
  })
  rows <- c(list(reference_row()), rows, flaws)
  table <- stack_records(rows, c("term", "unit", "description"))
  quantities <- new_quantities(table, "demefit_strengths", distribution = fit$distribution)
  quantities$table$estimate <- drop(all_quantities(quantities, repeat_point(fit$values)))
  quantities
}

#' @export
quantity_values.demefit_strengths <- function(quantities, points, rows) {
  for_each_point(points, function(values) {
    unit <- 2 * values[["N_ref"]]
    value <- \(name) unname(values[name])
    c(
      values,
      mean_s = mean_strength(quantities$distribution, values) / unit,
      scale_s = value("scale") / unit, meanlog_s = value("meanlog") - log(unit),
      s_beneficial = value("gamma_beneficial") / unit
    )[quantities$table$term[rows]]
  })
}

#' @export
parameter_units.demefit_dfe <- function(fit) {
  list(scale = gamma_unit, gamma_beneficial = gamma_unit, meanlog = call("~", "log", gamma_unit))
}

dfe_units <- function(fit) c("scaled", if (has_physical_units(fit)) "physical")

#' @export
print.demefit_dfe <- function(x, ...) {
  fit <- check_fit(x)
  print.demefit_fit(fit)
  shares <- lapply(stats::setNames(nm = dfe_units(fit)), function(units) {
    bands <- band_quantities(fit, NULL, units, environment())
    list2DF(list(band = bands$table$term, estimate = c(all_quantities(bands, cbind(fit$values)))))
  })
  cat_shares(fit, shares)
  invisible(x)
}

#' @export
summary.demefit_dfe <- function(object, level = 0.95, method = "wald", type = NULL,
                                replicates = 200, ...) {
  call <- environment()
  check_not_ignored(...names(), "conf.level", "level")
  object <- check_fit(object)
  intervals <- fit_intervals(open_fit(object), level, method, type, replicates)
  report <- summarise_fit(object, intervals, level)
  report$shares <- lapply(stats::setNames(nm = dfe_units(object)), function(units) {
    share_table(intervals, band_quantities(object, NULL, units, call))
  })
  report$notes <- c(report$notes, history_note(object))
  class(report) <- c("demefit_dfe_summary", class(report))
  report
}

#' @export
print.demefit_dfe_summary <- function(x, ...) {
  NextMethod()
  cat_shares(x$fit, x$shares, x$level)
  invisible(x)
}

history_note <- function(fit) {
  if (is.null(fit$inherited)) {
    return(c(i = "The neutral fit has no free parameter, so it adds no uncertainty."))
  }
  if (is.null(fit$inherited$replicates)) {
    c(i = "Errors include those of the neutral fit, which assume unlinked sites.")
  } else {
    c(v = "Errors include those of the neutral fit, which allow for linkage.")
  }
}

fitness_convention <- function(fit) {
  paste0("Fitnesses are 1, 1 + 2hs and 1 + 2s, with h = ", fit$h, "; gamma = 2 N_ref s.")
}

cat_shares <- function(fit, shares, level = NULL) {
  for (units in names(shares)) {
    cat("\nShare of new mutations by", if (units == "scaled") "-gamma:\n" else "-s:\n")
    table <- shares[[units]]
    numbers <- setdiff(names(table), c("band", "lower", "upper"))
    cat_table(c(list(term = table$band), lapply(table[numbers], round, 4L)), level)
  }
  cat(fitness_convention(fit), "\n", sep = "")
}
