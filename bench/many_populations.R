# Times default fits of many populations, and checks that their intervals cover.
#
#   PEER_PYTHON=/path/to/python Rscript bench/many_populations.R populations [sets] [folder] [first]
#
# It uses the installed demefit, and `DEMEFIT_SHARED`. `populations` is 6, 10 or 16: a model in
# reference/many, with all its sizes, times and rates free. Each of `sets` data sets, from number
# `first`, has 5 diploids from each population on 100 contigs of 200 kb. `folder` keeps the calls
# between runs. With more than one set, intervals are made too.
library(demefit)
source("bench/many_common.R")

arguments <- c(commandArgs(trailingOnly = TRUE), rep(NA, 4))
count <- as.integer(arguments[1])
sets <- if (is.na(arguments[2])) 1L else as.integer(arguments[2])
folder <- if (is.na(arguments[3])) tempdir() else arguments[3]
first <- if (is.na(arguments[4])) 1L else as.integer(arguments[4])
reference <- file.path(Sys.getenv("DEMEFIT_SHARED"), "reference")
path <- file.path(reference, "many", paste0("chain_", count, ".yaml"))
case <- free_model(path)

calls_file <- function(set) {
  file <- file.path(folder, paste0("chain_", count, "_", set, ".vcf"))
  if (!file.exists(file)) {
    script <- file.path(reference, "simulate_vcf.py")
    system2(Sys.getenv("PEER_PYTHON"), shQuote(c(script, path, 5, 100, 2e5, 1000 * set, file)))
  }
  file
}

cpu_seconds <- function(code) sum(system.time(code)[c("user.self", "sys.self")])

covered <- vapply(first - 1L + seq_len(sets), function(set) {
  set.seed(set)
  counts <- simulated_counts(calls_file(set), case$model$populations)
  seconds <- cpu_seconds(fit <- suppressMessages(fit_demography(counts, case$model)))
  gain <- logLik(fit) - logLik(update(fit, fixed = case$truth))
  limits <- cbind(case$truth, case$truth) + NA
  more <- if (sets > 1L) cpu_seconds(limits <- suppressMessages(confint(fit))[names(case$truth), ])
  inside <- limits[, 1] <= case$truth & case$truth <= limits[, 2]
  cat(sprintf(
    "set %d: %d copies, fit %.1f s, %.1f above the truth, %d of %d starts, intervals %.1f s, %s\n",
    set, nrow(fit$data[[1]]) - 1L, seconds, gain, fit$search$agreed, length(fit$search$optima),
    c(more, NA)[1], paste("missed:", toString(names(which(!inside))))
  ))
  inside
}, case$truth > 0)

if (sets > 1L) print(round(100 * c(rowMeans(covered), all = mean(covered)), 1))
writeLines(grep("VmHWM", readLines("/proc/self/status"), value = TRUE))
