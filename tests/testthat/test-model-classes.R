test_that("a class brings bounded parameters, and outlasts later steps", {
  before <- demography("a") |>
    add_site_class(~Q, size = ~B) |>
    add_epoch(~TA, ~nu)
  after <- add_site_class(add_epoch(demography("a"), ~TA, ~nu), ~Q, size = ~B)
  expect_identical(before$parameters, after$parameters)
  expect_identical(after$parameters$upper[3:4], c(1, 1))
  params <- c(TA = 0.2, nu = 3, Q = 0.5, B = 0.1)
  expect_identical(expected_sfs(before, 6, params), expected_sfs(after, 6, params))
  expect_match(printed(after), "a share Q has sizes times B")
})

test_that("a demes file has the unreduced history, and the classes as metadata", {
  plain <- island_model()
  model <- add_site_class(plain, ~P, size = 0.5, migration = 0)
  files <- c(withr::local_tempfile(), withr::local_tempfile())
  write_demes(plain, files[1])
  write_demes(model, files[2], c(P = 0.125))
  written <- lapply(files, yaml::read_yaml)
  expect_equal(
    written[[2]]$metadata$site_classes, list(list(share = 0.125, size = 0.5, migration = 0))
  )
  expect_identical(written[[2]][c("demes", "migrations")], written[[1]][c("demes", "migrations")])
  expect_same_spectrum(expected_sfs(model, c(4, 4), c(P = 0)), expected_sfs(plain, c(4, 4)))
  expect_no_error(ggplot2::ggplot_build(autoplot(model)))
})

test_that("a class that can mean nothing is refused", {
  expect_refusal(add_site_class("two_epoch", 0.5), "other than 1")
  expect_refusal(add_site_class("two_epoch", 1.5, size = 0.5), "at most 1")
  expect_refusal(add_site_class("two_epoch", 0.5, size = 0), "above 0")
  expect_refusal(add_site_class(\(params, sample_sizes) 1, 0.5, size = 0.5), "no history")
  half <- add_site_class("two_epoch", 0.6, size = 0.5)
  expect_refusal(add_site_class(half, 0.6, size = 0.1), "more than 1")
  expect_refusal(Reduce(\(x, i) add_site_class(x, 0, size = 0.5), 1:63, half), "64 combinations")
})

test_that("a class of islands that never merge reaches its own equilibrium", {
  islands <- function(rate) {
    rows <- c(paste(0, rate), paste(2 * rate, 0))
    read_template(template_lines(c("1000", "500"), c("2", "2"), matrices = list(rows)))
  }
  slow <- add_site_class(islands(1e-3), 1, migration = 0.002)
  expect_same_spectrum(expected_sfs(slow, c(2, 2)), expected_sfs(islands(2e-6), c(2, 2)))
  apart <- add_site_class(islands(1e-3), 0.3, migration = 0)
  expect_refusal(expected_sfs(apart, c(2, 2)), "share no ancestry")
})

test_that("a class leaves a long model's steps piled up", {
  grow <- \(model) Reduce(\(x, i) add_epoch(x, 0.002, size = 1 + i %% 2), 1:150, model)
  before <- grow(add_site_class(demography("a"), ~Q, size = 0.2))
  expect_s3_class(before, "demefit_long_model")
  after <- add_site_class(grow(demography("a")), ~Q, size = 0.2)
  expect_identical(expected_sfs(before, 6, c(Q = 0.4)), expected_sfs(after, 6, c(Q = 0.4)))
})

test_that("classes on a built-in model's name take the data's populations", {
  model <- add_site_class(add_site_class("split_mig", 0.2, size = 0.5), 0.3, migration = 0)
  named <- expected_sfs(model, c(north = 4, south = 3), divergence, theta = 1000)
  expect_equal(c(named$counts), c(expected_sfs(model, c(4, 3), divergence, theta = 1000)$counts))
  swapped <- expected_sfs(model, c(pop2 = 4, pop1 = 3), divergence, theta = 1000)
  expect_equal(c(swapped$counts), c(named$counts))
  expect_ratio(plain_fit(named, model, starts = 1)$params, divergence, 0.02)
})
