test_that("decay curves show the ratios with their intervals", {
  ld <- example_ld()
  plot <- autoplot(ld, normalize = "south")
  frame <- as.data.frame(ld, normalize = "south")
  drawn <- frame[frame$statistic %in% c("DD_0_0", "DD_0_1", "DD_1_1", "Dz_0_0_0", "Dz_1_1_1"), ]
  expect_identical(plot$data$ratio, drawn$ratio)
  expect_equal(plot$data$upper - drawn$ratio, qt(0.975, 99) * drawn$std_error)
  expect_identical(levels(plot$data$populations), c("north", "south", "north, south"))
  withr::local_pdf(NULL)
  expect_silent(plot(ld))
  expect_silent(plot(ld, statistics = "pi2_0_0_0_0"))
  expect_silent(plot(example_ld(populations = "north", blocks = 1)))
  expect_error(autoplot(ld, statistics = "H_0_0"), "two-locus statistics")
})
