# The genealogy sampler beside IMa3, whose single-CPU binary IMA3 names. IMa3's time is what it
# would take, at its measured rate, to match our effective samples of t. Its short runs on the
# harder files overrate its effective size, so those ratios err low.

# Its CPU `seconds` for each effective sample of t, and its posterior `means`.
run_ima3 <- function(file, upper, steps, equal_rates) {
  out <- file.path(tempfile("ima3-"), "out")
  dir.create(dirname(out))
  # With the seed 1, IMa3 never starts on one of the files.
  flags <- c(paste0(c("-q", "-m", "-t"), upper), if (equal_rates) "-jh5", "-p014", "-s5", "-d20")
  lengths <- sprintf(c("-b%d", "-L%d"), as.integer(steps / c(10, 20)))
  used <- system.time(system2(
    setting("IMA3"), c("-i", shQuote(file), "-o", shQuote(out), flags, lengths),
    stdout = FALSE, stderr = FALSE, timeout = 600
  ))
  lines <- readLines(paste0(out, ".ti"))
  samples <- utils::read.table(text = lines[-seq_len(match("VALUESSTART", lines))])
  times <- samples[[ncol(samples)]]
  means <- sub("Mean:", "", grep("^Mean:", readLines(out), value = TRUE)[1])
  list(
    seconds = sum(used[c("user.child", "sys.child")]) / posterior::ess_bulk(times),
    means = c(scan(text = means, quiet = TRUE), mean(times))
  )
}

# The error is the largest difference from IMa3's means, in posterior standard deviations. IMa3 will
# not hold rates equal beside an HKY or stepwise locus, and its prior on them is not ours, so with
# several such loci the two posteriors differ.
posterior_case <- function(name, file, upper, steps, target, rates = "equal") {
  bench_case(
    paste0("posterior_", name),
    setup = function() {
      loadNamespace("posterior")
      rlang::env(file = file())
    },
    run = function(input) {
      loci <- read_loci(input$file)
      input$fixed <- rates == "equal" && length(loci) > 1
      if (rates == "equal") rates <- rep(1, length(loci))
      problem <- demefit:::new_im_problem(loci, "full", rep(upper, 3:1), rates)
      control <- list(effective_size = 1e4, max_steps = 2e5 / length(loci))
      input$posterior <- demefit:::sample_posterior(problem, control)
    },
    peer = function(input) {
      input$ima3 <- run_ima3(input$file, upper, steps, input$fixed)
      input$posterior$diagnostics$effective_size[6] * input$ima3$seconds
    },
    error = function(result, input) {
      draws <- matrix(result$draws, ncol = 6)
      max(abs(c(input$ima3$means, rep(NA, 6))[1:6] - colMeans(draws)) / apply(draws, 2, stats::sd))
    },
    peer_name = "IMa3", target = target, slow = TRUE
  )
}

reference_case <- function(name, steps) {
  file <- function() shared_file("reference", "loci", paste0(name, ".u"))
  posterior_case(name, file, c(10, 10, 10), steps, 25)
}

for (name in c("two_loci_a", "two_loci_b", "two_loci_c")) reference_case(name, 5e5)
reference_case("ten_loci", 1e6)

# Some loci from the first two populations of a test file that comes with IMa3.
testbed_case <- function(name, source, chosen, upper) {
  file <- function() {
    path <- file.path(dirname(setting("IMA3")), "testbed", paste0("ima3test", source, ".u"))
    loci <- suppressMessages(read_loci(path, populations = c("pop0", "pop1")))
    suppressWarnings(write_loci(loci[chosen], tempfile()))
  }
  posterior_case(name, file, upper, 1e6, 10, if (length(chosen) > 1) "vary" else "equal")
}

testbed_case("hky_short", "3pop4loci", 2, c(20, 2, 10))
testbed_case("hky_long", "4pop5loci", 2, c(200, 0.5, 50))
testbed_case("stepwise_narrow", "3pop4loci", 3, c(20, 2, 10))
testbed_case("stepwise_wide", "4pop5loci", 3, c(200, 0.5, 50))
testbed_case("three_models", "3pop4loci", 1:3, c(20, 2, 10))

# The same 20,000 steps of single loci, so equal times mean that a step is linear in the loci.
for (loci in c(5, 50, 200)) {
  local({
    count <- loci
    bench_case(
      paste0("steps_", count, "_loci"),
      setup = function() {
        loci <- simulate_loci(count, c(15, 15), c(theta = 3, m = 0.3, t = 1))
        problem <- demefit:::new_im_problem(loci, "full", rep(10, 6), "vary")
        demefit:::run_chains(demefit:::new_chains(problem, 1L), 100, adapt = TRUE)
      },
      run = function(input) demefit:::run_chains(input, 20000 / count)
    )
  })
}

bench_case(
  "fit_two_loci",
  setup = function() simulate_loci(2, c(15, 15), c(theta = 5, m = 0, t = 0.5)),
  run = function(input) fit_im(input),
  error = function(result, input) glance(result)$mc_error
)

bench_case(
  "fit_200_loci",
  setup = function() simulate_loci(200, c(15, 15), c(theta = 3, m = 0.3, t = 1)),
  run = function(input) suppressWarnings(fit_im(input)),
  error = function(result, input) glance(result)$mc_error, slow = TRUE
)

bench_case(
  "simulate_1000",
  run = function(input) simulate_loci(1000, c(15, 15), c(theta = 5, m = 0.5, t = 1)),
  peer = function(input) peer_seconds("bench/peers/loci.py", 1000, 15, 15, 5, 5, 5, 0.5, 0.5, 1),
  peer_name = "msprime"
)

bench_case(
  "read_1000",
  setup = function() {
    file <- tempfile()
    write_loci(simulate_loci(1000, c(15, 15), c(theta = 5, m = 0.5, t = 1)), file)
  },
  run = function(input) as_sfs(read_loci(input))
)
