test_that("omitted times and sizes are inferred", {
  graph <- demes_text(
    "demes:",
    "- {name: N, start_time: Infinity, epochs: [{end_size: 1e3, end_time: 90}]}",
    "- {name: y, ancestors: [N], epochs: [{start_size: 5, end_time: 40}, {end_size: 7}]}",
    "- {name: no, ancestors: [y], start_time: 50, epochs: [{start_size: 5, end_time: 10}]}",
    "migrations: [{demes: [y, no], rate: 0.1}]",
    "pulses:",
    "- {sources: [y], dest: no, time: 20, proportions: [0.1]}",
    "- {sources: [y], dest: no, time: 30, proportions: [0.2]}"
  )$graph
  expect_equal(field_of(graph$demes, "start_time"), c(Inf, 90, 50))
  expect_equal(
    graph$demes$y$epochs[[2L]][1:4],
    list(end_time = 0, start_size = 5, end_size = 7, size_function = "exponential")
  )
  expect_equal(
    graph$migrations[[2L]],
    list(source = "no", dest = "y", start_time = 50, end_time = 10, rate = 0.1)
  )
  expect_equal(field_of(graph$pulses, "time"), c(30, 20))
})

test_that("parts that disagree are refused with the cause", {
  third <- \(fields) two_demes(paste0("- {name: C, epochs: [{start_size: 1}], ", fields, "}"))
  expect_refusal(third("ancestors: [D]"), '"D", which is not a deme')
  expect_refusal(third("ancestors: [B]"), "start_time is needed")
  expect_refusal(third("ancestors: [B], start_time: 200"), '"B" exists only')
  expect_refusal(third("ancestors: [A, B], start_time: 9, proportions: [0.5, 0.4]"), "sum to 0.9")
  expect_refusal(two_demes("- {name: A}"), "another deme has this name")
  expect_refusal(two_demes("generation_time: 2"), "must be 1")
  flows <- \(...) two_demes("migrations:", paste0("- {demes: [A, B], rate: 0.1, ", c(...), "}"))
  expect_refusal(flows("start_time: 300"), "exist together only from 200 to 0")
  expect_refusal(flows("end_time: 50", "start_time: 60"), "overlap in time")
  expect_length(flows("end_time: 50", "start_time: 50")$graph$migrations, 4L)
  expect_refusal(
    demes_text(
      "defaults: {epoch: {start_size: 1}}", "demes: [{name: A}, {name: B}, {name: C}]",
      "migrations: [{demes: [A, B, C], rate: 0.6}]"
    ),
    "sum to more than 1"
  )
  expect_refusal(
    two_demes("pulses: [{sources: [B], dest: A, time: 200, proportions: [0.1]}]"), '"B" exists only'
  )
})

test_that("the specification's examples resolve to their published forms", {
  skip_if_not_installed("jsonlite")
  files <- Sys.glob(shared_path("public", "demes-spec", "examples", "*.resolved.json"))
  expect_gt(length(files), 10L)
  tidied <- function(x) {
    if (identical(x, "Infinity")) x <- Inf
    if (!is.list(x) || length(x) == 0L) {
      return(unlist(x))
    }
    lapply(if (is.null(names(x))) x else x[order(names(x))], tidied)
  }
  for (file in files) {
    graph <- read_demes(sub("resolved.json$", "yaml", file))$graph
    expect_equal(read_demes(file)$graph, graph)
    graph$demes <- unname(graph$demes)
    expect_equal(tidied(graph), tidied(jsonlite::read_json(file)), label = basename(file))
  }
})
