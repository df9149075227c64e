pooled_search <- function(fit, rates) {
  problem <- new_im_problem(fit$loci, "full", fit$upper, rates)
  search <- new_search(NULL, fit$joint$genealogies, im_kinds == "m")
  points <- exact_loci()$points
  for (some in list(1:4, c(1, 3, 6))) {
    search <- sample_round(problem, search, weighted_anchors(list(points[, some]), 1), 12000)
  }
  list(problem = problem, search = search)
}

test_that("pooled rounds give the exact likelihood between their anchors", {
  withr::local_seed(1)
  pool <- pooled_search(pair_fit(), rep(1, 7))
  at <- function(x) evaluate_pool(pool$problem, pool$search, x[c(1, 1, 1, 2, 2, 3)])$value
  exact <- pair_log_likelihood(1.3, 0, 0.6) - pair_log_likelihood(0.9, 0.4, 1.6)
  expect_lt(abs(at(c(1.3, 0, 0.6)) - at(c(0.9, 0.4, 1.6)) - exact), 0.2)
})

test_that("the surface's gradient matches differences, with its caution and varying rates", {
  withr::local_seed(2)
  pool <- pooled_search(example_im_fit("full"), "vary")
  surface <- cautious_surface(pool$problem, pool$search)
  point <- c(1.2, 2, 1.5, 0.8, 0.2, 1.4)
  differences <- apply(diag(0.01, 6), 2, function(step) {
    (surface(point * exp(step))$value - surface(point * exp(-step))$value) / 0.02
  })
  expect_equal(surface(point)$gradient, differences, tolerance = 0.005)
})

test_that("many points at once give what each does alone, in every instruction set", {
  withr::local_seed(3)
  pool <- pooled_search(example_im_fit("full"), "vary")
  points <- exact_loci()$points
  evaluate <- function(x) evaluate_pool(pool$problem, pool$search, x, gradient = TRUE)
  together <- evaluate(points)
  expect_identical(together$value, apply(points, 2, function(x) evaluate(x)$value))
  # The weights of the first locus at the first point, in double precision.
  samples <- readBin(pool$search$samples[[1]], "double", 1e7, size = 4)
  samples <- matrix(aperm(array(samples, c(16, 13, length(samples) / 208)), c(1, 3, 2)), ncol = 13)
  logs <- samples %*% c(0, 0, 0, log(0.5), log(0.5), 0, -2, -2, -2, -0.5, -0.5, -1, 1)
  expect_equal(exp(together$locus_values[1]), sum(exp(logs)), tolerance = 1e-5)
  for (simd in c("portable", "avx2")) {
    narrower <- withr::with_envvar(c(DEMEFIT_SIMD = simd), evaluate(points))
    expect_equal(narrower, together, tolerance = 1e-3)
  }
})

test_that("a locus whose every sample has a migrant is still compared with isolation", {
  withr::local_seed(4)
  problem <- new_im_problem(pair_loci(0), "reduced", rep(20, 6), 1)
  points <- cbind(c(1, 1, 1, 0, 0, 5), c(1, 1, 1, 0.5, 0.5, 5))
  recent <- rbind(points[-6, c(1, 1, 1)], c(3.5, 2, 0.5))
  bridge <- bridge_points(problem, recent[, 3], points[, 2])
  anchors <- weighted_anchors(list(points, recent, bridge), c(1, 1, 1))
  search <- new_search(NULL, problem$genealogies, im_kinds == "m")
  search <- sample_round(problem, search, weighted_anchors(list(points[, c(2, 2)]), 1), 600)
  expect_lt(evaluate_pool(problem, search, points[, 1])$value, -9e5)
  z <- guess_z(problem, search, anchors$points)
  comparison <- new_comparison(problem, problem$genealogies, anchors, z, 6, 2000)
  comparison <- extend_comparison(problem, comparison, 4e5)
  exact <- log(pair_likelihood(0, 1, 0.5, 5) / pair_likelihood(0, 1, 0, 5))
  expect_equal(diff(comparison$values[1:2]), exact, tolerance = 0.03)
})
