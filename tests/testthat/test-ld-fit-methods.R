ld <- example_ld()
spectrum <- as_sfs(example_counts_for_ld(), sample_sizes = c(14, 12), sequence_length = 2e6)
alone <- fit_demography(ld, "split_mig", starts = 1)
joint <- fit_demography(list(spectrum, ld), "split_mig", starts = 1)

test_that("fitted values and residuals are of the measured ratios", {
  rows <- augment(alone)
  measured <- merge(rows, as.data.frame(ld, normalize = "north"), c("from", "statistic"))
  expect_equal(measured$ratio.x, measured$ratio.y)
  expect_equal(fitted(alone)$ratio + residuals(alone, "response"), rows$ratio)
  expect_equal(residuals(alone), rows$.resid / rows$std_error)
  expect_equal(fitted(alone)$ratio, augment(update(
    alone,
    data = exact_ld(ld, "split_mig", coef(alone))
  ))$ratio, tolerance = 1e-4)
  expect_equal(nobs(alone), ld$snps)
})

test_that("a joint fit has both parts", {
  expect_equal(sum(fitted(joint)$spectrum), sum(spectrum), tolerance = 1e-6)
  expect_equal(dim(residuals(joint)$spectrum), dim(spectrum))
  left <- as.array(spectrum) - as.array(fitted(joint)$spectrum)
  expect_equal(c(residuals(joint, "response")$spectrum), c(left))
  rows <- split(augment(joint), ~.data)
  expect_equal(rows$ld$.fitted, fitted(joint)$ld$ratio)
  expect_equal(sum(rows$spectrum$sites), nobs(joint))
  expect_output(print(joint), "sites in north.*and to two-locus")
  expect_s3_class(autoplot(joint), "ggplot")
})

test_that("draws centre on the fit, vary as the data do, and can be fitted", {
  draws <- simulate(alone, 200, seed = 1)
  expect_identical(simulate(alone, 1, seed = 1), draws[1])
  rows <- fitted_ratios(alone)
  ratios <- sapply(draws, \(draw) ld_ratios(draw, 1)$ratio[attr(rows, "rows")])
  expect_lt(max(abs(rowMeans(ratios) - rows$.fitted) / rows$std_error), 0.3)
  expect_ratio(apply(ratios, 1, sd), rows$std_error, 0.3)
  draw <- simulate(joint, seed = 1)[[1]]
  expect_equal(rowSums(draw$spectrum$blocks), c(draw$spectrum$counts))
  expect_ratio(coef(update(joint, data = draw)), coef(joint), 0.4)
})

test_that("a saved fit is whole, and numbered demes are taken in order", {
  file <- withr::local_tempfile()
  saveRDS(joint, file)
  expect_equal(vcov(readRDS(file)), vcov(joint))
  numbered <- lapply(list(spectrum, ld), with_populations, c("deme0", "deme1"))
  renamed <- update(joint, data = numbered, model = builtin_model("split_mig", c("A", "B")))
  expect_equal(renamed$ld$populations, c("A", "B"))
  expect_equal(coef(renamed), coef(joint))
  again <- update(renamed, model = builtin_model("split_mig", c("C", "D")))
  expect_equal(again$ld$populations, c("C", "D"))
})

test_that("decay curves show the data with the model", {
  curves <- autoplot(joint, "decay", statistics = "DD_1_1")$data
  rows <- subset(augment(joint), statistic == "DD_1_1")
  expect_equal(curves$line[order(curves$from)], rows$.fitted)
  for (type in c("fit", "residuals", "histogram", "history")) {
    expect_gt(nrow(ggplot2::layer_data(autoplot(alone, type))), 0)
  }
  expect_error(autoplot(update(joint, data = spectrum), "decay"), "no two-locus")
})
