#' Threads, clusters and checkpoints
#'
#' Long calls use every core of one machine with no set-up, and can use a cluster through the
#' \pkg{future} package. After the same [set.seed()], results are the same under any plan and with
#' any number of threads.
#'
#' @section Threads:
#' `RcppParallel::setThreadOptions(numThreads = 4)`, or the environment variable
#' `RCPP_PARALLEL_NUM_THREADS`, limits the threads.
#'
#' @section Clusters:
#' Starts, refits, profiles, bootstraps and loci follow `future::plan()`. Sending work out takes
#' tenths of a second, so a plan pays only for calls that take several seconds. Workers on this
#' machine share its threads. A worker elsewhere uses the cores that its scheduler gave it, or else
#' one, and needs the same version of demefit.
#'
#' ```r
#' future::plan(future::multisession, workers = 8)
#' future::plan(future::cluster, workers = c("node1", "node2"))
#' future::plan(
#'   future.batchtools::batchtools_slurm,
#'   workers = 20, template = "slurm.tmpl", resources = list(ncpus = 8, walltime = 3600)
#' )
#' ```
#'
#' @section Progress and interruptions:
#' A long call reports its progress every few seconds, as messages, unless
#' `options(cli.progress_show_after = Inf)`. If a summary or any other intervals are interrupted,
#' the same call goes on from what was finished. The session keeps that for the last such call only.
#'
#' @section Checkpoints:
#' With `options(demefit.checkpoint = "folder")`, finished work is saved in that folder every few
#' seconds, and when a call fails or is interrupted. To resume, in any session, make the same call.
#' Starts and replicates need the same [set.seed()] too, and profiles do not. Work is taken from the
#' folder only if its data, settings, any seed and version of demefit all match, so any number of
#' analyses can share one. Delete it when you are done.
#'
#' If a worker dies, the error has class `demefit_error_worker`. It holds the finished results as
#' `results`, and names a checkpoint from which to resume. If none was asked for, they are saved
#' under `tools::R_user_dir("demefit", "cache")`, which outlasts the session. They stay there until
#' you delete them.
#'
#' @examples
#' old <- options(demefit.checkpoint = file.path(tempdir(), "checkpoint"))
#' options(old)
#' @name demefit-parallel
NULL

# `active` is TRUE while a task runs, so that the jobs which it starts stay plain and serial. For
# `work` and `left`, see utils-progress.R.
task_state <- new.env(parent = emptyenv())

# lapply(x, fun, ...) under the user's plan, with a stream for each task if they are `random`. `fun`
# must have no side effects. `label` names the progress bar, and `checkpoint` is a folder.
map_tasks <- function(x, fun, ..., label = "Working", checkpoint = NULL, random = TRUE,
                      call = caller_env()) {
  # Arguments may draw random numbers, so they are evaluated before the streams are made.
  job <- list(x = as.list(x), fun = fun, arguments = list(...))
  if (random) job$streams <- random_streams(length(x))
  if (isTRUE(task_state$active)) {
    return(stats::setNames(run_tasks(job), names(x)))
  }
  stage <- local_progress(label, length(x))
  record <- new_task_record(job, stage, checkpoint %||% getOption("demefit.checkpoint"), call)
  on.exit(save_checkpoint(record), add = TRUE)
  waiting <- which(!record$done)
  if (has_workers()) {
    run_on_workers(job, waiting, record, call)
  } else {
    run_tasks(select_tasks(job, waiting), function(i, result) {
      record_tasks(record, waiting[i], result)
    })
  }
  record$results
}

# One value of .Random.seed for each task. The caller's generator moves on by six draws.
random_streams <- function(n) {
  lecuyer <- 10407L
  stream <- c(lecuyer, as.integer(ceiling(stats::runif(6) * .Machine$integer.max)))
  lapply(seq_len(n), function(i) stream <<- parallel::nextRNGStream(stream))
}

select_tasks <- function(job, indices) {
  job$x <- job$x[indices]
  job$streams <- job$streams[indices]
  job
}

# Runs a job in this process, and calls `finished(i, list(result))` after each task.
run_tasks <- function(job, finished = function(i, result) NULL) {
  global <- globalenv()
  seed <- global$.Random.seed
  active <- task_state$active
  on.exit({
    rlang::env_bind(global, .Random.seed = seed %||% rlang::zap())
    task_state$active <- active
  })
  task_state$active <- TRUE
  run <- function(...) {
    lapply(seq_along(job$x), function(i) {
      if (!is.null(job$streams)) global$.Random.seed <- job$streams[[i]]
      result <- job$fun(job$x[[i]], ...)
      finished(i, list(result))
      result
    })
  }
  do.call(run, job$arguments, quote = TRUE)
}

has_workers <- function() {
  # A plan can also be set by an option or a variable, which future reads when it loads.
  preset <- !is.null(getOption("future.plan")) || nzchar(Sys.getenv("R_FUTURE_PLAN"))
  available <- isNamespaceLoaded("future") || (preset && rlang::is_installed("future"))
  available && !inherits(future::plan(), "sequential")
}

run_on_workers <- function(job, waiting, record, call) {
  workers <- min(future::nbrOfWorkers(), length(waiting))
  # Several batches for each worker even out the load; more of them lose less in a crash.
  count <- workers * if (is.null(record$folder)) 4 else 16
  batches <- split(waiting, ceiling(seq_along(waiting) * count / length(waiting)))
  job <- self_contained(job)
  running <- list()
  on.exit(abandon_batches(running))
  while (length(batches) + length(running) > 0) {
    while (length(batches) > 0 && length(running) < workers) {
      running[[names(batches)[1]]] <- start_batch(job, batches[[1]], workers)
      batches <- batches[-1]
    }
    ended <- vapply(running, batch_ended, logical(1))
    for (batch in running[ended]) collect_batch(batch, record)
    running <- running[!ended]
    if (!is.null(record$failure)) batches <- list()
    if (!any(ended)) Sys.sleep(0.01)
    heartbeat()
  }
  if (inherits(record$failure, "FutureError")) abort_dead_worker(record, call)
  if (!is.null(record$failure)) stop(record$failure)
}

start_batch <- function(job, indices, workers) {
  settings <- list(
    host = Sys.info()[["nodename"]], threads = max(1, cpp_thread_count() %/% workers),
    options = list(demefit.memory_limit = getOption("demefit.memory_limit"))
  )
  # One opaque value spares it future's search for globals, and its limit on their size.
  work <- as.call(list(run_batch, select_tasks(job, indices), settings))
  started <- tryCatch(
    future::future(work, substitute = FALSE, envir = baseenv(), globals = FALSE, seed = NULL),
    FutureError = identity
  )
  list(future = started, indices = indices)
}

# Runs on a worker.
run_batch <- function(job, settings) {
  threads <- if (Sys.info()[["nodename"]] == settings$host) {
    settings$threads
  } else {
    future::availableCores(methods = c("Slurm", "SGE", "PBS", "LSF"), default = 1L)
  }
  before <- Sys.getenv("RCPP_PARALLEL_NUM_THREADS", "auto")
  on.exit(Sys.setenv(RCPP_PARALLEL_NUM_THREADS = before))
  Sys.setenv(RCPP_PARALLEL_NUM_THREADS = threads)
  # A forked worker must not draw its parent's progress.
  rlang::local_bindings(work = NULL, .env = task_state)
  rlang::with_options(run_tasks(job), !!!settings$options)
}

batch_ended <- function(batch) {
  inherits(batch$future, "error") ||
    tryCatch(future::resolved(batch$future, timeout = 0.01), FutureError = function(cause) TRUE)
}

collect_batch <- function(batch, record) {
  results <- batch$future
  if (!inherits(results, "error")) results <- tryCatch(future::value(results), error = identity)
  if (inherits(results, "error")) {
    record$failure <- record$failure %||% results
  } else {
    record_tasks(record, batch$indices, results)
  }
}

# Frees the workers after Ctrl-C, in the releases of future that can.
abandon_batches <- function(running) {
  if (!"cancel" %in% getNamespaceExports("future")) {
    return()
  }
  for (batch in running) try(getExportedValue("future", "cancel")(batch$future), silent = TRUE)
}

abort_dead_worker <- function(record, call) {
  folder <- rescue_tasks(record, call)
  abort(
    c(
      "A worker died with {sum(record$done)} of {length(record$done)} task{?s} finished.",
      i = "The usual causes are too little memory and a scheduler's time limit.",
      i = if (is.null(folder)) {
        "The finished ones could not be saved. Give a folder that can be written as
         {.code options(demefit.checkpoint = )}."
      } else {
        "The finished ones are saved. To resume, set the plan again, run
         {.code options(demefit.checkpoint = {deparse(folder)})}, and repeat the call after the
         same {.fn set.seed}."
      }
    ),
    "worker", call, record$failure,
    results = record$results[record$done], tasks = which(record$done), checkpoint = folder
  )
}
