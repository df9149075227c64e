#' Plot a fit
#'
#' Draws the data beside the model, the residuals, or the fitted history. With three or more
#' populations, maps show the marginal spectrum of each pair. With four or more, or a set of
#' spectra, the populations are named on the diagonal, with the data above it and the residuals
#' below.
#' Masked cells have a cross, empty ones a circle, and large residuals a triangle that shows their
#' sign. Cells that folding removes are blank.
#'
#' Residuals are positive where the data have more sites than the model, and are scaled by the
#' variance among genome blocks or bootstraps where the fit has them. Linkage and projection make
#' neighbouring residuals alike, so [summary()][summary.demefit_fit] is a better judge of the fit
#' as a whole.
#'
#' @section Figures for a paper:
#' Every plot in the package is laid out to be saved at its printed size, and to be read in grey. Up
#' to four populations fit a column of 3.4 inches, and ten a page of 7. Add
#' `ggplot2::labs(caption = NULL)` to drop the note under a plot, or
#' `ggplot2::theme(text = ggplot2::element_text(size = 14))` for larger axes and legends.
#'
#' @param object,x A fit from [fit_demography()].
#' @param type One of
#' * `"fit"`: the data, the model and the residuals. A joint fit shows its spectrum, here and in the
#'   next two;
#' * `"residuals"`: the residuals alone;
#' * `"histogram"`: the residuals of cells that expect at least one site, beside a standard normal;
#' * `"decay"`: two-locus statistics against distance, with their errors and the model's curves.
#'   For a fit to those alone, `"fit"` is the same;
#' * `"history"`: the populations as tubes through time, with the rates of migration, and with
#'   intervals for those, the sizes and the dates;
#' * `"sizes"`: size against time, with pointwise confidence bands. They are the intervals of
#'   [confint()][confint.demefit_fit], and take in both sizes while a change's date is in doubt.
#' @param residuals `"anscombe"` or `"pearson"`.
#' @param level The confidence level of the bands and intervals, or `NULL` for none, which is
#'   quicker.
#' @param log_time As in [autoplot.demefit_model()].
#' @param statistics The two-locus statistics to draw, as in [autoplot.demefit_ld()].
#' @param ... Passed from `plot()` to `autoplot()`, and otherwise empty.
#' @return A ggplot. `plot()` also draws it.
#' @examples
#' data <- read_sfs(system.file("extdata", "simulated_two_populations.fs", package = "demefit"))
#' fit <- fit_demography(data, "split_mig", mutation_rate = 1.25e-8, generation_time = 5)
#' autoplot(fit)
#' autoplot(fit, "sizes")
#' @export
autoplot.demefit_fit <- function(object, type = "fit", residuals = "anscombe", level = 0.95,
                                 log_time = NULL, ..., statistics = NULL) {
  call <- environment()
  rlang::check_dots_empty()
  object <- check_fit(object)
  check_choice(type, c("fit", "residuals", "histogram", "history", "sizes", "decay"))
  check_choice(residuals, c("anscombe", "pearson"))
  if (type %in% c("history", "sizes")) {
    return(plot_history(object, type, level, log_time, call))
  }
  if (type == "decay" || is_ld(object$data)) {
    return(plot_ld_fit(object, type, statistics, call))
  }
  plot_against_data(object, type, residuals)
}

plot_against_data <- function(object, type, residuals) {
  title <- c(anscombe = "Anscombe residual", pearson = "Pearson residual")[[residuals]]
  if (type == "histogram") {
    return(plot_residual_histogram(object, residuals, title))
  }
  cells <- fit_cells(object, residuals)
  labels <- data_labels(object$data)
  folded <- data_folded(object$data)
  panels <- split(cells, cells$panel)
  if (is_set(object$data) || length(labels) > 2L + (type == "fit")) {
    return(plot_pairs(panels$Residual, labels, folded, title, if (type == "fit") panels$Data))
  }
  if (type == "residuals") cells <- panels$Residual
  if (length(labels) == 1L) {
    plot_fit_points(cells, object$data, title)
  } else {
    plot_fit_maps(cells, labels, folded, title)
  }
}

#' @rdname autoplot.demefit_fit
#' @export
plot.demefit_fit <- function(x, ...) print(autoplot(x, ...))

# The cells of each view, as in view_cells(), for the panels Data, Model and Residual.
# A pair that several spectra have is drawn from the first.
fit_cells <- function(fit, type) {
  parts <- lapply(unname(fit_parts(fit)), part_cells, type)
  views <- lapply(parts, \(cells) levels(cells$view))
  first <- split(!duplicated(unlist(views)), rep(seq_along(views), lengths(views)))
  do.call(rbind, Map(\(cells, first) cells[first[cells$view], ], parts, first))
}

part_cells <- function(part, type) {
  data <- sfs_views(part$data)
  model <- sfs_views(fitted_spectrum(part))
  residuals <- view_residuals(part, data, model, type)
  panels <- list(
    Data = view_cells(data), Model = view_cells(model), Residual = view_cells(data, residuals)
  )
  cells <- do.call(rbind, unname(panels))
  cells$value[is.na(panels$Residual$value)] <- NA
  cells$panel <- factor(rep(names(panels), each = nrow(panels$Data)), names(panels))
  cells
}

# The residuals of marginal spectra, whose variances come from the same marginals of the replicates.
view_residuals <- function(fit, data, model, type) {
  if (length(data) == 1L) {
    return(list(part_residuals(fit, type)))
  }
  whole <- fit$data
  root <- spectrum_root(fit, seq_along(whole$counts), 100L)
  spreads <- lapply(seq_len(ncol(root) %||% 0L), function(j) {
    sfs_views(new_sfs(array(root[, j], dim(whole)), whole$populations, whole$mask, whole$folded))
  })
  lapply(seq_along(data), function(i) {
    position <- fitted_cells(data[[i]])
    spread <- do.call(cbind, lapply(spreads, \(views) views[[i]]$counts[position]))
    cell_residuals(data[[i]], position, model[[i]]$counts[position], spread, type)
  })
}

plot_fit_points <- function(cells, data, title) {
  residual <- cells$panel == "Residual"
  cells$row <- factor(residual, c(FALSE, TRUE), c("Sites", title))
  cells$y <- cells$value
  cells$y[!residual] <- log_lift + log10(cells$value[!residual])
  drawn <- cells[is.finite(cells$y), ]
  part <- split(drawn, drawn$panel)
  size <- if (nrow(part$Residual) > 60L) 0.7 else 1.3
  lowest <- min(part$Data$y, part$Model$y, Inf) - log10(2)
  label <- copies_title(population_labels(data), data$folded)
  ggplot2::ggplot(drawn, ggplot2::aes(.data$x, .data$y)) +
    ggplot2::geom_hline(ggplot2::aes(yintercept = 0), part$Residual[1L, ], colour = "grey50") +
    ggplot2::geom_point(data = part$Residual, colour = "grey20", size = size) +
    ggplot2::geom_point(ggplot2::aes(colour = .data$panel), part$Data, size = size) +
    ggplot2::geom_path(ggplot2::aes(colour = .data$panel), part$Model, linewidth = 0.5) +
    floor_marks(cells[cells$panel == "Data", ], dim(data), lowest) +
    ggplot2::facet_grid(row ~ ., scales = "free_y", switch = "y") +
    ggplot2::scale_x_continuous(label, breaks = whole_breaks) +
    ggplot2::scale_y_continuous(NULL, breaks = lifted_breaks, labels = lifted_labels) +
    (if (!all(residual)) data_and_model_key()) +
    theme_demefit() +
    ggplot2::theme(
      strip.text = ggplot2::element_text(size = ggplot2::rel(1)), legend.position = "top"
    )
}

data_and_model_key <- function() {
  keys <- list(shape = c(19, NA), linetype = c("blank", "solid"))
  ggplot2::scale_colour_manual(
    NULL,
    values = c(Data = group_colours(6L)[6L], Model = "black"),
    guide = ggplot2::guide_legend(order = 1L, override.aes = keys)
  )
}

plot_fit_maps <- function(cells, labels, folded, title) {
  residual <- cells$panel == "Residual"
  counts <- cells[!residual, ]
  across <- if (all(residual)) 1L else length(labels)
  plot <- cell_map(cells, if (across == 3L) c("x", "y") else labels, folded) +
    count_tiles(counts, min(0.1, max(counts$value, 0, na.rm = TRUE) / 1e3)) +
    residual_tiles(cells[residual, ], title) +
    cell_marks(cells, across * max(cells$x, cells$y), residual)
  if (across == 1L) {
    return(plot)
  }
  if (across == 2L) {
    # The colour bars fill the fourth quarter of the page, which leaves no room for the marks' key.
    return(plot + ggplot2::facet_wrap("panel", ncol = 2L) +
      legend_inside(c(0.76, 0.19), c(0.5, 0.5)) + ggplot2::guides(shape = "none") +
      marks_caption(cells, residual))
  }
  pairs <- cells[match(levels(cells$view), cells$view), ]
  titles <- sprintf("x: %s\ny: %s", wrap_names(pairs$first, 11L), wrap_names(pairs$second, 11L))
  labeller <- ggplot2::labeller(view = stats::setNames(titles, pairs$view))
  plot + ggplot2::facet_grid(panel ~ view, scales = "free_x", labeller = labeller) +
    ggplot2::theme(strip.text.x = ggplot2::element_text(size = ggplot2::rel(0.85)))
}

plot_residual_histogram <- function(fit, type, title) {
  parts <- fit_parts(fit)
  means <- unlist(lapply(parts, `[[`, "means"))
  values <- unlist(lapply(parts, \(part) part_residuals(part, type)[fitted_cells(part$data)]))
  normal_histogram(values[means >= min(1, stats::median(means))], title)
}

normal_histogram <- function(values, title) {
  cells <- data.frame(value = unname(values))
  curve <- data.frame(value = seq(-4, 4, 0.05))
  curve$density <- stats::dnorm(curve$value)
  ggplot2::ggplot(cells, ggplot2::aes(.data$value)) +
    ggplot2::geom_histogram(
      ggplot2::aes(y = ggplot2::after_stat(.data$density)),
      bins = min(max(round(2 * sqrt(nrow(cells))), 12L), 60L), fill = bar_fill,
      colour = "white", linewidth = 0.2
    ) +
    ggplot2::geom_line(ggplot2::aes(y = .data$density), curve, linewidth = 0.5) +
    ggplot2::labs(x = title, y = "Density") +
    add_caption("The curve is a standard normal.") +
    theme_demefit()
}
