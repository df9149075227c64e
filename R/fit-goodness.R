# Whether the model fits at all.
#
# The statistic is Pearson's, after pooling cells with few sites and taking out the directions that
# were fitted. Under linkage it is a weighted sum of chi-squares. Its mean and variance come from
# the replicates, and a scaled F with those moments gives the p-value.

# A list of the `dispersion`, which is the statistic over its mean, its `df`, and the `p.value`.
# They are NA if pooling leaves no more bins than parameters.
goodness_of_fit <- function(fit, errors) {
  problem <- fit$problem
  bins <- pooled_bins(fit)
  spread <- sqrt(drop(rowsum(errors$means, bins)))
  fitted <- qr(rowsum(errors$means * errors$slopes, bins) / spread)
  left <- length(spread) - fitted$rank
  if (left < 1L) {
    return(list(dispersion = NA_real_, df = NA_real_, p.value = NA_real_))
  }
  unexplained <- \(cells) qr.resid(fitted, rowsum(cells, bins) / spread)
  # The sums of the weights and of their squares.
  moments <- c(left, left)
  count <- Inf
  if (!is.null(errors$replicates)) {
    root <- unexplained(covariance_root(errors$replicates, problem$position, 200L))
    count <- ncol(root) - 1
    moments <- weight_moments(root)
    if (count >= 3) moments[2L] <- max(unbiased_squares(root), moments[1L]^2 / left)
  }
  if (!is.null(errors$inherited)) moments <- moments + weight_moments(unexplained(errors$inherited))
  df <- moments[1L]^2 / moments[2L]
  dispersion <- sum(unexplained(problem$counts - errors$means)^2) / moments[1L]
  if (!is.finite(dispersion)) df <- dispersion <- NA_real_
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

# A bin for each fitted cell, with at least five expected sites in each bin. Cells at the fold share
# one count with their mirrors, and so share a bin.
pooled_bins <- function(fit) {
  position <- fit$problem$position
  tied <- which(fit$problem$share == 0.5)
  position[tied] <- pmin(position, length(fit$data$counts) + 1L - position)[tied]
  cell <- match(position, unique(position))
  means <- drop(rowsum(fit$means, cell))
  bins <- integer(length(means))
  bin <- 1L
  filled <- 0
  for (i in order(means)) {
    if (filled >= 5) {
      bin <- bin + 1L
      filled <- 0
    }
    bins[i] <- bin
    filled <- filled + means[[i]]
  }
  pmin(bins, bin - (filled < 5))[cell]
}

goodness_note <- function(goodness, errors) {
  if (is.na(goodness$p.value)) {
    return(c(i = "There are too few cells, sites or blocks to check how well the model fits."))
  }
  figures <- sprintf(
    "residuals vary %s times as much as %s would make them (p %s)",
    signif(goodness$dispersion, 3L),
    if (is.null(errors$replicates)) "unlinked sites" else "chance and linkage",
    if (goodness$p.value < 1e-3) "< 0.001" else paste("=", signif(goodness$p.value, 2L))
  )
  if (goodness$p.value >= 0.01) {
    return(c(v = paste0("No sign of a poor fit: ", figures, ".")))
  }
  c("!" = paste0("The model fits poorly: ", figures, ". See autoplot() for where."))
}
