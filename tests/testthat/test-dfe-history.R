withr::local_seed(1)

test_that("errors in the neutral data move the estimates as refitting both does", {
  neutral <- exact_history()$data
  for (selected in list(gamma_sfs(), fold_sfs(gamma_sfs(sample_sizes = c(A = 16))))) {
    estimate <- function(change) {
      data <- as_sfs(neutral$counts + change, "A")
      control <- fit_control(precision = 1e-12)
      history <- plain_fit(data, "two_epoch", starts = 1, control = control)
      fit_dfe(selected, history, "gamma", 2, starts = 1, control = control)
    }
    fit <- estimate(0)
    moves <- vapply(2:12, function(i) {
      (coef(estimate(0.01 * sqrt(neutral$counts) * (1:13 == i))) - coef(fit)) / 0.01
    }, coef(fit))
    known <- fit
    known$inherited <- NULL
    expect_lt(max(abs((vcov(fit) - vcov(known)) / tcrossprod(moves) - 1)), 0.02)
  }
})

test_that("a history with nothing free adds no error", {
  history <- exact_history(fixed = c(nu = 2, T = 0.1, theta = 4000))
  fit <- fit_dfe(gamma_sfs(), history, "gamma", 2)
  expect_null(fit$inherited)
  expect_identical(vcov(fit)["theta", "theta"], 0)
})

test_that("the grid is refined for a narrow distribution", {
  selected <- curve_sfs(\(x) stats::dgamma(x, 60, scale = 0.5), step = 0.05)
  fit <- fit_dfe(selected, exact_history(), "gamma", 2, fixed = c(shape = 60, scale = 0.5))
  expect_gt(fit$grid$density, 1)
  exact <- selected$counts[2:12]
  expect_lt(max(abs(fit$means / exact - 1)[exact > 1e-6 * sum(exact)]), 1e-3)
})

test_that("selected samples are matched to the history by name", {
  params <- c(nu1 = 2, nu2 = 0.5, T = 0.1, m = 1)
  history <- exact_history("split_mig", c(A = 4, B = 4), params)
  model <- builtin_model("split_mig", c("A", "B"))
  for (sizes in list(c(B = 5, A = 3), c(B = 8))) {
    selected <- gamma_sfs(model = model, sample_sizes = sizes, params = params, step = 0.5)
    estimates <- coef(fit_dfe(selected, history, "gamma", 2))
    expect_lt(max(abs(estimates / c(0.3, 100, 8000) - 1)), 5e-3)
  }
})

test_that("spectra that share blocks have the error of their ratio, not of each alone", {
  cells <- \(theta, gamma) mixed_sfs(gamma, 1, theta = theta)$counts * c(0, rep(1, 11), 0)
  means <- list(cells(100, 0), cells(60, -0.5) + cells(60, -3) + cells(60, -20))
  runs <- replicate(40, {
    rates <- stats::rgamma(50, 16, 16)
    data <- lapply(means, function(mean) {
      blocks <- lapply(rates, \(rate) stats::rpois(13, rate * mean))
      as_sfs(Reduce(`+`, blocks), blocks = blocks)
    })
    history <- plain_fit(data[[1]], "two_epoch", starts = 1)
    fit <- fit_dfe(data[[2]], history, "exponential", 1.8, starts = 1)
    c(log(coef(fit)[[1]]), sqrt(vcov(fit)[1, 1]) / coef(fit)[[1]])
  })
  expect_ratio(mean(runs[2, ]), stats::sd(runs[1, ]), 0.3)
})

test_that("a history that is weakly determined passes on its limits, not only its errors", {
  data <- as_sfs(noisy(exact_history(theta = 1000)$data, 2), sequence_length = 1e7)
  history <- seeded_fit(data, "three_epoch", mutation_rate = 1e-8)
  fit <- fit_dfe(gamma_sfs(theta = 2000), history, "gamma", 2)
  limits <- \(fit) suppressWarnings(confint(fit, "N_ref", units = "physical"))[1, ]
  expect_ratio(limits(fit), limits(history), 0.05)
})

test_that("a history that is not identified leaves no standard error, and limits that say why", {
  read <- \(name) read_sfs(example_file(name))
  history <- seeded_fit(read("simulated_one_population.fs"), "three_epoch")
  fit <- withr::with_seed(1, fit_dfe(read("simulated_selected.fs"), history, "gamma", 2.3))
  table <- tidy(fit)
  expect_true(all(is.na(table$std.error)))
  expect_match(table$note[2:3], "earlier fit")
  expect_gt(dfe_shares(fit, 1e5)$conf.high[2], 0.1)
})

test_that("few blocks in the neutral data widen the intervals", {
  data <- linked(exact_history(theta = 1e6)$data, blocks = 3)
  history <- plain_fit(data, "two_epoch", mutation_rate = 1e-8)
  fit <- fit_dfe(gamma_sfs(), history, "gamma", 2)
  width <- \(fit) diff(confint(fit, "N_ref", units = "physical")[1, ])
  expect_ratio(width(fit), width(history), 0.05)
})
