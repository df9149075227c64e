# The joint likelihood-ratio statistic. Two searches run apart, and their maxima are then compared
# on fresh genealogies, since a maximum is overrated by the samples that found it.

# `draws` are the posterior's, and `zero` flags the rates that the null hypothesis holds at 0.
joint_statistic <- function(problem, draws, zero, control) {
  im_progress("searching for the maxima", 0, expected_joint_steps(problem, control))
  null <- pilot_null(problem, zero)
  searches <- lapply(1:2, function(i) {
    alternative <- draws_as_points(problem, draws[, 2 * i - 1:0, , drop = FALSE])
    new_search(list(null = null$points[, , i], alternative = alternative), null$genealogies, zero)
  })
  rounds <- 4L
  steps <- first_round_steps(problem, control)
  used <- 0
  left <- function() min(control$max_steps - used, steps_in_time())
  repeat {
    im_progress("searching for the maxima", 2 * rounds * steps, expected_comparison_rounds * steps)
    for (round in seq_len(rounds)) {
      searches <- lapply(searches, search_round, problem = problem, steps = steps)
      used <- used + 2 * steps
      if (steps_in_time() < 4 * steps) break
    }
    im_progress("comparing the maxima", expected_comparison_rounds * steps, 0)
    last <- left() < 16 * steps || length(searches[[1]]$rounds) >= 10L
    result <- compare_maxima(problem, searches, control, steps, left(), last)
    used <- used + result$steps
    if (result$settled || last || left() < 12 * steps) break
    # Each search goes on from the better maxima too, in case it missed them.
    searches <- lapply(searches, function(search) {
      search$peaks <- Map(cbind, result$maxima, search$peaks, deparse.level = 0)
      search
    })
    steps <- 2 * steps
    rounds <- 2L
  }
  result$steps <- used
  c(result, list(genealogies = null$genealogies))
}

first_round_steps <- function(problem, control) {
  effort <- (default_im_error(length(problem$genealogies)) / control$error)^2
  most <- min(control$max_steps, steps_in_time()) / 16
  ceiling(max(min(40 * length(free_rows(problem))^3 * effort + 1000, most), 200))
}

# Until a comparison shows its error, it is taken to be as long as this many rounds of a search.
expected_comparison_rounds <- 12

expected_joint_steps <- function(problem, control) {
  min((8 + expected_comparison_rounds) * first_round_steps(problem, control), control$max_steps)
}

# A statistic far beyond any critical value needs fewer digits.
allowed_error <- function(control, statistic) control$error * max(1, statistic / 50)

# Unless this is the `last` comparison, it gives up as soon as the searches plainly disagree.
compare_maxima <- function(problem, searches, control, steps, max_steps, last) {
  best <- function(name) vapply(searches, function(x) x$peaks[[name]][, 1], numeric(6))
  maxima <- cbind(best("null"), best("alternative"))
  anchors <- weighted_anchors(list(
    maxima, bridge_points(problem, maxima[, 1], maxima[, 3]),
    bridge_points(problem, maxima[, 2], maxima[, 4])
  ), c(0.5, 0.25, 0.25))
  z <- best_z(problem, searches, anchors$points)
  comparison <- new_comparison(problem, searches[[1]]$genealogies, anchors, z, 1, steps / 2)
  null <- which(meets_null(maxima, searches[[1]]$zero$null))
  comparison <- refine_comparison(problem, comparison, function(comparison) {
    verdict <- judge_maxima(comparison, null, control)
    if (last || verdict$agreed) verdict$sampling / (0.85 * verdict$allowed) else 0
  }, 6 * steps, max_steps, needed = 1:4)
  verdict <- judge_maxima(comparison, null, control)
  error <- if (all(comparison$reached[1:4])) sqrt(verdict$sampling^2 + verdict$search^2) else Inf
  list(
    statistic = verdict$statistic, mc_error = error, search_error = verdict$search,
    settled = verdict$agreed && is.finite(error), allowed_error = verdict$allowed,
    maxima = lapply(verdict$top, function(k) maxima[, k]),
    peaks = Map(cbind, searches[[1]]$peaks, searches[[2]]$peaks), steps = comparison$steps
  )
}

# The first four anchors are the two null maxima and then the two others, and `null` lists those
# that meet the null hypothesis. The search's error is half of how far the two statistics differ.
judge_maxima <- function(comparison, null, control) {
  values <- comparison$values[1:4]
  top <- c(null = null[which.max(values[null])], alternative = which.max(values))
  # The rival's error counts even when the null wins, as it might not with more samples.
  rival <- 2L + which.max(values[3:4])
  gaps <- function(x) c(x[1] - x[2], x[3] - x[4])
  statistic <- 2 * (values[top[2]] - values[top[1]])
  allowed <- allowed_error(control, statistic)
  search <- sqrt(sum(gaps(values)^2))
  noise <- sqrt(sum(comparison_error(comparison, gaps)^2))
  list(
    top = top, statistic = statistic, allowed = allowed, search = search,
    agreed = search < 0.6 * allowed + 1.5 * noise,
    sampling = comparison_error(comparison, function(x) 2 * (x[rival] - x[top[1]]))
  )
}

# Each search knows its own points best, and errs low at the other's.
best_z <- function(problem, searches, points) {
  guesses <- lapply(searches, guess_z, problem = problem, points = points)
  shift <- apply(guesses[[1]] - guesses[[2]], 2, stats::median)
  pmax(guesses[[1]], guesses[[2]] + rep(shift, each = ncol(points)))
}
