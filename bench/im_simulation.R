# Holds simulate_loci() to msprime and to expected_sfs() under one-way migration, and the sampler to
# the exact likelihood ratios of single loci. It takes about 2 CPU minutes, and needs PEER_PYTHON.
#
#   Rscript bench/im_simulation.R
library(demefit)
source("tests/testthat/helper-im.R")

set.seed(1)
count <- 5000
params <- c(theta1 = 4, theta2 = 1, theta_a = 2, m12 = 1.5, m21 = 0, t = 0.8)
file <- tempfile()
arguments <- c("bench/peers/loci.py", count, 5, 4, params, file)
system2(Sys.getenv("PEER_PYTHON"), arguments, stdout = FALSE)
loci <- list(ours = simulate_loci(count, c(5, 4), params), msprime = read_loci(file))
spectra <- lapply(loci, as_sfs)
variances <- lapply(spectra, function(x) count * apply(x$blocks, 1, stats::var))
scaled <- c(nu1 = 2, nu2 = 0.5, T = 0.8, m12 = 1.5, m21 = 0)
expected <- expected_sfs("split_asym_mig", c(5, 4), scaled, theta = 2 * count)

largest_z <- function(other, variance) {
  max(abs(as.array(spectra$ours) - as.array(other)) / sqrt(variance), na.rm = TRUE)
}
same <- function(values) {
  suppressWarnings(stats::ks.test(values(loci$ours), values(loci$msprime)))$p.value
}
print(c(
  largest_z_msprime = largest_z(spectra$msprime, variances$ours + variances$msprime),
  largest_z_expected = largest_z(expected, variances$ours),
  p_sites = same(function(x) as.data.frame(x)$variable_sites),
  p_phi_st = same(function(x) phi_st(x, by_locus = TRUE))
), digits = 3)

exact <- exact_loci()
print(t(vapply(exact$cases, function(case) {
  ratios <- sampled_ratios(case$loci, exact$points, 8e6)
  c(largest_miss = max(abs(ratios$values - case$exact)), largest_error = max(ratios$errors))
}, numeric(2))), digits = 2)
