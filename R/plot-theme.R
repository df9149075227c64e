# The look that every plot shares. It is laid out for a journal's column of 3.4 inches, and colour
# is never all that tells two things apart.

theme_demefit <- function() {
  ggplot2::theme_bw(base_size = 9) +
    ggplot2::theme(
      panel.grid.minor = ggplot2::element_blank(),
      panel.grid.major = ggplot2::element_line(colour = "grey93", linewidth = 0.3),
      panel.border = ggplot2::element_rect(colour = "grey60", fill = NA),
      axis.ticks = ggplot2::element_line(colour = "grey60"),
      strip.background = ggplot2::element_blank(), strip.clip = "off", strip.placement = "outside",
      strip.text = ggplot2::element_text(size = ggplot2::rel(0.85), margin = margins(2)),
      legend.title = ggplot2::element_text(size = ggplot2::rel(0.85)),
      legend.background = ggplot2::element_blank(), legend.margin = margins(0),
      legend.key.size = ggplot2::unit(9, "pt"), legend.box.spacing = ggplot2::unit(5, "pt"),
      plot.title.position = "plot", plot.caption.position = "plot",
      plot.subtitle = ggplot2::element_text(size = ggplot2::rel(0.75)),
      plot.caption = ggplot2::element_text(size = ggplot2::rel(0.75), colour = "grey25", hjust = 0),
      plot.margin = ggplot2::margin(5, 10, 5, 5)
    )
}

margins <- function(points) ggplot2::margin(points, points, points, points)

# The size of text inside a panel, in millimetres: about 7 points.
text_size <- 2.4

# About this many characters of it fit across a column, and across a column's panel.
column_characters <- 62
panel_characters <- 50

# Sentences under the plot, on lines that fit a column.
add_caption <- function(...) {
  lines <- strwrap(paste(c(...), collapse = " "), column_characters + 2)
  if (length(c(...))) ggplot2::labs(caption = paste(lines, collapse = "\n"))
}

# Okabe and Ito's colours for colour-blind readers, strongest on white first. Strong colours that
# repeat serve better than many that are alike.
group_colours <- function(n) {
  rep_len(c("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"), n)
}

# Bars are pale, so that black lines show on them.
bar_fill <- "#99C7E0"

# A colour and a shape for the points of each of these `groups`. The first 42 differ.
scale_groups <- function(groups, ...) {
  shapes <- rep_len(c(16L, 2L, 15L, 4L, 1L, 17L, 3L), length(groups))
  colours <- group_colours(length(groups))
  list(
    ggplot2::scale_colour_manual(NULL, values = stats::setNames(colours, groups), ...),
    ggplot2::scale_shape_manual(NULL, values = stats::setNames(shapes, groups), ...)
  )
}

# Puts the legends side by side, with their point `anchor` `at` these shares of the panels' width
# and height.
legend_inside <- function(at, anchor = at) {
  # ggplot2 3.5 gave such places an element of their own.
  place <- if (utils::packageVersion("ggplot2") < "3.5.0") {
    ggplot2::theme(legend.position = at)
  } else {
    ggplot2::theme(legend.position = "inside", legend.position.inside = at)
  }
  place + ggplot2::theme(
    legend.justification = anchor, legend.box = "horizontal", legend.box.just = "top",
    legend.spacing.x = ggplot2::unit(3, "pt")
  )
}

# A panel for each level of the column `by`, under its wrapped name.
facet_names <- function(by, count, ...) {
  columns <- if (count <= 3L) count else ceiling(sqrt(count))
  width <- max(panel_characters %/% columns - 2L, 12L)
  wrapped <- \(names) wrap_names(gsub(", ", ",\n", names, fixed = TRUE), width)
  ggplot2::facet_wrap(by, ncol = columns, labeller = ggplot2::as_labeller(wrapped), ...)
}

# For amounts, such as counts of sites. Missing cells are left blank.
scale_amount <- function(name = ggplot2::waiver(), log = FALSE, ..., aesthetics = "fill") {
  # ggplot2 3.5 renamed `trans`.
  transform <- list(if (log) "log10" else "identity")
  names(transform) <- if (utils::packageVersion("ggplot2") < "3.5.0") "trans" else "transform"
  rlang::exec(
    ggplot2::scale_fill_viridis_c,
    name = name, !!!transform, ..., na.value = "transparent", aesthetics = aesthetics
  )
}

# For signed values, such as residuals: blue below zero and red above, equally strong.
scale_signed <- function(name = ggplot2::waiver(), ..., aesthetics = "fill") {
  ggplot2::scale_fill_gradient2(
    name = name, ..., low = "#2166AC", mid = "grey97", high = "#B2182B",
    na.value = "transparent", aesthetics = aesthetics
  )
}

# Labels for the breaks of an axis, each number in its own best form.
count_labels <- function(breaks) {
  labels <- vapply(breaks, format, "", big.mark = ",", scientific = 3L)
  with_powers(replace(labels, is.na(breaks), NA))
}

# Labels such as "3e-05" become powers of ten.
with_powers <- function(labels) {
  if (!any(grepl("e", labels, fixed = TRUE))) {
    return(labels)
  }
  as.expression(lapply(strsplit(labels, "e", fixed = TRUE), function(parts) {
    if (length(parts) == 1L) {
      return(parts)
    }
    power <- bquote(10^.(as.numeric(parts[2L])))
    if (parts[1L] == "1") power else bquote(.(parts[1L]) %*% .(power))
  }))
}

power_labels <- function(breaks) with_powers(vapply(breaks, format, "", scientific = TRUE))

whole_breaks <- function(limits) {
  breaks <- pretty(limits, 4L)
  breaks[breaks == round(breaks)]
}

clamp_to <- function(values, range) pmin(pmax(values, range[1L]), range[2L])

# Facets share one scale. So that some can be logarithmic, their logarithms are lifted clear of any
# plain value, and labelled back.
log_lift <- 1e9

lifted_breaks <- function(limits) {
  if (limits[1L] < log_lift / 2) {
    few <- pretty(limits, 3L)
    return(if (sum(few >= limits[1L] & few <= limits[2L]) > 1L) few else pretty(limits))
  }
  limits <- limits - log_lift
  if (diff(limits) > 2.5) {
    return(log_lift + seq(ceiling(limits[1L]), limits[2L], by = ceiling(diff(limits) / 4)))
  }
  log_lift + log10(grDevices::axisTicks(limits, log = TRUE))
}

lifted_labels <- function(breaks) {
  values <- ifelse(breaks < log_lift / 2, breaks, signif(10^(breaks - log_lift), 3L))
  if (any(values >= 1e6, na.rm = TRUE)) power_labels(values) else count_labels(values)
}

# Names on lines of about `width` characters, broken at spaces, after punctuation, and between the
# words of camel case.
wrap_names <- function(names, width) {
  gap <- "(?: |(?<=[_.-])(?=[^0-9])|(?<=[a-z])(?=[A-Z][a-z]))"
  gsub(sprintf("(?=.{%d})(.{2,%d})%s", width + 1L, width, gap), "\\1\n", names, perl = TRUE)
}

longest_line <- function(labels) vapply(strsplit(labels, "\n"), \(lines) max(nchar(lines), 0L), 0L)
