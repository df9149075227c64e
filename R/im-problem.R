# What the sampler is asked: the loci, the model and its bounds. A point always has all six
# parameters, and several points are the columns of a matrix.

im_parameters <- c("theta1", "theta2", "theta_a", "m12", "m21", "t")
im_kinds <- c("theta", "theta", "theta", "m", "m", "t")

# The model's name for each of the six parameters.
im_terms <- function(model) if (model == "full") im_parameters else im_kinds

# `mutation_rates` is "vary", or each locus's rate relative to their geometric mean.
new_im_problem <- function(loci, model, upper, mutation_rates) {
  theta <- typical_theta(loci)
  vary <- identical(mutation_rates, "vary")
  rates <- if (vary) rep(1, length(loci)) else mutation_rates
  upper <- unname(upper)
  lower <- im_lower_bounds(loci, upper)
  offset <- c(0, 0, 0, pmin(upper[4:5] / 200, 0.2 / theta), 50 * lower[6])
  start <- pmin(upper / 2, c(theta, theta, theta, 1 / theta, 1 / theta, theta / 10))
  list(
    terms = im_terms(model), upper = upper, lower = lower, offset = offset, start = start,
    vary = vary && length(loci) > 1L,
    genealogies = unname(Map(first_genealogy, loci, rates, start[6], theta / 2))
  )
}

# The likelihood can rise all the way to a size or time of 0, so maxima need a floor.
im_lower_bounds <- function(loci, upper) {
  pmin(upper / 200, typical_theta(loci) / 20) * c(1, 1, 1, 0, 0, 0.02)
}

# Watterson's estimate, as if there were one population, and never 0.
typical_theta <- function(loci) {
  max(sum(apparent_mutations(loci) / apparent_rates(loci)), 1) / sum(mutations_per_theta(loci))
}

mutations_per_theta <- function(loci) {
  (digamma(colSums(loci_sample_sizes(loci))) - digamma(1)) * locus_values(loci, "inheritance")
}

# Parameters are scaled by the geometric mean of the mutation rates, but a sum over loci follows
# their arithmetic mean, which one microsatellite can set. Where that is over twice as great, this
# gives each locus's rough relative rate, and otherwise 1.
apparent_rates <- function(loci) {
  mutations <- apparent_mutations(loci)
  expected <- mutations_per_theta(loci)
  thetas <- (mutations + 0.5) / expected
  geometric <- exp(mean(log(thetas)))
  if (sum(mutations) / sum(expected) > 2 * geometric) thetas / geometric else rep(1, length(loci))
}

# The rows of the distinct parameters, less any that `zero` (six flags) holds at 0.
free_rows <- function(problem, zero = FALSE) which(!duplicated(problem$terms) & !zero)

# The scale on which points are compared and moved.
to_search_scale <- function(problem, points) log(points + problem$offset)

from_search_scale <- function(problem, x) {
  points <- exp(x) - problem$offset
  # Rounding must not lift a point off its bound.
  points[] <- ifelse(x < to_search_scale(problem, problem$lower) + 1e-9, problem$lower, points)
  points[] <- ifelse(x > to_search_scale(problem, problem$upper) - 1e-9, problem$upper, points)
  points
}

clamp_points <- function(problem, points) {
  from_search_scale(problem, to_search_scale(problem, points))
}

# Squared distances from each of `points` (rows) to each of `others` (columns).
point_distances <- function(problem, points, others = points) {
  rows <- free_rows(problem)
  x <- to_search_scale(problem, points)[rows, , drop = FALSE]
  y <- to_search_scale(problem, others)[rows, , drop = FALSE]
  outer(colSums(x^2), colSums(y^2), "+") - 2 * crossprod(x, y)
}

# Whether each point has all the rates in `zero` at 0.
meets_null <- function(points, zero) colSums(points[zero, , drop = FALSE]) == 0
