test_that("a missing file or a folder is not a file", {
  expect_error(check_file(tempfile()), "There is no file", class = "demefit_error_file")
  expect_error(check_file(tempdir()), "There is no file", class = "demefit_error_file")
})

test_that("a file is replaced whole or not at all", {
  folder <- withr::local_tempdir()
  file <- file.path(folder, "result.txt")
  write_whole(file, function(path) writeLines("first", path))
  write_whole(file, function(path) writeLines("second", path))
  for (fail in list(stop, warning)) {
    expect_error(write_whole(file, function(path) c(writeLines("half", path), fail("Disk full."))))
  }
  expect_identical(readLines(file), "second")
  expect_identical(list.files(folder, all.files = TRUE, no.. = TRUE), "result.txt")
})

test_that("a place that cannot take the file is named", {
  expect_error(write_whole(file.path(tempfile(), "a"), file.create), "There is no folder")
  expect_error(write_whole(withr::local_tempdir(), file.create), class = "demefit_error_file")
})
