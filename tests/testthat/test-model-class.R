test_that("as_model() takes models, functions and names", {
  expect_identical(as_model(demography()), demography())
  expect_identical(as_model(sum), sum)
  expect_equal(as_model("split_mig", c("x", "y"))$populations, c("x", "y"))
  expect_equal(as_model("split_mig")$populations, c("pop1", "pop2"))
  expect_refusal(as_model(3), "must be a model")
  expect_refusal(as_model("history.yaml"), "read_demes()")
})

test_that("a model is plain data that holds no environment", {
  model <- local({
    ballast <- numeric(1e5)
    add_epoch(demography(), ~age, exponential(~a, ~b))
  })
  expect_lt(length(serialize(model, NULL)), 1e4)
  expect_identical(unserialize(serialize(model, NULL)), model)
})

test_that("values are checked before a history is shown", {
  model <- builtin_model("bottlegrowth_split")
  expect_refusal(history_parameters(model, c(x = 1), TRUE, NULL), 'no parameter "x"')
  expect_refusal(history_parameters(model, c(Ts = 5), TRUE, NULL), "length of epoch 1 is -4.8")
  expect_refusal(history_parameters(model, c(nuB = 0), TRUE, NULL), "first size of ancestral is 0")
})
