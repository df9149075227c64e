# What map_tasks() has finished so far: in memory, and in its checkpoint.
#
# A checkpoint is a folder of files that are written once and whole. Each holds some results of one
# job, and its name starts with the hash of everything that those depend on.

new_task_record <- function(job, stage, checkpoint, call) {
  record <- new.env(parent = emptyenv())
  record$job <- job
  record$stage <- stage
  record$results <- stats::setNames(vector("list", length(job$x)), names(job$x))
  record$done <- record$saved <- logical(length(job$x))
  record$written <- clock_seconds()
  if (is.null(job$streams)) resume_record(record, current_work())
  if (!is.null(checkpoint)) open_checkpoint(record, checkpoint, call)
  stage$done <- sum(record$done)
  record
}

# Takes what an interrupted call finished of the same job, and offers as much to the next call.
resume_record <- function(record, work) {
  # A user's function is identical to itself even after a variable that it reads has changed.
  functions <- rapply(record$job["arguments"], list, "function", how = "unlist")
  if (!identical(functions, work$functions)) {
    work$functions <- functions
    work$variables <- contents_hash(functions)
  }
  record$identity <- list(record$job, work$variables)
  earlier <- Find(\(other) identical(other$identity, record$identity), task_state$left)
  if (!is.null(earlier)) {
    list2env(mget(c("results", "done"), earlier), record)
    work$resumed <- TRUE
  }
  work$records <- c(work$records, record)
}

record_tasks <- function(record, indices, results) {
  # Taking the vectors out first lets R change them in place.
  suspendInterrupts({
    all <- record$results
    done <- record$done
    record$results <- record$done <- NULL
    all[indices] <- results
    done[indices] <- TRUE
    record$results <- all
    record$done <- done
  })
  record$stage$done <- record$stage$done + length(indices)
  if (clock_seconds() - record$written >= report_interval) save_checkpoint(record)
  heartbeat()
}

# Ties the record to a folder, and takes from it what an earlier run of the same job finished.
open_checkpoint <- function(record, checkpoint, call) {
  check_string(checkpoint, call = call)
  dir.create(checkpoint, showWarnings = FALSE, recursive = TRUE)
  if (!dir.exists(checkpoint) || file.access(checkpoint, 2) != 0) {
    abort("The checkpoint {.file {checkpoint}} must be a folder that can be written.", "file", call)
  }
  record$folder <- normalizePath(checkpoint, winslash = "/")
  version <- format(utils::packageVersion("demefit"))
  record$key <- contents_hash(list(record$job, version, format_version))
  for (file in list.files(record$folder, paste0("^", record$key), full.names = TRUE)) {
    part <- read_checkpoint(file, length(record$done), call)
    record$results[part$indices] <- part$results
    record$done[part$indices] <- record$saved[part$indices] <- TRUE
  }
}

# The `indices` and `results` in one file of a job of `count` tasks. A damaged file gives none, so
# that its work is simply done again.
read_checkpoint <- function(file, count, call) {
  part <- tryCatch(open_stored(readRDS(file), call), error = identity, warning = identity)
  if (inherits(part, "demefit_error_version")) stop(part)
  whole <- is.list(part) && is.integer(part$indices) && all(part$indices %in% seq_len(count)) &&
    is.list(part$results) && length(part$results) == length(part$indices)
  if (whole) part else list(indices = integer(), results = list())
}

# A full disk must not cost the results that are in memory, so a failure only ends the saving.
save_checkpoint <- function(record) {
  indices <- if (!is.null(record$key)) which(record$done & !record$saved)
  if (length(indices) == 0) {
    return()
  }
  part <- structure(
    list(indices = indices, results = record$results[indices], format_version = format_version),
    class = "demefit_checkpoint"
  )
  file <- file.path(record$folder, paste0(record$key, "-", indices[1], ".rds"))
  tryCatch(write_whole(serialize(part, NULL), file, gzip = TRUE), error = function(cause) {
    record$key <- NULL
    warn("Could not write {.file {file}}, so the run goes on with no checkpoint.", "checkpoint")
  })
  record$saved[indices] <- TRUE
  record$written <- clock_seconds()
}

# Saves what is finished in a folder that outlasts this session, if the record has none of its own.
# Returns the folder, or NULL if nothing could be written.
rescue_tasks <- function(record, call) {
  if (is.null(record$key)) {
    folder <- file.path(tools::R_user_dir("demefit", "cache"), "checkpoint")
    record$saved[] <- FALSE
    tryCatch(open_checkpoint(record, folder, call), demefit_error_file = function(cause) NULL)
  }
  suppressWarnings(save_checkpoint(record), "demefit_warning_checkpoint")
  if (!is.null(record$key)) record$folder
}
