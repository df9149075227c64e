drawn_fills <- function(values, scale) {
  cells <- data.frame(x = seq_along(values), value = values)
  plot <- ggplot2::ggplot(cells, ggplot2::aes(.data$x, 1, fill = .data$value)) +
    ggplot2::geom_tile() +
    scale +
    theme_demefit()
  ggplot2::layer_data(plot)$fill
}

test_that("any number of groups get colours of their own", {
  for (n in c(1, 8, 20)) {
    expect_identical(drawn_fills(factor(seq_len(n)), scale_groups()), group_colours(n))
    expect_length(unique(group_colours(n)), n)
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
