test_that("a Wald interval that stops short on a ridge gives way to the profile", {
  expected <- expected_sfs("three_epoch", 30, c(nuB = 0.1, nuF = 5, TB = 0.05, TF = 0.2), 3000)
  for (seed in 1:6) {
    fit <- seeded_fit(noisy(expected, seed), "three_epoch")
    limits <- confint(fit, c("nuB", "TB"))
    expect_ratio(limits[, ], confint(fit, c("nuB", "TB"), method = "profile")[, ], 0.15)
  }
})

test_that("a well determined fit keeps its Wald intervals", {
  expect_identical(
    unique(tidy(seeded_fit(linked(exact_divergence(2e4)), "split_mig"))$method), "wald"
  )
})

test_that("no Wald interval is kept beside a singular point", {
  expected <- expected_sfs("bottlegrowth", 20, c(nuB = 4, nuF = 4, T = 0.35), 1000)
  fits <- lapply(1:30, \(seed) seeded_fit(noisy(expected, seed), "bottlegrowth", starts = 4))
  fits <- Filter(\(fit) abs(log(fit$params[["nuB"]])) < 0.05, fits)
  expect_gt(length(fits), 1)
  for (fit in fits) {
    limit <- confint(fit, "nuF")[1]
    held <- withr::with_seed(1, update(fit, fixed = c(nuF = limit), starts = 10))
    expect_ratio(logLik(fit) - logLik(held), 1.92, 0.1)
  }
})

test_that("a flaw at or near zero leaves Wald intervals, and only widens the others", {
  data <- lapply(1:6, \(seed) noisy(exact_divergence(2e4), seed))
  tables <- lapply(data, \(x) tidy(seeded_fit(x, "split_mig", misid = TRUE, starts = 1)))
  misid <- do.call(rbind, lapply(tables, \(table) table[table$term == "misid", ]))
  expect_true(any(misid$estimate == 0) && any(misid$estimate > 0 & misid$conf.low == 0))
  expect_true(all(misid$conf.high > misid$estimate))
  for (table in tables) expect_true(all(table$method == "wald" & is.na(table$note)))
  k <- which.min(misid$estimate)
  plain <- tidy(seeded_fit(data[[k]], "split_mig", starts = 1))
  expect_true(all(tables[[k]]$std.error[-5] >= 0.999 * plain$std.error))
})

test_that("a weight below 1 is trusted only for a quantity that the data pin down", {
  errors <- list(
    z = c(0, 0), inverse = diag(c(0.01, 25)), joint = diag(c(0.002, 5)), flat = matrix(0, 2, 0),
    obstructed = c(FALSE, FALSE), inflation = 0.2
  )
  expect_equal(profile_weights(errors, diag(2)), c(0.2, 1))
})
