test_that("blocks rank models by CLAIC, which charges for linkage", {
  data <- linked(exact_divergence(), blocks = 500)
  models <- list("split_no_mig", true = builtin_model("split_mig", c("north", "south")))
  table <- withr::with_seed(1, compare_models(data, models, start = c(m = 2), misid = FALSE))
  expect_identical(table$model, c("true", "split_no_mig"))
  expect_ratio(table$effective_parameters[1], 4 * 5, 0.15)
  fit <- attr(table, "fits")$true
  expect_equal(table$effective_parameters[1], sum(diag(vcov(fit) %*% solve(vcov(fit, "fisher")))))
  expect_equal(table$delta, table$CLAIC - table$CLAIC[1])
  expect_equal(table$weight, exp(-table$delta / 2) / sum(exp(-table$delta / 2)))
  expect_match(printed(table), "ranked by CLAIC")
  expect_error(compare_models(data, models, fixed = c(nu = 1)), "unknown parameter")
})

test_that("fits without blocks are ranked by AIC, under their own names", {
  data <- noisy(exact_expansion())
  flat <- plain_fit(data, "constant")
  step <- seeded_fit(data, "two_epoch")
  table <- compare_models(flat, best = step)
  expect_identical(table$model, c("best", "flat"))
  expect_equal(table$AIC, c(AIC(step), AIC(flat)))
  expect_identical(compare_models(list(flat, step))$model, c("two_epoch", "constant"))
  expect_match(printed(table), "assumes unlinked")
  expect_error(compare_models(flat, plain_fit(fold_sfs(data), "constant")), "different data")
  expect_error(compare_models(), "Give fits")
  expect_error(compare_models(data), "list of models")
})

test_that("a ranking shows that its best model is poor, or at a bound", {
  data <- noisy(exact_expansion(5e4))
  table <- withr::with_seed(1, compare_models(data, c("constant", "two_epoch"), upper = c(nu = 2)))
  expect_identical(table$at_bound, c("nu", ""))
  expect_equal(table$fit_p_value[1], glance(attr(table, "fits")[[1]])$p.value)
  expect_match(printed(table), "best model, two_epoch, fits poorly.*has nu at a bound")
})

test_that("a ranking gives each model's estimates, for the rows that it still has", {
  data <- noisy(exact_expansion())
  ranking <- withr::with_seed(1, compare_models(data, c("constant", "two_epoch")))
  best <- attr(ranking, "fits")$two_epoch
  table <- tidy(ranking, conf.level = 0.9)
  expect_identical(unique(table$model), c("two_epoch", "constant"))
  expect_equal(table[table$model == "two_epoch", -1], tidy(best, conf.level = 0.9))
  expect_identical(unique(tidy(ranking[2, ], conf.int = FALSE)$model), "constant")
  expect_identical(class(glance(ranking)), "data.frame")
  expect_match(printed(ranking), format_estimates(coef(best)[["nu"]]), fixed = TRUE)
})
