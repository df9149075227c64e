# The search for a maximum from one start.
#
# Fisher scoring in a trust region brings the point near a maximum and supplies the curvature.
# L-BFGS-B then runs in coordinates that this curvature makes round, where it learns what scoring
# misses when a model fits badly. The two alternate until a further step promises almost nothing.

# Returns the parameters' `values`, the `log_likelihood`, and the `gain` that is left. The search
# stops early at a log-likelihood of `enough`.
climb <- function(objective, values, control, space = search_space(objective), enough = Inf) {
  stage <- local_progress("Fitting")
  search <- list(
    objective = objective, space = space, tolerance = control$tolerance, enough = enough,
    precision = control$precision, iterations = control$iterations, stage = stage
  )
  z <- make_feasible(space, to_search(space, values[space$rows]))
  state <- move_to(search, list(radius = 1, iterations = -1L), z, "first")
  if (state$value == -Inf) state <- move_to(search, state, nearest_possible(search, z), "first")
  while (!finished(search, state)) {
    before <- state$value
    state <- score_steps(search, state)
    if (!finished(search, state)) state <- quasi_newton(search, state)
    if (state$value - before < search$precision) break
  }
  values <- whole_values(objective, space, state$z)
  for (i in which(space$profiled)) {
    scale <- objective$terms[[i]]$scale
    values[[scale]] <- values[[scale]] * state$factors[i]
  }
  list(
    values = values, log_likelihood = state$value, gain = remaining_gain(search, state),
    iterations = state$iterations, means = state$means, information = state$information
  )
}

# climb() from whichever of the `guesses` starts best.
best_climb <- function(objective, guesses, control, space = search_space(objective)) {
  guesses <- unique(guesses)
  best <- 1L
  if (length(guesses) > 1L) {
    best <- which.max(vapply(guesses, function(values) {
      z <- make_feasible(space, to_search(space, values[space$rows]))
      value_at(objective, space, z, control$tolerance)$value
    }, 0))
  }
  climb(objective, guesses[[best]], control, space)
}

# A possible point near `z` along one axis, or else `z`. A profile needs one where it has pushed
# its parameter across an edge that the others can move.
nearest_possible <- function(search, z) {
  moves <- do.call(cbind, lapply(4^(-3:1), \(size) size * cbind(diag(length(z)), -diag(length(z)))))
  for (k in seq_len(ncol(moves))) {
    moved <- within_bounds(search$space, z + moves[, k])
    if (value_at(search$objective, search$space, moved, 1e-2)$value > -Inf) {
      return(moved)
    }
  }
  z
}

# Along a flat, curved ridge each step promises a little and gains less. So a search that is near
# its end is also finished once five steps together have gained next to nothing.
finished <- function(search, state) {
  crawling <- isTRUE(state$value - state$earlier[6L] < 8 * search$precision)
  called_off(search, state) || remaining_gain(search, state) < search$precision * 100^crawling
}

called_off <- function(search, state) {
  state$value >= search$enough || state$iterations >= search$iterations
}

remaining_gain <- function(search, state) {
  if (is.finite(state$value) && length(state$z)) scoring_step(search, state, 1)$gain else 0
}

scoring_step <- function(search, state, radius, gradient = state$gradient, damping = 0) {
  cpp_scoring_step(state$information, gradient, state$normals, state$slack, radius, damping)
}

# The state at `z`, which keeps the predictors' plans if it has hardly moved. `earlier` has the best
# value so far, and as it was at the steps before.
move_to <- function(search, state, z, plans = NULL) {
  plans <- plans %||% if (sum((z - state$z)^2) < 0.01) state$plans else "first"
  moved <- score_at(search$objective, search$space, z, search$tolerance, plans)
  search$stage$status <- \() sprintf("log-likelihood %.2f ", moved$value)
  moved$earlier <- c(max(moved$value, state$earlier[1L]), state$earlier[seq_len(5L)])
  new_state(search$space, moved, state$radius, state$iterations + 1L)
}

# A `score` with the limits that its steps must keep to.
new_state <- function(space, score, radius, iterations = 0L) {
  slack <- pmax.int(score$z %*% space$normals - space$floor, 0)
  score[c("radius", "iterations", "normals", "slack", "walled")] <-
    list(radius, iterations, space$normals, slack, FALSE)
  score
}

# Scores until the maximum is near, or until it is time to see if L-BFGS-B does better.
score_steps <- function(search, state) {
  first <- state$iterations == 0L
  for (attempt in 1:20) {
    step <- scoring_step(search, state, state$radius)
    if (step$gain < 0.1 * search$precision || called_off(search, state)) break
    trial <- try_step(search, state, step)
    ratio <- trial$ratio
    length <- sqrt(sum(step$move^2))
    if (ratio == -Inf && !state$walled) {
      state <- add_wall(search, state, length)
      next
    }
    state$radius <- next_radius(state$radius, step, length, ratio)
    if (ratio > 0) state <- accept_step(search, state, trial$z)
    if (hands_over(step, ratio, first)) break
  }
  state
}

# A new plan can fail where the old one gave a value.
accept_step <- function(search, state, z) {
  moved <- move_to(search, state, z)
  if (is.finite(moved$value)) moved else state
}

# `ratio` is the gain of a step over what was predicted.
next_radius <- function(radius, step, length, ratio) {
  if (ratio < 0.25) {
    return(length / if (ratio > 0) 2 else 3)
  }
  if (ratio > 0.6 && step$cut_off) min(2 * radius, 3) else radius
}

# Near a maximum L-BFGS-B has the first turn. After that, scoring goes on while it predicts well.
hands_over <- function(step, ratio, first) {
  ratio > 0 && !step$cut_off && step$gain < 2 && (first || abs(ratio - 1) > 0.3)
}

# Likelihoods here have long curved ridges, which a straight step leaves. One that falls short shows
# how the prediction bends, and is tried again with that bend taken out of the residuals, up to
# `tries` times. The step was made for the `gradient`, and `ratio()` is the share of its promise
# that a point keeps. Returns the best point, with its `ratio` and the `previous` one.
try_step <- function(search, state, step, tries = 2L, gradient = state$gradient,
                     ratio = \(point) (point$value - state$value) / step$gain) {
  straightened <- function(bend) {
    gradient <- gradient - drop(crossprod(state$slopes, state$variance * bend))
    scoring_step(search, state, 1.5 * sqrt(sum(step$move^2)), gradient, step$damping)$move
  }
  move <- step$move
  if (!is.null(state$bends)) move <- straightened(cpp_bend_slopes(state$bends, move) %*% move / 2)
  trial <- best <- list(ratio = -Inf, plans = state$plans)
  for (attempt in seq_len(tries)) {
    previous <- trial
    if (attempt > 1L) move <- straightened(bend_to(search$objective, state, previous))
    z <- within_bounds(search$space, state$z + move)
    trial <- value_at(search$objective, search$space, z, search$tolerance, previous$plans)
    trial$ratio <- if (trial$value == -Inf) -Inf else ratio(trial)
    stalled <- 1 - trial$ratio >= 0.7 * (1 - best$ratio)
    if (trial$ratio >= best$ratio) best <- c(trial, if (attempt > 1L) list(previous = previous))
    if (best$ratio > 0.75 || stalled) break
  }
  best
}

# Adds a limit where impossible points begin: the plane through the first of them on each axis.
# Steps can then slide along an edge that no constraint declares, such as proportions that sum to 1.
add_wall <- function(search, state, length) {
  state$walled <- TRUE
  space <- search$space
  reach <- 2 * length
  moves <- c(pmin.int(reach, space$upper - state$z), pmax.int(-reach, space$lower - state$z))
  axis <- rep(seq_along(state$z), 2L)
  fails <- function(axis, moves) {
    columns <- matrix(state$z, length(state$z), length(axis) + 1L)
    columns[cbind(axis, seq_along(axis) + 1L)] <- state$z[axis] + moves
    impossible(means_at(search$objective, space, columns, search$tolerance, state$plans))[-1L]
  }
  blocked <- fails(axis, moves)
  if (!any(blocked)) {
    return(state)
  }
  axis <- axis[blocked]
  # The edge may be very near, so the logarithm of its distance is bisected.
  low <- rep(-16, length(axis))
  for (width in 2^(3:-5)) low <- low + width * !fails(axis, moves[blocked] * exp(low + width))
  normal <- numeric(length(state$z))
  order <- order(low, decreasing = TRUE)
  normal[axis[order]] <- -1 / (moves[blocked] * exp(low))[order]
  distance <- 1 / sqrt(sum(normal^2))
  state$normals <- cbind(state$normals, normal * distance)
  state$slack <- c(state$slack, 0.9 * distance)
  state
}

# L-BFGS-B along the limits that the next scoring step would end on, with the best point that it
# met.
quasi_newton <- function(search, state) {
  step <- scoring_step(search, state, state$radius)
  held <- state$normals[, state$slack + drop(step$move %*% state$normals) < 1e-8, drop = FALSE]
  basis <- cpp_whitened_directions(state$information, held, step$damping)
  if (!ncol(basis)) {
    return(state)
  }
  origin <- last <- state
  at <- numeric(ncol(basis))
  evaluate <- function(u) {
    if (!identical(u, at)) {
      at <<- u
      z <- within_bounds(search$space, origin$z + drop(basis %*% u))
      last <<- move_to(search, last, z, origin$plans)
      if (last$value > state$value) state <<- last
      state$iterations <<- last$iterations
      spent <- last$iterations - origin$iterations >= 8L
      if (spent || last$value == -Inf || finished(search, state)) invokeRestart("stop_optim")
    }
    last
  }
  # With both bounds on every coordinate, the first trial is the whole scoring step.
  box <- 1 + 10 * sqrt(sum(crossprod(basis, origin$gradient)^2))
  withRestarts(
    stats::optim(
      at, \(u) origin$value - evaluate(u)$value, \(u) -drop(evaluate(u)$gradient %*% basis),
      method = "L-BFGS-B", lower = -box, upper = box, control = list(factr = 0)
    ),
    stop_optim = function() NULL
  )
  state
}
