truth <- c(nu1 = 2, nu2 = 0.5, T = 0.3, m = 1, N_ref = 1e4)
ld <- example_ld()

split_objective <- function(data) {
  solver <- new_ld_solver("split_mig", data$populations)
  parameters <- data.frame(
    name = names(truth), role = c("size", "size", "time", "rate", "size"),
    start = c(1, 1, 0.5, 0.5, 3000), lower = c(1e-2, 1e-2, 1e-3, 0, 10),
    upper = c(100, 100, 10, 20, 1e7), unit = c(1, 1, 1, 1, 1e4)
  )
  new_objective(parameters, list(ld_term(data, solver, names(truth)[1:4], NULL)))
}

fit_split <- function(data) {
  given <- structure(list(control = fit_control()), class = "demefit_fit")
  withr::with_seed(1, solve_fit(given, split_objective(data)))
}

test_that("the predictor gives each ratio's mean over its bin, and NaN where there is none", {
  term <- split_objective(ld)$terms[[1]]
  points <- cbind(truth, replace(truth, "N_ref", -1), replace(truth, "nu1", -1))
  ratios <- predict_values(term$predictor, points, 1e-4, "first")
  expect_true(all(is.nan(ratios[, 2:3])))
  nodes <- ld$nodes[ld$nodes$bin == 2, ]
  exact <- expected_ld("split_mig", ld$populations, truth[1:4], 4e4 * nodes$distance)
  means <- drop(matrix(exact$value, 18) %*% nodes$weight)
  expect_equal(ratios[15:28, 1], (means[1:15] / means[10])[-10])
  expect_equal(tail(ratios[, 1], 2), means[17:18] / means[16])
})

test_that("weights make a bin's errors about independent, however few the blocks", {
  withr::local_seed(1)
  root <- matrix(c(1, 0.9, 0, 0, 0.4, 3, 0, 0, 50), 3) %*% matrix(rnorm(3e4), 3)
  expect_equal(tcrossprod(whitening(root) %*% root), diag(3), tolerance = 0.01)
  expect_true(all(is.finite(whitening(root[, 1:2]))))
})

test_that("statistics without noise give back their history, N_ref included", {
  solver <- new_ld_solver("split_mig", ld$populations)
  values <- solve_ld(solver, truth[1:4], 4e4 * ld$nodes$distance)
  means <- drop(bin_means(values, ld$nodes, length(ld$pairs), 2))
  totals <- rowSums(ld$blocks)
  divisor <- divisor_rows(ld_rows(ld), 1)
  ld$blocks[] <- ld$blocks + (totals[divisor] * means / means[divisor] - totals) / ncol(ld$blocks)
  expect_ratio(coef(fit_split(ld)), truth, 2e-3)
})

test_that("the example's history is within its errors", {
  fit <- fit_split(ld)
  errors <- sqrt(diag(vcov(fit)))
  expect_lt(max(abs(coef(fit) - truth) / errors), 3)
  expect_lt(errors[["N_ref"]], 4000)
})

test_that("biased statistics, and too few blocks, are refused", {
  expect_error(split_objective(example_ld(blocks = 3)), "at least 5 genome")
  expect_error(split_objective(replace(ld, "calls", list(list(least_count = 3L)))), "3 copies")
  ld$blocks[, -1] <- 0
  expect_error(split_objective(ld), "enough genome blocks")
})
