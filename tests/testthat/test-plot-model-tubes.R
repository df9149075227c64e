test_that("tubes that exist together never overlap", {
  withr::local_seed(4)
  for (i in 1:20) {
    graph <- model_graph(random_history(14L), NULL)
    widths <- stats::runif(length(graph$demes))
    names(widths) <- names(graph$demes)
    centres <- with_room_for_rates(tube_centres(graph, widths), graph, widths, TRUE)
    together <- outer(field_of(graph$demes, "start_time"), vapply(graph$demes, deme_end, 0), ">")
    overlap <- abs(outer(centres, centres, "-")) < outer(widths, widths, "+") / 2
    expect_equal(sum(together & t(together) & overlap), length(widths))
  }
})

test_that("present sizes follow the names, which are lowered or turned where they would meet", {
  labels <- function(names) {
    model <- demography("root") |>
      add_split("root", names) |>
      add_epoch(1, size = exponential(1, 2))
    ggplot2::layer_scales(autoplot(model, reference_size = 1000))$x$labels
  }
  expect_identical(labels(c("a", "b")), c("a\n2,000", "b\n2,000"))
  expect_identical(startsWith(labels(strrep(letters[1:4], 16)), "|"), c(FALSE, TRUE, FALSE, TRUE))
  expect_identical(labels(strrep(letters[1:9], 16))[1], paste(strrep("a", 16), "(2,000)"))
})
