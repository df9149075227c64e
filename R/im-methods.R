#' Look inside an isolation-with-migration fit
#'
#' A fit from [fit_im()], of class `demefit_im`, is a plain list that survives [saveRDS()]. Printing
#' it shows the estimates and the joint test, and says when the run has not converged, when a bound
#' shapes the answer, and when there are few loci with little divergence.
#'
#' @param x,object A fit from [fit_im()].
#' @param units `"scaled"` for the units of [fit_im()], or `"physical"` for diploid individuals,
#'   shares of a population in each generation, and years. These need mutation rates, and all but
#'   the time need `generation_time` too. They take both as exactly known.
#' @param level,conf.level The posterior probability of the intervals.
#' @param parm The names or positions of parameters. By default, all of them.
#' @param ... Not used.
#' @return
#' * `coef()`: the joint maximum of the likelihood.
#' * `confint()`: a matrix of equal-tailed posterior intervals.
#' * `tidy()` and `summary()`: a data frame with the maximum as `estimate`; the posterior's mean,
#'   standard deviation (`std.error`) and interval; the Monte Carlo error of that mean; and
#'   rank-normalised split R-hat and bulk effective size.
#' * `glance()`: a data frame of one row, with the joint test and the worst diagnostics.
#' * `as.array()`: the posterior draws, by iteration, chain and parameter. The \pkg{posterior}
#'   package's `as_draws()` and its kin also read a fit.
#'
#' With 20 loci or more the draws may be an importance sample, in random order. Only `tidy()`
#' then has their whole Monte Carlo error, and its R-hat compares four stretches of the run; see
#' `vignette("loci")`.
#'
#' `x$posterior$rates` holds each locus's mutation rate, relative to their geometric mean.
#' @examples
#' set.seed(1)
#' loci <- simulate_loci(3, c(4, 4), c(theta = 2, m = 0, t = 1))
#' fit <- fit_im(loci, "reduced",
#'   mutation_rates = c(1e-6, 1e-6, 1e-6), generation_time = 2,
#'   control = im_control(error = 0.5, effective_size = 200)
#' )
#' coef(fit)
#' tidy(fit, units = "physical")
#' @name demefit_im
NULL

im_estimates <- function(point, model) {
  terms <- im_terms(model)
  stats::setNames(point, terms)[!duplicated(terms)]
}

im_maximum <- function(fit) im_estimates(fit$joint$maxima$alternative, fit$model)

#' @rdname demefit_im
#' @export
coef.demefit_im <- function(object, ...) {
  check_not_ignored(...names(), "units", "tidy(units = )")
  im_maximum(check_im(object, fields = c("model", "upper", "joint", "joint$maxima")))
}

#' @rdname demefit_im
#' @export
as.array.demefit_im <- function(x, ...) open_stored(x)$posterior$draws

#' @exportS3Method posterior::as_draws
as_draws.demefit_im <- function(x, ...) posterior::as_draws_array(as.array(x))

#' @rdname demefit_im
#' @export
confint.demefit_im <- function(object, parm = NULL, level = 0.95, units = "scaled", ...) {
  rlang::check_dots_empty()
  check_number(level, above = 0, max = 1)
  table <- tidy(object, units, level)
  if (is.numeric(parm)) parm <- table$term[parm]
  parm <- parm %||% table$term
  check_names_among(parm, table$term, "parm", environment())
  limits <- cbind(table$conf.low, table$conf.high)
  dimnames(limits) <- list(table$term, percent_labels(level))
  limits[parm, , drop = FALSE]
}

#' @rdname demefit_im
#' @export
tidy.demefit_im <- function(x, units = "scaled", conf.level = 0.95, ...) { # nolint
  check_not_ignored(...names(), "level", "conf.level")
  check_choice(units, c("scaled", "physical"))
  check_number(conf.level, above = 0, max = 1)
  x <- check_im(x)
  draws <- x$posterior$draws
  limits <- t(apply(draws, 3, stats::quantile, (1 + c(-1, 1) * conf.level) / 2, names = FALSE))
  diagnostics <- x$posterior$diagnostics
  table <- data.frame(
    term = diagnostics$term, estimate = im_maximum(x), posterior_mean = apply(draws, 3, mean),
    std.error = apply(draws, 3, stats::sd), conf.low = limits[, 1], conf.high = limits[, 2],
    diagnostics[-1], row.names = NULL
  )
  if (units == "scaled") table else in_physical_units(table, x, environment())
}

# The geometric mean of the loci's yearly rates, or NA if none is known.
mean_yearly_rate <- function(fit) {
  exp(mean(log(fit$yearly_rates / fit$posterior$rates), na.rm = TRUE))
}

in_physical_units <- function(table, fit, call) {
  yearly <- mean_yearly_rate(fit)
  if (is.na(yearly)) {
    abort(c(
      "Physical units need mutation rates.",
      i = "Give {.fn fit_im} each locus's rate per year as {.arg mutation_rates}. Rates whose
           geometric mean is 0.01 or more are taken as relative."
    ), "units", call)
  }
  rate <- yearly * (fit$generation_time %||% NA)
  kinds <- im_kinds[match(table$term, im_terms(fit$model))]
  factors <- c(theta = 1 / (4 * rate), m = rate, t = 1 / yearly)[kinds]
  table[2:7] <- table[2:7] * factors
  table$unit <- c(theta = "individuals", m = "per generation", t = "years")[kinds]
  table
}

#' @rdname demefit_im
#' @export
summary.demefit_im <- function(object, level = 0.95, units = "scaled", ...) {
  rlang::check_dots_empty()
  check_number(level, above = 0, max = 1)
  tidy(object, units, level)
}

#' @rdname demefit_im
#' @export
glance.demefit_im <- function(x, ...) {
  x <- check_im(x)
  diagnostics <- x$posterior$diagnostics
  data.frame(
    model = x$model, loci = length(x$loci), phi_st = phi_st(x$loci), statistic = x$joint$statistic,
    mc_error = x$joint$mc_error, p.value = im_p_value(x), rhat = max(diagnostics$rhat),
    effective_size = min(diagnostics$effective_size),
    converged = length(im_convergence_notes(x)) == 0L
  )
}

im_p_value <- function(fit) {
  boundary_p_value(fit$joint$statistic, if (fit$model == "full") 2 else 1, length(fit$loci))
}

#' @export
print.demefit_im <- function(x, ...) {
  x <- check_im(x)
  rates <- x$relative_rates
  if (is.numeric(rates)) rates <- if (all(abs(rates - 1) < 1e-12)) "equal" else "given"
  cat(
    "Isolation with migration, ", x$model, " model\n", describe_loci(x$loci),
    "; mutation rates ", rates, "\n\n",
    sep = ""
  )
  print_im_table(tidy(x), c(rhat = "R-hat", effective_size = "ESS"))
  if (!is.na(mean_yearly_rate(x))) {
    cat("\n")
    print_im_table(stats::na.omit(tidy(x, units = "physical")), c(unit = "unit"))
  }
  cat(sprintf(
    "\nJoint test of no migration: Lambda = %.2f (Monte Carlo error %.2f), p = %s\n",
    x$joint$statistic, x$joint$mc_error, format(im_p_value(x), digits = 2)
  ))
  notes <- c(character(), im_convergence_notes(x), im_bound_notes(x), im_data_notes(x))
  if (length(notes) > 0L) cat("\n")
  cat_notes(stats::setNames(notes, rep("!", length(notes))))
  invisible(x)
}

print_im_table <- function(table, extras) {
  digits <- function(x) vapply(signif(x, 3), format_count, "")
  table$rhat <- sprintf("%.2f", table$rhat)
  table$effective_size <- round(table$effective_size)
  shown <- data.frame(
    digits(table$estimate), digits(table$posterior_mean),
    paste(digits(table$conf.low), "to", digits(table$conf.high)), table[names(extras)],
    row.names = table$term
  )
  print(stats::setNames(shown, c("maximum", "posterior mean", "95% interval", extras)))
}

most_rhat <- 1.05

im_convergence_notes <- function(fit) {
  diagnostics <- fit$posterior$diagnostics
  least <- min(diagnostics$effective_size)
  rhat <- max(diagnostics$rhat)
  c(
    if (!isTRUE(rhat <= most_rhat && least >= fit$control$effective_size / 2)) {
      sprintf(
        "The posterior has not converged: R-hat reaches %.2f and the effective size falls to %.0f.",
        rhat, least
      )
    },
    if (fit$joint$mc_error > 2 * fit$joint$allowed_error) {
      sprintf(
        "The joint maximum and test have not converged: the Monte Carlo error is %.2g, not %.2g.",
        fit$joint$mc_error, fit$joint$allowed_error
      )
    }
  )
}

im_bound_notes <- function(fit) {
  estimates <- im_maximum(fit)
  upper <- im_estimates(fit$upper, fit$model)
  lower <- im_estimates(im_lower_bounds(fit$loci, fit$upper), fit$model)
  # A flat posterior has a tenth of its mass in the top tenth of its range.
  crowded <- apply(fit$posterior$draws, 3, stats::quantile, 0.98) > 0.9 * upper
  note <- function(which, template) if (any(which)) sprintf(template, toString(names(upper)[which]))
  c(
    note(estimates >= 0.99 * upper, "The maximum is on the upper bound of %s."),
    note(lower > 0 & estimates <= 1.01 * lower, "The maximum is on the floor of %s, near 0."),
    note(crowded, paste(
      "The posterior of %s reaches the upper bound, so the bound shapes the means and intervals.",
      "The data may set no upper limit; try another `upper`."
    ))
  )
}

im_data_notes <- function(fit) {
  table <- as.data.frame(fit$loci)
  divergence <- phi_st(fit$loci)
  # Loci saved in format 1 kept the mark but not the bases.
  hky <- which(table$model == "H" & !vapply(fit$loci, has_states, TRUE))
  c(
    if (nrow(table) <= 10L && !isTRUE(divergence > 0.2)) {
      sprintf(paste(
        "Few loci and little divergence (Phi_ST = %.2f): a recent split and an old one with much",
        "migration fit alike. The joint test has little power here, and the posterior of m is no",
        "evidence of gene flow."
      ), divergence)
    },
    if (length(hky) > 0L) {
      cli::pluralize("{length(hky)} loc{?us/i} marked HKY {?was/were} taken as infinite sites.")
    },
    if (any(table$trimmed > 0)) {
      cli::pluralize("{sum(table$trimmed > 0)} loc{?us was/i were} trimmed to fit infinite sites.")
    }
  )
}
