# Progress, and what an interrupted call leaves behind.
#
# The `work` of one call by the user passes through stages, of which the innermost is shown. They
# share one clock, so that many short ones are no more silent than a long one.

# How long, in seconds, progress waits to be shown again, and results to be saved.
report_interval <- 2

clock_seconds <- function() unclass(Sys.time())

# Begins a stage that lasts until `frame` returns, and gives an environment in which to set how many
# of `total` are `done`, or a `status`: a string, or a function that gives one. A stage within a
# task, or with no label, is not shown.
local_progress <- function(label, total = NA, frame = parent.frame()) {
  stage <- list2env(list(label = label, total = total, done = 0L, status = ""), parent = emptyenv())
  if (!is.null(label) && !isTRUE(task_state$active)) {
    work <- current_work()
    defer(frame, end_stage, work, stage, work$stage)
    work$stage <- stage
  }
  stage
}

# Has `frame` evaluate `fun(...)` as it returns, before whatever else it was to do then.
defer <- function(frame, fun, ...) {
  do.call(on.exit, list(as.call(list(fun, ...)), add = TRUE, after = FALSE), envir = frame)
}

end_stage <- function(work, stage, outer) {
  if (!is.null(stage$bar)) cli::cli_progress_done(stage$bar)
  work$stage <- outer
}

# The work of the outermost call into the package.
current_work <- function() {
  home <- topenv()
  for (frame in sys.frames()) if (identical(parent.env(frame), home)) break
  if (!identical(task_state$work$frame, frame)) {
    now <- clock_seconds()
    due <- now + getOption("cli.progress_show_after", report_interval)
    work <- list(frame = frame, began = now, due = due, resumed = FALSE)
    task_state$work <- list2env(work, parent = emptyenv())
    defer(frame, end_work, quote(returnValue(quote(.cut_short))))
  }
  task_state$work
}

# A call that is cut short leaves the `records` of its tasks, until one that uses them is complete.
end_work <- function(value) {
  work <- task_state$work
  task_state$work <- NULL
  if (identical(value, quote(.cut_short))) {
    # A second attempt may not have come as far as the first.
    if (length(work$records)) task_state$left <- c(work$records, if (work$resumed) task_state$left)
  } else if (work$resumed) {
    task_state$left <- NULL
  }
}

# Shows the stage if that is due. Long loops call it, and so does the core while it runs.
heartbeat <- function() {
  work <- task_state$work
  stage <- work$stage
  if (is.null(stage) || clock_seconds() < work$due) {
    return()
  }
  # A log takes a line each time, where a terminal writes over the last.
  work$due <- clock_seconds() + report_interval * if (cli::is_dynamic_tty()) 0.25 else 0.75
  count <- if (!is.na(stage$total)) "{cli::pb_bar} {cli::pb_current}/{cli::pb_total} "
  stage$bar <- stage$bar %||% cli::cli_progress_bar(
    stage$label,
    total = stage$total, format = paste0("{cli::pb_name}", count, "{cli::pb_status}"),
    current = FALSE, auto_terminate = FALSE, .auto_close = FALSE
  )
  status <- if (is.function(stage$status)) stage$status() else stage$status
  status <- sprintf("%s[%.0f s]", status, clock_seconds() - work$began)
  cli::cli_progress_update(set = stage$done, status = status, id = stage$bar, force = TRUE)
}
