test_that("the band at the present is the interval of the present size", {
  fit <- seeded_fit(linked(exact_expansion()), "two_epoch", mutation_rate = 1e-8)
  band <- ggplot2::layer_data(autoplot(fit, "sizes"), 1)
  limits <- confint(fit, "nu", units = "physical")
  expect_ratio(band$ymax[1] - band$ymin[1], diff(log10(limits[1, ])), 0.02)
  expect_null(autoplot(fit, "sizes", level = NULL)$labels$caption)
})

test_that("bands agree with the table where sizes and theta trade off", {
  truth <- c(nu1 = 2.7, nu2 = 1.4, T = 1.07, m = 0.9)
  data <- as_sfs(noisy(exact_divergence(200, truth)), sequence_length = 1e6)
  fit <- seeded_fit(data, "split_mig", mutation_rate = 1e-8)
  bands <- autoplot(fit, "sizes")$layers[[1]]$data
  limits <- confint(fit, units = "physical")
  for (term in c("N_ref", "nu1", "nu2")) {
    band <- bands[bands$population == c(N_ref = "ancestral", nu1 = "north", nu2 = "south")[term], ]
    expect_ratio(c(range(band$lower), range(band$upper)), rep(limits[term, ], each = 2), 0.02)
  }
})

test_that("a band takes in both sizes while the time of a sudden change is in doubt", {
  fit <- seeded_fit(noisy(exact_expansion()), "two_epoch")
  band <- autoplot(fit, "sizes")$layers[[1]]$data
  limits <- confint(fit)
  unsure <- band[band$time > 1.002 * limits["T", 1] & band$time < 0.998 * limits["T", 2], ]
  expect_true(nrow(unsure) > 1 && all(unsure$lower < 1.001 & unsure$upper > limits["nu", 1]))
  expect_equal(unique(band$upper[band$time > 1.03 * limits["T", 2]]), 1)
})

test_that("a band holds only sizes that the population could have had at that time", {
  data <- read_sfs(example_file("simulated_one_population.fs"))
  fit <- seeded_fit(data, "bottlegrowth", mutation_rate = 1e-8)
  band <- suppressMessages(autoplot(fit, "sizes"))$layers[[1]]$data
  oldest <- band[which.max(band$time), ]
  expect_lt(oldest$upper, 3 * oldest$size)
})

test_that("a demes model's free root has a band", {
  model <- two_demes(parameters = list(N = "demes/A/epochs/1/start_size"))
  data <- expected_sfs(model, c(A = 6, B = 6), theta = 3000)
  fit <- fit_demography(data, model, starts = 1)
  band <- suppressMessages(autoplot(fit, "sizes"))$layers[[1]]$data
  root <- band[band$population == "A", ]
  root <- root[which.max(root$time), ]
  expect_ratio(c(root$lower, root$upper), confint(fit, "N")[1, ], 0.02)
})

test_that("a history has the table's intervals for its sizes, dates and rates", {
  data <- as_sfs(noisy(exact_divergence(2e4)), sequence_length = 1e7)
  fit <- seeded_fit(data, "split_asym_mig", mutation_rate = 1e-8, generation_time = 4)
  graph <- model_graph(fit$model, fit$params, fit_reference_size(fit), 4)
  axis <- time_axis(graph, NULL)
  limits <- history_limits(fit_intervals(open_fit(fit)), graph, axis)
  table <- confint(fit, units = "physical")
  ends <- \(part, row) unlist(part[row, c("lower", "upper")])
  expect_ratio(ends(limits$dates, 1), table["T", ], 0.01)
  expect_ratio(ends(limits$sizes, limits$sizes$population == "south"), table["nu2", ], 0.01)
  expect_ratio(ends(limits$rates, limits$rates$to == "north"), table["m12", ], 0.01)
  flows <- migration_table(list(graph = graph, axis = axis), limits$rates)
  expect_match(flows$label[flows$to == "north"], rate_labels(table["m12", 2]), fixed = TRUE)
})

test_that("notches between brief extremes are filled, and an epoch between two vague ones is not", {
  band <- data.frame(size = 1, lower = c(0.01, 0.8, 0.1, 0.9, 0.9), upper = c(50, 1.2, 1.1, 1.3, 9))
  smooth <- without_notches(band)
  expect_equal(smooth$lower, c(0.01, 0.1, 0.1, 0.9, 0.9))
  expect_identical(smooth$upper, band$upper)
})
