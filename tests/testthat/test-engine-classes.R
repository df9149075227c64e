withr::local_seed(1)

# A class's spectrum by the other route: times over its size factor, and rates, selection and theta
# times it.
by_rescaling <- function(size, migration, gamma = 0) {
  params <- divergence * c(1, 1, 1 / size, size * migration)
  expected_sfs("split_mig", c(6, 4), params, theta = size, gamma = gamma * size, tolerance = 1e-7)
}

two_ways <- function() {
  builtin_model("split_mig") |>
    add_site_class(~Q, size = ~B) |>
    add_site_class(~P, migration = ~me)
}
class_truth <- c(divergence, Q = 0.4, B = 0.15, P = 0.3, me = 0.05)

test_that("classes of one kind divide the sequence, and kinds are crossed", {
  spectrum <- \(model, ...) expected_sfs(model, c(6, 4), ..., tolerance = 1e-7)
  for (gamma in c(0, -3)) {
    crossed <- 0.6 * 0.7 * by_rescaling(1, 1, gamma) + 0.4 * 0.7 * by_rescaling(0.15, 1, gamma) +
      0.6 * 0.3 * by_rescaling(1, 0.05, gamma) + 0.4 * 0.3 * by_rescaling(0.15, 0.05, gamma)
    expect_same_spectrum(spectrum(two_ways(), class_truth, gamma = gamma), crossed, 1e-5)
  }
  alike <- add_site_class(add_site_class("split_mig", 0.2, size = 0.5), 0.3, size = 2)
  divided <- 0.5 * by_rescaling(1, 1) + 0.2 * by_rescaling(0.5, 1) + 0.3 * by_rescaling(2, 1)
  expect_same_spectrum(spectrum(alike, divergence), divided, 1e-5)
  both <- add_site_class("split_mig", 1, size = 0.3, migration = 0)
  expect_same_spectrum(spectrum(both, divergence), by_rescaling(0.3, 0), 1e-5)
})

test_that("shares that sum to over 1 are no history", {
  model <- add_site_class(add_site_class("two_epoch", ~a, size = 0.5), ~b, size = 0.1)
  expect_refusal(expected_sfs(model, 4, c(expansion, a = 0.6, b = 0.5)), "sum to over 1")
  model <- add_site_class("two_epoch", 0.5, size = ~B)
  expect_refusal(expected_sfs(model, 4, c(expansion, B = -1)), "factor that is out of range")
})

test_that("a noise-free mixture of crossed classes is recovered, in physical units too", {
  data <- expected_sfs(two_ways(), c(12, 12), class_truth, theta = 1e6, tolerance = 1e-7)
  fit <- seeded_fit(as_sfs(data, sequence_length = 2.5e9), two_ways(), mutation_rate = 1e-8)
  expect_ratio(coef(fit), c(class_truth, 1e6), 0.02)
  physical <- tidy(fit, "physical", conf.int = FALSE)
  expect_ratio(physical$estimate[physical$term == "N_ref"], 1e4, 0.02)
  expect_identical(physical$description[physical$term == "B"], "factor on sizes in class 1")
})

test_that("the marginals of a mixture are the mixture's", {
  model <- add_site_class(four_model(), 0.3, size = 0.2, migration = 0)
  joint <- expected_sfs(model, c(a = 3, b = 3, c = 3, d = 3), four_truth, 1000)
  fit <- plain_fit(marginal_sfs(joint), model, fixed = four_truth)
  expect_same_spectrum(fitted(fit)[[4]], fit$data[[4]], 3e-4)
})

test_that("a class's factors leave parameters of any usual name alone", {
  mixed <- \(size) add_site_class(add_epoch(demography(), 1, size), 0.5, size = 0.5)
  expect_equal(expected_sfs(mixed(~.size), 4, c(.size = 3)), expected_sfs(mixed(3), 4))
})
