# A problem is all that fitting, intervals, tests and plots know of a model. It is a plain list:
#
#   counts, position, share, constant   the unmasked cells, as in src/core/inference/likelihood.h
#   parameters    a model's table of them, followed by rows for `misid` and `theta`
#   values        a value for each of those rows
#   free          the names of those that are estimated
#   constraints   pairs of parameters that keep their order
#   tied          NULL, or an expression that gives theta
#
# A kind of problem adds its own fields through `...`, and a method for problem_spectra().
new_problem <- function(data, parameters, ..., class, constraints = constraint_table(),
                        start = NULL, lower = NULL, upper = NULL, fixed = NULL, theta = NULL,
                        misid = FALSE, call = caller_env()) {
  problem <- c(fitted_cells(data, call), list(
    parameters = add_observation_parameters(parameters, misid, data$folded, call),
    constraints = constraints, tied = if (is.language(theta)) theta, ...
  ))
  class(problem) <- c(class, "demefit_problem")
  held <- c(
    if (!isTRUE(misid)) c(misid = as.double(misid)),
    if (!is.null(theta)) c(theta = if (is.numeric(theta)) unname(theta) else 1)
  )
  settle_parameters(problem, start, lower, upper, fixed, held, call)
}

# The unfolded spectra at theta = 1, with a column for each column of `points`, which has a named
# row for each of the model's parameters. An impossible point gives NaN, and its cause in the
# attribute "problems". With `plan = "first"`, or the attribute "plan" of an earlier result, the
# differences between nearby columns must be smooth.
problem_spectra <- function(problem, points, tolerance, plan) {
  UseMethod("problem_spectra")
}

# What an earlier fit that the problem takes as known leaves uncertain: NULL, or a matrix with a
# row for each fitted cell, whose columns are the changes in the expected counts at
# `problem$values` for independent errors of one standard deviation in that fit.
inherited_errors <- function(problem, tolerance) {
  UseMethod("inherited_errors")
}

#' @export
inherited_errors.demefit_problem <- function(problem, tolerance) NULL

fitted_cells <- function(data, call) {
  data <- unclass(data)
  shape <- dim(data$counts)
  position <- which(!(data$mask | corner_mask(shape)))
  counts <- as.vector(data$counts[position])
  if (!any(counts > 0)) abort("The spectrum has no variable sites to fit.", "spectrum", call)
  share <- numeric()
  if (data$folded) share <- 1 - (2L * cpp_derived_totals(shape)[position] == sum(shape - 1L)) / 2
  list(counts = counts, position = position, share = share, constant = cpp_log_factorials(counts))
}

# The expected counts in the fitted cells. `points` has a row for each of `problem$values`.
problem_means <- function(problem, points, tolerance, plan = NULL) {
  # This runs at every step, and fields of a list with no class are quicker to reach.
  fields <- unclass(problem)
  rows <- dim(points)[1L]
  inner <- points[seq_len(rows - 2L), , drop = FALSE]
  misid <- points[rows - 1L, ]
  theta <- points[rows, ]
  if (any(misid != misid[1L], theta != theta[1L])) {
    # Points that differ only in misid and theta share a spectrum.
    twin <- first_equal(inner)
    solved <- problem_spectra(problem, inner[, unique(twin), drop = FALSE], tolerance, plan)
    spectra <- solved[, match(twin, unique(twin)), drop = FALSE]
  } else {
    spectra <- solved <- problem_spectra(problem, inner, tolerance, plan)
  }
  if (!is.null(fields$tied)) theta <- tied_theta(problem, inner)
  means <- cpp_observe(spectra, fields$position, fields$share, misid, theta)
  attr(means, "plan") <- attr(solved, "plan")
  attr(means, "problems") <- attr(solved, "problems")
  means
}

# For each column, an earliest one that equals it.
first_equal <- function(x) {
  key <- .colSums(x * sqrt(seq_len(nrow(x)) + 0.5), nrow(x), ncol(x))
  first <- match(key, key)
  unlike <- which(.colSums(x != x[, first, drop = FALSE], nrow(x), ncol(x)) > 0)
  replace(first, unlike, unlike)
}

tied_theta <- function(problem, points) {
  rows <- lapply(stats::setNames(nm = all.vars(problem$tied)), \(name) points[name, ])
  rep_len(eval(problem$tied, parameter_scope(rows)), ncol(points))
}

# `count` copies of `values`, as points.
repeat_point <- function(values, count = 1L) {
  points <- rep.int(values, count)
  dim(points) <- c(length(values), count)
  dimnames(points) <- list(names(values), NULL)
  points
}

fits_theta <- function(problem) any(.subset2(problem, "free") == "theta")

# The problem with some parameters fixed at `values`.
hold <- function(problem, values) {
  problem$values[names(values)] <- values
  problem$free <- problem$free[!problem$free %in% names(values)]
  problem
}

# The problem for other counts in the same cells.
with_counts <- function(problem, counts) {
  problem$counts <- counts
  problem$constant <- cpp_log_factorials(counts)
  problem
}
