test_that("neighbours are mutual, even among equal points", {
  problem <- im_problem_of(example_im_fit())
  points <- cbind(matrix(1, 6, 9), matrix(1:30, 6))
  near <- nearest_points(problem, points)
  for (k in seq_along(near)) {
    expect_true(all(vapply(near[near[[k]] + 1], function(x) (k - 1) %in% x, TRUE)))
  }
})
