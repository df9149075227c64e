with_est <- function(...) read_template(template_lines("N", "2"), c(...))

test_that("complex parameters may come in any order, and constants are folded", {
  model <- with_est(
    "[PARAMETERS]", "1 A 10 1000 output", "[RULES]", "[Complex Parameters]",
    "1 N=B*HALF output // twice A", "1 B = 4*A", "0 HALF = 1/2 hide"
  )
  expect_identical(names(model$template$complex), c("B", "N"))
  expect_equal(eval(own_reference(model), parameter_scope(c(A = 70))), 70)
})

test_that("faults in an .est file are named with their line", {
  simple <- function(...) with_est("[PARAMETERS]", ...)
  complex <- function(...) simple("1 A unif 1 9", "[COMPLEX PARAMETERS]", ...)
  expect_refusal(with_est("1 N unif 1 9"), "Line 1: expected [PARAMETERS]")
  expect_refusal(simple("1 N norm 1 9 output"), 'Line 2: the distribution "norm"')
  expect_refusal(simple("1 N unif 1 output"), "a minimum and a maximum")
  expect_refusal(simple("N unif 1 9 output"), "Line 2")
  expect_refusal(simple("1 N unif 1 9 outpt"), '"outpt" is no keyword')
  expect_refusal(simple("1 N unif 1 9", "1 n unif 1 9"), 'Line 3: "n" is defined twice')
  expect_refusal(simple("0 theta unif 1 9"), "keeps for itself")
  expect_refusal(simple("1 N unif 1 TOP output paramInRange"), '"TOP" is neither')
  expect_refusal(complex("1 N = A / GONE$"), 'Line 4: "GONE$" is neither')
  expect_refusal(complex("1 N = B", "1 B = N"), "goes round in a circle")
  expect_refusal(complex("1 N = 2*A", "[RULES]", "N > A"), '"N" is neither')
  expect_refusal(simple(sprintf("1 N%d unif 1 9", 1:1001)), "up to 1000 lines")
})
