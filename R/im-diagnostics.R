# Split R-hat and effective sizes, after Vehtari et al. (2021), for a matrix of draws by chains.

split_chains <- function(x) {
  half <- nrow(x) %/% 2L
  cbind(utils::head(x, half), utils::tail(x, half))
}

normal_scores <- function(x) {
  x[] <- stats::qnorm((rank(x) - 3 / 8) / (length(x) + 1 / 4))
  x
}

# The variance within chains, and an estimate of the posterior's that errs high until they agree.
chain_variances <- function(x) {
  within <- mean(apply(x, 2, stats::var))
  c(within = within, overall = within * (1 - 1 / nrow(x)) + stats::var(colMeans(x)))
}

split_rhat <- function(x) {
  variances <- chain_variances(split_chains(x))
  sqrt(variances[["overall"]] / variances[["within"]])
}

# Sums autocorrelations in pairs while the sums are positive, and keeps them falling (Geyer 1992).
effective_size <- function(x) {
  x <- split_chains(x)
  n <- nrow(x)
  padded <- matrix(0, stats::nextn(2L * n), ncol(x))
  padded[seq_len(n), ] <- x - rep(colMeans(x), each = n)
  power <- rowMeans(Mod(stats::mvfft(padded))^2)
  covariances <- Re(stats::fft(power, inverse = TRUE))[seq_len(n - n %% 2L)] / n / nrow(padded)
  variances <- chain_variances(x)
  correlations <- 1 - (variances[["within"]] - covariances) / variances[["overall"]]
  pairs <- colSums(matrix(c(1, correlations[-1]), 2L))
  length(x) / max(2 * sum(pmax(cummin(pairs), 0)) - 1, 1 / log10(length(x)))
}

# `draws` is an array of draws by chains by parameters.
diagnose_draws <- function(draws) {
  values <- apply(draws, 3, function(x) {
    scores <- normal_scores(x)
    rhat <- max(split_rhat(scores), split_rhat(normal_scores(abs(x - stats::median(x)))))
    c(rhat, effective_size(scores), stats::sd(x) / sqrt(effective_size(x)))
  })
  data.frame(
    term = colnames(values), mc_error = values[3, ], rhat = values[1, ],
    effective_size = values[2, ], row.names = NULL
  )
}
