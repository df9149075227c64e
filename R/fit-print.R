#' @export
print.demefit_fit <- function(x, ...) {
  cat_heading(x)
  estimates <- coef(x)
  print(noquote(stats::setNames(format_estimates(estimates), names(estimates))), right = TRUE)
  cat_fixed(x)
  if (has_physical_units(x)) {
    cat("\nIn physical units:\n")
    cat_table(physical_quantities(x, environment())$table)
  }
  cat("\n")
  cat_notes(trust_notes(x))
  invisible(x)
}

#' Summarise a fit
#'
#' Gives the estimates with their standard errors and [intervals][confint.demefit_fit], in physical
#' units too where the fit has them, and says how far they can be trusted.
#'
#' The check of fit is Pearson's statistic, over cells pooled to at least five expected sites, and
#' divided by its mean under the model. With genome blocks or bootstraps that mean and the p-value
#' allow for linkage. With many sites, even a small flaw in a model or in the calls will show.
#'
#' @inheritParams confint.demefit_fit
#' @return A list that prints as a report. `coefficients` and `physical` are as from
#'   [tidy()][tidy.demefit_fit], `goodness` has the check's `dispersion`, `df` and `p.value`, and
#'   `notes` has the sentences.
#' @examples
#' data <- read_sfs(system.file("extdata", "simulated_one_population.fs", package = "demefit"))
#' summary(fit_demography(data, "two_epoch", mutation_rate = 1.25e-8, generation_time = 5))
#' @export
summary.demefit_fit <- function(object, level = 0.95, method = "wald", type = NULL,
                                replicates = 200, ...) {
  call <- environment()
  check_not_ignored(...names(), "conf.level", "level")
  intervals <- fit_intervals(object, level, method, type, replicates)
  errors <- intervals$errors
  coefficients <- scaled_table(intervals)
  goodness <- goodness_of_fit(object, errors)
  report <- list(
    fit = object, level = level, coefficients = coefficients, goodness = goodness,
    physical = if (has_physical_units(object)) {
      derived_table(intervals, physical_quantities(object, call))
    },
    notes = c(
      trust_notes(object), error_notes(object, errors), term_notes(coefficients),
      goodness_note(goodness, errors)
    ),
    format_version = 1L
  )
  class(report) <- "demefit_summary"
  report
}

#' @export
print.demefit_summary <- function(x, ...) {
  cat_heading(x$fit)
  cat_table(x$coefficients, x$level)
  cat_fixed(x$fit)
  if (!is.null(x$physical)) {
    cat("\nIn physical units:\n")
    cat_table(x$physical, x$level)
  }
  cat("\n")
  cat_notes(x$notes)
  invisible(x)
}

#' @export
coef.demefit_summary <- function(object, ...) object$coefficients

cat_heading <- function(fit) {
  data <- fit$data
  count <- length(fit$problem$free)
  cat(
    "Fit of ", fit_label(fit), " to ", format_count(round(nobs(fit))),
    if (data$folded) " folded", " sites in ",
    and_list(paste0(population_labels(data), " (", dim(data) - 1L, " copies)")), "\n",
    "Log-likelihood ", formatC(fit$log_likelihood, digits = 2L, format = "f"), " with ", count,
    " free parameter", if (count != 1L) "s", "\n\n",
    sep = ""
  )
}

cat_fixed <- function(fit) {
  problem <- fit$problem
  fixed <- problem$values[!names(problem$values) %in% problem$free]
  fixed <- fixed[names(fixed) != "misid" | fixed != 0]
  if (!is.null(problem$tied)) fixed <- fixed[names(fixed) != "theta"]
  pairs <- paste(names(fixed), "=", format_estimates(fixed))
  if (length(fixed)) writeLines(paste("Fixed:", toString(pairs)))
}

# One line for each row, however narrow the console.
cat_table <- function(table, level = NULL) {
  right <- \(title, x) format(c(title, format_estimates(x)), justify = "right")
  columns <- list(format(c("", table$term)), right("Estimate", table$estimate))
  if (!is.null(level)) {
    titles <- percent_labels(level)
    columns <- c(columns, list(
      if (is.null(table$unit)) right("Std. error", table$std.error),
      right(titles[1L], table$conf.low), right(titles[2L], table$conf.high)
    ))
  }
  if (!is.null(table$unit)) {
    unit <- ifelse(table$unit == "none", "", paste0(table$unit, ": "))
    columns <- c(columns, list(c("", paste0(unit, table$description))))
  }
  cat(trimws(do.call(paste, c(columns[lengths(columns) > 0L], sep = "  ")), "right"), sep = "\n")
}
