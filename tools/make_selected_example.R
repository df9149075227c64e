# Writes inst/extdata/simulated_selected.fs. Run it from the checkout, with demefit installed.
#
# Each of 5,000 quantiles of the distribution gets its own spectrum, so the example owes nothing to
# the grid that fit_dfe() uses.
library(demefit)

strengths <- pmin(qgamma(ppoints(5000), shape = 0.2, scale = 500), 1e4)
spectra <- lapply(strengths, function(strength) {
  expected_sfs("two_epoch", c(north = 20), c(nu = 3, T = 0.2), 23000 / 5000, gamma = -strength)
})
set.seed(4)
file <- "inst/extdata/simulated_selected.fs"
write_sfs(simulate_sfs(Reduce(`+`, spectra), 1)[[1]], file)
writeLines(c(
  "# Simulated unlinked sites under the history of simulated_one_population.fs, with 2.3 times its",
  "# theta, h = 0.5, and -gamma from a gamma distribution of shape 0.2 and scale 500.",
  readLines(file)
), file)
