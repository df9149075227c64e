chain <- function(...) {
  lines <- template_lines(rep("1000", 4L), rep("2", 4L), c(
    "TC 1 0 1 1 0 0", "TA 3 2 1 1 0 0", "TB 2 1 1 1 0 0"
  ))
  read_template(lines, c("[PARAMETERS]", ...))
}

test_that("roles and bounds follow the files", {
  model <- rule_templates()$formulas$model
  table <- model$parameters
  expect_identical(table$name, c("N$", "LN", "TDIV$", "TADM$", "NM", "F$"))
  expect_identical(table$role, c("size", "size", "time", "time", "rate", "proportion"))
  expect_equal(table$lower, c(100, 2, 100, 10, 0.01, 0))
  expect_equal(table$upper, c(1e7, 400, 1000, 1000, 5, 0.5))
  expect_identical(model$constraints, constraint_table("TDIV$", "TADM$"))
})

test_that("mergers that lead into each other keep their order, and start in it", {
  model <- chain(paste("1", c("TA", "TB", "TC"), "unif 10 1e4"))
  expect_setequal(paste(model$constraints$greater, model$constraints$lesser), c("TB TA", "TC TB"))
  expect_true(all(diff(starts_of(model)) > 0))
  pinned <- chain("1 TA unif 10 1e4", "1 TB unif 500 500", "1 TC unif 1e4 10", "1 IDLE unif 1 9")
  expect_equal(pinned$parameters$lower, c(10, 500, 500, 3))
  expect_equal(pinned$parameters$upper, c(500, 500, 1e6, 3))
})

test_that("a valid start is found where the middle of the ranges has none", {
  model <- chain(
    "1 A unif 10 1e5", "1 B unif 10 1e4", "1 C unif 10 1e3", "[COMPLEX PARAMETERS]",
    "1 TA = A + 1", "1 TB = B + 1", "1 TC = C + 1"
  )
  expect_true(all(diff(starts_of(model)) > 0))
})

test_that("ranges and rules that nothing satisfies are refused", {
  times <- paste("1", c("TA", "TB", "TC"), "unif 10 1e4 output bounded")
  expect_refusal(chain(times, "[RULES]", "TA > TC"), 'No order of "TA", "TB", and "TC"')
  expect_refusal(chain(times, "[RULES]", "TA > 2e4"), "No value of")
})

test_that("only a parameter that switches migration off is a rate", {
  lines <- template_lines(c("100", "100"), c("2", "2"), matrices = list(c("0 M", "BACK 0")))
  model <- read_template(lines, c(
    "[PARAMETERS]", "0 M logunif 1e-5 0.1", "0 LOGM unif -5 -1", "[COMPLEX PARAMETERS]",
    "0 BACK = pow10(LOGM)"
  ))
  expect_identical(model$parameters$role, c("rate", "other"))
  expect_equal(model$parameters$start, c(0.01, -3))
  expect_equal(model$parameters$upper, c(1, -1))
})
