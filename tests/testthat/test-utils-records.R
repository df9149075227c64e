test_that("records give their fields as vectors and as a data frame", {
  records <- list(a = list(name = "x", size = 1), b = list(name = "y", size = 2))
  expect_identical(field_of(records, "size"), c(1, 2))
  expect_identical(field_of(list(), "name", ""), character())
  expect_identical(
    stack_records(records, c("size", "name")), data.frame(size = c(1, 2), name = c("x", "y"))
  )
  expect_identical(join_lists(list(one = records[1], none = NULL, two = records[2])), records)
})
