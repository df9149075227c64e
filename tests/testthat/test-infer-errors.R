test_that("the sandwich is that of centred scores, from blocks or bootstraps", {
  data <- linked(exact_divergence(), blocks = 40)
  fit <- plain_fit(data, "split_mig", starts = 1)
  means <- \(p) as.double(
    expected_sfs("split_mig", dim(data) - 1, p[1:4], p[[5]], tolerance = 1e-8)
  )
  used <- !data$mask
  slopes <- sapply(1:5, function(j) {
    move <- replace(numeric(5), j, 1e-4 * coef(fit)[j])
    log(means(coef(fit) + move) / means(coef(fit) - move))[used] / (2 * move[j])
  })
  bread <- unname(vcov(fit, "fisher"))
  expect_equal(
    unname(vcov(fit)), bread %*% (40 * cov(t(data$blocks[used, ]) %*% slopes)) %*% bread,
    tolerance = 1e-4
  )
  replicates <- withr::with_seed(1, bootstrap_sfs(data, 25))
  scores <- t(sapply(replicates, \(x) x$counts[used])) %*% slopes
  expect_equal(
    unname(vcov(update(fit, bootstraps = replicates))), bread %*% cov(scores) %*% bread,
    tolerance = 1e-4
  )
})

test_that("sites that stand four times double the errors, folded or not", {
  data <- linked(exact_divergence(2e4), blocks = 1000)
  for (form in list(data, fold_sfs(data))) {
    fit <- plain_fit(form, "split_mig", starts = 1)
    expect_ratio(sqrt(diag(vcov(fit)) / diag(vcov(fit, "fisher"))), 2, 0.1)
  }
})

test_that("theta has a Poisson error in the constant model, and none when fixed", {
  fit <- plain_fit(noisy(exact_expansion()), "constant")
  expect_equal(c(vcov(fit)), fit$theta^2 / sum(fit$data), tolerance = 1e-5)
  expect_equal(
    unname(vcov(update(fit, model = "two_epoch", theta = 5000, starts = 1))["theta", ]), numeric(3)
  )
  expect_error(vcov(fit, "godambe"), class = "demefit_error_blocks")
})

test_that("confounded parameters have NA and a warning, and the others their true errors", {
  data <- noisy(exact_expansion())
  expect_warning(covariance <- vcov(seeded_fit(data, twin_epochs())), "T1.*T2")
  expect_true(all(is.na(covariance[c("T1", "T2"), ])))
  plain <- vcov(seeded_fit(data, "two_epoch"), information = "expected")
  expect_ratio(diag(covariance)[c("nu", "theta")], diag(plain)[c("nu", "theta")], 0.1)
})

test_that("linkage that differs among cells gives each parameter its own error, limits and test", {
  expected <- exact_divergence(1e6)
  # Rare alleles are unlinked, and common ones stand 25 times.
  copies <- ifelse(outer(0:8, 0:6, "+") <= 2, 1, 25)
  fit <- plain_fit(linked(expected, 2000, copies), "split_mig", starts = 1)
  slopes <- sapply(1:5, function(j) {
    moved <- c(divergence, theta = 1e6) * exp(1e-4 * (1:5 == j))
    log(as.double(exact_divergence(moved[[5]], moved[1:4])) / as.double(expected))[2:62] / 1e-4
  })
  bread <- solve(crossprod(slopes, expected[2:62] * slopes))
  truth <- diag(bread %*% crossprod(slopes, copies[2:62] * expected[2:62] * slopes) %*% bread)
  weights <- truth / diag(bread)
  expect_gt(max(weights) / min(weights), 2)
  expect_ratio(sqrt(diag(vcov(fit))) / coef(fit), sqrt(truth), 0.1)
  expect_ratio(apply(log(confint(fit, "profile")), 1, diff), 3.92 * sqrt(truth), 0.1)
  for (j in c(which.min(weights), which.max(weights))) {
    expect_ratio(anova(update(fit, fixed = 1.01 * coef(fit)[j]), fit)$weights, weights[j], 0.15)
  }
})
