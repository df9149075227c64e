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

test_that("migration arrows run from the source's wall to the receiver's", {
  graph <- model_graph(two_demes("migrations: [{source: B, dest: A, rate: 0.1}]"), NULL)
  layout <- list(graph = graph, axis = time_axis(graph, FALSE), centres = c(A = 0, B = 5000))
  arrows <- migration_layer(layout)$data
  expect_equal(unique(arrows[c("x", "xend")]), data.frame(x = 4750, xend = 1000))
  expect_true(all(arrows$time > 0 & arrows$time < 200))
})
