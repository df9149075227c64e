read_text <- function(...) read_yaml_document(local_text(c(...)), NULL)

test_that("scalars are read as in YAML 1.2", {
  expect_identical(read_text("[N, y, no, On, true]"), list("N", "y", "no", "On", TRUE))
  numbers <- read_text("[1e4, 2.5E3, 30000000000, 010, 1_000, .5, 25e-5, .inf]")
  expect_equal(vapply(numbers, yaml_number, 0), c(1e4, 2500, 3e10, 10, 1000, 0.5, 25e-5, Inf))
  expect_equal(vapply(read_text("- 1,000", "- '100'", "- e"), yaml_number, 0), rep(NA_real_, 3L))
  expect_named(read_text("{N: 1, 0: 2}"), c("N", "0"))
})

test_that("a mapping's own keys override those merged in", {
  merged <- read_text("a: &a {x: 1, y: 2}", "b: {<<: *a, x: 3}", "c: {x: 3, <<: *a}")
  expect_mapequal(merged$b, list(x = 3, y = 2))
  expect_mapequal(merged$c, list(x = 3, y = 2))
})

test_that("expressions are never evaluated", {
  withr::local_options(yaml.eval.expr = TRUE)
  withr::local_envvar(DEMEFIT_EVALUATED = "no")
  try(read_text("a: !expr Sys.setenv(DEMEFIT_EVALUATED = 'yes')"), silent = TRUE)
  expect_equal(Sys.getenv("DEMEFIT_EVALUATED"), "no")
  expect_refusal(demes_text("demes: [{name: '{stop()}'}]"), "{stop()}", "demefit_error_demes")
})

test_that("files past the limits, and broken ones, are refused", {
  aliases <- sprintf("a%d: &a%d [%s]", 1:12, 1:12, strrep(sprintf("*a%d, ", 0:11), 9L))
  expect_refusal(read_text("a0: &a0 [1]", aliases), "expands to more than")
  expect_refusal(read_text(strrep("[", 1e5)), "nested more than")
  expect_refusal(read_text(paste0(strrep("- ", 200L), "1")), "nested more than")
  expect_refusal(read_text(strrep("#", 2^23 + 1)), "more than 8 MiB")
  expect_refusal(read_text(rep("- a: 1", 1e5 + 1)), "more than 100,000 fields")
  expect_refusal(read_text("a0: &a0 [1]", aliases, "? *a12", ": 1"), "expands to more than")
  expect_refusal(read_text("a: 1", "a: 2"), "Duplicate")
  expect_refusal(read_text("a: *nowhere"), "not valid YAML")
  expect_refusal(read_text("a: 1", "---", "a: 2"), "several YAML documents")
  expect_equal(read_text("# title", "---", "a: 1", "---"), list(a = 1))
})

test_that("what is written is read back unchanged", {
  withr::local_seed(1)
  numbers <- c(1e-5, 1e22, 1 / 3, 3e10, Inf, exp(stats::rnorm(200L, sd = 20)))
  document <- list(a = as.list(numbers), b = list("1e4", "no", "a: b", "\u03c0", TRUE, NULL))
  expect_identical(read_text(format_yaml(document)), document)
})
