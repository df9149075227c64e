test_that("the map agrees with a list of all that can be seen of a site", {
  shallow <- c(0.5, 0.3, 0.2)
  cases <- list(
    list(5, list(c(6, 8)), inbreeding = 0.4),
    list(6, list(c(6, 8, 10)), least_count = 3L),
    list(6, list(c(6, 10)), least_count = 2L, inbreeding = 0.95),
    list(7, list(c(8, 24)), least_count = 2L, least_reads = 4L, depths = shallow),
    list(4, list(6), depths = shallow, inbreeding = 0.2),
    list(c(3, 4), list(c(4, 6), 4), least_reads = 3L, depths = shallow, inbreeding = c(0.3, 0)),
    list(c(2, 2), list(c(2, 4), c(2, 6)), least_count = 3L, least_reads = 2L, depths = shallow),
    list(c(2, 3, 2), list(c(2, 4), 4, 2), least_count = 2L, least_reads = 3L, depths = shallow),
    list(c(2, 2, 3, 2), list(2, 4, 4, 4), least_count = 3L, inbreeding = c(0, 0.5, 0.1, 0.9)),
    list(c(3, 4), list(3:5, 6), least_count = 2L, ploidy = c(1, 2), inbreeding = c(0, 0.3)),
    list(4, list(4:6), least_reads = 2L, depths = shallow, ploidy = 1),
    list(7, list(c(8, 12)), least_count = 3L, ploidy = 4, inbreeding = 0.3),
    list(5, list(c(6, 9)), ploidy = 3, inbreeding = 0.6)
  )
  for (case in cases) {
    sizes <- case[[1L]]
    calls <- do.call(flaws, c(list(letters[seq_along(sizes)]), case[-(1:2)]))
    data <- recorded_sfs(sizes, calls, case[[2L]])
    for (x in list(c(0.1, 0.3, 0.02, 0.2), c(0.8, 0.95, 0.5, 0.4))) {
      x <- x[seq_along(sizes)]
      expect_equal(
        observed_means(data, binomial_cells(x)), naive_observed(data$calls, sizes, x),
        tolerance = 1e-7
      )
    }
  }
})

test_that("read errors act on variable sites, and make none of invariant ones", {
  calls <- flaws("a", least_reads = 3L, depths = c(0.1, 0.2, 0.3, 0.4), error = 0.03)
  data <- recorded_sfs(6, calls, list(8))
  naive <- \(x) naive_observed(data$calls, 6, x)
  expect_equal(
    observed_means(data, binomial_cells(0.2)),
    naive(0.2) - 0.8^8 * naive(0) - 0.2^8 * naive(1),
    tolerance = 1e-7
  )
})

test_that("large samples keep their accuracy", {
  neutral <- \(sizes) c(0, 1 / seq_len(sizes - 1), 0)
  data <- recorded_sfs(380, flaws("a", least_count = 20L), list(400))
  exact <- project_sfs(as_sfs(c(numeric(20), 1 / 20:380, numeric(20))), 380)$counts
  means <- observed_means(data, neutral)
  expect_true(all(means[2:380] > 0))
  expect_lt(max(abs(means - exact)[2:380] * 1:379), 2e-12)
  # With inbreeding, the rare counts of a large neutral sample tend to (1 + (-b)^j) / j.
  data <- recorded_sfs(1200, flaws("a", inbreeding = 0.5), list(1200))
  expect_equal(c(observed_means(data, neutral)[2:5]), (1 + (-1 / 3)^(1:4)) / 1:4, tolerance = 2e-3)
})

test_that("the engine is asked for no more copies than the flaws need", {
  sizes <- function(...) {
    data <- recorded_sfs(c(5, 8), flaws(c("a", "b"), ...), list(c(6, 20), 12))
    calls_model(data, NULL, NULL)$sizes
  }
  expect_identical(sizes(inbreeding = 0.5), c(5L, 8L))
  expect_identical(sizes(depths = c(0.5, 0.5)), c(5L, 8L))
  expect_identical(sizes(least_count = 2L), c(20L, 12L))
  masked <- mask_sfs(recorded_sfs(8, flaws("a", least_count = 3L), list(20)), min_count = 3)
  expect_length(calls_model(masked, NULL, NULL)$steps, 0L)
})

test_that("a step takes each column's own inbreeding, and survives being saved", {
  data <- recorded_sfs(c(4, 5), flaws(c("a", "b"), least_count = 2L), list(6, c(6, 8)))
  model <- calls_model(data, TRUE, NULL)
  expect_identical(model$parameters$name, c("F_a", "F_b"))
  ideal <- binomial_cells(c(0.2, 0.4))
  points <- rbind(F_a = c(0, 0.3, 0.3, 1, 0.5, 0.7, 0, 0), F_b = c(0.1, 0.1, 0.6, 1, 0, 0, 0.1, 0))
  values <- matrix(ideal(model$sizes), 63L, 8L)
  values[, 8L] <- NaN
  means <- observe(model$steps[[1L]], values, points)
  for (i in 1:7) expect_equal(means[, i], c(observed_means(data, ideal, unname(points[, i]))))
  expect_true(all(is.nan(means[, 8L])))
  expect_identical(observe(unserialize(serialize(model$steps[[1L]], NULL)), values, points), means)
})

test_that("mixed ploidy allows for a filter, and refuses inbreeding", {
  data <- recorded_sfs(5, flaws("a", least_count = 2L, ploidy = NA), list(c(5, 7)))
  haploid <- replace(data$calls, "ploidy", 1)
  expect_equal(observed_means(data, binomial_cells(0.3)), naive_observed(haploid, 5, 0.3))
  expect_error(calls_model(data, TRUE, NULL), class = "demefit_error_ploidy")
  data$calls$ploidy[] <- 1
  expect_null(calls_model(data, TRUE, NULL)$parameters)
  data$calls$called <- list(c(0, 1))
  expect_error(calls_model(data, NULL, NULL), class = "demefit_error_damaged")
})

test_that("a default fit to flawed calls finds the truth", {
  withr::local_seed(1)
  truth <- c(nu = 3, T = 0.2)
  calls <- flaws("pop1", 2L, 5L, stats::dpois(1:15, 4), inbreeding = 0.3)
  ideal <- as_sfs(expected_sfs("two_epoch", 24, truth, theta = 6e4), "pop1")
  data <- as_sfs(flawed_counts(ideal, calls, missing = 0.1), sample_sizes = 16)
  for (x in list(data, fold_sfs(project_sfs(data, 12)))) {
    fit <- fit_demography(x, "two_epoch")
    errors <- (coef(fit) - c(truth, if (!x$folded) 0, 6e4)) / sqrt(diag(vcov(fit)))
    expect_lt(max(abs(errors[c("nu", "T", "theta")])), 3)
    expect_ratio(coef(fit)[["theta"]], 6e4, 0.08)
  }
})

test_that("a fit estimates the inbreeding that a spectrum shows, or takes it as given", {
  truth <- c(nu1 = 2, nu2 = 0.5, T = 0.3, m = 1)
  ideal <- expected_sfs("split_mig", c(10, 8), truth, theta = 2e4)
  data <- fold_sfs(as_sfs(observed_means(ideal, \(sizes) ideal$counts, c(0.2, 0.8))))
  expect_message(fit <- seeded_fit(data, "split_mig"), "inbreeding")
  expect_ratio(coef(fit), c(truth, F_pop1 = 0.2, F_pop2 = 0.8, theta = 2e4), 0.01)
  expect_match(printed(fit), "Inbreeding was estimated in pop1 and pop2")
  fixed <- suppressMessages(seeded_fit(data, "split_mig", inbreeding = c(0.2, 0.8)))
  expect_ratio(coef(fixed), c(truth, theta = 2e4), 0.01)
})
