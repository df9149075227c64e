# The highest point of a quantity on one branch of a contour of the likelihood.
#
# Each step goes to the highest point at which a chart's model of the likelihood is not below the
# contour (after Venzon and Moolgavkar 1988), within a trust region. The slopes are measured again
# only when a step fails, or to confirm an end that they may have drifted too far to show. Falls in
# log-likelihood are judged against the square of the side's target, which linkage inflates.

# The `search`, as in fit-search.R, with the `side` that is sought and its contour's `floor`.
aimed_at <- function(search, side) {
  c(search, list(side = side, floor = search$maximum - side$target^2 / 2))
}

# The side, with its limit moved out if the branch that starts at `state` reaches further, and with
# the points that were `met`. The search ends early at a state that is `hopeless`.
follow_contour <- function(side, state, search, hopeless = \(state) FALSE, steps = 100L) {
  side <- visit(side, state, search)
  for (attempt in seq_len(steps)) {
    step <- last_step(search, state)
    if (!is.null(step) && is_trusted(search, state)) break
    if (attempt > 1L && hopeless(state)) {
      return(side)
    }
    state <- if (is.null(step) && !isTRUE(state$suspect)) {
      advance(search, state)
    } else {
      replace(contour_state(search, measured_chart(search, state)), "radius", state$radius)
    }
    side <- visit(side, state, search)
    step <- NULL
  }
  settle_side(side, state, step %||% no_step, search)
}

no_step <- list(move = 0, gain = 0)

visit <- function(side, state, search) {
  root <- ratio_root(search$maximum - state$value)
  kept <- is.null(state$drift) && root < 1.1 * scouts_width * side$target
  point <- list(z = state$z, root = root, chart = if (kept) state[chart_fields])
  # The latest come first, since they know best how far their model serves.
  side$met <- c(list(point), side$met)
  side$path <- cbind(side$path, state$z)
  if (root <= side$target && isTRUE(state$height > side$reach)) {
    side[c("z", "reach", "open")] <- list(state$z, state$height, FALSE)
  }
  side
}

# A point that is left just outside counts for as much as a straight profile would give it.
settle_side <- function(side, state, step, search) {
  z <- within_bounds(search$space, state$z + step$move)
  share <- ratio_root(search$maximum - state$value - step$gain) / side$target
  reach <- side_heights(search, z) / max(share, 1)
  if (isTRUE(share < 1.2 && reach >= side$reach)) {
    side[c("z", "reach", "open")] <- list(z, reach, share < 0.98 && !state$walled)
  }
  side
}

# The quantity's distance from its estimate towards the side, at each column of `z`.
side_heights <- function(search, z) {
  side <- search$side
  points <- space_points(search$objective, search$space, z)
  values <- quantity_values(search$quantities, points, side$row)
  side$direction * (asinh(c(values) / side$width) - side$centre)
}

# A state for each of the charts, with the quantity's `height` and its gradient `rise`.
contour_states <- function(search, charts) {
  if (!length(charts)) {
    return(list())
  }
  places <- chart_places(charts)
  count <- nrow(places)
  steps <- ifelse(places + 1e-6 < search$space$upper, 1e-6, -1e-6)
  moved <- places[, rep(seq_along(charts), each = count), drop = FALSE]
  moved <- moved + c(diag(count)) * rep(steps, each = count)
  heights <- side_heights(search, cbind(places, moved))
  rises <- (heights[-seq_along(charts)] - rep(heights[seq_along(charts)], each = count)) / steps
  rises[!is.finite(rises)] <- 0
  lapply(seq_along(charts), function(k) {
    chart <- replace(charts[[k]], c("height", "rise"), list(heights[k], rises[, k]))
    new_state(search$space, chart, min(max(chart$radius %||% 1, 0.2), 1))
  })
}

contour_state <- function(search, chart) contour_states(search, list(chart))[[1L]]

# The least damping lets a step along a flat ridge be 10 long.
contour_step <- function(search, state, radius) {
  cpp_contour_step(
    state$information, state$gradient, state$rise, state$value - search$floor, state$normals,
    state$slack, radius, (search$side$target / 10)^2
  )
}

# Where a step of `span` times its radius would lead from each of the states, as the columns of `z`;
# the `height` that it promises within the contour; and the `hope` for one half as long again, from
# what the damping costs it.
outlooks <- function(search, states, span) {
  views <- lapply(states, function(state) {
    radius <- span * min(state$radius, 1)
    step <- contour_step(search, state, radius)
    height <- state$height + sum(state$rise * step$move)
    inside <- state$value + step$gain > search$floor - 0.01 * search$side$target^2
    if (!isTRUE(inside && height < Inf)) height <- -Inf
    held_back <- step$cut_off && step$multiplier > 0
    more <- if (held_back) step$damping * radius^2 / (2 * step$multiplier) else 0
    list(z = state$z + step$move, height = height, hope = height + more)
  })
  list(z = chart_places(views), height = field_of(views, "height"), hope = field_of(views, "hope"))
}

# NULL, unless the search can end with this step: it is short enough to take unchecked, or the
# quantity has all but stopped rising, or no step will do.
last_step <- function(search, state) {
  step <- contour_step(search, state, min(4 * state$radius, 3))
  squared <- sum(step$move * (state$information %*% step$move + step$damping * step$move))
  level <- sum(state$rise * step$move) < 1e-3 * max(state$height, search$side$step, na.rm = TRUE)
  if (squared < (0.1 * search$side$target)^2 || level && state$value > search$floor) {
    step
  } else if (state$radius < 1e-4) {
    no_step
  }
}

# The state after one step, or else with what its failure calls for. Steps are judged by the
# augmented Lagrangian, in which a small miss of the contour costs no more than it takes to mend.
advance <- function(search, state) {
  step <- contour_step(search, state, state$radius)
  merit <- function(height, value) {
    room <- min(value, search$maximum) - search$floor
    step$multiplier * height + room - (room / search$side$target)^2
  }
  before <- merit(state$height, state$value)
  promised <- merit(state$height + sum(state$rise * step$move), state$value + step$gain) - before
  ratio <- function(point) {
    gained <- merit(side_heights(search, point$z), point$value) - before
    max(gained / max(promised, 1e-12), -1e300, na.rm = TRUE)
  }
  trial <- try_step(search, state, step, 4L, state$gradient + step$multiplier * state$rise, ratio)
  length <- sqrt(sum(step$move^2))
  if (trial$ratio == -Inf && !state$walled) {
    return(add_wall(search, state, length))
  }
  suspect <- trial$ratio < 0.25 && !is_trusted(search, state)
  radius <- if (suspect) state$radius else next_radius(state$radius, step, length, trial$ratio)
  if (trial$ratio > 0) state <- contour_state(search, secant_chart(search$objective, state, trial))
  replace(state, c("radius", "suspect"), list(radius, suspect))
}
