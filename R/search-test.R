# The test of migration, made robust to the rest of the model.
#
# Whatever a model lacks, migration will stand in for if it can. So the null first gains the changes
# of size and the class of sites that the data ask for, and the alternative is that model with the
# rates set free. Only the null's shape decides whether the test keeps its level, so only the null
# is searched. It only gains, so the user's model stays within the alternative.

# What a parameter of the null must gain. It is less than in find_history(), because a change that
# is too weak to report can still pass for migration. bench/search.R measures the level and power.
null_price <- 3

# The `plain` test of the open `fit` against its `null`, made again with both extended. `how` is for
# nested_test().
robust_test <- function(plain, fit, null, zeros, how, call) {
  if (!is.list(fit[["model"]])) {
    return(as_robust(plain, plain, NULL))
  }
  if (is_from_file(fit$model)) {
    return(file_test(plain, fit, names(zeros), how, call))
  }
  given <- null_outline(null, zeros)
  search <- model_search(
    fit, c("sizes", "linked_selection"),
    width = 1L, try = 3L * (length(outline_populations(given)) - 1L), restarts = 0L, held = zeros,
    price = null_price, call = call
  )
  search$only_grows <- TRUE
  # Linkage often blurs migration less than sizes. What could pass for it is judged as it will be.
  search$ceiling <- mean(plain$weights)
  first <- as_candidate(given, null)
  # A null that is far behind the user's model, and closing slowly, will not change the verdict.
  hopeless <- function(search, before, after) {
    fit$log_likelihood - after > max(20 * search$inflation, 3 * (after - before))
  }
  search <- run_search(search, add_candidates(search, list(), list(first)), hopeless)
  best <- search$pool[[1L]]
  if (best$outline$key == given$key) {
    return(as_robust(plain, plain, character()))
  }
  null <- refit_outline(fit, best, zeros, list(), call)
  guess <- if (fit$log_likelihood > null$log_likelihood) fit$values else plain$estimate
  larger <- refit_outline(fit, best, NULL, list(guess), call)
  test <- if (is.null(plain$replicates)) {
    boundary_test(plain, null, larger, fit)
  } else {
    nested_test(null, larger, plain$data.name, how, call)
  }
  test$estimate <- test$values[names(zeros)]
  best$outline$values[names(null$values)] <- null$values
  test$model <- outline_code(best$outline)
  as_robust(test, plain, added_features(given, best$outline))
}

# The same for a model from a file, by way of a fit of its outline.
file_test <- function(plain, fit, tested, how, call) {
  outline <- file_outline(fit$model, fit$values, fit$estimated, tested)
  if (is.null(outline)) {
    return(as_robust(plain, plain, NULL))
  }
  outline <- settle_outline(outline)
  others <- setdiff(names(fit$values), c(fit$model$parameters$name, "theta"))
  outline$values[others] <- fit$values[others]
  freed <- fit
  freed$arguments <- outline_arguments(fit$arguments, fit$model, fit$values)
  candidate <- list(outline = outline, model = outline_model(outline))
  freed <- refit_outline(freed, candidate, NULL, list(), call)
  test <- test_migration(freed, outline$tested, how$method, how$replicates)
  more <- length(freed$estimated) > length(fit$estimated)
  if (!more && !length(test$allowed)) {
    return(as_robust(plain, plain, character()))
  }
  test$model <- test$model %||% outline_code(outline)
  test$data.name <- plain$data.name
  names(test$estimate) <- paste(names(test$estimate), "(scaled)")
  as_robust(test, plain, c(if (more) "any value of each size and time", test$allowed))
}

# The null keeps all the user's parameters, but for durations that are free to be divided.
null_outline <- function(null, zeros) {
  outline <- model_outline(null$model, null$values)
  table <- null$model$parameters
  named <- c(names(zeros), named_parameters(null$arguments))
  outline$kept <- table$name[table$role != "time" | table$name %in% named]
  settle_outline(outline)
}

# The open fit of a `candidate`, from its own values and from those with each of `guesses` put in.
refit_outline <- function(fit, candidate, held, guesses, call) {
  fit <- outline_fit(fit, candidate$outline, candidate$model, held, call)
  starts <- lapply(c(list(NULL), guesses), function(guess) {
    outline_start(fit$objective, list(values = guess))
  })
  control <- fit$control
  control[c("precision", "iterations")] <- list(max(control$precision, 0.01), 20L)
  settle_fit(fit, fit$objective, maximize(fit$objective, starts, length(starts), control, call))
}

# The `plain` test, whose null was regular, for the extended fits. What was added may be poorly
# identified, but it is there under both hypotheses, so the same chi-square mixture serves. The
# user's `fit` is one of the alternative's histories too.
boundary_test <- function(plain, null, larger, fit) {
  table <- fit$objective$parameters
  signed <- names(plain$estimate) %in% table$name[table$lower < 0]
  rates <- names(plain$estimate)[order(signed)]
  axes <- \(fit) 1 * outer(fit$objective$free, rates, "==")
  if (fit$log_likelihood > larger$log_likelihood) larger <- fit
  errors <- fit_errors(larger, observed = FALSE)
  tested <- axes(larger)
  if (!all(is_identified(errors, t(tested)))) {
    errors <- fit_errors(fit, observed = FALSE)
    tested <- axes(fit)
  }
  distribution <- ratio_distribution(errors, tested, sum(!signed))
  ratio <- likelihood_ratio(null, larger)
  plain$statistic[] <- ratio / mean(distribution$weights)
  plain[c("ratio", "weights", "values")] <- list(ratio, distribution$weights, coef(larger))
  plain$p.value <- ratio_tail(ratio, distribution)
  plain
}

# In words, what the outline `after` has and the one `before` lacks.
added_features <- function(before, after) {
  changes <- function(outline) {
    sizes <- join_lists(lapply(outline$stages, `[[`, "sizes"))
    vapply(outline_populations(before), function(name) {
      own <- sizes[names(sizes) == name]
      length(own) + sum(field_of(own, "shape", "") != "constant")
    }, 0)
  }
  changed <- names(which(changes(after) > changes(before)))
  added <- c(
    if (length(changed)) paste("further change in the size of", and_list(changed)),
    if (length(after$classes) > length(before$classes)) "a class of sites with smaller sizes"
  )
  added %||% "other dates or values for the changes of size"
}

# `allowed` is what was added, or NULL if nothing could be.
as_robust <- function(test, plain, allowed) {
  test$plain <- plain[c("statistic", "p.value", "estimate")]
  test$allowed <- allowed
  class(test) <- c("demefit_robust_test", "demefit_test", "htest")
  test
}

#' @export
print.demefit_robust_test <- function(x, ...) {
  NextMethod()
  cat_notes(if (is.null(x$allowed)) {
    c("!" = paste(
      "Your model cannot be extended, so the test rests on that model. A change of size that it",
      "lacks can pass for migration."
    ))
  } else if (!length(x$allowed)) {
    c(v = paste(
      "The data ask for no further change of size or class of sites, so this is also the p-value",
      "under your own model."
    ))
  } else {
    c(
      v = paste0("Both hypotheses allow for ", paste(x$allowed, collapse = ", and for "), "."),
      i = paste0("Under your own model the p-value is ", format.pval(x$plain$p.value, 3L), ".")
    )
  })
  invisible(x)
}
