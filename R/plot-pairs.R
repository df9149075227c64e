# Maps of many pairs of populations, laid out as a triangle.

#' @rdname marginal_sfs
#' @export
autoplot.demefit_marginals <- function(object, ...) {
  rlang::check_dots_empty()
  set <- as_marginals(object, "object", environment())
  views <- join_lists(lapply(spectra_of(set), sfs_views))
  plot_pairs(view_cells(views[!duplicated(names(views))]), data_labels(set), data_folded(set))
}

#' @rdname marginal_sfs
#' @export
plot.demefit_marginals <- function(x, ...) invisible(print(autoplot(x, ...)))

# The `cells` below the diagonal. They are counts, or residuals if those have a `title`. Any other
# `counts` go above it.
plot_pairs <- function(cells, labels, folded, title = NULL, counts = NULL) {
  cells$residual <- !is.null(title)
  cells <- below_diagonal(cells, labels)
  if (!is.null(counts)) {
    counts$residual <- FALSE
    counts <- below_diagonal(counts[counts$first != counts$second, ], labels)
    cells <- rbind(cells, transposed(counts))
  }
  crowded <- length(labels) > 6L
  wrapped <- \(names) wrap_names(names, 60L %/% length(labels))
  cell_map(cells, c("the column's population", "the row's population"), folded) +
    count_tiles(cells[!cells$residual, ]) +
    residual_tiles(cells[cells$residual, ], title) +
    cell_marks(cells, length(labels) * (max(cells$x, cells$y) + 2), cells$residual) +
    ggplot2::geom_rect(
      data = unique(cells[c("first", "second")]), xmin = -Inf, xmax = Inf, ymin = -Inf, ymax = Inf,
      fill = NA, colour = "grey60", linewidth = 0.3, inherit.aes = FALSE
    ) +
    ggplot2::facet_grid(
      second ~ first,
      scales = "free", switch = "both", labeller = ggplot2::as_labeller(wrapped)
    ) +
    ggplot2::theme(
      strip.placement = "outside", strip.clip = "off", panel.border = ggplot2::element_blank(),
      strip.text = ggplot2::element_text(size = ggplot2::rel(if (crowded) 0.65 else 0.9)),
      strip.text.y.left = ggplot2::element_text(angle = 0, hjust = 1),
      panel.spacing = ggplot2::unit(if (crowded) 2 else 5, "pt"),
      axis.text = if (crowded) ggplot2::element_blank() else ggplot2::element_text(),
      axis.ticks = ggplot2::element_blank()
    )
}

below_diagonal <- function(cells, labels) {
  cells[c("first", "second")] <- lapply(cells[c("first", "second")], factor, labels)
  above <- as.integer(cells$first) > as.integer(cells$second)
  cells[above, ] <- transposed(cells[above, ])
  cells
}

transposed <- function(cells) {
  cells[c("first", "second", "x", "y")] <- cells[c("second", "first", "y", "x")]
  cells
}
