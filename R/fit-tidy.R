#' A fit as data frames
#'
#' `tidy()` gives the estimates with their intervals, `glance()` the fit in one row, and `augment()`
#' the data beside the fitted values.
#'
#' @inheritParams confint.demefit_fit
#' @param x A fit from [fit_demography()].
#' @param conf.int A flag: whether to include intervals.
#' @param conf.level The confidence level.
#' @return `tidy()` has `term`, `estimate`, `std.error`, `conf.low`, `conf.high`, each interval's
#'   `method` and any `note` on it; in physical units also `unit` and `description`. It prints
#'   each number to four `digits`, with the notes underneath. `format()` gives the same numbers as
#'   text, for a paper's table: `knitr::kable(format(tidy(fit), digits = 3))`.
#'
#'   `glance()` has `logLik`, `AIC`, `CLAIC` (`NA` without blocks or bootstraps), `deviance`, `df`,
#'   `nobs` (SNPs), `theta`, the `dispersion` and `p.value` of the check of fit in
#'   [summary()][summary.demefit_fit], `converged`, `starts` and `agreed`.
#'
#'   `augment()` has a row for each fitted cell, with its allele counts, `sites`, `.fitted`,
#'   `.resid`, and Pearson's residual as `.std.resid`. For a set, `.spectrum` names each row's own.
#'   Two-locus statistics have a row for each fitted `ratio`, as in [demefit_ld], and in a joint fit
#'   `.data` says which rows are the `"spectrum"` and which the `"ld"`.
#' @examples
#' data <- read_sfs(system.file("extdata", "simulated_one_population.fs", package = "demefit"))
#' fit <- fit_demography(data, "two_epoch", mutation_rate = 1.25e-8, generation_time = 5)
#' tidy(fit)
#' tidy(fit, units = "physical")
#' glance(fit)
#' head(augment(fit))
#' @export
tidy.demefit_fit <- function(x, units = "scaled", conf.int = TRUE, conf.level = 0.95, # nolint
                             method = "wald", type = NULL, replicates = 200, ...) {
  check_not_ignored(...names(), "level", "conf.level")
  check_flag(conf.int)
  check_number(conf.level, above = 0, max = 1 - 1e-9)
  fit <- open_fit(x)
  if (!conf.int) {
    quantities <- reported_quantities(fit, units, environment())
    known <- list(fit = fit, errors = fit_errors(fit, type), quantile = 1)
    return(estimate_columns(measure_quantities(known, quantities)))
  }
  structure(estimate_table(fit, units, NULL, conf.level, method, type, replicates), notes = NULL)
}

#' @rdname tidy.demefit_fit
#' @export
glance.demefit_fit <- function(x, ...) {
  x <- open_fit(x)
  errors <- fit_errors(x)
  goodness <- goodness_of_fit(x, errors)
  list2DF(list(
    logLik = x$log_likelihood, AIC = stats::AIC(x),
    CLAIC = if (is.null(errors$noise)) NA_real_ else 2 * (errors$penalty - x$log_likelihood),
    deviance = 2 * (saturated(x$objective) - x$log_likelihood), df = length(x$estimated),
    nobs = nobs(x), theta = x$theta, dispersion = goodness$dispersion, p.value = goodness$p.value,
    converged = has_converged(x), starts = length(x$search$optima), agreed = x$search$agreed
  ))
}

#' @rdname tidy.demefit_fit
#' @export
augment.demefit_fit <- function(x, ...) {
  x <- check_fit(x)
  frames <- lapply(fit_parts(x), function(part) {
    position <- fitted_cells(part$data)
    cells <- as.list(as.data.frame(part$data))
    cells <- lapply(cells[names(cells) != "masked"], `[`, position)
    list2DF(c(cells, list(
      .fitted = part$means, .resid = cells$sites - part$means,
      .std.resid = as.vector(part_residuals(part, "pearson"))[position]
    )))
  })
  if (is_set(x$data)) bind_frames(frames, ".spectrum") else frames[[1L]]
}

# Named data frames as one, with their names in the column `label` and NA where they lack a column.
bind_frames <- function(frames, label) {
  columns <- unique(unlist(lapply(frames, names)))
  columns <- columns[order(match(columns, c("sites", ".fitted", ".resid", ".std.resid"), 0L))]
  do.call(rbind, unname(Map(function(frame, name) {
    frame[setdiff(columns, names(frame))] <- NA_integer_
    cbind(stats::setNames(data.frame(name), label), frame[columns])
  }, frames, names(frames))))
}

# One column can hold both sizes and rates, which a plain data frame would print as powers of ten.
as_estimates <- function(table) `class<-`(table, c("demefit_estimates", "data.frame"))

#' @export
format.demefit_estimates <- function(x, digits = NULL, ...) {
  check_number(digits, min = 1, max = 22, whole = TRUE, null = TRUE)
  x <- as.data.frame(x)
  x[] <- lapply(x, function(column) {
    if (is.double(column) && !is.object(column)) {
      column[] <- format_estimates(column, digits %||% 4L)
    }
    if (is.character(column)) replace(column, is.na(column), "") else column
  })
  x
}

#' @export
print.demefit_estimates <- function(x, digits = NULL, ...) {
  shown <- format(x, digits)
  noted <- all(c("term", "note") %in% names(x))
  print(shown[!noted | names(shown) != "note"], ...)
  if (noted) {
    terms <- if (is.null(x[["model"]])) x$term else paste(x$term, "of", x$model)
    cat_notes(term_notes(list(term = terms, note = x$note)))
  }
  invisible(x)
}
