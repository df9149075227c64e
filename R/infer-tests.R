#' Test nested models
#'
#' Tests whether the larger of two nested models fits better than chance would allow.
#'
#' Nesting is found from the models' spectra, so they need not share parameter names. Fits to
#' different data and models that are not nested are refused. If the larger model does better from
#' the smaller one's maximum than it did in its own fit, that better maximum is used.
#'
#' With genome blocks or bootstraps, the ratio is adjusted for linkage by weights from the larger
#' model's Godambe and Fisher covariances of the tested parameters. Its null distribution is
#' * a weighted sum of chi-squares, for a null inside the bounds;
#' * a mixture of those for a null on a boundary, such as no migration;
#' * simulated where a parameter vanishes under the null, as the time of a size change does when the
#'   size stays the same, since no chi-square applies. Replicates are drawn from the smaller fit
#'   with the blocks' covariance, and stop once ten have reached the observed ratio. A cell that
#'   would go below zero is left empty, and the others are adjusted so that the score is kept.
#'
#' @param smaller,larger,object Fits from [fit_demography()] to the same data.
#' @param method `"auto"` chooses as above. `"bootstrap"` always simulates. `"chisq"` never does,
#'   and is wrong where a parameter vanishes.
#' @param replicates The most replicates to simulate. The smallest p-value that they can give is
#'   `1 / (replicates + 1)`.
#' @param ... For `anova()`, a second fit, and then `method` and `replicates`.
#' @return An `htest`. Its `statistic` is twice the difference in log-likelihood, divided by the
#'   mean of the `weights`; `ratio` is the same before that adjustment.
#'   [tidy()][tidy.demefit_test] gives it as a row of a table.
#' @seealso [test_migration()][test_migration.demefit_fit] for a test against no migration.
#' @examples
#' data <- read_sfs(system.file("extdata", "simulated_two_populations.fs", package = "demefit"))
#' fit <- fit_demography(data, "split_mig")
#' likelihood_ratio_test(fit, fit_demography(data, "split_asym_mig"))
#' @export
likelihood_ratio_test <- function(smaller, larger, method = "auto", replicates = 199) {
  labels <- c(short_label(substitute(smaller), smaller), short_label(substitute(larger), larger))
  label <- paste(labels, collapse = " within ")
  how <- test_settings(method, replicates, call = environment())
  nested_test(open_fit(smaller), open_fit(larger), label, how)
}

#' @rdname likelihood_ratio_test
#' @importFrom stats anova
#' @export
anova.demefit_fit <- function(object, ...) {
  arguments <- list(object, ...)
  is_fit <- vapply(arguments, inherits, TRUE, "demefit_fit")
  if (sum(is_fit) != 2L) {
    abort(c(
      "{.fn anova} tests two nested fits, not {sum(is_fit)}.",
      i = "{.fn compare_models} ranks any number."
    ), "argument", environment())
  }
  fits <- lapply(arguments[is_fit], open_fit, call = environment())
  labels <- unlist(Map(short_label, as.list(substitute(list(object, ...)))[-1L][is_fit], fits))
  order <- order(vapply(fits, \(fit) length(fit$objective$free), 0L))
  how <- rlang::exec(test_settings, !!!arguments[!is_fit], call = environment())
  label <- paste(labels[order], collapse = " within ")
  nested_test(fits[[order[1L]]], fits[[order[2L]]], label, how)
}

#' Test a fit to spectra for migration
#'
#' Tests a fit against the same model with its migration rates at zero, as
#' [likelihood_ratio_test()] would. A change of size that the model lacks can pass for migration. So
#' by default both hypotheses first gain the changes of size, and the
#' [class of sites][add_site_class] with smaller sizes, that the data ask for under the null. See
#' `vignette("search", package = "demefit")`.
#'
#' A model from a file is extended in scaled units, with all its sizes and times free, and
#' `estimate` is then in those units. A function cannot be extended. The test then rests on that
#' model, and says so.
#'
#' @param fit A fit from [fit_demography()], with free migration rates.
#' @param parameters The names of the parameters that are zero under the null. `NULL` takes every
#'   free migration rate; name others to test one direction or a pulse.
#' @param ... `method` and `replicates`, as in [likelihood_ratio_test()].
#' @param robust A flag. `FALSE` takes the model as given.
#' @return An `htest`, as from [likelihood_ratio_test()], with the rates' `estimate`. With `robust`,
#'   `plain` has the `statistic`, `p.value` and `estimate` under your own model, and `allowed` says
#'   in words what was added. If anything was, `model` is the code that builds the extended model.
#' @examples
#' data <- read_sfs(system.file("extdata", "simulated_two_populations.fs", package = "demefit"))
#' fit <- fit_demography(data, "split_mig")
#' test_migration(fit)
#' test_migration(fit, robust = FALSE)
#' @export
test_migration.demefit_fit <- function(fit, parameters = NULL, ..., robust = TRUE) {
  call <- environment()
  check_flag(robust)
  how <- test_settings(..., call = call)
  name <- short_label(substitute(fit), fit)
  fit <- open_fit(fit)
  table <- fit$objective$parameters
  parameters <- parameters %||% intersect(table$name[table$role == "rate"], fit$estimated)
  if (!length(parameters)) {
    abort(c(
      "The fit has no free migration rate to test.",
      i = "Fit a model with migration, or name the {.arg parameters} that carry it."
    ), "parameter", call)
  }
  check_parameter_names(parameters, fit$estimated, "parameters", call)
  parameters <- unique(parameters)
  zeros <- stats::setNames(numeric(length(parameters)), parameters)
  check_domains(table, list(parameters = zeros), call)
  objective <- hold(fit$objective, zeros)
  coarse <- coarse_objective(replace(fit, "objective", list(objective)), call)
  best <- maximize(objective, list(objective$values), NULL, fit$control, call, coarse)
  null <- settle_fit(fit, objective, best)
  label <- paste0(name, ", against ", and_list(paste(parameters, "= 0")))
  test <- nested_test(null, fit, label, how)
  test$estimate <- test$values[parameters]
  if (robust) robust_test(test, fit, null, zeros, how, call) else test
}

# What the user called a fit, if that is short.
short_label <- function(expression, fit) {
  if (is.symbol(expression) || !inherits(fit, "demefit_fit")) {
    return(deparse1(expression))
  }
  fit_label(fit)
}

test_settings <- function(method = "auto", replicates = 199, ..., call) {
  if (...length()) {
    abort("A test's only settings are {.arg method} and {.arg replicates}.", "argument", call)
  }
  check_choice(method, c("auto", "chisq", "bootstrap"), call = call)
  check_number(replicates, min = 19, whole = TRUE, call = call)
  list(method = method, replicates = replicates)
}

# `how` is from test_settings().
nested_test <- function(smaller, larger, label, how, call = caller_env()) {
  fits <- comparable_fits(list(larger, smaller), call)
  larger <- fits[[1L]]
  smaller <- fits[[2L]]
  nesting <- find_nesting(smaller, larger, call)
  larger <- improve_fit(larger, list(nesting$values), call)
  errors <- fit_errors(larger)
  regular <- nesting$regular && all(is_identified(errors, t(nesting$tested)))
  simulated <- how$method == "bootstrap" || (how$method == "auto" && !regular)
  if (simulated) {
    seeds <- list(nesting$values)
    if (!regular) seeds <- null_seeds(smaller, larger, nesting, errors$inflation)
    larger <- improve_fit(larger, seeds[-1L], call)
  }
  ratio <- likelihood_ratio(smaller, larger)
  null <- if (regular) {
    ratio_distribution(errors, nesting$tested, nesting$bounded)
  } else {
    list(weights = rep(errors$inflation, nesting$count), scales = errors$inflation, df = errors$df)
  }
  result <- if (simulated) {
    bootstrap_p_value(smaller, larger, errors, seeds, ratio, how$replicates, call)
  } else {
    list(p.value = ratio_tail(ratio, null))
  }
  statistic <- stats::setNames(ratio / mean(null$weights), "adjusted LR")
  if (is.null(errors$noise) && is.null(larger$objective$inherited)) names(statistic) <- "LR"
  test <- list(
    statistic = statistic, parameter = c(df = nesting$count), data.name = label, ratio = ratio,
    method = describe_test(errors, nesting, regular, result$replicates), weights = null$weights,
    values = coef(larger)
  )
  structure(c(test, result), class = c("demefit_test", "htest"))
}

likelihood_ratio <- function(smaller, larger) {
  ratio <- 2 * (larger$log_likelihood - smaller$log_likelihood)
  if (ratio < 1e-4) 0 else ratio
}

# `fit`, or the best maximum reached from `starts` if that is higher.
improve_fit <- function(fit, starts, call) {
  if (!length(starts)) {
    return(fit)
  }
  best <- maximize(fit$objective, starts, length(starts), fit$control, call)
  gain <- best$log_likelihood - fit$log_likelihood
  if (is_clear_gain(gain, fit)) {
    cli::cli_inform(
      "From the smaller model's maximum, the larger one gained {signif(gain, 3)} in log-likelihood.
       The test uses that better fit.",
      class = "demefit_message_refit"
    )
  }
  if (gain > 0) settle_fit(fit, fit$objective, best) else fit
}

describe_test <- function(errors, nesting, regular, replicates) {
  null <- if (!is.null(replicates)) {
    paste("parametric bootstrap with", replicates, "replicates")
  } else if (!regular) {
    "chi-square, which does not apply where parameters vanish"
  } else if (nesting$bounded) {
    "chi-square mixture for a null on the boundary"
  } else {
    "chi-square"
  }
  linkage <- if (is.null(errors$noise)) {
    "assuming unlinked sites"
  } else {
    paste("adjusted for linkage from", noise_label(errors$noise))
  }
  paste0("Likelihood ratio test, ", linkage, " (", null, ")")
}
