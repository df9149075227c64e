# What is known of the region of values that the data do not rule out.
#
# A `pool` of points holds each one's place on the search scale as a column of `z`, and the `root`
# of its likelihood ratio. A point is inside a quantity's region if that is below its `target`.

# All that quantity_table() needs. Unless the likelihood is `quadratic`, the parameters' profiles
# come first: they fill the pool, and show whether it is `irregular`, with other branches.
fit_intervals <- function(fit, level = 0.95, method = "wald", type = NULL, replicates = 200,
                          call = caller_env()) {
  check_number(level, above = 0, max = 1 - 1e-9, call = call)
  check_choice(method, interval_methods, call = call)
  check_number(replicates, min = 20, whole = TRUE, call = call)
  local_progress("Checking the intervals")
  errors <- fit_errors(fit, type, call = call)
  intervals <- list(
    fit = fit, errors = errors, method = method, quantile = stats::qt((1 + level) / 2, errors$df),
    pool = start_pool(fit, errors), alternatives = alternative_fits(fit, level, call), call = call,
    refits = if (method == "bootstrap") bootstrap_refits(fit, errors, replicates, call)
  )
  set <- measure_quantities(intervals, parameter_quantities(errors$space$names))
  intervals$irregular <- !all(is.na(set$doubt)) || has_rival(intervals, set)
  intervals$quadratic <- !intervals$irregular && (method != "wald" || is_quadratic(intervals, set))
  if (!length(errors$z) || intervals$quadratic && method != "profile") {
    return(intervals)
  }
  found <- profile_limits(intervals, set, seq_along(errors$z), judge = TRUE)
  intervals[c("pool", "irregular", "known")] <- list(found$pool, found$irregular, found)
  gain <- min(found$pool$root)^2 / 2
  if (gain > 0.1 + agreement_margin(fit$objective, fit$log_likelihood, fit$control)) {
    warn(c(
      "Profiling found a log-likelihood higher than the fit's by {signif(gain, 2)}.",
      i = "Fit again with more {.arg starts}."
    ), "maximum")
  }
  intervals
}

# NULL, unless the fit inherits errors that are far from normal. Then it has two matrices of
# values: with the inherited ones at their `limits`, and `refits` at the earlier fit's far limits.
alternative_fits <- function(fit, level, call) UseMethod("alternative_fits")

#' @export
alternative_fits.default <- function(fit, level, call) NULL

# Negative for a point that is better than the maximum.
ratio_root <- function(fall) sign(fall) * sqrt(2 * abs(fall))

# The estimate, and where the other starts ended.
start_pool <- function(fit, errors) {
  space <- errors$space
  ends <- to_search(space, fit$search$ends[space$rows, , drop = FALSE])
  list(z = cbind(errors$z, ends), root = c(0, ratio_root(fit$log_likelihood - fit$search$optima)))
}

join_pools <- function(pools) {
  list(z = do.call(cbind, lapply(pools, `[[`, "z")), root = unlist(lapply(pools, `[[`, "root")))
}

# How many times too large linkage makes the likelihood ratio for each quantity with a row of
# `slopes`. Where that cannot be measured well, the ratio is never scaled up.
profile_weights <- function(errors, slopes) {
  own <- slopes[, seq_along(errors$z), drop = FALSE]
  weights <- (spread_along(slopes, errors$joint) / spread_along(own, errors$inverse))^2
  weights[!is.finite(weights) | !is_identified(errors, slopes)] <- max(errors$inflation, 1)
  ifelse(weights < 1e-3 | is_constrained(errors, slopes), pmax(weights, 1), weights)
}

# Whether a start ended at another maximum that the data do not rule out.
has_rival <- function(intervals, set) {
  errors <- intervals$errors
  moves <- intervals$pool$z - errors$z
  expected <- sqrt(pmax(colSums(moves * (errors$information %*% moves)), 0))
  any(intervals$pool$root < max(set$target, 0) & expected > 2 * abs(intervals$pool$root) + 1)
}

# Whether the likelihood falls as its curvature predicts, out to both limits of every parameter.
is_quadratic <- function(intervals, set) {
  errors <- intervals$errors
  fit <- intervals$fit
  if (!length(errors$z)) {
    return(TRUE)
  }
  reach <- \(x, by) x * rep(by / sqrt(diag(x)), each = nrow(x))
  moves <- reach(errors$inverse, set$target)
  ends <- errors$z + cbind(moves, -moves)
  moves <- reach(errors$covariance, set$quantile)
  if (any(at_bound(errors$space, cbind(ends, errors$z + moves, errors$z - moves)))) {
    return(FALSE)
  }
  points <- space_points(fit$objective, errors$space, ends)
  falls <- fit$log_likelihood - values_at(fit$objective, points, fit$control$tolerance)
  all(close_enough(matrix(ratio_root(falls) / set$target, ncol = 2L)))
}

# Up to three points of the pool in or near the side's region, as far from its limit and from one
# another as can be. No one parameter counts for more than a factor of 20.
distant_points <- function(pool, side) {
  z <- side$z
  candidates <- pool$z[, pool$root < 1.5 * side$target, drop = FALSE]
  chosen <- candidates[, 0L, drop = FALSE]
  nearest <- Inf
  for (k in 1:3) {
    nearest <- pmin.int(nearest, colSums(pmin(abs(candidates - z), 3)))
    if (max(nearest, 0) < 1) break
    z <- candidates[, which.max(nearest)]
    chosen <- cbind(chosen, z)
  }
  chosen
}
