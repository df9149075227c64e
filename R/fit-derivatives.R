# Derivatives of the likelihood on the search scale, from differences between spectra.

# The value alone, with theta at its best if it is estimated.
value_at <- function(problem, space, z, tolerance, plan = NULL) {
  means <- means_at(problem, space, z, tolerance, plan)
  value <- cpp_likelihoods(problem$counts, means, fits_theta(problem))
  list(z = z, value = value[1L], means = value[2L] * means)
}

# The value, gradient and expected information, with theta at its best if it is estimated.
score_at <- function(problem, space, z, tolerance, plan = "first") {
  stencil <- stencil_at(problem, space, z, 4e-6, 1L, tolerance, plan)
  score <- cpp_score(problem$counts, stencil$means, stencil$offsets, fits_theta(problem))
  score$z <- z
  score$plan <- attr(stencil$means, "plan") %||% "first"
  score
}

# The means at z, and after `moves` (1 or 2) small moves in each parameter. Moves go both ways
# where they can, and otherwise away from the bound or the impossible histories that are in the way.
stencil_at <- function(problem, space, z, step, moves, tolerance, plan) {
  step <- pmin.int(step, (space$upper - space$lower) / 4 + 1e-14)
  up <- z + step <= space$upper
  down <- z - step >= space$lower
  count <- length(z)
  for (attempt in 1:2) {
    offsets <- step * (2 * up - 1)
    if (moves == 2L) offsets <- c(offsets, offsets * (2 - 3 * (up & down)))
    dim(offsets) <- c(count, moves)
    columns <- rep.int(z, 1L + count * moves)
    columns[seq_len(count) + count * seq_len(count * moves)] <- z + offsets
    dim(columns) <- c(count, 1L + count * moves)
    means <- means_at(problem, space, columns, tolerance, plan)
    failed <- is.na(means[1L, ])
    if (failed[1L] || !any(failed)) break
    failed <- matrix(failed[-1L], count)
    up <- up & rowSums(failed & offsets > 0) == 0
    down <- down & rowSums(failed & offsets < 0) == 0
  }
  list(means = means, offsets = offsets)
}

# The score at the problem's values, to second order and with theta among the parameters. With
# `observed`, it has the observed information too, as `curvature`. Parameters are `hemmed` if
# they are against a bound, an order or an impossible history.
linearize <- function(problem, tolerance, observed = FALSE) {
  space <- search_space(problem, problem$free)
  z <- to_search(space, problem$values[space$rows])
  stencil <- stencil_at(problem, space, z, 1e-3, 2L, tolerance, "first")
  score <- cpp_score(problem$counts, stencil$means, stencil$offsets, FALSE)
  # Against a limit the gradient is not zero, so the curvature would depend on the scale.
  hemmed <- stencil$offsets[, 1L] * stencil$offsets[, 2L] > 0 | at_bound(space, z)
  hemmed[c(met_orders(space, z))] <- TRUE
  # The pairs of moves can outgrow memory where the single ones do not.
  affordable <- 16 * length(problem$counts) * length(z)^2 < memory_limit()
  if (observed && affordable && !any(hemmed)) {
    excess <- cpp_excess_information(
      problem$counts, stencil$means, stencil$offsets,
      paired_moves(problem, space, z, stencil, tolerance)
    )
    score$curvature <- score$information + excess
  }
  c(score, list(space = space, z = z, hemmed = hemmed))
}

paired_moves <- function(problem, space, z, stencil, tolerance) {
  pairs <- which(upper.tri(diag(length(z))), arr.ind = TRUE)
  columns <- matrix(z, length(z), 1L + nrow(pairs))
  moved <- cbind(c(pairs), 1L + rep(seq_len(nrow(pairs)), 2L))
  columns[moved] <- (z + stencil$offsets[, 1L])[c(pairs)]
  plan <- attr(stencil$means, "plan") %||% "first"
  means_at(problem, space, columns, tolerance, plan)[, -1L, drop = FALSE]
}
