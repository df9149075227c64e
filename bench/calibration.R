# Checks that intervals and tests keep their promises on linked data simulated by msprime.
#
#   PEER_PYTHON=/path/to/python Rscript bench/calibration.R [sets] [folder]
#
# It uses the installed demefit. `sets` is the number of data sets for each model, and `folder`
# keeps the simulated data between runs. Each set has 60 blocks. The first half of the sets also get
# bootstrap intervals, and are analysed again as 6 blocks, without the slow simulated tests.
library(demefit)

arguments <- commandArgs(trailingOnly = TRUE)
sets <- if (length(arguments) >= 1) as.integer(arguments[1]) else 400L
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
check_data_set <- function(counts, name, joined, resample) {
  model <- models[[name]]
  groups <- split(seq_len(blocks), rep(seq_len(joined), each = blocks / joined))
  parts <- lapply(unname(groups), \(j) array(rowSums(counts[, j, drop = FALSE]), model$copies + 1))
  fit <- fit_demography(as_sfs(Reduce(`+`, parts), blocks = parts), name)
  covers <- function(...) {
    limits <- confint(fit, ...)
    limits[, 1] <= model$truth & model$truth <= limits[, 2]
  }
  rejected <- vapply(names(model$tests), function(kind) {
    if (kind == "no_chi_square" && joined < blocks) {
      return(c(plain = NA, ours = NA))
    }
    test <- suppressMessages(model$tests[[kind]](fit))
    c(test$ratio > stats::qchisq(0.95, test$parameter[[1]]), test$p.value <= 0.05)
  }, c(plain = TRUE, ours = TRUE))
  list(
    covered = cbind(
      fisher = covers(type = "fisher"), wald = covers(), profile = covers(method = "profile"),
      bootstrap = if (resample) covers(method = "bootstrap") else NA
    ),
    rejected = rbind(t(rejected), check_of_fit = c(NA, glance(fit)$p.value <= 0.05))
  )
}

report <- function(results, name, joined) {
  percent <- function(part) {
    shares <- rowMeans(simplify2array(lapply(results, `[[`, part)), na.rm = TRUE, dims = 2)
    print(round(100 * replace(shares, is.nan(shares), NA), 1), na.print = "")
  }
  cat("\n", name, ": ", length(results), " data sets of ", joined, " blocks\n", sep = "")
  cat("Coverage of 95% intervals, %\n")
  percent("covered")
  cat("True nulls rejected at 5%, %\n")
  percent("rejected")
}

for (name in names(models)) {
  counts <- simulated_counts(name, prod(models[[name]]$copies + 1))
  for (joined in c(blocks, 6)) {
    results <- lapply(seq_len(if (joined == blocks) sets else sets / 2), function(i) {
      set.seed(i)
      check_data_set(counts[, , i], name, joined, resample = joined == blocks && i <= sets / 2)
    })
    report(results, name, joined)
  }
}
