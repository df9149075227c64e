value_of <- function(text, ...) {
  values <- c(...)
  known <- stats::setNames(lapply(names(values), as.name), toupper(names(values)))
  in_file(eval(parse_formula(text, known, 1L), as.list(values), baseenv()), "f.est", NULL)
}

test_that("formulas have the usual precedence, and fastsimcoal2's functions", {
  expect_equal(value_of("1 - 2 - 3*4/8"), -2.5)
  expect_equal(value_of("-(a+1)*2.5e-1", a = 3), -1)
  expect_equal(value_of("a %min% 2 + 3", a = 9), 5)
  expect_equal(value_of("a%MAX%-2", a = -9), -2)
  expect_equal(value_of("pow10(a) + log10(100) + abs(-1) + exp(log(4))", a = 2), 107)
  expect_equal(value_of("a>b ? 1 : a!=b ? 2 : 3", a = 1, b = 2), 2)
  expect_equal(value_of("1<2?a:b", a = 4, b = 5), 4)
})

test_that("names are matched whole, in any case, and may hold any character", {
  expect_equal(value_of("npop1/NPOP", NPOP = 2, NPOP1 = 6), 3)
  expect_equal(value_of("2N*2+T.a@", `2N` = 5, T.a = 0, `T.a@` = 1), 11)
  expect_equal(value_of("N-anc - N", N = 1, `N-anc` = 5), 4)
  expect_equal(value_of("log(log)", log = exp(2)), 2)
})

test_that("nothing else is a formula, and none is run", {
  expect_refusal(value_of("system('true')", a = 1), '"system" is none of the functions')
  expect_refusal(value_of("{stop()}", a = 1), "none of the functions")
  expect_refusal(value_of("pi", a = 1), '"pi" is neither a number nor a parameter')
  expect_refusal(value_of("a +", a = 1), "ends too soon")
  expect_refusal(value_of("a a", a = 1), '"a" out of place')
  expect_refusal(value_of("1/0"), "is Inf")
  expect_refusal(value_of(paste0(strrep("(", 30), 1, strrep(")", 30))), "nested up to 20 deep")
  expect_refusal(value_of(paste0(strrep("-", 30), 1)), "nested up to 20 deep")
  expect_refusal(value_of(paste0(strrep("1+", 200), 1)), "up to 200 terms")
})
