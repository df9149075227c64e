# fit_im() on many loci, with the default settings. Each PART resumes from FOLDER.
#
#   Rscript bench/im_many.R FOLDER PART [COUNT]
#
# * `fifty` fits fifty_loci.u from DEMEFIT_SHARED with COUNT seeds (20), and sets the stated Monte
#   Carlo errors beside the spread. A seed takes about a CPU minute.
# * `scale` times 50, 200 and 1,000 loci of the same design, or only up to COUNT. Allow the last
#   about 20 CPU minutes.
# * `ranks` gives the truth's rank in the posterior, for COUNT data sets (100) from the prior at 5
#   and at 50 loci, to a looser error. Allow a CPU hour or two.
library(demefit)
source("bench/im_common.R")

part <- rlang::arg_match0(commandArgs(TRUE)[2], c("fifty", "scale", "ranks"), "PART")
count <- as.integer(c(commandArgs(TRUE)[-(1:2)], c(fifty = 20, scale = 1000, ranks = 100)[part])[1])

# The posterior means and the statistic.
fit_rows <- function(loci) {
  used <- system.time(fit <- fit_im(loci))
  means <- tidy(fit)
  data.frame(
    loci = length(loci), cpu = sum(used[c("user.self", "sys.self")]),
    term = c(means$term, "Lambda"), value = c(means$posterior_mean, glance(fit)$statistic),
    mc_error = c(means$mc_error, glance(fit)$mc_error), sd = c(means$std.error, NA)
  )
}

fifty_rows <- function(seed) {
  set.seed(seed)
  fit_rows(read_loci(file.path(Sys.getenv("DEMEFIT_SHARED"), "reference", "loci", "fifty_loci.u")))
}

scale_rows <- function(loci) {
  set.seed(loci)
  fit_rows(simulate_loci(loci, c(10, 10), c(theta = 2.6, theta_a = 3.2, m = 0.2, t = 1)))
}

rank_rows <- function(loci, set) {
  set.seed(1000 * loci + set)
  upper <- c(theta1 = 6, theta2 = 6, theta_a = 6, m12 = 1, m21 = 1, t = 3)
  truth <- upper * stats::runif(6)
  logs <- stats::rnorm(loci)
  data <- simulate_loci(loci, c(4, 4), truth, exp(logs - mean(logs)))
  draws <- as.array(fit_im(data, "full", upper, "vary", im_control(2, 100)))
  data.frame(loci, term = names(truth), rank = rowMeans(t(matrix(draws, ncol = 6)) < truth))
}

if (part == "fifty") {
  rows <- resume_rows("fifty", data.frame(seed = seq_len(count)), fifty_rows)
  print(do.call(rbind, by(rows, rows$term, function(x) {
    c(mean = mean(x$value), spread = stats::sd(x$value), stated = sqrt(mean(x$mc_error^2)))
  }, simplify = FALSE)), digits = 3)
  print(summary(rows$cpu[rows$term == "t"]))
} else if (part == "scale") {
  sizes <- c(50, 200, 1000)
  print(resume_rows("scale", data.frame(loci = sizes[sizes <= count]), scale_rows), digits = 3)
} else {
  jobs <- expand.grid(loci = c(5, 50), set = seq_len(count))
  print_ranks(rank ~ term + loci, resume_rows("many_ranks", jobs, rank_rows))
}
