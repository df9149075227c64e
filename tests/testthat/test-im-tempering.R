test_that("neighbours are mutual, even among equal points", {
  problem <- im_problem_of(example_im_fit())
  points <- cbind(matrix(1, 6, 9), matrix(1:30, 6))
  near <- nearest_points(problem, points)
  for (k in seq_along(near)) {
    expect_true(all(vapply(near[near[[k]] + 1], function(x) (k - 1) %in% x, TRUE)))
  }
})

test_that("a start from a recent split is not stretched to anchors that are all far older", {
  withr::local_seed(1)
  problem <- new_im_problem(pair_loci(2), "full", c(rep(10, 5), 1e6), 1)
  anchors <- weighted_anchors(list(cbind(c(1, 1, 1, 0, 0, 1e5), c(1, 1, 1, 1, 1, 1e5))), 1)
  walkers <- new_walkers(problem$genealogies, matrix(0, 2))
  genealogy <- temper(problem, walkers, anchors, 1, 5)[[1]]$state$genealogy
  expect_lt(max(genealogy$time), 20)
})
