#' Plot a fit
#'
#' Draws the data beside the model, the residuals, or the fitted history. With three or more
#' populations, maps show the marginal spectrum of each pair. For a set of spectra, `"fit"` and
#' `"residuals"` both draw the residuals of each pair, laid out by population.
#'
#' Residuals are positive where the data have more sites than the model, and are scaled by the
#' variance among genome blocks or bootstraps where the fit has them. Linkage and projection make
#' neighbouring residuals alike, so [summary()][summary.demefit_fit] is a better judge of the fit
#' as a whole.
#'
#' @param object,x A fit from [fit_demography()].
#' @param type One of
#' * `"fit"`: the data, the model and the residuals. A joint fit shows its spectrum, here and in the
#'   next two;
#' * `"residuals"`: the residuals alone;
#' * `"histogram"`: the residuals of cells that expect at least one site, beside a standard normal;
#' * `"decay"`: two-locus statistics against distance, with their errors and the model's curves.
#'   For a fit to those alone, `"fit"` is the same;
#' * `"history"`: the populations as tubes through time;
#' * `"sizes"`: size against time, with pointwise confidence bands. They are the intervals of
#'   [confint()][confint.demefit_fit], and take in both sizes while a change's date is in doubt.
#' @param residuals `"anscombe"` or `"pearson"`.
#' @param level The confidence level of the bands, or `NULL` for none.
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
  if (type == "sizes" && !is.null(level)) {
    return(plot_size_bands(object, level, log_time, call))
  }
  if (type %in% c("history", "sizes")) {
    return(plot_history(object, type, log_time, call))
  }
  if (type == "decay" || is_ld(object$data)) {
    return(plot_ld_fit(object, type, statistics, call))
  }
  plot_against_data(if (is_ld_fit(object)) spectrum_side(object) else object, type, residuals)
}

plot_against_data <- function(object, type, residuals) {
  title <- c(anscombe = "Anscombe residual", pearson = "Pearson residual")[[residuals]]
  if (type == "histogram") {
    return(plot_residual_histogram(object, residuals, title))
  }
  cells <- fit_cells(object, residuals)
  if (is_set(object$data) || type == "residuals" && nlevels(cells$view) > 3L) {
    return(plot_pair_residuals(cells, data_labels(object$data), data_folded(object$data), title))
  }
  if (type == "residuals") cells <- cells[cells$panel == "Residual", ]
  draw <- if (length(dim(object$data)) == 1L) plot_fit_points else plot_fit_maps
  draw(cells, population_labels(object$data), object$data$folded, title)
}

#' @rdname autoplot.demefit_fit
#' @export
plot.demefit_fit <- function(x, ...) print(autoplot(x, ...))

# The unmasked cells of each view, as in view_cells(), for the panels Data, Model and Residual.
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
  shown <- !is.na(panels$Residual$value)
  cells <- do.call(rbind, lapply(unname(panels), \(panel) panel[shown, ]))
  cells$panel <- factor(rep(names(panels), each = sum(shown)), names(panels))
  place_views(cells, data)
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

# Facets share one scale, so log counts are lifted clear of any residual and labelled back.
count_lift <- 1e6

plot_fit_points <- function(cells, label, folded, title) {
  residual <- cells$panel == "Residual"
  cells$row <- factor(ifelse(residual, title, "Sites"), c("Sites", title))
  cells$height <- cells$value
  cells$height[!residual] <- count_lift + log10(cells$value[!residual])
  cells <- cells[is.finite(cells$height), ]
  part <- split(cells, cells$panel)
  size <- if (nrow(part$Residual) > 100L) 0.6 else 1.6
  ggplot2::ggplot(cells, ggplot2::aes(.data$x, .data$height)) +
    ggplot2::geom_hline(ggplot2::aes(yintercept = 0), part$Residual[1L, ], colour = "grey50") +
    ggplot2::geom_point(data = part$Residual, colour = "grey20", size = size) +
    ggplot2::geom_point(ggplot2::aes(colour = .data$panel), part$Data, size = size) +
    ggplot2::geom_path(ggplot2::aes(colour = .data$panel), part$Model, linewidth = 0.7) +
    ggplot2::facet_grid(row ~ ., scales = "free_y", switch = "y") +
    ggplot2::scale_x_continuous(copies_title(label, folded), breaks = whole_breaks) +
    ggplot2::scale_y_continuous(NULL, breaks = lifted_breaks, labels = lifted_labels) +
    scale_groups(name = NULL, aesthetics = "colour") +
    theme_demefit() +
    ggplot2::theme(strip.placement = "outside", strip.text = ggplot2::element_text(size = 11))
}

lifted_breaks <- function(limits) {
  if (limits[1L] < count_lift / 2) {
    return(pretty(limits))
  }
  count_lift + log10(grDevices::axisTicks(limits - count_lift, log = TRUE))
}

lifted_labels <- function(breaks) {
  count_labels(ifelse(breaks < count_lift / 2, breaks, signif(10^(breaks - count_lift), 3L)))
}

plot_fit_maps <- function(cells, labels, folded, title) {
  residuals <- cells[cells$panel == "Residual", ]
  counts <- cells[cells$panel != "Residual" & cells$value > 0, ]
  # Residuals fill their tiles by way of `colour`, which gives them a scale of their own.
  plot <- cell_map(counts, labels, folded) +
    ggplot2::geom_tile(
      ggplot2::aes(colour = .data$value, fill = ggplot2::after_scale(.data$colour)), residuals,
      width = 1, height = 1, linewidth = 0
    ) +
    scale_signed(
      sub(" ", "\n", title),
      limits = residual_limits(residuals$value), oob = clamp_to, aesthetics = "colour",
      guide = ggplot2::guide_colourbar(order = 2L, barheight = 4.5)
    )
  if (nrow(counts)) {
    highest <- max(counts$value)
    lowest <- max(min(counts$value), min(0.1, highest / 1e3))
    plot <- plot + scale_amount(
      "Sites",
      log = TRUE, labels = count_labels, limits = c(lowest, highest), oob = clamp_to,
      guide = ggplot2::guide_colourbar(order = 1L, barheight = 4.5)
    )
  }
  if (length(labels) == 2L) {
    return(plot + ggplot2::facet_wrap("panel"))
  }
  titles <- \(facets) list(paste0(facets$panel, "\n", facets$view))
  plot + ggplot2::facet_wrap(c("view", "panel"), ncol = 3L, scales = "free", labeller = titles)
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
      bins = min(max(round(2 * sqrt(nrow(cells))), 12L), 60L), fill = group_colours(1L),
      colour = "white", linewidth = 0.2
    ) +
    ggplot2::geom_line(ggplot2::aes(y = .data$density), curve, linewidth = 0.7) +
    ggplot2::labs(x = title, y = "Density") +
    theme_demefit()
}
