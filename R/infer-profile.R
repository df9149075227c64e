# Profile likelihood limits of any quantity: its extremes over the region that is not ruled out.
#
# A penalty draws the quantity towards a goal. Wherever the penalised maximum falls, no point with
# that value of the quantity fits better, so it lies on the quantity's own profile (Neale and Miller
# 1997). The goal is moved until the root of the likelihood ratio reaches its target.
#
# That follows one branch. So a limit is then compared with every point met on the way to any
# other, and on an irregular likelihood it must also hold against searches from distant points.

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
  control <- fit$control
  control[c("precision", "iterations")] <- list(max(control$precision, 0.005), 40L)
  task <- list(
    objective = without_replicates(fit$objective), space = intervals$errors$space,
    maximum = fit$log_likelihood, quantities = set$quantities, control = control
  )
  sides <- join_lists(lapply(rows, \(row) lapply(c(-1, 1), new_side, row, set, intervals$errors)))
  pool <- intervals$pool
  irregular <- intervals$irregular
  ends <- \(field, type = 0) matrix(field_of(sides, field, type), ncol = 2L, byrow = TRUE)
  for (round in 1:5) {
    due <- which(vapply(sides, \(side) length(side$start) + length(side$seeds) > 0L, TRUE))
    if (!length(due)) break
    sides[due] <- map_tasks(
      sides[due], search_side, task,
      label = "Profiling", checkpoint = control$checkpoint, random = FALSE, call = intervals$call
    )
    pool <- join_pools(c(list(pool), join_lists(lapply(sides[due], `[[`, "met"))))
    far <- any(ends("open", TRUE), ends("reach") > 2 * ends("step"))
    irregular <- irregular || judge && far
    heights <- pool_heights(intervals, set, pool)
    # Seeds come first from the whole pool, and then from the branches that seeds have found.
    source <- if (round == 1L) pool else join_pools(lapply(sides[due], `[[`, "branch"))
    sides <- lapply(sides, function(side) {
      if (irregular && length(source$root)) side$seeds <- distant_points(source, side)
      restart_side(side, pool, heights[side$row, ])
    })
  }
  reach <- ends("reach") * rep(c(-1, 1), each = length(rows))
  list(
    reach = reach, open = ends("open", TRUE), pool = pool, irregular = irregular,
    ends = do.call(cbind, lapply(sides, `[[`, "z"))
  )
}

# One limit of one quantity. Its `reach` is the distance from the estimate that has been attained,
# at the point `z`. The first `step` and the `ridge` along which to take it are Wald's.
new_side <- function(direction, row, set, errors) {
  slopes <- set$slopes[row, seq_along(errors$z)] / sqrt(set$width[row]^2 + set$estimate[row]^2)
  along <- drop(errors$inverse %*% slopes)
  variance <- sum(slopes * along)
  sound <- set$identified[row] && variance > 1e-14
  list(
    row = row, direction = direction, target = set$target[row], width = set$width[row],
    centre = set$centre[row], start = list(z = errors$z, height = 0, root = 0), reach = 0,
    step = if (sound) min(max(set$target[row] * sqrt(variance), 1e-6), 1) else 0.5,
    ridge = if (sound) pmin(pmax(direction * along / variance, -5), 5) else 0
  )
}

# The side, with a new `start` if a point of the pool lies beyond its limit.
restart_side <- function(side, pool, heights) {
  heights <- replace(side$direction * heights, pool$root > side$target, NA)
  best <- which.max(heights)
  if (heights[best] > 1.02 * side$reach + 1e-6) {
    side$start <- list(z = pool$z[, best], height = heights[best], root = max(pool$root[best], 0))
    side$ridge <- 0
  }
  side
}

# Follows the profile from any start, and tries to pass the limit from any seeds.
search_side <- function(side, task) {
  side$met <- list()
  side$branch <- NULL
  if (!is.null(side$start)) side <- follow_profile(side, side$start, task)
  for (k in seq_len(ncol(side$seeds) %||% 0L)) {
    step <- min(0.1 * side$reach + 0.02 * side$step, 0.3)
    point <- draw_towards(side, side$reach + step, 5 * step, list(side$seeds[, k]), task)
    side$met <- c(side$met, list(point))
    if (point$root < side$target && point$height > side$reach + 0.1 * step) {
      side$ridge <- 0
      side <- follow_profile(side, point, task)
      side$branch <- list(z = side$z, root = 0)
    }
  }
  side[c("start", "seeds")] <- NULL
  side
}

# Moves out from the point `inside` until the root, which is nearly linear, reaches its target.
follow_profile <- function(side, inside, task) {
  outside <- NULL
  step <- if (inside$height > 0) side$step / 4 else 1.02 * side$step
  for (attempt in 1:40) {
    # A long move along the ridge can do worse than none.
    move <- side$ridge * step
    guesses <- c(list(inside$z + move), if (max(abs(move)) > 0.25) list(inside$z))
    point <- draw_towards(side, inside$height + step, max(step, side$step / 10), guesses, task)
    side$met <- c(side$met, list(point))
    moved <- point$height - inside$height
    # The quantity no longer follows its goal.
    stalled <- moved < 0.02 * step && point$root > inside$root - 0.05
    if (stalled) break
    rise <- (point$root - inside$root) / max(moved, 1e-12)
    if (moved > 0.02 * step && is.finite(rise)) side$ridge <- (point$z - inside$z) / moved
    if (point$root < side$target) inside <- point else outside <- point
    step <- next_profile_step(side, inside, outside, rise, step)
    if (step == 0) break
  }
  settle_side(side, inside, outside)
}

# The side with its limit between the two points, or at the first if there is no second.
settle_side <- function(side, inside, outside) {
  side$open <- is.null(outside)
  share <- if (side$open) 0 else crossing(side, inside, outside)
  if (side$open) outside <- inside
  side$z <- inside$z + share * (outside$z - inside$z)
  side$reach <- inside$height + share * max(outside$height - inside$height, 0)
  side
}

# The share of the way from `inside` to `outside` at which a straight line meets the target.
crossing <- function(side, inside, outside) {
  (side$target - inside$root) / (outside$root - inside$root)
}

# The distance to go from `inside`, or 0 when the limit is known. It aims a little past the target,
# since a profile can level off just short of it.
next_profile_step <- function(side, inside, outside, rise, last) {
  if (is.null(outside)) {
    short <- 1.015 * side$target - inside$root
    return(min(short / max(rise, 1e-12), 3 * last, 3))
  }
  gap <- outside$height - inside$height
  near <- min(outside$root - side$target, side$target - inside$root) < 0.025 * side$target
  # Interpolation stalls against a cliff, where halving does not.
  steep <- outside$root > 2 * side$target
  if (near && !steep || gap < 3e-3 * outside$height) {
    return(0)
  }
  gap * max(crossing(side, inside, outside), if (steep) 0.3)
}

# The point of the profile near the height `goal`, from the best of the `guesses`. The penalty lets
# it fall short by about a hundredth of `scale`.
draw_towards <- function(side, goal, scale, guesses, task) {
  plain <- inherits(task$quantities, "demefit_parameters")
  inputs <- if (plain) task$quantities$table$term[side$row] else names(task$objective$values)
  height <- c(side[c("row", "direction", "width", "centre")], task["quantities"])
  class(height) <- "demefit_height"
  variance <- (scale / (10 * side$target))^2
  penalty <- new_term(height, inputs, normal_family(variance), goal)
  guesses <- lapply(guesses, whole_values, objective = task$objective, space = task$space)
  best <- best_climb(with_penalty(task$objective, penalty), guesses, task$control)
  if (best$log_likelihood == -Inf) {
    return(list(z = to_search(task$space, best$values[task$space$rows]), height = goal, root = Inf))
  }
  reached <- best$means[length(best$means)]
  paid <- term_value(penalty, cbind(reached), FALSE)[1L]
  list(
    z = to_search(task$space, best$values[task$space$rows]), height = reached,
    root = ratio_root(task$maximum - best$log_likelihood + paid)
  )
}

#' @export
predict_values.demefit_height <- function(predictor, points, tolerance, plan) {
  height <- unclass(predictor)
  values <- quantity_values(height$quantities, points, height$row)
  height$direction * (asinh(values / height$width) - height$centre)
}
