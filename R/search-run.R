# The search over models.
#
# A candidate is an `outline` at its maximum, with its `log_likelihood` and its `count` of free
# parameters. The best few are alive. Each in turn has all its moves ranked by a score test, and the
# most promising fitted. The search ends when all that are alive have had their turn.
#
# A `search` has the `fit` that lends its data and settings, the `moves`, the `width` that is kept
# alive, the number of moves to `try` for each, the `restarts` that each gets, the `deadline`, and
# any parameters that are `held`. Twice the log-likelihood is divided by its `inflation`, up to
# any `ceiling`, and each parameter then costs its `price`. One that `only_grows` keeps each model
# within the next.
model_search <- function(fit, moves, width, try, restarts, deadline = Inf, held = NULL,
                         price = NULL, call = caller_env()) {
  fit$objective <- NULL
  list(
    fit = fit, moves = moves, width = width, try = try, restarts = restarts, deadline = deadline,
    held = held, price = price, inflation = 1, call = call
  )
}

# `fit`, open but not solved, with the outline's `model` in place of its own.
outline_fit <- function(fit, outline, model = outline_model(outline), held = NULL, call = NULL) {
  fit$model <- fit$arguments$model <- model
  fit$arguments["start"] <- list(NULL)
  fit$arguments <- for_model(fit$arguments, model, is_ld_fit(fit))
  fit$objective <- hold(fit_objective(fit, call), held)
  fit$objective$values <- outline_start(fit$objective, outline)
  fit
}

outline_start <- function(objective, outline) {
  shared <- intersect(objective$free, names(outline$values))
  replace(objective$values, shared, outline$values[shared])
}

# A chance gain of 7 comes once in 120 moves of one parameter, and a model has a few dozen.
least_price <- 7

# The search with its inflation, and unless that is set its `charge` for a parameter, measured at
# the `leader`.
calibrate_search <- function(search, leader) {
  objective <- outline_fit(search$fit, leader$outline, leader$model, search$held)$objective
  inflation <- score_inflation(objective, search$fit$control$tolerance)
  search$inflation <- min(inflation, search$ceiling)
  search$charge <- search$price %||% max(log(data_size(objective) / search$inflation), least_price)
  search
}

criteria <- function(search, candidates, field = "log_likelihood") {
  search$charge * field_of(candidates, "count") - 2 * field_of(candidates, field) / search$inflation
}

# map_tasks() for `fun(x, fit, held, control, ...)`. Candidates are compared and not reported, so
# their searches stop early.
search_tasks <- function(search, x, fun, ..., label) {
  control <- search$fit$control
  control$precision <- max(control$precision, 0.01 * search$inflation)
  fit <- search$fit
  fit["bootstraps"] <- list(NULL)
  map_tasks(
    x, fun, fit, search$held, control, ...,
    label = label, checkpoint = control$checkpoint, call = search$call
  )
}

# `run` is from climb(), or else the open `fit` has its maximum.
as_candidate <- function(outline, fit, run = c(fit[c("values", "log_likelihood")], gain = 0)) {
  outline$values[names(run$values)] <- run$values
  outline$recent <- fit$objective$recent
  outline$taken <- union(outline$taken, setdiff(names(run$values), fit$model$parameters$name))
  list(
    outline = outline, model = fit$model, log_likelihood = run$log_likelihood,
    promise = run$log_likelihood + run$gain, count = length(fit$objective$free)
  )
}

# The best of one form's `starts` by the score test, which is what one scoring step would gain. A
# move that cannot start as high as its `parent` takes two steps first.
screen_move <- function(starts, fit, held, control, parent) {
  fit <- outline_fit(fit, starts[[1L]], held = held)
  space <- search_space(fit$objective)
  steps <- function(values, count) {
    climb(fit$objective, values, replace(control, "iterations", count), space)
  }
  runs <- lapply(starts, \(outline) steps(outline_start(fit$objective, outline), 0L))
  run <- runs[[which.max(field_of(runs, "log_likelihood") + field_of(runs, "gain"))]]
  if (run$log_likelihood < parent - 100 * control$precision) run <- steps(run$values, 2L)
  as_candidate(starts[[1L]], fit, run)
}

# The candidate after at most so many `iterations` from its values, or from random ones.
fit_candidate <- function(candidate, fit, held, control, iterations) {
  outline <- candidate$outline
  fit <- outline_fit(fit, outline, candidate$model %||% outline_model(outline), held)
  space <- search_space(fit$objective)
  values <- fit$objective$values
  if (isTRUE(candidate$random)) {
    values <- random_start(fit$objective, space, values, control$tolerance)
  }
  control$iterations <- min(control$iterations, iterations)
  as_candidate(outline, fit, climb(fit$objective, values, control, space))
}

# The `pool` of candidates by form, with the `fitted` ones that are new or better. One that has had
# its turn gets another only if it has moved to another maximum.
add_candidates <- function(search, pool, fitted) {
  for (candidate in fitted) {
    old <- pool[[candidate$outline$key]]
    gain <- candidate$log_likelihood - (old$log_likelihood %||% -Inf)
    if (isTRUE(gain > 0)) {
      candidate$done <- isTRUE(old$done) && gain < 2 * search$inflation
      pool[[candidate$outline$key]] <- candidate
    }
  }
  pool
}

# The pool with `candidates` fitted from their values and from so many `restarts`.
refit_candidates <- function(search, pool, candidates, restarts, label) {
  random <- rep(lapply(candidates, replace, "random", TRUE), restarts)
  fitted <- search_tasks(search, unname(c(candidates, random)), fit_candidate, 40L, label = label)
  add_candidates(search, pool, fitted)
}

# The pool after the candidate with this `key` has had its turn.
take_turn <- function(search, pool, key) {
  label <- paste("Searching, with", length(pool), "histories fitted")
  unfinished <- pool[[key]]$promise - pool[[key]]$log_likelihood > 0.01 * search$inflation
  if (unfinished || search$restarts > 0L) {
    pool <- refit_candidates(search, pool, pool[key], search$restarts, label)
  }
  pool[[key]]$done <- TRUE
  parent <- pool[[key]]
  moves <- neighbours(parent$outline, search$moves)
  if (isTRUE(search$only_grows)) {
    count <- \(outline) length(unique(outline_uses(outline)))
    moves <- Filter(\(starts) count(starts[[1L]]) > count(parent$outline), moves)
  }
  moves <- moves[!vapply(pool[names(moves)], \(known) isTRUE(known$done), NA)]
  if (!length(moves)) {
    return(pool)
  }
  screened <- search_tasks(search, moves, screen_move, parent$log_likelihood, label = label)
  known <- vapply(pool[names(moves)], \(known) known$log_likelihood %||% -Inf, 0)
  screened <- screened[field_of(screened, "promise") > known + search$inflation]
  ranked <- screened[order(criteria(search, screened, "promise"))]
  # A score understates what a move gains, so those that add parameters have places of their own.
  grows <- field_of(ranked, "count") > parent$count
  chosen <- ifelse(grows, cumsum(grows) <= search$try, cumsum(!grows) <= search$try / 2)
  fitted <- search_tasks(search, ranked[chosen], fit_candidate, 25L, label = label)
  add_candidates(search, pool, fitted)
}

# The best of a sorted `pool`. Gene flow and changes of size can each hide the other, so the best
# with gene flow and the best without both live, unless they have outgrown the leader.
living_candidates <- function(pool, width) {
  first_of_kind <- !duplicated(vapply(pool, \(candidate) has_gene_flow(candidate$outline), NA))
  pool[seq_along(pool) <= width | first_of_kind & field_of(pool, "count") <= pool[[1L]]$count]
}

# The search with its `pool`, best first, and whether it `finished` before its deadline.
# `enough(search, before, after)`, given the leader's log-likelihood around a turn, may end it.
run_search <- function(search, pool, enough = \(...) FALSE) {
  search <- calibrate_search(search, pool[[which.max(field_of(pool, "log_likelihood"))]])
  alive <- character()
  before <- -Inf
  repeat {
    pool <- pool[order(criteria(search, pool))]
    if (!length(alive)) {
      search <- calibrate_search(search, pool[[1L]])
      pool <- pool[order(criteria(search, pool))]
      alive <- names(Filter(\(candidate) !candidate$done, living_candidates(pool, search$width)))
    }
    search$finished <- !length(alive) || enough(search, before, pool[[1L]]$log_likelihood)
    if (search$finished || clock_seconds() > search$deadline) break
    before <- pool[[1L]]$log_likelihood
    pool <- take_turn(search, pool, alive[1L])
    alive <- alive[-1L]
  }
  search$pool <- pool
  search
}
