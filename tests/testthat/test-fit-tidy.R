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

test_that("each number of a table prints in its own form, with the notes underneath", {
  table <- as_estimates(data.frame(
    term = c("N_ref", "m"), estimate = c(9873.593, 4.084128e-05), note = c(NA, "at a bound")
  ))
  expect_identical(format(table)$estimate, c("9,874", "4.084e-05"))
  expect_identical(format(table[2:1, ], digits = 2)$estimate, c("4.1e-05", "9,900"))
  expect_identical(format(table)$note, c("", "at a bound"))
  expect_output(print(table), "estimate\n1 N_ref +9,874\n2 +m 4.084e-05\n.* m: at a bound.")
  expect_output(print(table["note"]), "2 at a bound")
  expect_output(print(table[0, ]), "0 rows")
  expect_error(print(table, digits = 0), "digits")
  ranking <- compare_models(exact_expansion(), c("constant", "two_epoch"), starts = 1)
  table <- tidy(ranking)
  table$note[1L] <- "at a bound"
  expect_output(print(table), "theta +5,000.*nu of two_epoch: at a bound")
})

test_that("tests are rows of one table", {
  fit <- seeded_fit(exact_divergence(), "split_mig")
  tests <- list(
    test_migration(fit), test_migration(fit, robust = FALSE),
    likelihood_ratio_test(fit, update(fit, model = "split_asym_mig"))
  )
  table <- do.call(rbind, lapply(tests, tidy))
  expect_identical(table$p.value, field_of(tests, "p.value"))
  expect_equal(table$statistic, field_of(tests, "statistic"))
  expect_equal(table$estimate, c(coef(fit)[["m"]], coef(fit)[["m"]], NA), tolerance = 1e-3)
  expect_equal(table$parameter, c(1, 1, 1))
  loci <- structure(class = c("demefit_im_test", "htest"), list(
    statistic = c(Lambda = 2), parameter = c(df = 1L), p.value = 0.08, method = "Joint",
    data.name = "2 loci", null.value = c(m = 0), estimate = c(theta = 5, m = 0.5, t = 1)
  ))
  expect_identical(rbind(table, tidy(loci))$estimate[4], 0.5)
})
