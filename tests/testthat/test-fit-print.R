test_that("print and summary give estimates, units and what the errors assume", {
  data <- as_sfs(exact_expansion(), sequence_length = 1e7)
  fit <- seeded_fit(
    data, "two_epoch",
    fixed = c(T = 0.2), mutation_rate = 1.25e-8, generation_time = 5
  )
  expect_match(printed(fit), "Fit of two_epoch .* nu theta 3 5,000 Fixed: T = 0.2")
  expect_match(printed(fit), "N_ref 10,000 individuals.* T 20,000 years")
  expect_match(printed(summary(fit)), "Std. error 2.5 % 97.5 %.*assume unlinked sites")
  expect_equal(coef(summary(fit)), tidy(fit))
  blocked <- seeded_fit(linked(exact_expansion()), "two_epoch")
  expect_match(printed(summary(blocked)), "allow for linkage \\(Godambe, from 200 genome blocks\\)")
})

test_that("users' names are printed as they are", {
  data <- as_sfs(exact_expansion()$counts, populations = "{stop()}")
  expect_match(printed(summary(fit_demography(data, "constant"))), "{stop()}", fixed = TRUE)
})

test_that("a model with no parameters has an ancestral size", {
  data <- as_sfs(expected_sfs("constant", 10, theta = 400), sequence_length = 1e6)
  fit <- fit_demography(data, "constant", mutation_rate = 1e-8)
  expect_match(printed(summary(fit)), "N_ref 10,000")
})

test_that("data without names take the model's, but are still matched in order", {
  data <- as_sfs(exact_divergence()$counts)
  fit <- fit_demography(data, builtin_model("split_mig", c("east", "west")), starts = 1)
  expect_match(printed(fit), "east \\(8 copies\\) and west")
  renamed <- update(fit, model = builtin_model("split_mig", c("up", "down")))
  expect_identical(fitted(renamed)$populations, c("up", "down"))
  expect_error(update(fit, start = c(a = 1, b = 2)), "unknown parameters")
})
