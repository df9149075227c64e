pair <- add_split(demography("A"), "A", c("A", "B"))

test_that("arrows show where migrants go", {
  flows <- function(...) names(overlay_flows(list(), given_flows(list(...), LETTERS[1:3], NULL)))
  expect_equal(flows("A -> B" = 1), "A -> B")
  expect_equal(flows("A<-B" = 1), "B -> A")
  expect_equal(flows(" A <-> C " = ~m), c("A -> C", "C -> A"))
  expect_length(given_flows(~m, c("A", "B", "C"), NULL), 6L)

  # A population that receives nothing does not notice the other.
  one_way <- add_epoch(pair, 0.5, list(B = 0.1), list("A -> B" = 3))
  expect_same_spectrum(expected_sfs(one_way, c(A = 8)), expected_sfs("constant", 8))
})

test_that("a formula's variables are parameters, whatever the workspace holds", {
  nu <- 5
  expect_equal(add_epoch(pair, ~ 1 / 4, ~ nu * pi)$parameters$name, c("nu", "pi"))
})

test_that("bad values are refused", {
  expect_refusal(add_epoch(pair, -1), "`duration` must be a number of at least 0")
  expect_refusal(add_epoch(pair, "T"), "one-sided formula")
  expect_refusal(add_epoch(pair, y ~ x), "one-sided formula")
  expect_refusal(add_epoch(pair, 1, 0), "above 0")
  expect_refusal(add_epoch(pair, 1, NA_real_), "above 0")
  expect_refusal(add_epoch(pair, 1, c(1, 2)), "one-sided formula")
  expect_refusal(add_epoch(pair, 1, list(1, 2)), "must have a name")
  expect_refusal(add_epoch(pair, 1, list(A = 1, A = 2)), "more than once")
  expect_refusal(add_epoch(pair, 1, list(C = 1)), 'no living population "C"')
  expect_refusal(add_epoch(pair, 1, ~ c(a, b)), "must give one number")
  expect_refusal(add_epoch(pair, 1, ~theta), "keeps that name")
  expect_refusal(add_epoch(pair, 1, ~ exponential(a, b)), "only functions of base R")
  expect_refusal(add_epoch(pair, 1, migration = list(AB = 1)), "does not name migration")
  expect_refusal(add_epoch(pair, 1, migration = c("A -> B" = 1, "B <-> A" = 2)), "more than once")
  expect_refusal(add_epoch(demography(), 1, migration = ~m), "needs two populations")
  expect_refusal(exponential(1, -2), "`to` must be a number above 0")
})

test_that("brackets round a whole formula change nothing", {
  expect_identical(add_epoch(demography(), ~ (a - b)), add_epoch(demography(), ~ a - b))
})
