test_that("a seed gives one fit on any threads and under any plan", {
  run <- function() {
    withr::with_seed(1, {
      loci <- simulate_loci(3, c(2, 2), c(theta = 2, m = 0, t = 1))
      suppressWarnings(fit_im(loci, "reduced", control = im_control(2, 10, 4000)))
    })
  }
  threaded <- run()
  withr::with_envvar(c(RCPP_PARALLEL_NUM_THREADS = "1"), expect_identical(run(), threaded))
  skip_on_cran()
  local_workers()
  expect_identical(run(), threaded)
})

test_that("points on a bound stay exactly there", {
  problem <- im_problem_of(example_im_fit("full"))
  bounds <- cbind(problem$lower, problem$upper)
  x <- to_search_scale(problem, bounds)
  expect_identical(from_search_scale(problem, x + 1e-12), bounds)
  expect_identical(from_search_scale(problem, x - 1e-12), bounds)
})
