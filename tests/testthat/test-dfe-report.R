withr::local_seed(1)
# N_ref = 4000 / (4 * 1e-8 * 1e7) = 10,000.
fit <- fit_dfe(gamma_sfs(), exact_history(mutation_rate = 1e-8), "gamma", 2)
true_shares <- \(limits) diff(stats::pgamma(c(0, limits, Inf), 0.3, scale = 100))

test_that("shares are those of the distribution, in gamma and in s", {
  shares <- dfe_shares(fit)
  expect_identical(shares$band, c("0 to 1", "1 to 10", "10 to 100", "over 100"))
  expect_equal(shares$estimate, true_shares(c(1, 10, 100)), tolerance = 1e-3)
  expect_true(all(shares$conf.low < shares$estimate & shares$estimate < shares$conf.high))
  expect_equal(dfe_shares(fit, 1e-3, "physical")$estimate, true_shares(20), tolerance = 1e-3)
  expect_ratio(tidy(fit, "physical")$estimate[1:4], c(1e4, 30 / 2e4, 0.3, 100 / 2e4), 2e-3)
})

test_that("a physical table keeps the parameters that have no unit, with their intervals", {
  kept <- function(fit, terms) {
    rows <- \(table) table[match(terms, table$term), c("term", "estimate", "conf.low", "conf.high")]
    physical <- tidy(fit, "physical")
    expect_equal(rows(physical), rows(tidy(fit)), tolerance = 1e-3, ignore_attr = TRUE)
    expect_identical(nrow(physical), length(fit$estimated) + 2L)
  }
  kept(fit, "shape")
  kept(update(fit, distribution = "lognormal"), "sdlog")
  kept(update(fit, distribution = "bins", breaks = c(0, 10, 100, 1000)), c("bin1", "bin2"))
  kept(update(fit, distribution = "exponential", neutral = TRUE, misid = TRUE), "p_neutral")
})

test_that("physical values carry the error of N_ref, and its covariance with the scale", {
  slopes <- c(0, 1, -1) / coef(fit)
  relative <- sqrt(c(vcov(fit$history)[3, 3] / 4000^2, slopes %*% vcov(fit) %*% slopes))
  physical <- tidy(fit, "physical")[c(1, 4), ]
  expect_equal(physical$std.error / physical$estimate, relative, tolerance = 1e-3)
})

test_that("refits carry the error of theta and N_ref too", {
  for (units in c("scaled", "physical")) {
    width <- \(...) apply(log(confint(fit, units = units, ...)), 1L, diff)
    expect_lt(max(abs(width(method = "bootstrap", replicates = 400) / width() - 1)), 0.2)
  }
})

test_that("point masses take their shares from the curve", {
  masses <- c(shape = 0.3, scale = 100, p_neutral = 0.2, p_beneficial = 0.1, gamma_beneficial = 2)
  shares <- dfe_shares(update(fit, neutral = TRUE, beneficial = TRUE, fixed = masses), 10)
  expect_equal(shares$estimate, c(0.7 * true_shares(10) + c(0.2, 0), 0.1))
})

test_that("reports state the convention and what the errors rest on", {
  expect_output(print(fit), "gamma DFE.*by -gamma.*by -s.*1, 1 \\+ 2hs and 1 \\+ 2s, with h = 0.5")
  expect_output(print(summary(fit)), "those of the neutral fit.*97.5 %.*over 100")
  expect_error(dfe_shares(update(fit, fit = exact_history()), units = "physical"), "mutation_rate")
  expect_error(dfe_shares(fit$history), "a fit from fit_dfe")
})
