# Fits of split_mig to 15 + 12 diploids, from one start. The plain fit is to perfect calls, at the
# same sample sizes.

simulated_calls <- function(...) {
  source(shared_file("reference", "field_calls.R"), local = TRUE)
  calls <- field_calls( # nolint: object_usage_linter.
    tempfile(fileext = ".vcf"), builtin_model("split_mig", c("A", "B")),
    c(nu1 = 2, nu2 = 0.5, T = 0.3, m = 1), c(A = 15, B = 12), 2000, ...
  )
  counts <- count_alleles(calls$file, calls$popmap, ancestral = "AA")
  c(calls, list(data = as_sfs(counts, sample_sizes = c(24, 20))))
}

fit_calls <- function(input) {
  start <- c(nu1 = 1, nu2 = 1, T = 0.1, m = 1)
  fit_demography(input$data, "split_mig", start = start, starts = 1, misid = FALSE)
}

bench_case("plain", setup = function() simulated_calls(), run = fit_calls)

bench_case(
  "low depth",
  setup = function() simulated_calls(depth = 4),
  run = fit_calls,
  peer = function(input) {
    # dadi needs every field of a missing call.
    writeLines(gsub("./.", "./.:0:0,0", readLines(input$file), fixed = TRUE), input$file)
    popmap <- tempfile()
    writeLines(paste(names(input$popmap), input$popmap, sep = "\t"), popmap)
    peer_seconds("bench/peers/dadi_low_pass.py", input$file, popmap, 30)
  },
  peer_name = "dadi", target = 100, slow = TRUE
)

bench_case(
  "uneven depth",
  setup = function() {
    for (helper in c("calls", "flaws", "depths")) {
      source(sprintf("tests/testthat/helper-%s.R", helper), local = TRUE)
    }
    `%||%` <- rlang::`%||%` # nolint: object_usage_linter.
    calls <- simulated_calls()
    resequence(calls$file, list(depth = 6, spread = 0.8)) # nolint: object_usage_linter.
    counts <- count_alleles(calls$file, calls$popmap, ancestral = "AA")
    list(data = as_sfs(counts, sample_sizes = c(24, 20)))
  },
  run = fit_calls
)

bench_case(
  "all flaws",
  setup = function() simulated_calls(depth = 4, min_count = 3, inbreeding = c(0.3, 0.5)),
  run = fit_calls
)
