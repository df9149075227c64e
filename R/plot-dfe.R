#' Plot a distribution of fitness effects
#'
#' @param object A fit from [fit_dfe()].
#' @param type `"shares"` draws the share of mutations in each band of selection, and
#'   `"cumulative"` the share that is neutral or harmful up to each strength, both with intervals.
#'   `"fit"`, `"residuals"` and `"histogram"` compare the fit with its data, as for
#'   [any fit][autoplot.demefit_fit].
#' @inheritParams dfe_shares
#' @param ... For the types that compare the fit with its data, `residuals`.
#' @return A ggplot.
#' @examples
#' example <- function(name) read_sfs(system.file("extdata", name, package = "demefit"))
#' history <- fit_demography(example("simulated_one_population.fs"), "two_epoch")
#' dfe <- fit_dfe(example("simulated_selected.fs"), history, "gamma", theta_ratio = 2.3)
#' autoplot(dfe)
#' autoplot(dfe, type = "fit")
#' @export
autoplot.demefit_dfe <- function(object, type = "shares", breaks = NULL, units = "scaled",
                                 level = 0.95, ...) {
  call <- environment()
  check_choice(type, c("shares", "cumulative", "fit", "residuals", "histogram"))
  if (!type %in% c("shares", "cumulative")) {
    return(autoplot.demefit_fit(object, type, ...))
  }
  rlang::check_dots_empty()
  object <- open_fit(object)
  intervals <- fit_intervals(object, level, call = call)
  plot <- if (type == "shares") {
    plot_shares(share_table(intervals, band_quantities(object, breaks, units, call)))
  } else {
    plot_cumulative_share(intervals, units, call)
  }
  strength <- if (units == "scaled") quote(-gamma == -2 * N[ref] * s) else quote(-s)
  plot +
    ggplot2::labs(x = bquote("Strength of selection," ~ .(strength))) +
    add_caption(
      paste0(if (type == "shares") "Bars are " else "The band has ", 100 * level, "% intervals."),
      paste0("Fitnesses are 1, 1+2hs and 1+2s, with h=", object$h, ".")
    ) +
    theme_demefit()
}

plot_shares <- function(shares) {
  shares$band <- factor(shares$band, shares$band)
  shares$colour <- ifelse(is.na(shares$lower), "#EEBF99", bar_fill)
  ggplot2::ggplot(shares, ggplot2::aes(.data$band, .data$estimate)) +
    ggplot2::geom_col(ggplot2::aes(fill = .data$colour), width = 0.75) +
    ggplot2::geom_errorbar(
      ggplot2::aes(ymin = .data$conf.low, ymax = .data$conf.high),
      width = 0.2
    ) +
    ggplot2::scale_fill_identity() +
    ggplot2::scale_x_discrete(labels = band_labels(shares)) +
    ggplot2::scale_y_continuous("Share of new mutations", expand = ggplot2::expansion(c(0, 0.05)))
}

# The limits of each band. Those of more than four bands take two lines.
band_labels <- function(shares) {
  small <- any(shares$lower > 0 & shares$lower < 1e-3, na.rm = TRUE)
  limit <- \(x) (if (small && x > 0) power_labels(x) else count_labels(x))[[1L]]
  as.expression(Map(function(lower, upper) {
    if (is.na(lower)) {
      return("beneficial")
    }
    first <- if (upper == Inf) "over" else bquote(.(limit(lower)) ~ "to")
    second <- limit(if (upper == Inf) lower else upper)
    call(if (nrow(shares) > 4L) "atop" else "~", first, second)
  }, shares$lower, shares$upper))
}

plot_cumulative_share <- function(intervals, units, call) {
  fit <- intervals$fit
  strength <- 10^seq(-2, 4, by = 0.2) / if (identical(units, "physical")) 1e4 else 1
  curve <- quantity_table(intervals, share_quantities(fit, "", 0, strength, units, call))
  curve$strength <- strength
  ggplot2::ggplot(curve, ggplot2::aes(.data$strength, .data$estimate)) +
    ggplot2::geom_ribbon(
      ggplot2::aes(ymin = .data$conf.low, ymax = .data$conf.high),
      fill = group_colours(1L), alpha = 0.25
    ) +
    ggplot2::geom_line(colour = group_colours(1L), linewidth = 0.8) +
    ggplot2::scale_x_log10(labels = power_labels, n.breaks = 7L) +
    ggplot2::scale_y_continuous("Cumulative share of mutations", limits = 0:1)
}
