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

# The mean rank, the share of truths within the 90% interval, and a test of uniformity over tenths.
print_ranks <- function(formula, ranks) {
  print(stats::aggregate(formula, ranks, function(x) {
    tenths <- table(cut(x, 0:10 / 10, include.lowest = TRUE))
    c(mean = mean(x), cover_90 = mean(abs(x - 0.5) < 0.45), p = stats::chisq.test(tenths)$p.value)
  }), digits = 2)
}
