#' The linkage disequilibrium that a model predicts
#'
#' Computes Hill and Robertson's two-locus statistics for any number of populations, under the names
#' that moments gives them. `vignette("linkage")` has the equations.
#'
#' @section Statistics:
#' Populations are numbered from 0, in the order of `populations`. In population \eqn{i}, the two
#' loci have allele frequencies \eqn{p_i} and \eqn{q_i}, and the covariance of their alleles is
#' \eqn{D_i}. Each statistic is averaged over the order of the loci.
#'
#' | name | the expectation of |
#' |---|---|
#' | `DD_i_j` | \eqn{D_i D_j} |
#' | `Dz_i_j_k` | \eqn{D_i (1 - 2 p_j) (1 - 2 q_k)} |
#' | `pi2_i_j_k_l` | \eqn{(p_i (1 - p_j) + p_j (1 - p_i)) (q_k (1 - q_l) + q_l (1 - q_k)) / 4} |
#' | `H_i_j` | \eqn{p_i (1 - p_j) + p_j (1 - p_i)}, which does not depend on `rho` |
#'
#' `H` is proportional to `theta`, and the others to its square, so `theta` cancels from a ratio
#' such as `DD_0_0 / pi2_0_0_0_0`.
#'
#' @section Accuracy and limits:
#' Wherever a step in time is not exact, the steps are halved until two results agree. The error is
#' below `tolerance` times the value, or times a thousandth of the largest value of its kind at that
#' `rho` if that is more. Rounding can add 1e-14 of the largest `pi2`.
#'
#' The model is neutral, with random mating. Under [add_site_class()], both loci of a pair are taken
#' to be of one class, which holds for regions that are long beside the distance.
#'
#' The number of statistics grows as the fourth power of the number of populations: 4, 18, 51 and
#' 115 for one to four, and 2,200 for ten. Work that would need more memory than
#' `options(demefit.memory_limit = )` is refused before it starts.
#'
#' @param model A model from [demography()], [read_demes()] or [read_fastsimcoal()], or the name of
#'   one of [builtin_models()].
#' @param populations A character vector that picks and orders the sampled populations; the rest are
#'   unsampled. A name may repeat, for samples at several times. By default, those that the model
#'   ends with.
#' @param rho Numbers from 0 to 1e9: the distances between the loci, as
#'   \eqn{\rho = 4 N_{ref} r}{rho = 4 N_ref r} for a chance \eqn{r} of recombination in a
#'   generation.
#' @param theta A positive number: \eqn{4 N_{ref} \mu}{4 N_ref mu} at each locus.
#' @param tolerance A number from 1e-9 to 0.1: the largest relative error.
#' @inheritParams expected_sfs
#' @return A data frame with columns `rho`, `statistic` and `value`, and a row for each statistic at
#'   each `rho`.
#' @examples
#' expected_ld("two_epoch", params = c(nu = 0.1, T = 0.01), rho = c(1, 100))
#'
#' # Recent admixture leaves D at long distances.
#' model <- demography("north") |>
#'   add_split("north", into = c("north", "south")) |>
#'   add_epoch(0.5) |>
#'   add_pulse("south", "north", ~f) |>
#'   add_epoch(0.001)
#' expected_ld(model, "north", c(f = 0), rho = 500)
#' expected_ld(model, "north", c(f = 0.2), rho = 500)
#' @export
expected_ld <- function(model, populations = NULL, params = NULL, rho, theta = 1,
                        sample_times = NULL, tolerance = 1e-4) {
  call <- environment()
  if (missing(rho)) rlang::check_required(rho)
  if (!is.numeric(rho) || !isTRUE(all(length(rho) > 0L, rho >= 0, rho <= 1e9))) {
    abort_argument(rho, "numbers from 0 to 1e9", "rho", call)
  }
  if (!missing(theta)) check_number(theta, above = 0)
  if (!missing(tolerance)) check_number(tolerance, tolerance_range[1L], tolerance_range[2L])
  solver <- new_ld_solver(model, populations, sample_times, call)
  rho <- as.double(rho)
  params <- solver_params(solver, model, params, call)
  values <- solve_ld(solver, params, rho, tolerance, call = call)
  problem <- attr(values, "problems")
  if (!is.null(problem)) abort("{problem}", c("history", "model"), call)
  names <- cpp_ld_names(length(solver$populations))
  if (theta != 1) values <- values * theta^(2 - startsWith(names, "H"))
  dim(values) <- NULL
  # data.frame() would take longer than all the rest.
  result <- list(
    rho = rep(rho, each = length(names)), statistic = rep.int(names, length(rho)), value = values
  )
  attributes(result) <- list(
    names = names(result), class = "data.frame", row.names = c(NA_integer_, -length(values))
  )
  result
}

# As new_solver(). The statistics are those of whole populations, whatever the size of a sample.
new_ld_solver <- function(model, populations, sample_times = NULL, call = caller_env()) {
  if (is.function(model)) {
    abort(c(
      "A function gives only a spectrum, and so has no two-locus statistics.",
      i = "State the model with {.fn demography} or {.fn read_demes}."
    ), "model", call)
  }
  if (is.null(populations)) {
    model <- as_model(model, NULL, call)
    sizes <- rep.int(1L, length(.subset2(model, "populations")))
  } else {
    if (!is.character(populations) || !length(populations) || anyNA(populations)) {
      abort_argument(populations, "names of populations", "populations", call)
    }
    sizes <- rep.int(1L, length(populations))
    names(sizes) <- populations
  }
  new_solver(model, sizes, sample_times, call = call)
}

# As solve_spectra(), with the statistics for each value of `rho` in turn down each column. `rho` is
# a vector, or a matrix with a column for each point.
solve_ld <- function(solver, points, rho, tolerance = 1e-4, plan = NULL, call = caller_env()) {
  if (!is.null(solver$classes)) {
    rho <- matrix(rho, NROW(rho), NCOL(points))
    return(mix_classes(solver, points, plan, beside = rho, function(single, own, columns, plan) {
      solve_ld(single, own, rho[, columns, drop = FALSE], tolerance, plan, call)
    }))
  }
  values <- cpp_solve_ld(solver, points, rho, tolerance, plan, memory_limit())
  if (!is.matrix(values)) {
    check_memory(values, "These statistics", "Use fewer populations or values of `rho`", call)
  }
  values
}
