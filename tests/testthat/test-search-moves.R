test_that("the standard models are a move apart, in both directions", {
  pairs <- list(
    c("constant", "two_epoch"), c("two_epoch", "growth"), c("growth", "bottlegrowth"),
    c("two_epoch", "three_epoch"), c("split_no_mig", "split_mig"), c("split_mig", "split_asym_mig"),
    c("split_mig", "secondary_contact"), c("split_mig", "ancient_migration")
  )
  for (pair in pairs) {
    outlines <- lapply(pair, outline_of)
    for (i in 1:2) {
      moves <- neighbours(outlines[[i]], c("sizes", "migration"))
      expect_true(outlines[[3 - i]]$key %in% names(moves), label = toString(pair))
    }
  }
})

test_that("a new change of size starts from its parent's history", {
  fixed <- outline_of("split_mig")
  fixed$kept <- "T"
  for (outline in list(outline_of("split_mig"), settle_outline(fixed))) {
    parent <- outline_spectrum(outline)
    starts <- join_lists(neighbours(outline, "sizes"))
    steps <- Filter(\(child) length(unique(outline_uses(child))) > 5L, starts)
    expect_length(steps, 12L)
    for (child in steps) expect_equal(outline_spectrum(child), parent, tolerance = 1e-4)
  }
})

test_that("any sequence of moves gives a possible history, and keeps what it must", {
  withr::local_seed(1)
  outline <- connect_outline(tree_outlines(c("A", "B", "C"))[[1]])
  outline$kept <- outline$taken <- "nu1"
  for (kind in rep(move_kinds, 2)) {
    moves <- neighbours(outline, kind)
    outline <- moves[[sample.int(length(moves), 1L)]][[1]]
    model <- outline_model(outline)
    expect_true("nu1" %in% model$parameters$name)
    expect_setequal(model$populations, c("A", "B", "C"))
    expect_gt(sum(outline_spectrum(outline, model), na.rm = TRUE), 0)
  }
})

test_that("every order of the splits is a first model", {
  keys <- \(n) unique(field_of(tree_outlines(LETTERS[seq_len(n)]), "key", ""))
  expect_identical(lengths(lapply(1:4, keys)), c(1L, 1L, 3L, 18L))
  expect_identical(tree_outlines(c("ancestral", "B"))[[1]]$root, "ancestral_1")
})

test_that("a move reaches every other order of the splits, and keeps the rest", {
  trees <- tree_outlines(LETTERS[1:4])
  reached <- names(neighbours(trees[[1]], "tree"))
  expect_true(all(field_of(trees[-1], "key", "") %in% reached))
  orders <- order_moves(outline_of("out_of_africa"))
  expect_length(orders, 2L)
  for (other in lapply(orders, settle_outline)) {
    expect_match(describe_outline(other)$history, "^YRI_1 falls; split into YRI_C.*CHB falls then")
    expect_gt(sum(outline_spectrum(other), na.rm = TRUE), 0)
  }
})
