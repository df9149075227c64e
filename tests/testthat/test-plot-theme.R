drawn_fills <- function(values, scale) {
  cells <- data.frame(x = seq_along(values), value = values)
  plot <- ggplot2::ggplot(cells, ggplot2::aes(.data$x, 1, fill = .data$value)) +
    ggplot2::geom_tile() +
    scale +
    theme_demefit()
  ggplot2::layer_data(plot)$fill
}

test_that("groups differ in shape from their neighbours, and from all others in shape or colour", {
  groups <- data.frame(name = sprintf("%02d", 1:42))
  plot <- ggplot2::ggplot(groups, ggplot2::aes(1, 1, colour = .data$name, shape = .data$name)) +
    ggplot2::geom_point() +
    scale_groups(groups$name)
  points <- ggplot2::layer_data(plot)
  expect_identical(anyDuplicated(points[c("colour", "shape")]), 0L)
  expect_true(all(diff(points$shape) != 0))
})

test_that("names break between words, and small numbers are powers of ten", {
  expect_identical(
    wrap_names(c("Upper Zambezi", "KivuRiftHighlands", "Lake_Kivu_north", "population_12"), 10L),
    c("Upper\nZambezi", "KivuRift\nHighlands", "Lake_Kivu_\nnorth", "population_12")
  )
  expect_identical(count_labels(c(1000, NA, 0.5)), c("1,000", NA, "0.5"))
  expect_identical(as.character(power_labels(c(1e-5, 3e8))), c("10^-5", "\"3\" %*% 10^8"))
})

test_that("with long names, text fits a column and leaves half of it to the panels", {
  withr::local_pdf(NULL)
  long <- c("Lake_Tanganyika_north", "Lake_Tanganyika_south", "Upper Zambezi plain", "Okavango")
  model <- demography(long[1]) |>
    add_split(long[1], long) |>
    add_epoch(0.1, migration = 1)
  ld <- example_ld()
  ld$populations <- long[1:2]
  spectra <- lapply(list(1:2, 1:4), \(i) as_sfs(array(1:3, rep(3, length(i))), long[i]))
  inches <- \(width) grid::convertWidth(width, "in", valueOnly = TRUE)
  for (object in c(spectra, list(model, ld))) {
    plot <- autoplot(object)
    expect_lt(inches(sum(ggplot2::ggplotGrob(plot)$widths)), 1.7)
    caption <- grid::textGrob(plot$labels$caption %||% "", gp = grid::gpar(fontsize = 6.75))
    expect_lt(inches(grid::grobWidth(caption)), 3.2)
  }
})

test_that("amounts may be on a log scale, and missing cells are blank", {
  expect_identical(
    drawn_fills(c(1, 10, 100, NA), scale_amount(log = TRUE)),
    c(drawn_fills(0:2, scale_amount()), "transparent")
  )
})

test_that("zero has the same colour however lopsided the values are", {
  expect_identical(drawn_fills(c(0, -1, 9), scale_signed())[1], "#F7F7F7")
})

test_that("a plain axis of a facet has at least two ticks", {
  for (limits in list(c(60, 990), c(0.41, 0.59), c(-12, 0.5))) {
    expect_gte(sum(findInterval(lifted_breaks(limits), limits) == 1L), 2L)
  }
})
