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

test_that("neighbours are mutual, even among equal points", {
  problem <- im_problem_of(example_im_fit())
  points <- cbind(matrix(1, 6, 9), matrix(1:30, 6))
  near <- nearest_points(problem, points)
  for (k in seq_along(near)) {
    expect_true(all(vapply(near[near[[k]] + 1], function(x) (k - 1) %in% x, TRUE)))
  }
})
