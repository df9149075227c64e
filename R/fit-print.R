#' @export
print.demefit_fit <- function(x, ...) {
  fit <- open_fit(x)
  cat_heading(fit)
  estimates <- coef(fit)
  print(noquote(stats::setNames(format_estimates(estimates), names(estimates))), right = TRUE)
  cat_fixed(fit)
  if (has_physical_units(fit)) {
    cat("\nIn physical units:\n")
    cat_table(physical_quantities(fit, environment())$table)
  }
  cat("\n")
  # A saved model that is a function may need others that are gone.
  errors <- tryCatch(fit_errors(fit, observed = FALSE), error = identity)
  goodness <- if (inherits(errors, "error")) {
    c("!" = paste("The fit could not be checked.", rlang::cnd_header(errors)[1L]))
  } else {
    goodness_note(goodness_of_fit(fit, errors), errors)
  }
  cat_notes(c(trust_notes(fit), data_notes(fit), goodness))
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
  check_not_ignored(...names(), "conf.level", "level")
  summarise_fit(object, fit_intervals(open_fit(object), level, method, type, replicates), level)
}

summarise_fit <- function(stored, intervals, level, call = caller_env()) {
  fit <- intervals$fit
  errors <- intervals$errors
  coefficients <- scaled_table(intervals)
  goodness <- goodness_of_fit(fit, errors)
  report <- list(
    fit = stored, level = level, coefficients = coefficients, goodness = goodness,
    physical = if (has_physical_units(fit)) {
      quantity_table(intervals, physical_quantities(fit, call))
    },
    notes = c(
      trust_notes(fit), data_notes(fit), error_notes(fit, errors), term_notes(coefficients),
      goodness_note(goodness, errors)
    ),
    format_version = format_version
  )
  structure(report, class = "demefit_summary")
}

#' @export
print.demefit_summary <- function(x, ...) {
  fit <- open_fit(open_stored(x)$fit)
  cat_heading(fit)
  cat_table(x$coefficients, x$level)
  cat_fixed(fit)
  if (!is.null(x$physical)) {
    cat("\nIn physical units:\n")
    cat_table(x$physical, x$level)
  }
  cat("\n")
  cat_notes(x$notes)
  invisible(x)
}

#' @export
coef.demefit_summary <- function(object, ...) open_stored(object)$coefficients

data_notes <- function(fit) {
  c(if (!is_ld(fit$data)) spectrum_notes(fit), if (is_ld_fit(fit)) ld_notes(fit))
}

describe_spectra <- function(fit) {
  data <- fit$data
  sites <- paste0(format_count(round(nobs(fit))), if (data_folded(data)) " folded", " sites")
  if (is_set(data)) sites <- paste(length(data), "spectra, with a mean of", sites)
  paste0(sites, if (is_set(data)) ",", " in ", describe_samples(data))
}

cat_heading <- function(fit) {
  count <- length(fit$estimated)
  data <- c(
    if (!is_ld(fit$data)) describe_spectra(fit), if (is_ld_fit(fit)) describe_ld(fit_ld(fit))
  )
  title <- paste("Fit of", fit_label(fit), "to", paste(data, collapse = ", and to "))
  cat(
    paste(strwrap(title, max(getOption("width"), 100L), exdent = 2L), collapse = "\n"), "\n",
    "Log-likelihood ", formatC(fit$log_likelihood, digits = 2L, format = "f"), " with ", count,
    " free parameter", if (count != 1L) "s", "\n\n",
    sep = ""
  )
}

cat_fixed <- function(fit) {
  derived <- c(names(fit$objective$tied), fit$objective$hidden)
  fixed <- fit$values[!names(fit$values) %in% c(fit$estimated, derived)]
  fixed <- fixed[names(fixed) != "misid" | fixed != 0]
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

# Notes are sentences, named "v" for what is well, "!" for what is not, and otherwise "i".
as_notes <- function(notes, mark = "i") `names<-`(as.character(notes), rep(mark, length(notes)))

as_warnings <- function(notes) as_notes(notes, "!")

# Prints notes as they are, since they may hold users' names.
cat_notes <- function(notes) {
  marks <- c(v = cli::col_green(cli::symbol$tick), "!" = cli::col_yellow("!"), i = cli::symbol$info)
  for (i in seq_along(notes)) {
    lines <- strwrap(notes[[i]], min(getOption("width"), 100L) - 2L)
    cat(paste(c(marks[[names(notes)[i]]], rep(" ", length(lines) - 1L)), lines), sep = "\n")
  }
}
