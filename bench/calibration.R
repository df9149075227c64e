# Checks that intervals and tests keep their promises on linked data simulated by msprime.
#
#   PEER_PYTHON=/path/to/python Rscript bench/calibration.R [sets] [folder]
#
# It uses the installed demefit. `sets` is the number of data sets for each model, and `folder`
# keeps the simulated data between runs.
library(demefit)

arguments <- commandArgs(trailingOnly = TRUE)
sets <- if (length(arguments) >= 1) as.integer(arguments[1]) else 1000L
folder <- if (length(arguments) >= 2) arguments[2] else tempdir()
blocks <- 60

# nolint start: T_and_F_symbol_linter.
early_change <- demography("ancestral") |>
  add_epoch(~TA, ~nuA) |>
  add_split("ancestral", c("pop1", "pop2")) |>
  add_epoch(~T, list(pop1 = ~nu1, pop2 = ~nu2), migration = ~m)
# nolint end

against <- function(...) \(fit) likelihood_ratio_test(fit, update(fit, ...))
fixing <- function(...) \(fit) likelihood_ratio_test(update(fit, fixed = c(...)), fit)

# Each test's null is true of its model.
models <- list(
  two_epoch = list(
    copies = 20, truth = c(nu = 3, T = 0.2, theta = 1200),
    tests = list(
      interior = fixing(nu = 3), boundary = against(misid = TRUE),
      no_chi_square = against(model = "three_epoch")
    )
  ),
  split_no_mig = list(
    copies = c(8, 8), truth = c(nu1 = 2, nu2 = 0.5, T = 0.3, theta = 1200),
    tests = list(
      interior = fixing(nu1 = 2, T = 0.3),
      boundary = \(fit) test_migration(update(fit, model = "split_mig")),
      two_boundaries = \(fit) test_migration(update(fit, model = "split_asym_mig")),
      no_chi_square = against(model = "secondary_contact")
    )
  ),
  split_mig = list(
    copies = c(8, 8), truth = c(nu1 = 2, nu2 = 0.5, T = 0.3, m = 1, theta = 1200),
    tests = list(
      interior = against(model = "split_asym_mig"), boundary = against(misid = TRUE),
      no_chi_square = against(model = early_change)
    )
  )
)

simulated_counts <- function(name, cells) {
  file <- file.path(folder, paste0(name, "-", sets, ".bin"))
  if (!file.exists(file)) {
    script <- c("bench/peers/linked_blocks.py", name, sets, shQuote(file))
    stopifnot(system2(Sys.getenv("PEER_PYTHON"), script) == 0)
  }
  counts <- readBin(file, "integer", cells * blocks * sets, size = 4, endian = "little")
  array(counts, c(cells, blocks, sets))
}

# Whether each kind of interval covers each parameter, and whether each test rejects at 5%.
check_data_set <- function(counts, name) {
  model <- models[[name]]
  parts <- lapply(seq_len(blocks), \(block) array(counts[, block], model$copies + 1))
  fit <- fit_demography(as_sfs(Reduce(`+`, parts), blocks = parts), name)
  covers <- function(...) {
    limits <- confint(fit, ...)
    limits[, 1] <= model$truth & model$truth <= limits[, 2]
  }
  tests <- suppressMessages(lapply(model$tests, \(test) test(fit)))
  list(
    covered = cbind(
      fisher = covers(type = "fisher"), wald = covers(), profile = covers(method = "profile"),
      bootstrap = covers(method = "bootstrap")
    ),
    rejected = cbind(
      plain = vapply(tests, \(test) test$ratio > stats::qchisq(0.95, test$parameter), TRUE),
      adjusted = vapply(tests, \(test) test$p.value <= 0.05, TRUE),
      simulated = vapply(tests, \(test) !is.null(test$replicates), TRUE)
    ),
    poor_fit = glance(fit)$p.value <= 0.05
  )
}

for (name in names(models)) {
  counts <- simulated_counts(name, prod(models[[name]]$copies + 1))
  results <- lapply(seq_len(sets), function(i) {
    set.seed(i)
    check_data_set(counts[, , i], name)
  })
  percent <- \(part) round(100 * Reduce(`+`, lapply(results, `[[`, part)) / sets, 1)
  cat("\n", name, ", ", sets, " data sets\n\nCoverage of 95% intervals, %:\n", sep = "")
  print(percent("covered"))
  cat("\nTrue nulls rejected at 5% by a plain chi-square and by ours, and tests simulated, %:\n")
  print(percent("rejected"))
  cat("\nThe check of fit rejects the true model in ", percent("poor_fit"), "%.\n", sep = "")
}
