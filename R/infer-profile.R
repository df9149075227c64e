# Profile likelihood limits of any quantity: its extremes over the region that is not ruled out.
#
# src/core/inference/contour.h finds the extreme on one branch. Each limit is sought from the chart
# that promises it most, and is then compared with every point met on the way to any other. On an
# irregular likelihood, scouts first look for other branches, and each limit is sought again from
# any distant charts that still promise more.

# For the quantities `rows` of `set`, a matrix of `limits`, and whether each is `open`: set by the
# bounds and not by the data. With `judge`, the first profiles decide whether it is `irregular`.
profile_limits <- function(intervals, set, rows, judge = FALSE) {
  known <- intervals$known
  same <- shared_profiles(intervals, set, rows)
  before <- length(known$set$estimate)
  found <- find_ends(intervals, set, rows[same == before + seq_along(rows)], judge)
  place <- match(same, unique(c(seq_len(before), same)))
  for (part in c("reach", "open")) {
    found[[part]] <- rbind(known[[part]], found[[part]])[place, , drop = FALSE]
  }
  limits <- set$width[rows] * sinh(set$centre[rows] + found$reach)
  # The way back from the scale would leave a limit at a bound, 0 or the estimate off by rounding.
  limits <- signif(limits, 12L)
  limits[abs(set$centre[rows] + found$reach) < 1e-7] <- 0
  limits[found$reach == 0] <- cbind(set$estimate, set$estimate)[rows, ][found$reach == 0]
  c(found, list(limits = limits, set = set))
}

# Quantities that differ only by a factor share one profile. For each of `rows`, this is the first
# like it among the parameters, whose profiles are `known`, followed by those rows.
shared_profiles <- function(intervals, set, rows) {
  known <- intervals$known$set
  if (is.null(known)) {
    return(seq_along(rows))
  }
  shape <- \(set) round(cbind(pool_heights(intervals, set, intervals$pool), set$target), 6L) + 0
  shapes <- rbind(shape(known), shape(set)[rows, , drop = FALSE])
  cpp_first_equal(t(shapes))[length(known$estimate) + seq_along(rows)]
}

# How far each quantity is from its estimate, on its own scale, at each point of the pool.
pool_heights <- function(intervals, set, pool) {
  points <- space_points(intervals$fit$objective, intervals$errors$space, pool$z)
  asinh(all_quantities(set$quantities, points) / set$width) - set$centre
}

find_ends <- function(intervals, set, rows, judge) {
  fit <- intervals$fit
  errors <- intervals$errors
  search <- list(
    objective = without_replicates(fit$objective), space = errors$space,
    maximum = fit$log_likelihood, quantities = set$quantities, irregular = intervals$irregular,
    tolerance = intervals$known$tolerance %||% profile_tolerance(fit, errors),
    judge = judge, longest = if (ncol(errors$flat)) Inf else sqrt(max(errors$inverse))
  )
  sides <- join_lists(lapply(rows, \(row) lapply(c(-1, 1), new_side, row, set, errors)))
  found <- list(sides = sides, pool = intervals$pool)
  found$pool$charts <- found$pool$charts %||% first_charts(search, errors, found$pool, set$target)
  run <- \(found, fun, label) run_sides(found, fun, label, search, intervals, set)
  ends <- \(field, type = 0) matrix(field_of(found$sides, field, type), ncol = 2L, byrow = TRUE)
  if (!search$irregular) {
    found <- run(found, search_side, "Profiling")
    search$irregular <- judge && any(ends("open", TRUE), ends("reach") > 2 * ends("step"))
    found$sides <- lapply(found$sides, replace, "seen", 0L)
  }
  if (search$irregular) {
    # A region with many flat directions has no end of new places.
    search$enough_charts <- length(found$pool$charts) + 48L
    scouting <- judge || is_small(found$pool$charts)
    if (scouting) found$pool <- run(found, scout_side, "Exploring")$pool
    found <- run(found, search_side, "Profiling")
  }
  list(
    reach = ends("reach") * rep(c(-1, 1), each = length(rows)), open = ends("open", TRUE),
    ends = do.call(cbind, lapply(found$sides, `[[`, "z")), pool = found$pool,
    irregular = search$irregular, tolerance = search$tolerance
  )
}

# A limit needs the log-likelihood to a hundredth, so profiles loosen the tolerance up to tenfold:
# as far as such errors in every observation would be lost in the noise, and only if the maximum
# then stays as it is.
profile_tolerance <- function(fit, errors) {
  tight <- fit$control$tolerance
  loose <- 0.2 * sqrt(errors$inflation / data_size(fit$objective))
  loose <- min(loose, 10 * tight, tolerance_range[2L])
  change <- \() abs(value_at(fit$objective, errors$space, errors$z, loose) - errors$value)
  if (isTRUE(loose > tight && change() < 0.01 * errors$inflation)) loose else tight
}

# One limit of one quantity. Its `reach` is the distance from the estimate that has been attained,
# at the point `z`, and `step` is Wald's. It has `seen` so many charts, been along its `path`, and
# has so many `tries` of other branches left to fail.
new_side <- function(direction, row, set, errors) {
  slopes <- set$slopes[row, seq_along(errors$z)] / sqrt(set$width[row]^2 + set$estimate[row]^2)
  variance <- sum(slopes * (errors$inverse %*% slopes))
  sound <- set$identified[row] && variance > 1e-14
  list(
    row = row, direction = direction, target = set$target[row], width = set$width[row],
    centre = set$centre[row], z = errors$z, reach = 0, open = TRUE, seen = 0L, tries = 5L,
    step = if (sound) min(max(set$target[row] * sqrt(variance), 1e-6), 1) else 1,
    path = matrix(0, length(errors$z), 0L)
  )
}

# The `sides` and the `pool` of `found`, after rounds of `fun` on each side that has more to try.
run_sides <- function(found, fun, label, search, intervals, set) {
  sides <- found$sides
  pool <- found$pool
  for (round in 1:5) {
    heights <- pool_heights(intervals, set, pool)
    sides <- lapply(sides, \(side) look_beyond(side, pool, heights[side$row, ]))
    unseen <- field_of(sides, "seen") < if (search$irregular) length(pool$charts) else 1L
    due <- which(unseen | lengths(lapply(sides, `[[`, "beyond")) > 0L)
    due <- due[order(field_of(sides[due], "step"), decreasing = TRUE)]
    # The widest go first and chart the way. Batches double, so that most can run side by side.
    for (batch in split(seq_along(due), pmax(ceiling(log2(seq_along(due))), 1))) {
      done <- map_tasks(
        sides[due[batch]], fun, pool$charts, search,
        label = sprintf("%s limits %d to %d of %d", label, min(batch), max(batch), length(due)),
        checkpoint = intervals$fit$control$checkpoint, random = FALSE, call = intervals$call
      )
      for (side in done) pool <- add_points(pool, side$met, search$maximum)
      sides[due[batch]] <- lapply(done, replace, "met", list(NULL))
    }
    if (!length(due)) break
  }
  list(sides = sides, pool = pool)
}

# A side that has been sought, with any point of the pool that lies `beyond` its limit.
look_beyond <- function(side, pool, heights) {
  heights <- replace(side$direction * heights, pool$root > side$target, NA)
  best <- which.max(heights)[1L]
  side$beyond <- if (side$seen > 0L && cpp_passes(heights[best], side$reach)) pool$z[, best]
  side
}

# The quantity's distance from its estimate towards the `side`, for src/glue_profile.cpp.
side_heights <- function(side, search) {
  function(z) {
    points <- space_points(search$objective, search$space, z)
    values <- quantity_values(search$quantities, points, side$row)
    side$direction * (asinh(c(values) / side$width) - side$centre)
  }
}

# The side after `seek`, one of src/core/inference/branches.h, has started `from` some of `charts`.
# It has then seen them all, and has the points that it `met`.
seek_side <- function(seek, side, charts, from, search, ...) {
  scaled <- on_scale(search$objective, search$space)
  found <- seek(scaled, side_heights(side, search), search, side, charts[from], ...)
  replace(side, c(names(found), "seen"), c(found, length(charts)))
}

search_side <- function(side, charts, search) {
  unseen <- seq_along(charts) > side$seen & side$tries > 0L
  seek_side(cpp_search_side, side, charts, unseen, search, as.double(side$beyond))
}

# With few parameters, and until the map is crowded, every quantity can scout from every chart.
is_small <- function(charts) length(charts[[1L]]$z) <= 8L && length(charts) < 40L

# On a larger map only parameters scout, and only from charts where they are all but free.
scout_side <- function(side, charts, search) {
  small <- is_small(charts)
  from <- which(seq_along(charts) > side$seen & length(charts) < search$enough_charts)
  is_free <- \(k) side$row %in% flat_parameters(charts[[k]]$information, side$target^2)
  if (!small) from <- Filter(\(k) search$judge && is_free(k), from)
  spacings <- if (small) 1 else 2
  seek_side(cpp_scout_side, side, charts, from, search, chart_places(charts), spacings)
}

# One parameter for each direction that has less information than `least`.
flat_parameters <- function(information, least) {
  root <- suppressWarnings(chol(information, pivot = TRUE, tol = least))
  attr(root, "pivot")[seq_len(nrow(information)) > attr(root, "rank")]
}
