# The arrows between the tubes of a history: descent, migration and pulses.

# Adds to `flows` (`from`, `to`, `time`) the `x` and `xend` of a line between the facing walls.
between_walls <- function(flows, layout) {
  wall <- function(names, side) {
    unname(layout$centres[names] + side * sizes_at(layout$graph, names, flows$time) / 2)
  }
  side <- sign(layout$centres[flows$to] - layout$centres[flows$from])
  flows$x <- wall(flows$from, side)
  flows$xend <- wall(flows$to, -side)
  # A tube that starts under its ancestor needs no line.
  flows <- flows[side * (flows$xend - flows$x) > 0, ]
  flows$time <- layout$axis$clamp(flows$time)
  flows$population <- flows$from
  flows
}

# The pieces of each `line` of the `flows`, in order, that keep clear of the tubes between its ends.
# The `last` piece has the head.
open_pieces <- function(flows, layout) {
  names <- names(layout$centres)
  times <- rep(flows$time * (1 + 1e-9), each = length(names))
  half <- sizes_at(layout$graph, rep(names, nrow(flows)), times) / 2 + 0.008 * diff(layout$edges)
  dim(half) <- c(length(names), nrow(flows))
  stops <- lapply(seq_len(nrow(flows)), function(i) {
    ends <- c(flows$x[i], flows$xend[i])
    passed <- layout$centres > min(ends) & layout$centres < max(ends) & !is.na(half[, i])
    walls <- layout$centres[passed] + half[passed, i] %o% c(-1, 1)
    sort(c(ends, clamp_to(walls, range(ends))), decreasing = ends[1L] > ends[2L])
  })
  line <- rep(seq_along(stops), lengths(stops) / 2)
  pieces <- flows[line, ]
  stops <- matrix(as.double(unlist(stops)), 2L)
  pieces[c("x", "xend", "line")] <- list(stops[1L, ], stops[2L, ], line)
  pieces$last <- !duplicated(line, fromLast = TRUE)
  pieces
}

# Lines in `pieces`, with heads that are so many `points` long. Those that go `both` ways have two.
arrow_layers <- function(pieces, points, linetype = "solid", both = FALSE, ...) {
  heads <- pieces[pieces$last, ]
  backward <- pieces[both & !duplicated(pieces$line), ]
  backward[c("x", "xend")] <- backward[c("xend", "x")]
  heads <- rbind(heads, backward)
  heads$x <- heads$xend + 0.01 * (heads$x - heads$xend)
  level <- ggplot2::aes(xend = .data$xend, yend = .data$time)
  head <- ggplot2::arrow(angle = 22, length = ggplot2::unit(points, "pt"), type = "closed")
  list(
    ggplot2::geom_segment(level, pieces, linetype = linetype, ...),
    ggplot2::geom_segment(level, heads, arrow = head, ...)
  )
}

# The `label` of each line, over the longest of its `pieces`. A second row goes under it.
arrow_labels <- function(pieces) {
  pieces <- pieces[order(-abs(pieces$xend - pieces$x)), ]
  pieces <- pieces[!duplicated(pieces$line) & !is.na(pieces$label), ]
  pieces$x <- (pieces$x + pieces$xend) / 2
  pieces$vjust <- ifelse(grepl("\n", pieces$label), 0.5, -0.4)
  ggplot2::geom_text(
    ggplot2::aes(label = .data$label, vjust = .data$vjust), pieces,
    colour = "grey15", size = 0.9 * text_size, lineheight = 1.15, check_overlap = TRUE
  )
}

share_pieces <- function(links, layout) {
  links$label <- ifelse(links$share < 1, sprintf("%s%%", signif(100 * links$share, 2L)), NA)
  open_pieces(between_walls(links, layout), layout)
}

ancestry_layers <- function(layout) {
  links <- ancestry_links(layout$graph)
  if (nrow(links) == 0L) {
    return(NULL)
  }
  pieces <- share_pieces(links, layout)
  c(arrow_layers(pieces, 4, colour = "grey30", linewidth = 0.6), arrow_labels(pieces))
}

pulse_layers <- function(layout) {
  pulses <- lapply(layout$graph$pulses, \(pulse) c(pulse, to = pulse$dest))
  if (length(pulses) == 0L) {
    return(NULL)
  }
  pieces <- share_pieces(ancestry_table(pulses), layout)
  c(arrow_layers(pieces, 4, "22", linewidth = 0.5), arrow_labels(pieces))
}

flowing <- function(graph) Filter(\(migration) migration$rate > 0, graph$migrations)

# A row for each flow, or for each pair of them that is the same `both` ways. Its `label` has its
# rate, with any interval among the `limits`.
migration_table <- function(layout, limits) {
  fields <- c(from = "source", to = "dest", start = "start_time", end = "end_time", rate = "rate")
  flows <- stats::setNames(stack_records(flowing(layout$graph), fields), names(fields))
  rate <- \(x) rate_labels(x * if (layout$axis$scaled) 2 else 1)
  flows$label <- rate(flows$rate)
  for (i in seq_len(NROW(limits))) {
    own <- flows$from == limits$from[i] & flows$to == limits$to[i] &
      abs(flows$end - limits$time[i]) <= 1e-6 * layout$axis$top
    bracket <- sprintf("\n(%s to %s)", rate(limits$lower[i]), rate(limits$upper[i]))
    flows$label[own] <- paste0(rate(flows$rate[own]), bracket)
  }
  key <- \(from, to) Map(list, from, to, flows$start, flows$end, flows$label)
  mirror <- match(key(flows$from, flows$to), key(flows$to, flows$from))
  flows$both <- !is.na(mirror)
  flows[!flows$both | mirror > seq_along(mirror), ]
}

rate_labels <- function(rates) {
  small <- sub("e-0", "e-", sprintf("%.1e", rates))
  ifelse(rates > 0 & rates < 0.01, small, as.character(signif(rates, 2L)))
}

# Up to three arrows for each flow, staggered so that those of different flows seldom meet.
migration_layers <- function(layout, limits = NULL) {
  if (length(flowing(layout$graph)) == 0L) {
    return(NULL)
  }
  flows <- migration_table(layout, limits)
  axis <- layout$axis
  start <- axis$clamp(flows$start)
  end <- axis$clamp(flows$end)
  shown <- if (axis$log) log else identity
  height <- (shown(start) - shown(end)) / (shown(axis$top) - shown(axis$bottom))
  period <- match(paste(start, end), paste(start, end))
  company <- tabulate(period)[period]
  place <- stats::ave(period, period, FUN = seq_along)
  count <- pmax(pmin(floor(6 * height / company), 3), 1)
  i <- rep(seq_along(count), count)
  shift <- 0.4 * ((0.618 * (period - 1) + 0.5) %% 1 - 0.5)
  fraction <- ((sequence(count) - 1) * company[i] + (place + shift)[i]) / (count * company + 1)[i]
  arrows <- flows[i, ]
  arrows$time <- axis$at(0.92 * fraction, start[i], end[i])
  arrows$label[sequence(count) != ceiling(count[i] / 2)] <- NA
  pieces <- open_pieces(between_walls(arrows[height[i] > 0, ], layout), layout)
  pieces$population[pieces$both] <- NA
  c(arrow_layers(pieces, 3.5, both = pieces$both, linewidth = 0.3), arrow_labels(pieces))
}
