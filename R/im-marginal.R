# The older test statistics, in which t, theta or both are integrated out over their priors. Each
# function gives a list of `statistic` and `mc_error`.

# With t integrated out, the likelihood is the posterior density of the other parameters: the mean,
# over draws, of their density given the genealogies. Gives a result for each element of
# `keep_theta`, from the same draws.
marginal_over_time <- function(fit, problem, zero, keep_theta) {
  chains <- tilted_chains(fit, problem, zero)
  points <- features <- NULL
  thin <- chains$thin
  repeat {
    im_progress("sampling")
    chains <- run_chains(chains, 600, thin)
    points <- cbind(points, matrix(chains$points, 6))
    features <- cbind(features, matrix(chains$features, 12))
    draws <- conditional_densities(problem, points, features, chains$settings)
    # Each chain's draws from each run are cut into four batches.
    batch <- (seq_len(ncol(points)) - 1L) %/% 150L %% 16L
    results <- lapply(keep_theta, maximize_marginal, problem, draws, zero, batch)
    excess <- max(vapply(results, function(x) {
      x$mc_error / allowed_error(fit$control, x$statistic)
    }, 1))
    left <- (fit$control$max_steps - chains$steps) / 2400
    if (excess <= 1 || left < thin) {
      return(results)
    }
    thin <- ceiling(min(thin * min(max(excess^2 / 2, 1), 3), left))
  }
}

# Chains with a weight on the tested rates that takes them from 0 to the bound and back.
tilted_chains <- function(fit, problem, zero) {
  chains <- warm_up(new_chains(problem, 4L), 350)
  offset <- sum(problem$offset[zero])
  # Beyond most of the posterior there is nothing to find.
  draws <- draws_as_points(problem, fit$posterior$draws)
  most <- stats::quantile(colSums(draws[zero, , drop = FALSE]), 0.75, names = FALSE)
  edges <- offset * exp(seq(0, log1p(most / offset), length.out = 13L)[-1]) - offset
  bins <- length(edges) + 1L
  heights <- -log(c(diff(c(0, edges)), most))
  chains$thin <- 2
  for (stage in seq_len(40L)) {
    im_progress(paste("spreading the chains, stage", stage))
    chains$settings[c("tilted", "edges", "heights")] <- list(zero[4:5], edges, heights)
    chains <- run_chains(chains, 200, chains$thin, adapt = TRUE)
    sums <- colSums(matrix(chains$points, 6)[zero, , drop = FALSE])
    visits <- bins * tabulate(findInterval(sums, edges) + 1L, bins) / length(sums)
    if (min(visits) > 0.25 || chains$steps > fit$control$max_steps / 3) break
    heights <- heights - log(visits + 0.05) * 0.8
    chains$thin <- ceiling(chains$thin * 1.3)
  }
  chains
}

# Given the genealogies and t, each m and each 1 / theta has a gamma density, cut at its bound. For
# each distinct parameter, a column of `count` and `rate` gives the log density as
# count * log(y) - rate * y - normalizer, where y is m or 1 / theta. `log_weight` undoes the tilt.
conditional_densities <- function(problem, points, features, settings) {
  rows <- utils::head(free_rows(problem), -1L)
  members <- outer(problem$terms[1:5], problem$terms[rows], "==")
  time <- points[6, ]
  count <- t(features[1:5, ]) %*% members
  rate <- (t(features[7:11, ]) * cbind(2 * time, 2 * time, 2, time, time)) %*% members
  normalizer <- vapply(seq_along(rows), function(j) {
    integral <- if (rows[j] <= 3L) log_theta_integral else log_migration_integral
    integral(count[, j], rate[, j], problem$upper[rows[j]])
  }, time)
  sums <- colSums(points[4:5, ] * settings$tilted)
  list(
    rows = rows, count = count, rate = rate, normalizer = normalizer,
    points = points, log_weight = -settings$heights[findInterval(sums, settings$edges) + 1L]
  )
}

# Of m^count exp(-rate m) from 0 to upper.
log_migration_integral <- function(count, rate, upper) {
  rate <- pmax(rate, 1e-12 / upper)
  stats::pgamma(rate * upper, count + 1, log.p = TRUE) + lgamma(count + 1) - (count + 1) * log(rate)
}

# Of theta^-count exp(-rate / theta) from 0 to upper, which is an upper incomplete gamma function.
log_theta_integral <- function(count, rate, upper) {
  x <- pmax(rate / upper, 1e-12)
  # pgamma() needs a positive shape, so shapes 0 and -1 come from the limit and the recurrence.
  shape <- pmax(count - 1, 1e-9)
  tail <- stats::pgamma(x, shape, lower.tail = FALSE, log.p = TRUE) + lgamma(shape)
  none <- count == 0
  tail[none] <- -x[none] - log(x[none]) + log1p(-pmin(x * exp(x + tail), 1 - 1e-9)[none])
  tail + (1 - count) * log(x * upper)
}

maximize_marginal <- function(keep_theta, problem, draws, zero, batch) {
  kept <- draws$rows > 3L | keep_theta
  rows <- draws$rows[kept]
  terms <- cbind(draws$count[, kept, drop = FALSE], draws$rate[, kept, drop = FALSE])
  base <- draws$log_weight - rowSums(draws$normalizer[, kept, drop = FALSE])
  sign <- ifelse(rows <= 3L, -1, 1)
  objective <- function(point) {
    y <- pmax(point[rows], 1e-300)^sign
    logs <- base + drop(terms %*% c(log(y), -y))
    weights <- exp(logs - max(logs))
    means <- drop(weights %*% terms) / sum(weights)
    slopes <- sign * (means[seq_along(y)] - means[-seq_along(y)] * y)
    list(
      value = max(logs) + log(sum(weights)), gradient = replace(numeric(6), rows, slopes),
      shares = weights / sum(weights)
    )
  }
  tested <- colSums(draws$points[zero, , drop = FALSE])
  maxima <- lapply(list(zero, logical(6)), function(held) {
    # Draws from the low end of the tested rates to the high end.
    at <- order(tested)[ceiling(length(tested) * if (any(held)) c(0.01, 0.03) else 1:6 / 6.2)]
    starts <- clamp_points(problem, draws$points[, at]) * !held
    free <- setdiff(rows, which(held))
    climbs <- apply(starts, 2, function(start) {
      objective(if (length(free)) climb_surface(problem, start, free, objective)$point else start)
    })
    climbs[[which.max(vapply(climbs, `[[`, 1, "value"))]]
  })
  differences <- rowsum(maxima[[2]]$shares - maxima[[1]]$shares, batch)
  list(
    statistic = max(0, 2 * (maxima[[2]]$value - maxima[[1]]$value)),
    mc_error = 2 * stats::sd(differences) * sqrt(length(differences))
  )
}

# With theta alone integrated out, m and t are searched for near the joint maxima, on quadrature
# points in theta. The two integrals are then compared on fresh genealogies.
marginal_over_theta <- function(fit, problem, joint, zero) {
  search <- new_search(NULL, joint$genealogies, zero)
  starts <- Map(function(best, peaks) {
    points <- cbind(best, peaks, deparse.level = 0)
    distinct_best(problem, points, -seq_len(ncol(points)), 3L, 0.7)
  }, joint$maxima, joint$peaks)
  draws <- draws_as_points(problem, fit$posterior$draws)
  steps <- 2 * first_round_steps(problem, fit$control)
  for (round in 1:2) {
    im_progress("searching for the maxima", (3 - round) * steps, 2 * steps)
    centres <- do.call(cbind, starts)
    around <- some_columns(centres, 40L)
    around[1:3, ] <- clamp_points(problem, some_columns(draws, 40L))[1:3, ]
    bridge <- bridge_points(problem, starts$null[, 1], starts$alternative[, 1])
    anchors <- weighted_anchors(list(centres, around, bridge), c(0.3, 0.5, 0.2))
    search <- sample_round(problem, search, anchors, steps)
    rules <- Map(function(points, held) {
      best_theta_rule(problem, search, points, setdiff(free_rows(problem, held), 1:3))
    }, starts, search$zero)
    starts <- lapply(rules, function(rule) cbind(rule$centre))
  }
  im_progress("comparing the maxima", 2 * steps, 0)
  compare_theta_rules(problem, search, rules, fit$control, steps)
}

# Quadrature over theta at `centre`: the points, and the logs of their weights. On each axis the
# nodes are evenly spaced quantiles of the likelihood along it, a little widened.
theta_rule <- function(problem, search, centre) {
  rows <- intersect(free_rows(problem), 1:3)
  count <- if (length(rows) == 1L) 9L else 4L
  axes <- lapply(rows, function(row) {
    edges <- exp(seq(log(problem$lower[row]), log(problem$upper[row]), length.out = 41L))
    edges <- c(0, edges[-1])
    points <- matrix(centre, 6L, length(edges) - 1L)
    tied <- problem$terms == problem$terms[row]
    points[tied, ] <- rep(edges[-1] - diff(edges) / 2, each = sum(tied))
    logs <- 0.8 * evaluate_pool(problem, search, points)$value
    mass <- (exp(logs - max(logs)) + 1e-9) * diff(edges)
    cumulative <- c(0, cumsum(mass)) / sum(mass)
    quantile <- stats::splinefun(cumulative, edges, method = "monoH.FC")
    levels <- (seq_len(count) - 0.5) / count
    list(nodes = quantile(levels), log_weights = log(quantile(levels, deriv = 1) / count))
  })
  nodes <- t(expand.grid(lapply(axes, `[[`, "nodes")))
  list(
    thetas = unname(nodes[match(problem$terms[1:3], problem$terms[rows]), ]),
    log_weights = rowSums(expand.grid(lapply(axes, `[[`, "log_weights"))), centre = centre
  )
}

rule_points <- function(rule, centre = rule$centre) {
  rbind(rule$thetas, matrix(centre[4:6], 3L, ncol(rule$thetas)))
}

log_sum_exp <- function(x) max(x) + log(sum(exp(x - max(x))))

# Climbs the integrated likelihood over `rows` from each of `starts`, and gives the best one's rule.
best_theta_rule <- function(problem, search, starts, rows) {
  surface <- cautious_surface(problem, search)
  climbs <- apply(starts, 2, function(start) {
    rule <- theta_rule(problem, search, start)
    climb <- climb_surface(problem, start, rows, function(point) {
      nodes <- apply(rule_points(rule, point), 2, function(node) unlist(surface(node)))
      logs <- nodes[1, ] + rule$log_weights
      value <- log_sum_exp(logs)
      list(value = value, gradient = drop(nodes[-1, ] %*% exp(logs - value)))
    })
    c(rule[c("thetas", "log_weights")], list(centre = climb$point, value = climb$value))
  })
  climbs[[which.max(vapply(climbs, `[[`, 1, "value"))]]
}

compare_theta_rules <- function(problem, search, rules, control, steps) {
  bridge <- bridge_points(problem, rules$null$centre, rules$alternative$centre)
  anchors <- weighted_anchors(c(lapply(rules, rule_points), list(bridge)), c(0.3, 0.3, 0.4))
  z <- guess_z(problem, search, anchors$points)
  comparison <- new_comparison(problem, search$genealogies, anchors, z, 1, steps / 2)
  nodes <- seq_along(rules$null$log_weights)
  statistic <- function(values) {
    2 * (log_sum_exp(values[length(nodes) + nodes] + rules$alternative$log_weights) -
      log_sum_exp(values[nodes] + rules$null$log_weights))
  }
  comparison <- refine_comparison(problem, comparison, function(comparison) {
    comparison_error(comparison, statistic) / allowed_error(control, statistic(comparison$values))
  }, 2 * steps, control$max_steps, needed = length(nodes) * 0:1 + length(nodes) %/% 2L + 1L)
  list(
    statistic = max(0, statistic(comparison$values)),
    mc_error = comparison_error(comparison, statistic)
  )
}
