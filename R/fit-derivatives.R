# The objective and its derivatives on the search scale, from differences between predictions.

# The `value` and the `means`, with any profiled scales at their best.
value_at <- function(objective, space, z, tolerance, plans = NULL) {
  means <- means_at(objective, space, z, tolerance, plans)
  value <- 0
  for (i in seq_along(means)) {
    best <- term_value(objective$terms[[i]], means[[i]], space$profiled[i])
    value <- value + best[1L]
    means[[i]] <- best[2L] * means[[i]]
  }
  list(z = z, value = value, means = unlist(means))
}

score_at <- function(objective, space, z, tolerance, plans = "first") {
  score_stencil(objective, space, stencil_at(objective, space, z, 4e-6, 1L, tolerance, plans))
}

# The `value`, its `gradient` and the expected `information`; the `means`, their `variance` and the
# `slopes` of their natural parameters; and for each term its plan, and the factor that took a
# profiled scale to its best.
score_stencil <- function(objective, space, stencil) {
  total <- NULL
  for (i in seq_along(stencil$means)) {
    term <- objective$terms[[i]]
    means <- stencil$means[[i]]
    centre <- means[, 1L, drop = FALSE]
    best <- term_value(term, centre, space$profiled[i])
    centre <- best[2L] * c(centre)
    variance <- family_variance(term$family, centre)
    part <- c(
      cpp_score(term$observed, variance, means, stencil$offsets, best[2L], space$profiled[i]),
      list(
        value = best[1L], factors = best[2L], means = centre, variance = variance,
        plans = list(attr(means, "plan") %||% "first")
      )
    )
    for (k in seq_along(total)) part[[k]] <- score_joins[[k]](total[[k]], part[[k]])
    total <- part
  }
  total$z <- stencil$z
  total
}

score_joins <- list(
  slopes = rbind, gradient = `+`, information = `+`, value = `+`, factors = c, means = c,
  variance = c, plans = c
)

# The means at z, and after `moves` (1 or 2) small moves in each parameter. Moves go both ways
# where they can, and otherwise away from the bound or the impossible points that are in the way.
stencil_at <- function(objective, space, z, step, moves, tolerance, plans) {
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
    means <- means_at(objective, space, columns, tolerance, plans)
    failed <- impossible(means)
    if (failed[1L] || !any(failed)) break
    failed <- matrix(failed[-1L], count)
    up <- up & rowSums(failed & offsets > 0) == 0
    down <- down & rowSums(failed & offsets < 0) == 0
  }
  list(z = z, means = means, offsets = offsets)
}

# The score at the objective's values, to second order and with no scale profiled out. With
# `observed`, it has the observed information too, as `curvature`. Parameters are `constrained` if
# they are against a bound, an order or an impossible point.
linearize <- function(objective, tolerance, observed = FALSE) {
  local_progress("Measuring the curvature")
  space <- search_space(objective, objective$free)
  z <- to_search(space, objective$values[space$rows])
  stencil <- stencil_at(objective, space, z, 1e-3, 2L, tolerance, "first")
  score <- score_stencil(objective, space, stencil)
  # Against a limit the gradient is not zero, so the curvature would depend on the scale.
  constrained <- stencil$offsets[, 1L] * stencil$offsets[, 2L] > 0 | at_bound(space, z)
  constrained[c(met_orders(space, z))] <- TRUE
  # The pairs of moves can outgrow memory where the single ones do not.
  affordable <- 16 * length(score$means) * length(z)^2 < memory_limit()
  if (observed && affordable && length(z) && !any(constrained)) {
    bend <- residual_curvature(objective, space, stencil, score$plans, tolerance)
    score$curvature <- score$information - bend
  }
  c(score, list(space = space, constrained = constrained))
}

# The expected information less the observed one. The stencil has two moves in each parameter.
residual_curvature <- function(objective, space, stencil, plans, tolerance) {
  count <- length(stencil$z)
  moved <- c(sequence(seq_len(count) - 1L), rep.int(seq_len(count), seq_len(count) - 1L))
  columns <- matrix(stencil$z, count, 1L + length(moved) / 2)
  columns[moved + count * seq_len(length(moved) / 2)] <- (stencil$z + stencil$offsets[, 1L])[moved]
  paired <- means_at(objective, space, columns, tolerance, plans)
  total <- 0
  for (i in seq_along(paired)) {
    term <- objective$terms[[i]]
    single <- stencil$means[[i]]
    total <- total + cpp_residual_curvature(
      term$observed - single[, 1L], family_link(term$family, single), stencil$offsets,
      family_link(term$family, paired[[i]])
    )
  }
  total
}
