test_that("the likelihood is the sum of Poisson log densities", {
  expected <- exact_divergence(200)
  data <- noisy(expected)
  naive <- \(means) sum(dpois(as.array(data), means, log = TRUE), na.rm = TRUE)
  expect_equal(log_likelihood(data, expected), naive(as.array(expected)))
  theta <- optimal_theta(data, expected / 200)
  expect_equal(theta, 200 * sum(data) / sum(expected))
  expect_equal(
    log_likelihood(data, expected, "multinomial"), naive(as.array(expected) * theta / 200)
  )
})

test_that("counts may be fractional, and impossible ones give -Inf", {
  data <- as_sfs(c(0, 2.5, 0, 0), folded = FALSE)
  expect_equal(
    log_likelihood(data, as_sfs(c(0, 2, 0, 0), folded = FALSE)), 2.5 * log(2) - 2 - lgamma(3.5)
  )
  expect_identical(log_likelihood(data, as_sfs(c(0, 0, 1, 0))), -Inf)
})

test_that("the expected spectrum is folded, masked and ordered like the data", {
  expected <- exact_divergence()
  data <- noisy(expected)
  value <- log_likelihood(data, expected)
  expect_equal(log_likelihood(data, marginalize_sfs(expected, c("south", "north"))), value)
  folded <- fold_sfs(data)
  expect_equal(log_likelihood(folded, expected), log_likelihood(folded, fold_sfs(expected)))
  expect_equal(
    log_likelihood(mask_sfs(data, min_count = 2), expected),
    log_likelihood(data, mask_sfs(expected, min_count = 2))
  )
  expect_equal(log_likelihood(data, expected_sfs("split_mig", c(8, 6), divergence, 3000)), value)
  expect_error(log_likelihood(data, folded), class = "demefit_error_folded")
  expect_error(log_likelihood(data, project_sfs(expected, c(4, 4))), "4 \\+ 4")
  expect_error(log_likelihood(data, as_sfs(expected$counts, c("a", "b"))), "north")
  expect_error(log_likelihood(data, expected, "normal"), class = "demefit_error_argument")
})

test_that("misidentification mixes each cell with its mirror, in blocks too", {
  x <- linked(exact_divergence(), blocks = 3)
  mixed <- misidentify_sfs(x, 0.1)
  expect_equal(c(mixed$counts), 0.9 * c(x$counts) + 0.1 * rev(x$counts))
  expect_equal(rowSums(mixed$blocks), c(mixed$counts))
  expect_equal(fold_sfs(mixed), fold_sfs(x))
  masked <- misidentify_sfs(as_sfs(c(0, NA, 2, 3, 0)), 0.1)
  expect_equal(c(masked$mask), c(TRUE, TRUE, FALSE, TRUE, TRUE))
  expect_error(misidentify_sfs(fold_sfs(x), 0.1), class = "demefit_error_folded")
  expect_error(misidentify_sfs(x, 1.5), class = "demefit_error_argument")
})
