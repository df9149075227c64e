# Holds fit_im() to the known answers in DEMEFIT_SHARED, and its stated Monte Carlo error to the
# spread across seeds. It takes about 15 CPU minutes.
#
#   Rscript bench/im_accuracy.R FOLDER
library(demefit)
source("bench/im_common.R")

reference <- function(name) file.path(Sys.getenv("DEMEFIT_SHARED"), "reference", "loci", name)
upper <- c(theta = 10, m = 10, t = 10)

fit_reference <- function(data, model, rates, seed) {
  resume(paste("fit", data, model, rates, seed, sep = "_"), { # nolint: object_usage_linter.
    set.seed(seed)
    loci <- read_loci(reference(paste0(data, ".u")))
    used <- system.time(fit <- fit_im(loci, model, upper, rates))
    list(fit = fit, seconds = sum(used[c("user.self", "sys.self")]))
  })
}

spread_row <- function(data, model, rates, seeds) {
  runs <- lapply(seq_len(seeds), function(seed) fit_reference(data, model, rates, seed))
  tests <- do.call(rbind, lapply(runs, function(run) glance(run$fit)))
  seconds <- vapply(runs, `[[`, 1, "seconds")
  data.frame(
    data, model, rates, seeds,
    statistic = mean(tests$statistic), sd = stats::sd(tests$statistic),
    stated = sqrt(mean(tests$mc_error^2)), cpu = stats::median(seconds), most_cpu = max(seconds)
  )
}

# From exact_locus.py. The three marginal statistics are exact to about 0.1.
exact <- list(
  small_isolated = c(8.554, 12.80, 7.55, 11.71, 0.92, 0.666, 0.767, 4.62),
  small_connected = c(9.535, 12.93, 8.64, 11.99, 5.59, 0.772, 0.468, 3.61)
)

exact_rows <- function(data) {
  fit <- fit_reference(data, "reduced", "equal", 1)$fit
  full <- fit_reference(data, "full", "equal", 1)$fit
  set.seed(1)
  tests <- lapply(list(NULL, "t", "theta", c("t", "theta")), test_migration, fit = fit)
  tests <- c(tests, list(test_migration(full)))
  means <- tidy(fit)
  data.frame(
    data,
    value = c("joint", "t out", "theta out", "both out", "six parameters", means$term),
    exact = exact[[data]], ours = c(vapply(tests, `[[`, 1, "statistic"), means$posterior_mean),
    mc_error = c(vapply(tests, `[[`, 1, "mc_error"), means$mc_error)
  )
}

print(resume_rows("spread", row = spread_row, data.frame(
  data = c("ten_loci", rep(paste0("two_loci_", c("a", "b", "c")), 2)),
  model = rep(c("full", "reduced"), c(4, 3)), rates = rep(c("vary", "equal"), c(4, 3)), seeds = 6
)), digits = 3)

known <- resume_rows("exact", data.frame(data = names(exact)), exact_rows)
print(transform(known, z = (ours - exact) / mc_error), digits = 3)

peer <- utils::read.delim(reference("posterior_means.tsv"))
peer <- peer[peer$source == "IMa3" & peer$data == "two_loci_c", ]
means <- tidy(fit_reference("two_loci_c", "full", "equal", 1)$fit)
print(data.frame(
  term = means$term, ima3 = peer$mean, ours = means$posterior_mean,
  z = (means$posterior_mean - peer$mean) / sqrt(means$mc_error^2 + peer$standard_error^2)
), digits = 3)
