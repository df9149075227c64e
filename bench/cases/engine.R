# expected_sfs() beside moments: the reference cases, then kinds of input that nothing was tuned to.

# The cases and the accuracy contract are the tests' own.
test_helpers <- function() {
  helpers <- new.env()
  for (file in c("helper-models.R", "helper-engine.R")) {
    sys.source(file.path("tests", "testthat", file), helpers)
  }
  helpers
}

spectrum_of <- function(input, ...) {
  expected_sfs(input$model, input$sample_sizes, gamma = input$gamma, h = input$h, ...)
}

targets <- c(
  two_epoch = 20, growth_1000 = 300, split_migration = 150, split_migration_100 = 1000,
  split_growth = 150, out_of_africa = 50, four_populations = 30, five_populations = 50,
  five_isolated = 500, selection_migration = 10
)
lapply(names(targets), function(name) {
  bench_case(
    name,
    setup = function() test_helpers()$reference_models()[[name]],
    run = spectrum_of,
    peer = function(input) {
      peer_seconds(shared_file("reference", "time_moments.py"), "spectrum", name)
    },
    target = targets[[name]],
    error = function(result, input) {
      exact <- read_sfs(shared_file("reference", "spectra", paste0(name, ".fs")))
      test_helpers()$contract_error(result, exact)
    }
  )
})

# The error of these is against a run at a tolerance of 1e-6.
untuned_case <- function(name, model, sample_sizes, gamma = 0) {
  bench_case(
    name,
    setup = function() list(model = model(), sample_sizes = sample_sizes, gamma = gamma, h = 0.5),
    run = spectrum_of,
    peer = function(input) peer_seconds(file.path("bench", "peers", "engine.py"), name),
    target = 10,
    error = function(result, input) {
      test_helpers()$contract_error(result, spectrum_of(input, tolerance = 1e-6))
    }
  )
}

radiation <- function(populations) add_split(demography("A"), "A", LETTERS[seq_len(populations)])
one_change <- function() add_epoch(demography("A"), 0.15, 3)
growing_pair <- function(migration = 1.5) {
  add_epoch(radiation(2), 0.3, list(A = 1.5, B = exponential(0.2, 4)), migration)
}
epochs <- function(model, count, migration = NULL) {
  for (i in seq_len(count)) model <- add_epoch(model, 0.01, 1.5 + sin(i), migration)
  model
}

untuned_case("four_copies", one_change, 4)
untuned_case("copies_10000", one_change, 10000)
untuned_case("epochs_100", function() epochs(demography("A"), 100), 40)
untuned_case("epochs_30_migration", function() epochs(radiation(2), 30, 1), c(16, 16))
untuned_case("pair_4_4", growing_pair, c(4, 4))
untuned_case("pair_300_6", growing_pair, c(300, 6))
untuned_case("pair_200_200", growing_pair, c(200, 200))
untuned_case("pair_migration_40", function() growing_pair(40), c(24, 24))
untuned_case("three_migration_15", function() add_epoch(radiation(3), 0.5, 1, 15), c(12, 12, 12))
untuned_case("three_unsampled", function() add_epoch(radiation(3), 0.4, 1, 1), c(A = 20, B = 20))
untuned_case("four_all_migrating", function() add_epoch(radiation(4), 0.2, 1, 0.5), rep(8, 4))
untuned_case("selection_200", one_change, 200, gamma = -15)
untuned_case("selection_pair", growing_pair, c(30, 30), gamma = -12)
untuned_case("function_model", function() {
  model <- growing_pair()
  function(params, sample_sizes) expected_sfs(model, sample_sizes)
}, c(16, 12))
