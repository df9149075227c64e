#' Plot a spectrum
#'
#' One population is drawn as points, two as a map of cells, and more as a map for each pair. Site
#' counts are on a log scale. Masked cells have a cross and empty ones a circle, and those that
#' folding removes are left blank.
#'
#' @param object,x A spectrum.
#' @param ... Not used.
#' @return A ggplot object. `plot()` draws it too.
#' @examples
#' x <- read_sfs(system.file("extdata", "simulated_two_populations.fs", package = "demefit"))
#' autoplot(x)
#' autoplot(marginalize_sfs(x, "north"))
#' @export
autoplot.demefit_sfs <- function(object, ...) {
  rlang::check_dots_empty()
  object <- check_sfs(object)
  labels <- population_labels(object)
  cells <- view_cells(sfs_views(object))
  drawn <- cells[which(cells$value > 0), ]
  if (!nrow(drawn)) abort("There is no unmasked site to draw.", "spectrum", environment())
  if (length(labels) > 2L) {
    return(plot_pairs(cells, labels, object$folded))
  }
  if (length(labels) == 2L) {
    return(cell_map(cells, labels, object$folded) + count_tiles(cells) +
      cell_marks(cells, max(cells$x, cells$y)))
  }
  drawn$y <- drawn$value
  ggplot2::ggplot(drawn, ggplot2::aes(.data$x, .data$y)) +
    ggplot2::geom_point(colour = group_colours(1L), size = if (nrow(drawn) > 99L) 0.6 else 1.4) +
    floor_marks(cells, dim(object), min(drawn$value) / 2) +
    ggplot2::scale_x_continuous(copies_title(labels, object$folded), breaks = whole_breaks) +
    ggplot2::scale_y_log10("Sites", labels = count_labels) +
    theme_demefit()
}

#' @rdname autoplot.demefit_sfs
#' @export
plot.demefit_sfs <- function(x, ...) print(autoplot(x, ...))

#' @rdname preview_projection
#' @export
autoplot.demefit_projection <- function(object, ...) {
  rlang::check_dots_empty()
  object$population <- factor(object$population, unique(object$population))
  ranked <- object[order(-object$segregating_sites), ]
  peaks <- ranked[!duplicated(ranked$population), ]
  ggplot2::ggplot(object, ggplot2::aes(.data$sample_size, .data$segregating_sites)) +
    ggplot2::geom_line(colour = group_colours(1L)) +
    ggplot2::geom_point(data = peaks, size = 1.4) +
    ggplot2::geom_text(
      ggplot2::aes(label = .data$sample_size), peaks,
      vjust = -0.8, size = text_size
    ) +
    facet_names("population", nrow(peaks), scales = "free_x") +
    ggplot2::coord_cartesian(clip = "off") +
    ggplot2::scale_x_continuous("Sample size (gene copies)", breaks = whole_breaks) +
    ggplot2::scale_y_continuous(
      "Segregating sites kept",
      labels = count_labels, expand = ggplot2::expansion(c(0.02, 0.1 * sqrt(nrow(peaks))))
    ) +
    theme_demefit()
}

#' @rdname preview_projection
#' @export
plot.demefit_projection <- function(x, ...) print(autoplot(x, ...))
