# Refits to replicate data.

# A matrix of all values, with a column for each refit. Its attribute "inherited" holds the errors
# that each took an earlier fit to have.
bootstrap_refits <- function(fit, errors, count, call) {
  problem <- fit$problem
  replicates <- errors$replicates
  check_memory(
    16 * count * length(fit$data$counts), "The replicates", "Use fewer `replicates`", call
  )
  counts <- if (is.null(replicates)) {
    poisson_counts(fit, count)
  } else if (replicates$blocks) {
    stack_counts(bootstrap_sfs(fit$data, count), problem)
  } else {
    replicates$stack[problem$position, seq_len(min(count, ncol(replicates$stack))), drop = FALSE]
  }
  # A resample of a few sites may have none.
  counts <- counts[, colSums(counts) > 0, drop = FALSE]
  if (ncol(counts) < 2L) abort("There are too few sites to resample.", "spectrum", call)
  inherited <- inherited_draws(errors, ncol(counts))
  counts <- counts + inherited_noise(errors, ncol(counts), inherited)
  refits <- map_tasks(
    asplit(counts, 2L), refit_values, problem, search_space(problem), rough_control(fit$control),
    label = "Refitting replicates", checkpoint = fit$control$checkpoint, call = call
  )
  refits <- do.call(cbind, refits)
  if (length(fit$off_centre) && !is.null(replicates)) {
    space <- errors$space
    z <- to_search(space, refits[space$rows, , drop = FALSE])
    z <- z - apply(z, 1L, stats::median) + errors$z
    refits <- apply(z, 2L, whole_values, problem = problem, space = space)
  }
  structure(refits, inherited = inherited)
}

refit_values <- function(counts, problem, space, control) {
  climb(with_counts(problem, as.vector(counts)), problem$values, control, space)$values
}

poisson_counts <- function(fit, count) stack_counts(simulate_sfs(fitted(fit), count), fit$problem)

stack_counts <- function(spectra, problem) {
  do.call(cbind, lapply(spectra, \(x) x$counts[problem$position]))
}

inherited_draws <- function(errors, count) {
  sources <- ncol(errors$inherited) %||% 0L
  matrix(stats::rnorm(sources * count), sources, count)
}

# An error in an earlier fit acts on the score as the opposite change in the data would.
inherited_noise <- function(errors, count, draws = inherited_draws(errors, count)) {
  if (is.null(errors$inherited)) 0 else -errors$inherited %*% draws
}

# Percentiles of each row, moved out as far as Student's t is for few blocks.
percentile_limits <- function(draws, errors, quantile) {
  shrinkage <- if (isTRUE(errors$replicates$blocks)) sqrt(1 + 1 / errors$df) else 1
  chances <- stats::pnorm(c(-1, 1) * quantile * shrinkage)
  limits <- apply(draws, 1L, stats::quantile, chances, names = FALSE, type = 6L, na.rm = TRUE)
  matrix(limits, ncol = 2L, byrow = TRUE)
}

# Counts with the mean of `null` and the covariance of the data. Blocks show that covariance around
# the larger model, whose `errors` these are, so each cell is scaled to the null's mean. A cell
# with few sites may come out negative, which leaves the score's mean and variance right.
null_counts <- function(null, errors, count) {
  if (is.null(errors$replicates)) {
    return(poisson_counts(null, count) + inherited_noise(errors, count))
  }
  root <- covariance_root(errors$replicates, null$problem$position)
  noise <- root %*% matrix(stats::rnorm(ncol(root) * count), ncol(root))
  # The covariance is only an estimate, which makes the noise Student's t.
  df <- ncol(root) - 1
  noise <- noise * rep(sqrt(df / stats::rchisq(count, df)), each = nrow(noise))
  null$means + sqrt(pmin(null$means / errors$means, 4)) * noise + inherited_noise(errors, count)
}

# The sequential p-value of Besag and Clifford (1991), which stops at the tenth replicate that
# reaches the observed `ratio`.
bootstrap_p_value <- function(smaller, larger, errors, seeds, ratio, replicates, call) {
  control <- rough_control(larger$control)
  # A replicate need only show which side of the observed ratio it is on.
  precision <- errors$inflation * min(max(0.002 * ratio / errors$inflation, 0.005), 0.1)
  control$precision <- max(control$precision, precision)
  control$iterations <- min(control$iterations, 60L)
  reached <- logical()
  while (sum(reached) < 10L && length(reached) < replicates) {
    count <- min(max(12L, length(reached) %/% 2L), replicates - length(reached), 500L)
    counts <- null_counts(smaller, errors, count)
    reached <- c(reached, unlist(map_tasks(
      asplit(counts, 2L), reaches_ratio, smaller$problem, larger$problem, seeds, ratio, control,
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

reaches_ratio <- function(counts, smaller, larger, seeds, ratio, control) {
  if (ratio < 4 * control$precision || sum(counts) <= 0) {
    return(TRUE)
  }
  smaller <- with_counts(smaller, as.vector(counts))
  larger <- with_counts(larger, as.vector(counts))
  needed <- climb(smaller, smaller$values, control)$log_likelihood + ratio / 2
  space <- search_space(larger)
  for (seed in seeds) {
    if (climb(larger, seed, control, space, enough = needed)$log_likelihood >= needed) {
      return(TRUE)
    }
  }
  FALSE
}
