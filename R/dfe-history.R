# What the neutral fit gives a distribution of fitness effects: the spectra at each gamma, and
# their uncertainty.

# A solver for the selected sample under the fitted history.
selected_solver <- function(dfe, gamma, call) {
  neutral <- data_populations(dfe$history$data)
  sizes <- unname(spectrum_observation(dfe, call)$sizes)
  named <- names_match(dfe$data$populations, dfe$history$model$all_populations)
  names(sizes) <- if (named) dfe$data$populations else if (length(sizes) == length(neutral)) neutral
  times <- dfe$history$arguments[["sample_times"]]
  if (!is.null(times) && !identical(names(sizes), neutral)) {
    if (is.null(names(times))) times <- stats::setNames(rep_len(times, length(neutral)), neutral)
    times <- unname(times[names(sizes)])
  }
  new_solver(dfe$history$model, sizes, times, gamma, dfe$h, call = call)
}

solve_gamma_grid <- function(dfe, density, call) {
  local_progress("Solving under selection")
  grid <- new_gamma_grid(highest_gamma(dfe$objective %||% fit_objective(dfe, call), call), density)
  solver <- selected_solver(dfe, ~.gamma, call)
  check_memory(
    24 * prod(solver$shape) * length(grid$nodes), "The spectra under selection", fewer_copies, call
  )
  gamma <- node_gamma(grid$nodes[grid$solved])
  points <- rbind(repeat_point(dfe$history$params, length(gamma)), .gamma = gamma)
  spectra <- solve_spectra(solver, points, dfe$control$tolerance, call = call)
  failed <- match(TRUE, is.na(spectra[1L, ]))
  if (!is.na(failed)) {
    abort(c(
      "The fitted history cannot be solved at gamma = {signif(gamma[failed], 3)}.",
      x = "{attr(spectra, 'problems')[failed]}"
    ), "model", call)
  }
  grid$spectra <- complete_spectra(grid, spectra, solver$shape, dfe$h)
  grid
}

# Also refuses values that the quadrature or the solver cannot reach.
highest_gamma <- function(objective, call) {
  table <- objective$parameters
  free <- table$name %in% objective$free
  lower <- stats::setNames(ifelse(free, table$lower, objective$values), table$name)
  upper <- stats::setNames(ifelse(free, table$upper, objective$values), table$name)
  beyond <- c(upper["shape"] > 100, lower["sdlog"] < 0.1, upper["gamma_beneficial"] > 500)
  rules <- c("at or below 100", "at or above 0.1", "at or below 500")
  rules <- paste(names(beyond), "must stay", rules)[which(beyond)]
  if (length(rules) > 0L) abort("{rules[1]}.", "bounds", call)
  max(0, upper["gamma_beneficial"], na.rm = TRUE)
}

# Interpolation of a lower order shows the error. Only narrow distributions need a finer grid.
refine_gamma_grid <- function(dfe, call) {
  tolerance <- dfe$control$tolerance
  repeat {
    term <- dfe$objective$terms[[1L]]
    term$predictor <- mixture_predictor(dfe$distribution, dfe$grid, order = 8L)
    means <- term_means(term, repeat_point(dfe$values), tolerance, NULL)
    error <- max(abs(means - dfe$means) / pmax.int(dfe$means, 1e-7 * sum(dfe$means)))
    if (error < 3 * tolerance || dfe$grid$density == 8) break
    dfe$grid <- solve_gamma_grid(dfe, 2 * dfe$grid$density, call)
    objective <- fit_objective(dfe, call)
    best <- climb(objective, dfe$values, dfe$control)
    # What the starts found still holds, at the finer grid's level of likelihood.
    search <- dfe$search
    search$optima <- search$optima + best$log_likelihood - dfe$log_likelihood
    dfe <- settle_fit(dfe, objective, replace(search, names(best), best))
  }
  dfe
}

# The neutral fit's errors, as an objective inherits them.
history_errors <- function(dfe, call) {
  local_progress("Carrying over the history's errors")
  fit <- open_fit(dfe$history, call = call)
  errors <- fit_errors(fit, call = call)
  used <- errors$space$names %in% c(names(fit$params), "theta")
  if (!any(used)) {
    return(NULL)
  }
  scales <- history_scales(fit)
  estimates <- drop(all_quantities(scales, repeat_point(fit$values)))
  values <- quantity_slopes(fit$objective, errors, scales) / estimates
  rownames(values) <- c("theta", "N_ref")
  replicates <- fit$objective$terms[[1L]]$replicates
  if (!is.null(replicates)) {
    # Each block moves the estimates by the inverse information times its score.
    moves <- errors$slopes %*% errors$inverse[, used, drop = FALSE]
    replicates <- score_replicates(replicates, moves)
    levelled <- level_blocks(replicates$stack)
    replicates$stack[] <- levelled - rowMeans(levelled)
  }
  list(
    effects = history_slopes(dfe, fit$objective, errors$z[used], call) / dfe$means,
    values = values[, used, drop = FALSE], replicates = replicates,
    root = covariance_root(errors$covariance[used, used, drop = FALSE]),
    df = errors$df, unidentified = !all(is_identified(errors, values))
  )
}

#' @export
alternative_fits.demefit_dfe <- function(fit, level, call) {
  history <- open_fit(fit$history, call = call)
  intervals <- fit_intervals(history, level, call = call)
  if (is.null(intervals$known)) {
    return(NULL)
  }
  errors <- intervals$errors
  ends <- intervals$known$ends
  reach <- intervals$quantile * sqrt(pmax.int(diag(errors$covariance), 0))
  held <- c("theta", "N_ref")
  refits <- vapply(which(colSums(abs(ends - errors$z) > 1.5 * reach + 0.1) > 0), function(j) {
    history$values <- whole_values(history$objective, errors$space, ends[, j])
    fit$history <- close_spectrum_fit(history)
    fit$grid <- solve_gamma_grid(fit, 1, call)
    objective <- fit_objective(fit, call)
    start <- replace(fit$values, held, objective$values[held])
    climb(objective, start, rough_control(fit$control))$values
  }, fit$values)
  table <- quantity_table(intervals, history_scales(history))
  limits <- repeat_point(fit$values, 2L)
  limits[held, ] <- limits[held, ] * cbind(table$conf.low, table$conf.high) / table$estimate
  list(limits = limits, refits = refits)
}

# Theta and N_ref of a neutral fit.
history_scales <- function(fit) {
  rows <- lapply(list(quote(theta), fit_reference(fit) %||% 1), \(x) formula_row("", x, "", ""))
  formula_quantities(fit$model, rows)
}

# The derivatives of the expected counts by the neutral fit's parameters `z`, on its search scale.
# They are needed to a percent, so half of the nodes and a loose tolerance are enough.
history_slopes <- function(dfe, history, z, call) {
  grid <- thin_gamma_grid(dfe$grid)
  basis <- mixture_basis(dfe$distribution, grid, order = 6L)
  weights <- mixture_weights(dfe$distribution, grid, basis, repeat_point(dfe$params))
  # The spectra beyond the solver's range move with its last one.
  totals <- colSums(grid$spectra)
  shares <- drop(weights) * totals
  last <- which.max(grid$solved)
  weights[last] <- sum(shares[seq_len(last)]) / totals[last]
  needed <- which(grid$solved & abs(weights * totals) > 1e-5 * sum(shares))

  inputs <- names(dfe$history$params)
  observation <- spectrum_observation(dfe, call)
  history$terms <- list(spectrum_term(dfe$data, observation, NULL, inputs, NULL, call))
  flaws <- c(observation$parameters$name, "misid")
  history$values[flaws] <- dfe$values[flaws]
  space <- search_space(history, intersect(history$free, c(inputs, "theta")))
  slopes <- lapply(needed, function(node) {
    solver <- selected_solver(dfe, node_gamma(grid$nodes[node]), call)
    history$terms[[1L]]$predictor <- history_predictor(solver)
    score <- score_at(history, space, z, 1e-2, step = 1e-5)
    weights[node] * score$slopes * score$means
  })
  dfe$theta_ratio * Reduce(`+`, slopes)
}
