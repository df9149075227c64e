# The posterior of many loci, by importance sampling. One chain must move t for all loci at once, in
# small steps. But the genealogies that compare the maxima give the likelihood at any point nearby,
# so they also weigh a cloud of points drawn around the posterior. vignette("loci") has more.
#
# A cloud is a mixture of normals in the parameters' cube roots, as a gamma variable is nearly
# normal in its own. A sample has `roots`, `points`, and `log_ratios` of the prior over the cloud.
# Once weighed, it has the log-likelihood as `values`, and `weights`.

# With fewer loci the posterior fills much of the prior, and a chain is quick. The cost of a cloud
# grows as the square of the effective size.
suits_cloud <- function(problem, control) {
  length(problem$genealogies) >= 20L && control$effective_size <= 2000
}

# Each normal is fitted to the posterior between two quantiles of t, so that together they follow a
# curved ridge. The last leads the cloud out along any plateau, so that it is seen.
cloud_slices <- data.frame(
  from = c(0, 0, 1 / 3, 2 / 3, 0.98), to = c(1, 1 / 3, 2 / 3, 1, 1),
  share = c(0.35, 0.2, 0.15, 0.22, 0.08)
)

# How much wider each normal is than its slice: along t, whose tail is often long, and across it.
cloud_widening <- c(along = 1.6, across = 1.2)

as_weights <- function(logs) proportions(exp(logs - max(logs)))

# The effective share of a weighted sample.
sample_efficiency <- function(weights) 1 / sum(weights^2) / length(weights)

weigh_sample <- function(sample, values) {
  replace(sample, c("values", "weights"), list(values, as_weights(values + sample$log_ratios)))
}

# The columns of a systematic resample, in random order.
resample <- function(weights, count) {
  chosen <- findInterval((seq_len(count) - stats::runif(1)) / count, cumsum(weights)) + 1L
  pmin(chosen, length(weights))[sample.int(count)]
}

cubed_roots <- function(problem, roots) {
  roots[match(problem$terms, problem$terms[free_rows(problem)]), , drop = FALSE]^3
}

# Where a few points have all the weight, the cloud goes only part of the way to them.
fit_cloud <- function(sample, widening = cloud_widening) {
  weights <- sample$weights + 1e-300
  while (sample_efficiency(weights) < 0.15) weights <- proportions(weights^0.8)
  last <- nrow(sample$roots)
  sorted <- order(sample$roots[last, ])
  roots <- t(sample$roots[, sorted])
  weights <- weights[sorted]
  whole <- stats::cov.wt(roots, weights, method = "ML")
  .mapply(function(from, to, share) {
    inside <- proportions(diff(pmin(pmax(c(0, cumsum(weights)), from), to)))
    slice <- stats::cov.wt(roots, inside, method = "ML")
    # A slice of few points leans on the whole, and a chain may not have moved along some parameter.
    leaning <- last / (last + 1 / sum(inside^2))
    variance <- (1 - leaning) * slice$cov + leaning * whole$cov + diag((1e-3 * whole$center)^2)
    along <- tcrossprod(variance[, last]) / variance[last, last]
    widened <- widening[["along"]]^2 * along + widening[["across"]]^2 * (variance - along)
    list(centre = slice$center, factor = chol(widened), share = share)
  }, cloud_slices, NULL)
}

# A sample of `count` points within the bounds, in random order.
draw_cloud <- function(problem, cloud, count) {
  upper <- problem$upper[free_rows(problem)]^(1 / 3)
  roots <- NULL
  while (length(roots) < count * length(upper)) {
    more <- do.call(cbind, lapply(cloud, function(normal) {
      scores <- stats::rnorm(length(upper) * round(normal$share * max(count, 100)))
      normal$centre + crossprod(normal$factor, matrix(scores, length(upper)))
    }))
    roots <- cbind(roots, more[, colSums(more <= 0 | more >= upper) == 0, drop = FALSE])
  }
  roots <- some_columns(roots, count)
  densities <- vapply(cloud, function(normal) {
    scores <- backsolve(normal$factor, roots - normal$centre, transpose = TRUE)
    normal$share * exp(-colSums(scores^2) / 2) / prod(diag(normal$factor))
  }, numeric(count))
  list(
    roots = roots, points = cubed_roots(problem, roots),
    log_ratios = colSums(2 * log(roots)) - log(rowSums(densities))
  )
}

# Much weight on the highest values of t, short of its bound, may be the start of a ridge or a
# plateau that the cloud does not reach.
cloud_fits <- function(problem, sample, least_efficiency, most_at_edge = 0.002) {
  times <- sample$points[6, ]
  edge <- stats::quantile(times, 0.99, names = FALSE)
  sample_efficiency(sample$weights) >= least_efficiency &&
    (sum(sample$weights[times >= edge]) <= most_at_edge || edge > 0.7 * problem$upper[6])
}

# Far along t other parameters come loose, as theta_a does once no lineages reach the ancestor. No
# cloud covers such a funnel, so a posterior that strays far from its median t is left to chains.
is_compact <- function(sample) {
  times <- sample$points[6, ]
  sorted <- order(times)
  ratios <- times / times[sorted][which.max(cumsum(sample$weights[sorted]) >= 0.5)]
  sum(sample$weights[ratios > 3]) <= 0.001 && sum(sample$weights[ratios < 1 / 3]) <= 0.01
}

# Moves a weighed sample towards the posterior under `likelihood(points)`.
adapt_sample <- function(problem, sample, likelihood) {
  for (round in 1:10) {
    sample <- draw_cloud(problem, fit_cloud(sample), 1000L)
    sample <- weigh_sample(sample, likelihood(sample$points))
    if (cloud_fits(problem, sample, 0.3)) break
  }
  sample
}

# A locus tells the likelihood's slope best from anchors that are far apart on its own scale, which
# is wider than the posterior's by the root of the number of loci.
cloud_anchors <- function(problem, sample) {
  count <- 8L * nrow(sample$roots)
  centre <- drop(sample$roots %*% sample$weights)
  stretch <- seq(1, max(sqrt(length(problem$genealogies) / 25), 1.2), length.out = count)
  roots <- centre + (sample$roots[, seq_len(count)] - centre) * rep(stretch, each = length(centre))
  clamp_points(problem, cubed_roots(problem, pmax(roots, 0)))
}

# Fits a cloud on a search's pool, and tries it on more genealogies from across it. Returns NULL as
# soon as it is plain that none will fit.
find_cloud <- function(problem, search, control, steps) {
  rows <- free_rows(problem)
  draws <- search$draws$alternative[rows, ]^(1 / 3)
  peaks <- search$peaks$alternative[rows, , drop = FALSE]^(1 / 3)
  roots <- abs(draws - rowMeans(draws) + rep_len(peaks, length(draws)))
  sample <- list(roots = roots, weights = rep(1 / ncol(roots), ncol(roots)))
  likelihood <- function(points) evaluate_pool(problem, search, points)$value
  for (round in 1:4) {
    sample <- adapt_sample(problem, sample, likelihood)
    if (round > 1L && sample_efficiency(sample$weights) < 0.1) break
    anchors <- weighted_anchors(list(cloud_anchors(problem, sample)), 1)
    search <- sample_round(problem, search, anchors, steps)
    sample <- weigh_sample(sample, likelihood(sample$points))
    if (!is_compact(sample) && sample_efficiency(sample$weights) >= 0.1) break
    if (cloud_fits(problem, sample, 0.15)) {
      return(prepare_cloud(problem, search, sample, control))
    }
    # Chains that took over this late would have no time to mix, so the cloud keeps what is left.
    if (steps_in_time() < 0) break
  }
  NULL
}

# What a comparison needs to weigh a cloud around a weighed sample: its `anchors`, a new `sample`
# for probes, and a few draws from the posterior to be `watched`.
prepare_cloud <- function(problem, search, sample, control, ...) {
  # So many that their own error is a small part of what is allowed.
  count <- ceiling(3.5 * max(control$effective_size, 200) / sample_efficiency(sample$weights))
  probes <- draw_cloud(problem, fit_cloud(sample, ...), count)
  list(
    search = search, anchors = cloud_anchors(problem, sample), sample = probes,
    watched = sample$points[, resample(sample$weights, 64L)]
  )
}

# A comparison knows the posterior better than the pool did. So a cloud that it refuses only
# narrowly is drawn again around its weights, and twice as long in t, as they may lack the tail.
# Otherwise this is NULL.
redraw_cloud <- function(problem, cloud, control) {
  sample <- cloud$sample
  if (is.null(sample) || !is_compact(sample) || !cloud_fits(problem, sample, 0.1, 0.02)) {
    return(NULL)
  }
  second <- prepare_cloud(problem, cloud$search, sample, control, cloud_widening * c(2, 1))
  # The likelihood is underrated beyond the anchors, so some must lie in the new tail.
  times <- second$sample$points[6, ]
  far <- order(times)[ceiling(length(times) * c(0.9, 0.97, 0.99, 1))]
  second$anchors <- cbind(second$anchors, clamp_points(problem, second$sample$points[, far]))
  second
}

# Weighs the cloud by a comparison that has it among its probes, and adds `diagnostics` and `rates`.
# `excess` is the worst noise over what is allowed, and `variances` are the loci's parts of its
# square. If the cloud does not fit after all, it gains only its sample's weights.
weigh_cloud <- function(problem, cloud, comparison, control) {
  parts <- likelihood_parts(cbind(comparison$probed))
  parts <- lapply(parts, function(x) {
    matrix(x, ncol = length(problem$genealogies))[-seq_len(ncol(cloud$watched)), ]
  })
  sample <- weigh_sample(cloud$sample, joint_values(problem, lapply(parts, rowSums)))
  cloud$sample <- sample
  if (!cloud_fits(problem, sample, 0.1, 0.005) || !is_compact(sample)) {
    return(cloud)
  }
  errors <- cloud_errors(problem, cloud, comparison, cloud_size(control))
  room <- 1 / control$effective_size - errors$fixed
  if (any(room < -0.5 / control$effective_size)) {
    return(cloud)
  }
  excess <- errors$noise / pmax(room, 0.3 / control$effective_size)
  cloud$variances <- excess[which.max(rowSums(excess)), ]
  cloud$excess <- sqrt(sum(cloud$variances))
  total <- rowSums(errors$noise) + errors$fixed
  cloud$diagnostics <- data.frame(
    term = problem$terms[free_rows(problem)], mc_error = sqrt(total * errors$variance),
    rhat = errors$rhat, effective_size = 1 / total, row.names = NULL
  )
  cloud$steps <- comparison$steps
  cloud$rates <- field_of(problem$genealogies, "mutation_rate", 1)
  if (problem$vary) {
    # The mean of each logarithm, given that they sum to 0.
    held <- parts$mean - parts$variance * rowSums(parts$mean) / (rowSums(parts$variance) + 1e-300)
    cloud$rates <- exp(drop(sample$weights %*% held))
  }
  cloud
}

cloud_size <- function(control) 4L * ceiling(max(control$effective_size, 500))

# The squared errors of the means of `size` draws, over the posterior `variance`. One part is the
# likelihood's `noise`, by locus, and the other, from the sample and the draws, is `fixed`. R-hat
# compares four stretches of the sampling.
cloud_errors <- function(problem, cloud, comparison, size) {
  rows <- free_rows(problem)
  weights <- cloud$sample$weights
  points <- cloud$sample$points[rows, ]
  moments <- stats::cov.wt(t(points), weights, method = "ML")
  variance <- diag(moments$cov)
  # Noise in the log-likelihood moves the means by the covariance times its slope.
  design <- cbind(1, t((cloud$watched[rows, ] - moments$center) / sqrt(variance)))
  slopes <- qr.solve(design, diag(nrow(design)))[-1, ] / sqrt(variance)
  influence <- moments$cov %*% slopes
  shifts <- span_shifts(comparison, function(x) influence %*% utils::tail(x, nrow(design)))
  spare <- (size * weights) %% 1
  stretch <- ceiling(4 * seq_len(comparison_spans) / comparison_spans)
  stretches <- rowsum(apply(shifts, c(3, 1), sum), stretch) * 4 / comparison_spans
  list(
    variance = variance, noise = shift_variances(shifts) / variance,
    fixed = drop((points - moments$center)^2 %*% (weights^2 + spare * (1 - spare) / size^2)) /
      variance,
    rhat = sqrt(1 + apply(stretches, 2, stats::var) / variance)
  )
}

# As sample_posterior(), with the draws in the shape of four chains.
cloud_posterior <- function(problem, cloud, control) {
  size <- cloud_size(control)
  points <- cloud$sample$points[, resample(cloud$sample$weights, size)]
  draws <- as_draws_cube(problem, array(points, c(6L, size / 4L, 4L)))
  c(list(draws = draws), cloud[c("diagnostics", "rates", "steps")])
}

# The cloud has been weighed by far more genealogies than the searches had. So the pool's surface is
# tilted to match it, and climbed again from `start`. Returns the `point`, and the `gain`.
polish_maximum <- function(problem, cloud, start) {
  rows <- free_rows(problem)
  sample <- cloud$sample
  surface <- cautious_surface(problem, cloud$search)
  design <- cbind(1, t(to_search_scale(problem, sample$points)[rows, ]))
  gaps <- sample$values - surface(sample$points, gradient = FALSE)$value
  tilt <- replace(numeric(6), rows, stats::lm.wfit(design, gaps, sample$weights)$coefficients[-1])
  tilted <- function(point) {
    pooled <- surface(point)
    list(
      value = pooled$value + sum(tilt * to_search_scale(problem, point)),
      gradient = pooled$gradient + tilt * point / (point + problem$offset)
    )
  }
  climb <- climb_surface(problem, start, rows, tilted)
  list(point = climb$point, gain = climb$value - tilted(start)$value)
}
