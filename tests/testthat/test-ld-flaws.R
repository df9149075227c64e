ld <- example_ld()
flawed <- function(..., copies = ld$copies) {
  calls <- utils::modifyList(list(least_count = 1L, inbreeding = c(0, 0)), list(...))
  ld[c("calls", "copies")] <- list(calls, copies)
  ld
}
quick <- \(data, ...) fit_demography(data, "split_mig", starts = 1, ...)
at_depth <- \(depth) rep(list(dpois(1:40, depth)), 2)

test_that("a great loss of rare alleles is refused, and a slight one costs Dz", {
  expect_error(quick(flawed(least_count = 2L)), "fewer than 2 copies")
  expect_error(quick(flawed(depths = at_depth(5))), "depth of 5")
  for (data in list(flawed(least_count = 2L, copies = c(100, 100)), flawed(depths = at_depth(9)))) {
    fit <- quick(data)
    expect_false(any(startsWith(fitted(fit)$statistic, "Dz")))
    expect_match(ld_notes(fit), "Dz was not fitted")
  }
})

test_that("slight inbreeding is allowed for, and more only if it is stated", {
  slight <- quick(flawed(inbreeding = c(0, 0.04)))
  expect_equal(coef(slight), coef(quick(ld, inbreeding = c(south = 0.04))))
  expect_gt(coef(slight)[["nu2"]], 1.02 * coef(quick(ld))[["nu2"]])
  expect_match(ld_notes(slight), "F = 0.04 in south")
  inbred <- flawed(inbreeding = c(0.3, 0.3))
  expect_error(quick(inbred), "give its coefficient")
  expect_match(ld_notes(quick(inbred, inbreeding = 0.3)), "0.3 in north and 0.3 in south")
  expect_error(quick(ld, inbreeding = c(0, 0.5)), "one at a time")
  expect_error(quick(ld, inbreeding = 1), "no effective recombination")
})

test_that("a slight excess of heterozygotes is allowed for, unless calls are missing", {
  with_excess <- function(inbreeding, missing) {
    replace(ld, "excess", list(list(inbreeding = c(0, inbreeding), missing = c(0, missing))))
  }
  slight <- quick(with_excess(-0.04, 0))
  expect_lt(coef(slight)[["nu2"]], 0.98 * coef(quick(ld))[["nu2"]])
  expect_match(ld_notes(slight), "F = -0.04 in south")
  expect_error(quick(with_excess(-0.04, 0.1)), "too many heterozygotes in south")
  expect_error(quick(with_excess(-0.1, 0)), "too many heterozygotes in south")
})

test_that("flaws that are ignored on request are still told", {
  fit <- quick(flawed(least_count = 3L, inbreeding = c(0.3, 0.3)), correct = FALSE)
  expect_equal(coef(fit), coef(quick(ld)))
  expect_match(ld_notes(fit), "fewer than 3 copies.*ignores this")
})
