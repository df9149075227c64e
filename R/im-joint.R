# The joint likelihood-ratio statistic. Two searches run apart, and their maxima are then compared
# on fresh genealogies, since a maximum is overrated by the samples that found it.

# `draws` are near the posterior, and `zero` flags the rates that the null hypothesis holds at 0. If
# a cloud is to be weighed too, the result has that `cloud`, and is NULL as soon as none fits.
joint_statistic <- function(problem, draws, zero, control, weighing = FALSE) {
  im_progress("searching for the maxima", 0, expected_joint_steps(problem, control))
  searches <- new_searches(problem, draws, zero)
  # A posterior that suits a cloud leaves little to search, and the less the more loci there are.
  rounds <- 4L - weighing
  share <- ifelse(weighing, (12 / length(problem$genealogies))^2, 1)
  steps <- first_round_steps(problem, control, share)
  used <- 0
  cloud <- NULL
  left <- function() min(control$max_steps - used, steps_in_time())
  repeat {
    done <- length(searches[[1]]$rounds)
    searches <- run_searches(problem, searches, control, rounds, steps)
    used <- used + 2 * steps * (length(searches[[1]]$rounds) - done)
    last <- any(left() < 16 * steps, length(searches[[1]]$rounds) >= 10L)
    compare <- if (weighing) compare_with_cloud else compare_maxima
    result <- compare(problem, searches, control, steps, left(), last)
    if (is.null(result)) {
      return(NULL)
    }
    cloud <- result$cloud %||% cloud
    weighing <- isTRUE(cloud$excess > 1)
    used <- used + result$steps
    if (any(result$settled, last, left() < 12 * steps)) break
    # Each search goes on from the better maxima too, in case it missed them.
    searches <- lapply(searches, function(search) {
      search$peaks <- Map(cbind, result$maxima, search$peaks, deparse.level = 0)
      search
    })
    steps <- 2 * steps
    rounds <- 2L
  }
  result$steps <- used
  result$cloud <- cloud
  c(result, list(genealogies = searches[[1]]$genealogies))
}

new_searches <- function(problem, draws, zero) {
  null <- pilot_null(problem, zero)
  lapply(1:2, function(i) {
    alternative <- draws_as_points(problem, draws[, 2 * i - 1:0, , drop = FALSE])
    new_search(list(null = null$points[, , i], alternative = alternative), null$genealogies, zero)
  })
}

run_searches <- function(problem, searches, control, rounds, steps) {
  later <- expected_comparison_steps(problem, control)
  im_progress("searching for the maxima", 2 * rounds * steps, later)
  for (round in seq_len(rounds)) {
    searches <- lapply(searches, search_round, problem = problem, steps = steps)
    if (steps_in_time() < 4 * steps) break
  }
  searches
}

first_round_steps <- function(problem, control, share = 1) {
  effort <- share * (default_im_error(length(problem$genealogies)) / control$error)^2
  most <- min(control$max_steps, steps_in_time()) / 16
  ceiling(max(min(40 * length(free_rows(problem))^3 * effort + 1000, most), 200))
}

# A guess, until a comparison shows its error.
expected_comparison_steps <- function(problem, control) 12 * first_round_steps(problem, control)

expected_joint_steps <- function(problem, control) {
  steps <- 8 * first_round_steps(problem, control) + expected_comparison_steps(problem, control)
  min(steps, control$max_steps)
}

# A statistic far beyond any critical value needs fewer digits.
allowed_error <- function(control, statistic) control$error * max(1, statistic / 50)

# Unless this is the `last` comparison, it gives up as soon as the searches plainly disagree.
compare_maxima <- function(problem, searches, control, steps, max_steps, last, cloud = NULL) {
  im_progress("comparing the maxima", expected_comparison_steps(problem, control), 0)
  best <- function(name) vapply(searches, function(x) x$peaks[[name]][, 1], numeric(6))
  maxima <- cbind(best("null"), best("alternative"))
  anchors <- comparison_anchors(problem, maxima, cloud)
  z <- best_z(problem, list(cloud$search %||% searches[[1]], searches[[2]]), anchors$points)
  comparison <- new_comparison(problem, searches[[1]]$genealogies, anchors, z, 1, steps / 2)
  null <- which(meets_null(maxima, searches[[1]]$zero$null))
  review <- function(comparison) {
    comparison$verdict <- judge_maxima(comparison, null, control)
    if (has_unwatched_probes(comparison)) {
      comparison$cloud <- weigh_cloud(problem, cloud, comparison, control)
      if (!isTRUE(comparison$cloud$excess > 1)) comparison$anchors$probes <- cloud$watched
    }
    # Each aim counts by how far it is from being met.
    shares <- function(aim) aim$variances / (sum(aim$variances) + 1e-300) * aim$excess^4
    comparison$variances <- shares(comparison$verdict)
    if (has_unwatched_probes(comparison)) {
      comparison$variances <- comparison$variances + shares(comparison$cloud)
    }
    comparison
  }
  comparison <- refine_comparison(problem, comparison, function(comparison) {
    verdict <- comparison$verdict
    failed <- !is.null(cloud) && is.null(comparison$cloud$excess)
    if (!failed && (last || verdict$agreed)) max(verdict$excess, comparison$cloud$excess) else 0
  }, 6 * steps, max_steps, needed = 1:4, review)
  verdict <- comparison$verdict
  error <- if (all(comparison$reached[1:4])) sqrt(verdict$sampling^2 + verdict$search^2) else Inf
  list(
    statistic = verdict$statistic, mc_error = error, search_error = verdict$search,
    settled = verdict$agreed && is.finite(error), allowed_error = verdict$allowed,
    maxima = lapply(verdict$top, function(k) maxima[, k]),
    peaks = Map(cbind, searches[[1]]$peaks, searches[[2]]$peaks), steps = comparison$steps,
    cloud = comparison$cloud
  )
}

# NULL if no cloud fits.
compare_with_cloud <- function(problem, searches, control, steps, max_steps, last) {
  cloud <- find_cloud(problem, searches[[1]], control, steps)
  if (is.null(cloud)) {
    return(NULL)
  }
  result <- compare_maxima(problem, searches, control, steps, max_steps, last, cloud)
  # Even when time is up, a second cloud is a better hope than chains.
  second <- if (is.null(result$cloud$excess)) redraw_cloud(problem, result$cloud, control)
  if (!is.null(second)) {
    used <- result$steps
    result <- compare_maxima(problem, searches, control, steps, max_steps - used, last, second)
    result$steps <- result$steps + used
  }
  if (!is.null(result$cloud$excess)) result
}

# The four `maxima`, and ways between them. A locus that needs a migrant crosses most easily by way
# of a recent split without migration, which allows almost any tree.
comparison_anchors <- function(problem, maxima, cloud) {
  bridge <- function(i) bridge_points(problem, maxima[, i], maxima[, i + 2L])
  if (is.null(cloud)) {
    return(weighted_anchors(list(maxima, bridge(1L), bridge(2L)), c(0.5, 0.25, 0.25)))
  }
  recent <- maxima[, 1:2] * rbind(matrix(1, 5L, 2L), c(0.6, 0.35))
  anchors <- weighted_anchors(
    list(maxima[, 1:2], maxima[, 3:4], cloud$anchors, recent, bridge(1L)),
    c(0.28, 0.04, 0.42, 0.16, 0.1)
  )
  # To one locus of many these are all close, so none needs neighbours.
  c(anchors, list(
    probes = cbind(cloud$watched, cloud$sample$points), watched = ncol(cloud$watched),
    neighbours = list()
  ))
}

# The first four anchors are the two null maxima and then the two others, and `null` lists those
# that meet the null hypothesis. The search's error is half of how far the two statistics differ.
judge_maxima <- function(comparison, null, control) {
  values <- comparison$values[1:4]
  top <- c(null = null[which.max(values[null])], alternative = which.max(values))
  # The rival's error counts even when the null wins, as it might not with more samples.
  rival <- 2L + which.max(values[3:4])
  contrasts <- function(x) c(x[1] - x[2], x[3] - x[4], 2 * (x[rival] - x[top[1]]))
  variances <- shift_variances(span_shifts(comparison, contrasts))
  statistic <- 2 * (values[top[2]] - values[top[1]])
  allowed <- allowed_error(control, statistic)
  search <- sqrt(sum(contrasts(values)[1:2]^2))
  sampling <- sqrt(sum(variances[3, ]))
  list(
    top = top, statistic = statistic, allowed = allowed, search = search, sampling = sampling,
    agreed = search < 0.6 * allowed + 1.5 * sqrt(sum(variances[1:2, ])), variances = variances[3, ],
    # More sampling cannot mend the search's error, so that is given only so much room.
    excess = sampling / sqrt(max(allowed^2 - search^2, (0.85 * allowed)^2))
  )
}

# Each search knows its own points best, and errs low at the other's.
best_z <- function(problem, searches, points) {
  guesses <- lapply(searches, guess_z, problem = problem, points = points)
  shift <- apply(guesses[[1]] - guesses[[2]], 2, stats::median)
  pmax(guesses[[1]], guesses[[2]] + rep(shift, each = ncol(points)))
}
