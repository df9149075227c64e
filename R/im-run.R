# One call's sampling: how it is shared out, saved and timed. Work is counted in steps at each
# locus.

# `run` is the present call's record, if it has begun one.
im_state <- new.env(parent = emptyenv())

# A run grows by no more than this share at a time, since a checkpoint keeps only whole pieces.
most_growth <- 0.5

# For the same reason, no task has more loci than this. They are still enough for many threads.
most_loci_in_task <- 64L

# Shows progress and keeps time until `frame` returns.
local_im_run <- function(label, time_limit = NULL, frame = parent.frame()) {
  run <- list2env(list(
    began = clock_seconds(), limit = time_limit %||% Inf, doing = "starting", ahead = NA, ends = NA,
    pace = NA, later = 0
  ))
  rlang::local_bindings(run = run, .env = im_state, .frame = frame)
  stage <- local_progress(paste0(label, ":"), frame = frame)
  stage$status <- function() describe_run(run)
}

describe_run <- function(run) {
  left <- min(run$ends - clock_seconds(), seconds_left(run))
  unit <- findInterval(left, c(120, 7200)) + 1L
  estimate <- if (!is.na(left)) {
    count <- signif(ceiling(max(left, 1) / c(1, 60, 3600)[unit]), 2)
    paste(", about", format_count(count), c("s", "min", "h")[unit], "left")
  }
  paste0(run$doing, estimate, " ")
}

# Says what the run is `doing`, and about how many steps of that are `ahead`. `later` are the steps
# of all that follows it.
im_progress <- function(doing = NULL, ahead = NULL, later = NULL) {
  news <- list(doing = doing, ahead = ahead, later = later)
  if (!is.null(im_state$run)) list2env(news[lengths(news) > 0L], im_state$run)
  heartbeat()
}

seconds_left <- function(run = im_state$run) {
  if (is.null(run)) Inf else run$began + run$limit - clock_seconds()
}

# The steps that fit into the time that is left, less `reserve` seconds, with a tenth to spare.
steps_in_time <- function(reserve = 0) {
  left <- seconds_left()
  pace <- im_state$run$pace
  if (is.infinite(left) || is.na(pace)) Inf else 0.9 * (left - reserve) / pace
}

random_seeds <- function(n) floor(stats::runif(n) * 2^26) * 2^26 + floor(stats::runif(n) * 2^26)

# Calls sampler(tasks, settings), which spreads tasks over threads, with a random stream for each of
# `states`. Under a plan, each worker gets a share of them. In all it takes `steps` at each locus.
run_samplers <- function(states, sampler, settings, steps, call = caller_env()) {
  seeds <- random_seeds(length(states))
  tasks <- Map(function(state, seed) list(state = state, seed = seed), states, seeds)
  remote <- !isTRUE(task_state$active) && has_workers()
  workers <- if (remote) min(length(tasks), future::nbrOfWorkers()) else 1L
  shares <- workers * ceiling(length(tasks) / workers / most_loci_in_task)
  run <- im_state$run %||% list(ahead = NA, later = 0, pace = NA)
  began <- clock_seconds()
  run$ends <- began + (max(run$ahead, steps) + run$later) * run$pace
  results <- map_tasks(
    unname(split(tasks, ceiling(seq_along(tasks) * shares / length(tasks)))), timed_sampler,
    sampler = sampler, settings = settings, label = NULL, call = call
  )
  # Work that comes from a checkpoint takes no time now, but still tells the pace.
  seconds <- max(clock_seconds() - began, sum(field_of(results, "seconds", 1)) / workers, 1e-3)
  run$pace <- seconds / max(steps, 1)
  run$ahead <- run$ahead - steps
  unlist(lapply(results, `[[`, "results"), recursive = FALSE)
}

timed_sampler <- function(tasks, sampler, settings) {
  began <- clock_seconds()
  list(results = sampler(tasks, settings), seconds = clock_seconds() - began)
}
