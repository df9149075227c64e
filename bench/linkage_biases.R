# How much flawed calls bias two-locus statistics, and what a fit then does.
#
#   PEER_PYTHON=/path/to/python Rscript bench/linkage_biases.R [FOLDER]
#
# Three sets of simulated genotypes, taken together, are spoilt in each way. The table has the
# change in percent of DD / pi2 and Dz / pi2 at short and long distances, and of the two fitted
# sizes if the flaw is ignored and by default. NA is a refusal. FOLDER keeps the simulations.

source("bench/linkage_common.R")
# nolint start: object_usage_linter. lintr does not follow source().
folder <- c(commandArgs(trailingOnly = TRUE), tempdir())[1]
sets <- lapply(1:3, simulated_calls, model = "two_epoch", folder = folder)
stacked <- \(field) do.call(rbind, lapply(sets, `[[`, field))
truth <- stacked("genotypes")
sites <- stacked("sites")
sites$contig <- cumsum(c(TRUE, diff(sites$contig) != 0))
set.seed(1)

# Each call is made from a Poisson number of reads without errors. A SNP is found if its minor
# allele has the `least` reads in all.
read_at <- function(depth, least) {
  reads <- array(rpois(length(truth), depth), dim(truth))
  alternate <- array(rbinom(length(truth), reads, truth / 2), dim(truth))
  calls <- replace(truth, TRUE, ifelse(reads == 0, NA, (alternate > 0) + (alternate == reads)))
  found <- pmin(rowSums(alternate), rowSums(reads - alternate)) >= least
  depths <- replace(truth, TRUE, paste0(":", reads - alternate, ",", alternate, ":", reads))
  list(genotypes = calls[found, ], sites = sites[found, ], reads = depths[found, ])
}

as_calls <- function(genotypes, rows = TRUE) {
  list(genotypes = genotypes[rows, ], sites = sites[rows, ])
}

# On each contig, each individual's second copy is its first with chance `f`.
inbred <- function(f) {
  same <- matrix(runif(max(sites$contig) * 20) < f, ncol = 20)[sites$contig, ]
  as_calls(replace(truth, same, 2L * stacked("first")[same]))
}

filtered <- function(least) as_calls(truth, pmin(rowSums(truth), rowSums(2 - truth)) >= least)

flawed <- alist(
  `no singletons` = filtered(2), `minor frequency over 5%` = filtered(3),
  `depth 4, 3 reads` = read_at(4, 3), `depth 9, 3 reads` = read_at(9, 3),
  `depth 25, 3 reads` = read_at(25, 3), `F = 0.04` = inbred(0.04), `F = 0.2` = inbred(0.2),
  `20% missing` = as_calls(replace(truth, runif(length(truth)) < 0.2, NA))
)

figures <- function(calls) {
  file <- tempfile()
  on.exit(unlink(file))
  write_vcf(calls, file)
  ld <- suppressWarnings(suppressMessages(measure_ld(file, recombination = 1e-8)))
  frame <- as.data.frame(ld, normalize = "pop1")
  ratio <- \(name, from) frame$ratio[frame$statistic == name & frame$from %in% from]
  sizes <- function(correct) {
    values <- coef(fit_demography(ld, "two_epoch", correct = correct))
    c(past = 1, now = values[["nu"]]) * values[["N_ref"]]
  }
  c(
    DD_short = ratio("DD_0_0", 1e-5), DD_long = ratio("DD_0_0", 1e-3),
    Dz_short = ratio("Dz_0_0_0", 1e-5), Dz_long = ratio("Dz_0_0_0", 1e-3),
    ignored = sizes(FALSE), default = tryCatch(sizes(TRUE), demefit_error_calls = \(x) c(NA, NA))
  )
}

clean <- figures(as_calls(truth))
print(signif(clean, 3))
print(round(100 * (t(vapply(flawed, \(make) figures(eval(make)), clean) / clean) - 1)))
# nolint end
