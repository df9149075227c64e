# Whether the model fits at all.
#
# The statistic is Pearson's, after pooling small observations and taking out the directions that
# were fitted. Under linkage it is a weighted sum of chi-squares. Its mean and variance come from
# the replicates, and a scaled F with those moments gives the p-value.

# A list of the `dispersion`, which is the statistic over its mean, its `df`, and the `p.value`.
# They are NA if pooling leaves no more bins than parameters.
goodness_of_fit <- function(fit, errors) {
  objective <- fit$objective
  rows <- data_rows(objective)
  bins <- pooled_bins(objective, errors$means)
  spread <- sqrt(drop(rowsum(errors$variance[rows], bins)))
  # A parameter at a bound was not free to take up any residual.
  moves <- (errors$variance * errors$slopes)[rows, !errors$constrained, drop = FALSE]
  fitted <- qr(rowsum(moves, bins) / spread)
  left <- length(spread) - fitted$rank
  if (left < 1L) {
    return(list(dispersion = NA_real_, df = NA_real_, p.value = NA_real_))
  }
  unexplained <- \(x) qr.resid(fitted, rowsum(x, bins) / spread)
  # Replicates that are widened for the sake of estimates have another stack for `residuals`.
  for (i in seq_along(errors$noise$sources)) {
    source <- errors$noise$sources[[i]]
    errors$noise$sources[[i]]$stack <- source[["residuals"]] %||% source$stack
  }
  roots <- lapply(residual_roots(objective, errors, 200L), unexplained)
  # The sums of the weights and of their squares. Observations that count for less than whole ones
  # overlap, and at worst they vary as so many fewer would.
  moments <- c(left, left) * min(unlist(lapply(objective$terms, \(term) term$family$weight)), 1)
  if (!is.null(errors$noise)) {
    moments <- weight_moments(roots$linked)
    if (ncol(roots$linked) > 3L) {
      moments[2L] <- max(unbiased_squares(roots$linked), moments[1L]^2 / left)
    }
  }
  if (!is.null(roots$apart)) {
    shared <- if (is.null(errors$noise)) roots$apart else crossprod(roots$linked, roots$apart)
    moments <- moments + weight_moments(roots$apart) + c(0, 2 * sum(shared^2))
  }
  df <- moments[1L]^2 / moments[2L]
  dispersion <- sum(unexplained((observations(objective) - errors$means)[rows])^2) / moments[1L]
  if (!is.finite(dispersion)) df <- dispersion <- NA_real_
  count <- if (is.null(errors$noise)) Inf else min(errors$df, 199)
  p_value <- stats::pf(dispersion, df, df * count, lower.tail = FALSE)
  list(dispersion = dispersion, df = df, p.value = p_value)
}

weight_moments <- function(root) c(sum(root^2), sum(crossprod(root)^2))

# The sum of squared weights without the replicates' own noise, however heavy their tails: the
# U-statistic from products between different replicates.
unbiased_squares <- function(root) {
  n <- ncol(root)
  products <- crossprod(root)
  diag(products) <- 0
  sums <- rowSums(products)
  squares <- sum(products^2) - 2 * sum(sums^2) / (n - 2) + sum(sums)^2 / ((n - 1) * (n - 2))
  squares * (n - 1)^2 / (n * (n - 3))
}

# The families' bins for all the data, numbered through.
pooled_bins <- function(objective, means) {
  bins <- integer()
  for (term in data_terms(objective)) {
    own <- family_bins(term$family, means[length(bins) + seq_along(term$observed)])
    bins <- c(bins, max(bins, 0L) + own)
  }
  bins
}

goodness_note <- function(goodness, errors) {
  if (is.na(goodness$p.value)) {
    return(c(i = "There are too few cells, sites or blocks to check how well the model fits."))
  }
  figures <- sprintf(
    "residuals vary %s times as much as %s would make them (p %s)",
    signif(goodness$dispersion, 3L),
    if (is.null(errors$noise)) "unlinked sites" else "chance and linkage",
    if (goodness$p.value < 1e-3) "< 0.001" else paste("=", signif(goodness$p.value, 2L))
  )
  if (goodness$p.value > 0.1) {
    return(c(v = paste0("No sign of a poor fit: ", figures, ".")))
  }
  if (goodness$p.value > 0.05) {
    return(c(i = paste0("A weak sign of a poor fit: ", figures, ".")))
  }
  verdict <- if (goodness$p.value < 0.01) "The model fits poorly" else "The model may fit poorly"
  c("!" = paste0(verdict, ": ", figures, ". See autoplot() for where."))
}
