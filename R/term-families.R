# Families: how observations are distributed about their means. They are normal or Poisson, and
# src/core/inference/family.h has their likelihoods.

# The part of the log-likelihood that no mean enters.
family_constant <- function(family, observed) UseMethod("family_constant")

family_variance <- function(family, means) family[["variance"]] %||% means

# Independent observations with these `means`.
family_draw <- function(family, means) UseMethod("family_draw")

# Observations that are possible, and have the sums that `draws` have along each of `directions`.
family_admit <- function(family, draws, directions) UseMethod("family_admit")

# A bin from 1 up for each observation, such that the bins' sums are independent and near normal.
family_bins <- function(family, means) UseMethod("family_bins")

normal_family <- function(variance) structure(list(variance = variance), class = "demefit_normal")

#' @export
family_constant.demefit_normal <- function(family, observed) {
  -sum(log(2 * pi * family$variance)) / 2
}

#' @export
family_draw.demefit_normal <- function(family, means) {
  stats::rnorm(length(means), means, sqrt(family$variance))
}

#' @export
family_admit.demefit_normal <- function(family, draws, directions) draws

#' @export
family_bins.demefit_normal <- function(family, means) seq_along(means)

# Observations with the same `count`, from 1 up, hold equal parts of one Poisson count. With a
# `weight` on the log-likelihood, observations and means are the counts' own times that weight.
poisson_family <- function(count, weight = 1) {
  `class<-`(list(count = count, weight = weight), "demefit_poisson")
}

#' @export
family_constant.demefit_poisson <- function(family, observed) {
  weight <- .subset2(family, "weight")
  -weight * cpp_log_factorials(observed / weight) - sum(observed) * log(weight)
}

#' @export
family_draw.demefit_poisson <- function(family, means) {
  totals <- rowsum(means, family$count)
  (stats::rpois(length(totals), totals) / tabulate(family$count))[family$count]
}

# With a negative count the likelihood would have no maximum. Such counts become zero, and Newton's
# method tilts the others, by factors that are exponential in the directions, to restore the sums.
#' @export
family_admit.demefit_poisson <- function(family, draws, directions) {
  counts <- pmax.int(draws, 0)
  for (iteration in 1:10) {
    gap <- crossprod(directions, draws - counts)
    if (max(abs(gap)) < 1e-3) break
    curvature <- crossprod(directions, counts * directions) + diag(1e-3, length(gap))
    counts <- counts * exp(pmin.int(pmax.int(directions %*% solve(curvature, gap), -2), 1))
  }
  counts
}

# Each bin expects at least five.
#' @export
family_bins.demefit_poisson <- function(family, means) {
  cpp_pooled_bins(drop(rowsum(means, family$count)), 5)[family$count]
}
