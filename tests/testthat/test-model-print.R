test_that("a built model prints its steps and parameters", {
  model <- add_split(demography("A"), "A", c("A", "B")) |>
    add_epoch(~age, list(B = exponential(0.1, ~nu)), ~m) |>
    add_pulse("A", "B", 0.2)
  expect_equal(utils::capture.output(print(model))[1:11], c(
    "<demefit_model> of A, B", "History, oldest first:", "  A starts at equilibrium with size 1",
    "  B splits from A", "  for age:", "    size A = 1", "    size B = 0.1 to nu (exponential)",
    "    migration A <-> B = m", "  B receives a pulse from A (0.2)", "Parameters:",
    "  name  role  start   lower  upper"
  ))
})

test_that("a demes model prints in its own units", {
  lines <- format(island_model())
  expect_true(all(c(
    "History, in individuals and years ago:",
    "    from T_split to 0: size N_founders to N_island (exponential)",
    "  migration mainland -> island = m from T_split to 0", "Constraints: N_island > N_founders"
  ) %in% lines))
})
