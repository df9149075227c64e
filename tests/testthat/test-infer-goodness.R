test_that("without blocks, the check is Pearson's chi-square", {
  fit <- plain_fit(noisy(exact_expansion()), "two_epoch", starts = 1)
  pearson <- sum(residuals(fit)^2, na.rm = TRUE)
  expect_equal(glance(fit)$p.value, pchisq(pearson, 16, lower.tail = FALSE), tolerance = 1e-4)
})

test_that("linkage is not mistaken for a poor fit, but a poor fit is found", {
  checks <- sapply(1:20, function(seed) {
    data <- fold_sfs(linked(exact_divergence(), blocks = 40, seed = seed))
    unlist(glance(plain_fit(data, "split_mig", starts = 1))[c("dispersion", "p.value")])
  })
  expect_ratio(mean(checks[1, ]), 1, 0.2)
  expect_gt(ks.test(checks[2, ], "punif")$p.value, 0.01)
  wrong <- plain_fit(linked(exact_expansion()), "constant")
  expect_match(printed(summary(wrong)), "fits poorly")
})

test_that("too few sites give a reason and no number", {
  fit <- seeded_fit(as_sfs(c(0, 4, 2, 1, 0)), "two_epoch")
  expect_match(printed(summary(fit)), "too few cells, sites or blocks")
})

test_that("the sum of squared weights is unbiased for skewed replicates", {
  estimates <- withr::with_seed(1, replicate(4000, {
    draws <- matrix(rexp(3 * 8), 3) * sqrt(c(3, 2, 1))
    unbiased_squares((draws - rowMeans(draws)) / sqrt(7))
  }))
  expect_ratio(mean(estimates), 3^2 + 2^2 + 1^2, 0.1)
})

test_that("the verdict follows the p-value, and print() gives it", {
  verdict <- \(p) goodness_note(list(dispersion = 2, p.value = p), list())
  expect_match(verdict(0.011), "may fit poorly")
  expect_named(verdict(0.011), "!")
  expect_match(verdict(0.07), "weak sign")
  expect_match(verdict(0.5), "No sign")
  expect_match(printed(plain_fit(exact_expansion(), "constant")), "fits poorly")
})

test_that("a bound hides no misfit", {
  data <- noisy(exact_expansion(2e4))
  check <- \(...) glance(seeded_fit(data, "two_epoch", ...))$p.value
  expect_equal(log(check(upper = c(nu = 2.4))), log(check(fixed = c(nu = 2.4))), tolerance = 0.01)
})
