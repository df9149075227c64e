#' Fit the isolation-with-migration model to sequence loci
#'
#' Samples the genealogies of unlinked, non-recombining loci, to find the
#' posterior under uniform priors, the joint maximum of the likelihood, and the joint test of
#' migration. It tunes itself, and runs until the Monte Carlo error is small. After the same
#' [set.seed()] it gives the same result on any number of threads or [workers][demefit-parallel].
#'
#' @section Parameters:
#' Units are IMa's, where u is the mutation rate per locus and generation (the geometric mean over
#' loci).
#'
#' | full model | reduced model | is |
#' |---|---|---|
#' | `theta1`, `theta2`, `theta_a` | `theta` | 4Nu in each population and in their ancestor |
#' | `m12` | `m` | the share of population 1 that comes from 2 each generation, over u |
#' | `m21` | `m` | the share of population 2 that comes from 1, over u |
#' | `t` | `t` | the generations since the split, times u |
#'
#' IMa prints `m12` as `m0>1`. The likelihood can rise all the way to a theta or t of 0, so the
#' maximum keeps each theta above 1/200 of its upper bound (or 1/20 of Watterson's estimate, if
#' less), and t above 1/50 of its like floor. The posterior has no such floor.
#'
#' @section Mutation models:
#' Each locus has its own, as [read_loci()] or [simulate_loci()] marked it.
#'
#' * Infinite sites (`I`): no site mutates twice.
#' * HKY (`H`): all sites share one rate. Base frequencies are as observed, but any below 0.05 is
#'   raised to that before they are scaled to sum to 1. Kappa, the bias towards transitions, is
#'   integrated out over a uniform prior up to 100.
#' * Stepwise (`S`): each mutation adds or removes one repeat, and alleles may span 150 repeats.
#'   Linked microsatellites share their locus's rate, in proportion to numbers whose logarithms have
#'   standard normal priors.
#'
#' @section Mutation rates:
#' When rates vary, their logarithms have standard normal priors and sum to 0. They are integrated
#' out of the likelihood, with a normal approximation to the density of that sum. The prior pulls a
#' locus that mutates tens of times faster than the rest, as a microsatellite may, towards them, so
#' give the rates where they are known. It also spreads rates that are in truth alike, which lowers
#' their geometric mean, and so theta. More loci do not remove that bias: with hundreds, compare a
#' fit with `mutation_rates = "equal"`.
#'
#' @param loci Loci, from [read_loci()] or [simulate_loci()].
#' @param model `"full"` or `"reduced"`.
#' @param upper A named numeric vector of upper bounds on any of `theta`, `m` and `t`, or on single
#'   parameters of the full model. They bound both the priors and the maximum. With x the larger of
#'   the populations' Watterson estimates, the defaults are 5x, 10/x, and 2x or the mean difference
#'   between the populations, if that is more. Where a few loci hold most of the variation, so that
#'   the estimate over all loci is more than twice the geometric mean of their own, each locus is
#'   first scaled to that geometric mean.
#' @param mutation_rates `"equal"`, `"vary"`, or a numeric vector with each locus's rate per year.
#'   The rates are in the order of the loci, or named after them. If their geometric mean is 0.01 or
#'   more, they are taken as relative, and give no physical units. By default the file's rates are
#'   used if every locus has one, and otherwise they vary.
#' @param control Settings from `im_control()`.
#' @param generation_time Years in a generation, for sizes and migration in physical units. Give 1
#'   if the mutation rates are per generation.
#' @return `fit_im()` gives a [fit][demefit_im], and warns if it has not converged. `im_control()`
#'   gives a list.
#' @seealso [test_migration.demefit_im()], [autoplot.demefit_im()], and `vignette("loci")`.
#' @references Hey J, Chung Y, Sethuraman A (2015). On the occurrence of false positives in tests of
#'   migration under an isolation with migration model. *Molecular Ecology* 24, 5078-5083.
#' @examples
#' loci <- read_loci(system.file("extdata", "simulated_loci.u", package = "demefit"))
#' set.seed(1)
#' fit <- fit_im(loci[1:2], "reduced", control = im_control(error = 0.5, effective_size = 200))
#' fit
#' test_migration(fit)
#' @export
fit_im <- function(loci, model = "full", upper = NULL, mutation_rates = NULL,
                   control = im_control(), generation_time = NULL) {
  call <- environment()
  loci <- check_im_loci(loci, call)
  check_choice(model, c("full", "reduced"))
  check_class(control, "demefit_im_control", "settings from im_control()")
  control <- im_control(
    control$error, control$effective_size, control$max_steps, control$time_limit, control$checkpoint
  )
  local_im_run("Fitting", control$time_limit)
  if (!is.null(control$checkpoint)) rlang::local_options(demefit.checkpoint = control$checkpoint)
  check_number(generation_time, above = 0, null = TRUE)
  fit <- c(
    list(loci = loci, model = model, upper = im_upper(upper, loci, model, call)),
    im_mutation_rates(mutation_rates, loci, call),
    list(generation_time = generation_time, format_version = format_version)
  )
  problem <- im_problem_of(fit)
  fit$control <- complete_im_control(control, length(loci))
  fit <- c(fit, sample_fit(problem, fit$control))
  class(fit) <- "demefit_im"
  warn_unconverged_im(fit, timed = !is.null(control$time_limit))
  fit
}

# A cloud stops at its effective size, whatever the limits. If that is small, R-hat can stay high.
warn_unconverged_im <- function(fit, timed) {
  failures <- im_convergence_notes(fit)
  if (length(failures) == 0L) {
    return()
  }
  diagnostics <- fit$posterior$diagnostics
  small <- min(diagnostics$effective_size) >= fit$control$effective_size / 2 &&
    max(diagnostics$rhat) > most_rhat
  settings <- c(if (isTRUE(small)) "effective_size", if (timed) "time_limit", "max_steps")
  settings <- paste0("{.arg ", settings, "}", collapse = " or ")
  advice <- paste("Raise", settings, "in {.fn im_control}.")
  warn(c("{paste(failures, collapse = ' ')}", i = advice), "convergence")
}

# The `posterior` and the `joint` test. Many loci get both from the same genealogies, unless no
# cloud fits their posterior.
sample_fit <- function(problem, control) {
  zero <- im_kinds == "m"
  im_progress(later = expected_joint_steps(problem, control))
  chains <- pilot_chains(problem, control)
  joint <- if (suits_cloud(problem, control)) {
    joint_statistic(problem, as_draws_cube(problem, chains$points), zero, control, weighing = TRUE)
  }
  if (is.null(joint)) {
    im_progress("posterior", 40 * control$effective_size, expected_joint_steps(problem, control))
    posterior <- sample_posterior(problem, control, chains)
    joint <- joint_statistic(problem, posterior$draws, zero, control)
    return(list(posterior = posterior, joint = joint))
  }
  cloud <- joint$cloud
  joint$cloud <- NULL
  polished <- polish_maximum(problem, cloud, joint$maxima$alternative)
  if (joint$statistic > 0 && any(polished$point[zero] > 0)) {
    joint$maxima$alternative <- polished$point
    # The statistic stays, as the null maximum falls short too.
    joint$mc_error <- sqrt(joint$mc_error^2 + (2 * polished$gain)^2)
  }
  list(posterior = cloud_posterior(problem, cloud, control), joint = joint)
}

#' @rdname fit_im
#' @param error The Monte Carlo standard error to reach in the test statistic, or in each 50 of a
#'   larger one. The default is 0.15 for two loci, 0.22 for ten and 0.36 for a hundred.
#' @param effective_size The effective number of posterior draws to reach for every parameter.
#' @param max_steps About the most steps at each locus, for the posterior and again for the test.
#'   The default falls from 2 million for ten loci to 200,000 for a hundred or more.
#' @param time_limit The seconds after which `fit_im()` is to return what it has, with its Monte
#'   Carlo error, or `NULL` for no limit. Chains for the posterior get up to half of those that are
#'   left when they start. The shortest run that gives a result, about 10,000 steps at each locus,
#'   is never cut. A run that the limit shortens depends on the machine's speed as well as on the
#'   seed.
#' @param checkpoint A folder in which `fit_im()` saves its work as it goes, or `NULL`. After a run
#'   is stopped, the same call after the same [set.seed()] goes on from there, to the result that it
#'   would have reached. Under a plan with another number of workers it starts again. It also starts
#'   again from the first piece of work that `time_limit` shortened, so runs that are out of time do
#'   not add up: to spread a fit over several jobs, give no limit and let each be stopped. See
#'   [demefit-parallel].
#' @export
im_control <- function(error = NULL, effective_size = 500, max_steps = NULL, time_limit = NULL,
                       checkpoint = NULL) {
  check_number(error, above = 0, null = TRUE)
  check_number(effective_size, min = 10, max = 1e6)
  check_number(max_steps, min = 1000, max = 1e9, null = TRUE)
  check_number(time_limit, above = 0, null = TRUE)
  check_string(checkpoint, null = TRUE)
  control <- list(
    error = error, effective_size = effective_size, max_steps = max_steps, time_limit = time_limit,
    checkpoint = checkpoint
  )
  structure(control, class = "demefit_im_control")
}

default_im_error <- function(loci) 0.13 * max(2, loci)^0.22

# What a fit keeps. The time limit and the checkpoint belong to one call on one machine.
complete_im_control <- function(control, loci) {
  control[c("time_limit", "checkpoint")] <- NULL
  control$error <- control$error %||% default_im_error(loci)
  control$max_steps <- control$max_steps %||% min(max(2e7 / loci, 2e5), 2e6)
  control
}

im_problem_of <- function(fit) new_im_problem(fit$loci, fit$model, fit$upper, fit$relative_rates)

check_im_loci <- function(loci, call) {
  loci <- check_loci(loci, "loci", call)
  check_scalars(locus_values(loci, "inheritance"), "inheritance scalar", call)
  empty <- loci_populations(loci)[rowSums(loci_sample_sizes(loci)) == 0]
  if (length(empty) > 0L) abort("No locus has a gene copy from {.val {empty}}.", "loci", call)
  if (sum(variable_sites(loci)) == 0L) abort("These loci have no variable site.", "loci", call)
  broken <- which(vapply(loci, breaks_infinite_sites, TRUE))
  if (length(broken) > 0L) {
    abort(c(
      "Locus {.val {names(broken)[1]}} breaks the four-gamete rule.",
      i = "Read it with {.code read_loci(hky = TRUE)} or {.code read_loci(trim = TRUE)}."
    ), "infinite_sites", call)
  }
  wide <- vapply(loci, function(x) is_stepwise(x) && repeat_range(x$states) > most_repeat_range, NA)
  if (any(wide)) {
    abort(c(
      "The alleles of locus {.val {names(loci)[wide][1]}} span over {most_repeat_range} repeats.",
      i = "Give numbers of repeats, not lengths in bases, and leave out copies that were not typed."
    ), "loci", call)
  }
  bytes <- sum(colSums(loci_sample_sizes(loci)) * 2000 + 1e5, vapply(loci, pruning_bytes, 1))
  check_memory(bytes, "Sampling these loci", "Use fewer loci", call)
  loci
}

# How far from 1 a locus's inheritance scalar or relative mutation rate may be. The sampler keeps
# its samples in single precision, which larger factors would overflow.
scalar_range <- c(1e-6, 1e6)

check_scalars <- function(x, what, call) {
  if (!is_numbers(x, length(x), scalar_range[1], scalar_range[2])) {
    abort("Each locus's {what} must be between {and_list(scalar_range)}.", "loci", call)
  }
}

im_upper <- function(upper, loci, model, call) {
  bounds <- default_im_upper(loci)
  if (!is.null(upper)) bounds <- expand_im_values(upper, bounds, "upper", call)
  if (model == "reduced" && !all(names(upper) %in% im_kinds)) {
    abort("The reduced model's bounds are {.val {unique(im_kinds)}}.", "argument", call)
  }
  if (any(bounds < 1e-6 | bounds > 1e6)) {
    abort("Each of {.arg upper} must be between 1e-6 and 1e6.", "argument", call)
  }
  check_migration_bound(max(bounds[4:5]), loci, call)
  stats::setNames(bounds, im_parameters)
}

# Every migration is an event to store, and a tree is about as long as it has mutations.
check_migration_bound <- function(rate, loci, call) {
  migrations <- rate * (mean(apparent_mutations(loci)) + 1)
  if (migrations > 1e5) {
    abort(c(
      "An {.code m} of {rate} puts about {signif(migrations, 2)} migrations in a genealogy; the
       limit is 100,000.",
      i = "{.code m} is in units of the mutation rate, so 2Nm is {.code m * theta / 2}."
    ), "argument", call)
  }
}

# About how many mutations lie within each population's tree, and between a copy from each.
population_mutations <- function(locus) {
  values <- locus_coordinates(locus)
  mean_of <- function(x) allele_counts(locus, x) / pmax(locus$sample_sizes, 1)
  means <- mean_of(values)
  within <- if (is_stepwise(locus)) {
    population <- rep(1:2, locus$sample_sizes)
    vapply(1:2, function(i) stepwise_mutations(values[population == i, , drop = FALSE]), 1)
  } else {
    rowSums(means > 0 & means < 1)
  }
  c(within, sum(mean_of(values^2)) - 2 * sum(means[1, ] * means[2, ]))
}

default_im_upper <- function(loci) {
  sizes <- loci_sample_sizes(loci)
  summaries <- vapply(loci, population_mutations, numeric(3)) / rep(apparent_rates(loci), each = 3L)
  harmonic <- (digamma(pmax(sizes, 1)) - digamma(1)) %*% locus_values(loci, "inheritance")
  watterson <- rowSums(summaries)[1:2] / harmonic
  theta <- max(watterson, typical_theta(loci) / 4, na.rm = TRUE)
  signif(c(rep(5 * theta, 3), rep(10 / theta, 2), max(2 * theta, mean(summaries[3, ]))), 2)
}

# `relative_rates` is as for new_im_problem(), and `yearly_rates` is NA where a rate is not known.
im_mutation_rates <- function(rates, loci, call) {
  given <- unname(locus_values(loci, "mutation_rate"))
  rates <- rates %||% if (anyNA(given)) "vary" else given
  if (is.numeric(rates)) {
    rates <- rates_by_locus(rates, names(loci), call)
    given <- check_locus_values(rates, length(loci), "mutation_rates", call)
    rates <- given / exp(mean(log(given)))
    check_scalars(rates, "mutation rate, over their geometric mean,", call)
  } else if (identical(rates, "equal")) {
    rates <- rep(1, length(loci))
  } else if (!identical(rates, "vary")) {
    abort_argument(rates, "\"equal\", \"vary\" or a rate for each locus", "mutation_rates", call)
  }
  # One microsatellite may well mutate this fast, but not the typical locus.
  if (isTRUE(mean(log(given), na.rm = TRUE) >= log(0.01))) given[] <- NA
  list(relative_rates = rates, yearly_rates = given)
}

# Rates that are named after any locus go by name, and may name others that were left out.
rates_by_locus <- function(rates, loci, call) {
  if (!any(names(rates) %in% loci) || identical(names(rates), loci)) {
    return(rates)
  }
  wrong <- loci[!loci %in% names(rates) | loci %in% names(rates)[duplicated(names(rates))]]
  if (length(wrong) > 0L) {
    abort(c(
      "{.arg mutation_rates} is named after loci, but lacks or repeats {.val {wrong}}.",
      i = "Name each locus once, or give the rates in their order with no names."
    ), "argument", call)
  }
  rates[loci]
}
