# The fitted sizes through time, with pointwise confidence bands.

plot_size_bands <- function(fit, level, log_time, call) {
  check_flag(log_time, null = TRUE, call = call)
  model <- history_model(fit$model, call)
  graph <- model_graph(model, fit$params, fit_reference_size(fit), fit$generation_time)
  axis <- time_axis(graph, log_time)
  intervals <- fit_intervals(open_fit(fit, call = call), level, call = call)
  caption <- paste0(
    "Bands are pointwise ", 100 * level, "% intervals, ",
    if (is.null(intervals$errors$noise)) "assuming unlinked sites." else "allowing for linkage."
  )
  plot_sizes(graph, axis, size_bands(intervals, graph, axis)) + ggplot2::labs(caption = caption)
}

# The limits of each population's size through its fitted life, in the graph's units.
size_bands <- function(intervals, graph, axis) {
  fit <- intervals$fit
  reference <- fit_reference(fit) %||% own_reference(fit$model) %||% 1
  unit <- bquote(.(2 * graph$generation_time) * .(reference))
  limits_of <- \(rows) quantity_table(intervals, formula_quantities(fit$model, rows))
  products <- function(factors, by) {
    lapply(factors, \(factor) formula_row("", bquote(.(factor) * .(by)), "", ""))
  }
  epochs <- model_size_epochs(fit$model, fit$params)
  populations <- field_of(epochs, "population", "")
  dates <- products(lapply(epochs, `[[`, "until"), unit)
  doubt <- limits_of(dates)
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
      time <- within_life(epochs, population, bquote(.(time) / .(unit)))
      formula_row("", reference, "", "", population, time)
    }, as.character(curves$population), curves$time)
  }
  sizes <- size_rows(knots)
  # The dates' own limits are points on the other side of each change.
  limits <- limits_of(c(sizes, dates))
  knots[c("lower", "upper")] <- limits[seq_along(sizes), c("conf.low", "conf.high")]
  for (i in which(duplicated(populations, fromLast = TRUE))) {
    after <- epochs[-seq_len(i)][[match(populations[i], populations[-seq_len(i)])]]
    if (identical(epochs[[i]]$to, after$from)) next
    sides <- limits_of(lapply(c(1 + 1e-5, 1 - 1e-5), function(side) {
      formula_row("", reference, "", "", populations[i], bquote(.(epochs[[i]]$until) * .(side)))
    }))
    knots <- span_change(knots, populations[i], doubt[i, ], sides)
  }
  bands <- curves(200L)
  parts <- \(x) split(x, as.character(x$population))
  bands <- do.call(rbind, unname(Map(between_knots, parts(knots), parts(bands))))
  if (!intervals$irregular) {
    return(bands)
  }
  take_in_pool(bands, intervals, formula_quantities(fit$model, size_rows(bands)))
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
