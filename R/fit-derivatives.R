# The objective and its derivatives on the search scale, from differences between predictions.

# The `value` and the `means`, with any profiled scales at their best; and for each term its plan,
# and the factor that took its scale there.
value_at <- function(objective, space, z, tolerance, plans = NULL) {
  means <- means_at(objective, space, z, tolerance, plans)
  point <- list(z = z, value = 0, plans = lapply(means, \(x) attr(x, "plan") %||% "first"))
  for (i in seq_along(means)) {
    best <- term_value(objective$terms[[i]], means[[i]], space$profiled[i])
    point$value <- point$value + best[1L]
    point$factors[i] <- best[2L]
    point$means <- c(point$means, best[2L] * means[[i]])
  }
  point
}

# How far the natural parameters at `point` are from where the slopes at `origin` lead.
bend_to <- function(objective, origin, point, slopes = origin$slopes) {
  link <- \(x) by_term(objective, x, \(term, means) family_link(term$family, means))
  link(point$means) - link(origin$means) - slopes %*% (point$z - origin$z)
}

score_at <- function(objective, space, z, tolerance, plans = "first") {
  score_stencil(objective, space, stencil_at(objective, space, z, 4e-6, 1L, tolerance, plans))
}

# As value_at(), with the `gradient`, the expected `information`, the means' `variance`, and the
# `slopes` of their natural parameters.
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

# The score at the objective's values, to second order and with no scale profiled out. Parameters
# are `constrained` if they are against a bound, an order or an impossible point, and `obstructed`
# unless that is only the zero of a flaw. With `observed`, and if none is obstructed, the score has
# the observed information as `curvature`. Then, or if they are asked for, it has its `bends`.
linearize <- function(objective, tolerance, observed = FALSE, bends = FALSE, checkpoint = NULL) {
  local_progress("Measuring the slopes")
  space <- search_space(objective, objective$free)
  z <- to_search(space, objective$values[space$rows])
  stencil <- stencil_at(objective, space, z, 1e-3, 2L, tolerance, "first")
  score <- score_stencil(objective, space, stencil)
  constrained <- stencil$offsets[, 1L] * stencil$offsets[, 2L] > 0 | at_bound(space, z)
  constrained[c(met_orders(space, z))] <- TRUE
  obstructed <- constrained & !(is_flaw(objective, space) & z < space$lower + 1e-3)
  # Against a limit the gradient is not zero, so the curvature would depend on the scale.
  observed <- observed && !any(obstructed)
  # The pairs of moves can outgrow memory where the single ones do not.
  affordable <- 16 * length(score$means) * length(z)^2 < memory_limit()
  if ((observed || bends) && affordable && length(z)) {
    score$bends <- link_bends(objective, space, stencil, score$plans, tolerance, checkpoint)
  }
  if (observed && !is.null(score$bends)) {
    along_residuals <- crossprod(observations(objective) - score$means, score$bends)
    larger <- pmax(row(score$information), col(score$information))
    pair <- choose(larger, 2L) + row(larger) + col(larger) - larger
    score$curvature <- score$information - along_residuals[c(pair)]
  }
  c(score, list(space = space, constrained = constrained, obstructed = obstructed))
}

# The second derivatives of the natural parameters, with a column for each pair of parameters
# i <= j, or NULL if one cannot be had. The stencil has two moves in each parameter.
link_bends <- function(objective, space, stencil, plans, tolerance, checkpoint) {
  count <- length(stencil$z)
  a <- stencil$offsets[, 1L]
  b <- stencil$offsets[, 2L]
  i <- sequence(seq_len(count))
  j <- rep.int(seq_len(count), seq_len(count))
  axes <- diag(a, count)
  pairs <- which(i < j)
  # Parts of this size are worth sending out and saving.
  parts <- lapply(split(pairs, (seq_along(pairs) - 1L) %/% 63L), function(k) {
    stencil$z + cbind(0, axes[, i[k], drop = FALSE] + axes[, j[k], drop = FALSE])
  })
  each <- if (length(parts) < 2L) lapply else \(...) {
    map_tasks(..., label = "Measuring the curvature", checkpoint = checkpoint, random = FALSE)
  }
  single <- link_rises(objective, stencil$means)
  bends <- single[, count + j, drop = FALSE]
  bends[, pairs] <- as.double(unlist(
    each(parts, rises_at, without_replicates(objective), space, tolerance, plans),
    use.names = FALSE
  ))
  # For i < j this is the mixed difference, and for i = j that of a parabola through three points.
  own <- ifelse(i < j, 1, b[j] / a[j] / 2)
  over <- ifelse(i < j, a[i] * a[j], b[j] * (b[j] - a[j]) / 2)
  for (k in seq_along(i)) {
    bends[, k] <- (bends[, k] - own[k] * (single[, i[k]] + single[, j[k]])) / over[k]
  }
  if (is.finite(sum(bends))) bends
}

rises_at <- function(z, objective, space, tolerance, plans) {
  link_rises(objective, means_at(objective, space, z, tolerance, plans))
}

# The natural parameters for each column of the terms' `means` but the first, less the first's.
link_rises <- function(objective, means) {
  links <- do.call(rbind, Map(\(term, own) family_link(term$family, own), objective$terms, means))
  links[, -1L, drop = FALSE] - links[, 1L]
}
