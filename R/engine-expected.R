#' The spectrum that a model predicts
#'
#' Integrates the moments of the Wright-Fisher diffusion through a model's history, and returns the
#' expected number of sites in each cell of the spectrum.
#'
#' @section Accuracy:
#' Every cell that holds at least 1e-7 of the spectrum's total has a relative error below
#' `tolerance`. The degree and the time steps are chosen for you, and wherever a step is not exact
#' the work is repeated more finely until two results agree. Smaller cells lose digits to
#' cancellation, and none is given less than 1e-14 of the total. `vignette("methods")` has the
#' method and the measured errors, and `vignette("engine")` the equations.
#'
#' @section Units:
#' Time is in units of \eqn{2 N_{ref}}{2 N_ref} generations, sizes are relative to
#' \eqn{N_{ref}}{N_ref}, \eqn{\theta = 4 N_{ref} \mu L}{theta = 4 N_ref mu L}, and
#' \eqn{\gamma = 2 N_{ref} s}{gamma = 2 N_ref s} for fitnesses \eqn{1}, \eqn{1 + 2hs} and
#' \eqn{1 + 2s}. For a demes model \eqn{N_{ref}}{N_ref} is the first size of the root.
#'
#' @section Limits and options:
#' A model may have 63 populations and ancient samples at one time, and one epoch may change a size
#' up to 1e60-fold. A size must be at least 1e-100, and one that changes at least that times its
#' epoch's length. Work that would need more memory than `options(demefit.memory_limit = )`, in
#' bytes and 4 GiB by default, is refused before it starts.
#' The engine uses the widest vector instructions that the processor has;
#' the environment variable `DEMEFIT_SIMD` caps them at `portable` or `avx2`.
#'
#' @param model A model from [demography()], [read_demes()] or [read_fastsimcoal()], the name of one
#'   of [builtin_models()], or a `function(params, sample_sizes)` that returns a spectrum at
#'   \eqn{\theta = 1}.
#' @param sample_sizes Whole numbers: the gene copies sampled from each population. Names pick the
#'   populations and the order of the axes, and the rest are unsampled. A name may repeat, for
#'   samples at several times. Without names, give one for each population, in the model's order.
#' @param params A named numeric vector with a value for each of the model's parameters. A demes
#'   model takes those that are left out from its file.
#' @param theta A positive number, which scales the spectrum.
#' @param sample_times `NULL`, or a number for each sample: its time before the present. That is
#'   in the file's time units for a demes model, and in generations for a fastsimcoal2 one. By
#'   default, and where it is `NA`, a population is sampled at its last moment, or at the age that a
#'   fastsimcoal2 file gives its sample.
#' @param gamma,h The strength of selection on the derived allele and its dominance. Each is a
#'   number, a one-sided formula in the parameters, or a named vector or list with one for each
#'   population. An ancestor that is not named takes its own parent's value, or else that of its
#'   first descendant.
#' @param tolerance A number from 1e-9 to 0.1: the largest relative error in a cell.
#' @return A [demefit_sfs].
#' @examples
#' expected_sfs("two_epoch", 20, c(nu = 3, T = 0.2), theta = 1000)
#'
#' model <- demography("north") |>
#'   add_split("north", into = c("north", "south")) |>
#'   add_epoch(~T, size = list(south = exponential(0.1, 2)), migration = 1)
#' expected_sfs(model, c(north = 10, south = 6), c(T = 0.3))
#'
#' # Only one population sampled, under selection.
#' expected_sfs(model, c(south = 10), c(T = 0.3), gamma = -5, h = 0.2)
#' @export
expected_sfs <- function(model, sample_sizes, params = NULL, theta = 1, sample_times = NULL,
                         gamma = 0, h = 0.5, tolerance = 1e-4) {
  call <- environment()
  check_sample_sizes(sample_sizes)
  if (!missing(theta)) check_number(theta, above = 0)
  if (!missing(tolerance)) check_number(tolerance, tolerance_range[1L], tolerance_range[2L])
  solver <- new_solver(model, sample_sizes, sample_times, gamma, h, call)
  params <- solver_params(solver, model, params, call)
  if (may_be_long(solver)) local_progress("Solving")
  # Looser checks can miss the error of the steps: see vignette("engine"), under "Error control".
  if (tolerance > 1e-3 && length(solver$all_populations) > 2L) tolerance <- 1e-3
  counts <- solve_spectra(solver, params, tolerance, call = call)
  problem <- attr(counts, "problems")
  if (!is.null(problem)) abort("{problem}", c("history", "model"), call)
  if (theta != 1) counts <- counts * theta
  dim(counts) <- solver$shape
  populations <- solver$populations
  if (length(populations) > 1L && anyDuplicated.default(populations)) {
    populations <- make.unique(populations, sep = "_")
  }
  new_sfs(counts, populations)
}

# Showing progress costs more than the smallest models take to solve.
may_be_long <- function(solver) {
  populations <- length(.subset2(solver, "all_populations"))
  copies <- sum(.subset2(solver, "shape"))
  many <- populations > 3L || length(.subset2(solver, "shape")) > 2L
  selected <- !is.null(.subset2(solver, "gamma"))
  copies > 2000 || (many && copies > 30) || (selected && populations > 1L)
}

solver_params <- function(solver, model, params, call) {
  params <- c(numeric(), unlist(params))
  if (!is.numeric(params) || !all(is.finite(params))) {
    abort_argument(params, "a named vector of finite numbers", "params", call)
  }
  wanted <- .subset2(solver$parameters, "name")
  if (!is.null(solver$fun) || identical(as.character(names(params)), wanted)) {
    return(params)
  }
  from_file <- is.list(model) && !is.null(model$graph)
  complete_parameters(solver$parameters, params, if (from_file) model$parameters$name, call)
}
