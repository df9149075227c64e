# Tempering of each locus over anchor points, and likelihood ratios from how long it stays at each.
# Anchors are a list of `points` and `weights`. `z` is a matrix of anchors by loci that guesses the
# log-likelihoods.

# Anchors from several groups of points, each with its share of the weight.
weighted_anchors <- function(groups, shares) {
  counts <- vapply(groups, function(points) length(points) %/% 6L, 1L)
  weights <- rep(shares / counts, counts)
  list(points = matrix(unlist(groups), 6), weights = weights / sum(weights))
}

# Points that lead from one point to another. Rates that start at 0 rise first, since a genealogy
# with migrants can reach no migration only in small steps.
bridge_points <- function(problem, from, to) {
  rise <- from + outer(pmax(to - from, 0) * (im_kinds == "m"), c(0.03, 0.12, 0.3))
  start <- to_search_scale(problem, rise[, 3])
  change <- to_search_scale(problem, to) - start
  count <- min(8, ceiling(max(abs(change)) / 0.25))
  cbind(rise, from_search_scale(problem, start + outer(change, seq_len(count) / (count + 1))))
}

# For each point, those that are among its nearest or have it among theirs, counted from 0.
nearest_points <- function(problem, points, count = 6L) {
  distances <- point_distances(problem, points)
  diag(distances) <- Inf
  count <- min(count, ncol(points) - 1L)
  from <- rep(seq_len(ncol(points)), each = count)
  to <- as.vector(apply(distances, 2, function(x) order(x)[seq_len(count)]))
  unname(lapply(split(c(to, from) - 1L, c(from, to)), unique))
}

new_walkers <- function(genealogies, z) {
  lapply(seq_along(genealogies), function(i) list(genealogy = genealogies[[i]], z = z[, i]))
}

temper <- function(problem, walkers, anchors, stages = 0, stage_steps = 0, batches = 0,
                   batch_steps = 0, thin = 0) {
  steps <- stages * stage_steps + batches * batch_steps
  steps <- steps * length(walkers) / length(problem$genealogies)
  run_samplers(walkers, cpp_temper, steps = steps, list(
    points = anchors$points, weights = anchors$weights, vary = problem$vary,
    neighbours = anchors$neighbours %||% nearest_points(problem, anchors$points), stages = stages,
    stage_steps = stage_steps, batches = batches, batch_steps = batch_steps, thin = thin
  ))
}

# Each run is cut into batches. Those of all runs are then joined in order into fewer, longer spans,
# which the jackknife takes to be independent.
comparison_batches <- 32L
comparison_spans <- 16L

# Starts a comparison of the likelihood at fixed anchors, from genealogies that some anchor allows.
new_comparison <- function(problem, genealogies, anchors, z, stages, stage_steps) {
  anchors$neighbours <- nearest_points(problem, anchors$points)
  results <- temper(problem, new_walkers(genealogies, z), anchors, stages, stage_steps)
  walkers <- lapply(results, `[[`, "state")
  # A few loci would leave threads idle, so each gets several walkers.
  copies <- min(4L, ceiling(4 / length(walkers)))
  list(
    anchors = anchors, z = vapply(walkers, `[[`, anchors$weights, "z"), copies = copies,
    walkers = rep(walkers, each = copies), lengths = numeric(), steps = 0
  )
}

# Adds about `steps` at each locus. Sets `values`, the log-likelihood at each anchor up to a
# constant, and `left_out`, whose columns are the same without each span in turn. An anchor is
# `reached` if every locus has spent a step's worth of time there.
extend_comparison <- function(problem, comparison, steps) {
  batch_steps <- ceiling(steps / comparison_batches)
  results <- temper(
    problem, comparison$walkers, comparison$anchors,
    batches = comparison_batches / comparison$copies, batch_steps = batch_steps
  )
  comparison$walkers <- lapply(results, `[[`, "state")
  comparison$steps <- comparison$steps + batch_steps * comparison_batches
  z <- comparison$z
  batches <- comparison_batches / comparison$copies
  moments <- batch_steps * unlist(lapply(results, `[[`, "moments"))
  dim(moments) <- c(nrow(z), 3L, batches, comparison$copies, ncol(z))
  moments <- matrix(aperm(moments, c(1, 5, 2, 4, 3)), ncol = batches)
  comparison$moments <- cbind(comparison$moments, moments)
  lengths <- comparison$lengths <- c(comparison$lengths, rep(batch_steps, batches))
  count <- comparison_spans / comparison$copies
  span <- ceiling(count * (cumsum(lengths) - lengths / 2) / sum(lengths))
  # By anchor, locus and power, with a column for each span of each walker.
  spans <- matrix(comparison$moments %*% outer(span, seq_len(count), "=="), ncol = comparison_spans)
  from_moments <- function(sums) {
    dim(sums) <- c(dim(z), 3L)
    power <- function(i) matrix(sums[, , i + 1L], nrow(z))
    values <- rowSums(log(power(0) / comparison$anchors$weights) + z)
    if (!problem$vary) {
      return(values)
    }
    means <- power(1) / power(0)
    values + cpp_rate_constraint(rowSums(means), pmax(rowSums(power(2) / power(0) - means^2), 0))
  }
  totals <- rowSums(spans)
  comparison$values <- from_moments(totals)
  comparison$reached <- rowSums(matrix(totals[seq_along(z)], nrow(z)) < 1) == 0
  comparison$left_out <- vapply(seq_len(comparison_spans), function(i) {
    from_moments(rowSums(spans[, -i]))
  }, comparison$values)
  comparison
}

# The jackknife's standard error of `statistic(values)`, which may be a vector.
comparison_error <- function(comparison, statistic) {
  left_out <- rbind(apply(comparison$left_out, 2, statistic))
  sqrt((comparison_spans - 1) * rowMeans((left_out - rowMeans(left_out))^2))
}

# Extends a comparison until `error(comparison)` is at most 1, or its steps or time run out. While
# an anchor that is `needed` goes unvisited, its z is too far off, and the warm-up is repeated.
refine_comparison <- function(problem, comparison, error, steps, max_steps, needed) {
  steps <- min(steps, max(steps_in_time(), 1000))
  repeat {
    comparison <- extend_comparison(problem, comparison, steps)
    left <- min(max_steps - comparison$steps, steps_in_time())
    if (left > 2 * steps && !all(comparison$reached[needed])) {
      walkers <- comparison$walkers[seq(1L, length(comparison$walkers), comparison$copies)]
      used <- comparison$steps + steps
      comparison <- new_comparison(
        problem, lapply(walkers, `[[`, "genealogy"), comparison$anchors, comparison$z, 6, steps / 6
      )
      comparison$steps <- used
      next
    }
    excess <- error(comparison)
    if (excess <= 1 || left < comparison_batches) {
      return(comparison)
    }
    wanted <- min(comparison$steps * max(1.1 * excess^2 - 1, 0.25), left)
    im_progress(ahead = wanted)
    steps <- min(wanted, comparison$steps * most_growth)
  }
}
