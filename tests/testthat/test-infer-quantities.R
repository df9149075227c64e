test_that("physical intervals carry theta's covariance", {
  fit <- seeded_fit(
    linked(exact_divergence(2e4)), "split_mig",
    mutation_rate = 1e-8, generation_time = 10
  )
  table <- tidy(fit, "physical")
  rownames(table) <- table$term
  size <- fit$theta / 0.4
  expect_equal(
    table[c("N_ref", "nu1", "T", "m"), "estimate"],
    unname(c(size, coef(fit)[c(1, 3, 4)] * c(size, 20 * size, 0.5 / size)))
  )
  logs <- vcov(fit) / tcrossprod(coef(fit))
  spread <- sqrt(sum(logs[c("T", "theta"), c("T", "theta")]))
  expect_ratio(table["T", "std.error"], table["T", "estimate"] * spread, 1e-4)
  expect_ratio(table["T", "conf.high"], table["T", "estimate"] * exp(qt(0.975, 199) * spread), 1e-4)
  widths <- \(...) apply(confint(fit, units = "physical", ...), 1, diff)
  expect_ratio(widths(method = "profile"), widths(), 0.1)
  expect_ratio(withr::with_seed(1, widths(method = "bootstrap")), widths(), 0.25)
})

test_that("a quantity follows the profile of a parameter at its bound", {
  fit <- seeded_fit(
    linked(exact_expansion(), seed = 2), "two_epoch",
    misid = TRUE, mutation_rate = 1e-8, lower = c(misid = 0.02)
  )
  expect_equal(confint(fit, "misid", units = "physical")[, ], confint(fit, "misid")[, ])
  expect_identical(tail(tidy(fit, "physical")$method, 1), "profile")
})

test_that("a tied theta follows its parameter, and has its error", {
  model <- builtin_model("two_epoch")
  model$theta <- quote(5000 * nu / 3)
  fit <- seeded_fit(noisy(exact_expansion()), model)
  expect_equal(fit$theta, 5000 * fit$params[["nu"]] / 3)
  expect_identical(attr(logLik(fit), "df"), 2L)
  expect_ratio(vcov(fit)["theta", "theta"], (5000 / 3)^2 * vcov(fit)["nu", "nu"], 1e-4)
  expect_ratio(confint(fit)["theta", ], 5000 / 3 * confint(fit)["nu", ], 1e-5)
})

test_that("a size in individuals has its own profile, though its factors trade off", {
  truth <- c(nu1 = 2.7, nu2 = 1.4, T = 1.07, m = 0.9)
  data <- noisy(fold_sfs(expected_sfs("split_mig", c(38, 16), truth, theta = 100)), 2)
  fit <- seeded_fit(as_sfs(data, sequence_length = 1e6), "split_mig", mutation_rate = 1e-8)
  limits <- confint(fit, c("nu1", "m"), units = "physical")
  # The same likelihood, with theta taken from the quantity that is held.
  fall <- function(theta_of) {
    cost <- function(z) {
      params <- pmin(exp(z), 10)
      -log_likelihood(data, expected_sfs("split_mig", c(38, 16), params, theta_of(params)))
    }
    optim(log(fit$params), cost, control = list(reltol = 1e-7))$value + fit$log_likelihood
  }
  for (size in limits["nu1", ]) expect_ratio(fall(\(p) 0.04 * size / p[["nu1"]]), 1.92, 0.15)
  for (rate in limits["m", ]) expect_ratio(fall(\(p) 0.02 * p[["m"]] / rate), 1.92, 0.15)
})

test_that("the limits of a DFE's share are its extremes on the likelihood's contour", {
  history <- exact_history(fixed = c(nu = 2, T = 0.1, theta = 100), theta = 100)
  fit <- withr::with_seed(1, fit_dfe(gamma_sfs(theta = 200), history, "gamma", 2))
  grid <- likelihood_surface(fit, shape = 10^seq(-1.5, 0.5, 0.02), scale = 10^seq(0, 8, 0.04))
  grid <- grid[grid$log_likelihood > fit$log_likelihood - qchisq(0.95, 1) / 2, ]
  naive <- range(pgamma(100, grid$shape, scale = grid$scale, lower.tail = FALSE))
  expect_equal(unlist(dfe_shares(fit, 100)[2, c("conf.low", "conf.high")]), naive,
    tolerance = 0.02, ignore_attr = TRUE
  )
})

test_that("a quantity that does not exist at the estimate has no interval", {
  fit <- open_fit(seeded_fit(noisy(exact_expansion()), twin_epochs()))
  rows <- lapply(list(quote(nu), quote((nu - nu) / 0)), \(x) formula_row("x", x, "", ""))
  quantities <- formula_quantities(fit$model, rows)
  table <- expect_no_warning(quantity_table(fit_intervals(fit), quantities))
  expect_true(all(is.na(table[2, c("std.error", "conf.low", "conf.high", "method")])))
  expect_match(table$note[2], "does not exist")
  expect_lt(table$conf.low[1], table$estimate[1])
})
