test_that("a template is printed in its own units, with arrows that run forward", {
  expect_identical(utils::head(format(rule_templates()$resize_first$model), 14L), c(
    "<demefit_model> model of deme0, deme1", "Demes at present, in gene copies:",
    "  deme0: size N0, 2 copies sampled", "  deme1: size N1, 3 copies sampled",
    "Matrix 0:", "  migration deme1 -> deme0 = 0.002", "Matrix 1: no migration",
    "Matrix 2:", "  migration deme0 -> deme1 = 0.001", "Events, in generations ago:",
    "  at TSPLIT: deme1 splits from deme0; before then deme0 is RES times as large, matrix 1 holds",
    "  at TSIZE: before then deme0 has size 500, matrix MAT holds",
    "Complex parameters:", "  MAT = ifelse(TSIZE > TSPLIT, 1, 2)"
  ))
})

test_that("values are described with their kinds, and hidden ones are left out", {
  model <- read_template(template_lines("N", "2", "T 0 0 0 RES 0 0"), c(
    "[PARAMETERS]", "1 N unif 10 100", "1 OLD unif 10 100", "1 T unif 10 100",
    "1 FIRST unif 10 100",
    "[COMPLEX PARAMETERS]", "0 RES = OLD/N hide", "1 YEARS = 25*T output", "0 RATIO = N/FIRST"
  ))
  values <- stated_values(model)
  expect_identical(
    stats::setNames(field_of(values, "kind", ""), field_of(values, "term", "")),
    c(N = "size", T = "time", OLD = "size", FIRST = "size", YEARS = "other")
  )
})

test_that("a rate into a deme that is never there is not called migration", {
  rows <- list(c("0 M 0", "0 0 0", "IDLE 0 0"), rep("0 0 0", 3L))
  model <- read_template(
    template_lines(rep("100", 3L), c("2", "2", "0"), "50 1 0 1 1 0 1", rows),
    c("[PARAMETERS]", "0 M unif 0 0.1", "0 IDLE unif 0 0.1")
  )
  expect_identical(field_of(stated_values(model), "about", ""), "migration from deme1 into deme0")
})

test_that("a matrix that no event names is not told as migration at present", {
  lines <- template_lines(
    c("1000", "500"), c("2", "2"), c("100 0 0 0 1 0 PICK", "900 1 0 1 1 0 0 nomig"),
    list(c("0 NOW", "0 0"), c("0 THEN", "0 0"))
  )
  model <- read_template(lines, c(
    "[PARAMETERS]", "0 NOW unif 0 0.01", "0 THEN unif 0 0.01",
    "[COMPLEX PARAMETERS]", "1 PICK = THEN > NOW ? 1 : 0"
  ))
  terms <- field_of(physical_rows(model, 500), "term", "")
  expect_identical(grep("NOW|THEN", terms, value = TRUE), c("NOW", "NOW_migrants", "THEN"))
})
