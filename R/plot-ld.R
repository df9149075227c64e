# Decay curves of two-locus statistics.

#' @rdname demefit_ld
#' @param statistics A character vector of the statistics to draw. By default, `DD` and `Dz` within
#'   each population, and `DD` between each two if there are up to three. Each population, or
#'   set of them, has a panel.
#' @export
autoplot.demefit_ld <- function(object, ..., statistics = NULL, normalize = NULL) {
  rlang::check_dots_empty()
  call <- environment()
  ld <- check_ld(object)
  index <- normalizing_index(ld, normalize %||% ld$populations[1L], call)
  curves <- decay_curves(ld, index, statistics, call)
  plot_decay(curves, ld, index)
}

# Lines join the `curves`' points, or their `.fitted` values if they have them.
plot_decay <- function(curves, ld, index) {
  curves$line <- curves[[".fitted"]] %||% curves$ratio
  # The scale is logarithmic down to about the smallest error, and linear through 0.
  sizes <- pmax(abs(curves$ratio) / 3, curves$upper - curves$ratio, na.rm = TRUE)
  unit <- 10^floor(log10(max(min(sizes), max(sizes) / 1e4, 1e-12)))
  height <- \(value) asinh(value / unit)
  powers <- unit * 10^(1:6)
  breaks <- c(-rev(powers), 0, powers)
  if (diff(range(height(c(curves$ratio, curves$lower)), na.rm = TRUE)) < 6) {
    breaks <- c(outer(c(-5, -2, -1, 1, 2, 5), powers / 10), 0)
  }
  name <- ld$populations[index]
  decay_panels(curves, height(curves$ratio), height(curves$line)) +
    ggplot2::geom_linerange(
      ggplot2::aes(ymin = height(.data$lower), ymax = height(.data$upper)),
      linewidth = 0.25, na.rm = TRUE, position = apart_in_bin(), show.legend = FALSE
    ) +
    ggplot2::scale_y_continuous(
      bquote("Relative to" ~ pi[2] ~ "of" ~ .(name)),
      breaks = height(breaks), labels = count_labels(breaks),
      guide = ggplot2::guide_axis(check.overlap = TRUE)
    ) +
    add_caption(
      if (!is.null(curves[[".fitted"]])) "Lines are the model.",
      if (ncol(ld$blocks) > 1L) "Bars are 95% intervals from genome blocks.", short_blocks_note(ld)
    )
}

# Points and lines at these heights, in a panel for each set of populations.
decay_panels <- function(curves, points, lines) {
  curves[c("point_height", "line_height")] <- list(points, lines)
  ggplot2::ggplot(curves, ggplot2::aes(.data$distance, .data$point_height, colour = .data$kind)) +
    ggplot2::geom_line(
      ggplot2::aes(y = .data$line_height, linetype = .data$kind),
      linewidth = 0.4
    ) +
    ggplot2::geom_point(ggplot2::aes(shape = .data$kind), size = 1.1, position = apart_in_bin()) +
    facet_names("populations", nlevels(curves$populations)) +
    ggplot2::scale_x_log10(
      "Distance (Morgans)",
      breaks = distance_breaks, labels = power_labels,
      guide = ggplot2::guide_axis(check.overlap = TRUE)
    ) +
    scale_groups(levels(curves$kind)) +
    ggplot2::scale_linetype_manual(NULL, values = c(DD = "solid", Dz = "22", pi2 = "4212")) +
    theme_demefit() +
    ggplot2::theme(legend.position = "top", legend.key.width = ggplot2::unit(18, "pt"))
}

# Statistics of one bin are set a little apart, so that their bars do not hide each other.
apart_in_bin <- function() ggplot2::position_dodge(0.08)

# Powers of ten, or else two round distances well inside the panel.
distance_breaks <- function(limits) {
  powers <- 10^(-12:1)
  powers <- powers[powers >= limits[1L] & powers <= limits[2L]]
  ratio <- limits[2L] / limits[1L]
  if (length(powers) > 1L) powers else signif(limits[1L] * ratio^c(0.2, 0.75), 1L + (ratio < 4))
}

#' @rdname demefit_ld
#' @export
plot.demefit_ld <- function(x, ...) print(autoplot(x, ...))

# `type` is as in autoplot.demefit_fit().
plot_ld_fit <- function(fit, type, statistics, call) {
  if (!is_ld_fit(fit)) abort("The fit has no two-locus statistics to draw.", "argument", call)
  ld <- unclass(fit_ld(fit))
  fitted <- fitted_ratios(fit, call)
  title <- "Residual, in standard errors"
  if (type == "histogram") {
    return(normal_histogram(fitted$.std.resid, title))
  }
  curves <- decay_curves(ld, 1L, statistics, call)
  curves <- merge(curves, fitted[c("from", "statistic", ".fitted", ".std.resid")])
  if (!nrow(curves)) abort("None of these {.arg statistics} was fitted.", "argument", call)
  if (type != "residuals") {
    return(plot_decay(curves, ld, 1L))
  }
  decay_panels(curves, curves$.std.resid, curves$.std.resid) +
    ggplot2::geom_hline(yintercept = 0, colour = "grey50", linewidth = 0.3) +
    ggplot2::labs(y = title) +
    add_caption("Neighbouring bins share SNPs, and so stray together.")
}

usual_statistics <- function(count) {
  i <- seq_len(count) - 1L
  between <- if (count <= 3L) outer(i, i, \(a, b) paste("DD", a, b, sep = "_"))[outer(i, i, "<")]
  c(paste("DD", i, i, sep = "_"), between, paste("Dz", i, i, i, sep = "_"))
}

# The rows of ratio_frame() for the `statistics`, with their `kind`, `populations` and interval.
decay_curves <- function(ld, index, statistics, call) {
  statistics <- statistics %||% usual_statistics(length(ld$populations))
  frame <- ratio_frame(ld, index)
  known <- frame$statistic[!is.na(frame$from)]
  if (!is.character(statistics) || !length(statistics) || !all(statistics %in% known)) {
    abort(
      "{.arg statistics} must be names of two-locus statistics, such as {.val {known[1]}}.",
      "argument", call
    )
  }
  half <- stats::qt(0.975, attr(frame, "df")) * frame$std_error
  frame[c("lower", "upper")] <- list(frame$ratio - half, frame$ratio + half)
  frame <- frame[frame$statistic %in% statistics & is.finite(frame$ratio), ]
  if (!nrow(frame)) {
    abort(c(
      "No pair of SNPs varies in {.val {ld$populations[index]}}.",
      i = "Choose another population with {.arg normalize}."
    ), "populations", call)
  }
  labels <- vapply(strsplit(statistics, "_", fixed = TRUE), function(parts) {
    names <- ld$populations[as.integer(parts[-1L]) + 1L]
    toString(if (all(names == names[1L])) names[1L] else names)
  }, "")
  frame$kind <- factor(sub("_.*", "", frame$statistic), c("DD", "Dz", "pi2"))
  frame$populations <- factor(labels[match(frame$statistic, statistics)], unique(labels))
  frame
}
