# The cells of spectra, as every map draws them.

# What is drawn of a spectrum: itself, or the marginal of each pair if it has three or more
# populations. The list is named by the views' titles. Masked cells count as empty in a marginal, so
# data and a model with the same mask stay comparable.
sfs_views <- function(x) {
  labels <- population_labels(x)
  if (length(labels) <= 2L) {
    return(stats::setNames(list(x), paste(labels, collapse = " and ")))
  }
  visible <- new_sfs(x$counts * !x$mask, labels)
  pairs <- utils::combn(labels, 2L, simplify = FALSE)
  names(pairs) <- vapply(pairs, paste, "", collapse = " and ")
  lapply(pairs, function(pair) {
    view <- marginalize_sfs(visible, pair)
    if (x$folded) fold_sfs(view) else view
  })
}

# A row for each cell of each view that folding leaves: the `view`, its `first` and `second`
# population, their allele counts `x` and `y`, and the `value`, which is NA if it is masked. One
# population alone is a strip of cells.
view_cells <- function(views, values = lapply(views, as.array)) {
  frames <- lapply(seq_along(views), function(i) {
    shape <- dim(views[[i]])
    labels <- population_labels(views[[i]])
    place <- seq_len(prod(shape)) - 1L
    cells <- data.frame(
      view = factor(names(views)[i], names(views)), first = labels[1L],
      second = labels[length(labels)], x = place %% shape[1L], y = place %/% shape[1L],
      value = as.vector(values[[i]])
    )
    if (views[[i]]$folded) cells[cpp_fold_shares(shape) > 0, ] else cells
  })
  do.call(rbind, frames)
}

# An empty map of `cells`, with no facets. `labels` name the populations of its two axes, if any.
cell_map <- function(cells, labels, folded) {
  scale <- \(fun, label) fun(copies_title(label, folded), breaks = whole_breaks, expand = c(0, 0))
  ggplot2::ggplot(cells, ggplot2::aes(.data$x, .data$y)) +
    ggplot2::geom_tile(width = 1, height = 1, fill = NA) +
    scale(ggplot2::scale_x_continuous, labels[1L]) +
    scale(ggplot2::scale_y_continuous, labels[2L]) +
    theme_demefit() +
    ggplot2::theme(panel.grid.major = ggplot2::element_blank())
}

# Each tile has an edge of its own colour, or seams would show between them.
tiles <- function(mapping, cells) {
  ggplot2::geom_tile(mapping, cells, width = 1, height = 1, linewidth = 0.1)
}

# Projection and models leave cells with a tiny fraction of a site, which would take up the scale.
count_tiles <- function(cells, lowest = max(cells$value, na.rm = TRUE) * 1e-6) {
  cells <- cells[which(cells$value > 0), ]
  if (nrow(cells)) {
    list(
      tiles(ggplot2::aes(fill = .data$value, colour = ggplot2::after_scale(.data$fill)), cells),
      scale_amount(
        "Sites",
        log = TRUE, labels = count_labels, limits = c(max(min(cells$value), lowest), NA),
        oob = clamp_to, guide = ggplot2::guide_colourbar(order = 1L)
      )
    )
  }
}

# Residuals fill their tiles by way of `colour`, which gives them a scale of their own. A few wild
# cells would take up the whole of it.
residual_tiles <- function(cells, title) {
  cells <- cells[!is.na(cells$value), ]
  if (nrow(cells)) {
    list(
      tiles(ggplot2::aes(colour = .data$value, fill = ggplot2::after_scale(.data$colour)), cells),
      scale_signed(
        sub(" ", "\n", title),
        limits = c(-1, 1) * max(3, stats::quantile(abs(cells$value), 0.99)), oob = clamp_to,
        aesthetics = "colour", guide = ggplot2::guide_colourbar(order = 2L)
      )
    )
  }
}

cell_shapes <- c("masked" = 4L, "no sites" = 1L, "above 2" = 24L, "below -2" = 25L)

# Those of the `cells` that have a `mark` for what colour cannot show, or cannot show in grey: that
# they are masked or empty, or the sign of a large `residual`.
marked_cells <- function(cells, residual) {
  residual <- rep_len(residual, nrow(cells))
  kinds <- cbind(
    is.na(cells$value), !residual & cells$value <= 0, residual & cells$value > 2,
    residual & cells$value < -2
  )
  marked <- which(kinds, arr.ind = TRUE)
  cells <- cells[marked[, 1L], ]
  cells$mark <- factor(names(cell_shapes)[marked[, 2L]], names(cell_shapes))
  cells
}

marks_caption <- function(cells, residual) {
  sign <- "Triangles show the sign of residuals beyond 2."
  meanings <- c("Crosses are masked cells.", "Circles are empty cells.", sign, sign)
  add_caption(unique(meanings[sort(marked_cells(cells, residual)$mark)]))
}

# `across` is the number of cells across the page.
cell_marks <- function(cells, across, residual = FALSE) {
  cells <- marked_cells(cells, residual)
  if (nrow(cells)) {
    size <- min(1.3, 55 / across)
    list(
      ggplot2::geom_point(
        ggplot2::aes(shape = .data$mark), cells,
        size = size, stroke = size / 3, colour = "grey15", fill = "white"
      ),
      ggplot2::scale_shape_manual(NULL, values = cell_shapes, guide = ggplot2::guide_legend(
        order = 3L, override.aes = list(size = 1.8, stroke = 0.5)
      ))
    )
  }
}

# Counts of one population on a logarithmic axis have no place for these cells, so they are marked
# below the rest, at the height `y`. The spectrum has this `shape`, and its ends are left out.
floor_marks <- function(cells, shape, y) {
  cells <- cells[cells$x > 0L & cells$x < shape - 1L, ]
  cells$y <- rep(y, nrow(cells))
  cell_marks(cells, nrow(cells) / 2)
}

copies_title <- function(population, folded) {
  title <- paste(if (folded) "Minor" else "Derived", "allele copies")
  gap <- if (any(nchar(population) > 12L)) "\n" else " "
  paste(c(title, sprintf("in %s", population)), collapse = gap)
}
