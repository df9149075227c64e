# Times find_history() on the example of dportik/dadi_pipeline, projected and folded as there.
#
#   Rscript bench/search_pipeline.R dadi_2pops_North_South_snps.txt SPECTRUM
#
# The spectrum is also written to SPECTRUM, as GADMA's `Input data`. The data were filtered on
# frequency, but are fitted as they are so that log-likelihoods compare with other programs'.
source("bench/search_common.R")

arguments <- commandArgs(trailingOnly = TRUE)
snps <- utils::read.table(arguments[1], skip = 1)
projected <- function(first, second, copies) {
  t(mapply(function(a, b) {
    if (a + b >= copies) stats::dhyper(0:copies, b, a, copies) else numeric(copies + 1)
  }, first, second))
}
cells <- crossprod(projected(snps[[4]], snps[[7]], 16), projected(snps[[5]], snps[[8]], 32))
data <- fold_sfs(as_sfs(cells, c("North", "South")))
write_sfs(data, arguments[2])

# The least limit that reaches a given likelihood depends on the machine's load, so several are run.
for (limit in list(0.5, 1, 2, 4, NULL)) {
  set.seed(1)
  seconds <- cpu(found <- find_history(data, correct = FALSE, time_limit = limit))
  cat(seconds, "CPU seconds:", found$log_likelihood, "\n")
}
