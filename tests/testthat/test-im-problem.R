test_that("points on a bound stay exactly there", {
  problem <- im_problem_of(example_im_fit("full"))
  bounds <- cbind(problem$lower, problem$upper)
  x <- to_search_scale(problem, bounds)
  expect_identical(from_search_scale(problem, x + 1e-12), bounds)
  expect_identical(from_search_scale(problem, x - 1e-12), bounds)
})
