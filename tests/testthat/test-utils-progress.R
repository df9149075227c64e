# A model that counts its calls, and is interrupted at the last that is allowed. The counts are
# options, since a model whose variables change is another model.
counted_model <- function(params, sample_sizes) {
  options(test.calls = getOption("test.calls") + 1)
  if (getOption("test.calls") == getOption("test.allowed")) rlang::interrupt()
  if (params[["nuB"]] > cap) rep(NaN, 21) else expected_sfs("three_epoch", sample_sizes, params)
}
cap <- Inf

test_that("an interrupted summary goes on from what it had finished, unless the model changed", {
  withr::local_options(test.calls = 0, test.allowed = Inf)
  start <- c(nuB = 2, nuF = 3, TB = 0.1, TF = 0.1)
  fit <- plain_fit(noisy(exact_expansion()), counted_model, start, starts = 1)
  run <- function(allowed = Inf) {
    options(test.calls = 0, test.allowed = allowed)
    tryCatch(suppressWarnings(summary(fit))$coefficients, interrupt = \(cause) NULL)
  }
  whole <- run()
  calls <- getOption("test.calls")
  expect_null(run(calls - 1))
  expect_null(task_state$work)
  expect_identical(run(), whole)
  expect_lt(getOption("test.calls"), calls / 2)
  expect_null(task_state$left)

  run(calls - 1)
  lower <- sqrt(whole$estimate[1] * whole$conf.high[1])
  rlang::local_bindings(cap = lower, .env = environment(counted_model))
  expect_lte(run()$conf.high[1], 1.02 * lower)
})

test_that("profiles resume from a checkpoint with any seed, and draw no random numbers", {
  fit <- seeded_fit(noisy(exact_expansion()), twin_epochs())
  folder <- withr::local_tempfile()
  withr::local_options(demefit.checkpoint = folder)
  first <- withr::with_seed(1, c(confint(fit), stats::runif(1)))
  files <- list.files(folder)
  expect_gt(length(files), 0)
  expect_identical(withr::with_seed(2, c(confint(fit), withr::with_seed(1, runif(1)))), first)
  expect_identical(list.files(folder), files)
})

test_that("progress is shown from within a task and from within the engine", {
  long <- function(i) {
    task_state$work$due <- -Inf
    # The core looks up from its work every twentieth of a second.
    Sys.sleep(0.06)
    expected_sfs("split_mig", c(30, 30), divergence)
  }
  shown <- capture_messages(map_tasks(1:2, long, label = "Counting"))
  expect_match(shown, "Counting.* 0/2", all = FALSE)
  expect_match(shown, "Counting.* 1/2", all = FALSE)
  expect_identical(cli::cli_progress_num(), 0L)
  expect_silent(map_tasks(1:2, identity))
})

test_that("a single search shows its log-likelihood", {
  slow <- function(params, sample_sizes) {
    if (!is.null(task_state$work)) task_state$work$due <- -Inf
    expected_sfs("two_epoch", sample_sizes, params)
  }
  shown <- capture_messages(fit_demography(exact_expansion(), slow, expansion / 2, starts = 1))
  expect_match(shown, "Fitting.*log-likelihood -[0-9]", all = FALSE)
})
