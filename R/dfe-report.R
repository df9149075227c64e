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
  check_class(fit, "demefit_dfe", "a fit from fit_dfe()")
  bands <- band_quantities(fit, breaks, units, call)
  share_table(fit_intervals(fit, level, method, call = call), bands)
}

share_table <- function(intervals, bands) {
  # A share is nearly linear in the spectrum even where the parameters are not, so it keeps the
  # variance that is left across a profile, unless that would cross a bound.
  errors <- intervals$errors
  intervals$doubts[is_identified(errors) & !at_bound(errors$space, errors$z)] <- NA
  shares <- derived_table(intervals, bands)[c("estimate", "std.error", "conf.low", "conf.high")]
  list2DF(c(list(band = bands$table$term), bands$table[c("lower", "upper")], shares))
}

# Quantities, as for derived_table(), from `values(params, unit)`, where `unit` is the gamma of one
# unit of strength: 1, or 2 N_ref for s. That has the neutral fit's uncertainty.
dfe_quantities <- function(fit, table, values, units, call) {
  check_choice(units, c("scaled", "physical"), call = call)
  if (units == "physical" && !has_physical_units(fit)) physical_quantities(fit$history, call)
  unit <- if (units == "physical") 2 * fit_reference_size(fit$history) else 1
  quantities <- list(table = table, values = \(all) values(all[names(fit$params)], unit))
  if (units == "physical" && !is.null(fit$history_errors)) {
    slopes <- (values(fit$params, unit * exp(1e-6)) - values(fit$params, unit)) / 1e-6
    quantities$inherited <- slopes %o% fit$history_errors["size", ]
  }
  quantities
}

# The share of mutations that are neutral, or harmful with a strength of at most each `x`.
share_below <- function(distribution, params, x) {
  harmful_share(distribution, params, x) + if (distribution$neutral) params[["p_neutral"]] else 0
}

band_quantities <- function(fit, breaks, units, call) {
  distribution <- fit$problem$distribution
  usual <- if (identical(units, "physical")) 10^(-5:-2) else distribution$breaks %||% c(1, 10, 100)
  # Nothing lies beyond the last bin.
  top <- if (is.null(breaks) && identical(usual, distribution$breaks)) max(usual) else Inf
  limits <- union(0, c(check_breaks(breaks %||% usual, 1L, Inf, call), top))
  lower <- limits[-length(limits)]
  upper <- limits[-1L]
  term <- paste(format_estimates(lower), "to", format_estimates(upper))
  term[upper == Inf] <- paste("over", format_estimates(lower[upper == Inf]))
  good <- distribution$beneficial
  table <- list2DF(list(
    term = c(term, "beneficial"[good]), lower = c(lower, NA[good]), upper = c(upper, NA[good])
  ))
  table[c("parameter", "unit")] <- list(NA_character_, "proportion")
  dfe_quantities(fit, table, units = units, call = call, function(params, unit) {
    shares <- diff(c(0, share_below(distribution, params, unit * upper)))
    pmax(unname(c(shares, params["p_beneficial"[good]])), 0)
  })
}

#' @export
fit_label.demefit_dfe <- function(fit) {
  distribution <- fit$problem$distribution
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

#' @export
theta_quantities.demefit_dfe <- function(fit) {
  quantities <- NextMethod()
  errors <- fit$history_errors
  if (!is.null(errors)) quantities$inherited <- fit$theta * errors["theta", , drop = FALSE]
  quantities
}

#' @export
physical_quantities.demefit_dfe <- function(fit, call) {
  converted <- intersect(c("scale", "meanlog", "gamma_beneficial"), names(fit$params))
  terms <- c(scale = "scale_s", meanlog = "meanlog_s", gamma_beneficial = "s_beneficial")
  about <- c(
    scale = "the scale of -s", meanlog = "the mean of log(-s)",
    gamma_beneficial = "s of a beneficial mutation"
  )
  values <- function(params, unit) {
    own <- ifelse(converted == "meanlog", params[converted] - log(unit), params[converted] / unit)
    c(unit / 2, mean_strength(fit$problem$distribution, params) / unit, own)
  }
  table <- list2DF(list(
    term = unname(c("N_ref", "mean_s", terms[converted])),
    parameter = rep(NA_character_, 2L + length(converted)),
    unit = c("individuals", rep("none", 1L + length(converted))),
    description = unname(c("ancestral size", "the mean of -s where s < 0", about[converted]))
  ))
  quantities <- dfe_quantities(fit, table, values, "physical", call)
  quantities$table$estimate <- quantities$values(fit$params)
  quantities
}

dfe_units <- function(fit) c("scaled", if (has_physical_units(fit)) "physical")

#' @export
print.demefit_dfe <- function(x, ...) {
  NextMethod()
  shares <- lapply(stats::setNames(nm = dfe_units(x)), function(units) {
    bands <- band_quantities(x, NULL, units, environment())
    list2DF(list(band = bands$table$term, estimate = bands$values(x$params)))
  })
  cat_shares(x, shares)
  invisible(x)
}

#' @export
summary.demefit_dfe <- function(object, level = 0.95, method = "wald", type = NULL,
                                replicates = 200, ...) {
  call <- environment()
  report <- NextMethod()
  intervals <- fit_intervals(object, level, method, type, replicates)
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
  if (is.null(fit$history_errors)) {
    return(c(i = "The neutral fit has no free parameter, so it adds no uncertainty."))
  }
  replicates <- fit_replicates(fit$history)
  if (is.null(replicates)) {
    c(i = "Errors include those of the neutral fit, which assume unlinked sites.")
  } else {
    c(v = paste0("Errors include those of the neutral fit, from its ", replicates$label, "."))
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
