# Whether find_history() finds a tenfold fall 30 generations ago, and none in a constant population,
# from 50 diploids and ten chromosomes of 50 cM. GONE2 reads the same VCF.
#
#   PEER_PYTHON=/path/to/python GONE2=/path/to/gone2 Rscript bench/linkage_decline.R FOLDER [SETS]
#
# FOLDER keeps the simulations and results, and a run resumes from it. Without GONE2, only its kept
# results are shown. The error is the root mean square of the logarithm of the size over the truth,
# in generations 1 to 100. Times are from the VCF to the result, on one thread.

source("bench/linkage_common.R")
# nolint start: object_usage_linter. lintr does not follow source().
RcppParallel::setThreadOptions(1)
arguments <- commandArgs(trailingOnly = TRUE)
folder <- arguments[1]
seeds <- 20 + seq_len(if (length(arguments) > 1) as.integer(arguments[2]) else 20)
generations <- 1:100
truths <- list(decline = ifelse(generations <= 30, 200, 2000), constant = rep(1000, 100))

ours <- function(file) {
  seconds <- cpu_seconds(
    found <- find_history(suppressWarnings(measure_ld(file, recombination = 1e-8)))
  )
  sizes <- approx(found$sizes$time, found$sizes$best, generations - 0.5, rule = 2)$y
  list(
    seconds = seconds, sizes = sizes, history = found$candidates$history[1],
    features = found$features$feature[found$features$winner],
    estimates = tidy(found, "physical", conf.int = FALSE)
  )
}

gone <- function(file) {
  options <- c("-r", 1, "-t", 1, "-S", 1, "-o", file, file)
  seconds <- cpu_seconds(system2(Sys.getenv("GONE2"), shQuote(options), stdout = FALSE))
  list(seconds = seconds, sizes = read.table(paste0(file, "_GONE2_Ne"), TRUE)[generations, 2])
}

results <- function(model, tool) {
  Filter(length, lapply(seeds, function(seed) {
    name <- paste(tool, model, seed, sep = "-")
    absent <- !file.exists(file.path(folder, paste0(name, ".rds")))
    if (tool == "gone" && absent && !nzchar(Sys.getenv("GONE2"))) {
      return(NULL)
    }
    kept(folder, name, {
      file <- tempfile(fileext = ".vcf")
      on.exit(unlink(paste0(file, "*")))
      write_vcf(simulated_calls(model, seed, folder), file)
      set.seed(seed)
      match.fun(tool)(file)
    })
  }))
}

for (model in names(truths)) {
  for (tool in c("ours", "gone")) {
    found <- results(model, tool)
    if (!length(found)) next
    sizes <- vapply(found, `[[`, truths[[model]], "sizes")
    cat(sprintf(
      "%s, %s, %d sets: median error %.3f in %.1f s; at 10 and 80 generations %.0f and %.0f\n",
      model, tool, length(found), median(sqrt(colMeans(log(sizes / truths[[model]])^2))),
      median(vapply(found, `[[`, 0, "seconds")), median(sizes[10, ]), median(sizes[80, ])
    ))
    if (tool == "ours") print(table(vapply(found, \(x) toString(x$features), "")))
  }
}
# nolint end
