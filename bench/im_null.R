# The size of the joint test. Each PART resumes from FOLDER.
#
#   Rscript bench/im_null.R FOLDER PART TEST [SETS]
#
# TEST is `reduced` (its one rate), `full` (both rates) or `m12` (one rate of the full model).
#
# * `choose` draws true nulls of many designs, like those that set the correction in R/im-test.R.
# * `judge` draws other nulls, of two loci and 15 + 15 gene copies.
# * `many` draws nulls of 30 and of 200 loci, with 4 + 4 gene copies. These take 8 s each.
#
# It prints the share rejected at 5%, by default and by the plain mixture. A set takes about two CPU
# seconds under the reduced model, and four under the full one.
library(demefit)
source("bench/im_common.R")

part <- rlang::arg_match0(commandArgs(TRUE)[2], c("choose", "judge", "many"), "PART")
test <- rlang::arg_match0(commandArgs(TRUE)[3], c("reduced", "full", "m12"), "TEST")
sets <- as.integer(c(commandArgs(TRUE)[-(1:3)], 500)[1])
stream <- 1e7 * c(choose = 0, judge = 1, many = 2)[[part]] +
  1e6 * match(test, c("reduced", "full", "m12"))

test_null <- function(loci, upper, rates, control) {
  model <- if (test == "reduced") test else "full"
  fit <- suppressWarnings(fit_im(loci, model, upper, rates, control))
  suppressWarnings(test_migration(fit, parameters = if (test == "m12") test))
}

# Fits roughly, and again with more care unless the statistic is plainly short of the 5% point.
null_row <- function(loci, upper, rates, ...) {
  result <- test_null(loci, upper, rates, im_control(1, 10, 16000))
  if (result$statistic + 2 * result$mc_error > c(2.5, 4)[result$parameter]) {
    result <- test_null(loci, upper, rates, im_control(0.3, 50, 2e5))
  }
  data.frame(
    ...,
    loci = length(loci), rates = result$parameter[[1]], statistic = result$statistic[[1]],
    p_value = result$p.value
  )
}

# The `design` has the default bounds, or wide ones like the paper's, and then perhaps more loci.
choosing_row <- function(set, design) {
  set.seed(stream + set)
  count <- sample(c(1, 2, 2, 3, 6), 1)
  if (design == "many") count <- 16
  theta <- exp(stats::runif(1, log(1.5), log(10)))
  t <- theta * exp(stats::runif(1, log(0.01), log(0.7)))
  if (design == "many") t <- t / 3
  copies <- sample(c(5, 10, 15), 1)
  repeat {
    loci <- simulate_loci(count, c(copies, copies), c(theta = theta, m = 0, t = t))
    if (sum(as.data.frame(loci)$variable_sites) > 0) break
  }
  upper <- if (design != "default") c(theta = 2 * theta, m = 50 / theta, t = 2 * theta)
  null_row(loci, upper, "equal", design = design, theta = theta, t = t, copies = copies)
}

judging_row <- function(set) {
  set.seed(stream + set)
  t <- c(0.1, 0.25, 0.5, 1, 2)[set %% 5 + 1]
  loci <- simulate_loci(2, c(15, 15), c(theta = 5, m = 0, t = t))
  null_row(loci, c(theta = 10, m = 10, t = 10), "equal", t = t)
}

many_row <- function(set) {
  set.seed(stream + set)
  loci <- simulate_loci(c(30, 200)[set %% 2 + 1], c(4, 4), c(theta = 3, m = 0, t = 1))
  null_row(loci, NULL, "equal")
}

if (part == "choose") {
  jobs <- data.frame(set = seq_len(sets))
  jobs$design <- c("many", rep(c("default", "wide"), c(3, 6)))[jobs$set %% 10 + 1]
  nulls <- resume_rows(paste(part, test), jobs, choosing_row)
  groups <- list(nulls$design, nulls$loci, cut(nulls$t / nulls$theta, c(0, 0.025, 0.06, 0.15, 1)))
} else {
  row <- if (part == "judge") judging_row else many_row
  nulls <- resume_rows(paste(part, test), data.frame(set = seq_len(sets)), row)
  groups <- nulls[c(judge = "t", many = "loci")[part]]
}
plain <- nulls$statistic > c(2.706, 5.138)[nulls$rates]
rejected <- cbind(default = nulls$p_value < 0.05, plain)
for (group in c(groups, list(rep("all", sets)))) {
  print(cbind(sets = table(group), rowsum(rejected + 0, group) / c(table(group))), digits = 2)
}
