test_that("each distinct expression is evaluated once, after the present", {
  model <- demography("A") |>
    add_split("A", c("A", "B")) |>
    add_epoch(~time, size = ~ 2 * nu, migration = 1)
  values <- as.list(compile_program(model)$values)[-1L]
  expect_identical(values[[1L]], 0)
  expect_setequal(vapply(values, deparse, ""), c("0", "1", "Inf", "time", "2 * nu"))
  expect_length(values, 5L)
})

test_that("a damaged model is an error, not a crash", {
  model <- builtin_model("two_epoch")
  for (event in list(c(0L, 9L, 0L), 7L, integer(), c(2L, 0L, 0L), c(0L, 0L, NA), "size")) {
    model$program$events[[2L]] <- event
    expect_error(expected_sfs(model, 4, c(nu = 1, T = 1)), "damaged")
  }
})
