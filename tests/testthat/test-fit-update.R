withr::local_seed(1)

test_that("update() keeps what still applies", {
  data <- linked(exact_divergence())
  replicates <- withr::with_seed(1, bootstrap_sfs(data, 30))
  fit <- plain_fit(
    data, "split_mig",
    fixed = c(T = 0.3, m = 1), bootstraps = replicates, starts = 1
  )
  expect_identical(update(fit, fixed = NULL)$free, names(divergence))
  isolated <- update(fit, model = "split_no_mig")
  expect_identical(isolated$free, c("nu1", "nu2"))
  expect_identical(isolated$bootstraps, fit$bootstraps)
  expect_null(update(fit, data = fold_sfs(data))$bootstraps)
  expect_error(update(fit, "split_no_mig"), "Name each")
})

test_that("the same allele counts keep their sequence length, and others do not", {
  counts <- example_counts(ancestral = "AA", populations = "north")
  fit <- \(size) plain_fit(counts, "constant", sample_sizes = size, sequence_length = 2e6)
  expect_equal(update(fit(8), data = counts, sample_sizes = 12)$data, fit(12)$data)
  other <- example_counts(ancestral = "AA", populations = "south")
  expect_null(sequence_length(update(fit(8), data = other)$data))
})

test_that("inbreeding is passed on as it was given", {
  data <- as_sfs(as.array(exact_divergence()))
  model <- builtin_model("split_mig", c("A", "B"))
  fit <- \(model) plain_fit(data, model, inbreeding = c(0.1, 0), starts = 1)
  expect_equal(coef(update(fit(model), model = "split_no_mig")), coef(fit("split_no_mig")))
})

test_that("a correction is undone only with the data, and a DFE follows its neutral fit", {
  depleted <- \(x) as_sfs(replace(as.array(x), c(2, dim(x) - 1), 0))
  data <- depleted(exact_history()$data)
  fit <- suppressMessages(plain_fit(data, "two_epoch", starts = 1))
  expect_error(update(fit, correct = FALSE), "give `data` again")
  plain <- update(fit, data = data, correct = FALSE, fixed = c(nu = 2, T = 0.1))
  expect_identical(plain$data$mask, data$mask)
  dfe <- fit_dfe(depleted(gamma_sfs()), plain, "exponential", 2, starts = 1)
  expect_identical(dfe$data$mask, data$mask)
  expect_identical(update(dfe, h = 0.4)$data$mask, data$mask)
})
