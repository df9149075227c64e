founded <- function() add_split(demography("A"), "A", c("A", "B"))

expect_same_spectra <- function(model, plain, params = NULL) {
  sizes <- rlang::rep_named(plain$populations, 3)
  cells <- function(x, ...) as.array(expected_sfs(x, sizes, ..., tolerance = 1e-8))
  testthat::expect_equal(cells(model, params), cells(plain), tolerance = 1e-6)
}

growing <- function() {
  founded() |>
    set_size(list(A = linear(to = 3), B = exponential(~a, ~b))) |>
    set_migration(list("A -> B" = ~m)) |>
    add_epoch(~t1) |>
    add_split("B", c("B", "C")) |>
    add_epoch(~t2) |>
    add_pulse("C", "A", 0.2) |>
    add_epoch(0.1)
}
growing_values <- c(a = 0.125, b = 2, m = 1.5, t1 = 0.2, t2 = 0.1)

test_that("growth and migration run through splits and pulses", {
  flow <- list("A -> B" = 1.5)
  plain <- founded() |>
    add_epoch(0.2, list(A = linear(1, 2), B = exponential(0.125, 0.5)), flow) |>
    add_split("B", c("B", "C")) |>
    add_epoch(0.1, list(A = linear(2, 2.5), B = exponential(0.5, 1)), flow) |>
    add_pulse("C", "A", 0.2) |>
    add_epoch(0.1, list(A = linear(2.5, 3), B = exponential(1, 2)), flow)
  model <- growing()
  expect_identical(model$parameters$name, names(growing_values))
  expect_identical(model$parameters$role, c("size", "size", "rate", "time", "time"))
  expect_same_spectra(model, plain, growing_values)
})

test_that("a curve ends when the size is next given or the population ends", {
  start <- founded() |>
    set_size(exponential(0.25, 4)) |>
    add_epoch(0.1) |>
    add_epoch(0.1)
  plain <- add_epoch(founded(), 0.2, exponential(0.25, 4))
  finish <- function(model) {
    model |>
      add_split("B", c("C", "D")) |>
      add_epoch(0.1, list(A = linear(to = 1)))
  }
  expect_same_spectra(finish(start), finish(plain))
  expect_same_spectra(add_epoch(set_size(start, 2), 0.1), add_epoch(plain, 0.1, 2))
  instant <- add_epoch(set_size(founded(), exponential(0.25, 4)), 0)
  expect_same_spectra(add_epoch(set_size(instant, 4), 0.1), add_epoch(founded(), 0.1, 4))
})

test_that("an epoch's migration is laid over that which lasts", {
  model <- set_migration(founded(), 1) |>
    add_epoch(0.1, migration = list("A -> B" = 0)) |>
    add_split("B", c("B", "C")) |>
    add_epoch(0.1, migration = list("C -> A" = 2)) |>
    set_migration(list("B -> A" = 0, "B -> C" = 3)) |>
    add_epoch(0.1) |>
    end_population("C") |>
    add_epoch(0.1)
  plain <- add_epoch(founded(), 0.1, migration = list("B -> A" = 1)) |>
    add_split("B", c("B", "C")) |>
    add_epoch(0.1, migration = list("A <-> B" = 1, "C -> A" = 2)) |>
    add_epoch(0.1, migration = list("A -> B" = 1, "B -> C" = 3)) |>
    end_population("C") |>
    add_epoch(0.1, migration = list("A -> B" = 1))
  expect_same_spectra(model, plain)
  expect_refusal(set_migration(demography(), 1), "needs two populations")
  expect_refusal(set_size(founded(), list(C = 1)), 'no living population "C"')
})

test_that("a curve is printed, described, drawn and written as one", {
  model <- growing()
  lines <- trimws(format(model))
  expect_true("size B = a to b (exponential, over 3 epochs)" %in% lines)
  expect_true("size C = size of B after epoch 1" %in% lines)
  about <- field_of(stated_values(model), "about", "")
  expect_identical(grep("size of B|split of C", about, value = TRUE), c(
    "first size of B", "last size of B", "time since the split of C from B"
  ))
  expect_s3_class(autoplot(model, growing_values), "ggplot")
  file <- write_demes(model, withr::local_tempfile(), growing_values, 1000) |>
    suppressWarnings("demefit_warning_msprime")
  written <- read_demes(file)
  expect_length(written$graph$demes$B$epochs, 1L)
  expect_length(written$graph$migrations, 1L)
  expect_same_spectra(model, written, growing_values)
})
