# The size of the joint test with few loci. Each PART resumes from FOLDER.
#
#   Rscript bench/im_null.R FOLDER PART TEST [SETS]
#
# TEST is `reduced` (its one rate), `full` (both rates) or `m12` (one rate of the full model).
#
# * `choose` draws true nulls of many designs, and gives the factor by which their statistics exceed
#   the mixture's. The correction in R/im-test.R comes from these.
# * `judge` draws other nulls, of two loci and 15 + 15 gene copies, and counts the rejections.
#
# A set takes about one CPU second under the reduced model, and three under the full one.
library(demefit)
source("bench/im_common.R")

part <- rlang::arg_match0(commandArgs(TRUE)[2], c("choose", "judge"), "PART")
test <- rlang::arg_match0(commandArgs(TRUE)[3], c("reduced", "full", "m12"), "TEST")
sets <- as.integer(c(commandArgs(TRUE)[-(1:3)], 500)[1])
stream <- 1e7 * (part == "judge") + 1e6 * match(test, c("reduced", "full", "m12"))

test_null <- function(loci, upper, rates, control) {
  model <- if (test == "reduced") test else "full"
  fit <- suppressWarnings(fit_im(loci, model, upper, rates, control))
  suppressWarnings(test_migration(fit, parameters = if (test == "m12") test))
}

# Fits roughly, and again with more care if the statistic is not plainly small.
null_row <- function(loci, upper, rates, ...) {
  result <- test_null(loci, upper, rates, im_control(1, 10, 16000))
  if (result$statistic + 2 * result$mc_error > c(1.5, 3)[result$parameter]) {
    result <- test_null(loci, upper, rates, im_control(0.3, 50, 2e5))
  }
  data.frame(
    ...,
    loci = length(loci), phi_st = phi_st(loci), rates = result$parameter[[1]],
    statistic = result$statistic[[1]], mc_error = result$mc_error
  )
}

choosing_row <- function(set) {
  set.seed(stream + set)
  count <- sample(c(1, 2, 2, 3, 6), 1)
  theta <- exp(stats::runif(1, log(1.5), log(10)))
  t <- theta * exp(stats::runif(1, log(0.01), log(0.7)))
  copies <- sample(c(5, 10, 15), 1)
  repeat {
    loci <- simulate_loci(count, c(copies, copies), c(theta = theta, m = 0, t = t))
    if (sum(as.data.frame(loci)$variable_sites) > 0) break
  }
  null_row(loci, NULL, "equal", theta = theta, t = t, copies = copies)
}

judging_row <- function(set) {
  set.seed(stream + set)
  t <- c(0.1, 0.25, 0.5, 1, 2)[set %% 5 + 1]
  loci <- simulate_loci(2, c(15, 15), c(theta = 5, m = 0, t = t))
  null_row(loci, c(theta = 10, m = 10, t = 10), "equal", t = t)
}

row <- if (part == "choose") choosing_row else judging_row
nulls <- resume_rows(paste(part, test), data.frame(set = seq_len(sets)), row)
