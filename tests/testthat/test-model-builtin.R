test_that("each model has the parameters that are listed, and a spectrum at its starts", {
  listed <- builtin_models()
  for (i in seq_len(nrow(listed))) {
    model <- builtin_model(listed$name[i])
    expect_equal(toString(model$parameters$name), listed$parameters[i])
    spectrum <- expected_sfs(model, rep(2, listed$populations[i]), starts_of(model))
    expect_gt(sum(spectrum), 0)
  }
})

test_that("models agree with the reference cases that they can state", {
  cases <- reference_models()
  agree <- function(name, case, params) {
    model <- builtin_model(name, names(cases[[case]]$sample_sizes))
    sizes <- pmin(cases[[case]]$sample_sizes, 4)
    expect_same_spectrum(
      expected_sfs(model, sizes, stats::setNames(params, model$parameters$name)),
      expected_sfs(cases[[case]]$model, sizes)
    )
  }
  agree("three_epoch", "three_epoch", c(0.1, 5, 0.05, 0.2))
  agree("split_asym_mig", "split_migration", c(2, 0.5, 0.5, 1, 0.3))
  agree("secondary_contact_asym", "secondary_contact", c(1.5, 0.4, 1.1, 0.1, 3, 0.7))
  agree("out_of_africa", "out_of_africa", c(
    1.685, 0.219, 0.288, 0.325, 0.137, 4.07, 0.07, 7.41, 0.058, 3.65, 0.44, 0.28, 1.4
  ))
})

test_that("larger models hold the smaller ones", {
  spectrum <- function(name, ...) expected_sfs(name, c(a = 5, b = 4), c(...))
  plain <- spectrum("split_asym_mig", nu1 = 0.3, nu2 = 0.7, T = 0.2, m12 = 2, m21 = 0.5)
  expect_same_spectrum(plain, spectrum(
    "im_pre",
    nuPre = 1, TPre = 0.4, s = 0.3, nu1 = 0.3, nu2 = 0.7, T = 0.2, m12 = 2, m21 = 0.5
  ), 1e-4)
  expect_same_spectrum(plain, spectrum(
    "ancient_migration_asym",
    nu1 = 0.3, nu2 = 0.7, T1 = 0.2, T2 = 0, m12 = 2, m21 = 0.5
  ), 1e-4)
  expect_same_spectrum(
    builtin_model("bottlegrowth_split") |>
      expected_sfs(c(pop2 = 9), c(nuB = 0.2, nuF = 4, T = 0.3, Ts = 0.1)),
    expected_sfs("bottlegrowth", 9, c(nuB = 0.2, nuF = 4, T = 0.3)), 1e-4
  )
})

test_that("any names can be used", {
  for (names in list(c("ancestral", "b"), c("x -> y", "{z}"), c("b", "a"))) {
    expect_equal(builtin_model("im", names)$populations, names)
  }
  expect_refusal(builtin_model("nothing"), 'no built-in model "nothing"')
  expect_refusal(builtin_model("im", "A"), "has 2 populations, not 1")
})
