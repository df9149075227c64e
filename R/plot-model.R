#' Plot a model's history
#'
#' Draws each population as a tube whose width is its size, with time running down to the present,
#' or draws size against time. Thick arrows join ancestors to descendants, thin ones are migration,
#' and dashed ones are pulses. Arrows point the way that migrants go, and pass under the populations
#' between. They have their source's colour, or are grey with two heads where the rate is the same
#' both ways. One arrow of each flow has its rate, and each living population's present size follows
#' its name. [autoplot.demefit_fit()] has advice on figures for a paper.
#'
#' @param object,x A model from [demography()], [builtin_model()], [read_demes()] or
#'   [read_fastsimcoal()].
#' @param params A named numeric vector of parameters. Those left out take their default starts.
#' @param type `"history"` for tubes, or `"sizes"` for size against time.
#' @param reference_size The ancestral size in individuals, to draw in physical units. A model from
#'   a file has its own.
#' @param generation_time Years per generation, to draw time in years. It needs a reference size.
#' @param log_time `TRUE` or `FALSE` for a logarithmic time axis. `NULL` uses one when the oldest
#'   event is over 15 times as old as the youngest.
#' @param ... Passed from `plot()` to `autoplot()`, and otherwise empty.
#' @return A ggplot. `plot()` also draws it.
#' @examples
#' model <- read_demes(system.file("extdata", "simulated_history.yaml", package = "demefit"))
#' autoplot(model)
#' autoplot(builtin_model("bottlegrowth"), c(nuB = 0.2, nuF = 5, T = 0.3), type = "sizes")
#' @export
autoplot.demefit_model <- function(object, params = NULL, type = "history", reference_size = NULL,
                                   generation_time = NULL, log_time = NULL, ...) {
  call <- environment()
  object <- open_model(object)
  rlang::check_dots_empty()
  check_choice(type, c("history", "sizes"))
  check_number(reference_size, above = 0, null = TRUE)
  check_number(generation_time, above = 0, null = TRUE)
  check_flag(log_time, null = TRUE)
  if (!is.null(generation_time) && is.null(reference_size %||% own_reference(object))) {
    abort("{.arg generation_time} needs a {.arg reference_size}.", "units")
  }
  values <- history_parameters(object, params, TRUE, call)
  graph <- model_graph(object, values, reference_size, generation_time)
  if (!is.null(object$graph) && length(params) > 0L) check_document(graph_document(graph), call)
  axis <- time_axis(graph, log_time)
  plot <- if (type == "history") plot_tubes(graph, axis) else plot_sizes(graph, axis)
  guessed <- if (is.null(object$graph)) setdiff(names(values), names(params))
  if (length(guessed) == 0L) {
    return(plot)
  }
  plot + ggplot2::labs(subtitle = paste("At default starts for", toString(guessed, width = 40L)))
}

#' @rdname autoplot.demefit_model
#' @export
plot.demefit_model <- function(x, ...) print(autoplot(x, ...))

# The span of time to draw, from `bottom` to `top`. `at()` gives the times at fractions of the way
# from one time to another, as the axis shows them. It stretches up to twofold for `older` times.
time_axis <- function(graph, log_time, older = NULL) {
  unit <- graph_time_unit(graph)
  times <- graph_times(graph)
  times <- times[times > 1000 * instant * unit]
  if (length(times) == 0L) times <- unit
  log_time <- log_time %||% (max(times) > 15 * min(times))
  bottom <- if (log_time) min(times) / 3 else 0
  top <- max(times) * if (log_time) (max(times) / bottom)^0.12 else 1.2
  top <- max(top, pmin(1.03 * older, 2 * top))
  clamp <- function(time) pmin(pmax(time, bottom), top)
  at <- function(fraction, from, to) {
    from <- clamp(from)
    to <- clamp(to)
    if (log_time) from * (to / from)^fraction else from + (to - from) * fraction
  }
  scaled <- graph$time_units == scaled_time_units
  units <- graph$time_units
  list(
    log = log_time, bottom = bottom, top = top, clamp = clamp, at = at, scaled = scaled,
    title = if (scaled) {
      quote("Time ago (" * 2 * N[ref] ~ "generations)")
    } else {
      paste0(toupper(substring(units, 1L, 1L)), substring(units, 2L), " ago")
    }
  )
}

# The scales, titles and theme of size against time.
size_axes <- function(axis) {
  time_scale <- if (axis$log) ggplot2::scale_x_log10 else ggplot2::scale_x_continuous
  size <- if (axis$scaled) quote("Effective size" / N[ref]) else "Effective size (individuals)"
  list(
    time_scale(
      labels = count_labels, expand = c(0, 0), guide = ggplot2::guide_axis(check.overlap = TRUE)
    ),
    ggplot2::scale_y_log10(
      breaks = size_breaks, labels = count_labels, expand = ggplot2::expansion(0.08)
    ),
    ggplot2::labs(x = axis$title, y = size), theme_demefit(),
    ggplot2::theme(plot.margin = ggplot2::margin(5, 18, 5, 5))
  )
}

size_breaks <- function(limits) {
  if (limits[2L] < 3 * limits[1L]) pretty(limits) else grDevices::axisTicks(log10(limits), TRUE)
}

# A deme's size from its start to its end, with two points at each sudden change.
deme_outline <- function(deme, axis) {
  starts <- unlist(epoch_starts(deme))
  pieces <- Map(function(epoch, start) {
    steps <- if (epoch$size_function == "constant") 2L else 60L
    time <- axis$at(seq(0, 1, length.out = steps), start, epoch$end_time)
    alone <- list(start_time = start, epochs = list(epoch))
    rbind(time, size_at(alone, pmin(pmax(time, epoch$end_time), start)))
  }, deme$epochs, starts)
  points <- do.call(cbind, pieces)
  list(population = rep(deme$name, ncol(points)), time = points[1L, ], size = points[2L, ])
}

graph_outlines <- function(graph, axis) {
  outlines <- lapply(graph$demes, deme_outline, axis) |>
    stack_records(c("population", "time", "size"))
  outlines$population <- factor(outlines$population, names(graph$demes))
  outlines
}

# Living populations come first, so that they have the colours that their data have.
scale_demes <- function(graph) {
  names <- names(graph$demes)[order(vapply(graph$demes, deme_end, 0) > 0)]
  each <- \(values) stats::setNames(rep_len(values, length(names)), names)
  list(
    ggplot2::scale_colour_manual(
      values = each(group_colours(length(names))), na.value = "grey30", guide = "none",
      aesthetics = c("colour", "fill")
    ),
    ggplot2::scale_linetype_manual(values = each(c("solid", "51", "21", "5111")), guide = "none")
  )
}

# `bands` has the `lower` and `upper` sizes of each `population` at each `time`.
plot_sizes <- function(graph, axis, bands = NULL) {
  outlines <- graph_outlines(graph, axis)
  first <- outlines[!duplicated(outlines$population), ]
  links <- ancestry_links(graph)
  links$source_size <- sizes_at(graph, links$from, links$time)
  links$time <- axis$clamp(links$time)
  links$size <- first$size[match(links$to, first$population)]
  # A limit that the data do not set would flatten all the rest, and equal sizes have no range.
  shown <- range(outlines$size, bands$lower, bands$upper, na.rm = TRUE)
  shown <- clamp_to(shown, range(outlines$size) * c(1 / 30, 30))
  shown <- range(shown, sqrt(prod(shown)) * c(1 / 1.2, 1.2))
  ggplot2::ggplot(outlines, ggplot2::aes(.data$time, colour = .data$population)) +
    (if (!is.null(bands)) {
      ggplot2::geom_ribbon(
        ggplot2::aes(ymin = .data$lower, ymax = .data$upper, fill = .data$population), bands,
        colour = NA, alpha = 0.2
      )
    }) +
    (if (nrow(links) > 0L) {
      ggplot2::geom_segment(
        ggplot2::aes(y = .data$source_size, xend = .data$time, yend = .data$size), links,
        colour = "grey50", linetype = "dotted", linewidth = 0.3
      )
    }) +
    ggplot2::geom_path(ggplot2::aes(y = .data$size, linetype = .data$population), linewidth = 0.7) +
    (if (length(graph$demes) > 1L) curve_names(outlines, shown, axis)) +
    ggplot2::coord_cartesian(ylim = shown) +
    scale_demes(graph) +
    size_axes(axis)
}

# Each population's name at the recent end of its curve, or the old end if there is no room for it.
# It is above the curve unless another runs there. Names that still meet are moved apart as little
# as will do, on an axis of the sizes that are `shown`.
curve_names <- function(outlines, shown, axis) {
  ends <- outlines[!duplicated(outlines$population, fromLast = TRUE), ]
  room <- pmin(nchar(as.character(ends$population)) / panel_characters + 0.03, 1)
  late <- ends$time > axis$at(room, axis$top, axis$bottom)
  ends[late, ] <- outlines[!duplicated(outlines$population), ][late, ]
  ends$hjust <- as.numeric(late)
  line <- 0.055 * diff(log(shown))
  ends <- lapply(split(ends, signif(ends$time, 6L)), function(ends) {
    ends <- ends[order(ends$size), ]
    below <- c(diff(log(ends$size)) < line, FALSE)
    room <- line * (seq_along(below) + below)
    ends$size <- exp(stats::isoreg(log(ends$size) - room)$yf + room)
    cbind(ends, vjust = ifelse(below, 1.5, -0.5))
  })
  ggplot2::geom_text(
    ggplot2::aes(
      y = .data$size, label = sprintf(" %s ", .data$population), hjust = .data$hjust,
      vjust = .data$vjust
    ), do.call(rbind, ends),
    colour = "grey10", size = text_size
  )
}

# One row for each source of each of `events`, which have `sources`, `proportions`, `to` and `time`.
ancestry_table <- function(events) {
  rows <- lapply(events, function(event) {
    from <- as.character(event$sources)
    list(
      from = from, to = rep(event$to, length(from)), time = rep(event$time, length(from)),
      share = as.double(event$proportions)
    )
  })
  stack_records(rows, c("from", "to", "time", "share"))
}

ancestry_links <- function(graph) {
  ancestry_table(lapply(graph$demes, function(deme) {
    list(
      sources = deme$ancestors, proportions = deme$proportions, to = deme$name,
      time = deme$start_time
    )
  }))
}
