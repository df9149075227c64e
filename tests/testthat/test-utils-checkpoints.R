test_that("a run resumes where it failed, past the jobs that it had finished", {
  log <- withr::local_tempfile()
  trap <- withr::local_tempfile(lines = "")
  task <- function(i) if (i == 6 && file.exists(trap)) stop("Halt.") else logged_draw(i, log)
  run <- function() withr::with_seed(1, c(map_tasks(1:3, task), map_tasks(4:7, task)))
  withr::with_options(list(demefit.checkpoint = withr::local_tempfile()), {
    expect_error(run(), "Halt")
    unlink(trap)
    resumed <- run()
  })
  expect_equal(scan(log, quiet = TRUE), 1:7)
  expect_identical(resumed, run())
})

test_that("another job's results are never taken", {
  log <- withr::local_tempfile()
  run <- function(checkpoint, seed = 1, x = 1:2, scale = 1, shift = 0, inner = sqrt) {
    task <- function(i, scale) inner(logged_draw(i, log, scale)) + shift
    withr::with_seed(seed, map_tasks(x, task, scale, checkpoint = checkpoint))
  }
  folder <- withr::local_tempfile()
  first <- run(folder)
  changes <- list(seed = 2, x = 2:3, scale = 2, shift = 1, inner = function(x) x^2)
  for (i in seq_along(changes)) {
    expect_identical(do.call(run, c(folder, changes[i])), do.call(run, c(list(NULL), changes[i])))
  }
  unlink(log)
  expect_identical(run(folder, x = c(1L, 2L)), first)
  expect_false(file.exists(log))
})

test_that("a damaged checkpoint is worked out again, and a lost one costs no result", {
  folder <- withr::local_tempfile()
  run <- function(task) withr::with_seed(1, map_tasks(1:3, task, checkpoint = folder))
  expected <- run(stats::runif)
  writeLines("damaged", list.files(folder, full.names = TRUE))
  expect_identical(run(stats::runif), expected)
  remove <- function(i) i + unlink(folder, recursive = TRUE)
  expect_warning(results <- run(remove), class = "demefit_warning_checkpoint")
  expect_identical(results, list(1L, 2L, 3L))
})

test_that("a checkpoint never replaces a file", {
  file <- withr::local_tempfile(lines = "data")
  expect_error(map_tasks(1, identity, checkpoint = file), "must be a folder")
  expect_identical(readLines(file), "data")
})

test_that("a long run saves as it goes", {
  folder <- withr::local_tempfile()
  record <- new_task_record(list(x = list(1, 2)), new.env(), folder, NULL)
  record$written <- -Inf
  record_tasks(record, 2L, list("second"))
  again <- new_task_record(list(x = list(1, 2)), new.env(), folder, NULL)
  expect_identical(again$results, list(NULL, "second"))
})

test_that("an edited checkpoint is worked out again, and a later format is refused", {
  folder <- withr::local_tempfile()
  run <- function() withr::with_seed(1, map_tasks(1:3, stats::runif, checkpoint = folder))
  expected <- run()
  file <- list.files(folder, full.names = TRUE)
  part <- readRDS(file)
  edits <- list(indices = c(1L, 2L, 1e9L), indices = -(1:3), results = 1:3, results = list(1))
  for (i in seq_along(edits)) {
    saveRDS(replace(part, names(edits)[i], edits[i]), file)
    expect_identical(run(), expected)
  }
  saveRDS(replace(part, "format_version", format_version + 1L), file)
  expect_error(run(), "later demefit", class = "demefit_error_version")
})
