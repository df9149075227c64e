# Families: how observations are distributed about their means. They are normal or Poisson, and
# src/core/inference/family.h has their likelihoods.

normal_family <- function(variance) list(variance = variance)

# Observations with the same `count`, from 1 up, hold equal parts of one Poisson count. With a
# `weight` on the log-likelihood, observations and means are the counts' own times that weight.
poisson_family <- function(count, weight = 1) list(variance = NULL, count = count, weight = weight)

is_normal <- function(family) !is.null(family$variance)

family_variance <- function(family, means) family$variance %||% means

# The part of the log-likelihood that no mean enters.
family_constant <- function(family, observed) {
  if (is_normal(family)) {
    return(-sum(log(2 * pi * family$variance)) / 2)
  }
  -family$weight * cpp_log_factorials(observed / family$weight) - sum(observed) * log(family$weight)
}

# Independent observations with these `means`.
family_draw <- function(family, means) {
  if (is_normal(family)) {
    return(stats::rnorm(length(means), means, sqrt(family$variance)))
  }
  totals <- rowsum(means, family$count)
  (stats::rpois(length(totals), totals) / tabulate(family$count))[family$count]
}

# Observations that are possible, and have the sums that `draws` have along each of `directions`.
#
# With a negative count the likelihood would have no maximum. Such counts become zero, and Newton's
# method tilts the others, by factors that are exponential in the directions, to restore the sums.
family_admit <- function(family, draws, directions) {
  if (is_normal(family)) {
    return(draws)
  }
  counts <- pmax.int(draws, 0)
  for (iteration in 1:10) {
    gap <- crossprod(directions, draws - counts)
    if (max(abs(gap)) < 1e-3) break
    curvature <- crossprod(directions, counts * directions) + diag(1e-3, length(gap))
    counts <- counts * exp(pmin.int(pmax.int(directions %*% solve(curvature, gap), -2), 1))
  }
  counts
}

# A bin from 1 up for each observation, such that the bins' sums are independent and near normal. A
# bin of counts expects at least five.
family_bins <- function(family, means) {
  if (is_normal(family)) {
    return(seq_along(means))
  }
  cpp_pooled_bins(drop(rowsum(means, family$count)), 5)[family$count]
}
