# Tempering of each locus over anchor points. Anchors are a list of `points` and `weights`. `z` is a
# matrix of anchors by loci that guesses the log-likelihoods.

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

# `anchors` may also have `probes`, of which the first `watched` count as anchors in the moments.
# Each walker's batches are `efforts` times as long as `batch_steps`.
temper <- function(problem, walkers, anchors, stages = 0, stage_steps = 0, batches = 0,
                   batch_steps = 0, thin = 0, efforts = 1) {
  steps <- stages * stage_steps + batches * batch_steps
  steps <- steps * length(walkers) / length(problem$genealogies)
  walkers <- Map(function(walker, effort) c(walker, effort = effort), walkers, efforts)
  run_samplers(walkers, cpp_temper, steps = steps, list(
    points = anchors$points, weights = anchors$weights, vary = problem$vary,
    neighbours = anchors$neighbours %||% nearest_points(problem, anchors$points), stages = stages,
    stage_steps = stage_steps, batches = batches, batch_steps = batch_steps, thin = thin,
    probes = anchors$probes %||% numeric(), watched = anchors$watched %||% 0
  ))
}
