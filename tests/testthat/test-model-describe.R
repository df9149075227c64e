about <- function(model) {
  values <- stated_values(model)
  stats::setNames(field_of(values, "about", ""), vapply(values, \(x) deparse1(x$stated), ""))
}

test_that("values are described by where they stand", {
  model <- add_split(demography("A"), "A", c("A", "B")) |>
    add_epoch(~t1) |>
    add_pulse("A", "B", ~p) |>
    add_epoch(~t2, list(B = linear(1, ~nu)))
  expect_mapequal(about(model), c(
    t1 = "length of epoch 1", "start of epoch 1" = "time since the split of A",
    t2 = "time since the pulse from A into B", nu = "last size of B in epoch 2",
    p = "share of B that comes from A in a pulse"
  ))
  expect_equal(about(island_model())[["m"]], "migration from mainland into island")
})
