test_that("joined blocks keep the covariance", {
  data <- linked(exact_expansion(2e4), blocks = 1000, copies = 3)
  replicates <- fit_replicates(list(data = data))
  expect_equal(
    tcrossprod(covariance_root(replicates, 2:20, 1000)), 1000 * cov(t(data$blocks[2:20, ]))
  )
  expect_ratio(mean(rowSums(covariance_root(replicates, 2:20, 300)^2) / data$counts[2:20]), 3, 0.06)
})

test_that("bootstraps that miss the data are reported, and only their spread is used", {
  data <- linked(exact_divergence())
  replicates <- withr::with_seed(1, bootstrap_sfs(data, 50))
  expect_silent(centred <- fit_demography(data, "split_mig", bootstraps = replicates, starts = 1))
  shifted <- lapply(replicates, \(x) as_sfs(replace(x$counts, 4, x$counts[4] + 200)))
  expect_warning(fit <- update(centred, bootstraps = shifted), "cells with \\(3, 0\\) derived")
  expect_equal(vcov(fit), vcov(centred))
  expect_match(printed(fit), "do not centre")
  limits <- confint(fit, method = "bootstrap")
  expect_true(all(limits[, 1] < coef(fit) & coef(fit) < limits[, 2]))
})

test_that("bootstraps must match the data", {
  data <- exact_divergence()
  fit <- \(bootstraps) fit_demography(data, "split_mig", bootstraps = bootstraps)
  expect_error(fit(data), "at least two spectra")
  expect_error(fit(list(data, project_sfs(data, c(4, 4)))), "bootstrap 2")
  expect_error(fit(list(data, mask_sfs(data, min_count = 2))), "masks cells")
})
