#' The likelihood of an isolation-with-migration fit over a grid
#'
#' Samples new genealogies across the grid, so the time grows with its size and with the loci. A
#' profile climbs from the nearest peak that the fit found, and may fall short on a long ridge.
#'
#' @param fit A fit from [fit_im()].
#' @param ... One to three numeric vectors of grid values, each named after a parameter, for at most
#'   4,096 points. In the full model, `theta` and `m` also name the mean of the three sizes and of
#'   the two rates, which then keep the ratios that they have at the maximum.
#' @param profile A flag. `FALSE` holds the other parameters at the maximum, and `TRUE` maximises
#'   over them at each point.
#' @return A data frame with a column for each named parameter, `log_likelihood`, which is 0 at the
#'   fit's maximum, and its Monte Carlo standard error `mc_error`. Both are `NA` at points too
#'   unlikely for the sampler to reach. [autoplot()][autoplot.demefit_im] draws it.
#' @examples
#' set.seed(1)
#' loci <- simulate_loci(3, c(4, 4), c(theta = 2, m = 0, t = 1))
#' fit <- fit_im(loci, "reduced", control = im_control(error = 0.5, effective_size = 200))
#' likelihood_surface(fit, m = c(0, 0.1, 0.5, 1, 2))
#' @export
likelihood_surface.demefit_im <- function(fit, ..., profile = FALSE) {
  call <- environment()
  check_flag(profile)
  fit <- check_im_sampling(fit, call)
  grids <- check_grid_values(rlang::list2(...), c(im_terms(fit$model), im_kinds), call, most = 3L)
  rows <- im_grid_rows(grids, fit, call)
  grid <- expand.grid(grids, KEEP.OUT.ATTRS = FALSE)
  check_migration_bound(max(0, unlist(grid[startsWith(names(grid), "m")])), fit$loci, call)
  problem <- im_problem_of(fit)
  local_im_run("Mapping the likelihood")
  best <- fit$joint$maxima$alternative
  points <- place_on_grid(matrix(best, 6L, nrow(grid)), grid, rows, best)
  if (profile) points <- profile_points(fit, problem, points, unlist(rows))
  maxima <- lapply(rows, function(row) vapply(fit$joint$maxima, function(x) mean(x[row]), 1))
  structure(
    cbind(grid, sample_surface(fit, problem, points)),
    maxima = data.frame(maxima), class = c("demefit_im_surface", "data.frame")
  )
}

most_grid_points <- 4096

# Returns, for each grid, which of the six parameters it sets.
im_grid_rows <- function(grids, fit, call) {
  terms <- im_terms(fit$model)
  rows <- lapply(rlang::set_names(names(grids)), function(x) which(terms == x | im_kinds == x))
  if (anyDuplicated(unlist(rows))) abort("Two grids set the same parameter.", "argument", call)
  least <- ifelse(startsWith(names(grids), "m"), 0, 1e-9)
  if (any(vapply(grids, min, 1) < least, vapply(grids, max, 1) > 1e6)) {
    abort("Sizes and times must be above 0, rates 0 or more, and none over 1e6.", "argument", call)
  }
  if (prod(lengths(grids)) > most_grid_points) {
    abort("The grid is over the limit of {most_grid_points} points.", "argument", call)
  }
  rows
}

place_on_grid <- function(points, grid, rows, best) {
  for (name in names(grid)) {
    values <- best[rows[[name]]]
    ratios <- if (any(values > 0)) values / mean(values) else values + 1
    points[rows[[name]], ] <- outer(ratios, grid[[name]])
  }
  points
}

# The maximum, then the points, then a way between them.
surface_anchors <- function(problem, best, points) {
  nearest <- points[, which.min(point_distances(problem, points, cbind(best)))]
  bridge <- if (sum(best[4:5]) < sum(nearest[4:5])) {
    bridge_points(problem, best, nearest)
  } else {
    bridge_points(problem, nearest, best)
  }
  weighted_anchors(list(best, points, bridge), c(0.05, 0.85, 0.1))
}

# Maximises over all but the parameters in `held`, at each of the points.
profile_points <- function(fit, problem, points, held) {
  rows <- setdiff(free_rows(problem), held)
  if (length(rows) == 0L) {
    return(points)
  }
  peaks <- do.call(cbind, c(fit$joint$maxima, fit$joint$peaks))
  points[-held, ] <- peaks[-held, apply(points, 2, function(point) {
    gaps <- to_search_scale(problem, peaks) - to_search_scale(problem, point)
    which.min(colSums(gaps[held, , drop = FALSE]^2))
  })]
  search <- new_search(NULL, fit$joint$genealogies, logical(6))
  steps <- max(first_round_steps(problem, fit$control), 400 * ncol(points))
  for (round in 1:6) {
    im_progress("profiling", (7 - round) * steps)
    anchors <- surface_anchors(problem, fit$joint$maxima$alternative, points)
    search <- sample_round(problem, search, anchors, steps)
    surface <- cautious_surface(problem, search)
    points <- apply(points, 2, function(x) climb_surface(problem, x, rows, surface)$point)
  }
  points
}

sample_surface <- function(fit, problem, points) {
  anchors <- surface_anchors(problem, fit$joint$maxima$alternative, points)
  count <- ncol(anchors$points)
  genealogies <- fit$joint$genealogies
  check_memory(8000 * count * length(genealogies), "The surface", "Use a coarser grid", NULL)
  im_progress("sampling the grid", 9000 + 130 * count)
  z <- matrix(0, count, length(genealogies))
  comparison <- new_comparison(problem, genealogies, anchors, z, 8, 500 + 10 * count)
  grid <- 1L + seq_len(ncol(points))
  heights <- function(values) values[grid] - values[1]
  comparison <- refine_comparison(problem, comparison, function(comparison) {
    near <- heights(comparison$values) > max(heights(comparison$values)) - 3
    stats::quantile(comparison_error(comparison, heights)[near], 0.9) / fit$control$error
  }, 5000 + 50 * count, min(fit$control$max_steps, 5e4 + 300 * count), needed = 1L)
  reached <- ifelse(comparison$reached[grid] & comparison$reached[1], 1, NA)
  data.frame(
    log_likelihood = heights(comparison$values) * reached,
    mc_error = comparison_error(comparison, heights) * reached
  )
}
