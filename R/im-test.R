#' Test for migration between two populations at sequence loci
#'
#' The joint likelihood-ratio test of Hey, Chung and Sethuraman (2015), in which every parameter is
#' maximised with and without migration. Unlike tests that integrate t out, it does not reject most
#' true null hypotheses when there are few loci and little divergence.
#'
#' A rate of 0 is on a boundary. With one rate tested, the statistic is referred to an equal mixture
#' of 0 and chi-squared on 1 degree of freedom, whose 5% point is 2.71. With two, the mixture's
#' weights depend on how the estimates are correlated, which a few loci cannot show. The test takes
#' the least favourable weights: an equal mixture of 1 and 2 degrees of freedom, whose 5% point is
#' 5.14. That also makes up for few loci, which inflate the statistic. With one rate, the statistic
#' is instead divided by 1.2 for up to six loci, and by 1 + 1.2 / loci for more. So the 5% point for
#' a few loci is 3.25. `vignette("loci")` has the measured sizes.
#'
#' The default test is part of the fit. The others sample more genealogies, under the fit's control
#' settings, and each bootstrap replicate is a fit of its own, to a looser Monte Carlo error.
#'
#' @param fit A fit from [fit_im()].
#' @param marginalize `NULL` for the joint test, or `"t"`, `"theta"` or both for a test in which
#'   they are integrated out over their priors, as in IM and IMa2. These are unreliable, and are
#'   offered only for comparison with earlier work.
#' @param parameters The names of the migration rates to test. By default, all of them.
#' @param replicates The number of data sets to simulate at the null maximum, for a p-value that
#'   does not rest on the mixture.
#' @param checkpoint A folder in which finished replicates are kept, so that a bootstrap can be
#'   resumed. See [demefit-parallel].
#' @param ... Not used.
#' @return An `htest`. `mc_error` is the statistic's Monte Carlo standard error, which includes how
#'   far two searches for the maxima disagreed. The joint test has the maximum under the null
#'   hypothesis as `null_estimate`, and a bootstrap has its statistics as `replicates`.
#' @examples
#' set.seed(1)
#' loci <- simulate_loci(3, c(4, 4), c(theta = 2, m = 0, t = 1))
#' fit <- fit_im(loci, "reduced", control = im_control(error = 0.5, effective_size = 200))
#' test_migration(fit)
#' @export
test_migration.demefit_im <- function(fit, marginalize = NULL, parameters = NULL,
                                      replicates = 0, checkpoint = NULL, ...) {
  rlang::check_dots_empty()
  call <- environment()
  fit <- check_im_sampling(fit, call)
  terms <- im_terms(fit$model)
  rates <- check_names_among(parameters %||% terms[4:5], terms[4:5], "parameters", call)
  if (!is.null(marginalize)) check_names_among(marginalize, c("t", "theta"), "marginalize", call)
  check_number(replicates, min = 0, max = 1e6, whole = TRUE)
  check_string(checkpoint, null = TRUE)
  if (replicates > 0 && !is.null(marginalize)) {
    abort("Only the joint test has a bootstrap.", "argument", call)
  }
  zero <- terms %in% rates
  result <- im_statistic(fit, zero, marginalize)
  if (result$mc_error > 2 * allowed_error(fit$control, result$statistic)) {
    warn(c(
      "The statistic has not converged: its Monte Carlo error is {signif(result$mc_error, 2)}.",
      i = "Fit again with a larger {.arg max_steps}, and no {.arg time_limit}, in {.fn im_control}."
    ), "convergence")
  }
  test <- new_im_test(fit, result, rates, marginalize)
  if (replicates > 0) {
    test$replicates <- bootstrap_statistics(fit, result, zero, replicates, checkpoint, call)
    test$p.value <- (1 + sum(test$replicates >= result$statistic)) / (1 + replicates)
    test$method <- paste0(test$method, ", by parametric bootstrap (", replicates, " replicates)")
  }
  test
}

check_names_among <- function(x, known, arg, call) {
  if (!is.character(x) || length(x) == 0L || !all(x %in% known)) {
    abort_argument(x, paste0("among ", toString(dQuote(unique(known), FALSE))), arg, call)
  }
  intersect(known, x)
}

im_statistic <- function(fit, zero, marginalize) {
  if (all(zero[4:5]) && is.null(marginalize)) {
    return(fit$joint)
  }
  problem <- im_problem_of(fit)
  local_im_run("Testing")
  if ("t" %in% marginalize) {
    return(marginal_over_time(fit, problem, zero, !"theta" %in% marginalize)[[1]])
  }
  joint <- fit$joint
  if (!all(zero[4:5])) {
    joint <- joint_statistic(problem, fit$posterior$draws, zero, fit$control)
  }
  if (is.null(marginalize)) joint else marginal_over_theta(fit, problem, joint, zero)
}

# The upper tail of the least favourable mixture for `count` rates on their boundary. One rate has
# a Bartlett factor, fitted to simulated nulls. For two, the mixture's caution is worth as much.
boundary_p_value <- function(statistic, count, loci) {
  if (count == 1L) statistic <- statistic / (1 + 1.2 / max(loci, 6))
  if (statistic > 0) mean(stats::pchisq(statistic, count - 0:1, lower.tail = FALSE)) else 1
}

new_im_test <- function(fit, result, rates, marginalize) {
  method <- if (is.null(marginalize)) {
    "Joint likelihood-ratio test of migration"
  } else {
    paste(
      "Marginal test of migration, with", paste(unique(marginalize), collapse = " and "),
      "integrated out (unreliable: prefer the joint test)"
    )
  }
  # A marginal test is left uncorrected, as in earlier work.
  loci <- if (is.null(marginalize)) length(fit$loci) else Inf
  values <- lapply(result[["maxima"]], im_estimates, model = fit$model)
  test <- list(
    statistic = c(Lambda = result$statistic), parameter = c(df = length(rates)),
    p.value = boundary_p_value(result$statistic, length(rates), loci), method = method,
    data.name = describe_loci(fit$loci), alternative = "greater",
    null.value = stats::setNames(numeric(length(rates)), rates), estimate = values$alternative,
    null_estimate = values$null, mc_error = result$mc_error
  )
  structure(test, class = c("demefit_im_test", "htest"))
}

#' @export
print.demefit_im_test <- function(x, ...) {
  NextMethod()
  cat("Monte Carlo standard error of Lambda: ", format(x$mc_error, digits = 2), "\n", sep = "")
  invisible(x)
}

bootstrap_statistics <- function(fit, observed, zero, count, checkpoint, call) {
  settings <- fit[c("model", "upper", "relative_rates")]
  templates <- Map(function(locus, genealogy) {
    c(locus[c("sample_sizes", "inheritance")], sampled_mutation(genealogy$characters))
  }, fit$loci, observed$genealogies)
  control <- im_control(2.5 * fit$control$error, 50, fit$control$max_steps)
  replicates <- map_tasks(
    seq_len(count), null_replicate,
    settings = settings, templates = templates, point = observed$maxima$null,
    rates = fit$posterior$rates, zero = zero, control = control,
    label = "Bootstrapping", checkpoint = checkpoint, call = call
  )
  unlist(replicates)
}

null_replicate <- function(i, settings, templates, point, rates, zero, control) {
  problem <- im_problem_of(c(settings, list(loci = simulate_like(templates, point, rates))))
  draws <- sample_posterior(problem, control)$draws
  joint_statistic(problem, draws, zero, control)$statistic
}
