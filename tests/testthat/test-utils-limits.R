test_that("the memory limit is 4 GiB, and a refusal says what to reduce", {
  withr::local_options(demefit.memory_limit = NULL)
  expect_identical(check_memory(2^32, "This", "Use less"), 2^32)
  expect_error(
    check_memory(2^33, "This", "Use less"), "This would need 8 GiB.*Use less",
    class = "demefit_error_memory"
  )
})

test_that("the limit can be changed, to a positive number", {
  withr::local_options(demefit.memory_limit = 100)
  expect_error(check_memory(101, "This", "Use less"), class = "demefit_error_memory")
  withr::local_options(demefit.memory_limit = "8G")
  expect_error(memory_limit(), "demefit.memory_limit")
})
