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
    t1 = "length of epoch 1", "start of epoch 1" = "time since the split of B from A",
    t2 = "time since the pulse from A into B", nu = "last size of B in epoch 2",
    p = "share of B that comes from A in a pulse"
  ))
  expect_equal(about(island_model())[["m"]], "migration from mainland into island")
})

test_that("splits are told apart, and a size that lasts is told once", {
  model <- add_split(demography("ash"), "ash", c("ash", "elm")) |>
    add_epoch(~t1, list(elm = ~a)) |>
    add_split("ash", c("ash", "oak")) |>
    add_split("elm", c("elm", "fir")) |>
    add_epoch(~t2, list(fir = 1)) |>
    add_epoch(0.1, list(elm = ~b))
  expect_setequal(field_of(stated_values(model), "about", ""), c(
    "length of epoch 1", "length of epoch 2", "time since the split of elm from ash",
    "time since the split of oak from ash and the split of fir from elm",
    "size of elm in epochs 1 to 2", "size of elm in epoch 3"
  ))
})
