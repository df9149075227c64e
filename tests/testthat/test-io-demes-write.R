round_trip <- function(x, ...) {
  file <- withr::local_tempfile(fileext = ".yaml")
  suppressWarnings(write_demes(x, file, ...), "demefit_warning_msprime")
  read_demes(file)
}

test_that("random histories keep their spectra, simultaneous events included", {
  withr::local_seed(3)
  for (i in 1:40) {
    model <- random_history()
    sizes <- rlang::rep_named(model$populations, 2)
    back <- round_trip(model, reference_size = 7300, generation_time = 29)
    expect_same_spectrum(expected_sfs(back, sizes), expected_sfs(model, sizes), 1e-6)
  }
})

test_that("values are written in individuals, years and fractions, the right way round", {
  params <- c(nu1 = 2, nu2 = 0.5, T = 0.3, m12 = 1, m21 = 0)
  graph <- round_trip("split_asym_mig", params, 1e4, 5)$graph
  expect_equal(graph$time_units, "years")
  expect_equal(graph$demes$pop2$epochs[[1L]]$start_size, 5000)
  expect_equal(
    graph$migrations,
    list(list(source = "pop2", dest = "pop1", start_time = 3e4, end_time = 0, rate = 5e-5))
  )
})

test_that("a demes model comes back as it was", {
  model <- two_demes(
    "- {name: \u03c0, description: 'no',",
    "   epochs: [{start_size: 0.1234567890123456789, selfing_rate: 0.5}]}",
    "migrations: [{demes: [A, B], rate: 1e-7, end_time: 3}]",
    "doi: ['1e4']", "metadata: {a: [1, true]}"
  )
  expect_identical(round_trip(model)$graph, model$graph)
  expect_equal(round_trip(island_model(), c(T_split = 99))$graph$demes$island$start_time, 99)
})

test_that("names that demes forbids are changed, and a nominal size is declared", {
  model <- builtin_model("split_mig", c("1st pop", "_1st_pop"))
  expect_warning(back <- round_trip(model, starts_of(model), 100), class = "demefit_warning_demes")
  expect_equal(back$populations, c("_1st_pop_1", "_1st_pop"))
  expect_message(back <- round_trip("constant"), class = "demefit_message_units")
  expect_match(back$graph$description, "nominal")
})

test_that("nothing is written from values that make no model", {
  file <- local_text("kept")
  params <- c(nu1 = 1, nu2 = 1, T = 1, m = 50)
  expect_refusal(write_demes("split_mig", file, params[-1L], 100), 'no value for "nu1"')
  expect_refusal(write_demes("split_mig", file, params, 10), "rate must be a number from 0 to 1")
  expect_refusal(write_demes(sum, file), "no history")
  expect_equal(readLines(file), "kept")
})

test_that("a fit is written with its estimates, if it has physical units", {
  data <- read_sfs(example_file("simulated_history.fs"))
  fit <- fit_demography(data, island_model(), starts = 1)
  expect_equal(round_trip(fit)$graph$demes$island$start_time, coef(fit)[["T_split"]])

  fit <- fit_demography(data, "split_mig", mutation_rate = 1.25e-8, generation_time = 5, starts = 1)
  back <- round_trip(fit)
  theta <- 4 * root_size(back$graph) * 1.25e-8 * sequence_length(data)
  expect_same_spectrum(expected_sfs(back, c(20, 16), theta = theta), fitted(fit), 2e-4)
  expect_refusal(round_trip(fit_demography(data, "split_mig", starts = 1)), "no physical units")
})

test_that("a fit of fitness effects is written as its neutral history", {
  history <- exact_history(mutation_rate = 1e-8)
  dfe <- fit_dfe(mixed_sfs(c(-1, -20), c(0.5, 0.5)), history, "exponential", 2, starts = 1)
  expect_identical(round_trip(dfe)$graph, round_trip(history)$graph)
  expect_equal(root_size(round_trip(dfe)$graph), 1e4, tolerance = 1e-3)
})

test_that("the path is returned, and what has no history is refused by its own name", {
  file <- withr::local_tempfile(fileext = ".yaml.gz")
  expect_identical(expect_invisible(write_demes("constant", file, reference_size = 50)), file)
  expect_identical(root_size(read_demes(file)$graph), 50)
  expect_error(write_demes(list(), file), "`x` must be a model", class = "demefit_error_argument")
})

test_that("numbers in metadata stay numbers, and text stays text", {
  model <- demes_text(
    "metadata:", "  rate: 2e-8", "  label: '2e-8'", "  tagged: !!str 1e3", "  none: null",
    '  more: {sizes: [1e4, "1e4", 1_000, 0.5], note: say "1e4", empty: {}, flag: true, no: []}',
    "demes: [{name: A, epochs: [{start_size: 1e3}]}]"
  )
  expected <- list(rate = 2e-8, label = "2e-8", tagged = "1e3", none = NULL, more = list(
    sizes = list(1e4, "1e4", 1000, 0.5), note = 'say "1e4"', empty = no_fields, flag = TRUE,
    no = list()
  ))
  expect_identical(model$graph$metadata, expected)
  file <- write_demes(model, withr::local_tempfile())
  expect_identical(read_demes(file)$graph$metadata, expected)
  expect_identical(yaml::read_yaml(file)$metadata$rate, 2e-8)
})

test_that("what msprime cannot read is said", {
  write <- function(model) write_demes(model, withr::local_tempfile(), reference_size = 100)
  expect_warning(write(add_epoch(demography("A"), 1, linear(1, 2))), "msprime cannot read")
  selfing <- demes_text("demes: [{name: A, epochs: [{start_size: 10, selfing_rate: 0.5}]}]")
  expect_warning(write(selfing), class = "demefit_warning_msprime")
  expect_silent(write(add_epoch(demography("A"), 1, exponential(1, 2))))
})

test_that("an ancient sample stays on its side of a pulse at the same time", {
  apart <- demography("A") |>
    add_split("A", c("A", "B")) |>
    add_epoch(0.3)
  pulse <- \(model) add_pulse(model, "A", "B", 0.5)
  sample <- \(model) add_sample(model, "B", "old")
  for (model in list(sample(pulse(apart)), pulse(sample(apart)), pulse(sample(pulse(apart))))) {
    for (model in list(model, add_epoch(model, 0.1))) {
      file <- write_demes(model, withr::local_tempfile(), reference_size = 1e4)
      spectrum <- \(model) as.array(expected_sfs(model, c(old = 4, A = 4)))
      expect_equal(spectrum(read_demes(file)), spectrum(model), tolerance = 1e-4)
    }
  }
})
