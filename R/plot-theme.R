# The look that every plot shares. All colours can be told apart by colour-blind readers.

theme_demefit <- function() {
  ggplot2::theme_bw(base_size = 11) +
    ggplot2::theme(
      panel.grid.minor = ggplot2::element_blank(),
      panel.grid.major = ggplot2::element_line(colour = "grey93", linewidth = 0.3),
      panel.border = ggplot2::element_rect(colour = "grey60", fill = NA),
      axis.ticks = ggplot2::element_line(colour = "grey60"),
      strip.background = ggplot2::element_blank(),
      strip.text = ggplot2::element_text(size = ggplot2::rel(0.95)),
      plot.title.position = "plot",
      plot.caption = ggplot2::element_text(colour = "grey35", hjust = 0)
    )
}

# Okabe and Ito's colours, strongest on white first; viridis when there are too few of them.
group_colours <- function(n) {
  colours <- c(
    "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442"
  )
  if (n <= length(colours)) colours[seq_len(n)] else grDevices::hcl.colors(n, "viridis")
}

# For groups, such as populations.
scale_groups <- function(..., aesthetics = c("colour", "fill")) {
  # ggplot2 3.4 needs a scale name, and later releases warn of one.
  name <- if (utils::packageVersion("ggplot2") < "3.5.0") list(scale_name = "groups")
  rlang::exec(ggplot2::discrete_scale, aesthetics, !!!name, palette = group_colours, ...)
}

# Puts the legends inside the plot, centred at these shares of its width and height.
legend_at <- function(x, y) {
  # ggplot2 3.5 gave such places an element of their own.
  if (utils::packageVersion("ggplot2") < "3.5.0") {
    return(ggplot2::theme(legend.position = c(x, y)))
  }
  ggplot2::theme(legend.position = "inside", legend.position.inside = c(x, y))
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
  replace(vapply(breaks, format, "", big.mark = ",", scientific = 3L), is.na(breaks), NA)
}

# Facets share one scale. So that some can be logarithmic, their logarithms are lifted clear of any
# plain value, and labelled back.
log_lift <- 1e9

lifted_breaks <- function(limits) {
  if (limits[1L] < log_lift / 2) {
    return(pretty(limits, 4L))
  }
  limits <- limits - log_lift
  if (diff(limits) > 2.5) {
    return(log_lift + seq(ceiling(limits[1L]), limits[2L], by = ceiling(diff(limits) / 4)))
  }
  log_lift + log10(grDevices::axisTicks(limits, log = TRUE))
}

lifted_labels <- function(breaks) {
  values <- ifelse(breaks < log_lift / 2, breaks, signif(10^(breaks - log_lift), 3L))
  if (any(values >= 1e6, na.rm = TRUE)) format(values, scientific = TRUE) else count_labels(values)
}

# Names on lines of about `width` characters, broken at spaces and after underscores or hyphens.
wrap_names <- function(names, width) {
  gsub(sprintf("(?=[^\n]{%d})(.{1,%d}[ _-])", width + 1L, width), "\\1\n", names, perl = TRUE)
}
