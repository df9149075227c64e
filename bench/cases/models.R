# Building, reading, writing and fitting models, beside Python's demes and moments.

demes_peer <- function(...) peer_seconds("bench/peers/demes_peer.py", ...)

# A root of many epochs with a chain of demes that exchange migrants.
chain_file <- function(count) {
  i <- seq_len(count)
  file <- tempfile(fileext = ".yaml")
  writeLines(c(
    "time_units: generations", "demes:", "- name: d0", "  epochs:",
    sprintf("  - {start_size: %d, end_time: %d}", 100L + count:0, 10L * count:0),
    sprintf("- {name: d%d, ancestors: [d0], start_time: %d, epochs: [{start_size: 100}]}", i, i),
    "migrations:", sprintf("- {demes: [d%d, d%d], rate: 1e-5}", i, i - 1L)
  ), file)
  file
}

demes_file_cases <- function(size, make_file) {
  bench_case(
    paste0("read_demes_", size),
    setup = make_file, run = function(input) read_demes(input),
    peer = function(input) demes_peer("load", input), peer_name = "demes"
  )
  bench_case(
    paste0("write_demes_", size),
    setup = function() {
      file <- make_file()
      list(file = file, model = read_demes(file), out = tempfile())
    },
    run = function(input) write_demes(input$model, input$out),
    peer = function(input) demes_peer("dump", input$file), peer_name = "demes"
  )
}

demes_file_cases(3, function() "inst/extdata/simulated_history.yaml")
demes_file_cases(500, function() chain_file(500L))

bench_case(
  "build_200_epochs",
  setup = function() lapply(paste0("x", 1:400), reformulate),
  run = function(input) {
    Reduce(\(model, i) add_epoch(model, input[[i]], input[[200L + i]]), 1:200, demography())
  },
  peer = function(input) demes_peer("build", 200), peer_name = "demes"
)

# `error` is how far the log-likelihood falls short of its exact value at moments' answer.
bench_case(
  "fit_demes_14_parameters",
  setup = function() shared_file("public", "moments", "demes_inference"),
  run = function(input) {
    files <- file.path(input, c("gutenkunst_ooa.yml", "inference_options.yml", "data.uL_0.36.fs"))
    model <- read_demes(files[1L], files[2L])
    fit_demography(read_sfs(files[3L]), model, misid = FALSE, starts = 1)
  },
  peer = function(input) demes_peer("fit", input, 0.36), target = 200, slow = TRUE,
  error = function(result, input) max(-3189.8 - as.numeric(logLik(result)), 0)
)

# `error` is how far the log-likelihood falls short of the truth's.
bench_case(
  "fit_out_of_africa",
  setup = function() {
    model <- builtin_model("out_of_africa")
    truth <- c(1.685, 0.219, 0.288, 0.325, 0.137, 4.07, 0.07, 7.41, 0.058, 3.65, 0.44, 0.28, 1.4)
    expected <- expected_sfs(model, c(20, 20, 20), setNames(truth, model$parameters$name))
    data <- simulate_sfs(expected * (17000 / sum(expected)), 1)[[1L]]
    list(data = data, truth = log_likelihood(data, expected, "multinomial"))
  },
  run = function(input) fit_demography(input$data, "out_of_africa", misid = FALSE), slow = TRUE,
  error = function(result, input) max(input$truth - as.numeric(logLik(result)), 0)
)
