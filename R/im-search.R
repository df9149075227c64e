# The search for the maxima of the likelihood, with and without some migration rates. Each round
# samples genealogies near the points that might still be best, and adds them to a pool from which
# the likelihood is estimated anywhere.

# How many standard errors are taken off an estimate before it is trusted as a maximum.
search_caution <- 2

# Short chains under the null hypothesis, which give its first anchors and starting genealogies.
pilot_null <- function(problem, zero) {
  chains <- run_chains(warm_up(new_chains(problem, 2L, zero), 300), 100, 4)
  # Genealogies without migrations are possible at every anchor.
  isolated <- chains
  if (!all(zero[4:5])) isolated <- warm_up(new_chains(problem, 1L, im_kinds == "m"), 100)
  list(points = chains$points, genealogies = isolated$states[[1]]$genealogies)
}

# `draws` holds posterior draws under the `null` and the `alternative`, as points.
new_search <- function(draws, genealogies, zero) {
  count <- length(genealogies)
  list(
    draws = draws, genealogies = genealogies, zero = list(null = zero, alternative = logical(6)),
    rounds = list(), samples = rep(list(raw()), count), log_rates = rep(list(raw()), count)
  )
}

some_columns <- function(x, n) x[, sample.int(ncol(x), n, replace = ncol(x) < n), drop = FALSE]

# Flags for `count` points, each parameter's raised with the given chance.
some_rows <- function(problem, count, chance) {
  matrix(stats::runif(6 * count) < chance, 6)[match(problem$terms, problem$terms), , drop = FALSE]
}

# Posterior draws seldom lie on a bound, and maxima often do.
push_to_bounds <- function(problem, points) {
  x <- to_search_scale(problem, points)
  middle <- apply(x, 1, stats::median)
  from_search_scale(problem, x + 2 * some_rows(problem, ncol(x), 0.3) * (x - middle))
}

first_anchors <- function(problem, search) {
  size <- length(free_rows(problem))
  draws <- lapply(search$draws, clamp_points, problem = problem)
  middles <- lapply(draws, apply, 1, stats::median)
  weighted_anchors(list(
    push_to_bounds(problem, some_columns(draws$null, 2 * size + 2)),
    push_to_bounds(problem, some_columns(draws$alternative, 10 * size)),
    bridge_points(problem, middles$null, middles$alternative)
  ), c(0.25, 0.6, 0.15))
}

# A point on each side of each of `centres`, along differences between posterior draws.
probe_points <- function(problem, centres, draws, reach) {
  pairs <- ncol(centres)
  x <- to_search_scale(problem, clamp_points(problem, some_columns(draws, 2L * pairs)))
  steps <- reach * some_rows(problem, pairs, 0.6) * (x[, 1:pairs] - x[, -(1:pairs)])
  centres <- to_search_scale(problem, centres)
  from_search_scale(problem, cbind(centres + steps, centres - steps))
}

next_anchors <- function(problem, search) {
  size <- length(free_rows(problem))
  reach <- max(0.25, 0.8^length(search$rounds))
  probe <- function(name, centres) probe_points(problem, centres, search$draws[[name]], reach)
  null <- search$peaks$null
  peaks <- search$peaks$alternative
  weighted_anchors(list(
    null, probe("null", null[, rep(1L, size - 1L)]), search$rivals$null,
    peaks, probe("alternative", cbind(peaks[, rep(1L, size - 1L)], peaks)),
    search$rivals$alternative, bridge_points(problem, null[, 1], peaks[, 1])
  ), c(0.06, 0.1, 0.04, 0.22, 0.36, 0.12, 0.1))
}

evaluate_pool <- function(problem, search, points, gradient = FALSE) {
  cpp_evaluate_surface(
    search$samples, search$log_rates, points, problem$vary, gradient, search_caution
  )
}

# Each locus's log-likelihood at each point. Where the pool has few samples it errs low, so the
# nearest anchor of the last round stands in.
guess_z <- function(problem, search, points) {
  last <- search$rounds[[length(search$rounds)]]
  nearest <- max.col(-point_distances(problem, points, last$points), "first")
  z <- matrix(unlist(last$z), ncol = length(last$z))[nearest, , drop = FALSE]
  pooled <- evaluate_pool(problem, search, points)
  drop <- ifelse(pooled$locus_variances > 0.3, 0.5, Inf)
  # If every sample has a migrant that the point forbids, the value is near the core's stand-in for
  # log(0), -1e6, and as a z would hold the locus there for good. Anchors that it did not reach in
  # hundreds of samples were overrated by several units.
  drop[pooled$locus_values < -5e5] <- 4
  pmax(z - drop, pooled$locus_values)
}

# Samples `steps` at each locus over the anchors, and pools the samples with those before.
sample_round <- function(problem, search, anchors, steps) {
  loci <- length(search$genealogies)
  first <- length(search$rounds) == 0L
  z <- matrix(0, ncol(anchors$points), loci)
  if (!first) z <- guess_z(problem, search, anchors$points)
  # Close samples are much alike, and all of them must fit in memory.
  thin <- max(3, ceiling(steps / min(max(4000, 60 * nrow(z)), max(3e5 / loci, 64))))
  stage_steps <- ceiling(min(max(600, 10 * nrow(z)), max(steps / 4, 3 * nrow(z))))
  results <- temper(
    problem, new_walkers(search$genealogies, z), anchors,
    stages = if (first) 4 else 1, stage_steps = stage_steps,
    batches = 1, batch_steps = steps, thin = thin
  )
  samples <- lapply(results, `[[`, "samples")
  anchors$z <- lapply(results, function(x) x$state$z)
  anchors$bytes <- length(samples[[1]])
  search$rounds <- c(search$rounds, list(anchors))
  search$samples <- cpp_pool_rounds(search$samples, samples, search$rounds)
  search$log_rates <- Map(function(old, new) c(old, new$log_rates), search$log_rates, results)
  search
}

# Climbs from `start` over the parameters in `rows`. `objective(point)` gives a `value` and its
# `gradient` in the logarithms of all six.
climb_surface <- function(problem, start, rows, objective) {
  members <- outer(problem$terms, problem$terms[rows], "==")
  moving <- rowSums(members) > 0
  as_point <- function(x) ifelse(moving, from_search_scale(problem, drop(members %*% x)), start)
  last <- list()
  evaluate <- function(x) {
    if (!identical(x, last$x)) {
      # The slope at a rate of 0 is a limit.
      point <- pmax(as_point(x), moving * 1e-7 * problem$offset)
      result <- objective(point)
      slopes <- ifelse(moving, result$gradient * (1 + problem$offset / point), 0)
      last <<- list(x = x, value = result$value, gradient = drop(slopes %*% members))
    }
    last
  }
  x <- to_search_scale(problem, start)[rows]
  base <- evaluate(x)$value
  result <- stats::optim(
    x, function(x) base - evaluate(x)$value, function(x) -evaluate(x)$gradient,
    method = "L-BFGS-B", lower = to_search_scale(problem, problem$lower)[rows],
    upper = to_search_scale(problem, problem$upper)[rows],
    control = list(maxit = 20, factr = 2e12, parscale = rep(0.1, length(rows)))
  )
  list(point = as_point(result$par), value = base - result$value)
}

cautious_surface <- function(problem, search) {
  function(point, gradient = TRUE) {
    pooled <- evaluate_pool(problem, search, point, gradient)
    list(value = pooled$value - search_caution * sqrt(pooled$variance), gradient = pooled$gradient)
  }
}

# Up to `count` of the points, best first, none within `apart` of a better one.
distinct_best <- function(problem, points, scores, count, apart) {
  kept <- integer()
  left <- order(-scores)
  while (length(left) > 0L && length(kept) < count) {
    kept <- c(kept, left[1])
    left <- left[point_distances(problem, points, points[, left[1], drop = FALSE])[left] > apart^2]
  }
  points[, kept, drop = FALSE]
}

# Sets each hypothesis's `peaks`, best first, and its `rivals`: other points that could still win.
find_peaks <- function(problem, search) {
  draws <- clamp_points(problem, some_columns(search$draws$alternative, 30L))
  anchors <- lapply(utils::tail(search$rounds, 2L), `[[`, "points")
  points <- do.call(cbind, c(anchors, list(push_to_bounds(problem, draws))))
  pooled <- evaluate_pool(problem, search, points)
  margin <- search_caution * sqrt(pooled$variance)
  surface <- cautious_surface(problem, search)
  for (name in names(search$zero)) {
    rows <- free_rows(problem, search$zero[[name]])
    allowed <- meets_null(points, search$zero[[name]])
    best <- function(scores, count, apart) {
      distinct_best(problem, points[, allowed, drop = FALSE], scores[allowed], count, apart)
    }
    # Migration makes separate peaks, and the highest may be the narrowest.
    count <- if (any(rows %in% 4:5)) length(rows) + 2L else 2L
    starts <- best(pooled$value - margin, count, 0.3 * length(rows))
    climbs <- apply(starts, 2, function(start) climb_surface(problem, start, rows, surface))
    values <- vapply(climbs, `[[`, 1, "value")
    close <- values > max(values) - 3
    peaks <- vapply(climbs[close], `[[`, numeric(6), "point")
    search$peaks[[name]] <- distinct_best(problem, peaks, values[close], 5L, 0.5)
    search$rivals[[name]] <- best(pooled$value + margin, count - 1L, 0.4)
  }
  search
}

search_round <- function(problem, search, steps) {
  choose <- if (length(search$rounds) == 0L) first_anchors else next_anchors
  find_peaks(problem, sample_round(problem, search, choose(problem, search), steps))
}
