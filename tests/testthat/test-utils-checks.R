test_that("conditions carry their kind and call, and never evaluate users' text", {
  name <- "{stop('evaluated')}"
  fail <- function() abort("No {.val {name}}.", "model", detail = 1)
  failure <- expect_error(fail(), name, fixed = TRUE)
  expect_identical(class(failure)[1:2], c("demefit_error_model", "demefit_error"))
  expect_identical(failure$call, quote(fail()))
  expect_identical(failure$detail, 1)
  expect_warning(warn("No {name}.", "fit"), class = "demefit_warning_fit")
  expect_error(check_number(name), name, fixed = TRUE)
})

test_that("a number is checked against each limit", {
  expect_identical(check_number(0, min = 0, max = 0), 0)
  expect_null(check_number(NULL, null = TRUE))
  for (bad in list(NULL, NA, NaN, Inf, "1", TRUE, 1:2, list(1), factor(1))) {
    expect_error(check_number(bad), "`bad` must be a number, not", class = "demefit_error_argument")
  }
  expect_error(check_number(0, above = 0), "a number above 0, not 0")
  expect_error(check_number(3, min = 1, max = 2), "of at least 1 and of at most 2")
  expect_error(check_number(1.5, whole = TRUE), "a whole number")
})

test_that("flags, strings, classes and sample sizes are checked", {
  expect_false(check_flag(FALSE))
  for (bad in list(NA, 1, NULL, c(TRUE, TRUE))) expect_error(check_flag(bad), "TRUE or FALSE")
  expect_null(check_string(NULL, null = TRUE))
  for (bad in list("", NA_character_, letters, 1)) expect_error(check_string(bad), "one non-empty")
  expect_error(check_class(1, "demefit_fit", "a fit"), "must be a fit, not 1")
  expect_identical(check_sample_sizes(c(A = 1, B = 20)), c(A = 1, B = 20))
  for (bad in list(0, 2.5, c(2, NA), Inf, numeric(), "4")) {
    expect_error(check_sample_sizes(bad), "whole numbers of gene copies")
  }
})
