cases <- rule_templates()

written <- function(case) read_demes(write_demes(case$model, withr::local_tempfile(), case$params))

test_that("a written template has the template's spectrum", {
  for (name in names(cases)) {
    ours <- template_sfs(cases[[name]], theta = cases[[name]]$ancestral)
    model <- written(cases[[name]])
    beside <- paste0(ours$populations, "_sample")
    names <- ifelse(beside %in% model$all_populations, beside, ours$populations)
    theirs <- expected_sfs(model, stats::setNames(dim(ours) - 1L, names),
      theta = 2 * root_size(model$graph)
    )
    # A written bottleneck takes one generation.
    expect_same_spectrum(ours, theirs, if (name == "bottlenecks") 5e-3 else 2e-4)
  }
})

test_that("the graph is in individuals, and has a deme for each life", {
  graph <- written(cases$two_lives)$graph
  expect_identical(names(graph$demes), c("deme0", "deme1_2", "deme1"))
  expect_equal(field_of(graph$demes, "start_time"), c(Inf, 600, 200))
  expect_equal(size_at(graph$demes$deme0, c(0, 1600)), 500 * exp(c(0, -1)))
  expect_length(graph$demes$deme0$epochs, 3L)
  narrow <- written(cases$bottlenecks)$graph$demes$deme1
  expect_equal(size_at(narrow, c(199.5, 200.5)), c(500, 0.5 / 0.7))
})

test_that("events at the present and at one time can be written", {
  model <- read_template(template_lines(c("900", "500", "100", "700"), c("2", "2", "0", "2"), c(
    "0 3 2 1 1 0 0", "0 2 1 0.5 1 0 0", "50 2 1 1 1 0 0", "50 1 0 0.5 1 0 0", "50 1 3 1 1 0 0",
    "50 3 0 1 1 0 0"
  )))
  sizes <- c(deme0 = 2, deme1 = 2, deme3 = 2)
  back <- written(list(model = model))
  expect_same_spectrum(expected_sfs(back, sizes), expected_sfs(model, sizes), 1e-6)
})

test_that("templates are drawn, and values that make no history are refused", {
  for (case in cases[c("ancient", "islands", "formulas")]) {
    expect_s3_class(ggplot2::ggplot_build(autoplot(case$model, case$params)), "ggplot_built")
  }
  expect_s3_class(autoplot(cases$growth$model, type = "sizes", generation_time = 5), "ggplot")
  expect_refusal(autoplot(cases$split_first$model, c(N0 = -1)), "must be positive")
})
