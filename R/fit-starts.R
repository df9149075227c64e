# The search from many starts.

# Where random starts fall, in scaled units. The extremes are rarely right, and slow to solve.
plausible_ranges <- rbind(
  size = c(0.1, 10), time = c(0.01, 1), rate = c(0.02, 4), proportion = c(0.05, 0.95),
  selection = c(-20, 2), dominance = c(0.1, 0.9), misid = c(0.002, 0.05)
)

# The best of the searches from `first`, a list of values, and from random starts. `starts` is
# their number in all, or NULL to go on until enough agree. They run on any `coarse` objective,
# which has the same parameters and cheaper terms.
maximize <- function(objective, first, starts, control, call = caller_env(), coarse = NULL) {
  space <- search_space(objective)
  if (!length(space$names)) starts <- 1L
  if (isTRUE(starts == 1)) {
    best <- check_summit(climb(objective, first[[1L]], control, space), objective, call)
    return(c(best, list(optima = best$log_likelihood, ends = cbind(best$values), agreed = 1L)))
  }
  rough <- rough_control(control)
  explored <- if (is.null(coarse)) {
    explore(objective, space, first, starts, rough, call)
  } else {
    found <- explore(coarse, space, first, starts, coarse_control(control), call)
    promote(found, coarse, objective, space, rough, call)
  }
  best <- climb(objective, explored$ends[, which.max(explored$optima)], control, space)
  c(check_summit(best, objective, call), explored)
}

# Predictions can be so far from the data that a likelihood overflows, or a scale leaves its bounds.
check_summit <- function(best, objective, call) {
  scales <- objective$parameters$role == "theta" & objective$parameters$name %in% objective$free
  inside <- best$values >= objective$parameters$lower & best$values <= objective$parameters$upper
  if (!isTRUE(best$log_likelihood > -1e100 && all(inside[scales]))) {
    abort(c(
      "The model's expectations are too far from the data for a likelihood to be computed.",
      i = "Check its scale, and any {.arg theta} that was given."
    ), "start", call)
  }
  best
}

# Each start's log-likelihood as `optima` and its values as `ends`, and how many `agreed`.
explore <- function(objective, space, first, starts, control, call) {
  run <- function(values) {
    values <- values %||% random_start(objective, space, first[[1L]], control$tolerance)
    climb(objective, values, control, space)[c("values", "log_likelihood")]
  }
  most <- starts %||% control$max_starts
  runs <- list()
  agreed <- 0L
  while (agreed < control$agreement && length(runs) < most) {
    count <- starts %||% min(control$min_starts, most - length(runs))
    # Past the end of `first`, the entries are NULL.
    runs <- c(runs, map_tasks(
      first[length(runs) + seq_len(count)], run,
      label = "Fitting from starts", checkpoint = control$checkpoint, call = call
    ))
    optima <- vapply(runs, `[[`, 0, "log_likelihood")
    agreed <- sum(optima >= max(optima) - agreement_margin(objective, max(optima), control))
  }
  list(optima = optima, ends = do.call(cbind, lapply(runs, `[[`, "values")), agreed = agreed)
}

# What explore() found on `coarse`, for `objective`. Each maximum with up to twice the best one's
# misfit is polished, from whichever of its starts does best on the whole data. Its other starts
# share its fate, and the rest stay where they are.
promote <- function(explored, coarse, objective, space, control, call) {
  small <- explored$optima
  waiting <- is.finite(small) & max(small) - small <= 5 + saturated(coarse) - max(small)
  ends <- explored$ends
  optima <- reached <- values_at(objective, ends, coarse_control(control)$tolerance)
  while (any(waiting)) {
    i <- which(waiting)[which.max(optima[waiting])]
    run <- map_tasks(
      list(ends[, i]), polish, without_replicates(objective), space, control, max(optima),
      label = "Fitting the whole data", checkpoint = control$checkpoint, call = call
    )[[1L]]
    alike <- waiting & abs(small - small[i]) <= stopping_margin(coarse_control(control))
    ends[, i] <- run$values
    optima[i] <- reached[alike] <- run$log_likelihood
    waiting[alike] <- FALSE
  }
  agreed <- sum(reached >= max(optima) - agreement_margin(objective, max(optima), control))
  list(optima = optima, ends = ends, agreed = agreed)
}

# The maximum from `values`, unless a few steps show that it lies far below the `best` so far.
polish <- function(values, objective, space, control, best) {
  loose <- coarse_control(control)
  run <- climb(objective, values, replace(loose, "iterations", 3L), space)
  if (run$log_likelihood + 3 * run$gain + 5 > best) {
    if (run$gain >= loose$precision) run <- climb(objective, run$values, loose, space)
    if (run$log_likelihood > best - 5) {
      run <- climb(objective, revive(run, objective, space, loose)$values, control, space)
    }
  }
  run[c("values", "log_likelihood")]
}

# An epoch that small samples cannot see may have shrunk to nothing, and with it the slope of its
# size. So a `run` is tried again with what the data barely feel put back at its start.
revive <- function(run, objective, space, control) {
  idle <- space$rows[diag(run$information) < 0.1 & space$logged]
  if (!length(idle)) {
    return(run)
  }
  start <- replace(run$values, idle, objective$parameters$start[idle])
  again <- climb(objective, start, control, space)
  if (again$log_likelihood > run$log_likelihood) again else run
}

# Starts and replicates are compared, not reported, so they can stop sooner.
rough_control <- function(control) {
  control$precision <- max(control$precision, 1e-3)
  control
}

# Starts on a coarse objective need only find their hill.
coarse_control <- function(control) {
  for (field in c("precision", "tolerance")) control[[field]] <- max(control[[field]], 0.01)
  control
}

# Two log-likelihoods agree if the searches' precision and the solver's error can explain the gap.
# That error is at most the tolerance times the sum of the residuals' sizes, and mostly far less.
agreement_margin <- function(objective, best, control) {
  misfit <- sqrt(data_size(objective) * 2 * max(saturated(objective) - best, 0))
  stopping_margin(control) + 0.05 * control$tolerance * misfit
}

is_clear_gain <- function(gain, fit) {
  gain > 0.1 + agreement_margin(fit$objective, fit$log_likelihood, fit$control)
}

stopping_margin <- function(control) 0.02 + 10 * control$precision

# A possible history drawn from the plausible ranges, or from around `centre` where there are none.
# Draws close in on `centre` for as long as they are impossible. Those that are not
# `movable` stay there, and then the others do not close in.
random_start <- function(objective, space, centre, tolerance, movable = NULL) {
  table <- objective$parameters
  role <- table$role[space$rows]
  middle <- to_search(space, centre[space$rows])
  ranges <- objective$plausible %||% plausible_ranges
  ends <- ranges[match(role, rownames(ranges)), , drop = FALSE]
  ends <- to_search(space, ends * table$unit[space$rows])
  low <- pmax.int(pmin.int(ends[, 1L], middle - 0.5), space$lower)
  high <- pmin.int(pmax.int(ends[, 2L], middle + 0.5), space$upper)
  low[is.na(low)] <- pmax.int(middle - 2, space$lower)[is.na(low)]
  high[is.na(high)] <- pmin.int(middle + 2, space$upper)[is.na(high)]
  closing <- if (is.null(movable)) ifelse(role %in% c("size", "rate"), 0.97, 0.85) else 1
  movable <- movable %||% rep(TRUE, length(role))
  for (attempt in 0:99) {
    spread <- closing^attempt
    z <- middle + movable * spread * (low + (high - low) * stats::runif(length(low)) - middle)
    z <- make_feasible(space, z, movable)
    if (is.finite(value_at(objective, space, z, max(tolerance, 1e-2)))) {
      return(whole_values(objective, space, z))
    }
  }
  centre
}

# The objective's start. Defaults give way if they make an impossible point with the user's values.
first_start <- function(objective, control, call) {
  space <- search_space(objective)
  z <- to_search(space, objective$values[space$rows])
  open <- !space$names %in% objective$chosen
  if (any(open)) z <- make_feasible(space, z, open)
  values <- whole_values(objective, space, z)
  means <- means_at(objective, space, z, max(control$tolerance, 1e-2), NULL)
  if (!anyNA(unlist(means))) {
    return(values)
  }
  drawn <- if (any(open)) random_start(objective, space, values, 1e-2, open) else values
  if (identical(drawn, values)) {
    cause <- c(stats::na.omit(unlist(lapply(means, attr, "problems"))), "It has no value.") # nolint
    abort(c(
      "The model is not a possible history at its start.",
      x = "{cause[1]}", i = "Change {.arg start} or {.arg fixed}."
    ), "start", call)
  }
  drawn
}
