# What the sampler's long checks share: results are kept in the folder given as the first argument,
# so that a script can be stopped and run again.

options(cli.progress_show_after = Inf, width = 120)

resume <- function(name, value) {
  folder <- commandArgs(TRUE)[1]
  if (is.na(folder)) stop("Give a folder for the results.")
  dir.create(folder, showWarnings = FALSE, recursive = TRUE)
  file <- file.path(folder, paste0(name, ".rds"))
  if (!file.exists(file)) {
    saveRDS(value, paste0(file, ".part"))
    file.rename(paste0(file, ".part"), file)
  }
  readRDS(file)
}

# Calls `row()` with each row of `jobs` as its arguments, and binds the results.
resume_rows <- function(name, jobs, row) {
  do.call(rbind, .mapply(function(...) {
    resume(paste(name, ..., sep = "_"), row(...))
  }, jobs, NULL))
}
