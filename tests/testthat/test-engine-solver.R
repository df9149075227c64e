# Central differences with one shared plan, beside wide ones of separately checked tight runs.
derivative_error <- function(solver, values) {
  stencil <- function(steps) {
    shifts <- kronecker(t(steps), diag(values, length(values)))
    matrix(values + cbind(0, shifts), length(values), dimnames = list(names(values), NULL))
  }
  part <- \(spectra, i) spectra[, 1L + (i - 1L) * length(values) + seq_along(values)]
  near <- solve_spectra(solver, stencil(c(1, -1) * 1e-4), plan = "first")
  wide <- solve_spectra(solver, stencil(c(1, -1, 2, -2) * 5e-3), tolerance = 1e-9)
  slopes <- (part(near, 1L) - part(near, 2L)) / 2e-4
  exact <- (8 * (part(wide, 1L) - part(wide, 2L)) - (part(wide, 3L) - part(wide, 4L))) / 6e-2
  max(sqrt(colSums((slopes - exact)^2) / colSums(exact^2)))
}

test_that("a shared plan gives derivatives to 1e-5", {
  three <- demography("A") |>
    add_split("A", c("A", "B", "C")) |>
    add_epoch(~time, list(C = exponential(~nu, 2)), migration = ~m) |>
    add_pulse("A", "B", ~f)
  cases <- list(
    list("bottlegrowth", 30, c(nuB = 0.2, nuF = 0.2, T = 0.1)),
    list("split_mig", c(12, 10), c(nu1 = 2, nu2 = 0.5, T = 0.4, m = 1)),
    list("im", c(12, 10), c(s = 0.3, nu1 = 2, nu2 = 3, T = 0.3, m12 = 1, m21 = 0.2)),
    list(three, c(4, 4, 4), c(time = 0.2, nu = 0.3, m = 1, f = 0.2))
  )
  for (case in cases) {
    expect_lt(derivative_error(new_solver(case[[1L]], case[[2L]]), case[[3L]]), 1e-5)
  }
  selected <- new_solver("two_epoch", 20, gamma = ~gamma, h = ~h)
  expect_lt(derivative_error(selected, c(nu = 2, T = 0.1, gamma = -5, h = 0.3)), 1e-5)
})

test_that("differences are smooth at a rate or a duration of zero", {
  solver <- new_solver("im", c(10, 10))
  values <- c(s = 0.1, nu1 = 2, nu2 = 3, T = 0.3, m12 = 0, m21 = 0)
  for (name in c("m12", "T")) {
    values[name] <- 0
    points <- cbind(values, values, values)
    points[name, ] <- c(0, 1e-7, 2e-7)
    spectra <- solve_spectra(solver, points, plan = "first")
    expect_equal(spectra[, 2L] - spectra[, 1L], spectra[, 3L] - spectra[, 2L], tolerance = 1e-4)
  }
})

test_that("an equilibrium has its slope in gamma at 0, for the smallest samples too", {
  for (n in c(2, 4)) {
    solver <- new_solver("constant", n, gamma = ~gamma)
    spectra <- solve_spectra(solver, rbind(gamma = c(0, 1e-6)), plan = "first")
    # To first order, Wright's density gains gamma at every frequency.
    slopes <- (spectra[2:n, 2L] - spectra[2:n, 1L]) / 1e-6
    expect_equal(slopes, rep(1 / (n + 1), n - 1), tolerance = 1e-5)
  }
})

test_that("a plan can be kept, and a point far from it is still accurate", {
  solver <- new_solver("im", c(10, 10))
  values <- c(s = 0.3, nu1 = 2, nu2 = 3, T = 0.3, m12 = 1, m21 = 0.2)
  first <- solve_spectra(solver, values, plan = "first")
  far <- replace(values, c("nu1", "m12"), c(900, 30))
  again <- solve_spectra(solver, cbind(values, far), plan = attr(first, "plan"))
  expect_identical(again[, 1L], first[, 1L])
  expect_identical(again[, 2L], solve_spectra(solver, far)[, 1L])
})

test_that("an impossible point gives NaN and its cause, and leaves the others alone", {
  solver <- new_solver("two_epoch", 5)
  points <- rbind(nu = c(-1, 1, NaN), T = 0.1)
  for (plan in list(NULL, "first")) {
    spectra <- solve_spectra(solver, points, plan = plan)
    expect_true(all(is.nan(spectra[, -2L])))
    expect_equal(spectra[, 2L], c(0, 1 / 1:4, 0))
    expect_identical(grepl("must be positive", attr(spectra, "problems")), c(TRUE, FALSE, TRUE))
  }
})

test_that("results do not depend on the threads, and a forked child gets them too", {
  solver <- new_solver("split_mig", c(8, 8))
  points <- rbind(nu1 = 1:8, nu2 = 1, T = 0.2, m = 8:1)
  threaded <- solve_spectra(solver, points)
  serial <- withr::with_envvar(c(RCPP_PARALLEL_NUM_THREADS = "1"), solve_spectra(solver, points))
  expect_identical(threaded, serial)
  skip_on_os("windows")
  forked <- parallel::mclapply(1:2, \(i) solve_spectra(solver, points), mc.cores = 2L)
  expect_identical(forked, list(threaded, threaded))
})

test_that("an interrupt stops long work on every thread", {
  skip_on_os("windows")
  skip_on_cran()
  solver <- new_solver("out_of_africa", c(60, 60, 60))
  points <- matrix(solver$parameters$start, 13L, 400L, dimnames = list(solver$parameters$name))
  system(sprintf("(sleep 0.3; kill -INT %d)", Sys.getpid()), wait = FALSE)
  expect_identical(tryCatch(solve_spectra(solver, points), interrupt = \(e) "stopped"), "stopped")
  expect_equal(sum(expected_sfs("constant", 2)), 1)
})

test_that("sample times that are all NA mean the last moment", {
  params <- c(nu = 2, T = 0.1)
  expect_identical(
    expected_sfs("two_epoch", 4, params, sample_times = NA), expected_sfs("two_epoch", 4, params)
  )
})

test_that("each column's cells are raised to the floor's share of its total", {
  cells <- cbind(c(0, 1, 1, 1, 1, -1e-20), c(NaN, 1, 0, 0, 0, 0), c(0, 0, 0, 0, 0, 100))
  floored <- cpp_floor_cells(cells)
  expect_identical(floored[, 1L], c(4e-14, 1, 1, 1, 1, 4e-14))
  expect_identical(floored[, 2L], cells[, 2L])
  expect_identical(floored[, 3L], c(rep(100 * cpp_cell_floor(), 5L), 100))
  expect_identical(cells[1L], 0)
})

test_that("a time limit is an ordinary error, on one thread or on several", {
  solver <- new_solver("out_of_africa", c(60, 60, 60))
  points <- matrix(solver$parameters$start, 13L, 400L, dimnames = list(solver$parameters$name))
  for (threads in c("1", "2")) {
    withr::local_envvar(RCPP_PARALLEL_NUM_THREADS = threads)
    expect_time_limit(solve_spectra(solver, points))
    expect_equal(sum(expected_sfs("constant", 2)), 1)
  }
})

test_that("the thread count keeps to CRAN's limit and to the cores that the process may use", {
  threads <- function(wanted, limit) {
    withr::local_envvar(RCPP_PARALLEL_NUM_THREADS = wanted, `_R_CHECK_LIMIT_CORES_` = limit)
    cpp_thread_count()
  }
  limits <- c(NA, "FALSE", "TRUE", "warn")
  expect_identical(vapply(limits, threads, 0L, wanted = 7, USE.NAMES = FALSE), c(7L, 7L, 2L, 2L))
  expect_identical(threads(1, "TRUE"), 1L)
  skip_on_os(c("windows", "mac", "solaris"))
  cores <- parallel::mcaffinity()
  expect_identical(threads(NA, NA), length(cores))
  withr::defer(parallel::mcaffinity(cores))
  parallel::mcaffinity(cores[1L])
  expect_identical(threads(NA, NA), 1L)
})

test_that("a damaged model, solver or plan is an error that names the field", {
  values <- c(nu = 1, T = 1)
  model <- builtin_model("two_epoch")
  for (field in c("kind", "population", "time", "until", "shape")) {
    damaged <- model
    damaged$events[[2L]][[field]] <- NULL
    expect_error(expected_sfs(damaged, 4, values), paste0("damaged.*", field))
  }
  solver <- new_solver(model, 4)
  expect_error(solve_spectra(replace(solver, "shape", list(NA_integer_)), values), "damaged.*shape")
  plan <- attr(solve_spectra(solver, values, plan = "first"), "plan")
  for (i in length(plan) - 0:5) {
    expect_error(solve_spectra(solver, values, plan = replace(plan, i, NaN)), "damaged")
  }
  for (copies in list(matrix(-1L), matrix(0L), matrix(4), matrix(0L, 1L, 0L))) {
    expect_error(solve_spectra(c(solver, list(marginals = copies)), values), "damaged")
  }
  twice <- add_split(demography("A"), "A", c("A", "B")) |> add_epoch(0.1) |> add_sample("A", "old")
  twice$events[[length(twice$events)]]$population <- "B"
  expect_refusal(expected_sfs(twice, c(A = 2)), "begins twice")
})

test_that("no edit of a model, a solver or a plan crashes R", {
  skip_on_cran()
  withr::local_envvar(R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep))
  script <- c(shQuote(test_path("edit-models.R")), 1L, 1000L)
  output <- system2(file.path(R.home("bin"), "Rscript"), script, stdout = TRUE, stderr = TRUE)
  expect_null(attr(output, "status"))
  # Edits that are all refused, or none, would not have reached the engine.
  expect_match(output[length(output)], "^[2-8][0-9]{2} refused$")
})
