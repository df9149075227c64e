# The fitted history, with its intervals, in physical units where the fit has them.

plot_history <- function(fit, type, level, log_time, call) {
  check_flag(log_time, null = TRUE, call = call)
  model <- history_model(fit$model, call)
  graph <- model_graph(model, fit$params, fit_reference_size(fit), fit$generation_time)
  axis <- time_axis(graph, log_time)
  if (is.null(level)) {
    return(if (type == "history") plot_tubes(graph, axis) else plot_sizes(graph, axis))
  }
  intervals <- fit_intervals(open_fit(fit, call = call), level, call = call)
  note <- paste("under this model,", linkage_note(!is.null(intervals$errors$noise)))
  note <- paste0(100 * level, "% intervals ", note)
  if (type == "history") {
    limits <- history_limits(intervals, graph, axis)
    axis <- time_axis(graph, log_time, limits$dates$upper)
    return(plot_tubes(graph, axis, c(limits, note = note)))
  }
  plot_sizes(graph, axis, size_bands(intervals, graph, axis)) +
    add_caption("Bands are pointwise", note)
}

linkage_note <- function(linked) if (linked) "allowing for linkage." else "assuming unlinked sites."

# Formulas for a scaled size of 1 (the `reference`) and a scaled time of 1 (the `unit`) in the
# graph's units, and a function that gives the `limits` of formula rows.
graph_formulas <- function(intervals, graph) {
  fit <- intervals$fit
  reference <- fit_reference(fit) %||% own_reference(fit$model) %||% 1
  list(
    reference = reference, unit = bquote(.(2 * graph$generation_time) * .(reference)),
    limits = \(rows) quantity_table(intervals, formula_quantities(fit$model, rows))
  )
}

product_rows <- function(factors, by) {
  lapply(factors, \(factor) formula_row("", bquote(.(factor) * .(by)), "", ""))
}

# The `estimate`, `lower` and `upper` limits of what a drawing of tubes shows: the `dates` of
# events, the `rates` of flows (`from`, `to`, until a `time`), and the `sizes` (of a `population`,
# at a `time` late in each epoch).
history_limits <- function(intervals, graph, axis) {
  fit <- intervals$fit
  scale <- graph_formulas(intervals, graph)
  scaled <- \(formulas) c(model_values(fit$model, formulas, repeat_point(fit$values)))
  unit <- scaled(list(scale$unit))
  epochs <- model_size_epochs(fit$model, fit$params)
  ends <- lapply(c("time", "until"), \(field) unit * scaled(lapply(epochs, `[[`, field)))
  sizes <- data.frame(
    population = field_of(epochs, "population", ""), time = axis$at(0.9, ends[[1L]], ends[[2L]])
  )
  size_rows <- Map(function(epoch, time, start, end) {
    share <- (time - end) / (start - end)
    back <- if (start < Inf) bquote(.(share) * (.(epoch$time) - .(epoch$until))) else 1e-6
    formula_row("", scale$reference, "", "", epoch$population, bquote(.(epoch$until) + .(back)))
  }, epochs, sizes$time, ends[[1L]], ends[[2L]])
  lasting <- axis$clamp(ends[[1L]]) > axis$clamp(ends[[2L]])
  flows <- Filter(\(value) value$kind == "rate", stated_values(fit$model))
  rates <- data.frame(
    from = field_of(flows, "from", ""), to = field_of(flows, "to", ""),
    time = unit * scaled(lapply(flows, `[[`, "until"))
  )
  dates <- unique(lapply(fit$model$events, `[[`, "time"))
  dates <- dates[lengths(dates) > 0L]
  dates <- dates[is.finite(log(scaled(dates)))]
  rows <- list(
    sizes = size_rows[lasting], dates = product_rows(dates, scale$unit),
    rates = product_rows(lapply(flows, `[[`, "scaled"), bquote(0.5 / .(scale$reference)))
  )
  limits <- scale$limits(join_lists(rows))[c("estimate", "conf.low", "conf.high")]
  names(limits) <- c("estimate", "lower", "upper")
  limits <- split(limits, factor(rep(names(rows), lengths(rows)), names(rows)))
  limits$sizes <- cbind(sizes[lasting, ], limits$sizes)
  limits$rates <- cbind(rates, limits$rates)
  # What lasts through several epochs is drawn once.
  same <- cbind(limits$sizes["population"], signif(limits$sizes[c("lower", "upper")], 3L))
  limits$sizes <- limits$sizes[!duplicated(same, fromLast = TRUE), ]
  lapply(limits, \(part) unique(part[which(part$upper > part$lower), ]))
}

# The limits of each population's size through its fitted life, in the graph's units.
size_bands <- function(intervals, graph, axis) {
  fit <- intervals$fit
  scale <- graph_formulas(intervals, graph)
  epochs <- model_size_epochs(fit$model, fit$params)
  populations <- field_of(epochs, "population", "")
  dates <- product_rows(lapply(epochs, `[[`, "until"), scale$unit)
  doubt <- scale$limits(dates)
  # Bands step at a sudden change, and at the limits of its date.
  steps <- c(doubt$estimate %o% c(1 - 1e-5, 1 + 1e-5), doubt$conf.low %o% c(0.98, 1.001))
  steps <- axis$clamp(c(steps, doubt$conf.high %o% c(0.999, 1.02)))
  curves <- function(count) {
    times <- c(axis$at(seq(0, 1, length.out = count), axis$bottom, axis$top), steps)
    curves <- stats::na.omit(graph_curves(graph, sort(unique(times))))
    curves[curves$population %in% populations, ]
  }
  knots <- curves(9L)
  size_rows <- function(curves) {
    Map(function(population, time) {
      time <- within_life(epochs, population, bquote(.(time) / .(scale$unit)))
      formula_row("", scale$reference, "", "", population, time)
    }, as.character(curves$population), curves$time)
  }
  sizes <- size_rows(knots)
  # The dates' own limits are points on the other side of each change.
  limits <- scale$limits(c(sizes, dates))
  knots[c("lower", "upper")] <- limits[seq_along(sizes), c("conf.low", "conf.high")]
  for (i in which(duplicated(populations, fromLast = TRUE))) {
    after <- epochs[-seq_len(i)][[match(populations[i], populations[-seq_len(i)])]]
    if (identical(epochs[[i]]$to, after$from)) next
    sides <- scale$limits(lapply(c(1 + 1e-5, 1 - 1e-5), function(side) {
      time <- bquote(.(epochs[[i]]$until) * .(side))
      formula_row("", scale$reference, "", "", populations[i], time)
    }))
    knots <- span_change(knots, populations[i], doubt[i, ], sides)
  }
  bands <- curves(200L)
  parts <- \(x) split(x, as.character(x$population))
  bands <- do.call(rbind, unname(Map(between_knots, parts(knots), parts(bands))))
  if (!intervals$irregular) {
    return(bands)
  }
  bands <- take_in_pool(bands, intervals, formula_quantities(fit$model, size_rows(bands)))
  do.call(rbind, unname(lapply(parts(bands), without_notches)))
}

# A brief, extreme epoch that the data allow at one time they allow at others, though no search went
# there. It shows as a limit that peaks far beyond every fitted size, away from the band's ends. All
# such limits are then joined, which can only widen the band.
without_notches <- function(band) {
  fill <- function(limit, size) {
    extreme <- limit * (limit > 2 * max(size))
    around <- \(x, running, join) join(running(x), rev(running(rev(x))))
    peaked <- any(extreme > 1.5 * around(limit, cummin, pmax), na.rm = TRUE)
    pmax(limit, peaked * around(extreme, cummax, pmin), na.rm = TRUE)
  }
  band$lower <- 1 / fill(1 / band$lower, 1 / band$size)
  band$upper <- fill(band$upper, band$size)
  band
}

# Another branch can stand out between two knots, so the bands take in every history that is known
# not to be ruled out.
take_in_pool <- function(bands, intervals, sizes) {
  inside <- intervals$pool$z[, intervals$pool$root <= min(intervals$known$set$target), drop = FALSE]
  points <- space_points(intervals$fit$objective, intervals$errors$space, inside)
  limits <- row_ranges(cbind(bands$lower, bands$upper, all_quantities(sizes, points)))
  bands[c("lower", "upper")] <- list(limits[, 1L], limits[, 2L])
  bands
}

# The nearest to `time` at which a population lives. Its size has a meaning at any values, then,
# and one that never changes has the interval that tables give it.
within_life <- function(epochs, population, time) {
  own <- Filter(\(event) event$population == population, epochs)
  ends <- \(fun, field) as.call(c(fun, lapply(own, `[[`, field)))
  time <- bquote(min(.(time), .(ends(quote(max), "time")) * .(1 - 1e-12)))
  bquote(max(.(time), .(ends(quote(min), "until")) * .(1 + 1e-12)))
}

# No slope leads across a sudden change. So within the interval of its `date`, the knots take in
# those of the sizes on both `sides`, unless one is so wide that it belongs to another maximum.
span_change <- function(knots, population, date, sides) {
  rows <- knots$population == population & knots$time >= date$conf.low &
    knots$time <= date$conf.high & isTRUE(all(sides$conf.high < 7 * sides$conf.low))
  knots$lower[rows] <- pmin(knots$lower[rows], min(sides$conf.low))
  knots$upper[rows] <- pmax(knots$upper[rows], max(sides$conf.high))
  knots
}

# Between knots, each limit's ratio to the fitted size changes smoothly.
between_knots <- function(knots, band) {
  for (limit in c("lower", "upper")) {
    ratios <- log(knots[[limit]] / knots$size)
    if (nrow(knots) > 1L) ratios <- stats::approx(knots$time, ratios, band$time, rule = 2L)$y
    band[[limit]] <- band$size * exp(ratios)
  }
  band
}
