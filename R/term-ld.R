# Two-locus statistics as a term: their ratios to the first population's pi2 and H, which are near
# normal. Weights from the genome blocks make a bin's ratios independent, with variance 1. Bins
# still depend on each other, which errors allow for by summing scores within blocks.
# vignette("linkage") has the reasons.

# The term for `ld`, from check_ld(), and a `solver` of its populations, which have these
# coefficients of `inbreeding`. Beside the solver's parameters it has "N_ref", in diploids.
ld_term <- function(ld, solver, inbreeding, without_dz, call) {
  rows <- ld_rows(ld)
  ratios <- ld_ratios(ld, 1L)
  divisor <- divisor_rows(rows, 1L)
  deviations <- ratios$errors
  # A bin whose pairs lie in a few blocks shows too little spread.
  spread <- rowSums(ld$blocks)^2 / rowSums(ld$blocks^2)
  used <- which(
    spread[divisor] >= 3 & divisor != seq_along(divisor) & rowSums(deviations^2) > 0 &
      !(without_dz & startsWith(rows$statistic, "Dz"))
  )
  if (all(is.na(rows$bin[used]))) {
    abort(c(
      "No bin has pairs of SNPs in enough genome blocks to show their errors.",
      i = "Measure more of the genome, or in wider {.arg bins}."
    ), "blocks", call)
  }
  # The diffusion's own error, and that of one pedigree, grow with the distance.
  doubt <- 2 * (ratios$ratio * mean_distances(ld)[rows$bin])[used]
  groups <- unname(split(seq_along(used), divisor[used]))
  bins <- lapply(groups, \(own) weigh_bin(deviations[used[own], , drop = FALSE], doubt[own]))
  step <- list(groups = groups, weights = lapply(bins, `[[`, "weights"))
  class(step) <- "demefit_weights"
  observed <- drop(observe(step, cbind(ratios$ratio[used]), NULL))
  stack <- function(field) {
    parts <- do.call(rbind, lapply(bins, `[[`, field))[order(unlist(groups)), , drop = FALSE]
    keep_places(parts + outer(observed, proportions(block_sizes(ld$blocks))), ld$blocks)
  }
  replicates <- c(new_replicates(stack("left_out")), list(residuals = stack("residuals")))
  factors <- inbreeding_factors(rows$statistic, inbreeding, ld$samples)
  predictor <- list(
    history = solver, nodes = ld$nodes, bins = length(ld$pairs), rows = used,
    divisors = divisor[used], factors = (factors / factors[divisor])[used],
    outcrossing = 1 - max(mean(inbreeding), 0)
  )
  new_term(
    structure(predictor, class = "demefit_ld_ratios"), union(solver$parameters$name, "N_ref"),
    normal_family(rep(1, length(used))), observed,
    steps = list(step), replicates = replicates,
    entries = list(ld$bins, used), caveat = short_blocks_note(ld)
  )
}

# The `weights` that give one bin's ratios about the identity's covariance, from the blocks'
# `deviations`. `doubt` is a further error of each ratio, which no block shows.
#
# With few blocks the correlations are singular, so they are shrunk towards 0, as by two more blocks
# of independent ratios for each ratio. Weights are small wherever a block strays, which hides its
# error. So for the errors of estimates each block is `left_out` of its own weights: by the formula
# of Sherman and Morrison, that divides it by one less its leverage. Its squared length under
# those weights, which the check of fit needs of `residuals`, is divided by the same.
weigh_bin <- function(deviations, doubt) {
  count <- nrow(deviations)
  kept <- ncol(deviations) / (ncol(deviations) + 2 * count)
  scale <- sqrt(rowSums(deviations^2))
  added <- 1 - kept + (replace(doubt, is.na(doubt), 0) / scale)^2
  correlation <- kept * tcrossprod(deviations / scale) + diag(added, count)
  weights <- backsolve(chol(correlation), diag(1 / scale, count), transpose = TRUE)
  deviations <- weights %*% deviations
  rest <- rep(1 - kept * colSums(deviations^2), each = count)
  centred <- \(x) x - rowMeans(x)
  list(
    weights = weights, left_out = centred(deviations / rest),
    residuals = centred(deviations / sqrt(rest))
  )
}

#' @export
observe.demefit_weights <- function(step, values, points) {
  step <- unclass(step)
  for (i in seq_along(step$groups)) {
    rows <- step$groups[[i]]
    values[rows, ] <- step$weights[[i]] %*% values[rows, , drop = FALSE]
  }
  values
}

# What inbreeding multiplies the estimates of these `statistics` by. The covariance of genotypes is
# 2 D (1 + F), and two of a sample's 2 n copies are in one individual with chance 1 / (2 n - 1).
inbreeding_factors <- function(statistics, inbreeding, diploids) {
  if (all(inbreeding == 0)) {
    return(rep(1, length(statistics)))
  }
  vapply(strsplit(statistics, "_", fixed = TRUE), function(parts) {
    i <- as.integer(parts[-1L]) + 1L
    switch(parts[1L],
      DD = prod(1 + inbreeding[i]),
      Dz = 1 + inbreeding[i[1L]],
      pi2 = 1,
      H = 1 - (i[1L] == i[2L]) * inbreeding[i[1L]] / (2 * diploids[i[1L]] - 1)
    )
  }, 0)
}

# A crossover has an effect only between copies that are not identical by descent (Nordborg 2000).
#' @export
predict_values.demefit_ld_ratios <- function(predictor, points, tolerance, plan) {
  predictor <- unclass(predictor)
  nodes <- unclass(predictor$nodes)
  size <- points["N_ref", ]
  possible <- is.finite(size) & size > 0
  rho <- tcrossprod(nodes$distance, 4 * predictor$outcrossing * replace(size, !possible, 0))
  values <- solve_ld(predictor$history, points, rho, tolerance, plan)
  sums <- bin_means(values, nodes, predictor$bins, length(predictor$history$populations))
  ratios <- sums[predictor$rows, , drop = FALSE] / sums[predictor$divisors, , drop = FALSE]
  ratios[, !possible] <- NaN
  ratios <- ratios * predictor$factors
  attr(ratios, "plan") <- attr(values, "plan")
  attr(ratios, "problems") <- attr(values, "problems")
  ratios
}

# The `values` of solve_ld() at the `nodes`, as means with the rows of measured sums.
bin_means <- function(values, nodes, bins, populations) {
  each <- nrow(values) / length(nodes$bin)
  paired <- each - populations * (populations + 1) / 2
  rows <- rep(seq_len(each) <= paired, length(nodes$bin))
  target <- rep((nodes$bin - 1L) * paired, each = paired) + seq_len(paired)
  means <- matrix(0, bins * paired, ncol(values))
  weighted <- values[rows, , drop = FALSE] * rep(nodes$weight, each = paired)
  means[unique(target), ] <- rowsum(weighted, target, reorder = FALSE)
  rbind(means, values[(paired + 1):each, , drop = FALSE])
}

# The `term` of `ld`, weighted so that it overstates its information as much as any `spectrum`'s
# term does at worst, or else about not at all. Errors are right under any weight, but a term that
# counts for too much widens them, and exaggerates what a comparison of models shows.
#
# Bins stray together, so the level of a curve varies far more than its slope and its bend. What one
# population adds to a spectrum shows in all three, and how several are related shows in the levels.
balanced_term <- function(term, ld, spectrum = NULL) {
  rows <- lapply(ld_rows(ld), `[`, term$predictor$rows)
  bins <- unique(stats::na.omit(rows$bin))
  along <- (match(rows$bin, bins, 1L) - 0.5) / length(bins)
  by_shape <- length(ld$populations) == 1L && !is.null(spectrum)
  waves <- seq_len(if (by_shape) min(length(bins), 3L) else 1L) - 1L
  own <- vapply(waves, \(k) mean(dispersions(term, rows$statistic, cospi(k * along))), 0)
  ratio <- 1 / mean(1 / own)
  if (!is.null(spectrum)) {
    shares <- cumsum(spectrum$observed) / sum(spectrum$observed)
    ratio <- ratio / max(dispersions(spectrum, ceiling(8 * shares), 1))
  }
  term$family <- normal_family(rep(min(max(ratio, 1e-3), 1e3), length(term$observed)))
  observing(term, term$observed)
}

# How much more the sum of a term's observations times `weights` varies than its family says, in
# each of the `groups` that has any variance.
dispersions <- function(term, groups, weights) {
  replicates <- term$replicates
  stack <- rowsum(weights * replicates$stack[replicates$rows, , drop = FALSE], groups)
  stack <- level_blocks(keep_places(stack, replicates$stack))
  stated <- drop(rowsum(weights^2 * family_variance(term$family, term$observed), groups))
  (rowSums((stack - rowMeans(stack))^2) / stated)[stated > 0]
}
