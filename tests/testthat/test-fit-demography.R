test_that("each built-in model recovers the likelihood of its own spectrum", {
  models <- builtin_models()
  for (i in seq_len(nrow(models))) {
    model <- builtin_model(models$name[i])
    shifts <- withr::with_seed(i, exp(runif(nrow(model$parameters), -0.3, 0.3)))
    truth <- setNames(model$parameters$start * shifts, model$parameters$name)
    sizes <- rep(c(20, 8, 4)[models$populations[i]], models$populations[i])
    data <- expected_sfs(model, sizes, truth, theta = 1e4)
    fit <- seeded_fit(data, model, starts = 4)
    expect_lt(log_likelihood(data, data) - logLik(fit), 0.01, label = models$name[i])
  }
})

test_that("folded, masked and reordered data give the same parameters", {
  data <- exact_divergence()
  model <- builtin_model("split_mig", c("north", "south"))
  forms <- list(data, fold_sfs(data), mask_sfs(data, min_count = 2), marginalize_sfs(data, 2:1))
  for (form in forms) {
    fit <- plain_fit(form, model, starts = 1)
    expect_named(coef(fit), c(names(divergence), "theta"))
    expect_ratio(coef(fit), c(divergence, 3000), 2e-3)
    expect_equal(c(logLik(fit)), log_likelihood(form, fitted(fit)))
  }
})

test_that("theta and misidentification can be fixed or fitted", {
  data <- misidentify_sfs(exact_expansion(), 0.05)
  expect_ratio(coef(seeded_fit(data, "two_epoch", misid = TRUE)), c(expansion, 0.05, 5000), 1e-3)
  known <- seeded_fit(data, "two_epoch", misid = 0.05, theta = 5000)
  expect_ratio(coef(known), c(expansion, 5000), 1e-3)
  expect_identical(attr(logLik(known), "df"), 2L)
  expect_identical(seeded_fit(data, "two_epoch", theta = 4000)$theta, 4000)
  expect_error(plain_fit(fold_sfs(data), "two_epoch", misid = TRUE), "folded")
})

test_that("a function is a model", {
  model <- \(params, sample_sizes) expected_sfs("two_epoch", sample_sizes, params)
  fit <- seeded_fit(
    exact_expansion(), model,
    start = c(nu = 1), lower = c(T = 0.01), upper = c(T = 1)
  )
  expect_ratio(coef(fit), c(expansion, 5000), 1e-3)
  expect_error(plain_fit(exact_expansion(), model, lower = c(nu = 1)), "start")
})

test_that("selection is fitted through a formula", {
  data <- expected_sfs("two_epoch", 20, expansion, theta = 1e4, gamma = -3)
  fit <- plain_fit(data, "two_epoch", fixed = expansion, gamma = ~g, starts = 1)
  expect_ratio(coef(fit), c(-3, 1e4), 1e-3)
})

test_that("bad input names its cause", {
  data <- exact_divergence()
  expect_error(plain_fit(1:5, "two_epoch"), "spectrum")
  expect_error(plain_fit(data, "two_epoch"), "population")
  expect_error(plain_fit(data, builtin_model("split_mig", c("north", "east"))), "south")
  expect_error(plain_fit(data, "split_mig", starts = 0), "starts")
  expect_error(plain_fit(data, "split_mig", control = list()), "fit_control")
  expect_error(plain_fit(data, "split_mig", theta = -1), "theta")
  expect_warning(plain_fit(data, "split_mig", mutation_rate = 1e-8, starts = 1), "length")
})

test_that("the YRI and CEU maximum, errors and test are reproduced", {
  data <- read_sfs(shared_path("public", "dadi", "YRI_CEU.fs"))
  files <- list.files(shared_path("public", "dadi", "YRI_CEU_bootstraps"), full.names = TRUE)
  expect_warning(
    fit <- seeded_fit(data, yri_ceu_model(), bootstraps = read_sfs(files)),
    "\\(19, 20\\), \\(20, 19\\)"
  )
  terms <- c("nu1F", "nu2B", "nu2F", "m", "Tp", "T", "theta")
  errors <- \(...) sqrt(diag(vcov(fit, ...)))[terms]
  expect_lt(abs(logLik(fit) + 1066.3666), 0.01)
  expect_ratio(
    coef(fit)[terms], c(1.86985, 0.0733836, 1.75033, 0.939987, 0.357281, 0.111568, 2745.61), 1e-3
  )
  expect_ratio(errors("fisher"), c(0.052, 0.00818, 0.311, 0.078, 0.0521, 0.00729, 59), 0.01)
  expect_ratio(errors(), c(0.13, 0.0115, 0.449, 0.187, 0.102, 0.0147, 245), 0.01)
  expect_ratio(
    errors(information = "expected"), c(0.131, 0.0112, 0.406, 0.168, 0.103, 0.0133, 245), 0.01
  )
  test <- withr::with_seed(1, test_migration(fit, robust = FALSE))
  expect_ratio(test$ratio, 162.27, 1e-3)
  expect_ratio(test$weights, (0.187 / 0.078)^2, 0.02)
})

test_that("a function with parameters that nothing names asks for a start", {
  data <- exact_expansion()
  model <- \(params, sample_sizes) expected_sfs("two_epoch", sample_sizes, params)
  expect_error(compare_models(data, list("constant", model)), "needs `start`")
  expect_error(plain_fit(data, \(p, n) c(0, (1:19)^p["slope"], 0)), "needs `start`")
})

test_that("fastsimcoal2's deme numbers are matched in order, unless the model uses them", {
  data <- as_sfs(exact_divergence()$counts, c("deme1", "deme3"))
  fit <- \(names) plain_fit(data, builtin_model("split_mig", names), starts = 1)
  expect_ratio(fit(c("east", "west"))$params, divergence, 2e-3)
  expect_ratio(fit(c("deme3", "deme1"))$params, divergence[c(2, 1, 3, 4)], 2e-3)
  expect_equal(log_likelihood(data, exact_divergence()), log_likelihood(data, data))
})
