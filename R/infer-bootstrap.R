# Refits to replicate data.

# A replicate has `observed` data, and the `error` that any earlier fit made on them.
with_replicate <- function(objective, replicate) {
  objective <- with_observations(objective, replicate$observed)
  if (is.null(objective$inherited)) {
    return(objective)
  }
  factors <- exp(drop(objective$inherited$effects %*% replicate$error))
  objective$terms <- Map(function(term, rows) {
    term$steps <- c(term$steps, list(factor_step(factors[rows])))
    term
  }, objective$terms, term_rows(objective))
  objective
}

# A matrix of all values, with a column for each refit.
bootstrap_refits <- function(fit, errors, count, call) {
  objective <- fit$objective
  check_memory(32 * count * length(fit$means), "The replicates", "Use fewer `replicates`", call)
  replicates <- if (is.null(errors$noise)) {
    null_replicates(fit, errors, count)
  } else {
    resampled_replicates(objective, errors$noise, count)
  }
  # A resample of sparse data may be empty.
  replicates <- Filter(\(replicate) any(replicate$observed != 0), replicates)
  if (length(replicates) < 2L) abort("There are too few data to resample.", "data", call)
  refits <- do.call(cbind, map_tasks(
    replicates, refit_values, without_replicates(objective), search_space(objective),
    rough_control(fit$control),
    label = "Refitting replicates", checkpoint = fit$control$checkpoint, call = call
  ))
  # Bootstraps that were made elsewhere need not centre on the data, so only their spread is used.
  if (isFALSE(errors$noise$sources[[1L]]$blocks)) {
    space <- errors$space
    z <- to_search(space, refits[space$rows, , drop = FALSE])
    refits[space$rows, ] <- to_natural(space, z - apply(z, 1L, stats::median) + errors$z)
  }
  tie(objective, refits)
}

refit_values <- function(replicate, objective, space, control) {
  values <- climb(with_replicate(objective, replicate), objective$values, control, space)$values
  if (is.null(objective$inherited)) values else inherit(objective, cbind(values), replicate$error)
}

# Percentiles of each row, moved out as far as Student's t is for few blocks.
percentile_limits <- function(draws, errors, quantile) {
  noise <- errors$noise
  widening <- if (isTRUE(noise$sources[[1L]]$blocks)) noise_scale(noise) else 1
  chances <- stats::pnorm(c(-1, 1) * quantile * widening)
  limits <- apply(draws, 1L, stats::quantile, chances, names = FALSE, type = 6L, na.rm = TRUE)
  matrix(limits, ncol = 2L, byrow = TRUE)
}

# The sequential p-value of Besag and Clifford (1991), which stops at the tenth replicate that
# reaches the observed `ratio`.
bootstrap_p_value <- function(smaller, larger, errors, seeds, ratio, replicates, call) {
  control <- rough_control(larger$control)
  # A replicate need only show which side of the observed ratio it is on.
  precision <- errors$inflation * min(max(0.002 * ratio / errors$inflation, 0.005), 0.1)
  control$precision <- max(control$precision, precision)
  control$iterations <- min(control$iterations, 60L)
  # Only linked draws need these.
  slopes <- if (!is.null(errors$noise)) {
    do.call(cbind, lapply(c(seeds, list(larger$values)), function(values) {
      linearize(include_point(larger$objective, values), control$tolerance)$slopes
    }))
  }
  reached <- logical()
  while (sum(reached) < 10L && length(reached) < replicates) {
    count <- min(max(12L, length(reached) %/% 2L), replicates - length(reached), 500L)
    reached <- c(reached, unlist(map_tasks(
      null_replicates(smaller, errors, count, slopes), reaches_ratio,
      without_replicates(smaller$objective), without_replicates(larger$objective), seeds, ratio,
      control,
      label = "Simulating the null", checkpoint = control$checkpoint, call = call
    )))
  }
  tenth <- which(reached)[10L]
  if (is.na(tenth)) {
    list(p.value = (sum(reached) + 1) / (replicates + 1), replicates = replicates)
  } else {
    list(p.value = 10 / tenth, replicates = tenth)
  }
}

reaches_ratio <- function(replicate, smaller, larger, seeds, ratio, control) {
  if (ratio < 4 * control$precision || all(replicate$observed == 0)) {
    return(TRUE)
  }
  smaller <- with_replicate(smaller, replicate)
  larger <- with_replicate(larger, replicate)
  needed <- climb(smaller, smaller$values, control)$log_likelihood + ratio / 2
  space <- search_space(larger)
  for (seed in seeds) {
    if (climb(larger, seed, control, space, enough = needed)$log_likelihood >= needed) {
      return(TRUE)
    }
  }
  FALSE
}
