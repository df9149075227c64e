# How often default 95% intervals cover the truth when blocks are cut from linked chromosomes.
#
#   PEER_PYTHON=/path/to/python Rscript bench/linked_chromosome.R [pattern] [sets] [folder] [blocks]
#
# It uses the installed demefit and msprime 1.4 or later. `pattern` picks cases by name, `sets` is
# the number of data sets for each, `folder` keeps their allele counts between runs, and `blocks`
# replaces the default number of blocks. The constants in R/sfs-blocks.R were chosen on the cases
# marked as tuning. A case takes some CPU minutes.
library(demefit)

arguments <- commandArgs(trailingOnly = TRUE)
pattern <- if (length(arguments) >= 1) arguments[1] else ""
sets <- if (length(arguments) >= 2) as.integer(arguments[2]) else 300L
folder <- if (length(arguments) >= 3) arguments[3] else tempdir()
blocks <- if (length(arguments) >= 4) as.integer(arguments[4])

cases <- read.table(header = TRUE, text = "
  name           contigs length recombination migration tuning
  one_5Mb        1       5e6    1e-8          1         TRUE
  one_1Mb        1       1e6    1e-8          1         TRUE
  one_25Mb       1       25e6   1e-8          1         TRUE
  one_5Mb_cold   1       5e6    1e-9          1         TRUE
  five_1Mb       5       1e6    1e-8          1         TRUE
  twenty_250kb   20      25e4   1e-8          1         TRUE
  one_2Mb_open   1       2e6    1e-8          3         TRUE
  one_10Mb_apart 1       1e7    4e-9          0.3       FALSE
  one_2Mb_hot    1       2e6    3e-8          0.6       FALSE
  two_3Mb        2       3e6    5e-9          2         FALSE
")
popmap <- data.frame(
  sample = c(paste0("north_", 1:10), paste0("south_", 1:8)),
  population = rep(c("north", "south"), c(10, 8))
)

simulated_counts <- function(case, seed) {
  kept <- file.path(folder, paste0(case$name, "-", sets, ".rds"))
  if (!file.exists(kept)) {
    calls <- tempfile()
    dir.create(calls)
    on.exit(unlink(calls, recursive = TRUE))
    settings <- unlist(case[c("contigs", "length", "recombination", "migration")])
    script <- c("bench/peers/linked_chromosome.py", calls, sets, settings, seed)
    stopifnot(system2(Sys.getenv("PEER_PYTHON"), shQuote(script)) == 0)
    files <- file.path(calls, paste0(seq_len(sets), ".vcf"))
    saveRDS(lapply(files, count_alleles, popmap, ancestral = "REF"), kept, compress = FALSE)
  }
  readRDS(kept)
}

covers <- function(counts, case) {
  data <- as_sfs(
    counts,
    sample_sizes = c(14, 12), sequence_length = case$contigs * case$length, blocks = blocks
  )
  truth <- c(nu1 = 2, nu2 = 0.5, T = 0.3, m = case$migration)
  table <- tidy(fit_demography(data, "split_mig", start = truth, misid = FALSE, starts = 1))
  truth <- c(truth, theta = 4 * 1e4 * 1.25e-8 * sequence_length(data))[table$term]
  (table$conf.low <= truth & truth <= table$conf.high) |> setNames(table$term)
}

for (i in grep(pattern, cases$name)) {
  counts <- simulated_counts(cases[i, ], seed = 100 + i)
  coverage <- 100 * rowMeans(vapply(counts, covers, logical(5), cases[i, ]))
  cat(format(cases$name[i], width = 15), sprintf("%s %.1f ", names(coverage), coverage), "\n")
}
