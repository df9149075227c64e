#' @export
likelihood_surface.demefit_fit <- function(fit, ..., profile = FALSE) {
  call <- environment()
  check_flag(profile)
  grids <- check_grids(rlang::list2(...), fit, call)
  points <- expand.grid(grids, KEEP.OUT.ATTRS = FALSE)
  points$log_likelihood <- if (profile) profile_grid(fit, grids, call) else slice_grid(fit, points)
  points$log_likelihood[points$log_likelihood == -Inf] <- NA_real_
  structure(
    points,
    estimate = fit$problem$values[names(grids)], maximum = fit$log_likelihood,
    falls = confidence_falls(fit_errors(fit), names(grids), profile),
    conditional = !profile && !all(fit$problem$free %in% c(names(grids), "theta")),
    class = c("demefit_surface", "data.frame")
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
  parm <- parm %||% fitted$problem$free
  check_parameter_names(parm, fitted$problem$free, "parm", call)
  if (!length(parm)) abort("The fit has no free parameter to profile.", "parameter", call)
  intervals <- fit_intervals(fitted, 0.99, "profile", needed = parm)
  space <- intervals$errors$space
  sides <- cbind(intervals$limits[, 1L], intervals$errors$z, intervals$limits[, 2L])
  z <- t(apply(sides, 1L, \(side) stats::approx(side, n = 21L)$y))
  grids <- stats::setNames(lapply(asplit(to_natural(space, z), 1L), unique), space$names)[parm]
  traces <- map_tasks(
    parm, \(name) trace_profile(grids[name], fitted$problem, rough_control(fitted$control)),
    label = "Profiling", checkpoint = fitted$control$checkpoint, call = call
  )
  structure(
    data.frame(
      term = rep(parm, lengths(grids)), value = unlist(grids, use.names = FALSE),
      log_likelihood = unlist(traces)
    ),
    estimate = fitted$problem$values[parm], maximum = fitted$log_likelihood,
    falls = vapply(parm, \(name) confidence_falls(intervals$errors, name, TRUE)[["95%"]], 0),
    class = c("demefit_profile", "data.frame")
  )
}

check_grids <- function(grids, fit, call) {
  numbers <- vapply(grids, \(x) is.numeric(x) && length(x) > 0L && all(is.finite(x)), TRUE)
  if (!length(grids) %in% 1:2 || !rlang::is_dictionaryish(grids) || !all(numbers)) {
    abort(c(
      "Name one or two parameters, each with finite numbers.",
      i = "For example, {.code likelihood_surface(fit, T = seq(0.1, 1, 0.1))}."
    ), "argument", call)
  }
  problem <- fit$problem
  known <- setdiff(names(problem$values), if (!is.null(problem$tied)) "theta")
  check_parameter_names(names(grids), known, "...", call)
  extremes <- stats::setNames(unlist(lapply(grids, range)), rep(names(grids), each = 2L))
  check_domains(problem$parameters, list(... = extremes), call)
  check_memory(64 * prod(lengths(grids)), "The surface", "Use a coarser grid", call)
  lapply(grids, as.double)
}

slice_grid <- function(fit, grid) {
  problem <- fit$problem
  rescale <- fits_theta(problem) && !"theta" %in% names(grid)
  # About 8 MB of spectra at a time.
  size <- max(2^20 %/% length(fit$data$counts), 16)
  unlist(lapply(seq(1, nrow(grid), by = size), function(first) {
    rows <- first:min(first + size - 1, nrow(grid))
    points <- repeat_point(problem$values, length(rows))
    for (name in names(grid)) points[name, ] <- grid[[name]][rows]
    means <- problem_means(problem, points, fit$control$tolerance)
    kernels <- cpp_likelihoods(problem$counts, means, rescale)[1L, ]
    ifelse(in_order(problem, points), kernels - problem$constant, -Inf)
  }))
}

# Each line of the grid is traced by itself.
profile_grid <- function(fit, grids, call) {
  lines <- list(grids)
  if (length(grids) == 2L) lines <- lapply(grids[[2L]], \(value) replace(grids, 2L, value))
  unlist(map_tasks(
    lines, trace_profile, fit$problem, rough_control(fit$control),
    label = "Profiling", checkpoint = fit$control$checkpoint, call = call
  ))
}

# The profile along the first of `grids`, with any other at its one value. It works outward from the
# estimate, and starts each point from its neighbour's maximum.
trace_profile <- function(grids, problem, control) {
  grid <- grids[[1L]]
  others <- unlist(grids[-1L])
  estimate <- problem$values[[names(grids)[1L]]]
  heights <- numeric(length(grid))
  for (side in split(seq_along(grid), grid < estimate)) {
    values <- problem$values
    for (i in side[order(abs(grid[side] - estimate))]) {
      held <- c(stats::setNames(grid[i], names(grids)[1L]), others)
      best <- profile_point(problem, held, list(values, problem$values), control)
      heights[i] <- best$log_likelihood
      if (is.finite(heights[i])) values <- best$values
    }
  }
  heights
}

# How far the log-likelihood falls to the edges of confidence regions for `names`; NULL if they are
# not all free. A slice's regions take the other parameters, but not theta, as known.
confidence_falls <- function(errors, names, profile) {
  j <- match(names, errors$space$names)
  if (anyNA(j)) {
    return(NULL)
  }
  levels <- c("50%" = 0.5, "95%" = 0.95, "99%" = 0.99)
  if (profile && length(j) == 1L) {
    return(stats::qf(levels, 1, errors$df) * profile_weight(errors, j) / 2)
  }
  if (!all(is_identified(errors)[j])) {
    return(stats::qf(levels, length(j), errors$df) * length(j) * max(errors$inflation, 1) / 2)
  }
  if (!profile) {
    kept <- errors$space$names %in% c(names, "theta")
    information <- errors$information
    inverse <- 0 * information
    inverse[kept, kept] <- tcrossprod(split_directions(information[kept, kept, drop = FALSE])$basis)
    errors[c("inverse", "covariance")] <- list(inverse, inverse %*% errors$variance %*% inverse)
  }
  distribution <- ratio_distribution(errors, diag(nrow = length(errors$z))[, j, drop = FALSE])
  vapply(levels, ratio_quantile, 0, distribution) / 2
}
