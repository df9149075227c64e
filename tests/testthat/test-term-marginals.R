withr::local_seed(1)

fit_four <- function(data, ..., start = four_truth) {
  plain_fit(data, four_model(), start = start, starts = 1, ...)
}

test_that("noise-free sets of any order and folding give back the truth", {
  joint <- misidentify_sfs(four_joint(), 0.02)
  pairs <- marginal_sfs(joint)
  mixed <- list(marginalize_sfs(joint, 3:1), fold_sfs(pairs[[5]]), pairs[[6]], pairs[[3]])
  for (data in list(pairs, marginal_sfs(joint, 3, 2), mixed)) {
    fit <- fit_four(data, start = 1.3 * four_truth, misid = NULL)
    expect_ratio(coef(fit), c(four_truth, 0.02, 5000), 2e-3)
  }
})

test_that("the log-likelihood is the mean of the spectra's own", {
  set <- marginal_sfs(four_draw())
  fit <- fit_four(set)
  expected <- lapply(set, function(x) {
    expected_sfs(four_model(), stats::setNames(c(4, 4), x$populations), fit$params, fit$theta)
  })
  expect_equal(fit$log_likelihood, mean(mapply(log_likelihood, set, expected)), tolerance = 1e-4)
  expect_same_spectrum(fitted(fit)[[4]], expected[[4]], 3e-4)
  expect_equal(residuals(fit, "response")[[4]], as.array(set[[4]]) - as.array(fitted(fit)[[4]]))
  expect_equal(nobs(fit), mean(vapply(set, sum, 0)))
  rows <- augment(fit)
  expect_equal(sum(rows$sites[rows$.spectrum == "b and c"]), sum(set[[4]]))
  expect_true(all(is.na(rows$a[rows$.spectrum == "b and c"])))
  expect_error(simulate(fit), "cannot be simulated")
  expect_identical(coef(unserialize(serialize(fit, NULL))), coef(fit))
})

test_that("spectra that kept unequal shares of the sites are fitted rightly, lengths or none", {
  thinned <- Map(`*`, marginal_sfs(four_joint()), c(1, 0.5, 0.8, 0.3, 1, 0.6))
  fit <- fit_four(thinned, start = 1.2 * four_truth, mutation_rate = 1.25e-8)
  expect_ratio(fit$params, four_truth, 2e-3)
  expect_ratio(tidy(fit, "physical", conf.int = FALSE)$estimate[1], 1e4, 2e-3)
  bare <- lapply(thinned, \(x) as_sfs(as.array(x), x$populations))
  fit <- fit_four(bare, start = 1.2 * four_truth)
  expect_ratio(fit$params, four_truth, 5e-3)
  expect_match(printed(fit), "shapes were fitted")
})

test_that("blocks give the spread of the estimates, and their absence a bound on it", {
  joint <- four_joint(2, 2e4)
  fits <- replicate(120, fit_four(marginal_sfs(four_draw(joint, 30))), simplify = FALSE)
  spread <- apply(sapply(fits, coef), 1, sd)
  errors <- \(type) rowMeans(sapply(fits[1:30], \(fit) sqrt(diag(vcov(fit, type)))))
  expect_ratio(errors("godambe"), spread, 0.2)
  expect_true(all(errors("fisher") > spread))
  expect_lt(mean(vapply(fits[1:40], \(fit) glance(fit)$p.value, 0) < 0.05), 0.16)
})

test_that("a set without blocks shows a wrong model, and passes a right one", {
  set <- marginal_sfs(simulate_sfs(four_joint(theta = 5e4))[[1]])
  fit <- fit_four(set)
  expect_gt(glance(fit)$p.value, 0.05)
  expect_lt(abs(log(glance(fit)$dispersion)), 0.5)
  expect_lt(glance(fit_four(set, fixed = c(m = 0.9)))$p.value, 1e-3)
  expect_match(printed(summary(fit)), "share all of their information")
  expect_lt(test_migration(fit, robust = FALSE)$p.value, 1e-6)
})

test_that("bootstraps of a set are matched by population, and projected with it", {
  joint <- four_draw(blocks = 100)
  draws <- lapply(bootstrap_sfs(joint, 200), \(x) rev(spectra_of(marginal_sfs(x))))
  plain <- marginal_sfs(as_sfs(as.array(joint), letters[1:4], sequence_length = 1e7))
  resampled <- fit_four(plain, bootstraps = draws, sample_sizes = 3)
  blocked <- fit_four(marginal_sfs(joint, sample_sizes = 3))
  expect_ratio(sqrt(diag(vcov(resampled))), sqrt(diag(vcov(blocked))), 0.15)
  expect_error(fit_four(plain, bootstraps = lapply(draws, `[`, -1)), "has no spectrum of")
})

test_that("fastsimcoal2's deme numbers are matched in order, in update() too", {
  set <- with_populations(marginal_sfs(four_joint()), paste0("deme", c(1, 2, 3, 10)))
  fit <- fit_four(rev(spectra_of(set)))
  expect_identical(data_populations(fit$data), four_model()$populations)
  named <- with_populations(set, four_model()$populations)
  expect_equal(coef(fit), coef(fit_four(named)), tolerance = 1e-4)
  expect_equal(coef(update(fit)), coef(fit))
  expect_identical(update(fit)$origin$populations, data_populations(set))
  expect_refusal(fit_four(spectra_of(named), sample_times = c(0, 0.1, 0, 0)), "name the values")
})

test_that("fits are compared only where the totals count alike", {
  set <- marginal_sfs(four_joint())
  bare <- lapply(set, \(x) as_sfs(as.array(x), x$populations))
  expect_error(compare_models(fit_four(set), fit_four(bare)), "different data")
  whole <- lapply(set, \(x) as_sfs(replace(x$counts, 1, 1e7 - sum(x$counts[-1])), x$populations))
  expect_equal(fit_four(whole)$log_likelihood, fit_four(set)$log_likelihood)
})
