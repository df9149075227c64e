# The results of vignette("exercises").
truth <- c(nu = 5, T = 0.2)
expected <- expected_sfs("two_epoch", 30, truth, theta = 2000)

test_that("the surface has one peak, near the truth", {
  fit <- seeded_fit(noisy(expected), "two_epoch")
  surface <- likelihood_surface(
    fit,
    nu = seq(0.5, 15, length.out = 50), T = seq(0.01, 0.8, length.out = 50)
  )
  expect_ratio(unlist(surface[which.max(surface$log_likelihood), 1:2]), truth, 0.15)
  expect_lte(max(surface$log_likelihood), fit$log_likelihood)
  ridge <- likelihood_surface(fit, nu = unique(surface$nu)[-(1:2)], profile = TRUE)
  expect_identical(rle(sign(diff(ridge$log_likelihood)))$values, c(1, -1))
})

test_that("z-scores have a spread near 1", {
  z <- sapply(withr::with_seed(1, simulate_sfs(expected, 200)), function(data) {
    fit <- fit_demography(data, "two_epoch", starts = 1)
    (fit$params - truth) / sqrt(diag(vcov(fit)))[1:2]
  })
  expect_ratio(apply(z, 1, sd), 1, 0.12)
  expect_lt(max(abs(rowMeans(z))), 0.2)
})

test_that("three epochs beat two, given enough sites", {
  withr::local_seed(1)
  bottleneck <- c(nuB = 0.1, nuF = 5, TB = 0.05, TF = 0.2)
  data <- noisy(expected_sfs("three_epoch", 30, bottleneck, theta = 3000))
  test <- anova(
    fit_demography(data, "two_epoch"), fit_demography(data, "three_epoch"),
    replicates = 39
  )
  expect_lt(test$p.value, 0.05)
})

test_that("misidentification biases the fit until it is estimated", {
  data <- misidentify_sfs(expected, 0.05)
  expect_gt(max(abs(seeded_fit(data, "two_epoch")$params / truth - 1)), 0.2)
  expect_ratio(coef(seeded_fit(data, "two_epoch", misid = TRUE)), c(truth, 0.05, 2000), 1e-3)
})
