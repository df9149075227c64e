expect_same_history <- function(model, values, sizes, tolerance = 1e-5) {
  outline <- settle_outline(file_outline(model, values))
  pasted <- eval(str2lang(outline_code(outline)))
  own <- expected_sfs(pasted, sizes, outline$values, tolerance = 1e-7)
  given <- expected_sfs(model, sizes, values, tolerance = 1e-7)
  # An ancestor that has grown for ever has its reference size elsewhere.
  expect_same_spectrum(own * optimal_theta(given, own), given, tolerance)
}

test_that("the outline of a template has its spectrum", {
  cases <- rule_templates()
  expect_null(file_outline(cases$islands$model, numeric()))
  for (case in cases[names(cases) != "islands"]) {
    demes <- Filter(\(deme) deme$copies > 0, case$model$template$demes)
    # A bottleneck's instant becomes a generation.
    bottleneck <- any(vapply(case$model$events, \(x) identical(x$resize, "bottleneck"), NA))
    sizes <- vapply(demes, `[[`, 0, "copies")
    values <- case$params %||% numeric()
    expect_same_history(case$model, values, sizes, if (bottleneck) 3e-3 else 1e-5)
  }
})

test_that("the outline of a demes model has its spectrum, and keeps its ties", {
  model <- two_demes(
    "- {name: C, ancestors: [A, B], proportions: [0.3, 0.7], start_time: 150,",
    "   epochs: [{start_size: 500, end_size: 3000, end_time: 60}, {start_size: 3000}]}",
    "- {name: D, ancestors: [C], start_time: 100,",
    "   epochs: [{start_size: 90, end_size: 800, size_function: linear, end_time: 20}]}",
    "migrations: [{demes: [A, B], rate: 1e-3, start_time: 120, end_time: 30}]",
    "pulses: [{sources: [A, B], dest: C, time: 80, proportions: [0.2, 0.4]}]"
  ) |> add_sample("B", "old", 50)
  expect_same_history(model, numeric(), c(A = 2, B = 2, C = 2, D = 1, old = 1))
  stems <- sub("[0-9]+$", "", names(settle_outline(file_outline(model, numeric()))$values))
  expect_identical(c(table(stems)[c("m", "nu", "f")]), c(m = 1L, nu = 5L, f = 3L))
  expect_same_history(add_site_class(two_demes(), 0.3, size = 0.2), numeric(), c(A = 3, B = 3))
})

grown_file <- function(...) {
  demes_text(
    "demes:", "- {name: A, epochs: [{start_size: 1000, end_time: 400}, {start_size: 1000}]}",
    "- {name: B, ancestors: [A], start_time: 400, epochs: [{start_size: 1000}]}", "migrations:",
    ...,
    parameters = list(
      NA1 = "demes/A/epochs/2/start_size", N = "demes/B/epochs/1/start_size",
      T1 = c("demes/A/epochs/1/end_time", "demes/B/start_time"), m = "migrations/1/rate"
    )
  )
}

test_that("a file's fixed rates stay fixed in a test, and its tested ones are known", {
  model <- grown_file("- {source: A, dest: B, rate: 1e-4}", "- {source: B, dest: A, rate: 2e-4}")
  values <- c(NA1 = 1000, N = 1000, T1 = 400, m = 0)
  outline <- settle_outline(file_outline(model, values, names(values), "m"))
  flows <- lapply(outline$stages[[1]]$flows, `[[`, "rate")
  expect_equal(flows, list("A -> B" = as.name(outline$tested), "B -> A" = 0.4))
  expect_null(file_outline(model, values, names(values), "T1"))
})

test_that("a file's model starts a search, and is extended in the test of migration", {
  data <- noisy(grown_ancestor())
  model <- grown_file("- {demes: [A, B], rate: 1e-4}")
  fit <- seeded_fit(data, model, upper = c(T1 = 1e4))
  test <- withr::with_seed(1, test_migration(fit))
  expect_lt(test$plain$p.value, 1e-4)
  expect_gt(test$p.value, 0.05)
  expect_match(printed(test), "further change in the size of A")

  found <- seeded_search(data, fit, moves = c("sizes", "migration"))
  expect_true("no gene flow" %in% found$features$feature[found$features$winner])
  expect_error(find_history(data, model, fixed = c(N = 500)), "lends only its history")
})
