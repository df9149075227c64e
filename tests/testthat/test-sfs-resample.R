test_that("simulated cells are Poisson, and tied cells share one count", {
  withr::local_seed(1)
  x <- as_sfs(matrix(c(0, 40, 10, 20, 6, 3, 8, 1, 0), 3), c("a", "b"), sequence_length = 1e4)
  draws <- vapply(simulate_sfs(x, 3000), as.numeric, numeric(9))
  expect_equal(rowMeans(draws), as.numeric(x), tolerance = 0.02)
  expect_equal(apply(draws, 1, stats::var), as.numeric(x), tolerance = 0.08)
  folded <- simulate_sfs(fold_sfs(x), 3000)
  expect_identical(folded[[1]][3, 1], folded[[1]][1, 3])
  expect_equal(stats::var(vapply(folded, function(x) 2 * x[3, 1], 0)), 18, tolerance = 0.08)
  expect_identical(unclass(folded[[1]])[-1], unclass(fold_sfs(x))[-1])
})

test_that("a bootstrap replicate is a sum of blocks drawn with replacement", {
  withr::local_seed(2)
  for (shape in list(5, c(7, 3), c(19, 11))) {
    x <- random_sfs(shape, blocks = 7, sequence_length = 1e5)
    weights <- withr::with_seed(3, stats::rmultinom(4, 7, rep(1, 7)))
    replicates <- withr::with_seed(3, bootstrap_sfs(x, 4))
    expect_equal(sapply(replicates, function(x) c(x$counts)), x$blocks %*% weights)
    expect_identical(dim(replicates[[4]]), dim(x))
    expect_identical(sequence_length(replicates[[4]]), 1e5)
  }
})

test_that("draws that cannot be made are refused", {
  expect_error(bootstrap_sfs(as_sfs(1:4)), "no genome blocks")
  expect_error(simulate_sfs(as_sfs(1:4), 0), "at least 1")
  expect_error(simulate_sfs(as_sfs(1:4), 1e10), class = "demefit_error_memory")
})
