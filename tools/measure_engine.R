# Usage: Rscript tools/measure_engine.R [models of each kind]
#
# Measures what the engine's tuned constants achieve, with the installed demefit. vignette("engine")
# lists the constants and quotes these results. Run it from the package's root.
library(demefit)
source(file.path("tests", "testthat", "helper-engine.R"))
count <- as.integer(c(commandArgs(trailingOnly = TRUE), 100L)[1L])
set.seed(1)

# The sum of the sizes of the smallest weights that extrapolate from substeps of 1, 1/2, ..., 1/8.
for (order in c(6L, 8L)) {
  parts <- svd(outer(seq_len(order) - 1L, 1 / 1:8, \(power, step) step^power))
  weights <- parts$v %*% (parts$u[1L, ] / parts$d)
  cat(sprintf(
    "Extrapolation of order %d multiplies rounding by %.0f in root mean square, at most %.0f.\n",
    order, sqrt(sum(weights^2)), sum(abs(weights))
  ))
}

# What one step of Krogstad's scheme multiplies u by, if du/dt = z u - share z u and the first term
# is the diagonal.
krogstad_factor <- function(z, share) {
  phi <- function(k, z) if (k == 0L) exp(z) else (phi(k - 1L, z) - 1 / factorial(k - 1L)) / z
  rest <- -share * z
  second <- exp(z / 2) + phi(1L, z / 2) * rest / 2
  third <- second + phi(2L, z / 2) * rest * (second - 1)
  euler <- exp(z) + phi(1L, z) * rest
  fourth <- euler + 2 * phi(2L, z) * rest * (third - 1)
  euler + rest * (2 * phi(2L, z) - 4 * phi(3L, z)) * (second + third - 2) +
    rest * (4 * phi(3L, z) - phi(2L, z)) * (fourth - 1)
}
growth <- function(share) max(abs(krogstad_factor(-10^seq(-1, 6, by = 0.01), share))) - 1
cat(sprintf(
  "Krogstad's scheme is stable at any step down to a share of %.2f.\n",
  stats::uniroot(growth, c(-1, -0.1))$root
))

# Random models as in the tests. Those under selection have narrower ranges, to keep them quick.
selected_case <- function(populations, copies, strengths) {
  case <- random_case(populations, copies, c(0.3, 3), c(0.01, 0.3), c(0.1, 5))
  strength <- exp(stats::runif(1L, log(strengths[1L]), log(strengths[2L])))
  c(case, gamma = -strength, h = stats::runif(1L, 0.3, 0.7))
}
kinds <- list(
  "one, neutral" = \() random_case(1L, c(2, 500)),
  "two, neutral" = \() random_case(2L, c(2, 40), changing = 0.9),
  "one, selected" = \() selected_case(1L, c(4, 100), c(0.1, 500)),
  "three, neutral" = \() random_case(3L, c(2, 6)),
  "two, weak selection" = \() selected_case(2L, c(4, 12), c(0.1, 5)),
  "two, strong selection" = \() selected_case(2L, c(4, 12), c(200, 1000)),
  "three, constant sizes" = \() random_case(3L, c(4, 12), changing = 0),
  "five, constant sizes" = \() random_case(5L, c(1, 2), changing = 0),
  "two, recessive" = \() replace(selected_case(2L, c(4, 12), c(2000, 10000)), "h", 0.1),
  "two, positive" = function() {
    case <- selected_case(2L, c(4, 12), c(1, 50))
    replace(case, "gamma", -case$gamma)
  }
)

# A plan ends with the family, the depth, two refinements, the depth of a series and the number of
# powers. At the default tolerance, the first check is passed at a refinement of 2.
measure <- function(case) {
  selection <- case[intersect(c("gamma", "h"), names(case))]
  solver <- do.call(demefit:::new_solver, c(list(case$model, case$sample_sizes), selection))
  spectrum <- demefit:::solve_spectra(solver, numeric(), plan = "first")
  effort <- utils::tail(attr(spectrum, "plan"), 6L)
  error <- contract_error(spectrum, demefit:::solve_spectra(solver, numeric(), 1e-7))
  c(powers = effort[1L], checks = max(effort[3L] - 1, 0), error = error)
}
for (kind in names(kinds)) {
  runs <- replicate(count, measure(kinds[[kind]]()))
  cat(sprintf(
    "%s: %.0f%% in powers, %.0f%% needed a second check; errors: median %.0e, largest %.1e\n",
    kind, 100 * mean(runs["powers", ]), 100 * mean(runs["checks", ] > 1),
    stats::median(runs["error", ]), max(runs["error", ])
  ))
}
