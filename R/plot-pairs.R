# Maps of many pairs of populations, laid out as a triangle.

#' @rdname marginal_sfs
#' @export
autoplot.demefit_marginals <- function(object, ...) {
  rlang::check_dots_empty()
  set <- as_marginals(object, "object", environment())
  views <- join_lists(lapply(spectra_of(set), sfs_views))
  views <- views[!duplicated(names(views))]
  cells <- lapply(seq_along(views), \(i) place_views(view_cells(views[i]), views[i]))
  cells <- do.call(rbind, cells)
  cells <- cells[which(cells$value > 0), ]
  lowest <- max(min(cells$value), max(cells$value) * 1e-6)
  pair_grid(cells, data_labels(set), data_folded(set)) +
    scale_amount(
      "Sites",
      log = TRUE, labels = count_labels, limits = c(lowest, NA), oob = clamp_to
    )
}

#' @rdname marginal_sfs
#' @export
plot.demefit_marginals <- function(x, ...) invisible(print(autoplot(x, ...)))

clamp_to <- function(values, range) pmin(pmax(values, range[1L]), range[2L])

# The cells of `views`, with each one's `first` and `second` population. One population alone is a
# strip of cells.
place_views <- function(cells, views) {
  labels <- lapply(views, population_labels)
  cells$y <- cells[["y"]] %||% 0L
  cells$first <- unname(vapply(labels, `[`, "", 1L))[cells$view]
  cells$second <- unname(vapply(labels, \(x) x[length(x)], ""))[cells$view]
  cells
}

# The limits of a colour scale for residuals. A few wild cells would take up the whole of it.
residual_limits <- function(values) c(-1, 1) * max(3, stats::quantile(abs(values), 0.99))

plot_pair_residuals <- function(cells, labels, folded, title) {
  cells <- cells[cells$panel == "Residual", ]
  pair_grid(cells, labels, folded) +
    scale_signed(
      sub(" ", "\n", title),
      limits = residual_limits(cells$value), oob = clamp_to, aesthetics = "fill"
    )
}

pair_grid <- function(cells, labels, folded) {
  cells[c("first", "second")] <- lapply(cells[c("first", "second")], factor, labels)
  frames <- unique(cells[c("first", "second")])
  crowded <- length(labels) > 8L
  cell_map(cells, c("the column's population", "the row's population"), folded) +
    ggplot2::geom_rect(
      data = frames, xmin = -Inf, xmax = Inf, ymin = -Inf, ymax = Inf, fill = NA,
      colour = "grey60", linewidth = 0.3, inherit.aes = FALSE
    ) +
    ggplot2::facet_grid(second ~ first, scales = "free", switch = "both") +
    ggplot2::theme(
      strip.placement = "outside", panel.border = ggplot2::element_blank(),
      panel.spacing = ggplot2::unit(if (crowded) 2 else 5, "pt"),
      axis.text = if (crowded) ggplot2::element_blank() else ggplot2::element_text(),
      axis.ticks = ggplot2::element_blank()
    )
}
