test_that("tubes that exist together never overlap", {
  withr::local_seed(4)
  for (i in 1:20) {
    graph <- model_graph(random_history(14L), NULL)
    widths <- stats::runif(length(graph$demes))
    centres <- tube_centres(graph, widths)
    together <- outer(field_of(graph$demes, "start_time"), vapply(graph$demes, deme_end, 0), ">")
    overlap <- abs(outer(centres, centres, "-")) < outer(widths, widths, "+") / 2
    expect_equal(sum(together & t(together) & overlap), length(widths))
  }
})
