# The search for a maximum from one start: see src/core/inference/climb.h.

# Returns the parameters' `values`, the `log_likelihood`, and the `gain` that is left. The search
# stops early at a log-likelihood of `enough`.
climb <- function(objective, values, control, space = search_space(objective), enough = Inf) {
  stage <- local_progress("Fitting")
  report <- \(value) assign("status", \() sprintf("log-likelihood %.2f ", value), stage)
  z <- make_feasible(space, to_search(space, values[space$rows]))
  top <- cpp_climb(on_scale(objective, space), z, control, enough, quasi_newton, report)
  values <- whole_values(objective, space, top$z)
  for (i in which(space$profiled)) {
    scale <- objective$terms[[i]]$scale
    values[[scale]] <- values[[scale]] * top$factors[i]
  }
  kept <- c("gain", "iterations", "means", "information")
  c(list(values = values, log_likelihood = top$value), top[kept])
}

# climb() from whichever of the `guesses` starts best.
best_climb <- function(objective, guesses, control) {
  space <- search_space(objective)
  guesses <- unique(guesses)
  best <- 1L
  if (length(guesses) > 1L) {
    best <- which.max(vapply(guesses, function(values) {
      z <- make_feasible(space, to_search(space, values[space$rows]))
      value_at(objective, space, z, control$tolerance)
    }, 0))
  }
  climb(objective, guesses[[best]], control, space)
}

# L-BFGS-B in `count` coordinates, from their origin, until the `loss` has had enough.
quasi_newton <- function(loss, count, box) {
  at <- \(u) cpp_loss_at(loss, u) %||% invokeRestart("stop_optim")
  withRestarts(
    stats::optim(
      numeric(count), \(u) at(u)[1L], \(u) at(u)[-1L],
      method = "L-BFGS-B", lower = -box, upper = box, control = list(factr = 0)
    ),
    stop_optim = function() NULL
  )
}
