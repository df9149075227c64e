# The search from many starts.

# Where random starts fall, in scaled units. The extremes are rarely right, and slow to solve.
plausible_ranges <- rbind(
  size = c(0.1, 10), time = c(0.01, 1), rate = c(0.02, 4), proportion = c(0.05, 0.95),
  selection = c(-20, 2), dominance = c(0.1, 0.9), misid = c(0.002, 0.05)
)

# The best of the searches from `first`, a list of values, and from random starts. `starts` is
# their number in all, or NULL to go on until enough agree.
maximize <- function(problem, first, starts, control, call = caller_env()) {
  space <- search_space(problem)
  if (!length(space$names)) starts <- 1L
  if (isTRUE(starts == 1)) {
    best <- watched_climb(problem, first[[1L]], control, space)
    return(c(best, list(optima = best$log_likelihood, ends = cbind(best$values), agreed = 1L)))
  }
  explored <- explore(problem, space, first, starts, rough_control(control), call)
  c(watched_climb(problem, explored$ends[, which.max(explored$optima)], control, space), explored)
}

# Each start's log-likelihood as `optima` and its values as `ends`, and how many `agreed`.
explore <- function(problem, space, first, starts, control, call) {
  run <- function(values) {
    values <- values %||% random_start(problem, space, first[[1L]], control$tolerance)
    climb(problem, values, control, space)[c("values", "log_likelihood")]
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
    agreed <- sum(optima >= max(optima) - agreement_margin(problem, max(optima), control))
  }
  list(optima = optima, ends = vapply(runs, `[[`, first[[1L]], "values"), agreed = agreed)
}

# climb(), with a progress line once it has taken a while.
watched_climb <- function(problem, values, control, space) {
  here <- environment()
  due <- if (isTRUE(task_state$active)) Inf else clock_seconds() + report_interval
  bar <- NULL
  report <- function(log_likelihood) {
    if (clock_seconds() < due) {
      return()
    }
    bar <<- bar %||% cli::cli_progress_bar("Fitting", .envir = here)
    status <- sprintf("log-likelihood %.2f", log_likelihood)
    cli::cli_progress_update(id = bar, status = status, force = interactive(), .envir = here)
  }
  climb(problem, values, control, space, report = report)
}

# Starts and replicates are compared, not reported, so they can stop sooner.
rough_control <- function(control) {
  control$precision <- max(control$precision, 1e-3)
  control
}

# Two log-likelihoods agree if the searches' precision and the solver's error can explain the gap.
# That error is at most the tolerance times the sum of the residuals' sizes, and mostly far less.
agreement_margin <- function(problem, best, control) {
  misfit <- sqrt(sum(problem$counts) * 2 * max(saturated(problem) - best, 0))
  0.02 + 10 * control$precision + 0.05 * control$tolerance * misfit
}

# The log-likelihood of a perfect fit.
saturated <- function(problem) {
  cpp_likelihoods(problem$counts, cbind(problem$counts), FALSE)[1L] - problem$constant
}

# A possible history drawn from the plausible ranges, or from around `centre` where there are none.
# Draws close in on `centre` for as long as they are impossible. `kept` names what stays there.
random_start <- function(problem, space, centre, tolerance, kept = character()) {
  table <- unclass(problem$parameters)
  role <- table$role[space$rows]
  middle <- to_search(space, centre[space$rows])
  ends <- plausible_ranges[match(role, rownames(plausible_ranges)), , drop = FALSE]
  ends <- to_search(space, ends * table$unit[space$rows])
  low <- pmax.int(pmin.int(ends[, 1L], middle - 0.5), space$lower)
  high <- pmin.int(pmax.int(ends[, 2L], middle + 0.5), space$upper)
  low[is.na(low)] <- pmax.int(middle - 2, space$lower)[is.na(low)]
  high[is.na(high)] <- pmin.int(middle + 2, space$upper)[is.na(high)]
  movable <- !space$names %in% kept
  for (attempt in 0:99) {
    spread <- if (length(kept)) 1 else ifelse(role %in% c("size", "rate"), 0.97, 0.85)^attempt
    z <- middle + movable * spread * (low + (high - low) * stats::runif(length(low)) - middle)
    z <- make_feasible(space, z, movable)
    if (is.finite(value_at(problem, space, z, max(tolerance, 1e-2))$value)) {
      return(whole_values(problem, space, z))
    }
  }
  centre
}

# The problem's start. Defaults give way if they make an impossible history with the user's values.
first_start <- function(problem, control, call) {
  space <- search_space(problem)
  z <- to_search(space, problem$values[space$rows])
  open <- !space$names %in% problem$chosen
  if (any(open)) z <- make_feasible(space, z, open)
  values <- whole_values(problem, space, z)
  means <- means_at(problem, space, z, max(control$tolerance, 1e-2), NULL)
  if (!anyNA(means)) {
    return(values)
  }
  drawn <- values
  if (any(open)) drawn <- random_start(problem, space, values, 1e-2, c("", problem$chosen))
  if (identical(drawn, values)) {
    cause <- c(stats::na.omit(attr(means, "problems")), "It gives no spectrum.") # nolint
    abort(c(
      "The model is not a possible history at its start.",
      x = "{cause[1]}", i = "Change {.arg start} or {.arg fixed}."
    ), "start", call)
  }
  drawn
}
