test_that("the data frames agree with the other methods", {
  fit <- seeded_fit(fold_sfs(linked(exact_divergence())), "split_mig")
  table <- tidy(fit, conf.level = 0.8)
  expect_identical(setNames(table$estimate, table$term), coef(fit))
  expect_equal(table$std.error, unname(sqrt(diag(vcov(fit)))))
  expect_equal(table$conf.low, unname(confint(fit, level = 0.8)[, 1]))
  expect_false("conf.low" %in% names(tidy(fit, conf.int = FALSE)))
  expect_equal(
    glance(fit)[c("AIC", "CLAIC")], as.data.frame(compare_models(fit))[c("AIC", "CLAIC")],
    ignore_attr = TRUE
  )
  cells <- augment(fit)
  expect_identical(nrow(cells), sum(!fit$data$mask))
  expect_equal(cells$.fitted, fitted(fit)[cbind(cells$north, cells$south) + 1])
  expect_equal(sum(cells$.resid), 0)
})
