test_that("single loci have their exact likelihood ratios", {
  withr::local_seed(1)
  exact <- exact_loci()
  for (case in exact$cases) {
    ratios <- sampled_ratios(case$loci, exact$points, 1e5)
    expect_lt(max(abs(ratios$values - case$exact) / ratios$errors), 4.5)
    expect_lt(max(ratios$errors), 0.05)
  }
})

test_that("inheritance scalars and mutation rates rescale a locus's parameters", {
  withr::local_seed(2)
  exact <- exact_loci()
  case <- exact$cases[[1]]
  case$loci[[1]]$inheritance <- 0.25
  points <- exact$points / c(0.75, 0.75, 0.75, 1 / 3, 1 / 3, 3)
  ratios <- sampled_ratios(case$loci, points, 1e5, rates = 3)
  expect_lt(max(abs(ratios$values - case$exact) / ratios$errors), 4.5)
})

test_that("varying rates are integrated out with their product held at 1", {
  withr::local_seed(3)
  points <- cbind(c(1, 0, 2), c(2, 0.5, 1.5), c(0.6, 1, 4))
  log_rates <- seq(-3, 3, 0.25)
  exact <- apply(points, 2, function(x) {
    weights <- outer(exp(log_rates), c(4, 9), Vectorize(function(u, k) {
      pair_likelihood(k, x[1] * u, x[2] / u, x[3] * u) * stats::dnorm(log(u))
    }))
    moment <- function(power) colSums(weights * log_rates^power) / colSums(weights)
    at_zero <- stats::dnorm(0, sum(moment(1)), sqrt(sum(moment(2) - moment(1)^2)))
    log(c(true = sum(weights[, 1] * rev(weights[, 2])), normal = prod(colSums(weights)) * at_zero))
  })
  exact <- exact[, -1] - exact[, 1]
  ratios <- sampled_ratios(pair_loci(c(4, 9)), points[c(1, 1, 1, 2, 2, 3), ], 2e5, "vary")
  expect_lt(max(abs(ratios$values - exact["normal", ]) / ratios$errors), 4.5)
  # The normal density is an approximation, at its worst with so few loci and mutations.
  expect_lt(max(abs(exact["normal", ] - exact["true", ])), 0.1)
})

test_that("probes have the exact likelihood, with the loci given unequal steps", {
  withr::local_seed(4)
  exact <- exact_loci()
  cases <- exact$cases[c(1, 5)]
  problem <- new_im_problem(c(cases[[1]]$loci, cases[[2]]$loci), "full", rep(10, 6), c(1, 1))
  anchors <- weighted_anchors(list(exact$points * 1.15), 1)
  anchors[c("probes", "watched")] <- list(exact$points[, c(1:6, 3)], 6)
  comparison <- new_comparison(problem, problem$genealogies, anchors, matrix(0, 6, 2), 4, 500)
  comparison <- extend_comparison(problem, comparison, 3e4)
  comparison$variances <- c(1, 9)
  comparison <- extend_comparison(problem, comparison, 9e4)
  expect_equal(comparison$locus_steps, c(6e4, 18e4), tolerance = 0.01)
  ratios <- function(values) values[8:12] - values[7]
  errors <- comparison_error(comparison, ratios)
  misses <- ratios(comparison$values) - cases[[1]]$exact - cases[[2]]$exact
  expect_lt(max(abs(misses) / errors), 4.5)
  expect_lt(max(errors), 0.15)
  logs <- rowSums(matrix(likelihood_parts(cbind(comparison$probed))$log, 7))
  expect_equal(logs, comparison$values[6 + c(1:6, 3)])
})

test_that("the stated error matches the spread over seeds, as pieces are joined", {
  withr::local_seed(5)
  problem <- new_im_problem(pair_loci(0:5), "full", rep(10, 6), rep(1, 6))
  anchors <- weighted_anchors(list(exact_loci()$points[, 1:3]), 1)
  start <- new_comparison(problem, problem$genealogies, anchors, matrix(0, 3, 6), 4, 300)
  ratio <- function(values) values[2] - values[1]
  runs <- replicate(60, {
    comparison <- extend_comparison(problem, start, 640)
    comparison$variances <- (1:6)^2
    comparison <- extend_comparison(problem, comparison, 640)
    c(ratio(comparison$values), comparison_error(comparison, ratio))
  })
  expect_equal(stats::sd(runs[1, ]) / sqrt(mean(runs[2, ]^2)), 1, tolerance = 0.3)
})
