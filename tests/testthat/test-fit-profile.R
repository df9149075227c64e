test_that("a profile interval ends where the test would reject", {
  fit <- seeded_fit(linked(exact_divergence(2e4), blocks = 50), "split_mig")
  limits <- confint(fit, method = "profile")
  for (name in c("nu1", "m", "theta")) {
    for (limit in limits[name, ]) {
      held <- update(fit, fixed = setNames(limit, name), starts = 1)
      expect_ratio(likelihood_ratio_test(held, fit)$p.value, 0.05, 0.04)
    }
  }
})

test_that("the profiles of confounded times reach from nothing to their sum", {
  data <- noisy(exact_expansion())
  whole <- confint(seeded_fit(data, "two_epoch"), "T", method = "profile")
  limits <- confint(seeded_fit(data, twin_epochs()), c("T1", "T2"))
  expect_equal(unname(limits[, 1]), c(1e-4, 1e-4))
  expect_ratio(limits[, 2], whole[2], 0.01)
})
