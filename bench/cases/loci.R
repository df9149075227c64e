# The genealogy sampler beside IMa3, whose single-CPU binary IMA3 names. IMa3's time is what it
# would take, at its measured rate, to match our effective samples of t. Its short runs on the
# harder files overrate its effective size, so those ratios err low.

ima3_seconds_per_sample <- function(file, steps) {
  out <- file.path(tempfile("ima3-"), "out")
  dir.create(dirname(out))
  # Equal mutation rates, and bounds of 10. With the seed 1, IMa3 never starts on one of the files.
  flags <- c("-q10", "-m10", "-t10", "-jh5", "-p014", "-s5", "-d100")
  lengths <- sprintf(c("-b%d", "-L%d"), as.integer(steps / c(10, 100)))
  used <- system.time(system2(
    setting("IMA3"), c("-i", shQuote(file), "-o", shQuote(out), flags, lengths),
    stdout = FALSE, stderr = FALSE, timeout = 600
  ))
  lines <- readLines(paste0(out, ".ti"))
  samples <- utils::read.table(text = lines[-seq_len(match("VALUESSTART", lines))])
  times <- demefit:::normal_scores(as.matrix(samples[ncol(samples)]))
  sum(used[c("user.child", "sys.child")]) / demefit:::effective_size(times)
}

for (data in c("two_loci_a", "two_loci_b", "two_loci_c", "ten_loci")) {
  local({
    name <- data
    bench_case(
      paste0("posterior_", name),
      setup = function() rlang::env(file = shared_file("reference", "loci", paste0(name, ".u"))),
      run = function(input) {
        loci <- read_loci(input$file)
        problem <- demefit:::new_im_problem(loci, "full", rep(10, 6), rep(1, length(loci)))
        control <- list(effective_size = 1e4, max_steps = 2e5 / length(loci))
        posterior <- demefit:::sample_posterior(problem, control)
        input$effective_size <- posterior$diagnostics$effective_size[6]
      },
      peer = function(input) {
        steps <- if (name == "ten_loci") 2e5 else 5e5
        input$effective_size * ima3_seconds_per_sample(input$file, steps)
      },
      peer_name = "IMa3", target = 25, slow = TRUE
    )
  })
}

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
