#' Fit a model of population history to a spectrum
#'
#' Maximises the Poisson likelihood of the spectrum from several starts, and checks the result.
#'
#' @section The search:
#' Every parameter has a default start and bounds from its role, which printing the model shows.
#' The first search runs from `start`, and the others from random plausible values; they follow
#' [set.seed()] and any [future plan][demefit-parallel]. Each alternates Fisher scoring with
#' L-BFGS-B from [stats::optim()]. Sizes and times are searched by their logarithms, and rates on a
#' scale that reaches zero.
#'
#' The printed fit says how many starts agreed and whether the search converged. It names any
#' parameters that are at a bound or that the data cannot identify.
#'
#' @section Functions as models:
#' A `function(params, sample_sizes)` that returns a spectrum at theta = 1 has the parameters that
#' `start` and `fixed` name. By default each stays within a factor of 1,000 of a positive start.
#'
#' @param data A [spectrum][demefit_sfs]. If it has genome blocks, intervals and tests allow for
#'   linkage.
#' @param model A model from [demography()] or [read_demes()], the name of a
#'   [built-in model][builtin_models], or a function. Its populations are matched to the data's by
#'   name, or in order if the data have no names.
#' @param start,lower,upper Named numeric vectors of starting values and bounds for some or all of
#'   the parameters.
#' @param fixed A named numeric vector of parameters to hold at these values.
#' @param theta A number that fixes theta = 4 N_ref mu L. `NULL` estimates it, unless the options
#'   of a demes model tie it to the ancestral size.
#' @param misid `TRUE` estimates the share of sites whose ancestral allele is mistaken, which needs
#'   unfolded data. A number fixes it.
#' @param bootstraps A list of bootstrap replicates of `data`, used in place of genome blocks.
#' @param mutation_rate,generation_time Mutations per site per generation, and years per
#'   generation. With the data's sequence length they give results in individuals and years.
#' @param starts The number of starts. `NULL` adds starts until several agree, and `1` runs from
#'   `start` alone.
#' @param control Settings from [fit_control()].
#' @param sample_times,gamma,h As in [expected_sfs()]. A formula such as `gamma = ~g` brings a
#'   parameter to fit.
#' @return A fit, of class `demefit_fit`: a plain list that survives [saveRDS()]. See [demefit_fit]
#'   for its estimates and residuals, and [confint.demefit_fit()] for intervals.
#' @examples
#' data <- read_sfs(system.file("extdata", "simulated_two_populations.fs", package = "demefit"))
#' fit <- fit_demography(data, "split_mig", mutation_rate = 1.25e-8, generation_time = 5)
#' fit
#' coef(fit)
#' @export
fit_demography <- function(data, model, start = NULL, lower = NULL, upper = NULL, fixed = NULL,
                           theta = NULL, misid = FALSE, bootstraps = NULL, mutation_rate = NULL,
                           generation_time = NULL, starts = NULL, control = fit_control(),
                           sample_times = NULL, gamma = 0, h = 0.5) {
  call <- environment()
  check_sfs(data)
  check_number(theta, above = 0, null = TRUE)
  check_units(data, mutation_rate, generation_time, call)
  arguments <- mget(setdiff(names(formals(fit_demography)), c("data", "bootstraps")))
  sample_sizes <- stats::setNames(dim(data$counts) - 1L, data$populations)
  model <- as_model(model, data$populations, call)
  solver <- new_solver(model, sample_sizes, sample_times, gamma, h, call = call)
  described <- if (!is.function(model)) model
  problem <- new_problem(
    data, solver$parameters %||% function_parameters(start, lower, upper, fixed, call),
    solver = solver, class = "demefit_history_problem",
    constraints = described$constraints %||% constraint_table(),
    start = start, lower = lower, upper = upper, fixed = fixed,
    theta = theta %||% described[["theta"]], misid = misid, call = call
  )
  fit <- fit_problem(
    problem, data,
    model = model, mutation_rate = mutation_rate, generation_time = generation_time,
    arguments = arguments, bootstraps = bootstraps, starts = starts, control = control, call = call
  )
  # Data without names are shown under those that they were matched to.
  fit$matched_in_order <- is.null(data$populations)
  if (fit$matched_in_order) fit$data <- with_populations(data, solver$populations)
  fit
}

#' @export
problem_spectra.demefit_history_problem <- function(problem, points, tolerance, plan) {
  solve_spectra(problem$solver, points, tolerance, plan)
}

with_populations <- function(data, populations) {
  structure(replace(unclass(data), "populations", list(populations)), class = class(data))
}

check_units <- function(data, mutation_rate, generation_time, call) {
  check_number(mutation_rate, above = 0, max = 1, null = TRUE, call = call)
  check_number(generation_time, above = 0, null = TRUE, call = call)
  if (!is.null(mutation_rate) && is.null(data$sequence_length)) {
    warn(c(
      "{.arg mutation_rate} gives no physical units, because the spectrum has no sequence length.",
      i = "Give it with {.code as_sfs(data, sequence_length = )}: the number of sites, variable or
           not, that could have entered the spectrum."
    ), "units")
  }
}
