ld <- example_ld(bins = c(0, 2e-5, 1e-4, 1e-3, 1e-2))

test_that("the data frame has a row for each statistic in each bin, and then H", {
  frame <- as.data.frame(ld)
  expect_named(frame, c("from", "to", "statistic", "sum", "pairs"))
  names <- expected_ld("split_no_mig", params = c(nu1 = 1, nu2 = 1, T = 1), rho = 0)$statistic
  expect_identical(frame$statistic, c(rep(names[1:15], 4), names[16:18]))
  expect_identical(frame$to, c(rep(ld$bins[-1], each = 15), rep(NA, 3)))
  expect_identical(unique(frame[frame$from %in% 1e-3, c("sum", "pairs")])$pairs, 0)
})

test_that("ratios have the errors that leaving out each block gives", {
  frame <- as.data.frame(ld, normalize = "south")
  expect_identical(frame$ratio[c(15, 30, 45, 60, 63)], c(1, 1, 1, NaN, 1))
  for (rows in list(c(3, 15), c(20, 30), c(62, 63))) {
    blocks <- ld$blocks[rows, ]
    expect_equal(frame$ratio[rows[1]], sum(blocks[1, ]) / sum(blocks[2, ]))
    without <- (sum(blocks[1, ]) - blocks[1, ]) / (sum(blocks[2, ]) - blocks[2, ])
    expect_equal(frame$std_error[rows[1]] / sd(without), 99 / 10, tolerance = 0.1)
  }
  expect_true(all(frame$distance[1:45] > frame$from[1:45] & frame$distance[1:45] < frame$to[1:45]))
  expect_error(as.data.frame(ld, normalize = "east"), "north")
  expect_true(all(is.na(as.data.frame(example_ld(blocks = 1), normalize = "north")$std_error)))
})

test_that("it prints, survives saving, and is checked when it is opened", {
  expect_output(print(ld), "SNPs, in 100 genome blocks.*1: south +\\d+ diploids.*2e-05 1e-04")
  expect_identical(unserialize(serialize(ld, NULL)), ld)
  for (field in c("populations", "bins", "blocks", "pairs", "nodes", "unmapped")) {
    damaged <- ld
    damaged[[field]] <- NULL
    expect_error(print(damaged), class = "demefit_error_damaged")
  }
  ld$format_version <- 99L
  expect_error(as.data.frame(ld), class = "demefit_error_version")
})
