# A graph drawn as tubes through time.

# `limits` is NULL, or from history_limits() with a `note` on what they are.
plot_tubes <- function(graph, axis, limits = NULL) {
  outlines <- graph_outlines(graph, axis)
  widths <- vapply(split(outlines$size, outlines$population), max, 0)
  centres <- with_room_for_rates(tube_centres(graph, widths), graph, widths, NROW(limits$rates) > 0)
  layout <- list(graph = graph, axis = axis, widths = widths, centres = centres)
  layout$edges <- range(layout$centres + widths / 2, layout$centres - widths / 2)
  sides <- rbind(outlines, outlines[rev(seq_len(nrow(outlines))), ])
  half <- c(-outlines$size, rev(outlines$size)) / 2
  sides$x <- layout$centres[as.integer(sides$population)] + half
  living <- vapply(graph$demes, deme_end, 0) == 0
  time_scale <- if (axis$log) ggplot2::scale_y_log10 else ggplot2::scale_y_continuous
  ggplot2::ggplot(mapping = ggplot2::aes(.data$x, .data$time, colour = .data$population)) +
    ggplot2::geom_polygon(
      ggplot2::aes(fill = .data$population), sides,
      alpha = 0.4, linewidth = 0.4
    ) +
    ancestry_layers(layout) +
    migration_layers(layout, limits$rates) +
    pulse_layers(layout) +
    sample_layers(layout) +
    name_layers(layout, graph$demes[!living]) +
    size_bars(layout, limits$sizes) +
    date_bars(layout, limits$dates) +
    living_names(layout, living) +
    time_scale(labels = count_labels, expand = c(0, 0)) +
    scale_demes(graph) +
    ggplot2::coord_cartesian(clip = "off") +
    ggplot2::labs(x = NULL, y = axis$title) +
    tubes_caption(layout, limits) +
    theme_demefit() +
    ggplot2::theme(
      panel.border = ggplot2::element_blank(), panel.grid.major.x = ggplot2::element_blank(),
      axis.line.y = ggplot2::element_line(colour = "grey60"),
      axis.ticks.x = ggplot2::element_blank(),
      axis.text.x = ggplot2::element_text(colour = "grey10")
    )
}

size_labels <- function(sizes) vapply(signif(sizes, 3L), format_count, "")

tubes_caption <- function(layout, limits) {
  scaled <- layout$axis$scaled
  add_caption(
    "Widths are effective sizes",
    if (scaled) "relative to the ancestral N," else "in individuals,",
    sprintf("up to %s. Present sizes follow the names.", size_labels(max(layout$widths))),
    if (length(flowing(layout$graph))) {
      c("Migration rates are", if (scaled) "2Nm." else "fractions replaced in each generation.")
    },
    if (!is.null(limits)) c("Bars", if (nrow(limits$rates)) "and brackets", "are", limits$note)
  )
}

# The names and sizes of the `living` under their tubes. Until they do not meet, they are wrapped,
# then some are lowered to a second row at the end of a line, and then all are turned.
living_names <- function(layout, living) {
  centres <- sort(layout$centres[living])
  sizes <- size_labels(sizes_at(layout$graph, names(centres), numeric(length(centres))))
  per_character <- 1.15 * diff(layout$edges) / panel_characters
  scale <- function(labels, reach, angle = NULL) {
    ggplot2::scale_x_continuous(
      limits = \(drawn) range(drawn, centres - reach, centres + reach),
      breaks = unname(centres), labels = labels, guide = ggplot2::guide_axis(angle = angle),
      expand = ggplot2::expansion(if (length(living) == 1L) 0.3 else 0.02)
    )
  }
  for (rows in 1:2) {
    room <- min(diff(centres, rows) / per_character, 40)
    labels <- paste(wrap_names(names(centres), max(floor(room), 8)), sizes, sep = "\n")
    reach <- longest_line(labels) / 2 * per_character
    meet <- \(lag) utils::head(centres + reach, -lag) > utils::tail(centres - reach, -lag)
    if (!any(meet(rows))) {
      lowered <- Reduce(\(before, meets) meets && !before, meet(1L), FALSE, accumulate = TRUE)
      depth <- max(lengths(strsplit(labels, "\n", fixed = TRUE)), 0L)
      return(scale(sprintf("%s%s", strrep("|\n", depth * lowered), labels), reach))
    }
  }
  scale(sprintf("%s (%s)", names(centres), sizes), 0, angle = 60)
}

# Bars across the right wall of each tube, for where it could be. One that is cut short has a point.
size_bars <- function(layout, sizes) {
  if (!NROW(sizes)) {
    return(NULL)
  }
  most <- layout$widths[sizes$population] + 0.5 * max(layout$widths)
  sizes$x <- layout$centres[sizes$population] + sizes$lower / 2
  sizes$xend <- layout$centres[sizes$population] + pmin(sizes$upper, most) / 2
  sizes$yend <- sizes$time
  limit_bars(sizes, FALSE, sizes$upper > most)
}

# Bars beside the time axis, in as few columns as keep them apart.
date_bars <- function(layout, dates) {
  if (!NROW(dates)) {
    return(NULL)
  }
  dates <- dates[order(dates$lower), ]
  column <- integer(nrow(dates))
  for (i in seq_along(column)) {
    column[i] <- setdiff(seq_len(i), column[dates$upper >= dates$lower[i]])[1L]
  }
  axis <- layout$axis
  dates$x <- dates$xend <- layout$edges[1L] - 0.02 * diff(layout$edges) * (column + 2)
  dates[c("time", "yend")] <- lapply(dates[c("lower", "upper")], axis$clamp)
  c(limit_bars(dates, dates$lower < axis$bottom, dates$upper > axis$top), list(ggplot2::geom_point(
    ggplot2::aes(y = axis$clamp(.data$estimate)), dates,
    colour = "grey15", size = 1.1
  )))
}

# Bars with a cap at each end, or a point where they go `below` or `above` what is drawn.
limit_bars <- function(bars, below, above) {
  bars <- bars[c("x", "xend", "time", "yend")]
  bars <- rbind(bars, stats::setNames(bars, c("xend", "x", "yend", "time")))
  open <- c(above, rep_len(below, length(above)))
  lapply(unique(open), function(is_open) {
    ggplot2::geom_segment(
      ggplot2::aes(xend = .data$xend, yend = .data$yend), bars[open == is_open, ],
      colour = "grey15", linewidth = 0.35,
      arrow = ggplot2::arrow(if (is_open) 25 else 90, ggplot2::unit(2 + 2 * is_open, "pt"))
    )
  })
}

# Each deme gets a strip that holds it and all its descendants, so no tubes overlap. Those that
# succeed it lie under it, and those that bud from it lie to its right, the youngest nearest.
tube_centres <- function(graph, widths) {
  demes <- graph$demes
  ancestors <- lapply(demes, `[[`, "ancestors")
  child <- factor(rep(seq_along(demes), lengths(ancestors)), seq_along(demes))
  parent <- vapply(split(match(unlist(ancestors), names(demes)), child), min, 0, Inf)
  start <- field_of(demes, "start_time")
  succeeds <- start == vapply(demes, deme_end, 0)[parent]
  children <- split(order(start), factor(parent[order(start)], seq_along(demes)))
  core <- strip <- widths + 0.4 * max(widths)
  for (i in rev(seq_along(demes))) {
    own <- children[[i]]
    core[i] <- max(core[i], sum(strip[own[succeeds[own]]]))
    strip[i] <- core[i] + sum(strip[own[!succeeds[own]]])
  }
  left <- numeric(length(demes))
  side_by_side <- function(members, from) from + cumsum(strip[members]) - strip[members]
  left[parent == Inf] <- side_by_side(which(parent == Inf), 0)
  for (i in seq_along(demes)) {
    own <- children[[i]]
    below <- own[succeeds[own]]
    left[below] <- side_by_side(below, left[i] + (core[i] - sum(strip[below])) / 2)
    left[setdiff(own, below)] <- side_by_side(setdiff(own, below), left[i] + core[i])
  }
  left + core / 2
}

# Stretches the `centres` between the ends of each flow, where its rate is written, and further if
# that has an interval in `brackets`. No two tubes come closer.
with_room_for_rates <- function(centres, graph, widths, brackets) {
  pairs <- unique(lapply(flowing(graph), \(flow) sort(c(flow$source, flow$dest))))
  span <- diff(range(centres + widths / 2, centres - widths / 2))
  wanted <- min(span, 4 * max(widths)) * (if (brackets) 0.6 else 0.3) / sqrt(length(pairs))
  for (pair in pairs) {
    ends <- range(centres[pair])
    short <- wanted - (diff(ends) - mean(widths[pair]))
    if (short > 0 && diff(ends) > 0) {
      centres <- centres + short * clamp_to((centres - ends[1L]) / diff(ends), 0:1)
    }
  }
  centres
}

sample_layers <- function(layout) {
  if (length(layout$graph$samples) == 0L) {
    return(NULL)
  }
  samples <- stack_records(layout$graph$samples, c("name", "source", "time"))
  samples$x <- layout$centres[samples$source]
  samples$time <- layout$axis$clamp(samples$time)
  list(
    ggplot2::geom_point(data = samples, colour = "grey10", size = 1.4),
    ggplot2::geom_text(
      ggplot2::aes(label = .data$name), samples,
      colour = "grey10", size = text_size, vjust = -0.9
    )
  )
}

# A name goes inside its tube or, where that is too narrow, to its left. It goes to the right if the
# tube exchanges migrants on its left.
name_layers <- function(layout, demes) {
  name <- field_of(demes, "name", "")
  label <- wrap_names(name, 12L)
  reach <- longest_line(label) * diff(layout$edges) / panel_characters
  right_end <- \(flow) names(which.max(layout$centres[c(flow$source, flow$dest)]))
  rightmost <- vapply(flowing(layout$graph), right_end, "")
  side <- (layout$widths[name] < reach) * ifelse(name %in% rightmost, 1, -1)
  x <- layout$centres[name] + side * (layout$widths[name] / 2 + 0.015 * diff(layout$edges))
  labels <- list2DF(list(
    label = label, x = x, end = x + side * reach, hjust = (1 - side) / 2,
    time = layout$axis$at(0.5, field_of(demes, "start_time"), vapply(demes, deme_end, 0))
  ))
  list(
    ggplot2::geom_blank(ggplot2::aes(.data$end, .data$time), labels, inherit.aes = FALSE),
    ggplot2::geom_text(ggplot2::aes(label = .data$label, hjust = .data$hjust), labels,
      colour = "grey10", size = text_size, lineheight = 0.9
    )
  )
}
