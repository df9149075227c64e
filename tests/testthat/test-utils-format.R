test_that("counts are written in full, with commas", {
  expect_identical(format_count(c(7, 2e6)), c("7", "2,000,000"))
  expect_identical(format_count(1234.56789), "1,234.57")
})
