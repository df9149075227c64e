withr::local_seed(1)

test_that("starts run on a projection, and reach the maximum of the whole data", {
  data <- simulate_sfs(expected_sfs("split_mig", c(40, 40), divergence, 3000))[[1]]
  local_budgets(Inf, Inf)
  direct <- seeded_fit(data, "split_mig")
  expect_null(direct$started_on)
  local_budgets(Inf)
  fit <- seeded_fit(data, "split_mig")
  expect_match(printed(fit), "Starts ran on pop1 \\(4 copies\\)")
  expect_identical(dim(fit$data), c(41L, 41L))
  expect_equal(fit$log_likelihood, direct$log_likelihood, tolerance = 1e-6)
  expect_gte(fit$search$agreed, 3)
  opened <- open_fit(fit)$objective
  expect_equal(values_at(opened, fit$search$ends, 1e-4), fit$search$optima, tolerance = 1e-4)
})

test_that("a maximum that is second on small samples wins where the whole data prefer it", {
  # The parameter's sign shows only in the second observation, which the coarse term gets wrong.
  toy <- function(observed) {
    predictor <- structure(list(), class = "demefit_toy_sign")
    table <- list(name = "x", role = "other", start = -1, lower = -3, upper = 3, unit = 1)
    new_objective(table, list(new_term(predictor, "x", normal_family(c(0.01, 1)), observed)))
  }
  registerS3method("predict_values", "demefit_toy_sign", \(p, points, ...) rbind(points^2, points))
  starts <- list(c(x = -1), c(x = 1))
  best <- maximize(toy(c(1, 4)), starts, 10, fit_control(), coarse = toy(c(1, -0.5)))
  expect_gt(best$values[["x"]], 1)
  expect_lt(best$agreed, 10)
})

test_that("a set is projected to what the model can afford, whatever is fixed", {
  set <- marginal_sfs(four_draw(four_joint(8)))
  solver <- new_solver(four_model(), c(a = 8, b = 8, c = 8, d = 8))
  local_budgets(cost_function(solver, 1e-4)(pmin(data_copies(set), 3L)))
  fit <- seeded_fit(set, four_model())
  expect_identical(most_copies(fit$data), rep(3L, 4))
  expect_match(printed(fit), "projected down from up to 8")
  expect_equal(coef(fit), coef(seeded_fit(set, four_model(), sample_sizes = 3)), tolerance = 1e-3)
  expect_identical(plain_fit(set, four_model(), fixed = four_truth)$data, fit$data)
  expect_identical(most_copies(seeded_fit(set, four_model(), sample_sizes = 5)$data), rep(5L, 4))
})

test_that("allele counts give the joint spectrum of a few populations, and pairs of more", {
  counts <- example_counts(ancestral = "AA")
  fit <- seeded_fit(counts, "split_mig", sequence_length = 2e6)
  spectrum <- suppressMessages(as_sfs(counts, sequence_length = 2e6))
  expect_equal(coef(fit), coef(seeded_fit(spectrum, "split_mig")), tolerance = 1e-3)
  expect_error(fit_demography(spectrum, "split_mig", sequence_length = 1e6), "carries its own")

  counts <- six_counts(populations = c("ash", "birch", "cedar", "elm"))
  counts$populations <- letters[1:4]
  table <- compare_models(counts, list(four = four_model()), sample_sizes = 2, starts = 1)
  expect_identical(attr(table, "fits")$four$data, marginal_sfs(counts, sample_sizes = 2))
})

test_that("a theta that is given for allele counts follows the sites that each size keeps", {
  counts <- example_counts(ancestral = "AA")
  fit <- function(size, ...) {
    seeded_fit(counts, "split_mig", theta = 1000, sample_sizes = c(size, 12), ...)
  }
  small <- fit(10, fixed = c(m = 1))
  large <- fit(20)
  kept <- mean(counts$called[, 1] >= 20 & counts$called[, 2] >= 12)
  expect_lt(kept, 0.5)
  expect_equal(large$theta, 1000 * kept)
  expect_equal(update(large, starts = 1)$theta, large$theta)
  expect_equal(update(large, theta = 2000, starts = 1)$theta, 2000 * kept)
  expect_equal(update(small, data = counts, sample_sizes = c(20, 12))$theta, large$theta)
  again <- attr(suppressMessages(compare_models(large, small)), "fits")$large
  expect_equal(coef(again), coef(fit(10)), tolerance = 1e-3)
  expect_refusal(update(small, sample_sizes = 14), "keeps only the data that it used")
})

test_that("a theta in `fixed` is the coefficient itself, and a file's follows the sites kept", {
  counts <- example_counts(ancestral = "AA")
  fit <- \(size, model, ...) plain_fit(counts, model, sample_sizes = c(size, 12), starts = 1, ...)
  free <- fit(20, "split_mig")
  held <- fit(20, "split_mig", fixed = coef(free))
  expect_equal(held$log_likelihood, free$log_likelihood)
  small <- fit(10, "split_mig")
  again <- attr(suppressMessages(compare_models(held, small)), "fits")$held
  expect_equal(again$theta, free$theta * small$origin$kept / free$origin$kept)

  tied <- replace(free$model, "theta", list(quote(500 * nu1)))
  for (own in list(fit(20, tied), update(free, model = tied))) {
    expect_equal(own$theta, 500 * own$params[["nu1"]] * free$origin$kept)
  }
})

test_that("sizes that the user chose outlast update()", {
  local_budgets(0)
  fit <- plain_fit(marginal_sfs(four_joint()), four_model(), fixed = four_truth, sample_sizes = 4)
  expect_identical(most_copies(update(fit, theta = 1)$data), rep(4L, 4))
})
