#' Rank models by an information criterion
#'
#' Compares fits to the same data, nested or not. AIC is valid only for unlinked sites. With genome
#' blocks or bootstraps, models are ranked by CLAIC, which charges each for
#' \eqn{\mathrm{tr}(J H^{-1})}{tr(J H^-1)} parameters (see [vcov.demefit_fit()]).
#'
#' The best of several models can still be a poor one. So each has the p-value of the check of fit
#' in [summary()][summary.demefit_fit], and the names of any parameters that are at a bound.
#'
#' Weights are proportional to `exp(-delta / 2)`. Under linkage, differences in log-likelihood are
#' larger than the evidence, so the weights overstate it. For nested models
#' [likelihood_ratio_test()] gives a calibrated answer.
#'
#' @param ... Either fits, or one list of them; or data, then a list or character vector of
#'   models to fit to them, then named arguments for [fit_demography()]. Names label the models.
#'   For `tidy()`, arguments for [tidy.demefit_fit()], such as `units`.
#' @param x The result of `compare_models()`, or some of its rows.
#' @return A data frame, best first, with `model`, `parameters`, `log_likelihood`, `AIC`,
#'   `effective_parameters` and `CLAIC` (`NA` without blocks or bootstraps), `delta`, `weight`,
#'   `converged`, `fit_p_value` and `at_bound`. Its attribute `"fits"` holds the fits in the same
#'   order. It prints with each model's estimates, and has an [autoplot()] method.
#'
#'   `tidy()` has the rows of [tidy.demefit_fit()] for each `model` in turn, and `glance()` the
#'   ranking as a plain data frame.
#' @examples
#' data <- read_sfs(system.file("extdata", "simulated_one_population.fs", package = "demefit"))
#' ranking <- compare_models(data, c("constant", "two_epoch", "growth"))
#' ranking
#' tidy(ranking)
#' @export
compare_models <- function(...) {
  call <- environment()
  arguments <- rlang::list2(...)
  if (any(vapply(arguments, is_data, TRUE))) {
    fits <- rlang::exec(fit_models, !!!arguments, .call = call)
  } else if (length(arguments) == 1L && rlang::is_bare_list(arguments[[1L]])) {
    fits <- arguments[[1L]]
  } else {
    fits <- arguments
    written <- as.list(substitute(list(...)))[-1L]
    if (length(written) == length(fits)) {
      symbols <- vapply(written, is.symbol, TRUE) & !rlang::have_name(fits)
      names(fits) <- replace(rlang::names2(fits), symbols, as.character(written[symbols]))
    }
  }
  if (!length(fits)) abort("Give fits to compare, or data and models.", "argument", call)
  opened <- comparable_fits(lapply(fits, open_fit, "...", call), call)
  fits <- lapply(opened, replace, "objective", NULL)
  labels <- ifelse(rlang::have_name(fits), rlang::names2(fits), vapply(fits, fit_label, ""))
  names(fits) <- make.unique(labels, sep = " ")
  rank_fits(fits, unname(opened))
}

fit_models <- function(data, models = NULL, ..., .call) {
  checked <- check_data(data, .call)
  if (!(is.character(models) || rlang::is_bare_list(models)) || !length(models)) {
    abort_argument(models, "a list of models, or names of built-in ones", "models", .call)
  }
  arguments <- list(data = data, ...)
  check_passed(arguments, "fit_demography", .call, "model", "Give the models as one list.")
  jobs <- lapply(models, function(model) {
    c(for_model_and_data(arguments, model, checked, .call), list(model = model))
  })
  for (arg in settings) {
    used <- unique(unlist(lapply(jobs, \(job) names(job[[arg]]))))
    check_parameter_names(names(arguments[[arg]]), used, arg, .call)
  }
  checkpoint <- if (is.list(arguments$control)) arguments$control$checkpoint
  map_tasks(jobs, call_fit, label = "Fitting models", checkpoint = checkpoint, call = .call)
}

rank_fits <- function(fits, opened) {
  linked <- is_linked(opened[[1L]]$objective)
  errors <- lapply(opened, fit_errors, observed = linked)
  penalty <- if (linked) field_of(errors, "penalty") else NA_real_
  parameters <- lengths(lapply(opened, `[[`, "estimated"))
  log_likelihood <- vapply(fits, `[[`, 0, "log_likelihood")
  table <- data.frame(
    model = names(fits), parameters = parameters, log_likelihood = log_likelihood,
    AIC = 2 * (parameters - log_likelihood), effective_parameters = penalty,
    CLAIC = 2 * (penalty - log_likelihood), row.names = NULL
  )
  criterion <- if (linked) "CLAIC" else "AIC"
  table$delta <- table[[criterion]] - min(table[[criterion]])
  table$weight <- exp(-table$delta / 2) / sum(exp(-table$delta / 2))
  table$converged <- vapply(opened, has_converged, TRUE)
  table$fit_p_value <- field_of(Map(goodness_of_fit, opened, errors), "p.value")
  table$at_bound <- vapply(opened, \(fit) toString(bounded_parameters(fit)), "")
  best <- order(table$delta)
  structure(
    table[best, ],
    row.names = seq_along(best), fits = fits[best], criterion = criterion,
    class = c("demefit_comparison", "data.frame")
  )
}

#' @rdname compare_models
#' @export
tidy.demefit_comparison <- function(x, ...) {
  fits <- ranked_fits(x)
  if (!length(fits)) abort("{.arg x} has no {.field model} left.", "argument", environment())
  as_estimates(bind_frames(lapply(fits, tidy, ...), "model"))
}

#' @rdname compare_models
#' @export
glance.demefit_comparison <- function(x, ...) {
  rlang::check_dots_empty()
  list2DF(c(x))
}

# The fits of the rows that a ranking still has.
ranked_fits <- function(x) attr(x, "fits")[intersect(x[["model"]], names(attr(x, "fits")))]

print_estimates <- function(fits) {
  estimates <- lapply(fits, coef)
  terms <- unique(unlist(lapply(estimates, names)))
  if (!length(terms)) {
    return()
  }
  terms <- terms[order(match(terms, c("misid", "theta"), 0L))]
  rows <- lapply(estimates, \(x) ifelse(terms %in% names(x), format_estimates(x[terms]), ""))
  cat("\nEstimates:\n")
  print(noquote(`colnames<-`(do.call(rbind, rows), terms)), right = TRUE)
}

#' @export
print.demefit_comparison <- function(x, ...) {
  criterion <- attr(x, "criterion")
  shown <- as.data.frame(x)
  if (is.null(criterion)) {
    return(print(shown, ...))
  }
  hidden <- c(
    if (criterion == "AIC") c("effective_parameters", "CLAIC") else "AIC",
    if (all(shown$converged)) "converged", if (all(shown$at_bound == "")) "at_bound"
  )
  shown <- shown[setdiff(names(shown), hidden)]
  shown[] <- Map(function(column, name) {
    if (name == "fit_p_value") {
      return(ifelse(column < 1e-3, "<0.001", sprintf("%.3f", column)))
    }
    if (is.double(column)) sprintf(if (name == "weight") "%.3f" else "%.2f", column) else column
  }, shown, names(shown))
  print(shown, ...)
  print_estimates(ranked_fits(x))
  cat_notes(if (criterion == "AIC") {
    c("!" = "AIC assumes unlinked sites, and favours large models if sites are linked.")
  } else {
    c(v = "Models are ranked by CLAIC, which allows for linkage.")
  })
  best <- which(x$delta == 0)[1L]
  cat_notes(as_warnings(c(
    if (isTRUE(x$fit_p_value[best] <= 0.05)) {
      paste0("Even the best model, ", x$model[best], ", fits poorly. See autoplot() for where.")
    },
    if (isTRUE(x$at_bound[best] != "")) {
      paste0("The best model, ", x$model[best], ", has ", x$at_bound[best], " at a bound.")
    }
  )))
  invisible(x)
}
