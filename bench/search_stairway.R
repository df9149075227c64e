# Compares one population's sizes from find_history() with Stairway Plot 2's, on the same spectra.
#
#   STAIRWAY=/path/to/stairway_plot_es Rscript bench/search_stairway.R FOLDER [sets] [inputs]
#
# The spectra are those of `search.R FOLDER sizes`. Stairway Plot has the settings that its manual
# advises, but `inputs` resamples in place of 200, and its time is scaled up to 200. FOLDER keeps
# its results. Errors are the root mean square of log N, at the times that both programs draw.
source("bench/search_common.R")

arguments <- commandArgs(trailingOnly = TRUE)
given <- \(i, default) if (length(arguments) >= i) as.integer(arguments[i]) else default
sets <- seq_len(given(2, 10L))
inputs <- given(3, 200L)
copies <- 20
programs <- normalizePath(Sys.getenv("STAIRWAY"), mustWork = TRUE)
driver <- normalizePath("bench/peers/StairwayRuns.java")
dir.create(arguments[1], showWarnings = FALSE)
setwd(arguments[1])

java <- function(...) {
  path <- paste0(programs, ":", programs, "/*")
  options <- c("-XX:+UseSerialGC", "-Djava.awt.headless=true", "-cp", shQuote(path))
  stopifnot(system2("java", c(options, ...), stdout = FALSE, stderr = FALSE) == 0)
}

run_stairway <- function(data, rate, name, seed) {
  settings <- list(
    popid = name, nseq = copies, L = "10000000", whether_folded = "false",
    SFS = paste(as.array(data)[2:copies], collapse = " "), pct_training = 0.67,
    nrand = paste(round((copies - 2) * 1:4 / 4), collapse = " "), project_dir = name,
    stairway_plot_dir = programs, ninput = inputs, random_seed = seed, mu = rate,
    year_per_generation = 1, plot_title = name
  )
  blueprint <- paste0(name, ".blueprint")
  writeLines(paste0(names(settings), ": ", settings), blueprint)
  java("Stairbuilder", blueprint)
  batch <- paste0(blueprint, ".sh")
  seconds <- cpu(java(shQuote(driver), batch)) # nolint: object_usage_linter.
  run_lines <- \(file, start) system2("sh", input = grep(start, readLines(file), value = TRUE))
  run_lines(batch, "^mv")
  java("Stairpainter", blueprint)
  run_lines(paste0(blueprint, ".plot.sh"), "^cp")
  java("Stairway_output_summary_plot2", blueprint)
  sizes <- utils::read.delim(file.path(name, paste0(name, ".final.summary")))
  list(sizes = sizes, seconds = seconds * 200 / inputs)
}

results <- measure_sets(sets, function(set) {
  data <- size_data(set, copies)
  seconds <- cpu(ours <- find_history(data, mutation_rate = size_rate)$sizes)
  name <- paste0("stairway", set, "_", inputs)
  file <- paste0(name, ".rds")
  if (!file.exists(file)) saveRDS(run_stairway(data, size_rate, name, set), file)
  peer <- readRDS(file)
  ours <- ours[ours$time < max(peer$sizes$year), ]
  theirs <- peer$sizes[pmax(findInterval(ours$time, peer$sizes$year), 1), ]
  true <- true_sizes(set, ours$time)
  c(
    error = log_error(ours$size, true), peer_error = log_error(theirs$Ne_median, true),
    covered = mean(ours$lower <= true & true <= ours$upper),
    peer_covered = mean(theirs$Ne_2.5. <= true & true <= theirs$Ne_97.5.),
    seconds = seconds, peer_seconds = peer$seconds
  )
})
summarise_sets(results, names(one_population)[size_history(sets)])
