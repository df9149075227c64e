draws <- function(seed, n = 9) {
  withr::with_seed(seed, list(map_tasks(seq_len(n), stats::rnorm), stats::runif(1)))
}

test_that("it maps as lapply does", {
  x <- list(a = 1, b = NULL, c = quote(x + y))
  pair <- function(value, extra) if (!is.null(value)) list(value, extra)
  expect_identical(map_tasks(x, pair, extra = quote(z)), lapply(x, pair, extra = quote(z)))
  expect_identical(map_tasks(integer(), identity), list())
})

test_that("each task has its own stream, which follows from the seed", {
  expect_identical(draws(1), draws(1))
  expect_length(unique(unlist(c(draws(1), draws(2)))), 2 * 46)
  expect_identical(draws(1, n = 3), list(draws(1)[[1]][1:3], draws(1)[[2]]))
  firsts <- withr::with_seed(1, unlist(map_tasks(1:2000, function(i) stats::runif(1))))
  expect_gt(stats::ks.test(firsts, "punif")$p.value, 0.01)
})

test_that("the caller's generator survives a task that fails", {
  withr::local_seed(1, .rng_kind = "Mersenne-Twister")
  expect_error(map_tasks(1, function(i) abort("No.", "test")), class = "demefit_error_test")
  expect_identical(RNGkind()[1], "Mersenne-Twister")
  expect_false(isTRUE(task_state$active))
})

for (kind in c("multisession", "cluster")) {
  test_that(paste(kind, "workers do what this process would"), {
    nested <- function(i) map_tasks(1:2, function(j) stats::runif(i))
    expected <- list(draws(1), withr::with_seed(1, map_tasks(1:3, nested)))
    local_workers(kind)
    expect_identical(list(draws(1), withr::with_seed(1, map_tasks(1:3, nested))), expected)
    expect_identical(map_tasks(list(), identity), list())

    withr::local_options(demefit.memory_limit = 123)
    seen <- map_tasks(1:2, function(i) c(Sys.getpid(), cpp_thread_count(), memory_limit()))
    expect_length(unique(c(Sys.getpid(), seen[[1]][1], seen[[2]][1])), 3)
    expect_identical(seen[[1]][-1], c(1, 123))

    rlang::local_bindings(users_rate = 3, .env = globalenv())
    model <- evalq(function(i) stats::median(users_rate * i), globalenv())
    expect_identical(map_tasks(2, function(i, fit) fit$model(i), list(model = model)), list(6))

    expect_warning(map_tasks(1, function(i) warn("Mind.", "test")), class = "demefit_warning_test")
    expect_error(map_tasks(1:3, function(i) abort("No.", "test")), class = "demefit_error_test")
  })

  test_that(paste("a", kind, "worker that dies leaves results to resume from"), {
    skip_on_cran()
    withr::local_envvar(R_USER_CACHE_DIR = withr::local_tempdir())
    log <- withr::local_tempfile()
    trap <- withr::local_tempfile(lines = "")
    task <- function(i) {
      if (i == 6 && file.exists(trap)) tools::pskill(Sys.getpid(), tools::SIGKILL)
      logged_draw(i, log)
    }
    run <- function(...) withr::with_seed(1, map_tasks(1:8, task, ...))
    failure <- local({
      local_workers(kind)
      suppressWarnings(expect_error(run(), "A worker died", class = "demefit_error_worker"))
    })
    expect_true(all(1:5 %in% failure$tasks))
    unlink(c(trap, log))
    resumed <- run(checkpoint = failure$checkpoint)
    expect_setequal(scan(log, quiet = TRUE), setdiff(1:8, failure$tasks))
    expect_identical(resumed, run())
    expect_identical(failure$results, resumed[failure$tasks])
  })
}

test_that("a worker that had no seed is left with none", {
  withr::local_seed(1, .rng_kind = "Mersenne-Twister")
  job <- list(x = list(1), fun = stats::runif, arguments = list(), streams = random_streams(1))
  rm(".Random.seed", envir = globalenv())
  run_tasks(job)
  expect_false(exists(".Random.seed", globalenv()))
})

test_that("what was finished when a worker died outlasts the session", {
  skip_if_not_installed("future")
  cache <- withr::local_tempdir()
  failure <- in_new_session(variables = c(R_USER_CACHE_DIR = cache), quote({
    future::plan("multisession", workers = 2)
    task <- function(i) if (i == 6) tools::pskill(Sys.getpid(), tools::SIGKILL) else i
    tryCatch(demefit:::map_tasks(1:8, task), error = \(cause) cause[c("checkpoint", "tasks")])
  }))
  parts <- lapply(list.files(failure$checkpoint, full.names = TRUE), readRDS)
  expect_true(all(1:5 %in% failure$tasks))
  expect_identical(unlist(lapply(parts, `[[`, "results")), failure$tasks)
})

test_that("a rescue keeps earlier work, and does not claim what it could not save", {
  died <- function() {
    record <- new_task_record(list(x = list(1, 2)), new.env(), NULL, NULL)
    record_tasks(record, 1L, list("first"))
    tryCatch(abort_dead_worker(record, NULL), demefit_error_worker = identity)
  }
  withr::local_envvar(R_USER_CACHE_DIR = withr::local_tempdir())
  folder <- died()$checkpoint
  files <- file.path(folder, c(paste0(strrep("a", 32), "-", 1:2, ".rds"), "notes.rds"))
  file.create(files)
  Sys.setFileTime(files, Sys.time() - c(1000, 1, 1000) * 86400)
  died()
  expect_identical(file.exists(files), c(TRUE, TRUE, TRUE))

  withr::local_envvar(R_USER_CACHE_DIR = files[3])
  failure <- died()
  expect_match(conditionMessage(failure), "could not be saved")
  expect_identical(failure$results, list("first"))
  expect_null(failure$checkpoint)
})
