#' Fit a model of population history
#'
#' Maximises the likelihood of spectra, of two-locus statistics or of both from several starts, and
#' checks the result.
#'
#' @section The search:
#' Every parameter has a default start and bounds from its role, which printing the model shows.
#' The first search runs from `start`, and the others from random plausible values; they follow
#' [set.seed()] and any [future plan][demefit-parallel]. Each alternates Fisher scoring with
#' L-BFGS-B from [stats::optim()]. Sizes and times are searched by their logarithms, and rates on a
#' scale that reaches zero.
#'
#' The printed fit says how many starts agreed and whether the search converged. It names any
#' parameters that are at a bound or that the data cannot identify, and checks the fit as
#' [summary()][summary.demefit_fit] does.
#'
#' @section Sample sizes and many populations:
#' Where the data are costly to predict, starts run on a projection of them to a few gene copies,
#' and each maximum that could still win is taken on to the whole. A joint spectrum is fitted at its
#' own sizes unless that would take hours. Sets of spectra and allele counts are projected to the
#' largest sizes that the model can afford, which depend only on the data and the model. The printed
#' fit says what it used, and fits that chose different sizes are brought to the same ones before
#' they are compared. See `vignette("many-populations", package = "demefit")`.
#'
#' @section Real calls:
#' A fit allows for filters, low depth and inbreeding with no argument given, and says so when it is
#' printed. See `vignette("calls", package = "demefit")`.
#'
#' @section Two-locus statistics:
#' These need no mutation rate or sequence length. They add the parameter `N_ref`, the ancestral
#' size in diploids, which for a demes or fastsimcoal2 model is the model's own. Beside a spectrum
#' that has a sequence length they give the mutation rate in physical units; a `mutation_rate` that
#' is given ties theta to `N_ref` instead. See `vignette("linkage", package = "demefit")`.
#'
#' @section Functions as models:
#' A `function(params, sample_sizes)` that returns a spectrum at theta = 1 has the parameters that
#' `start` and `fixed` name. By default each stays within a factor of 1,000 of a positive start.
#'
#' @param data A [spectrum][demefit_sfs]; a set of spectra of different populations, from
#'   [marginal_sfs()] or as a list; or allele counts from [count_alleles()], which give the joint
#'   spectrum of up to three populations, or else those of all pairs. With genome blocks, intervals
#'   and tests allow for linkage. Or two-locus statistics from [measure_ld()], alone or in a list
#'   with any of those from the same calls.
#' @param model A model from [demography()], [read_demes()] or [read_fastsimcoal()], the name of a
#'   [built-in model][builtin_models], or a function. Its populations are matched to the data's by
#'   name, or in order if the data have no names, or only fastsimcoal2's deme numbers.
#' @param start,lower,upper Named numeric vectors of starting values and bounds for some or all of
#'   the parameters.
#' @param fixed A named numeric vector of parameters to hold, at values as `coef()` gives them.
#' @param theta A number that fixes theta = 4 N_ref mu L. `NULL` estimates it, unless the options
#'   of a demes model tie it to the ancestral size. With allele counts, both are for all the SNPs,
#'   and are reduced by the share that has too few calls.
#' @param misid The share of sites whose ancestral allele is mistaken. `NULL` estimates it if the
#'   data are unfolded, `FALSE` takes it to be 0, and a number fixes it.
#' @param inbreeding Each population's inbreeding coefficient. `NULL` takes what was measured in the
#'   calls, or estimates it if a spectrum with no such record shows inbreeding. `TRUE` estimates it,
#'   as `F_<population>`, and `FALSE` takes it to be 0. Numbers fix it: one for all populations, one
#'   for each, or a named vector for some.
#' @param bootstraps A list of bootstrap replicates of the whole of `data`, used in place of genome
#'   blocks. The spectra of the blocks themselves go to [as_sfs()].
#' @param mutation_rate,generation_time Mutations per site per generation, and years per
#'   generation. With the data's sequence length they give results in individuals and years.
#' @param starts The number of starts. `NULL` adds starts until several agree, and `1` runs from
#'   `start` alone.
#' @param control Settings from [fit_control()].
#' @param sample_times,gamma,h As in [expected_sfs()]. A formula such as `gamma = ~g` brings a
#'   parameter to fit.
#' @param sample_sizes The gene copies to fit, as in [marginal_sfs()]. `NULL` lets the fit choose.
#' @param sequence_length For allele counts, as in [as_sfs.demefit_counts()].
#' @param correct A flag: whether to look for filters and inbreeding in a spectrum that has no
#'   record of its calls. `FALSE` fits its cells, and any two-locus statistics, as they are, as
#'   other tools do.
#' @return A fit, of class `demefit_fit`: a plain list that survives [saveRDS()]. See [demefit_fit]
#'   for its estimates and residuals, and [confint.demefit_fit()] for intervals.
#' @examples
#' data <- read_sfs(system.file("extdata", "simulated_two_populations.fs", package = "demefit"))
#' fit <- fit_demography(data, "split_mig", mutation_rate = 1.25e-8, generation_time = 5)
#' fit
#' coef(fit)
#' @export
fit_demography <- function(data, model, start = NULL, lower = NULL, upper = NULL, fixed = NULL,
                           theta = NULL, misid = NULL, bootstraps = NULL, mutation_rate = NULL,
                           generation_time = NULL, starts = NULL, control = fit_control(),
                           sample_times = NULL, gamma = 0, h = 0.5, inbreeding = NULL,
                           sample_sizes = NULL, sequence_length = NULL, correct = TRUE) {
  call <- environment()
  rlang::check_required(model)
  listed <- rlang::is_bare_list(data)
  origin <- attr(data, "demefit_origin")
  if (!is.null(origin)) data <- with_origin(data, NULL)
  parts <- split_joint(check_data(data, call))
  data <- parts$data
  counted <- inherits(data, "demefit_counts")
  two_locus <- is_ld(parts$ld %||% data)
  if (two_locus) check_ld_arguments(mget(names(formals(fit_demography))), is_ld(data), call)
  check_number(theta, above = 0, null = TRUE)
  check_flag(correct)
  check_search(starts, control, call)
  if (!counted && !is.null(sequence_length)) {
    abort(c(
      "{.arg sequence_length} is for allele counts: a spectrum carries its own.",
      i = "Give it with {.code as_sfs(data, sequence_length = )}."
    ), "argument", call)
  }
  others <- c("data", "bootstraps", "sequence_length")
  arguments <- mget(setdiff(names(formals(fit_demography)), others))
  if (listed) check_named_by_population(arguments, data, call)
  origin <- origin %||% data_origin(data, sequence_length)
  given <- match_model(data, model, origin$copies, call)
  data <- given$data
  if (counted) {
    data <- counted_data(given, arguments, sequence_length, call)
    short <- vapply(spectra_of(data), \(x) x$records[["too_few_calls"]], 0)
    origin$kept <- 1 - mean(short) / nrow(given$data$derived)
  }
  check_units(data, mutation_rate, generation_time, call)
  sites <- if (!is.null(data_length(data))) data_length(data) / origin$kept
  fit <- new_spectrum_fit(
    data, bootstraps, arguments, call,
    model = with_scale(given$model, sites, arguments, call, two_locus),
    mutation_rate = mutation_rate, generation_time = generation_time,
    matched_in_order = given$in_order, origin = origin, populations = given$populations,
    usual = template_inbreeding(model, data_populations(data))
  )
  if (two_locus) fit <- as_ld_fit(fit, parts$ld, call)
  close_spectrum_fit(solve_history(sized_fit(fit, sample_sizes, counted, call), starts, call))
}

# The `data` and the `model` as they will be fitted. If they are matched `in_order`, the model's
# `populations` are given too.
match_model <- function(data, model, copies, call) {
  names <- data_populations(data)
  model <- as_model(without_inbreeding(model), names, call)
  if (inherits(data, c("demefit_sfs", "demefit_marginals"))) {
    data <- with_counted_length(data, model)
  }
  check_template_samples(model, names, copies, call)
  in_order <- !names_match(names, if (is.list(model)) model$all_populations)
  list(
    data = data, model = model, in_order = in_order,
    populations = if (in_order && is.list(model)) sampled_populations(model, copies, call)
  )
}

# A list of spectra has no order of populations, unless they are numbered.
check_named_by_population <- function(arguments, data, call) {
  each <- arguments[c("sample_times", "sample_sizes", "inbreeding", "gamma", "h")]
  unnamed <- vapply(each, \(x) !is.language(x) && length(x) > 1L && is.null(names(x)), NA)
  if (any(unnamed) && is_set(data) && is.null(deme_numbers(data_populations(data)))) {
    abort(
      "With a list of spectra, name the values of {.arg {names(each)[unnamed]}} by population.",
      "populations", call
    )
  }
}

is_data <- function(x) {
  inherits(x, c("demefit_sfs", "demefit_counts")) || is_spectrum_list(x) || has_ld(x)
}

check_data <- function(data, call) {
  if (!is_data(data)) {
    expected <- "a spectrum, a list of spectra, allele counts or two-locus statistics"
    abort_argument(data, expected, "data", call)
  }
  if (has_ld(data)) {
    return(check_ld_data(data, call))
  }
  if (inherits(data, "demefit_counts")) {
    return(check_counts(data, "data", call))
  }
  if (is_spectrum_list(data)) as_marginals(data, "data", call) else check_sfs(data, "data", call)
}

# The open `fit`, which has no estimates yet, with its maximum.
solve_history <- function(fit, starts, call) {
  term <- fit$objective$terms[[1L]]
  if (is.function(fit$model) && !length(term$predictor_inputs)) {
    check_needs_no_start(term$predictor$solver, call)
  }
  searches <- !isTRUE(starts == 1) && length(searched(fit$objective))
  coarse <- if (searches) coarse_objective(fit, call)
  fit$started_on <- coarse$samples
  solve_fit(fit, fit$objective, starts, call, coarse)
}

# What a fit to spectra is given, with the fields in `...`. Data that were matched to a model in
# order are kept under its `populations`. The `usual` inbreeding stands in if the user gave none.
new_spectrum_fit <- function(data, bootstraps, arguments, call, ..., populations = NULL,
                             usual = NULL, class = NULL) {
  given <- data_populations(data)
  if (!is.null(populations)) data <- with_populations(data, populations)
  asked <- arguments[["inbreeding"]]
  inbreeding <- check_inbreeding(asked %||% usual, data_labels(data), call)
  flaws <- allow_for_flaws(data, inbreeding, arguments[["correct"]], call)
  data <- flaws$data
  arguments["inbreeding"] <- list(flaws$inbreeding)
  if (!is.null(bootstraps)) {
    bootstraps <- stack_bootstraps(bootstraps, with_populations(data, given), call)
  }
  fit <- list(
    data = data, ..., arguments = arguments, asked_inbreeding = asked, bootstraps = bootstraps,
    control = arguments$control
  )
  off_centre <- off_centre_note(fit)
  if (!is.null(off_centre)) warn("{off_centre}", "bootstraps")
  structure(fit, class = c(class, "demefit_fit"))
}

check_units <- function(data, mutation_rate, generation_time, call) {
  check_number(mutation_rate, above = 0, max = 1, null = TRUE, call = call)
  check_number(generation_time, above = 0, null = TRUE, call = call)
  if (!is.null(mutation_rate) && is_ld(data)) {
    warn("Two-locus statistics give sizes without {.arg mutation_rate}, so it is unused.", "units")
  } else if (!is.null(mutation_rate) && is.null(data_length(data))) {
    warn(c(
      "{.arg mutation_rate} gives no physical units, because the spectrum has no sequence length.",
      i = "Give {.arg sequence_length} where the spectrum is made, or with allele counts: the
           number of sites, variable or not, that could have entered it."
    ), "units")
  }
}
