# The large-sample distribution of a likelihood ratio under linkage.
#
# The estimates of the tested combinations are normal with the sandwich covariance, and the ratio is
# their squared distance, measured by the information, from the null to the nearest allowed point.
# That is a chi-square radius times a scale that depends only on direction. Averaging over
# directions covers unequal weights and any number of boundaries alike, however far out the tail.

# The first `bounded` columns of `tested` can only be positive. `inverse` and `covariance` of
# `errors` are used.
ratio_distribution <- function(errors, tested, bounded = 0L) {
  count <- ncol(tested)
  information <- solve(crossprod(tested, errors$inverse %*% tested), tol = 0)
  unit <- sqrt(diag(information))
  information <- information / tcrossprod(unit)
  root <- covariance_root(crossprod(tested, errors$covariance %*% tested) * tcrossprod(unit))
  weights <- eigen(crossprod(root, information %*% root), TRUE, only.values = TRUE)$values
  # Replicates that hardly differ in these directions say nothing of linkage.
  if (mean(weights) < 1e-3) {
    errors$covariance <- errors$inverse
    return(ratio_distribution(errors, tested, bounded))
  }
  scales <- cpp_squares_in_cone(information, root %*% sphere_points(count), bounded)
  list(weights = weights, scales = scales, df = errors$df)
}

# The chance of so large a ratio. F stands for chi-square because the covariance is estimated.
ratio_tail <- function(ratio, distribution) {
  count <- length(distribution$weights)
  radius <- ratio / pmax(distribution$scales, 1e-300)
  if (ratio == 0) 1 else mean(stats::pf(radius / count, count, distribution$df, lower.tail = FALSE))
}

# The ratio that is passed with chance `1 - level`, for a null inside the bounds.
ratio_quantile <- function(level, distribution) {
  count <- length(distribution$weights)
  most <- max(distribution$scales) * count * stats::qf(level, count, distribution$df)
  excess <- \(ratio) ratio_tail(ratio, distribution) - (1 - level)
  stats::uniroot(excess, c(1e-3, 1.01) * most, tol = 1e-4 * most)$root
}

# Evenly spread unit vectors, as columns, in opposite pairs. Beyond the plane they are the
# directions of normal vectors from a Kronecker sequence, and so need no random draws.
sphere_points <- function(dimensions) {
  if (dimensions <= 2L) {
    angles <- pi * (seq_len(64L) - 0.5) / 64
    points <- if (dimensions == 1L) cbind(1) else rbind(cos(angles), sin(angles))
  } else {
    ratio <- 2
    for (round in 1:50) ratio <- (1 + ratio)^(1 / (dimensions + 1))
    points <- stats::qnorm((0.5 + outer(ratio^-seq_len(dimensions), 1:1000)) %% 1)
  }
  cbind(points, -points) / rep(sqrt(colSums(points^2)), each = dimensions)
}
