# What format 1's last release saved, and what it said of each; see tools/make_format_fixtures.R.
fixture <- function(...) test_path("fixtures", "format-1", ...)
saved <- readRDS(fixture("objects.rds"))
results <- readRDS(fixture("results.rds"))
of_class <- function(class) names(Filter(\(x) inherits(x, class), saved))

with_version <- function(x, version) {
  if (!is.null(attr(x, "format_version"))) {
    return(`attr<-`(x, "format_version", version))
  }
  structure(replace(unclass(x), "format_version", list(version)), class = class(x))
}

for (name in names(saved)) {
  test_that(paste("a saved", name, "prints and plots"), {
    x <- saved[[name]]
    expect_output(print(x))
    drawn <- vapply(class(x), \(class) !is.null(utils::getS3method("autoplot", class, TRUE)), TRUE)
    if (any(drawn)) expect_s3_class(ggplot2::ggplot_build(autoplot(x))$plot, "ggplot")
  })
}

test_that("saved spectra and counts hold the same sites", {
  for (name in of_class("demefit_sfs")) {
    x <- saved[[name]]
    expect_identical(list(cells = as.array(x), length = sequence_length(x)), results[[name]])
  }
  expect_length(bootstrap_sfs(saved$sfs_blocks, 2), 2)
  again <- as_sfs(saved$counts, sample_sizes = c(north = 6, south = 6), blocks = 5)
  expect_equal(as.array(again), results$sfs_from_counts$cells)
})

test_that("saved models give the same spectra, and can be extended", {
  for (name in of_class("demefit_model")) {
    x <- do.call(expected_sfs, c(saved[name], results[[name]]$call) |> unname())
    expect_same_spectrum(x, results[[name]]$cells, 2e-4)
  }
  longer <- add_epoch(saved$model_builder, 0.1)
  expect_identical(longer$parameters$name, saved$model_builder$parameters$name)
})

for (name in of_class("demefit_fit")) {
  test_that(paste("a saved", name, "gives the same estimates"), {
    fit <- saved[[name]]
    expected <- results[[name]]
    expect_equal(coef(fit), expected$coef, tolerance = 1e-12)
    expect_equal(as.numeric(logLik(fit)), expected$log_likelihood, tolerance = 1e-9)
    expect_same_spectrum(fitted(fit), expected$fitted, 2e-4)
    expect_equal(sqrt(diag(vcov(fit))) / expected$coef, expected$std_error / expected$coef,
      tolerance = 0.01
    )
  })
}

test_that("saved fits can be tested, compared, profiled and fitted again", {
  withr::local_seed(1)
  expect_equal(coef(update(saved$fit_plain)), results$fit_plain$coef, tolerance = 1e-3)
  expect_equal(confint(saved$fit_plain)[, ], saved$intervals[, ], tolerance = 0.02)
  surface <- likelihood_surface(saved$fit_plain, nu = seq(2, 4, 0.5), T = seq(0.2, 0.5, 0.1))
  expect_equal(surface$log_likelihood, saved$surface$log_likelihood, tolerance = 1e-3)
  expect_equal(compare_models(saved$fit_constant, saved$fit_plain)$AIC, saved$comparison$AIC)
  expect_lt(likelihood_ratio_test(saved$fit_constant, saved$fit_plain)$p.value, 0.05)
  expect_equal(coef(saved$summary)$estimate, unname(results$fit_folded_blocks$coef))
})

test_that("saved loci and their fit give the same results, and can be sampled again", {
  withr::local_seed(1)
  expect_equal(list(table = as.data.frame(saved$loci), phi_st = phi_st(saved$loci)), results$loci)
  fit <- saved$im
  now <- list(coef = coef(fit), tidy = tidy(fit, "physical"), glance = glance(fit))
  # The saved p-value has no correction for few loci.
  test <- saved$im_test
  test$p.value <- stats::pnorm(-sqrt(test$statistic[["Lambda"]] / 1.2))
  expected <- results$im
  expected$glance$p.value <- test$p.value
  expect_equal(now, expected)
  expect_equal(test_migration(fit), test, tolerance = 1e-12)
  old <- saved$im_surface
  new <- likelihood_surface(fit, m = c(0, 0.5, 1), t = 1:3)
  errors <- sqrt(new$mc_error^2 + old$mc_error^2)
  expect_lt(max(abs(new$log_likelihood - old$log_likelihood) / errors), 5)
  expect_identical(attr(c(saved$loci, fit$loci), "format_version"), format_version)
})

test_that("written files read back", {
  cells <- function(name, ...) as.array(read_sfs(fixture(name), c(6, 4), ...))
  for (name in list.files(fixture(), "^spectrum")) {
    expect_identical(cells(name), results$sfs_blocks$cells)
  }
  expect_identical(cells("folded.fs.gz"), results$sfs_folded$cells)
  expect_equal(as.data.frame(read_loci(fixture("loci.u"))), results$loci$table)
  fit <- results$fit_folded_blocks
  x <- expected_sfs(read_demes(fixture("history.yaml")), c(north = 6, south = 4),
    theta = fit$coef[["theta"]]
  )
  expect_same_spectrum(fold_sfs(x), fit$fitted, 2e-4)
})

test_that("an old checkpoint folder can be used, and keeps its files", {
  folder <- withr::local_tempdir()
  old <- list.files(fixture("checkpoint"), full.names = TRUE)
  file.copy(old, folder)
  control <- fit_control(checkpoint = folder)
  withr::local_seed(2)
  fit <- fit_demography(saved$sfs, "two_epoch", misid = FALSE, control = control)
  expect_equal(coef(fit), results$checkpoint$coef, tolerance = 1e-3)
  expect_identical(readRDS(file.path(folder, basename(old))), readRDS(old))
})

test_that("an object is opened once, and a missing version is damage", {
  x <- open_stored(saved$sfs)
  expect_identical(x$format_version, format_version)
  expect_identical(open_stored(x), x)
  for (version in list(NULL, NA, "1", 0, 1:2)) {
    expect_error(open_stored(with_version(x, version)), class = "demefit_error_damaged")
  }
})

uses <- list(
  sfs = list(print, autoplot, fold_sfs, sfs_statistics, as_sfs, \(x) write_sfs(x, tempfile())),
  counts = list(print, as_sfs, preview_projection),
  model_builtin = list(print, autoplot, \(x) add_epoch(x, 1), \(x) write_demes(x, tempfile())),
  model_demes = list(print, \(x) expected_sfs(x, c(island = 4))),
  fit_plain = list(print, coef, vcov, summary, autoplot, update, \(x) write_demes(x, tempfile())),
  fit_dfe = list(print, coef, dfe_shares),
  summary = list(print, coef),
  loci = list(
    print, as.data.frame, phi_st, as_sfs, fit_im, c, \(x) x[1], \(x) write_loci(x, tempfile())
  ),
  im = list(
    print, coef, confint, tidy, glance, summary, as.array, autoplot, test_migration,
    \(x) likelihood_surface(x, m = 1)
  )
)

for (name in names(uses)) {
  test_that(paste("a", name, "of a later format is refused"), {
    later <- with_version(saved[[name]], format_version + 1L)
    for (use in uses[[name]]) expect_refusal(use(later), "later demefit", "demefit_error_version")
  })
}
