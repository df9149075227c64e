# How often default 95% intervals cover the truth, for two-locus statistics alone and with the
# spectrum, and how much the spectrum narrows them.
#
#   PEER_PYTHON=/path/to/python Rscript bench/linkage_calibration.R FOLDER [SETS]
#
# FOLDER keeps the simulations and results, and a run resumes from it. The weights in R/term-ld.R
# were chosen on the seeds up to 200, which are not used here.

source("bench/linkage_common.R")
# nolint start: object_usage_linter. lintr does not follow source().
arguments <- commandArgs(trailingOnly = TRUE)
folder <- arguments[1]
seeds <- 200 + seq_len(if (length(arguments) > 1) as.integer(arguments[2]) else 100)

cases <- list(
  two_epoch = list(truth = c(nu = 0.3, T = 0.05), groups = "A", sites = 2e7),
  split_mig = list(
    truth = c(nu1 = 2, nu2 = 0.5, T = 0.3, m = 1), groups = rep(c("A", "B"), each = 10), sites = 1e7
  )
)

one_set <- function(model, seed) {
  case <- cases[[model]]
  file <- tempfile()
  on.exit(unlink(file))
  write_vcf(simulated_calls(model, seed, folder), file)
  popmap <- data.frame(paste0("s", 1:20), case$groups)
  ld <- measure_ld(file, popmap, recombination = 1e-8)
  spectrum <- as_sfs(count_alleles(file, popmap, ancestral = "REF"), sequence_length = case$sites)
  truth <- c(case$truth, N_ref = 1e4, mutation_rate = 1e-8)
  set.seed(seed)
  data <- list(alone = ld, joint = list(spectrum, ld))
  do.call(rbind, lapply(names(data), function(kind) {
    fit <- fit_demography(data[[kind]], model)
    limits <- confint(fit, intersect(names(truth), names(coef(fit))))[, , drop = FALSE]
    if (kind == "joint") limits <- rbind(limits, confint(fit, "mutation_rate", units = "physical"))
    own <- truth[rownames(limits)]
    data.frame(
      kind = kind, term = names(own), covers = limits[, 1] <= own & own <= limits[, 2],
      width = (limits[, 2] - limits[, 1]) / own, poor_fit = glance(fit)$p.value < 0.05
    )
  }))
}

for (model in names(cases)) {
  rows <- do.call(rbind, lapply(seeds, function(seed) {
    kept(folder, paste("coverage", model, seed, sep = "-"), suppressMessages(one_set(model, seed)))
  }))
  rows$term <- factor(rows$term, unique(rows$term))
  by_term <- \(column, fun) tapply(rows[[column]], rows[c("kind", "term")], fun)
  cat("\n", model, ": coverage in percent, and the median width over the truth\n", sep = "")
  print(100 * by_term("covers", mean))
  print(round(by_term("width", median), 2))
  cat("Percent that fail the check of fit at 5%:", 100 * by_term("poor_fit", mean)[, 1], "\n")
}
# nolint end
