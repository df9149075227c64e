# What is known of the region of values that the data do not rule out.
#
# A `pool` of points holds each one's place on the search scale as a column of `z`, and the `root`
# of its likelihood ratio. A point is inside a quantity's region if that is below its `target`.
# Profiles add `charts` to it, as from score_at(), which all limits share.

# All that quantity_table() needs. Unless the likelihood is `quadratic`, the parameters' profiles
# come first: they fill the pool, and show whether it is `irregular`, with other branches.
fit_intervals <- function(fit, level = 0.95, method = "wald", type = NULL, replicates = 200,
                          call = caller_env()) {
  check_number(level, above = 0, max = 1 - 1e-9, call = call)
  check_choice(method, interval_methods, call = call)
  check_number(replicates, min = 20, whole = TRUE, call = call)
  local_progress("Checking the intervals")
  errors <- fit_errors(fit, type, bends = method != "bootstrap", call = call)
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
  if (is_clear_gain(gain, fit)) {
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

# The pool with the points that a side has `met`: their `z`, their `value`, and some `charts`.
add_points <- function(pool, met, maximum) {
  pool$z <- cbind(pool$z, met$z)
  pool$root <- c(pool$root, ratio_root(maximum - met$value))
  charts <- c(pool$charts, met$charts)
  pool$charts <- charts[worth_charting(chart_places(charts), charts[[1L]])]
  pool
}

# The columns of `places` that are apart from those before them, as far as there is room for charts
# like the `first`. Charts are kept in memory, and go to every worker.
worth_charting <- function(places, first) {
  utils::head(cpp_spaced_columns(places), ceiling(memory_limit() / (128 * length(first$slopes))))
}

chart_places <- function(charts) do.call(cbind, lapply(charts, `[[`, "z"))

# Charts of the estimate, with its `bends`, and of the starts' other maxima in or near the region.
first_charts <- function(search, errors, pool, targets) {
  scaled <- on_scale(search$objective, search$space)
  first <- cpp_with_slopes(scaled, errors$z, search$tolerance, errors$slopes)
  inside <- which(pool$root < cpp_scouts_width() * max(targets))
  near <- cbind(errors$z, pool$z[, inside, drop = FALSE])
  others <- lapply(worth_charting(near, first)[-1L], function(k) {
    score_at(search$objective, search$space, near[, k], search$tolerance)[names(first)]
  })
  c(list(c(first, bends = list(errors$bends))), others[is.finite(field_of(others, "value"))])
}

# How many times too large linkage makes the likelihood ratio for each quantity with a row of
# `slopes`. Where that cannot be measured well, the ratio is never scaled up.
profile_weights <- function(errors, slopes) {
  own <- slopes[, seq_along(errors$z), drop = FALSE]
  weights <- (spread_along(slopes, errors$joint) / spread_along(own, errors$inverse))^2
  weights[!is.finite(weights) | !is_identified(errors, slopes)] <- max(errors$inflation, 1)
  # A weight holds near the estimate, and these intervals reach far from it.
  vague <- spread_along(own, errors$inverse) > 2 * sqrt(rowSums(own^2))
  ifelse(weights < 1e-3 | vague | is_constrained(errors, slopes), pmax(weights, 1), weights)
}

# Whether a start ended at another maximum that the data do not rule out.
has_rival <- function(intervals, set) {
  errors <- intervals$errors
  moves <- intervals$pool$z - errors$z
  expected <- sqrt(pmax(colSums(moves * (errors$information %*% moves)), 0))
  any(intervals$pool$root < max(set$target, 0) & expected > 2 * abs(intervals$pool$root) + 1)
}

# Whether the likelihood falls as its curvature predicts, out to both limits of every parameter.
# No limit may reach a bound, but for the zero of a flaw. The others' intervals take that flaw as
# free, which can only widen them, and they are checked at the nearest point that has none.
is_quadratic <- function(intervals, set) {
  errors <- intervals$errors
  fit <- intervals$fit
  if (!length(errors$z)) {
    return(TRUE)
  }
  both_ways <- \(x, by) cbind(x, -x) * rep(by / sqrt(diag(x)), each = nrow(x))
  moves <- both_ways(errors$inverse, set$target)
  reached <- errors$z + cbind(moves, both_ways(errors$covariance, set$quantile))
  flaw <- is_flaw(fit$objective, errors$space)
  if (any(at_bound(errors$space, reached) & (!flaw | reached > errors$space$upper - 1e-6))) {
    return(FALSE)
  }
  curvature <- solve(errors$inverse, tol = 0)
  zeros <- diag(length(flaw))[, flaw, drop = FALSE]
  for (k in which(colSums(errors$z + moves < errors$space$lower) > 0)) {
    pull <- curvature %*% moves[, k]
    moves[, k] <- cpp_scoring_step(curvature, pull, zeros, errors$z[flaw], Inf, 0)$move
  }
  expected <- ratio_root(colSums(moves * (curvature %*% moves / 2 - errors$gradient)))
  points <- space_points(fit$objective, errors$space, errors$z + moves)
  falls <- fit$log_likelihood - values_at(fit$objective, points, fit$control$tolerance)
  excess <- (ratio_root(falls) - expected) / pmax(expected, set$target)
  all(close_enough(matrix(1 + excess, ncol = 2L)))
}
