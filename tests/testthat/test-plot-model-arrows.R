layout_of <- function(model, centres) {
  graph <- model_graph(model, NULL)
  list(graph = graph, axis = time_axis(graph, FALSE), centres = centres, edges = c(0, 1e-6))
}

test_that("migration arrows run from the source's wall to the receiver's, with their rate", {
  model <- two_demes("migrations: [{source: B, dest: A, rate: 0.1}]")
  layers <- migration_layers(layout_of(model, c(A = 0, B = 5000)))
  arrows <- layers[[1]]$data
  expect_equal(unique(c(arrows$x, arrows$xend)), c(4750, 1000))
  expect_true(all(arrows$time > 0 & arrows$time < 200))
  expect_identical(layers[[3]]$data$label, "0.1")
})

test_that("an arrow keeps clear of a tube that it passes, and equal flows share one", {
  model <- demography("a") |>
    add_split("a", c("a", "b", "c")) |>
    add_epoch(1, migration = list("a <-> c" = 3, "b -> a" = 0.002))
  layout <- layout_of(model, c(a = 0, b = 2, c = 4))
  flows <- migration_table(layout, NULL)
  expect_identical(flows$label[order(flows$both)], c("2.0e-3", "3"))
  pieces <- migration_layers(layout)[[1]]$data
  pieces <- pieces[pieces$both, ]
  expect_equal(sort(unique(round(c(pieces$x, pieces$xend), 4))), c(0.5, 1.5, 2.5, 3.5))
  expect_equal(abs(pieces$xend - pieces$x), rep(1, nrow(pieces)), tolerance = 1e-4)
})
