# A path among the reference and public files. The test is skipped where they are absent.
shared_path <- function(...) {
  root <- Sys.getenv("DEMEFIT_SHARED")
  testthat::skip_if_not(dir.exists(root), "DEMEFIT_SHARED is not set")
  file.path(root, ...)
}
