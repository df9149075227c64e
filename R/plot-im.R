#' Plot an isolation-with-migration fit
#'
#' @param object,x A fit from [fit_im()], or its
#'   [likelihood surface][likelihood_surface.demefit_im].
#' @param type `"posterior"` for each parameter's posterior with the joint maximum marked, `"trace"`
#'   for the chains, or `"likelihood"` for contours over m and t in panels of theta. Contours need
#'   new genealogies, which takes a few seconds for each locus. With 20 loci or more the draws may
#'   be an [importance sample][demefit_im], whose trace looks well mixed whatever its error.
#' @param ... For `plot()`, passed to `autoplot()`.
#' @return A ggplot. Contours are smoothed, since each grid point has Monte Carlo error. A circle
#'   marks the maximum, and a cross the maximum without migration, each in the nearest panel. In
#'   the full model the sizes, and the rates, keep the ratios that they have at the maximum. The
#'   maximum without migration has its own ratios, and may be far higher than the contours under its
#'   cross.
#' @examples
#' set.seed(1)
#' loci <- simulate_loci(3, c(4, 4), c(theta = 2, m = 0, t = 1))
#' fit <- fit_im(loci, "reduced", control = im_control(error = 0.5, effective_size = 200))
#' autoplot(fit)
#' autoplot(likelihood_surface(fit, m = 0:5 / 2, t = 1:6 / 2))
#' @export
autoplot.demefit_im <- function(object, type = "posterior", ...) {
  rlang::check_dots_empty()
  object <- check_im(object)
  switch(check_choice(type, c("posterior", "trace", "likelihood")),
    posterior = plot_im_posterior(object),
    trace = plot_im_trace(object),
    likelihood = autoplot(likelihood_surface(object, !!!default_im_grids(object)))
  )
}

#' @rdname autoplot.demefit_im
#' @export
plot.demefit_im <- function(x, ...) print(autoplot(x, ...))

im_symbols <- c(
  theta = "theta", m = "m", t = "t", theta1 = "theta[1]", theta2 = "theta[2]",
  theta_a = "theta[A]", m12 = "m[12]", m21 = "m[21]"
)

im_symbol <- function(term) str2lang(im_symbols[[term]])

im_labeller <- function() ggplot2::as_labeller(im_symbols, ggplot2::label_parsed)

im_units <- "Parameters are scaled by the mutation rate per locus."

plot_im_posterior <- function(fit) {
  draws <- as.array(fit)
  estimates <- stats::coef(fit)
  terms <- factor(names(estimates), names(estimates))
  upper <- im_estimates(fit$upper, fit$model)
  # Histograms, unlike kernel estimates, stay true at the bounds.
  bins <- do.call(rbind, lapply(names(estimates), function(term) {
    # With many loci the posterior is narrow, and bins from 0 would leave it only a few.
    ends <- range(stats::quantile(draws[, , term], c(0.002, 0.998)), estimates[[term]])
    ends <- ends + c(-0.2, 0.2) * max(diff(ends), 1e-3 * ends[2])
    edges <- seq(max(ends[1], 0), min(ends[2], upper[[term]]), length.out = 31L)
    counts <- tabulate(findInterval(draws[, , term], edges), 30L)
    density <- counts / length(draws[, , term]) / diff(edges)
    data.frame(term = factor(term, terms), from = edges[-31L], to = edges[-1L], density)
  }))
  ggplot2::ggplot(bins) +
    ggplot2::geom_rect(
      ggplot2::aes(xmin = .data$from, xmax = .data$to, ymin = 0, ymax = .data$density),
      fill = bar_fill, colour = bar_fill, linewidth = 0.1
    ) +
    ggplot2::geom_vline(
      ggplot2::aes(xintercept = .data$estimate), data.frame(term = terms, estimate = estimates),
      linewidth = 0.5
    ) +
    ggplot2::facet_wrap(
      "term",
      ncol = 3L, scales = "free", labeller = im_labeller(), strip.position = "bottom"
    ) +
    ggplot2::scale_x_continuous(NULL, labels = count_labels, n.breaks = 4L) +
    ggplot2::labs(y = "Posterior density") +
    add_caption("Lines mark the joint maximum.", im_units) +
    theme_demefit()
}

plot_im_trace <- function(fit) {
  draws <- as.array(fit)
  table <- expand.grid(
    draw = seq_len(nrow(draws)), chain = factor(seq_len(ncol(draws))), term = dimnames(draws)[[3]]
  )
  table$value <- as.vector(draws)
  chains <- \(chain) paste("Chain", chain)
  ggplot2::ggplot(table, ggplot2::aes(.data$draw, .data$value)) +
    ggplot2::geom_line(linewidth = 0.15, colour = group_colours(1L)) +
    ggplot2::facet_grid(
      term ~ chain,
      scales = "free_y", switch = "y",
      labeller = ggplot2::labeller(term = im_labeller(), chain = chains)
    ) +
    ggplot2::scale_x_continuous(
      "Draw",
      breaks = c(0, signif(0.65 * nrow(draws), 1L)), labels = count_labels
    ) +
    ggplot2::scale_y_continuous(NULL, labels = count_labels, n.breaks = 4L) +
    theme_demefit() +
    ggplot2::theme(strip.text.y.left = ggplot2::element_text(angle = 0))
}

# Grids that span the posterior and both maxima, closer together near 0.
default_im_grids <- function(fit) {
  points <- draws_as_points(list(terms = im_terms(fit$model)), as.array(fit))
  maxima <- do.call(cbind, fit$joint$maxima)
  span <- function(kind, tails) {
    mean_of <- function(x) colMeans(x[im_kinds == kind, , drop = FALSE])
    range(stats::quantile(mean_of(points), tails), mean_of(maxima))
  }
  spaced <- function(range, count) seq(sqrt(range[1]), sqrt(range[2]), length.out = count)^2
  list(
    m = spaced(span("m", 0.995), 11L), t = spaced(span("t", c(0.002, 0.995)) * c(0.3, 1), 12L),
    theta = signif(spaced(span("theta", c(0.15, 0.85)), 4L), 3)
  )
}

#' @rdname autoplot.demefit_im
#' @export
autoplot.demefit_im_surface <- function(object, ...) {
  rlang::check_dots_empty()
  axes <- setdiff(names(object), c("log_likelihood", "mc_error"))
  axes <- axes[vapply(object[axes], function(x) length(unique(x)) > 1L, TRUE)]
  if (length(axes) == 0L) abort("A surface of one point cannot be drawn.", "argument")
  # Theta makes the panels if it can.
  if (length(axes) == 3L) axes <- axes[order(startsWith(axes, "theta"))]
  plot <- if (length(axes) == 1L) plot_im_curve(object, axes) else plot_im_contours(object, axes)
  plot + theme_demefit()
}

#' @rdname autoplot.demefit_im
#' @export
plot.demefit_im_surface <- function(x, ...) print(autoplot(x, ...))

plot_im_curve <- function(surface, axis) {
  ggplot2::ggplot(stats::na.omit(surface), ggplot2::aes(.data[[axis]], .data$log_likelihood)) +
    ggplot2::geom_ribbon(ggplot2::aes(
      ymin = .data$log_likelihood - 2 * .data$mc_error,
      ymax = .data$log_likelihood + 2 * .data$mc_error
    ), fill = group_colours(1), alpha = 0.25) +
    ggplot2::geom_line(colour = group_colours(1)) +
    ggplot2::labs(x = im_symbol(axis), y = height_title) +
    add_caption("The band spans two Monte Carlo errors each way.", im_units)
}

plot_im_contours <- function(surface, axes) {
  panel <- if (length(axes) == 3L) surface[[axes[3]]] else numeric(nrow(surface))
  values <- sort(unique(panel))
  cells <- do.call(rbind, lapply(values, function(value) {
    cbind(smooth_surface(surface[panel == value, ], axes), panel = value)
  }))
  maxima <- attr(surface, "maxima")
  marks <- data.frame(
    x = maxima[[axes[1]]], y = maxima[[axes[2]]], maximum = c("no migration", "overall"), panel = 0
  )
  if (length(axes) == 3L) {
    marks$panel <- values[max.col(-abs(outer(maxima[[axes[3]]], values, "-")), "first")]
  }
  falls <- c(0.5, 1, 2, 3, 5, 8)
  labels <- c(paste("under", falls[1]), paste(falls[-6], "to", falls[-1]), paste("over", falls[6]))
  plot <- ggplot2::ggplot(cells, ggplot2::aes(.data$x, .data$y)) +
    ggplot2::geom_contour_filled(ggplot2::aes(z = .data$fall), breaks = c(-1e3, falls, 1e3)) +
    ggplot2::geom_point(
      ggplot2::aes(shape = .data$maximum), marks[2:1, ],
      size = 1.8, stroke = 0.6, fill = "white"
    ) +
    ggplot2::scale_fill_viridis_d(
      name = "Fall in\nlog-likelihood", labels = labels,
      direction = -1, begin = 0.25, drop = FALSE
    ) +
    ggplot2::scale_shape_manual(name = "Maximum", values = c("no migration" = 4, overall = 21)) +
    root_scale(ggplot2::scale_x_sqrt, axes[1]) +
    root_scale(ggplot2::scale_y_sqrt, axes[2])
  if (length(axes) == 2L) {
    return(plot)
  }
  label <- function(x) paste(im_symbols[[axes[3]]], "==", signif(as.numeric(x), 3))
  plot + ggplot2::facet_wrap("panel", labeller = ggplot2::as_labeller(label, ggplot2::label_parsed))
}

root_scale <- function(scale, term) {
  guide <- ggplot2::guide_axis(check.overlap = TRUE)
  scale(im_symbol(term), breaks = root_breaks, labels = count_labels, guide = guide)
}

root_breaks <- function(limits) {
  unique(signif((sqrt(max(limits[1], 0)) + diff(sqrt(pmax(limits, 0))) * 0:4 / 4.4)^2, 1))
}

# The fall in log-likelihood on a fine grid, by local regression on the points' places in the grid.
# The square root keeps steep falls from bending the fit near the top.
smooth_surface <- function(surface, axes) {
  ticks <- lapply(surface[axes[1:2]], function(x) sort(unique(x)))
  fall <- pmin(-surface$log_likelihood, 20, na.rm = TRUE)
  if (min(lengths(ticks)) < 5L) {
    return(data.frame(x = surface[[axes[1]]], y = surface[[axes[2]]], fall = fall))
  }
  known <- data.frame(
    i = match(surface[[axes[1]]], ticks[[1]]), j = match(surface[[axes[2]]], ticks[[2]]),
    root = sqrt(pmax(fall + 2, 0))
  )
  smooth <- stats::loess(
    root ~ i + j, known,
    span = min(1, 20 / nrow(known)), normalize = FALSE, surface = "direct", statistics = "none"
  )
  fine <- expand.grid(lapply(known[1:2], function(x) seq(1, max(x), length.out = 60L)))
  place <- function(x, at) stats::approx(sqrt(x), xout = at)$y^2
  data.frame(
    x = place(ticks[[1]], fine$i), y = place(ticks[[2]], fine$j),
    fall = as.vector(stats::predict(smooth, fine))^2 - 2
  )
}
