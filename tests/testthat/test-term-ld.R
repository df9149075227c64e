ld <- unclass(example_ld())
solver <- new_ld_solver("split_mig", ld$populations)
example_term <- function(inbreeding = c(0, 0), without_dz = FALSE, data = ld) {
  ld_term(data, solver, inbreeding, without_dz, NULL)
}

test_that("the predictor gives each ratio's mean over its bin, and NaN where there is none", {
  points <- cbind(ld_truth, replace(ld_truth, "N_ref", -1), replace(ld_truth, "nu1", -1))
  ratios <- predict_values(example_term()$predictor, points, 1e-4, "first")
  expect_true(all(is.nan(ratios[, 2:3])))
  nodes <- ld$nodes[ld$nodes$bin == 2, ]
  exact <- expected_ld("split_mig", ld$populations, ld_truth[1:4], 4e4 * nodes$distance)
  means <- drop(matrix(exact$value, 18) %*% nodes$weight)
  expect_equal(ratios[15:28, 1], (means[1:15] / means[10])[-10])
  expect_equal(tail(ratios[, 1], 2), means[17:18] / means[16])
})

test_that("weights make a bin's errors about independent, however few the blocks", {
  withr::local_seed(1)
  root <- matrix(c(1, 0.9, 0, 0, 0.4, 3, 0, 0, 50), 3) %*% matrix(rnorm(3e4), 3)
  expect_equal(tcrossprod(weigh_bin(root, 0)$weights %*% root), diag(3), tolerance = 0.01)
  expect_true(all(is.finite(unlist(weigh_bin(root[, 1:2], 0)))))
  expect_equal(weigh_bin(rbind(c(3, -3, 0)), 1e3)$weights[1], 1e-3, tolerance = 1e-4)
})

test_that("errors allow for weights that come from the same blocks", {
  withr::local_seed(1)
  # The weighted mean of ten ratios, each with the expectation 0, from 15 blocks.
  draws <- replicate(2000, {
    blocks <- matrix(rnorm(150), 10)
    bin <- weigh_bin(blocks - rowMeans(blocks), 0)
    along <- rowSums(bin$weights) / sum(rowSums(bin$weights)^2)
    variance <- \(deviations) sum((along %*% deviations)^2) * 15 / 14
    seen <- bin$weights %*% blocks
    c(sum(along %*% seen)^2, variance(bin$left_out), variance(seen - rowMeans(seen)))
  })
  stated <- rowMeans(draws)[-1] / mean(draws[1, ])
  expect_equal(stated[1], 1, tolerance = 0.15)
  expect_lt(stated[2], 0.6)
})

test_that("the blocks sum to the observations, and Dz can be left out", {
  term <- example_term(without_dz = TRUE)
  expect_equal(rowSums(term$replicates$stack), term$observed)
  expect_equal(rowSums(term$replicates$residuals), term$observed)
  expect_setequal(substr(ld_rows(ld)$statistic[term$predictor$rows], 1, 2), c("DD", "pi", "H_"))
})

test_that("inbreeding multiplies the estimates by its factors", {
  withr::local_seed(1)
  # Two copies that are alike at both sites, or with chance 1 - F independent ones.
  copies <- \() matrix(rbinom(4e4, 1, 0.2), 1)[c(1, 1), ]
  measured <- function(inbreeding) {
    first <- copies()
    second <- copies()
    same <- runif(4e4) < inbreeding
    second[, same] <- first[, same]
    genotypes <- `colnames<-`(first + second, seq_len(4e4))
    as.data.frame(matrix_ld(genotypes, bins = c(0, 1e-3)))
  }
  outbred <- measured(0)
  factors <- inbreeding_factors(outbred$statistic, 0.5, 4e4)
  expect_ratio(measured(0.5)$sum / outbred$sum, factors, 0.05)
  expect_equal(inbreeding_factors(c("DD_0_1", "Dz_1_0_0", "H_0_1"), 1:2 / 10, 5), c(1.32, 1.2, 1))
  slowed <- predict_values(example_term(c(0.5, 0.5))$predictor, cbind(ld_truth), 1e-4, NULL)
  halved <- cbind(replace(ld_truth, "N_ref", 5000))
  expect_equal(slowed[1], 2.25 * predict_values(example_term()$predictor, halved, 1e-4, NULL)[1])
})

test_that("bins whose pairs lie in one block are refused", {
  ld$blocks[, -1] <- 0
  expect_error(example_term(data = ld), "enough genome blocks")
})

test_that("the term counts for less beside a spectrum whose sites are less linked", {
  withr::local_seed(1)
  variance <- function(together) {
    stack <- together * matrix(rpois(4000, 40 / together), 20)
    spectrum <- new_term(NULL, NULL, poisson_family(1:20), rowSums(stack))
    spectrum$replicates <- new_replicates(stack)
    expect_equal(mean(dispersions(spectrum, rep(1:5, 4), 1)), together, tolerance = 0.15)
    balanced_term(example_term(), ld, spectrum)$family$variance[1]
  }
  expect_equal(variance(1) / variance(10), 10, tolerance = 0.25)
})
