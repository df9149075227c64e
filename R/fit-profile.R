# Profile likelihoods: the maximum over the other parameters, as one or two are moved.

# The maximum with some parameters `held`, from whichever of the `guesses` starts best.
profile_point <- function(problem, held, guesses, control) {
  problem <- hold(problem, held)
  space <- search_space(problem)
  guesses <- unique(guesses)
  best <- 1L
  if (length(guesses) > 1L) {
    best <- which.max(vapply(guesses, function(values) {
      z <- make_feasible(space, to_search(space, values[space$rows]))
      value_at(problem, space, z, control$tolerance)$value
    }, 0))
  }
  climb(problem, guesses[[best]], control, space)[c("values", "log_likelihood")]
}

# How many times too large linkage makes the likelihood ratio for parameter j. Where that cannot be
# measured well, the ratio is never scaled up.
profile_weight <- function(errors, j) {
  weight <- errors$covariance[j, j] / errors$inverse[j, j]
  if (!is_identified(errors)[j]) {
    return(max(errors$inflation, 1))
  }
  if (weight < 1e-3 || errors$hemmed[j]) max(weight, 1) else weight
}

# Where other starts ended, if that fits too well to be ruled out for parameter j.
rival_maxima <- function(fit, errors, j, quantile) {
  fall <- 2 * (fit$log_likelihood - fit$search$optima)
  close <- which(fall < quantile^2 * profile_weight(errors, j))
  ends <- fit$search$ends[, close, drop = FALSE]
  space <- errors$space
  list(z = to_search(space, ends[space$rows, , drop = FALSE])[j, ], ends = ends, fall = fall[close])
}

# For each of the parameters `which`, a matrix of all values at its lower and its upper limit.
profile_limits <- function(fit, errors, which, quantile, call) {
  if (!length(which)) {
    return(list())
  }
  sides <- Map(profile_side, rep(which, each = 2L), c(-1, 1), list(fit), list(errors), quantile)
  control <- rough_control(fit$control)
  ends <- map_tasks(
    sides, follow_profile, fit$problem, errors$space, fit$log_likelihood, control,
    label = "Profiling", checkpoint = fit$control$checkpoint, call = call
  )
  gain <- max(vapply(ends, `[[`, 0, "highest")) - fit$log_likelihood
  if (gain > 0.1 + agreement_margin(fit$problem, fit$log_likelihood, fit$control)) {
    warn(c(
      "Profiling found a log-likelihood higher than the fit's by {signif(gain, 2)}.",
      i = "Fit again with more {.arg starts}."
    ), "maximum")
  }
  lapply(seq_along(which), \(k) cbind(ends[[2L * k - 1L]]$values, ends[[2L * k]]$values))
}

# Where to set out for one limit: from the estimate, or from a rival maximum that lies further out.
profile_side <- function(j, direction, fit, errors, quantile) {
  side <- list(
    j = j, direction = direction, target = quantile * sqrt(profile_weight(errors, j)),
    values = fit$problem$values, root = 0, step = 0.5, ridge = 0
  )
  variance <- errors$inverse[j, j]
  if (is_identified(errors)[j]) {
    side$step <- min(max(side$target * sqrt(variance), 1e-6), 0.5)
    side$ridge <- pmin(pmax(regression_on(errors$inverse, j), -5), 5)
  }
  rivals <- rival_maxima(fit, errors, j, quantile)
  k <- which.max(direction * rivals$z)
  if (length(k) && direction * (rivals$z[k] - errors$z[j]) > side$step) {
    side[c("values", "root", "ridge")] <- list(rivals$ends[, k], sqrt(max(rivals$fall[k], 0)), 0)
  }
  side
}

# Finds where the root of the likelihood ratio, which is nearly linear, reaches the side's target.
follow_profile <- function(side, problem, space, maximum, control) {
  j <- side$j
  edge <- if (side$direction > 0) space$upper[j] else space$lower[j]
  inside <- list(z = to_search(space, side$values[space$rows]), root = side$root)
  outside <- NULL
  highest <- maximum
  step <- side$direction * side$step
  ridge <- side$ridge
  for (attempt in 1:40) {
    if (abs(edge - inside$z[j]) < 1e-9) break
    z <- replace(inside$z, j, inside$z[j] + side$direction * min(abs(c(step, edge - inside$z[j]))))
    along <- replace(inside$z + ridge * (z[j] - inside$z[j]), j, z[j])
    guesses <- lapply(list(along, z), whole_values, problem = problem, space = space)
    best <- profile_point(problem, guesses[[2L]][space$rows[j]], guesses, control)
    highest <- max(highest, best$log_likelihood)
    point <- list(
      z = to_search(space, best$values[space$rows]),
      root = sqrt(2 * max(maximum - best$log_likelihood, 0))
    )
    moved <- point$z[j] - inside$z[j]
    if (is.finite(point$root)) ridge <- (point$z - inside$z) / moved
    rise <- (point$root - inside$root) / abs(moved)
    if (point$root < 1.004 * side$target) inside <- point else outside <- point
    step <- next_profile_step(side, inside, outside, rise, abs(moved))
    if (step == 0) break
  }
  list(values = whole_values(problem, space, inside$z), highest = highest)
}

# The distance to go from `inside`, or 0 when it is at the limit.
next_profile_step <- function(side, inside, outside, rise, moved) {
  short <- side$target - inside$root
  if (short < 0.004 * side$target) {
    return(0)
  }
  if (is.null(outside)) {
    return(min(short / max(rise, 1e-12), 3 * moved, 2))
  }
  gap <- abs(outside$z[side$j] - inside$z[side$j])
  if (gap < 1e-3 * side$step) {
    return(0)
  }
  # Interpolation stalls against a cliff, where halving does not.
  steep <- outside$root > 2 * side$target
  gap * max(short / (outside$root - inside$root), if (steep) 0.3)
}
