# Checks demes models against Python's demes and msprime, with the installed demefit:
#
#   PEER_PYTHON=... DEMEFIT_SHARED=... Rscript bench/check_demes.R [written] [spectra] [units]

library(demefit)
source("tests/testthat/helper-models.R")

python <- function(...) {
  stopifnot(system2(Sys.getenv("PEER_PYTHON"), shQuote(c("bench/peers/demes_peer.py", ...))) == 0L)
}

shared <- function(...) Sys.glob(file.path(Sys.getenv("DEMEFIT_SHARED"), ...))

worst_error <- function(x, truth) max(abs(as.array(x) / as.array(truth) - 1), na.rm = TRUE)

# Written files load in Python, and what Python makes of them has the model's spectrum.
check_written <- function() {
  set.seed(1)
  models <- c(
    lapply(reference_models(), `[[`, "model"), lapply(builtin_models()$name, builtin_model),
    replicate(100L, random_history(), simplify = FALSE)
  )
  files <- tempfile(rep("model", length(models)), fileext = ".yaml")
  values <- lapply(models, \(model) setNames(model$parameters$start, model$parameters$name))
  Map(write_demes, models, files, values, reference_size = 12345, generation_time = 7.5)
  python("resolve", files)
  errors <- mapply(function(model, file, params) {
    sizes <- setNames(rep(2L, length(model$populations)), model$populations)
    back <- read_demes(paste0(file, ".json"))
    worst_error(expected_sfs(back, sizes), expected_sfs(model, sizes, params))
  }, models, files, values)
  cat(length(files), "written models load in Python; worst error read back:", max(errors), "\n")
  stopifnot(max(errors) < 1e-6)
}

# Each example of the specification, against the mean branch lengths of msprime's genealogies. Where
# demes share no ancestry their joint spectrum is infinite, and the first is checked alone.
check_spectra <- function() {
  for (file in shared("public/demes-spec/examples", c("*.yaml", "tutorial/*.yaml"))) {
    model <- read_demes(file)
    for (populations in list(head(model$populations, 5L), names(model$graph$demes)[1L])) {
      sizes <- setNames(rep(max(6L %/% length(populations), 2L), length(populations)), populations)
      ours <- tryCatch(expected_sfs(model, sizes), demefit_error = conditionMessage)
      verdict <- if (is.character(ours)) ours else against_msprime(ours, file, sizes)
      cat(sprintf("%-48s %d: %s\n", basename(file), length(sizes), sub("\n.*", "", verdict)))
      if (!grepl("share no", verdict)) break
    }
  }
}

against_msprime <- function(ours, file, sizes, replicates = 10000L) {
  out <- tempfile()
  python("spectrum", file, out, replicates, paste0(names(sizes), "=", sizes))
  theirs <- setNames(read.table(out), c("mean", "error", "reached"))
  z <- (as.vector(as.array(ours)) - theirs$mean) / theirs$error
  z <- z[theirs$reached >= 200 & !is.na(z)]
  stopifnot(length(z) > 0L, abs(z) < 4.5)
  sprintf("%d cells, largest |z| %.1f", length(z), max(abs(z)))
}

# msprime's data from a model in years come back in years, with migration the right way round.
check_units <- function() {
  data <- read_sfs(system.file("extdata", "simulated_history.fs", package = "demefit"))
  model <- demography() |>
    add_split("ancestral", c("mainland", "island")) |>
    add_epoch(~split, list(mainland = ~main, island = exponential(~founders, ~now)),
      migration = list("mainland -> island" = ~outward, "island -> mainland" = ~back)
    )
  set.seed(1)
  fit <- fit_demography(data, model, mutation_rate = 1.25e-8, generation_time = 5)
  truth <- c(
    N_ref = 1e4, split = 3e4, main = 2e4, founders = 2e3, now = 12e3, outward = 1e-4, back = 0
  )
  table <- tidy(fit, units = "physical")
  estimate <- table$estimate[match(names(truth), table$term)]
  print(rbind(truth, estimate), digits = 3L)
  stopifnot(abs(estimate - truth) < pmax(0.15 * truth, 1e-5))
}

checks <- list(written = check_written, spectra = check_spectra, units = check_units)
chosen <- commandArgs(trailingOnly = TRUE)
for (check in if (length(chosen) > 0L) checks[match.arg(chosen, names(checks), TRUE)] else checks) {
  check()
}
