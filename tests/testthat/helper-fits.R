# Data with known answers, for the tests of fits.

expansion <- c(nu = 3, T = 0.2)
divergence <- c(nu1 = 2, nu2 = 0.5, T = 0.3, m = 1)

exact_expansion <- function(theta = 5000) expected_sfs("two_epoch", 20, expansion, theta = theta)

exact_divergence <- function(theta = 3000, params = divergence) {
  expected_sfs("split_mig", c(north = 8, south = 6), params, theta = theta)
}

noisy <- function(expected, seed = 1) withr::with_seed(seed, simulate_sfs(expected)[[1]])

# Blocks in which each site stands `copies` times, so that every variance is `copies` times what
# unlinked sites would give. With a number for each cell, no one factor gives the errors.
linked <- function(expected, blocks = 200, copies = 4, seed = 1) {
  means <- as_sfs(expected$counts / (blocks * copies), folded = expected$folded)
  draws <- withr::with_seed(seed, simulate_sfs(means, blocks))
  parts <- lapply(draws, \(draw) copies * draw$counts)
  as_sfs(Reduce(`+`, parts), expected$populations, blocks = parts, sequence_length = 1e7)
}

# Most tests are of the model's own parameters, and so take the ancestral alleles as known.
plain_fit <- function(..., misid = FALSE) demefit::fit_demography(..., misid = misid)

seeded_fit <- function(..., seed = 1) withr::with_seed(seed, plain_fit(...))

# nolint start: T_and_F_symbol_linter.
yri_ceu_model <- function() {
  demography("YRI") |>
    add_epoch(~Tp, size = ~nu1F) |>
    add_split("YRI", into = c("YRI", "CEU")) |>
    add_epoch(~T, size = list(YRI = ~nu1F, CEU = exponential(~nu2B, ~nu2F)), migration = ~m)
}
# nolint end

# Only the sum of its two times matters.
twin_epochs <- function() add_epoch(add_epoch(demography("pop1"), ~T1, ~nu), ~T2, ~nu)

printed <- function(x) gsub("\\s+", " ", paste(utils::capture.output(print(x)), collapse = " "))

expect_ratio <- function(x, expected, within) {
  testthat::expect_lt(max(abs(unname(x) / unname(expected) - 1)), within)
}
