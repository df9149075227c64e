test_that("unlinked sites give the textbook tests", {
  data <- noisy(exact_divergence(params = replace(divergence, "m", 0.1)))
  fit <- seeded_fit(data, "split_mig")
  ratio <- \(smaller) c(2 * (logLik(fit) - logLik(smaller)))
  held <- update(fit, fixed = c(nu1 = 2, T = 0.3), starts = 1)
  test <- likelihood_ratio_test(held, fit)
  expect_s3_class(test, "htest")
  expect_equal(test$p.value, pchisq(ratio(held), 2, lower.tail = FALSE), tolerance = 1e-4)
  expect_match(test$method, "assuming unlinked")
  expect_equal(anova(fit, held), test)

  isolated <- update(fit, model = "split_no_mig", starts = 1)
  half <- pchisq(ratio(isolated), 1, lower.tail = FALSE) / 2
  expect_ratio(withr::with_seed(1, test_migration(fit, robust = FALSE))$p.value, half, 0.01)
  expect_ratio(likelihood_ratio_test(isolated, fit)$p.value, half, 0.01)
})

test_that("the ratio is scaled by the ratio of the two variances", {
  fit <- seeded_fit(linked(exact_divergence()), "split_asym_mig")
  test <- withr::with_seed(1, test_migration(fit, "m12", robust = FALSE))
  weight <- vcov(fit)["m12", "m12"] / vcov(fit, "fisher")["m12", "m12"]
  expect_ratio(test$statistic, test$ratio / weight, 1e-3)
  expect_identical(withr::with_seed(1, test_migration(fit))$parameter, c(df = 2L))
})

test_that("a larger model that fitted worse is refitted", {
  data <- noisy(exact_divergence())
  smaller <- seeded_fit(data, "split_mig")
  rushed <- plain_fit(
    data, "split_asym_mig",
    starts = 1, control = fit_control(precision = 1e6)
  )
  rushed$control <- fit_control()
  expect_message(test <- likelihood_ratio_test(smaller, rushed), "better fit")
  expect_equal(
    test$ratio, anova(smaller, seeded_fit(data, "split_asym_mig"))$ratio,
    tolerance = 1e-3
  )
})

test_that("tests that make no sense are refused", {
  data <- noisy(exact_divergence())
  fit <- plain_fit(data, "split_no_mig", starts = 1)
  for (other in list(noisy(exact_divergence(), 2), fold_sfs(data), mask_sfs(data, min_count = 2))) {
    larger <- plain_fit(other, "split_mig", starts = 1)
    expect_error(likelihood_ratio_test(fit, larger), "different data")
  }
  expect_error(test_migration(fit), "no free migration rate")
  expect_error(test_migration(fit, "nu1"), "cannot take")
  expect_error(anova(fit), "two nested fits")
  expect_error(anova(fit, larger, test = "Chisq"), "only settings")
  expect_error(test_migration(larger, marginalize = "t"), "only settings")
  expect_error(test_migration(larger, factor("m")), "names of parameters")
  expect_error(profile(larger, factor("m")), "names of parameters")
  expect_error(test_migration(data), class = "demefit_error_argument")
})
