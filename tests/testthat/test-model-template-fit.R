example_template <- function(...) {
  folder <- example_file("fastsimcoal")
  read_fastsimcoal(file.path(folder, "simulated.tpl"), file.path(folder, "simulated.est"), ...)
}

pair_template <- function(time = "TDIV", samples = c("4", "4"), ...) {
  read_template(
    template_lines(
      c("N0", "N1"), samples, paste(time, "1 0 1 RES 0 1"), list(c("0 M", "M 0"), c("0 0", "0 0"))
    ),
    c(
      "[PARAMETERS]", "1 N0 logunif 100 1e5 output", "1 N1 logunif 100 1e5 output",
      "1 NANC logunif 100 1e5 output reference", "1 TDIV unif 10 1e4 output",
      "0 M logunif 1e-8 1e-2 output", "[COMPLEX PARAMETERS]", "0 RES = NANC/N0 hide"
    ), ...
  )
}
truth <- c(N0 = 30000, N1 = 5000, NANC = 10000, TDIV = 3000, M = 1e-4)

# An .obs file of the expected counts among 1e8 sites, under the wrong labels that some tools write.
observed <- function(monomorphic) {
  counts <- as.array(expected_sfs(pair_template(), c(4, 4), truth, theta = 2e4 * 2.5e-8 * 1e8))
  counts[is.na(counts)] <- 0
  if (monomorphic) counts[1L] <- 1e8 - sum(counts)
  rows <- paste0("d2_", 0:4, "\t", apply(counts, 2L, paste, collapse = "\t"))
  header <- c("1 observations", paste0("\td1_", 0:4, collapse = ""))
  read_sfs(local_text(c(header, rows), "pair_jointDAFpop1_0.obs"))
}

fit_saying <- function(text, ...) {
  withr::local_seed(1)
  testthat::expect_message(fit <- fit_demography(..., misid = FALSE), text)
  fit
}

expect_estimates <- function(fit, values) {
  testthat::expect_identical(setdiff(names(coef(fit)), "theta"), names(values))
  testthat::expect_lt(max(abs(coef(fit)[names(values)] / values - 1)), 0.01)
}

test_that("monomorphic sites and the template's mutation rate give the scale", {
  fit <- fit_saying("100,000,000 sites", observed(TRUE), pair_template(), generation_time = 2)
  expect_estimates(fit, truth)
  table <- tidy(fit, units = "physical")
  physical <- stats::setNames(table$estimate, table$term)
  real <- c(N_ref = 5000, N1 = 2500, TDIV = 6000, M = 1e-4)
  expect_lt(max(abs(physical[names(real)] / real - 1)), 0.01)
  limits <- confint(fit)[names(truth), ]
  expect_true(all(limits[, 1L] < truth & truth < limits[, 2L]))
  expect_lt(test_migration(fit)$p.value, 1e-6)
  written <- read_demes(write_demes(fit, withr::local_tempfile()))
  expect_equal(written$graph$demes$deme1$start_time, 6000, tolerance = 0.01)
  expect_s3_class(ggplot2::ggplot_build(autoplot(fit, "sizes")), "ggplot_built")
  slower <- fit_saying("1.25e-08", observed(TRUE), pair_template(), mutation_rate = 1.25e-8)
  expect_estimates(slower, truth * c(2, 2, 2, 2, 0.5))
})

test_that("SNPs alone take their scale from what is fixed", {
  expect_estimates(fit_saying("that are fixed", observed(FALSE), pair_template("3000")), truth[-4L])
  fit <- fit_saying("that are fixed", observed(FALSE), pair_template(), fixed = c(N1 = 5000))
  expect_estimates(fit, truth[-2L])
  ignoring <- pair_template("6000", monomorphic = FALSE)
  expect_estimates(fit_saying("SNPs alone", observed(TRUE), ignoring), truth[-4L] * c(2, 2, 2, 0.5))
})

test_that("with nothing fixed, the reference parameter is held and units are withheld", {
  fit <- fit_saying('"NANC" is held', observed(FALSE), pair_template(), start = c(NANC = 20000))
  expect_estimates(fit, truth[-3L] * c(2, 2, 2, 0.5))
  expect_error(tidy(fit, units = "physical"), class = "demefit_error_units")
})

test_that("a template's inbreeding goes to the fit", {
  inbred <- pair_template(samples = c("4 0 0.25", "4"))
  fit <- fit_saying("sites", observed(TRUE), inbred, starts = 1)
  told <- fit_saying("sites", observed(TRUE), pair_template(),
    starts = 1, inbreeding = c(deme0 = 0.25, deme1 = 0)
  )
  expect_equal(coef(fit), coef(told))
  expect_gt(abs(coef(fit)[["N0"]] / truth[["N0"]] - 1), 0.1)
})

test_that("a fit can change the order of events", {
  case <- rule_templates()$split_first
  data <- as_sfs(template_sfs(case, theta = 2 * 500 * 2.5e-8 * 1e11), sequence_length = 1e11)
  fit <- fit_saying("sites", data, case$model,
    start = c(TSPLIT = 500, TSIZE = 100), fixed = case$params[c("N0", "RES")]
  )
  expect_estimates(fit, case$params[c("N1", "TSPLIT", "TSIZE")])
})

test_that("the example folder gives the history that it was simulated from", {
  data <- read_sfs(Sys.glob(file.path(example_file("fastsimcoal"), "*.obs")))
  fit <- fit_saying("20,000,000 sites", data, example_template())
  expect_identical(fit$model$parameters$role, rep(c("size", "time", "rate"), c(5L, 2L, 1L)))
  simulated <- c(20000, 30000, 8000, 15000, 1000, 8000, 2000, 5e-5)
  errors <- sqrt(diag(vcov(fit)))[1:8]
  expect_lt(max(abs(coef(fit)[1:8] - simulated) / errors), 3)
})

test_that("a free mutation rate is fitted only where sites are counted", {
  lines <- template_lines("N", "6", "500 0 0 0 1000 0 0 absoluteResize")
  model <- read_template(sub("2.5e-8", "MU", lines), c(
    "[PARAMETERS]", "1 N logunif 100 1e5", "0 MU logunif 1e-9 1e-7", "1 IDLE unif 1 9"
  ))
  values <- c(N = 6000, MU = 3e-8, IDLE = 5)
  snps <- expected_sfs(model, 6, values, theta = 2000 * 3e-8 * 1e9)
  counted <- fit_saying("rate of MU", as_sfs(snps, sequence_length = 1e9), model)
  expect_estimates(counted, values[1:2])
  expect_estimates(fit_saying("SNPs alone", snps, model, start = c(IDLE = 8)), values[1L])
})

test_that("the parameters of a class of sites are fitted with the template's", {
  model <- add_site_class(pair_template(), 0.5, size = ~B)
  counts <- expected_sfs(model, c(6, 6), c(truth, B = 0.1), theta = 2e4 * 2.5e-8 * 1e10)
  fit <- fit_saying("sites", as_sfs(counts, sequence_length = 1e10), model, fixed = truth[-1L])
  expect_estimates(fit, c(truth[1L], B = 0.1))
})

test_that("data that number the demes in another way are refused", {
  model <- read_template(template_lines(
    c("1000", "2000", "500"), c("0", "4", "2"), c("100 2 1 1 1 0 0", "900 1 0 1 1 0 0")
  ))
  fit <- function(sizes, populations) {
    counts <- as.array(expected_sfs(model, sizes, theta = 1000))
    data <- as_sfs(unname(replace(counts, is.na(counts), 0)), populations = populations)
    suppressMessages(fit_demography(data, model, misid = FALSE))
  }
  expect_refusal(fit(c(4, 2), c("deme0", "deme1")), "samples only")
  expect_refusal(fit(c(2, 4), NULL), "another order")
  expect_refusal(fit(c(4, 2), c("deme2", "deme1")), "another order")
  expect_equal(fit(c(4, 2), NULL)$theta, 1000, tolerance = 1e-3)
  expect_equal(fit(c(3, 4), c("deme1", "deme2"))$theta, 1000, tolerance = 1e-3)
})
