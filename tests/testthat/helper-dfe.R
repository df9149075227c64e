# A neutral fit to the noise-free spectrum of a history, started at the truth.
exact_history <- function(model = "two_epoch", sample_sizes = c(A = 12),
                          params = c(nu = 2, T = 0.1), theta = 4000, misid = FALSE, ...) {
  data <- as_sfs(expected_sfs(model, sample_sizes, params, theta), sequence_length = 1e7)
  fit_demography(data, model, start = params, starts = 1, misid = misid, ...)
}

# The naive twin of a mixture: one spectrum from the solver for each gamma.
mixed_sfs <- function(gamma, weights, model = "two_epoch", sample_sizes = c(A = 12),
                      params = c(nu = 2, T = 0.1), theta = 8000, ...) {
  Reduce(`+`, Map(function(gamma, weight) {
    expected_sfs(model, sample_sizes, params, theta * weight, gamma = gamma, ...)
  }, gamma[weights > 0], weights[weights > 0]))
}

# The same for a `density` of -gamma that has next to no mass beyond the solver's range.
curve_sfs <- function(density, ..., step = 0.25) {
  strength <- exp(seq(-12, log(1e4), by = step))
  weights <- step * strength * density(strength)
  mixed_sfs(c(0, -strength), c(1 - sum(weights), weights), ...)
}

gamma_sfs <- function(...) curve_sfs(\(x) stats::dgamma(x, 0.3, scale = 100), ...)
