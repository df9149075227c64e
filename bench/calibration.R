# Checks that intervals and tests keep their promises.
#
#   PEER_PYTHON=/path/to/python Rscript bench/calibration.R [sets] [folder] [pattern]
#
# It uses the installed demefit. `sets` is the number of data sets for each case, `folder` keeps the
# simulated data between runs, and `pattern` picks among the cases, which are named part/model:
#
#   intervals/  default intervals on 60 linked blocks from msprime, and on the same joined into 6
#   methods/    Fisher's, profile and bootstrap intervals on those 60 blocks, for half of the sets
#   tests/      tests of true nulls on them; the slow simulated ones for half of the sets
#   hard/       default intervals on unlinked data that are few, confounded or over-parameterised
library(demefit)

arguments <- commandArgs(trailingOnly = TRUE)
sets <- if (length(arguments) >= 1) as.integer(arguments[1]) else 400L
folder <- if (length(arguments) >= 2) arguments[2] else tempdir()
pattern <- if (length(arguments) >= 3) arguments[3] else ""
blocks <- 60

# nolint start: T_and_F_symbol_linter.
early_change <- demography("ancestral") |>
  add_epoch(~TA, ~nuA) |>
  add_split("ancestral", c("pop1", "pop2")) |>
  add_epoch(~T, list(pop1 = ~nu1, pop2 = ~nu2), migration = ~m)
# nolint end

against <- function(...) \(fit) likelihood_ratio_test(fit, update(fit, ...))
unflawed <- function(fit) likelihood_ratio_test(update(fit, misid = FALSE), fit)
fixing <- function(...) \(fit) likelihood_ratio_test(update(fit, fixed = c(...)), fit)

# Each test's null is true of its model.
models <- list(
  two_epoch = list(
    copies = 20, truth = c(nu = 3, T = 0.2, theta = 1200),
    tests = list(
      interior = fixing(nu = 3), boundary = unflawed,
      no_chi_square = against(model = "three_epoch")
    )
  ),
  split_no_mig = list(
    copies = c(8, 8), truth = c(nu1 = 2, nu2 = 0.5, T = 0.3, theta = 1200),
    tests = list(
      interior = fixing(nu1 = 2, T = 0.3),
      boundary = \(fit) test_migration(update(fit, model = "split_mig"), robust = FALSE),
      two_boundaries = \(fit) test_migration(update(fit, model = "split_asym_mig"), robust = FALSE),
      no_chi_square = against(model = "secondary_contact")
    )
  ),
  split_mig = list(
    copies = c(8, 8), truth = c(nu1 = 2, nu2 = 0.5, T = 0.3, m = 1, theta = 1200),
    tests = list(
      interior = against(model = "split_asym_mig"), boundary = unflawed,
      no_chi_square = against(model = early_change)
    )
  )
)

# The data are drawn from `model` at `truth`, and that model is fitted.
hard <- list(
  small = list(
    model = "split_mig", copies = c(38, 16), folded = TRUE,
    truth = c(nu1 = 2.7, nu2 = 1.4, T = 1.07, m = 0.9, theta = 100)
  ),
  singular = list(
    model = "bottlegrowth", copies = 20, truth = c(nuB = 4, nuF = 4, T = 0.35, theta = 1000)
  ),
  confounded = list(
    model = "three_epoch", copies = 30,
    truth = c(nuB = 0.1, nuF = 5, TB = 0.05, TF = 0.2, theta = 3000)
  ),
  spare_rate = list(
    model = "split_asym_mig", copies = c(8, 8),
    truth = c(nu1 = 2, nu2 = 0.5, T = 0.3, m12 = 1, m21 = 0, theta = 300)
  ),
  spare_epoch = list(
    model = "three_epoch", copies = 20,
    truth = c(nuB = 3, nuF = 3, TB = 0.1, TF = 0.1, theta = 1000)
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

fit_in_units <- function(data, model, ...) {
  fit_demography(as_sfs(data, sequence_length = 1e7), model, mutation_rate = 1e-8, ...)
}

linked_fit <- function(counts, name, joined = blocks) {
  groups <- split(seq_len(blocks), rep(seq_len(joined), each = blocks / joined))
  shape <- models[[name]]$copies + 1
  parts <- lapply(unname(groups), \(j) array(rowSums(counts[, j, drop = FALSE]), shape))
  fit_in_units(as_sfs(Reduce(`+`, parts), blocks = parts), name)
}

covers <- function(table, truth, prefix = "") {
  inside <- table$conf.low <= truth * (1 + 1e-9) & truth <= table$conf.high * (1 + 1e-9)
  setNames(inside, paste0(prefix, table[[1]]))
}

# Whether the intervals that summary() prints cover the truth, in scaled units and physical ones.
covered <- function(fit, truth, ...) {
  report <- suppressWarnings(summary(fit, ...))
  # No allele is mistaken, whether or not the fit allows for that.
  known <- tidy(update(fit, fixed = truth, misid = FALSE), "physical")
  check <- function(table, values, ...) {
    # A few spectra look inbred by chance, and their fits have one more parameter.
    table <- table[!startsWith(table$term, "F_"), ]
    covers(table, c(values, misid = 0)[table$term], ...)
  }
  physical <- setNames(known$estimate, known$term)
  c(check(report$coefficients, truth), check(report$physical, physical, "physical "))
}

# Whether the band of the sizes plot holds the true size, at each of `times` in generations.
band_covered <- function(fit, truth, times = c(1000, 5000, 20000)) {
  band <- suppressWarnings(autoplot(fit, "sizes", log_time = FALSE))$layers[[1]]$data
  at <- \(column) exp(approx(band$time, log(band[[column]]), times, rule = 2)$y)
  size <- truth[["theta"]] / 0.4
  size <- size * ifelse(times < 2 * size * truth[["T"]], truth[["nu"]], 1)
  setNames(at("lower") <= size & size <= at("upper"), paste("band at", times))
}

rejected <- function(fit, tests) {
  results <- vapply(tests, function(test) {
    test <- suppressMessages(test(fit))
    c(test$ratio > stats::qchisq(0.95, test$parameter[[1]]), test$p.value <= 0.05)
  }, c(plain = TRUE, ours = TRUE))
  cbind(results, check_of_fit = c(NA, glance(fit)$p.value <= 0.05))
}

# Prints the percentage of `count` data sets in which each element of `check(i)` is true.
run_case <- function(name, count, check) {
  if (!grepl(pattern, name)) {
    return(invisible())
  }
  results <- lapply(seq_len(count), function(i) {
    set.seed(i)
    check(i)
  })
  cat("\n", name, ": ", count, " data sets, %\n", sep = "")
  print(round(100 * Reduce(`+`, results) / count, 1), na.print = "")
}

for (name in names(models)) {
  model <- models[[name]]
  delayedAssign("counts", simulated_counts(name, prod(model$copies + 1)))
  fit_set <- \(i, ...) linked_fit(counts[, , i], name, ...)
  run_case(paste0("intervals/", name), sets, function(i) {
    cbind(`60` = covered(fit_set(i), model$truth), `6` = covered(fit_set(i, 6), model$truth))
  })
  if (name == "two_epoch") {
    run_case("intervals/bands", sets, \(i) band_covered(fit_set(i), model$truth))
  }
  run_case(paste0("methods/", name), sets / 2, function(i) {
    check <- \(fit, ...) covered(fit, model$truth, ...)
    fit <- fit_set(i)
    cbind(
      fisher = check(fit, type = "fisher"), profile = check(fit, method = "profile"),
      bootstrap = check(fit, method = "bootstrap")
    )
  })
  slow <- names(model$tests) == "no_chi_square"
  run_case(paste0("tests/", name), sets, function(i) {
    six <- rejected(fit_set(i, 6), model$tests[!slow])["ours", ]
    rbind(rejected(fit_set(i), model$tests[!slow]), `ours, 6 blocks` = six)
  })
  run_case(paste0("tests/simulated/", name), sets / 2, function(i) {
    rejected(fit_set(i), model$tests[slow])[, 1]
  })
}

for (name in names(hard)) {
  case <- hard[[name]]
  expected <- expected_sfs(case$model, case$copies, head(case$truth, -1), case$truth[["theta"]])
  if (isTRUE(case$folded)) expected <- fold_sfs(expected)
  run_case(paste0("hard/", name), sets, function(i) {
    cbind(covered(fit_in_units(simulate_sfs(expected)[[1]], case$model), case$truth))
  })
}

# A gamma DFE from few sites, with the shares of its bands in gamma and in s.
neutral <- expected_sfs("two_epoch", 12, c(nu = 2, T = 0.1), theta = 400)
known <- fit_dfe(neutral, fit_in_units(neutral, "two_epoch", misid = FALSE), "gamma", 2,
  fixed = c(shape = 0.2, scale = 300)
)
run_case("hard/dfe", sets, function(i) {
  history <- fit_in_units(simulate_sfs(neutral)[[1]], "two_epoch", misid = FALSE)
  report <- suppressWarnings(summary(fit_dfe(simulate(known)[[1]], history, "gamma", 2)))
  cbind(c(
    covers(report$coefficients, c(0.2, 300, 800)),
    covers(report$physical, tidy(known, "physical")$estimate, "physical "),
    covers(report$shares$scaled, dfe_shares(known)$estimate, "gamma "),
    covers(report$shares$physical, dfe_shares(known, units = "physical")$estimate, "s ")
  ))
})
