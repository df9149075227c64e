test_that("Wald intervals are symmetric in logs, with Student's t for blocks", {
  fit <- plain_fit(linked(exact_expansion(5e4), blocks = 8), "two_epoch", starts = 1)
  spread <- qt(0.95, 7) * sqrt(diag(vcov(fit))) / coef(fit)
  limits <- confint(fit, level = 0.9)
  expect_equal(unname(limits[, ]), unname(coef(fit) * exp(cbind(-spread, spread))))
  expect_identical(colnames(limits), c("5 %", "95 %"))
  expect_match(printed(limits), "only 8 genome blocks")
  expect_identical(confint(fit, 2, 0.9)[, ], limits["T", ])
})

test_that("the three methods agree where there are many sites", {
  fit <- plain_fit(linked(exact_divergence(2e4)), "split_mig", starts = 1)
  width <- \(...) apply(confint(fit, ...), 1, diff)
  expect_ratio(width("profile"), width(), 0.03)
  expect_ratio(withr::with_seed(1, width(method = "bootstrap", replicates = 400)), width(), 0.2)
})

test_that("hard cases get an interval and a reason", {
  isolated <- noisy(exact_divergence(params = replace(divergence, "m", 0)), seed = 3)
  cases <- list(
    "at a bound" = seeded_fit(isolated, "split_mig", lower = c(m = 0.5)),
    "not identified" = plain_fit(noisy(exact_expansion()), twin_epochs(), starts = 1),
    "sites, intervals are rough" = seeded_fit(noisy(exact_expansion(8)), "two_epoch"),
    "only 2 genome blocks" = seeded_fit(linked(exact_divergence(), blocks = 2), "split_mig"),
    "assume unlinked" = seeded_fit(noisy(exact_divergence()), "split_mig")
  )
  for (reason in names(cases)) {
    fit <- cases[[reason]]
    limits <- confint(fit)
    expect_true(all(limits[, 1] <= coef(fit) * (1 + 1e-9)), label = reason)
    expect_true(all(coef(fit) <= limits[, 2] & limits[, 1] < limits[, 2]), label = reason)
    expect_match(printed(limits), reason)
  }
})

test_that("blocks that are all alike do not give intervals of no width", {
  part <- noisy(exact_expansion(100))$counts
  fit <- seeded_fit(as_sfs(30 * part, blocks = rep(list(part), 30)), "two_epoch")
  expect_ratio(confint(fit)[, ], confint(fit, method = "profile", type = "fisher")[, ], 0.03)
})

test_that("wrong arguments are refused", {
  fit <- plain_fit(exact_expansion(), "two_epoch", starts = 1)
  expect_error(confint(fit, "m"), "unknown parameter")
  expect_error(confint(fit, 9), "unknown parameter")
  expect_error(confint(fit, level = 95), "level")
  expect_error(confint(fit, method = "exact"), "wald")
  expect_error(confint(fit, units = "physical"), "mutation_rate")
})
