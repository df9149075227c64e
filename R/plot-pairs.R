# Maps of many pairs of populations, with the names on the diagonal.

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
plot.demefit_marginals <- function(x, ...) print(autoplot(x, ...))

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
  cell_map(cells, NULL, folded) +
    count_tiles(cells[!cells$residual, ]) +
    residual_tiles(cells[cells$residual, ], title) +
    cell_marks(cells, length(labels) * (max(cells$x, cells$y) + 2), cells$residual) +
    ggplot2::geom_rect(
      data = unique(cells[c("first", "second")]), xmin = -Inf, xmax = Inf, ymin = -Inf, ymax = Inf,
      fill = NA, colour = "grey60", linewidth = 0.3, inherit.aes = FALSE
    ) +
    diagonal_names(cells) +
    ggplot2::facet_grid(second ~ first, scales = "free") +
    ggplot2::coord_cartesian(clip = "off") +
    ggplot2::theme(
      strip.text = ggplot2::element_blank(), panel.border = ggplot2::element_blank(),
      panel.background = ggplot2::element_blank(),
      panel.spacing = ggplot2::unit(if (crowded) 2 else 4, "pt"),
      axis.text = if (crowded) ggplot2::element_blank() else ggplot2::element_text(),
      axis.ticks = ggplot2::element_blank()
    ) +
    (if (is.null(counts) && length(labels) > 2L) legend_inside(c(1, 1)))
}

# Each population's name, in the middle of a panel that spans its counts.
diagonal_names <- function(cells) {
  most <- tapply(c(cells$x, cells$y), c(cells$first, cells$second), max, default = 0)
  population <- factor(names(most), names(most))
  middles <- data.frame(first = population, second = population, x = c(most) / 2, y = c(most) / 2)
  middles$label <- wrap_names(names(most), 11L)
  list(
    ggplot2::geom_tile(
      ggplot2::aes(width = 2 * .data$x + 1, height = 2 * .data$y + 1), middles,
      fill = NA
    ),
    ggplot2::geom_text(
      ggplot2::aes(label = .data$label), middles,
      size = text_size * if (max(longest_line(middles$label)) > 8L) 0.85 else 1.1, lineheight = 0.9
    )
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
