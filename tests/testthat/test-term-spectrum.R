test_that("bootstraps that miss the data are reported, and only their spread is used", {
  data <- linked(exact_divergence())
  replicates <- withr::with_seed(1, bootstrap_sfs(data, 50))
  expect_silent(centred <- plain_fit(data, "split_mig", bootstraps = replicates, starts = 1))
  shifted <- lapply(replicates, \(x) as_sfs(replace(x$counts, 4, x$counts[4] + 200)))
  expect_warning(fit <- update(centred, bootstraps = shifted), "cells with \\(3, 0\\) derived")
  expect_equal(vcov(fit), vcov(centred))
  expect_match(printed(fit), "do not centre")
  limits <- confint(fit, method = "bootstrap")
  expect_true(all(limits[, 1] < coef(fit) & coef(fit) < limits[, 2]))
})

test_that("bootstraps must match the data", {
  data <- exact_divergence()
  fit <- \(bootstraps) plain_fit(data, "split_mig", bootstraps = bootstraps)
  expect_error(fit(data), "at least two spectra")
  expect_error(fit(list(data, project_sfs(data, c(4, 4)))), "bootstrap 2")
  expect_error(fit(list(data, mask_sfs(data, min_count = 2))), "masks cells")
})

test_that("the spectra of genome blocks are not taken for bootstraps", {
  parts <- withr::with_seed(1, simulate_sfs(exact_expansion(100), 30))
  expect_error(plain_fit(Reduce(`+`, parts), "two_epoch", bootstraps = parts), "`blocks`")
})

test_that("folded means are those of fold_sfs(), and draws keep a tied cell with its mirror", {
  folded <- fold_sfs(exact_divergence())
  fit <- open_fit(plain_fit(folded, "split_mig", fixed = divergence))
  expect_equal(fit$means, folded$counts[!folded$mask], tolerance = 1e-6)
  draw <- withr::with_seed(1, family_draw(fit$objective$terms[[1]]$family, fit$means))
  cells <- replace(0 * folded$counts, !folded$mask, draw)
  expect_equal(fold_sfs(as_sfs(cells, folded = FALSE))$counts, cells)
  expect_equal(sum(draw) %% 1, 0)
})

test_that("rare cells that a filter emptied are left out, and the fit says so", {
  cells <- replace(exact_expansion()$counts, c(2, 3, 19, 20), 0)
  for (data in list(as_sfs(cells), fold_sfs(as_sfs(cells)))) {
    expect_message(fit <- seeded_fit(data, "two_epoch"), "fewer than 3 copies.*filter")
    expect_ratio(coef(fit), c(expansion, 5000), 0.01)
    expect_match(printed(fit), "rare cells")
  }
  expect_silent(plain_fit(as_sfs(c(0, 0, 3, 1, 0, 1, 0, 0, 0)), "constant"))
})

test_that("unfolded data estimate misid by default, and a best value of 0 is no warning", {
  fit <- function(data) withr::with_seed(1, fit_demography(data, "two_epoch"))
  expect_ratio(coef(fit(misidentify_sfs(exact_expansion(), 0.02))), c(expansion, 0.02, 5000), 0.01)
  expect_named(coef(fit(fold_sfs(exact_expansion()))), c("nu", "T", "theta"))
  cells <- exact_expansion()$counts
  clean <- fit(as_sfs(replace(cells, 20, 0.9 * cells[20])))
  expect_identical(coef(clean)[["misid"]], 0)
  expect_match(printed(clean), "need no misid")
  expect_false(grepl("bound", printed(clean)))
  expect_identical(compare_models(clean)$at_bound, "")
})

test_that("inbreeding is given for all populations, for each, or by name", {
  check <- function(x) check_inbreeding(x, c("a", "b"), NULL)
  expect_identical(check(0.2), c(a = 0.2, b = 0.2))
  expect_identical(check(c(0.2, 0)), c(a = 0.2, b = 0))
  expect_identical(check(c(b = 0.2)), c(a = NA, b = 0.2))
  expect_identical(check(c(F_b = 0.2)), c(a = NA, b = 0.2))
  expect_refusal(check(c(z = 0.2)), "no population")
  for (bad in list(-0.1, 1.2, c(0.1, 0.1, 0.1), "yes")) expect_error(check(bad), "inbreeding")
})

test_that("likelihoods, simulation and plots follow the flaws of the calls", {
  withr::local_seed(1)
  counts <- count_alleles(frequent(drawn_genotypes(2e4, 10, 0.4), 3), ancestral = "REF")
  data <- as_sfs(counts, sample_sizes = 16)
  expect_identical(data$calls$least_count, 3L)
  fit <- plain_fit(data, "two_epoch")
  ideal <- \(copies) expected_sfs("two_epoch", copies, fit$params, fit$theta)
  expect_equal(log_likelihood(data, ideal(24)), fit$log_likelihood, tolerance = 1e-4)
  expect_equal(log_likelihood(data, fitted(fit)), fit$log_likelihood)
  expect_equal(optimal_theta(data, ideal(20)), 1, tolerance = 1e-3)
  expect_refusal(log_likelihood(data, ideal(16)), "20 gene copies")
  again <- plain_fit(simulate(fit)[[1]] + simulate(fit)[[1]], "two_epoch")
  expect_lt(2 * (again$log_likelihood - update(again, fixed = fit$params)$log_likelihood), 12)
  expect_no_error(ggplot2::ggplot_build(autoplot(fit)))
})

test_that("a DFE is recovered from filtered and inbred calls", {
  withr::local_seed(1)
  counts <- count_alleles(frequent(drawn_genotypes(5e3, 10, 0.4), 2), ancestral = "REF")
  like <- as_sfs(counts, sample_sizes = 16)
  called <- function(ideal) {
    data <- as_sfs(expected_like(ideal, like, NULL)$counts, "pop1")
    with_calls(data, like$calls)
  }
  neutral <- called(expected_sfs("two_epoch", 20, c(nu = 2, T = 0.1), 1e6))
  history <- plain_fit(neutral, "two_epoch")
  selected <- called(gamma_sfs(sample_sizes = c(pop1 = 20), theta = 2e6))
  dfe <- fit_dfe(selected, history, "gamma", 2)
  expect_ratio(coef(dfe)[1:2], c(0.3, 100), 0.02)
  expect_true(all(is.finite(vcov(dfe))))
  selected$calls <- NULL
  plain <- suppressMessages(fit_dfe(selected, history, "gamma", 2, inbreeding = 0))
  expect_gt(abs(log(coef(plain)[[2]] / 100)), 0.2)
})

test_that("a spectrum can be fitted as it is", {
  data <- as_sfs(replace(exact_expansion()$counts, c(2, 20), 0))
  expect_silent(fit <- plain_fit(data, "constant", correct = FALSE))
  expect_equal(fit$log_likelihood, log_likelihood(data, as_sfs(c(0, 1 / 1:19, 0)), "multinomial"))
  expect_identical(update(fit, starts = 1)$data$mask, data$mask)
  inbred <- update(fit, inbreeding = TRUE)
  expect_named(coef(inbred), c("F_pop1", "theta"))
  expect_identical(inbred$data$mask, data$mask)
})
