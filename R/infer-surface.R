#' @export
likelihood_surface.demefit_fit <- function(fit, ..., profile = FALSE) {
  call <- environment()
  check_flag(profile)
  fit <- open_fit(fit)
  grids <- check_grids(rlang::list2(...), fit, call)
  points <- expand.grid(grids, KEEP.OUT.ATTRS = FALSE)
  points$log_likelihood <- if (profile) profile_grid(fit, grids, call) else slice_grid(fit, points)
  points$log_likelihood[points$log_likelihood == -Inf] <- NA_real_
  structure(
    points,
    estimate = fit$objective$values[names(grids)], maximum = fit$log_likelihood,
    falls = confidence_falls(fit$objective, fit_errors(fit), names(grids), profile),
    conditional = !profile && !all(searched(fit$objective) %in% names(grids)),
    units = parameter_units(fit), class = c("demefit_surface", "data.frame")
  )
}

#' @rdname likelihood_surface
#' @param fitted A fit from [fit_demography()]. `profile()` traces each of its parameters `parm`
#'   (all the free ones by default) across its 99% interval, and gives a data frame of `term`,
#'   `value` and `log_likelihood`.
#' @param parm Names of free parameters.
#' @importFrom stats profile
#' @export
profile.demefit_fit <- function(fitted, parm = NULL, ...) {
  call <- environment()
  rlang::check_dots_empty()
  fitted <- open_fit(fitted)
  parm <- parm %||% fitted$estimated
  check_parameter_names(parm, fitted$estimated, "parm", call)
  if (!length(parm)) abort("The fit has no free parameter to profile.", "parameter", call)
  intervals <- fit_intervals(fitted, 0.99, "profile")
  errors <- intervals$errors
  space <- errors$space
  # A trace holds any earlier fit at its estimates.
  table <- scaled_table(replace(intervals, "alternatives", list(NULL)))
  sides <- table[match(space$names, table$term), c("conf.low", "estimate", "conf.high")]
  z <- t(apply(to_search(space, as.matrix(sides)), 1L, \(side) stats::approx(side, n = 21L)$y))
  grids <- stats::setNames(lapply(asplit(to_natural(space, z), 1L), unique), space$names)[parm]
  pool <- intervals$pool
  known <- space_points(fitted$objective, space, pool$z[, is.finite(pool$root), drop = FALSE])
  traces <- map_tasks(
    lapply(parm, \(name) grids[name]), trace_profile, without_replicates(fitted$objective), known,
    rough_control(fitted$control),
    label = "Profiling", checkpoint = fitted$control$checkpoint, random = FALSE, call = call
  )
  structure(
    data.frame(
      term = rep(parm, lengths(grids)), value = unlist(grids, use.names = FALSE),
      log_likelihood = unlist(traces)
    ),
    estimate = fitted$objective$values[parm], maximum = fitted$log_likelihood,
    falls = vapply(parm, \(x) confidence_falls(fitted$objective, errors, x, TRUE)[["95%"]], 0),
    units = parameter_units(fitted), class = c("demefit_profile", "data.frame")
  )
}

check_grids <- function(grids, fit, call) {
  objective <- fit$objective
  known <- setdiff(names(objective$values), c(names(objective$tied), objective$hidden))
  grids <- check_grid_values(grids, known, call)
  extremes <- stats::setNames(unlist(lapply(grids, range)), rep(names(grids), each = 2L))
  check_domains(objective$parameters, list(... = extremes), call)
  grids
}

slice_grid <- function(fit, grid) {
  local_progress("Evaluating the grid")
  objective <- fit$objective
  scales <- setdiff(objective$free, c(searched(objective), names(grid)))
  # About 8 MB of means at a time.
  size <- max(2^20 %/% length(fit$means), 16)
  unlist(lapply(seq(1, nrow(grid), by = size), function(first) {
    rows <- first:min(first + size - 1, nrow(grid))
    points <- repeat_point(objective$values, length(rows))
    for (name in names(grid)) points[name, ] <- grid[[name]][rows]
    values_at(objective, tie(objective, points), fit$control$tolerance, scales)
  }))
}

# Each line of the grid is traced by itself.
profile_grid <- function(fit, grids, call) {
  lines <- list(grids)
  if (length(grids) == 2L) lines <- lapply(grids[[2L]], \(value) replace(grids, 2L, value))
  unlist(map_tasks(
    lines, trace_profile, without_replicates(fit$objective), fit$search$ends,
    rough_control(fit$control),
    label = "Profiling", checkpoint = fit$control$checkpoint, random = FALSE, call = call
  ))
}

# The profile along the first of `grids`, with any other at its one value. It works outward from the
# estimate, and starts each point from its neighbour's maximum or the nearest of the `known` points.
# Where a point beats its inner neighbour, it is on another branch, which is followed back.
trace_profile <- function(grids, objective, known, control) {
  grid <- grids[[1L]]
  name <- names(grids)[1L]
  estimate <- objective$values[[name]]
  point_at <- function(i, guesses) {
    held <- c(stats::setNames(grid[i], name), unlist(grids[-1L]))
    best_climb(hold(objective, held), guesses, control)
  }
  heights <- numeric(length(grid))
  for (side in split(seq_along(grid), grid < estimate)) {
    side <- side[order(abs(grid[side] - estimate))]
    values <- objective$values
    for (k in seq_along(side)) {
      near <- utils::head(order(abs(known[name, ] - grid[side[k]])), 3L)
      best <- point_at(side[k], c(list(values, objective$values), lapply(near, \(j) known[, j])))
      heights[side[k]] <- best$log_likelihood
      if (is.finite(best$log_likelihood)) values <- best$values
      for (i in rev(side[seq_len(k - 1L)])) {
        if (heights[i] >= best$log_likelihood) break
        best <- point_at(i, list(best$values))
        heights[i] <- max(heights[i], best$log_likelihood)
      }
    }
  }
  heights
}

# How far the log-likelihood falls to the edges of confidence regions for `names`; NULL if they are
# not all free. A slice's regions take the other parameters, but not a scale, as known.
confidence_falls <- function(objective, errors, names, profile) {
  j <- match(names, errors$space$names)
  if (anyNA(j)) {
    return(NULL)
  }
  levels <- c("50%" = 0.5, "95%" = 0.95, "99%" = 0.99)
  if (profile && length(j) == 1L) {
    slopes <- diag(nrow = nrow(errors$joint))[j, , drop = FALSE]
    return(stats::qf(levels, 1, errors$df) * profile_weights(errors, slopes) / 2)
  }
  if (!all(is_identified(errors)[j])) {
    return(stats::qf(levels, length(j), errors$df) * length(j) * max(errors$inflation, 1) / 2)
  }
  if (!profile) {
    kept <- !errors$space$names %in% setdiff(searched(objective), names)
    information <- errors$information
    inverse <- 0 * information
    inverse[kept, kept] <- tcrossprod(split_directions(information[kept, kept, drop = FALSE])$basis)
    errors$inverse <- inverse
    errors$covariance <- inverse %*% errors$score_variance %*% inverse
  }
  distribution <- ratio_distribution(errors, diag(nrow = length(errors$z))[, j, drop = FALSE])
  vapply(levels, ratio_quantile, 0, distribution) / 2
}
