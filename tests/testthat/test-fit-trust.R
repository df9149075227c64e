test_that("a sound fit raises no doubt", {
  notes <- trust_notes(open_fit(seeded_fit(noisy(exact_divergence()), "split_mig")))
  expect_named(notes, c("v", "v"))
  expect_match(notes[2], "10 of 10 starts")
})

test_that("each reason for doubt is printed", {
  data <- exact_expansion()
  rushed <- fit_control(iterations = 1)
  expect_match(
    printed(fit_demography(data, "two_epoch", starts = 1, control = rushed)),
    "did not converge.*one start"
  )
  expect_match(
    printed(seeded_fit(data, "two_epoch", upper = c(nu = 2))), "nu is at its upper bound, 2"
  )
  expect_match(printed(seeded_fit(data, "two_epoch", fixed = c(nu = 1))), "cannot identify T")
  for (start in c(1e-4, 0.1)) {
    fit <- fit_demography(data, twin_epochs(), start = c(T1 = start), starts = 1)
    expect_match(printed(fit), "cannot tell T1 and T2 apart")
  }
  apart <- fit_demography(
    exact_divergence(), "split_no_mig",
    fixed = c(nu1 = 0.01, nu2 = 0.01, T = 5)
  )
  expect_match(printed(apart), "all but rules out")
})

test_that("a class of sites that the data do not need is not told to widen its bound", {
  model <- demography("a") |>
    add_epoch(0.05, size = 3) |>
    add_site_class(share = 0.5, size = ~B)
  data <- expected_sfs("two_epoch", c(a = 12), c(nu = 2, T = 0.05), 1e4)
  text <- printed(plain_fit(data, model, starts = 1))
  expect_match(text, "B is at its upper bound, 1.")
  expect_no_match(text, "Widen")
})
