test_that("a model's outline builds the same model, and so does its code", {
  lasting <- demography("A") |>
    add_split("A", c("A", "B", "ghost")) |>
    set_size(list(A = linear(to = ~nuA), B = exponential(~founders, ~nu))) |>
    set_migration(list("A <-> B" = ~m, "ghost -> B" = 0.3)) |>
    add_epoch(~T1) |>
    add_split("A", c("A", "C")) |>
    add_admixture("D", list(B = ~g, ghost = ~ 1 - g)) |>
    end_population("ghost") |>
    add_epoch(0.05, list(C = exponential(to = 3))) |>
    add_sample("C", "old") |>
    end_population("C") |>
    add_epoch(~T2) |>
    add_pulse("D", "B", ~f) |>
    add_site_class(~Q, size = ~B)
  named <- c("constant", "bottlegrowth", "im_pre", "bottlegrowth_split_mig", "out_of_africa")
  for (model in c(lapply(named, builtin_model), list(lasting))) {
    outline <- outline_of(model)
    pasted <- eval(str2lang(outline_code(outline)))
    expect_setequal(pasted$parameters$name, model$parameters$name)
    expect_equal(outline_spectrum(outline, pasted), outline_spectrum(outline, model))
    expect_identical(outline_model(outline)$events, pasted$events)
  }
})

test_that("code quotes any name", {
  for (names in list(c("a \"b\"", "stop('x')`\\"), c("a->b", " c"))) {
    model <- builtin_model("split_asym_mig", names)
    outline <- outline_of(model)
    pasted <- eval(str2lang(outline_code(outline)))
    expect_equal(outline_spectrum(outline, pasted), outline_spectrum(outline, model))
  }
})

test_that("one form has one key, whatever its parameters are called", {
  tree <- tree_outlines(c("pop1", "pop2"))[[1]]
  expect_identical(outline_of("split_no_mig")$key, tree$key)
  expect_identical(outline_of("split_mig")$key, connect_outline(tree)$key)
  expect_false(outline_of("split_asym_mig")$key == outline_of("split_mig")$key)
})
