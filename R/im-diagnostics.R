# Rank-normalised split R-hat, the bulk effective size and the Monte Carlo error of the mean
# (Vehtari et al. 2021). `draws` is an array of draws by chains by parameters.
diagnose_draws <- function(draws) {
  data.frame(
    term = dimnames(draws)[[3]], mc_error = by_parameter(draws, posterior::mcse_mean),
    rhat = by_parameter(draws, posterior::rhat),
    effective_size = by_parameter(draws, posterior::ess_bulk)
  )
}

# The share of the `target` effective size that is `reached`, and whether the chains are `done` or
# still `apart`. R-hat is dear, and a few of the draws are enough to show the latter.
judge_mixing <- function(draws, target) {
  size <- min(by_parameter(draws, posterior::ess_bulk))
  rows <- seq(1L, nrow(draws), if (size < target) ceiling(nrow(draws) / 500) else 1L)
  rhat <- max(by_parameter(draws[rows, , , drop = FALSE], posterior::rhat))
  list(reached = size / target, done = size >= target && rhat <= 1.02, apart = rhat > 1.2)
}

# posterior warns when it caps the effective size of a short run, which errs on the safe side.
by_parameter <- function(draws, diagnostic) unname(suppressWarnings(apply(draws, 3, diagnostic)))
