# Sets a plan of two real workers until the calling test ends.
local_workers <- function(kind = "multisession", env = parent.frame()) {
  testthat::skip_if_not_installed("future")
  workers <- if (kind == "cluster") parallel::makePSOCKcluster(2) else 2
  if (kind == "cluster") withr::defer(try(parallel::stopCluster(workers), silent = TRUE), env)
  withr::defer(suppressWarnings(future::plan("sequential")), env)
  future::plan(kind, workers = workers)
}

# A task that adds a line to the file `log` each time it runs.
logged_draw <- function(i, log, scale = 1) {
  cat(i, "\n", file = log, append = TRUE)
  scale * (i + stats::runif(1))
}
