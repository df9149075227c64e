# The objective and its derivatives on the search scale: see src/core/inference/objective.h.

# What src/glue_objective.cpp reads.
on_scale <- function(objective, space) {
  means <- \(z, tolerance, plans) means_at(objective, space, z, tolerance, plans)
  list(terms = objective$terms, space = space, means = means)
}

# The log-likelihood, with any profiled scales at their best.
value_at <- function(objective, space, z, tolerance) {
  cpp_value_at(on_scale(objective, space), z, tolerance)
}

# A chart is a point `z` with its `value`, its `means` and their `variance`, the `slopes` of their
# natural parameters, the `gradient`, the expected `information`, and the predictors' `plans`. The
# slopes come from `moves` (1 or 2) of `step` in each parameter, which are its `offsets`. With two
# it has the `rises` of the natural parameters over them.
score_at <- function(objective, space, z, tolerance, step = 4e-6, moves = 1L) {
  cpp_score_at(on_scale(objective, space), z, tolerance, step, moves)
}

# The score at the objective's values, to second order and with no scale profiled out. Parameters
# are `constrained` if they are against a bound, an order or an impossible point, and `obstructed`
# unless that is only the zero of a flaw. With `observed`, and if none is obstructed, the score has
# the observed information as `curvature`. Then, or if they are asked for, it has its `bends`.
linearize <- function(objective, tolerance, observed = FALSE, bends = FALSE, checkpoint = NULL) {
  local_progress("Measuring the slopes")
  space <- search_space(objective, objective$free)
  z <- to_search(space, objective$values[space$rows])
  score <- score_at(objective, space, z, tolerance, 1e-3, 2L)
  constrained <- score$offsets[, 1L] * score$offsets[, 2L] > 0 | at_bound(space, z)
  constrained[c(met_orders(space, z))] <- TRUE
  obstructed <- constrained & !(is_flaw(objective, space) & z < space$lower + 1e-3)
  # Against a limit the gradient is not zero, so the curvature would depend on the scale.
  observed <- observed && !any(obstructed)
  # The pairs of moves can outgrow memory where the single ones do not.
  affordable <- 16 * length(score$means) * length(z)^2 < memory_limit()
  if ((observed || bends) && affordable && length(z)) {
    score$bends <- link_bends(objective, space, score, tolerance, checkpoint)
  }
  if (observed && !is.null(score$bends)) {
    along_residuals <- crossprod(observations(objective) - score$means, score$bends)
    larger <- pmax(row(score$information), col(score$information))
    pair <- choose(larger, 2L) + row(larger) + col(larger) - larger
    score$curvature <- score$information - along_residuals[c(pair)]
  }
  score$rises <- NULL
  c(score, list(space = space, constrained = constrained, obstructed = obstructed))
}

# The second derivatives of the natural parameters, with a column for each pair of parameters
# i <= j, or NULL if one cannot be had. The `score` has two moves in each parameter.
link_bends <- function(objective, space, score, tolerance, checkpoint) {
  axes <- diag(score$offsets[, 1L], length(score$z))
  i <- sequence(seq_along(score$z) - 1L)
  j <- rep.int(seq_along(score$z), seq_along(score$z) - 1L)
  # Parts of this size are worth sending out and saving.
  parts <- lapply(seq_len(ceiling(length(i) / 63)), function(part) {
    k <- (63L * part - 62L):min(63L * part, length(i))
    score$z + cbind(0, axes[, i[k], drop = FALSE] + axes[, j[k], drop = FALSE])
  })
  each <- if (length(parts) < 2L) lapply else \(...) {
    map_tasks(..., label = "Measuring the curvature", checkpoint = checkpoint, random = FALSE)
  }
  paired <- each(parts, rises_at, without_replicates(objective), space, tolerance, score$plans)
  if (length(parts) != 1L) paired <- list(do.call(cbind, c(list(score$rises[, 0L]), paired)))
  bends <- cpp_bends(score$rises, paired[[1L]], score$offsets)
  if (is.finite(sum(bends))) bends
}

rises_at <- function(z, objective, space, tolerance, plans) {
  cpp_link_rises(objective$terms, means_at(objective, space, z, tolerance, plans))
}
