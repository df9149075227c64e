# Simulation-based calibration of the posterior at 15 + 15 gene copies: over data sets drawn from
# the prior, the truth's rank among the draws must be uniform. It takes about 2 CPU minutes.
#
#   Rscript bench/im_calibration.R FOLDER
library(demefit)
source("bench/im_common.R")

upper <- c(10, 10, 10, 2, 2, 4)

# The full model is tried with varying mutation rates and an X-linked locus.
rank_row <- function(model, set) {
  set.seed(set)
  full <- model == "full"
  terms <- demefit:::im_terms(model)
  truth <- stats::setNames(upper * stats::runif(6), terms)[!duplicated(terms)]
  rates <- exp(full * stats::rnorm(1, sd = sqrt(1 / 2)) * c(1, -1))
  loci <- simulate_loci(2, c(15, 15), truth, rates, inheritance = if (full) c(1, 0.75) else 1)
  problem <- demefit:::new_im_problem(loci, model, upper, if (full) "vary" else rates)
  control <- list(effective_size = 100, max_steps = 6e4)
  draws <- demefit:::sample_posterior(problem, control)$draws
  ranks <- rowMeans(t(matrix(draws, ncol = length(truth))) < truth)
  data.frame(model = model, term = names(truth), rank = ranks)
}

jobs <- expand.grid(model = c("reduced", "full"), set = 1:100, stringsAsFactors = FALSE)
ranks <- resume_rows("ranks", jobs, rank_row)
print_ranks(rank ~ term + model, ranks)
