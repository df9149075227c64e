test_that("nesting is found across names, and classified", {
  withr::local_seed(1)
  nesting <- function(data, smaller, larger, ...) {
    smaller <- open_fit(plain_fit(data, smaller, ...))
    find_nesting(smaller, open_fit(plain_fit(data, larger)), NULL)
  }
  two <- noisy(exact_divergence())
  equal <- nesting(two, "split_mig", "split_asym_mig")
  expect_identical(equal$bounded, 0L)
  expect_equal(abs(c(equal$tested)), c(0, 0, 0, 1, 1, 0) / sqrt(2), tolerance = 1e-3)
  expect_identical(nesting(two, "split_no_mig", "split_asym_mig")$bounded, 2L)
  expect_false(nesting(two, "split_no_mig", "secondary_contact")$regular)
  expect_false(nesting(two, "secondary_contact", "secondary_contact", fixed = c(m = 0))$regular)
  one <- noisy(exact_expansion())
  expect_false(nesting(one, "constant", "two_epoch")$regular)
  expect_false(nesting(one, "two_epoch", "three_epoch")$regular)
  expect_false(nesting(one, "two_epoch", "two_epoch", fixed = c(nu = 1))$regular)
  expect_true(nesting(one, "two_epoch", "two_epoch", theta = 4000)$regular)
  expect_true(nesting(one, "two_epoch", "bottlegrowth")$regular)
})

test_that("models that are not nested are refused", {
  withr::local_seed(1)
  data <- noisy(exact_expansion())
  test <- \(smaller, larger) likelihood_ratio_test(plain_fit(data, smaller), larger)
  expect_error(test("growth", plain_fit(data, "two_epoch")), "more free parameters")
  expect_error(test("growth", plain_fit(data, "three_epoch")), class = "demefit_error_nesting")
  elsewhere <- plain_fit(data, "two_epoch", misid = TRUE, upper = c(nu = 2), theta = 5000)
  expect_error(
    likelihood_ratio_test(plain_fit(data, "two_epoch", fixed = c(nu = 3)), elsewhere),
    class = "demefit_error_nesting"
  )
})
