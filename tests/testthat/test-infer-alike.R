withr::local_seed(2)

test_that("fits to other sizes of the same data are compared on the same ones", {
  set <- marginal_sfs(four_draw())
  small <- seeded_fit(set, four_model(), sample_sizes = 2)
  large <- seeded_fit(set, four_model(), fixed = c(nu_b = 2))
  alike <- update(large, sample_sizes = 2)
  expect_message(test <- likelihood_ratio_test(large, small), "made again")
  expect_equal(test$ratio, 2 * (small$log_likelihood - alike$log_likelihood), tolerance = 1e-3)
  expect_message(table <- compare_models(large, small), class = "demefit_message_sizes")
  expect_equal(attr(table, "fits")$large$data, alike$data)
  other <- seeded_fit(marginal_sfs(four_draw()), four_model(), starts = 1)
  expect_error(compare_models(other, small), "different data")
})

test_that("bootstraps follow their fit to the common sizes", {
  data <- noisy(exact_expansion())
  large <- plain_fit(data, "two_epoch", bootstraps = simulate_sfs(data, 30), starts = 1)
  small <- plain_fit(data, "constant", sample_sizes = 10)
  table <- suppressMessages(compare_models(large, small))
  expect_identical(attr(table, "criterion"), "CLAIC")
  alike <- compare_models(large = update(large, sample_sizes = 10), small)
  expect_equal(table$CLAIC, alike$CLAIC, tolerance = 1e-4)
})

test_that("a fit that is made again keeps its own sequence length", {
  counts <- example_counts(populations = "north")
  fit <- \(size, ...) plain_fit(counts, "constant", sample_sizes = size, ...)
  large <- fit(20, sequence_length = 2e6)
  for (small in list(fit(6), fit(6, sequence_length = 1e6))) {
    again <- attr(suppressMessages(compare_models(large, small)), "fits")$large
    expect_equal(sequence_length(again$data), sequence_length(fit(6, sequence_length = 2e6)$data))
  }
})
