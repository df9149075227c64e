# Usage: Rscript tools/lint.R [files or folders]
#
# Runs lintr on R code, and clang-format and clang-tidy on C++; on the whole checkout by default.
# lintr looks names up in the installed demefit, so build that first.

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)[1])
root <- normalizePath(file.path(dirname(gsub("~+~", " ", script, fixed = TRUE)), ".."))
source(file.path(root, "tools", "setup.R"))

source_files <- function(paths) {
  paths <- normalizePath(paths, mustWork = TRUE)
  files <- c(paths[!dir.exists(paths)], list.files(paths, recursive = TRUE, full.names = TRUE))
  files[grepl("[.](R|Rmd|cpp|h)$", files) & !startsWith(basename(files), "RcppExports")]
}

# Each check returns the lines of its complaints.
run_tool <- function(tool, arguments) {
  output <- suppressWarnings(system2(tool, shQuote(arguments), stdout = TRUE, stderr = TRUE))
  if (!is.null(attr(output, "status"))) c(output, paste(tool, "failed."))
}

check_r <- function(file) utils::capture.output(print(lintr::lint(file)))

# clang-tidy sees a header through the files that include it.
check_cpp <- function(file) {
  linked <- names(requirements(read.dcf(file.path(root, "DESCRIPTION"), "LinkingTo")))
  headers <- vapply(linked, function(name) system.file("include", package = name), "")
  headers <- c(R.home("include"), headers[nzchar(headers)])
  flags <- c(
    "-std=c++17", "-Wall", "-Wextra", "-pedantic", "-DNDEBUG", paste0("-I", file.path(root, "src")),
    paste0("-isystem", headers)
  )
  c(
    run_tool("clang-format", c("--dry-run", "--Werror", file)),
    if (endsWith(file, ".cpp")) run_tool("clang-tidy", c("--quiet", file, "--", flags))
  )
}

# Tests and benchmarks call these without naming where they come from.
attach_helpers <- function() {
  library(testthat)
  library(demefit)
  helpers <- attach(NULL, name = "helpers")
  files <- c("tests/testthat/helper-*.R", "bench/harness.R")
  for (file in Sys.glob(file.path(root, files))) sys.source(file, helpers)
}

paths <- commandArgs(trailingOnly = TRUE)
everything <- file.path(root, c("src", "R", "tests", "tools", "bench", "vignettes"))
files <- source_files(if (length(paths) > 0) paths else everything[dir.exists(everything)])
is_r <- grepl("[.]R(md)?$", files)
if (any(is_r)) {
  attach_helpers()
  invisible(loadNamespace("lintr"))
}

complaints <- parallel::mclapply(
  seq_along(files), function(i) as.character((if (is_r[i]) check_r else check_cpp)(files[i])),
  mc.cores = if (length(paths) > 0) 1 else build_jobs(), mc.preschedule = FALSE
)
clean <- vapply(complaints, identical, NA, character())
writeLines(as.character(unlist(complaints)))
cat(sprintf("%d of %d files are clean\n", sum(clean), length(files)))
quit(status = as.integer(!all(clean)))
