# Usage: Rscript tools/test.R [pattern]
#
# Installs what is missing, builds demefit and runs the tests whose file names match the pattern.
# Tests on reference and public data run when DEMEFIT_SHARED names their folder.

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)[1])
root <- normalizePath(file.path(dirname(gsub("~+~", " ", script, fixed = TRUE)), ".."))
source(file.path(root, "tools", "setup.R"))

set_up(root, also = c("testthat", "withr", "future"))

anchor_shared_folder()
Sys.setenv(NOT_CRAN = "true")

pattern <- commandArgs(trailingOnly = TRUE)
results <- as.data.frame(testthat::test_dir(
  file.path(root, "tests", "testthat"),
  filter = if (length(pattern) > 0) pattern[1], package = "demefit", load_package = "installed",
  reporter = "summary", stop_on_failure = FALSE
))

failed <- results$failed > 0 | results$error
skipped <- results$skipped & !failed
cat(sprintf(
  "%d passed, %d failed, %d skipped\n", sum(!failed & !skipped), sum(failed), sum(skipped)
))
quit(status = as.integer(any(failed)))
