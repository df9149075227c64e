# Markov chains over the parameters and all genealogies. `zero` flags the rates that are held at 0.

# Chains that start from scattered points.
new_chains <- function(problem, count, zero = logical(6)) {
  group <- match(problem$terms, problem$terms)
  scatter <- function(n) {
    factors <- matrix(exp(stats::runif(6 * n, -2, 0.6)), 6)[group, , drop = FALSE]
    problem$start * factors * !zero
  }
  starts <- scatter(count)
  # The first genealogies are made for this split time.
  starts[6, ] <- problem$start[6]
  list(
    states = lapply(seq_len(count), function(i) {
      list(parameters = starts[, i], genealogies = problem$genealogies)
    }),
    settings = list(
      group = ifelse(zero, -1L, group), upper = problem$upper, vary = problem$vary,
      tilted = logical(2), edges = numeric(), heights = numeric(), archive = scatter(100)
    ),
    steps = 0
  )
}

# Moves the chains on, and sets `points` (6 by draws by chains) and `features` to the new draws.
# While they `adapt`, the chains learn their proposals from those draws.
run_chains <- function(chains, draws, thin = 1, adapt = FALSE) {
  settings <- c(chains$settings, list(draws = draws, thin = thin))
  steps <- draws * thin * length(chains$states)
  results <- run_samplers(chains$states, cpp_run_chains, settings, steps)
  gather <- function(name) simplify2array(lapply(results, `[[`, name))
  chains$states <- lapply(results, `[[`, "state")
  chains$points <- gather("parameters")
  chains$features <- gather("features")
  chains$log_rates <- Reduce(`+`, lapply(results, `[[`, "log_rates")) / length(results)
  chains$steps <- chains$steps + steps
  if (adapt) chains$settings$archive <- matrix(chains$points[, -seq_len(draws %/% 4), ], 6)
  chains
}

warm_up <- function(chains, steps) {
  for (thin in ceiling(steps * c(1, 2, 4) / 700)) chains <- run_chains(chains, 100, thin, TRUE)
  chains
}

# An array of draws by chains by the model's parameters.
as_draws_cube <- function(problem, points) {
  rows <- free_rows(problem)
  draws <- aperm(points[rows, , , drop = FALSE], c(2, 3, 1))
  dimnames(draws) <- list(iteration = NULL, chain = NULL, variable = problem$terms[rows])
  draws
}

# The draws as points again.
draws_as_points <- function(problem, draws) {
  t(matrix(draws[, , problem$terms], ncol = 6))
}

pilot_chains <- function(problem, control) {
  steps <- min(350, control$max_steps / 20)
  im_progress("posterior", 4 * steps)
  warm_up(new_chains(problem, 4L), steps)
}

# Runs until the effective sizes reach the target and the chains agree, or the steps or time run
# out.
sample_posterior <- function(problem, control, chains = pilot_chains(problem, control)) {
  count <- length(chains$states)
  thin <- 1
  # The test comes next, and gets half of the time.
  reserve <- max(seconds_left(), 0) / 2
  more <- floor(min(max(steps_in_time(reserve) / count, 50), 500))
  draws <- NULL
  repeat {
    chains <- run_chains(chains, more, thin)
    draws <- bind_draws(draws, as_draws_cube(problem, chains$points))
    mixing <- judge_mixing(draws, control$effective_size)
    left <- min(control$max_steps - chains$steps, steps_in_time(reserve)) / count
    if (mixing$done || left < 50 * thin) break
    wanted <- max(1.1 / mixing$reached - 1, 0.25)
    im_progress(ahead = count * min(wanted * nrow(draws) * thin, left))
    if (mixing$apart && left > 3 * nrow(draws) * thin) {
      # The chains have not met, so all of this was warm-up.
      thin <- ceiling(nrow(draws) * thin / 250)
      chains <- run_chains(chains, 100, thin, adapt = TRUE)
      draws <- NULL
      more <- 500
      next
    }
    growth <- min(wanted, most_growth)
    while (nrow(draws) * (1 + growth) > max(2500, control$effective_size)) {
      draws <- draws[seq(2, nrow(draws), 2), , , drop = FALSE]
      thin <- 2 * thin
    }
    more <- max(2, floor(min(nrow(draws) * growth, left / thin)))
  }
  list(
    draws = draws, diagnostics = diagnose_draws(draws), rates = exp(chains$log_rates),
    steps = chains$steps
  )
}

bind_draws <- function(first, second) {
  if (is.null(first)) {
    return(second)
  }
  joined <- rbind(matrix(first, nrow(first)), matrix(second, nrow(second)))
  array(joined, c(nrow(joined), dim(first)[-1]), dimnames(first))
}
