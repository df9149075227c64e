# Simulates the sequence loci in inst/extdata. Run from the package's root.
library(demefit)

set.seed(11)
truth <- c(theta1 = 3, theta2 = 1.5, theta_a = 2, m12 = 0.6, m21 = 0, t = 1.5)
loci <- simulate_loci(6, c(north = 8, south = 8), truth)
for (i in seq_along(loci)) loci[[i]]$mutation_rate <- 2e-6
file <- "inst/extdata/simulated_loci.u"
write_loci(loci, file)
title <- paste("Simulated at", toString(paste(names(truth), "=", truth)))
writeLines(c(title, readLines(file)[-1]), file)
