# Charts of the likelihood, and how to have them from few predictions.
#
# A chart is a point with its slopes, as from score_at(), and so with a quadratic model of the
# likelihood around it. Slopes are most of the cost of a profile. So all limits share their charts,
# and between charts the slopes are estimated. They then have some `drift`, in standard deviations
# of the data, over the distance `travelled` since they were measured.

# A chart's model serves for about this far on the search scale.
chart_spacing <- 0.5

chart_fields <- c(
  "z", "value", "means", "plans", "slopes", "variance", "information", "gradient", "radius"
)

chart_places <- function(charts) do.call(cbind, lapply(charts, `[[`, "z"))

is_distant <- function(places, z, by = chart_spacing) {
  all(.colSums((places - z)^2, length(z), ncol(places)) > by^2)
}

# NULL where the objective has no value.
chart_at <- function(search, z) {
  score <- score_at(search$objective, search$space, z, search$tolerance)
  if (is.finite(score$value)) score
}

# Charts of the estimate, with its `bends`, and of the starts' other maxima in or near the region.
first_charts <- function(search, errors, pool, targets) {
  point <- value_at(search$objective, search$space, errors$z, search$tolerance, "first")
  charts <- list(c(with_slopes(search$objective, point, errors$slopes), bends = list(errors$bends)))
  for (k in which(pool$root < scouts_width * max(targets))) {
    z <- pool$z[, k]
    if (is_distant(chart_places(charts), z)) charts <- add_charts(charts, list(chart_at(search, z)))
  }
  charts
}

add_charts <- function(charts, more) {
  # They are kept in memory, and go to every worker.
  most <- memory_limit() / (128 * length(charts[[1L]]$slopes))
  for (chart in Filter(length, more)) {
    if (length(charts) < most && is_distant(chart_places(charts), chart$z)) {
      charts <- c(charts, list(chart))
    }
  }
  charts
}

# The chart that these `slopes` give a `point`.
with_slopes <- function(objective, point, slopes) {
  variance <- by_term(objective, point$means, \(term, own) family_variance(term$family, own))
  score <- cpp_score_of_slopes(slopes, variance, observations(objective) - point$means)
  c(point[c("z", "value", "means", "plans")], score, list(slopes = slopes, variance = variance))
}

# The chart at a `point` from try_step(), with no new prediction. Any known `bends` carry the slopes
# there, and a secant adds what those leave unexplained. That is twice the mean change of slope on
# the way if it comes from bending, and once if from errors that the slopes already had.
secant_chart <- function(objective, chart, point) {
  move <- point$z - chart$z
  length <- max(sqrt(sum(move^2)), 1e-10)
  slopes <- chart$slopes
  unexplained <- bend_to(objective, chart, point)
  if (!is.null(chart$bends)) {
    change <- cpp_bend_slopes(chart$bends, move)
    slopes <- slopes + change
    unexplained <- unexplained - change %*% move / 2
  }
  travelled <- sum(chart$travelled, length)
  slopes <- slopes + tcrossprod(unexplained, move * (1 + length / travelled) / length^2)
  if (!is.null(point$previous)) {
    # The last correction crossed the ridge, and so shows the slope across it.
    back <- point$previous$z - point$z
    pull <- drop(chart$information %*% back)
    across <- pull - move * sum(pull * move) / length^2
    if (sum(across * back) > 0.3 * sum(pull * back)) {
      error <- bend_to(objective, point, point$previous, slopes)
      slopes <- slopes + tcrossprod(error, across / sum(across * back))
    }
  }
  drift <- sum(chart$drift, sqrt(sum(chart$variance * unexplained^2)))
  estimated <- list(drift = drift, travelled = travelled, bends = chart$bends)
  c(with_slopes(objective, point, slopes), estimated)
}

# A secant learns only along its moves. Across them the slopes may have changed as fast, which
# matters most in the direction in which the region is `longest`.
is_trusted <- function(search, chart) {
  target <- search$side$target
  across <- min(search$longest * target, 1) / max(chart$travelled, 0.2)
  sum(chart$drift) * max(across, 1) <= 0.2 * target
}

# The chart with its slopes measured, if they can be. They need less accuracy than its value does.
measured_chart <- function(search, chart) {
  search$tolerance <- max(min(10 * search$tolerance, 1e-2), search$tolerance)
  with_slopes(search$objective, chart, (chart_at(search, chart$z) %||% chart)$slopes)
}
