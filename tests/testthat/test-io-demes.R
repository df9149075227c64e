test_that("the specification's valid cases are read, and its invalid ones refused", {
  cases <- function(pattern) Sys.glob(shared_path("public", "demes-spec", pattern))
  valid <- cases(c("valid/*.yaml", "examples/tutorial/*.yaml"))
  expect_gt(length(valid), 200L)
  expect_true(all(vapply(valid, \(file) inherits(read_demes(file), "demefit_model"), TRUE)))
  refused <- vapply(cases("invalid/*.yaml"), function(file) {
    isTRUE(tryCatch(read_demes(file), demefit_error_demes = \(cause) TRUE))
  }, TRUE)
  expect_gt(length(refused), 400L)
  expect_equal(names(which(!refused)), character())
})

test_that("the neutral reference files give their spectra", {
  cases <- shared_path("reference", "spectra", "cases.tsv") |>
    utils::read.delim(colClasses = "character")
  for (i in which(cases$gamma == "0")) {
    case <- lapply(cases[i, ], \(field) strsplit(field, ",")[[1L]])
    file <- shared_path("reference", "spectra", case$case)
    ours <- as.array(expected_sfs(
      read_demes(paste0(file, ".yaml")), stats::setNames(as.numeric(case$sample_sizes), case$demes),
      sample_times = as.numeric(case$sample_times)
    ))
    truth <- as.array(read_sfs(paste0(file, ".fs")))
    counted <- which(truth >= 1e-7 * sum(truth, na.rm = TRUE))
    expect_lt(max(abs(ours / truth - 1)[counted]), 1e-4, label = case$case)
  }
})

test_that("line endings and a byte order mark change nothing", {
  file <- example_file("simulated_history.yaml")
  windows <- c(as.raw(c(0xef, 0xbb, 0xbf)), charToRaw(paste(readLines(file), collapse = "\r\n")))
  expect_identical(read_demes(local_text(windows)), read_demes(file))
  expect_refusal(read_demes("absent.yaml"), "There is no file")
})

test_that("moments' example fits from its own files", {
  folder <- shared_path("public", "moments", "demes_inference")
  files <- file.path(folder, c("gutenkunst_ooa.yml", "inference_options.yml", "data.uL_0.36.fs"))
  fit <- fit_demography(read_sfs(files[3L]), read_demes(files[1L], files[2L]), starts = 1)
  expect_gt(as.numeric(logLik(fit)), -3189.8)
  expect_equal(fit$theta, 4 * 0.36 * coef(fit)[["Ne"]])
})
