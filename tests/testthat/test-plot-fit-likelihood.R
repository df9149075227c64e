test_that("a profile's dashed line crosses it at the interval's ends", {
  fit <- seeded_fit(linked(exact_expansion()), "two_epoch")
  surface <- likelihood_surface(fit, nu = c(confint(fit, "nu", method = "profile")), profile = TRUE)
  plot <- autoplot(surface)
  expect_ratio(ggplot2::layer_data(plot, 2)$y, ggplot2::layer_data(plot, 1)$yintercept, 0.02)
})

test_that("surfaces, profiles and comparisons draw without a warning", {
  withr::local_pdf(NULL)
  fit <- seeded_fit(linked(exact_divergence()), "split_mig")
  surface <- likelihood_surface(fit, m = seq(0, 2, 0.1), nu1 = exp(seq(0, 1.5, 0.05)))
  expect_match(autoplot(surface)$labels$caption, "parameters are held")
  drawn <- list(
    surface, likelihood_surface(fit, m = 5:6, nu1 = 1), profile(fit, "m"),
    likelihood_surface(fit, misid = c(0, 0.1)), compare_models(
      fit, update(fit, fixed = c(m = 0), starts = 1)
    )
  )
  for (object in drawn) expect_silent(plot(object))
})

test_that("axes name the units that their parameters are in", {
  withr::local_pdf(NULL)
  text_of <- function(grob) {
    own <- if (inherits(grob, "text")) vapply(as.expression(grob$label), deparse1, "")
    unname(c(own, unlist(lapply(c(grob[["grobs"]], grob[["children"]]), text_of))))
  }
  drawn <- \(x) gsub("[\" ]", "", toString(text_of(ggplot2::ggplotGrob(autoplot(x)))))
  fit <- seeded_fit(exact_divergence(), "split_mig")
  surface <- drawn(likelihood_surface(fit, T = 1:3 / 4, m = 1:3))
  expect_match(surface, "T~(2*N[ref]~gen.)", fixed = TRUE)
  expect_match(surface, "m~(per~2*N[ref]~gen.)", fixed = TRUE)
  expect_match(drawn(profile(fit, c("nu1", "m"))), "atop(nu1,(relativeto~N[ref]))", fixed = TRUE)

  free <- read_demes(
    system.file("extdata", "simulated_history.yaml", package = "demefit"),
    list(founders = "demes/island/epochs/1/start_size", split = "demes/ancestral/epochs/1/end_time")
  )
  fit <- seeded_fit(expected_sfs(free, c(mainland = 4, island = 4), theta = 1000), free, starts = 1)
  surface <- drawn(likelihood_surface(fit, founders = 1:2 * 1000, split = 1:2 * 20000))
  expect_match(surface, "founders~(individuals)", fixed = TRUE)
  expect_match(surface, "split~(years)", fixed = TRUE)

  doubled <- add_epoch(demography("pop1"), ~ 2 * half, size = ~nu)
  fit <- seeded_fit(exact_expansion(), doubled, starts = 1)
  expect_named(attr(likelihood_surface(fit, half = 0.1), "units"), c("nu", "theta"))
})
