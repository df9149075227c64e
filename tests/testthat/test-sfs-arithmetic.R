test_that("pooling and scaling keep blocks and length in step with the cells", {
  withr::local_seed(1)
  x <- random_sfs(c(4, 3), sequence_length = 1000)
  y <- mask_sfs(random_sfs(c(4, 3), blocks = 2, sequence_length = 500), min_count = 2)
  both <- x + y
  expect_equal(as.array(both), as.array(x) + as.array(y))
  expect_equal(rowSums(both$blocks), as.vector(both$counts))
  expect_equal(c(ncol(both$blocks), sequence_length(both)), c(5, 1500))
  expect_equal(2 * x, x / 0.5)
  expect_equal(list((x * 2)$blocks, sequence_length(x * 2)), list(2 * x$blocks, 2000))
  bare <- x + as_sfs(as.array(x))
  expect_null(bare$blocks)
  expect_null(sequence_length(bare))
})

test_that("other arithmetic gives plain values, and summaries skip masked cells", {
  x <- as_sfs(c(100, 3, 2, 1, 100))
  cells <- as.array(x)
  expect_identical(list(x - x, x / x, 1 / x), list(cells - cells, cells / cells, 1 / cells))
  expect_identical(list(-x, x * -1, x > 1, log(x)), list(-cells, -cells, cells > 1, log(cells)))
  expect_identical(c(sum(x), range(x), sum(x, 1)), c(6, 1, 3, 7))
})

test_that("spectra that do not match are not combined", {
  x <- as_sfs(matrix(1:9, 3), c("a", "b"))
  expect_error(x + as_sfs(1:9), "different sample sizes")
  expect_error(x + fold_sfs(x), "folded")
  expect_error(x + marginalize_sfs(x, 2:1), "different populations")
})
