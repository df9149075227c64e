# How much flawed calls bias two-locus statistics, and whether measure_ld() warns of them.
#
#   PEER_PYTHON=/path/to/python Rscript bench/linkage_biases.R
#
# One set of simulated genotypes is spoilt in each way. The table has the change in percent of
# DD / pi2 and Dz / pi2, in each bin. PEER_PYTHON needs msprime.

library(demefit)

file <- tempfile()
arguments <- c("bench/peers/linkage_calls.py", "two_epoch", 1, 100, 5e5, file)
stopifnot(system2(Sys.getenv("PEER_PYTHON"), shQuote(arguments)) == 0)
rows <- matrix(readBin(file, "integer", file.size(file) / 4), ncol = 42, byrow = TRUE)
first <- rows[, 2 * 1:20 + 1]
truth <- first + rows[, 2 * 1:20 + 2]
colnames(truth) <- paste0("s", 1:20)
set.seed(1)

# Each call is made from a Poisson number of reads without errors. A SNP is found if its minor
# allele has the `least` reads in all.
read_at <- function(depth, least = 1) {
  reads <- rpois(length(truth), depth)
  alternate <- rbinom(length(truth), reads, truth / 2)
  calls <- replace(truth, TRUE, ifelse(reads == 0, NA, (alternate > 0) + (alternate == reads)))
  total <- \(values) rowSums(matrix(values, nrow(truth)))
  replace(calls, pmin(total(alternate), total(reads - alternate)) < least, 0)
}

# On each contig, each individual's second copy is its first with chance `f`.
inbred <- function(f) {
  same <- matrix(runif(100 * 20) < f, 100)[rows[, 1] + 1, ]
  replace(truth, same, 2 * first[same])
}

filtered <- function(least) replace(truth, pmin(rowSums(truth), rowSums(2 - truth)) < least, 0)

flawed <- list(
  `no singletons` = filtered(2), `minor frequency over 5%` = filtered(3),
  `depth 4` = read_at(4), `depth 4, 2 reads` = read_at(4, 2),
  `depth 8, 2 reads` = read_at(8, 2), `depth 15, 2 reads` = read_at(15, 2),
  `F = 0.05` = inbred(0.05), `F = 0.2` = inbred(0.2),
  `20% missing` = replace(truth, runif(length(truth)) < 0.2, NA)
)

ratios <- function(genotypes) {
  warned <- FALSE
  ld <- withCallingHandlers(
    measure_ld(
      genotypes,
      recombination = 1e-8, bins = c(1e-5, 1e-4, 1e-3, 5e-3), sites = data.frame(rows[, 1:2])
    ),
    demefit_warning_calls = function(warning) {
      warned <<- TRUE
      invokeRestart("muffleWarning")
    }
  )
  frame <- as.data.frame(ld, normalize = "pop1")
  frame <- frame[order(frame$statistic), ][1:6, ]
  c(setNames(frame$ratio, paste(substr(frame$statistic, 1, 2), frame$to)), warned = warned)
}

clean <- ratios(truth)
table <- t(vapply(flawed, ratios, clean))
table[, 1:6] <- round(100 * (sweep(table[, 1:6], 2, clean[1:6], "/") - 1), 1)
print(signif(clean, 3))
print(table)
