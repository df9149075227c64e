# Likelihoods, fits, errors and tests. Both tools fit from one start, and from the same one.

# The peers' fits take the ancestral alleles as known, so these do too.
known_fit <- function(..., misid = FALSE) fit_demography(..., misid = misid)

fit_peer <- function(job, data, replicates = NULL) {
  files <- tempfile(fileext = c(".fs", ".bin"))
  on.exit(unlink(files))
  write_sfs(data, files[1])
  writeBin(as.double(unlist(lapply(replicates, `[[`, "counts"))), files[2])
  peer_seconds("bench/peers/fits.py", shared_file(), job, files[1], files[2])
}

draw_expansion <- function(copies) {
  simulate_sfs(expected_sfs("two_epoch", copies, c(nu = 5, T = 0.2), theta = 2000))[[1]]
}

divergence <- function(copies, theta = 5000) {
  expected_sfs("split_mig", copies, c(nu1 = 2, nu2 = 0.5, T = 0.3, m = 1), theta = theta)
}

fit_blocks <- function(blocks, copies = c(20, 20)) {
  parts <- lapply(simulate_sfs(divergence(copies, 50), blocks), `[[`, "counts")
  known_fit(as_sfs(Reduce(`+`, parts), blocks = parts), "split_mig", starts = 1)
}

# nolint start: T_and_F_symbol_linter.
yri_ceu <- function() {
  model <- demography("YRI") |>
    add_epoch(~Tp, size = ~nu1F) |>
    add_split("YRI", into = c("YRI", "CEU")) |>
    add_epoch(~T, size = list(YRI = ~nu1F, CEU = exponential(~nu2B, ~nu2F)), migration = ~m)
  list(data = read_sfs(shared_file("public", "dadi", "YRI_CEU.fs")), model = model)
}
# nolint end

yri_ceu_bootstraps <- function() {
  read_sfs(list.files(shared_file("public", "dadi", "YRI_CEU_bootstraps"), full.names = TRUE))
}

yri_ceu_error <- function(result, input) abs(result$log_likelihood + 1066.3666)

bench_case(
  "yri_ceu_one_start",
  setup = yri_ceu,
  run = function(input) {
    start <- c(nu1F = 2, nu2B = 0.1, nu2F = 2, m = 1, Tp = 0.2, T = 0.2)
    known_fit(input$data, input$model, start, starts = 1)
  },
  peer = function(input) {
    data <- shared_file("public", "dadi", "YRI_CEU.fs")
    peer_seconds(shared_file("reference", "time_moments.py"), "fit", "split_growth", data)
  },
  target = 500, error = yri_ceu_error
)

bench_case(
  "yri_ceu_default_starts",
  setup = yri_ceu, run = \(input) known_fit(input$data, input$model), error = yri_ceu_error
)

bench_case(
  "yri_ceu_godambe",
  setup = function() {
    input <- yri_ceu()
    suppressWarnings(known_fit(input$data, input$model, bootstraps = yri_ceu_bootstraps()))
  },
  run = vcov, peer = \(input) fit_peer("godambe_yri_ceu", input$data, yri_ceu_bootstraps()),
  target = 1000
)

bench_case(
  "surface_50_by_50",
  setup = \() known_fit(draw_expansion(30), "two_epoch"),
  run = function(input) {
    likelihood_surface(
      input,
      nu = seq(0.5, 15, length.out = 50), T = seq(0.01, 0.8, length.out = 50)
    )
  },
  peer = \(input) fit_peer("surface", input$data), target = 10
)

one_start_case <- function(name, job, setup, model = job, ...) {
  force(model)
  bench_case(
    name,
    setup = setup, run = \(input) known_fit(input, model, starts = 1, ...),
    peer = \(input) fit_peer(job, input), target = 10, slow = grepl("100|20_par", name)
  )
}

one_start_case("fit_10_copies", "two_epoch", \() draw_expansion(10))
one_start_case("fit_1000_copies", "two_epoch", \() draw_expansion(1000))
one_start_case("fit_folded", "split_mig", \() fold_sfs(simulate_sfs(divergence(c(20, 20)))[[1]]))
one_start_case("fit_lopsided_100_4", "split_mig", \() simulate_sfs(divergence(c(100, 4)))[[1]])
one_start_case(
  "fit_function", "two_epoch", \() draw_expansion(30),
  \(params, sample_sizes) expected_sfs("two_epoch", sample_sizes, params),
  start = c(nu = 1, T = 0.1)
)

bench_case(
  "fit_20_parameters",
  setup = function() {
    epoch <- \(model, i) add_epoch(model, reformulate(paste0("T", i)), reformulate(paste0("nu", i)))
    list(data = draw_expansion(60), model = Reduce(epoch, 1:10, demography("pop1")))
  },
  run = \(input) known_fit(input$data, input$model, starts = 1),
  peer = \(input) fit_peer("ten_epochs", input$data), target = 10, slow = TRUE
)

lapply(c(20, 10000), function(blocks) {
  bench_case(
    paste0("godambe_", blocks, "_blocks"),
    setup = \() fit_blocks(blocks), run = vcov, target = 10,
    # moments needs bootstraps, of which 100 would do.
    peer = \(input) fit_peer("godambe", input$data, bootstrap_sfs(input$data, min(blocks, 100)))
  )
})

bench_case(
  "test_migration",
  setup = \() fit_blocks(100), run = \(fit) test_migration(fit, robust = FALSE), target = 10,
  peer = \(input) fit_peer("test_migration", input$data, bootstrap_sfs(input$data))
)
bench_case("summary_10000_blocks", setup = \() fit_blocks(10000), run = summary)
bench_case(
  "profile_intervals",
  setup = \() fit_blocks(100), run = \(input) confint(input, "profile")
)
bench_case(
  "bootstrap_intervals",
  setup = \() fit_blocks(100), run = \(input) confint(input, "bootstrap")
)

cell_jobs <- list(
  log_likelihood = \(input) log_likelihood(input$data, input$expected, "multinomial"),
  optimal_theta = \(input) optimal_theta(input$data, input$expected),
  misidentify = \(input) misidentify_sfs(input$data, 0.05),
  residuals = \(input) residuals(input$fit, "anscombe")
)
lapply(names(cell_jobs), function(job) {
  lapply(c(4, 20, 200), function(copies) {
    bench_case(
      paste0(job, "_", copies, "_by_", copies),
      setup = function() {
        expected <- divergence(c(copies, copies))
        data <- simulate_sfs(expected)[[1]]
        list(data = data, expected = expected, fit = known_fit(data, "split_mig", starts = 1))
      },
      run = cell_jobs[[job]], peer = \(input) fit_peer(job, input$data), target = 10
    )
  })
})
