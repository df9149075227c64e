pair_copies <- function(samples, copies) {
  apply(utils::combn(samples, 2L), 2L, \(pair) replace(integer(samples), pair, copies))
}

# The largest error of any marginal, against a tight run that samples nothing else.
marginals_error <- function(model, names, copies, times = NULL, ...) {
  solver <- new_solver(model, stats::setNames(rep(2, length(names)), names), times, ...)
  cells <- solve_spectra(with_marginals(solver, copies), numeric())
  owner <- rep(seq_len(ncol(copies)), apply(copies + 1, 2L, prod))
  expect_length(cells, length(owner))
  max(vapply(seq_len(ncol(copies)), function(j) {
    used <- copies[, j] > 0
    sizes <- stats::setNames(copies[, j], names)[used]
    alone <- expected_sfs(model, sizes, sample_times = times[used], tolerance = 1e-7, ...)
    contract_error(cells[owner == j], alone)
  }, 0))
}

test_that("one pass gives each marginal as it is alone", {
  withr::local_seed(14)
  copies <- cbind(pair_copies(4L, c(3L, 2L)), c(0L, 6L, 0L, 0L), c(1L, 2L, 0L, 2L))
  for (i in 1:6) {
    model <- random_case(4L, c(2, 3), c(0.1, 10), c(0.01, 1), c(0.1, 5))$model
    expect_lt(marginals_error(model, LETTERS[1:4], copies), 1e-4)
  }
})

test_that("marginals take ancient samples, selection, and samples that no spectrum uses", {
  model <- demography("A") |>
    add_split("A", c("A", "B", "C")) |>
    add_epoch(0.2, list(B = 0.5), migration = list("A -> B" = 1)) |>
    add_pulse("B", "C", 0.3) |>
    add_epoch(0.1)
  copies <- rbind(pair_copies(4L, 3L), 0L)
  for (gamma in c(0, -2)) {
    error <- marginals_error(model, c("A", "B", "C", "A", "B"), copies, c(0, 0, 0, 0.15, 0.05),
      gamma = gamma
    )
    expect_lt(error, 1e-4)
  }
})

test_that("pairs of isolated populations need only the moments of pairs", {
  names <- paste0("p", 1:12)
  model <- add_split(demography("p1"), "p1", names) |> add_epoch(0.1)
  withr::local_options(demefit.memory_limit = 2e7)
  solver <- with_marginals(new_solver(model, rep(1, 12L)), pair_copies(12L, 4L))
  pair <- as.vector(as.array(expected_sfs(model, c(p1 = 4, p2 = 4))))
  expect_equal(c(solve_spectra(solver, numeric())), rep(c(0, pair[2:24], 0), 66L))
})

test_that("a function's marginals come from its joint spectrum", {
  values <- c(nu1 = 2, nu2 = 0.5, T = 0.4, m = 1)
  fun <- function(params, sample_sizes) expected_sfs("split_mig", sample_sizes, params)
  copies <- cbind(c(3L, 2L), c(0L, 4L))
  solve <- \(model) c(solve_spectra(with_marginals(new_solver(model, c(9, 9)), copies), values))
  expect_equal(solve(fun), solve("split_mig"))
})

test_that("the cost grows with the sample, and is infinite past the memory limit", {
  solver <- new_solver("out_of_africa", c(2, 2, 2))
  start <- stats::setNames(solver$parameters$start, solver$parameters$name)
  cost <- function(copies) solver_cost(with_marginals(solver, matrix(copies, 3L)), start)
  expect_false(is.unsorted(vapply(c(2L, 8L, 30L), cost, 0), strictly = TRUE))
  expect_identical(cost(5000L), Inf)
  withr::local_options(demefit.memory_limit = 1e6)
  expect_identical(cost(20L), Inf)
})
