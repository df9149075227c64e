test_that("posterior means match quadrature", {
  means <- tidy(pair_fit())
  expect_lt(max(abs(means$posterior_mean - c(1.18983, 0.93985, 2.17266)) / means$mc_error), 4)
})

test_that("six parameters with varying rates are calibrated", {
  withr::local_seed(4)
  upper <- c(4, 4, 4, 2, 2, 2)
  ranks <- replicate(60, {
    truth <- stats::setNames(upper * stats::runif(6), im_parameters)
    rates <- exp(stats::rnorm(1, sd = sqrt(1 / 2)) * c(1, -1))
    loci <- simulate_loci(2, c(4, 3), truth, rates)
    chains <- warm_up(new_chains(new_im_problem(loci, "full", upper, "vary"), 1L), 100)
    rowMeans(run_chains(chains, 200, 4)$points[, , 1] < truth)
  })
  # Uniform ranks have mean 1/2 and variance 1/12.
  expect_lt(max(abs(rowMeans(ranks) - 0.5)), 0.13)
  expect_lt(abs(mean((ranks - 0.5)^2) - 1 / 12), 0.015)
})

test_that("posterior means agree with IMa3's", {
  withr::local_seed(5)
  peer <- utils::read.delim(shared_path("reference", "loci", "posterior_means.tsv"))
  peer <- peer[peer$source == "IMa3" & peer$data == "two_loci_c", ]
  loci <- read_loci(shared_path("reference", "loci", "two_loci_c.u"))
  problem <- new_im_problem(loci, "full", rep(10, 6), c(1, 1))
  ours <- sample_posterior(problem, list(effective_size = 200, max_steps = 4e4))
  errors <- sqrt(ours$diagnostics$mc_error^2 + peer$standard_error^2)
  expect_lt(max(abs(apply(ours$draws, 3, mean) - peer$mean) / errors), 4)
})
