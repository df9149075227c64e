samples <- c("e1", "w 1", "stray", "w2")
right <- factor(c("NA", "West Bay", NA, "West Bay"), c("West Bay", "NA"))

test_that("maps read the same however they were saved", {
  forms <- list(
    c("w 1\tWest Bay", "w2\tWest Bay", "e1\tNA"),
    c("Season 2024,,", "id,pop,x", "w 1, West Bay,1", "", ",,", "w2 ,West Bay,2", "e1,NA,3"),
    c("# note", '"w 1";"West Bay"', '"w2";"West Bay"', '"e1";"NA"', '"e1";"NA"'),
    c('  "w 1"   "West Bay" 7', 'w2\t"West Bay"', "e1 NA"),
    c("w 1\u00a0\t\tWest Bay ", "w2\tWest Bay\t\t", "e1\tNA\ta,b")
  )
  for (lines in forms) expect_identical(assign_populations(samples, local_text(lines)), right)
  named <- c("w 1" = "West Bay", w2 = "West Bay", e1 = "NA", stray = NA)
  expect_identical(assign_populations(samples, named), right)
  expect_identical(assign_populations(samples, data.frame(factor(names(named)), named)), right)
})

test_that("populations are picked and ordered, and absent samples are named", {
  map <- c(gone = "a", w2 = "a", e1 = "b", lost = "c")
  expect_warning(groups <- assign_populations(samples, map), '"gone" and "lost"')
  expect_identical(levels(groups), c("a", "b"))
  expect_identical(expect_silent(assign_populations(samples, map, "b")), factor(c("b", NA, NA, NA)))
  expect_error(assign_populations(samples, map, "c"), 'no population "c"')
})

test_that("maps that cannot be right are refused", {
  expect_error(assign_populations(samples, c(e1 = "a", e1 = "b")), '"e1" in two populations')
  for (slip in c("A", "a.")) {
    expect_error(assign_populations(samples, c(e1 = "a", w2 = slip), "a"), "only in case")
  }
  expect_error(assign_populations(samples, c(a = "e1")), "sample first")
  expect_error(assign_populations(samples, local_text(c("e1", "w2"))), "sample first")
  expect_error(assign_populations(samples, local_text(raw())), "No sample")
  expect_error(assign_populations(samples, c("a", "b")), "named by sample")
})
