#' Plot surfaces, profiles and comparisons
#'
#' A surface in two parameters is a map with a cross at the estimate and its 50%, 95% and 99%
#' confidence contours. In one parameter it is a curve, like a profile, on which a dashed line marks
#' the 95% interval. Both allow for linkage as [confint()][confint.demefit_fit] does. A comparison
#' shows how far each model is behind the best.
#'
#' Parameters are in the units of `coef()`. Axes name them, unless the model is a function or the
#' parameter stands only in formulas.
#'
#' @param object,x The result of [likelihood_surface()], of `profile()` on a fit, or of
#'   [compare_models()].
#' @param ... Not used.
#' @return A ggplot. `plot()` also draws it.
#' @examples
#' data <- read_sfs(system.file("extdata", "simulated_one_population.fs", package = "demefit"))
#' autoplot(compare_models(data, c("constant", "two_epoch", "growth")))
#' @export
autoplot.demefit_surface <- function(object, ...) {
  rlang::check_dots_empty()
  estimate <- attr(object, "estimate")
  falls <- attr(object, "falls")
  cells <- data.frame(x = object[[1L]], height = object$log_likelihood - attr(object, "maximum"))
  if (all(is.na(cells$height))) {
    abort("No point of the surface is a possible history.", "argument", environment())
  }
  plot <- if (length(estimate) == 1L) {
    cells$term <- names(estimate)
    plot_curves(cells, estimate, falls[["95%"]], attr(object, "units"))
  } else {
    cells$y <- object[[2L]]
    plot_surface_map(cells, estimate, falls, attr(object, "units"))
  }
  plot + add_caption(
    if (length(estimate) == 1L) curve_note(falls) else "The cross is the estimate.",
    if (attr(object, "conditional")) {
      "The other parameters are held at their estimates, so the limits are too narrow."
    }
  )
}

#' @rdname autoplot.demefit_surface
#' @export
autoplot.demefit_profile <- function(object, ...) {
  rlang::check_dots_empty()
  height <- object$log_likelihood - attr(object, "maximum")
  cells <- data.frame(term = object$term, x = object$value, height = height)
  plot_curves(cells, attr(object, "estimate"), attr(object, "falls"), attr(object, "units")) +
    add_caption(curve_note(attr(object, "falls")))
}

#' @rdname autoplot.demefit_surface
#' @export
autoplot.demefit_comparison <- function(object, ...) {
  rlang::check_dots_empty()
  models <- data.frame(
    model = factor(object$model, rev(object$model)), delta = object$delta,
    label = prettyNum(round(object$delta, 1L), big.mark = ",")
  )
  # Differences of 2 and of 2,000 both have to be readable.
  breaks <- round_breaks(max(models$delta))
  ggplot2::ggplot(models, ggplot2::aes(log1p(.data$delta), .data$model)) +
    ggplot2::geom_segment(ggplot2::aes(xend = 0, yend = .data$model), colour = "grey70") +
    ggplot2::geom_point(colour = group_colours(1L), size = 1.8) +
    ggplot2::geom_text(ggplot2::aes(label = .data$label), vjust = -1.1, size = text_size) +
    ggplot2::scale_x_continuous(
      bquote(Delta * .(attr(object, "criterion")) ~ "from the best model"),
      breaks = log1p(breaks), labels = count_labels(breaks), expand = ggplot2::expansion(0.08),
      guide = ggplot2::guide_axis(check.overlap = TRUE)
    ) +
    ggplot2::scale_y_discrete(NULL, labels = \(names) wrap_names(names, 24L)) +
    ggplot2::coord_cartesian(clip = "off") +
    theme_demefit()
}

#' @rdname autoplot.demefit_surface
#' @export
plot.demefit_surface <- function(x, ...) print(autoplot(x, ...))

#' @rdname autoplot.demefit_surface
#' @export
plot.demefit_profile <- plot.demefit_surface

#' @rdname autoplot.demefit_surface
#' @export
plot.demefit_comparison <- plot.demefit_surface

# Breaks for a log1p scale that reaches `most`.
round_breaks <- function(most) c(0, if (most < 1000) c(1, 3, 10, 30, 100, 300) else 10^(1:12))

height_title <- "Log-likelihood from the maximum"

curve_note <- function(falls) if (length(falls)) "Dashed lines cut off the 95% intervals."

# Plotmath for the name of a parameter with any of the `units`, which can go on a line `below` it.
unit_title <- function(name, units, below = FALSE) {
  unit <- units[[name]]
  if (is.null(unit)) {
    return(if (below) call("atop", name, "") else name)
  }
  call(if (below) "atop" else "~", name, call("(", unit))
}

# `cells` has a `term`, `x` and `height` for each point, and `falls` a value for each term.
plot_curves <- function(cells, estimate, falls, units) {
  below <- length(estimate) > 1L && any(names(estimate) %in% names(units))
  titles <- \(panels) list(lapply(as.character(panels$term), unit_title, units, below))
  cells$term <- factor(cells$term, names(estimate))
  marks <- data.frame(term = factor(names(estimate), names(estimate)), x = estimate, height = 0)
  is_wide <- \(x) min(x) > 0 && max(x) > 20 * min(x)
  logged <- c(tapply(c(cells$x, marks$x), c(cells$term, marks$term), is_wide))
  lift <- \(rows) replace(rows$x, logged[rows$term], log_lift + log10(rows$x[logged[rows$term]]))
  cells$x <- lift(cells)
  marks$x <- lift(marks)
  marks$edge <- if (!is.null(falls)) -falls
  ggplot2::ggplot(cells[is.finite(cells$height), ], ggplot2::aes(.data$x, .data$height)) +
    (if (!is.null(falls)) {
      ggplot2::geom_hline(ggplot2::aes(yintercept = .data$edge), marks, linetype = "22")
    }) +
    ggplot2::geom_line(colour = group_colours(1L), linewidth = 0.6) +
    ggplot2::geom_point(data = marks, size = 1.2) +
    ggplot2::facet_wrap("term", scales = "free", strip.position = "bottom", labeller = titles) +
    ggplot2::scale_x_continuous(
      NULL,
      breaks = lifted_breaks, labels = lifted_labels,
      guide = ggplot2::guide_axis(check.overlap = TRUE)
    ) +
    ggplot2::scale_y_continuous(height_title, labels = count_labels) +
    theme_demefit() +
    ggplot2::theme(panel.spacing.x = ggplot2::unit(10, "pt"))
}

plot_surface_map <- function(cells, estimate, falls, units) {
  cells <- cells[!duplicated(cells[c("x", "y")]), ]
  cells[c("left", "right")] <- cell_edges(cells$x)
  cells[c("bottom", "top")] <- cell_edges(cells$y)
  cells$fall <- pmax(-cells$height, 0)
  known <- cells[!is.na(cells$fall), ]
  falls <- falls[falls > min(known$fall) & falls < max(known$fall)]
  if (min(length(unique(known$x)), length(unique(known$y))) < 2L) falls <- NULL
  styles <- c("50%" = "dotted", "95%" = "solid", "99%" = "dashed")
  # The root of the fall is nearly linear, which gives true contours on a coarse grid.
  contours <- lapply(names(falls), function(level) {
    ggplot2::geom_contour(
      ggplot2::aes(z = sqrt(.data$fall), linetype = !!level),
      breaks = sqrt(falls[[level]]), colour = "black", linewidth = 0.4
    )
  })
  breaks <- round_breaks(max(known$fall))
  ggplot2::ggplot(known, ggplot2::aes(.data$x, .data$y)) +
    ggplot2::geom_rect(ggplot2::aes(
      xmin = .data$left, xmax = .data$right, ymin = .data$bottom, ymax = .data$top,
      fill = -log1p(.data$fall), colour = ggplot2::after_scale(.data$fill)
    ), linewidth = 0.2) +
    contours +
    ggplot2::annotate("point", estimate[[1L]], estimate[[2L]], shape = 4, size = 2, stroke = 0.9) +
    scale_amount(
      wrap_names(height_title, 14L),
      breaks = -log1p(breaks), labels = count_labels(-breaks), limits = c(NA, 0), begin = 0.35,
      guide = ggplot2::guide_colourbar(order = 1L, barheight = 4)
    ) +
    (if (length(falls)) ggplot2::scale_linetype_manual("Confidence", values = styles)) +
    ggplot2::scale_x_continuous(unit_title(names(estimate)[1L], units), expand = c(0, 0)) +
    ggplot2::scale_y_continuous(unit_title(names(estimate)[2L], units), expand = c(0, 0)) +
    theme_demefit()
}

# Tiles meet halfway between grid values, however those are spaced.
cell_edges <- function(x) {
  grid <- sort(unique(x))
  edges <- (c(grid[1L], grid) + c(grid, grid[length(grid)])) / 2
  list(edges[match(x, grid)], edges[match(x, grid) + 1L])
}
