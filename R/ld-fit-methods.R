# What a fit to two-locus statistics gives of its data. Beside spectra, each method has two parts.

# `ld` alone, or in a list after the `spectrum`'s part, which is evaluated only if there is one.
both_parts <- function(fit, spectrum, ld) {
  if (is_ld(fit$data)) ld else list(spectrum = spectrum, ld = ld)
}

# The rows of ratio_frame() that were fitted, with their places there as the attribute "rows".
fitted_ratios <- function(fit, call = caller_env()) {
  fit <- open_fit(fit, call = call)
  predictor <- data_terms(fit$objective)[[2L - is_ld(fit$data)]]$predictor
  frame <- ratio_frame(unclass(fit_ld(fit)), 1L)[predictor$rows, ]
  frame <- frame[c("from", "to", "distance", "statistic", "ratio", "std_error")]
  frame$.fitted <- c(predict_values(predictor, cbind(fit$values), fit$control$tolerance, NULL))
  frame$.resid <- frame$ratio - frame$.fitted
  frame$.std.resid <- frame$.resid / frame$std_error
  structure(frame, row.names = seq_len(nrow(frame)), rows = predictor$rows)
}

#' @export
fitted.demefit_ld_fit <- function(object, ...) {
  frame <- fitted_ratios(object)
  frame$ratio <- frame$.fitted
  both_parts(object, NextMethod(), frame[c("from", "to", "distance", "statistic", "ratio")])
}

#' @export
residuals.demefit_ld_fit <- function(object, type = "pearson", scaled = TRUE, ...) {
  check_choice(type, c("pearson", "anscombe", "response"))
  residuals <- fitted_ratios(object)[[if (type == "response") ".resid" else ".std.resid"]]
  both_parts(object, NextMethod(), residuals)
}

#' @export
augment.demefit_ld_fit <- function(x, ...) {
  frame <- structure(fitted_ratios(x), rows = NULL)
  if (is_ld(x$data)) frame else bind_frames(both_parts(x, NextMethod(), frame), ".data")
}

#' @export
nobs.demefit_ld_fit <- function(object, ...) {
  if (is_ld(check_fit(object)$data)) object$data$snps else NextMethod()
}

#' @export
simulate.demefit_ld_fit <- function(object, nsim = 1, seed = NULL, ...) {
  check_number(nsim, min = 1, whole = TRUE)
  if (is_set(check_fit(object)$data)) {
    return(NextMethod()) # Which says why a set of spectra cannot be simulated.
  }
  frame <- fitted_ratios(object)
  ld <- fit_ld(object)
  check_memory(8 * nsim * length(ld$blocks), "The statistics", "Use a smaller `nsim`")
  local_seed(seed)
  spectra <- if (!is_ld(object$data)) blocked_draws(object, nsim)
  rows <- attr(frame, "rows")
  divisors <- ld$blocks[divisor_rows(ld_rows(ld), 1L)[rows], , drop = FALSE]
  errors <- ld$blocks[rows, , drop = FALSE] - frame$ratio * divisors
  lapply(seq_len(nsim), function(i) {
    signs <- sample(c(-1, 1), ncol(errors), replace = TRUE)
    ld$blocks[rows, ] <- frame$.fitted * divisors + errors * rep(signs, each = length(rows))
    both_parts(object, spectra[[i]], ld)
  })
}

# Draws from a joint fit's spectrum, with each one's sites dealt at random to the data's blocks.
blocked_draws <- function(fit, count, call = caller_env()) {
  draws <- simulate_sfs(fitted(fit)$spectrum, count)
  blocks <- fit$data$blocks
  check_memory(8 * count * length(blocks), "The spectra", "Use a smaller `nsim`", call)
  sizes <- block_sizes(blocks)
  lapply(draws, function(draw) {
    # A cell at the fold may hold half a site.
    sites <- ceiling(c(draw$counts))
    dealt <- t(vapply(sites, \(count) stats::rmultinom(1L, count, sizes) + 0, sizes))
    draw$blocks <- keep_places(dealt * c(draw$counts) / pmax(sites, 1), blocks)
    draw
  })
}

# The data in words, for the heading of a fit.
describe_ld <- function(ld) {
  paste(
    "two-locus statistics of", format_count(ld$snps), "SNPs in",
    and_list(paste0(ld$populations, " (", ld$samples, " diploids)"))
  )
}

# NULL, or the row of physical units for the mutation rate that theta and N_ref give together.
mutation_rate_row <- function(fit) {
  sites <- if (is_ld_fit(fit)) data_length(fit$data)
  if (!is.null(sites) && is.null(fit$mutation_rate) && is.null(fit$model[["theta"]])) {
    rate <- bquote(theta / (.(4 * sites) * N_ref))
    list(formula_row("mutation_rate", rate, "per site per generation", "from theta and N_ref"))
  }
}
