long_history <- function(epochs, after_step = identity) {
  model <- add_split(demography("A"), "A", c("A", "B"))
  formula <- function(...) stats::reformulate(paste0(...))
  for (i in seq_len(epochs)) {
    duration <- if (i %% 50L == 0L) formula("a", i, " - b", i) else 0.002
    flow <- if (i %% 3L == 0L) list("A -> B" = ~m)
    model <- add_epoch(model, duration, list(A = formula("n", i)), flow)
    if (i %% 70L == 0L) model <- add_pulse(model, "A", "B", formula("1 - p", i))
    if (i == 120L) model <- add_split(model, "B", c("B", "C"))
    model <- after_step(model)
  }
  model
}

test_that("a long model is the one that flat steps would make", {
  long <- long_history(150L)
  expect_s3_class(long, "demefit_long_model")
  flat <- long_history(150L, flat_model)
  expect_identical(class(flat), "demefit_model")
  expect_identical(open_model(long), flat)
  expect_identical(long$parameters, flat$parameters)
  expect_identical(long[["populations"]], c("A", "B", "C"))
  expect_identical(format(unserialize(serialize(long, NULL))), format(flat))
  sfs <- function(model) expected_sfs(model, c(2, 2, 2), starts_of(model))
  expect_identical(sfs(long), sfs(flat))
  long$name <- flat$name <- "renamed"
  expect_identical(long, flat)
})

test_that("two models that share a long past stay apart", {
  past <- long_history(110L)
  one <- add_epoch(past, ~one)
  other <- add_epoch(past, ~other)
  added <- function(model) setdiff(model$parameters$name, past$parameters$name)
  expect_identical(c(added(one), added(other), added(one)), c("one", "other", "one"))
})

test_that("a pile keeps its order in short lists", {
  items <- lapply(1:1100, list)
  pile <- Reduce(pile_up, items, list())
  expect_identical(pile_items(pile), items)
  expect_identical(lengths(pile), c(12L, 2L, 1L))
})
