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
    best <- watched_climb(objective, first[[1L]], control, space)
    return(c(best, list(optima = best$log_likelihood, ends = cbind(best$values), agreed = 1L)))
  }
  rough <- rough_control(control)
  explored <- explore(coarse %||% objective, space, first, starts, rough, call)
  if (!is.null(coarse)) explored <- promote(explored, coarse, objective, space, rough, call)
  c(watched_climb(objective, explored$ends[, which.max(explored$optima)], control, space), explored)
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

# What explore() found on `coarse`, for `objective`. Starts that agreed there are one maximum, and
# share its fate. Each maximum with up to twice the best one's misfit is taken a few steps further,
# and then all the way unless it is too far behind to win. The rest stay where they are.
promote <- function(explored, coarse, objective, space, control, call) {
  best <- max(explored$optima)
  margin <- agreement_margin(coarse, best, control)
  order <- order(explored$optima, decreasing = TRUE)
  group <- integer(length(order))
  group[order] <- cumsum(c(TRUE, !(-diff(explored$optima[order]) <= margin) %in% TRUE))
  hopeful <- best - explored$optima <= 5 + saturated(coarse) - best
  optima <- values_at(objective, explored$ends, control$tolerance)
  leads <- order(optima, decreasing = TRUE)
  leads <- leads[hopeful[leads] & !duplicated(group[leads])]
  ends <- explored$ends
  reached <- optima
  for (i in leads) {
    run <- map_tasks(
      list(ends[, i]), polish, without_replicates(objective), space, control, max(optima),
      label = "Fitting the whole data", checkpoint = control$checkpoint, call = call
    )[[1L]]
    ends[, i] <- run$values
    optima[i] <- reached[group == group[i]] <- run$log_likelihood
  }
  agreed <- sum(reached >= max(optima) - agreement_margin(objective, max(optima), control))
  list(optima = optima, ends = ends, agreed = agreed)
}

# The maximum from `values`, unless a few steps show that it lies far below the `best` so far.
polish <- function(values, objective, space, control, best) {
  run <- climb(objective, values, replace(control, "iterations", 3L), space)
  if (run$gain >= control$precision && run$log_likelihood + 3 * run$gain + 5 > best) {
    run <- climb(objective, run$values, control, space)
  }
  run[c("values", "log_likelihood")]
}

# climb(), with a progress line once it has taken a while.
watched_climb <- function(objective, values, control, space) {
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
  climb(objective, values, control, space, report = report)
}

# Starts and replicates are compared, not reported, so they can stop sooner.
rough_control <- function(control) {
  control$precision <- max(control$precision, 1e-3)
  control
}

# Two log-likelihoods agree if the searches' precision and the solver's error can explain the gap.
# That error is at most the tolerance times the sum of the residuals' sizes, and mostly far less.
agreement_margin <- function(objective, best, control) {
  misfit <- sqrt(data_size(objective) * 2 * max(saturated(objective) - best, 0))
  0.02 + 10 * control$precision + 0.05 * control$tolerance * misfit
}

# A possible history drawn from the plausible ranges, or from around `centre` where there are none.
# Draws close in on `centre` for as long as they are impossible. `kept` names what stays there.
random_start <- function(objective, space, centre, tolerance, kept = character()) {
  table <- objective$parameters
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
    if (is.finite(value_at(objective, space, z, max(tolerance, 1e-2))$value)) {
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
  if (!any(impossible(means))) {
    return(values)
  }
  drawn <- values
  if (any(open)) drawn <- random_start(objective, space, values, 1e-2, c("", objective$chosen))
  if (identical(drawn, values)) {
    cause <- c(stats::na.omit(unlist(lapply(means, attr, "problems"))), "It has no value.") # nolint
    abort(c(
      "The model is not a possible history at its start.",
      x = "{cause[1]}", i = "Change {.arg start} or {.arg fixed}."
    ), "start", call)
  }
  drawn
}
