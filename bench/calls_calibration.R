# Bias and coverage of default fits to calls with known flaws.
#
#   DEMEFIT_SHARED=../shared Rscript bench/calls_calibration.R coverage|bias [pattern] [sets]
#
# `coverage` fits `sets` small files for each flaw that matches `pattern`, in turn of one, two and
# three populations, folded and not. It also gives how often the check of fit rejects at 5%.
# `bias` fits one large file of each design, folded and not.
library(demefit)
source(file.path(Sys.getenv("DEMEFIT_SHARED"), "reference", "field_calls.R"))
for (helper in c("calls", "flaws", "depths")) source(sprintf("tests/testthat/helper-%s.R", helper))
`%||%` <- rlang::`%||%`
arguments <- commandArgs(TRUE)
pattern <- c(arguments[-1], "")[1]
sets <- as.integer(c(arguments[-(1:2)], 102)[1])

flaws <- list(
  "none" = list(),
  "count 2" = list(min_count = 2),
  "count 3, blurred" = list(min_count = 3, late_missing = 0.1),
  "frequency 5%" = list(min_frequency = 0.05, missing = 0.1),
  "frequency 10%" = list(min_frequency = 0.1),
  "depth 2" = list(depth = 2),
  "depth 4" = list(depth = 4),
  "depth 8" = list(depth = 8),
  "depth 30" = list(depth = 30),
  "F 0.1" = list(inbreeding = 0.1),
  "F 0.3 and 0.5" = list(inbreeding = c(0.3, 0.5)),
  "F 0.95" = list(inbreeding = 0.95),
  "misid 3%" = list(misid = 0.03),
  "paralogs 2%" = list(paralogs = 0.02),
  "all together" = list(
    inbreeding = c(0.3, 0.1), depth = 6, missing = 0.1, min_count = 3, late_missing = 0.03,
    misid = 0.02, paralogs = 0.01
  ),
  "uneven 3" = list(reads = list(depth = 3, spread = 0.8)),
  "uneven 6" = list(reads = list(depth = 6, spread = 0.8)),
  "uneven 20, F 0.3" = list(inbreeding = 0.3, reads = list(depth = 20, spread = 1)),
  "GQ 20 at 10" = list(reads = list(depth = 10, quality = 20)),
  "GQ 13, uneven 8" = list(reads = list(depth = 8, spread = 0.6, quality = 13)),
  "PL at 6" = list(reads = list(depth = 6), fields = "PL"),
  "DP at 6" = list(reads = list(depth = 6, prior = TRUE), fields = "DP"),
  "bare at 4" = list(reads = list(depth = 4), fields = character()),
  "bare at 8" = list(reads = list(depth = 8, prior = TRUE), fields = character())
)

# nolint start: T_and_F_symbol_linter.
three <- demography("A") |>
  add_split("A", into = c("A", "B")) |>
  add_epoch(~T1) |>
  add_split("B", into = c("B", "C")) |>
  add_epoch(~T2, size = list(B = ~nuB, C = ~nuC))
# nolint end
designs <- list(
  list(
    model = builtin_model("two_epoch", "A"), truth = c(nu = 0.3, T = 0.15), individuals = c(A = 20)
  ),
  list(
    model = builtin_model("split_mig", c("A", "B")), truth = c(nu1 = 2, nu2 = 0.5, T = 0.3, m = 1),
    individuals = c(A = 12, B = 10)
  ),
  list(
    model = three, truth = c(T1 = 0.2, T2 = 0.15, nuB = 2, nuC = 0.5),
    individuals = c(A = 7, B = 6, C = 6)
  )
)

# For each of `folded`, every estimate over its truth, its relative error, and if it is covered.
fit_set <- function(design, flaw, theta, folded) {
  file <- tempfile(fileext = ".vcf")
  on.exit(unlink(file))
  history <- list(file, design$model, design$truth, design$individuals, theta)
  calls <- do.call("field_calls", c(history, flaw[setdiff(names(flaw), c("reads", "fields"))]))
  if (!is.null(flaw$reads)) resequence(file, flaw$reads, flaw$fields %||% c("AD", "DP"))
  truth <- c(design$truth, N_ref = 1e4)
  do.call(rbind, lapply(folded, function(folded) {
    counts <- count_alleles(file, calls$popmap, ancestral = if (!folded) "AA")
    data <- as_sfs(counts, sequence_length = theta / 4e-4)
    fit <- fit_demography(data, design$model, mutation_rate = 1e-8, generation_time = 1)
    physical <- tidy(fit, units = "physical")
    columns <- c("term", "estimate", "std.error", "conf.low", "conf.high")
    rows <- rbind(tidy(fit)[columns], physical[physical$term == "N_ref", columns])
    rows <- rows[match(names(truth), rows$term), ]
    data.frame(
      populations = length(design$individuals), folded, term = names(truth),
      ratio = rows$estimate / truth, error = rows$std.error / truth,
      covered = rows$conf.low <= truth & truth <= rows$conf.high,
      rejected = glance(fit)$p.value < 0.05
    )
  }))
}

coverage <- function(name) {
  rows <- do.call(rbind, lapply(seq_len(sets), function(i) {
    fit_set(designs[[i %% 3 + 1]], flaws[[name]], if (i %% 3 == 0) 2500 else 1000, i %% 2 == 0)
  }))
  reference <- rows$term == "N_ref"
  by <- \(group) paste(sprintf("%.0f", 100 * tapply(rows$covered, group, mean)), collapse = " ")
  cat(sprintf(
    "%-18s %.1f%% of %d; by populations %s; unfolded, folded %s; N_ref %.0f; rejected %.0f\n",
    name, 100 * mean(rows$covered), nrow(rows), by(rows$populations), by(rows$folded),
    100 * mean(rows$covered[reference]), 100 * mean(rows$rejected[reference], na.rm = TRUE)
  ))
}

bias <- function(name) {
  rows <- do.call(rbind, lapply(designs, fit_set, flaws[[name]], 15000, c(FALSE, TRUE)))
  reference <- rows$term == "N_ref"
  off <- abs(rows$ratio - 1)
  cat(sprintf(
    "%-18s median error %.1f%%, of N_ref %.1f%%; %d of %d within 3%% or covered; %d rejected\n",
    name, 100 * stats::median(off), 100 * stats::median(off[reference]),
    sum(off < 0.03 | rows$covered), nrow(rows), sum(rows$rejected[reference])
  ))
  missed <- rows[off >= 0.03 & !rows$covered, ]
  if (nrow(missed)) print(missed[1:5], digits = 3, row.names = FALSE)
}

for (name in grep(pattern, names(flaws), value = TRUE)) {
  set.seed(match(name, names(flaws)))
  suppressMessages(switch(arguments[1], coverage = coverage(name), bias = bias(name)))
}
