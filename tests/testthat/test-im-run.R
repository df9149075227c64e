small_im_fit <- function(..., max_steps = 4000) {
  withr::with_seed(1, {
    loci <- simulate_loci(3, c(2, 2), c(theta = 2, m = 0, t = 1), 1, 1, c("I", "H", "S"), 30)
    suppressWarnings(fit_im(loci, "reduced", control = im_control(2, 10, max_steps, ...)))
  })
}

# Counts the sampler's tasks in `state$tasks`, and interrupts the one numbered `state$stop`. Each
# takes `seconds` for each of its steps on a clock that otherwise stands still.
local_counted_tasks <- function(seconds = 0, env = parent.frame()) {
  state <- list2env(list(tasks = 0, stop = Inf, clock = 0))
  original <- timed_sampler
  sampler <- function(tasks, sampler, settings) {
    state$tasks <- state$tasks + 1
    if (state$tasks == state$stop) rlang::interrupt()
    tempered <- settings$stages * settings$stage_steps + settings$batches * settings$batch_steps
    steps <- sum(tempered / 3, settings$draws * settings$thin) * length(tasks)
    state$clock <- state$clock + seconds * steps
    original(tasks, sampler, settings)
  }
  # A checkpoint's key covers the variables of a task's function, so this one has none.
  withr::local_options(counted_sampler = sampler, .local_envir = env)
  local_replaced("timed_sampler", function(...) getOption("counted_sampler")(...), env)
  local_replaced("clock_seconds", function() state$clock, env)
  state
}

test_that("a seed gives one fit on any threads, and on a cluster's workers", {
  threaded <- small_im_fit()
  withr::with_envvar(c(RCPP_PARALLEL_NUM_THREADS = "1"), expect_identical(small_im_fit(), threaded))
  skip_on_cran()
  local_workers("cluster")
  expect_identical(small_im_fit(), threaded)
  process <- function(tasks, settings) lapply(tasks, function(task) Sys.getpid())
  processes <- unlist(run_samplers(as.list(1:4), process, NULL, 1))
  expect_length(setdiff(processes, Sys.getpid()), 2)
})

test_that("many loci are split among tasks, in order", {
  sizes <- function(tasks, settings) lapply(tasks, function(task) c(task$state, length(tasks)))
  expect_equal(do.call(rbind, run_samplers(as.list(1:150), sizes, NULL, 1)), cbind(1:150, 50))
})

test_that("a stopped run resumes from its checkpoint, to the same fit", {
  state <- local_counted_tasks()
  whole <- small_im_fit()
  tasks <- state$tasks
  folder <- withr::local_tempfile()
  state$tasks <- 0
  for (stop in c(4, tasks - 2)) {
    state$stop <- stop
    expect_null(tryCatch(small_im_fit(checkpoint = folder), interrupt = function(cause) NULL))
  }
  expect_identical(small_im_fit(checkpoint = folder), whole)
  # Only the two that were stopped ran twice.
  expect_equal(state$tasks, tasks + 2)
  expect_null(im_state$run)
  expect_null(getOption("demefit.checkpoint"))
})

test_that("a run that is out of time returns what it has, with its error", {
  withr::local_seed(1)
  state <- local_counted_tasks(seconds = 1e-3)
  loci <- pair_loci(c(0, 4, 6))
  control <- im_control(1e-3, 1e5, time_limit = 60)
  suppressMessages(expect_warning(fit <- fit_im(loci, "reduced", control = control), "time_limit"))
  expect_true(state$clock > 50 && state$clock <= 60)
  expect_true(all(is.finite(c(glance(fit)$mc_error, tidy(fit)$mc_error))))
  expect_false(glance(fit)$converged)

  state$clock <- 0
  suppressMessages(expect_s3_class(small_im_fit(time_limit = 1e-3, max_steps = 1e6), "demefit_im"))
  expect_lt(state$clock, 11)
  suppressMessages(expect_identical(small_im_fit(time_limit = 1e4), small_im_fit()))
})

test_that("chains that start late get half of the time that is left", {
  withr::local_seed(1)
  state <- local_counted_tasks(seconds = 1e-3)
  withr::local_options(cli.progress_show_after = Inf)
  late_chains <- function() {
    local_im_run("Fitting", 100)
    state$clock <- 60
    problem <- new_im_problem(pair_loci(c(0, 4, 6)), "reduced", rep(5, 6), "vary")
    sample_posterior(problem, im_control(1, 1e5, 1e6))
  }
  late_chains()
  expect_true(state$clock > 77 && state$clock <= 81)
})

test_that("a cloud that misses at first is tried again while there is time", {
  withr::local_seed(1)
  local_replaced("steps_in_time", function(...) 2000)
  local_replaced("sample_posterior", function(...) stop("No cloud fitted."))
  original <- cloud_fits
  trials <- 0
  local_replaced("cloud_fits", function(problem, sample, least_efficiency, ...) {
    trial <- least_efficiency == 0.15
    trials <<- trials + trial
    !(trial && trials == 1) && original(problem, sample, least_efficiency, ...)
  })
  loci <- simulate_loci(30, c(2, 2), c(theta = 6, m = 0, t = 8))
  fit <- suppressWarnings(fit_im(loci, "reduced", NULL, "equal", im_control(3, 50, 2e4)))
  expect_gt(trials, 1)
  expect_gt(glance(fit)$effective_size, 50)
})

test_that("progress says what is being done, and how long is left", {
  state <- local_counted_tasks(seconds = 0.01)
  withr::local_options(cli.width = 200, cli.progress_show_after = NULL)
  lines <- capture_messages(small_im_fit())
  # Only the first piece runs before there is a pace to go by.
  expect_match(lines[-1], "left")
  for (doing in c("posterior", "searching for the maxima", "comparing the maxima")) {
    expect_match(lines, paste0(doing, ", about \\d+ (s|min) left"), all = FALSE)
  }
  state$clock <- 100
  run <- list(doing = "x", began = state$clock, limit = Inf, ends = state$clock + 600)
  expect_identical(describe_run(run), "x, about 10 min left ")
  expect_identical(describe_run(replace(run, "limit", 30)), "x, about 30 s left ")
  expect_identical(describe_run(replace(run, "ends", NA)), "x ")
})

test_that("bad limits and checkpoints are refused", {
  expect_refusal(im_control(time_limit = 0), "time_limit")
  expect_refusal(im_control(checkpoint = 1), "checkpoint")
  expect_refusal(small_im_fit(checkpoint = local_text("a file")), "must be a folder")
})
