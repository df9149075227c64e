# The fitted sizes through time, with pointwise confidence bands.

plot_size_bands <- function(fit, level, log_time, call) {
  check_flag(log_time, null = TRUE, call = call)
  model <- history_model(fit$model, call)
  graph_at <- function(values) {
    params <- values[names(fit$params)]
    size <- fit_reference_size(fit, params, values[["theta"]])
    model_graph(model, params, size, fit$generation_time)
  }
  graph <- graph_at(fit$problem$values)
  axis <- time_axis(graph, log_time)
  times <- axis$at(seq(0, 1, length.out = 300L), axis$bottom, axis$top)
  intervals <- fit_intervals(fit, level, call = call)
  bands <- graph_curves(graph, times)
  sizes <- vapply(plausible_values(intervals, 200L), function(values) {
    curves <- graph_curves(graph_at(values), times)
    curves$size[order(match(curves$population, levels(bands$population)))]
  }, bands$size)
  shown <- !is.na(bands$size) & rowSums(!is.na(sizes)) > 0
  bands <- bands[shown, ]
  limits <- apply(sizes[shown, ], 1L, stats::quantile, (1 + c(-1, 1) * level) / 2, na.rm = TRUE)
  bands[c("lower", "upper")] <- list(limits[1L, ], limits[2L, ])
  caption <- paste0(
    "Bands are pointwise ", 100 * level, "% intervals, ",
    if (is.null(fit_replicates(fit))) "assuming unlinked sites." else "allowing for linkage."
  )
  plot_sizes(graph, axis, bands) + ggplot2::labs(caption = caption)
}

# The estimate, and those of `count` points that are possible histories. The points have the
# estimates' correlations, and each side of each parameter is stretched to match its interval.
plausible_values <- function(intervals, count) {
  errors <- intervals$errors
  problem <- intervals$fit$problem
  space <- errors$space
  if (!length(errors$z)) {
    return(list(problem$values, problem$values))
  }
  covariance <- errors$covariance + 100 * tcrossprod(errors$flat)
  parts <- eigen(stats::cov2cor(covariance + diag(1e-20, nrow(covariance))), symmetric = TRUE)
  draws <- parts$vectors %*% (sqrt(pmax(parts$values, 0)) * normal_points(length(errors$z), count))
  reach <- abs(intervals$limits - errors$z) / stats::qnorm(stats::pt(intervals$quantile, errors$df))
  z <- errors$z + draws * ifelse(draws < 0, reach[, 1L], reach[, 2L])
  values <- lapply(asplit(z, 2L), function(point) {
    whole_values(problem, space, make_feasible(space, as.vector(point)))
  })
  possible <- !is.na(problem_means(problem, do.call(cbind, values), 0.1)[1L, ])
  c(list(problem$values), values[possible])
}
