# What the neutral fit gives a distribution of fitness effects: the spectra at each gamma, and
# their uncertainty. `selected` holds that `fit`, the selected `data`, `h`, `tolerance` and `call`.

# A solver for the selected sample under the fitted history.
selected_solver <- function(selected, gamma) {
  neutral <- selected$fit$problem$solver
  sizes <- dim(selected$data$counts) - 1L
  names(sizes) <- selected$data$populations %||%
    if (length(sizes) == length(neutral$populations)) neutral$populations
  times <- selected$fit$arguments[["sample_times"]]
  if (!is.null(times) && !identical(names(sizes), neutral$populations)) {
    if (is.null(names(times))) {
      times <- stats::setNames(rep_len(times, length(neutral$populations)), neutral$populations)
    }
    times <- unname(times[names(sizes)])
  }
  model <- selected$fit$model
  new_solver(model, sizes, times, gamma, selected$h, call = selected$call)
}

with_gamma_grid <- function(problem, selected, density) {
  grid <- new_gamma_grid(highest_gamma(problem, selected$call), density)
  solver <- selected_solver(selected, ~.gamma)
  check_memory(
    24 * prod(solver$shape) * length(grid$nodes), "The spectra under selection", fewer_copies,
    selected$call
  )
  gamma <- node_gamma(grid$nodes[grid$solved])
  points <- rbind(repeat_point(selected$fit$params, length(gamma)), .gamma = gamma)
  spectra <- solve_spectra(solver, points, selected$tolerance, call = selected$call)
  failed <- match(TRUE, is.na(spectra[1L, ]))
  if (!is.na(failed)) {
    abort(c(
      "The fitted history cannot be solved at gamma = {signif(gamma[failed], 3)}.",
      x = "{attr(spectra, 'problems')[failed]}"
    ), "model", selected$call)
  }
  grid$spectra <- complete_spectra(grid, spectra, solver$shape, selected$h)
  problem$grid <- grid
  problem$basis <- mixture_basis(problem$distribution, grid)
  problem
}

# Also refuses values that the quadrature or the solver cannot reach.
highest_gamma <- function(problem, call) {
  table <- problem$parameters
  free <- table$name %in% problem$free
  lower <- stats::setNames(ifelse(free, table$lower, problem$values), table$name)
  upper <- stats::setNames(ifelse(free, table$upper, problem$values), table$name)
  beyond <- c(upper["shape"] > 100, lower["sdlog"] < 0.1, upper["gamma_beneficial"] > 500)
  rules <- c("at or below 100", "at or above 0.1", "at or below 500")
  rules <- paste(names(beyond), "must stay", rules)[which(beyond)]
  if (length(rules) > 0L) abort("{rules[1]}.", "bounds", call)
  max(0, upper["gamma_beneficial"], na.rm = TRUE)
}

# Interpolation of a lower order shows the error. Only narrow distributions need a finer grid.
refine_gamma_grid <- function(dfe, selected) {
  repeat {
    rough <- problem <- dfe$problem
    rough$basis <- mixture_basis(problem$distribution, problem$grid, order = 8L)
    means <- problem_means(rough, repeat_point(problem$values), selected$tolerance)
    error <- max(abs(means - dfe$means) / pmax.int(dfe$means, 1e-7 * sum(dfe$means)))
    if (error < 3 * selected$tolerance || problem$grid$density == 8) break
    problem <- with_gamma_grid(problem, selected, 2 * problem$grid$density)
    best <- climb(problem, problem$values, dfe$control)
    # What the starts found still holds, at the finer grid's level of likelihood.
    search <- dfe$search
    search$optima <- search$optima + best$log_likelihood - dfe$log_likelihood
    dfe <- settle_fit(dfe, problem, replace(search, names(best), best))
  }
  dfe
}

# Adds what independent errors of one standard deviation in the neutral fit would change: the
# expected counts, in `problem$inherited`, and the logarithms of theta and N_ref.
with_history_errors <- function(dfe, selected) {
  fit <- selected$fit
  errors <- fit_errors(fit, call = selected$call)
  used <- errors$space$names != "misid"
  if (!any(used)) {
    return(dfe)
  }
  parts <- eigen(errors$covariance[used, used, drop = FALSE], symmetric = TRUE)
  root <- parts$vectors * rep(sqrt(pmax.int(parts$values, 0)), each = sum(used))
  dfe$problem$inherited <- history_slopes(dfe, selected, errors$z[used]) %*% root
  logarithms <- function(values) {
    size <- fit_reference_size(fit, values[names(fit$params)], values[["theta"]])
    log(c(values[["theta"]], size %||% 1))
  }
  terms <- list2DF(list(term = c("theta", "size")))
  scales <- derived_slopes(fit, errors, list(table = terms, values = logarithms))
  dfe$history_errors <- scales[, used, drop = FALSE] %*% root
  rownames(dfe$history_errors) <- terms$term
  dfe
}

# The derivatives of the expected counts by the neutral fit's parameters `z`, on its search scale.
# They are needed to a percent, so half of the nodes and a loose tolerance are enough.
history_slopes <- function(dfe, selected, z) {
  problem <- dfe$problem
  grid <- thin_gamma_grid(problem$grid)
  basis <- mixture_basis(problem$distribution, grid, order = 6L)
  weights <- mixture_weights(problem$distribution, grid, basis, repeat_point(dfe$params))
  # The spectra beyond the solver's range move with its last one.
  totals <- colSums(grid$spectra)
  shares <- drop(weights) * totals
  last <- which.max(grid$solved)
  weights[last] <- sum(shares[seq_len(last)]) / totals[last]
  needed <- which(grid$solved & abs(weights * totals) > 1e-5 * sum(shares))

  history <- selected$fit$problem
  history[c("counts", "position", "share")] <- problem[c("counts", "position", "share")]
  history$values[["misid"]] <- dfe$misid
  space <- search_space(history, setdiff(history$free, "misid"))
  slopes <- lapply(needed, function(node) {
    history$solver <- selected_solver(selected, node_gamma(grid$nodes[node]))
    stencil <- stencil_at(history, space, z, 1e-5, 1L, 1e-2, "first")
    changes <- stencil$means[, -1L, drop = FALSE] - stencil$means[, 1L]
    weights[node] * changes / rep(stencil$offsets, each = nrow(changes))
  })
  dfe$theta_ratio * Reduce(`+`, slopes)
}
