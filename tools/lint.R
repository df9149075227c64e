# Usage: Rscript tools/lint.R [files or folders]
#
# Runs lintr on R code, and clang-format and clang-tidy on C++; on the whole checkout by default.
# lintr looks names up in the installed demefit, so build that first.

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)[1])
root <- normalizePath(file.path(dirname(gsub("~+~", " ", script, fixed = TRUE)), ".."))
source(file.path(root, "tools", "setup.R"))

source_files <- function(paths) {
  paths <- normalizePath(paths, mustWork = TRUE)
  files <- union(paths[!dir.exists(paths)], list.files(paths, recursive = TRUE, full.names = TRUE))
  files[grepl("[.](R|Rmd|cpp|h)$", files) & !startsWith(basename(files), "RcppExports")]
}

# Each check returns the lines of its complaints.
run_tool <- function(tool, arguments) {
  output <- suppressWarnings(system2(tool, shQuote(arguments), stdout = TRUE, stderr = TRUE))
  if (!is.null(attr(output, "status"))) c(output, paste(tool, "failed."))
}

# lintr takes a method for a badly named function unless its generic is in the same file.
check_r <- function(file) {
  methods <- getNamespaceInfo("demefit", "S3methods")[, 3]
  is_method <- function(lint) {
    grepl("^object_(name|length)_", lint$linter) && sub(" .*", "", lint$line) %in% methods
  }
  lints <- Filter(Negate(is_method), unclass(lintr::lint(file)))
  utils::capture.output(for (lint in lints) print(lint))
}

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

# Of two top-level definitions of one name, the later would silently win.
check_definitions <- function(files) {
  names <- lapply(files, function(file) {
    assignments <- Filter(function(code) rlang::is_call(code, "<-"), as.list(parse(file)))
    vapply(assignments, function(code) deparse1(code[[2]]), "")
  })
  places <- split(rep(basename(files), lengths(names)), unlist(names))
  places <- places[lengths(places) > 1]
  sprintf("%s is defined more than once: %s", names(places), vapply(places, toString, ""))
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
  mc.cores = build_jobs(), mc.preschedule = FALSE
)
clean <- vapply(complaints, identical, NA, character())
repeats <- check_definitions(Sys.glob(file.path(root, c("R/*.R", "tests/testthat/helper-*.R"))))
writeLines(c(as.character(unlist(complaints)), repeats))
cat(sprintf("%d of %d files are clean\n", sum(clean), length(files)))
quit(status = as.integer(!all(clean) || length(repeats) > 0))
