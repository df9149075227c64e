ld <- example_ld()
counts <- example_counts_for_ld()
spectrum <- as_sfs(counts, sample_sizes = c(14, 12), sequence_length = 2e6)
exact <- exact_ld(ld, "split_mig", ld_truth)
quick <- \(data, model = "split_mig", ...) fit_demography(data, model, starts = 1, ...)
alone <- quick(ld)
joint <- quick(list(spectrum, ld))

test_that("statistics without noise give back their history, N_ref included", {
  withr::local_seed(1)
  fit <- fit_demography(exact, "split_mig")
  expect_named(coef(fit), names(ld_truth))
  expect_ratio(coef(fit), ld_truth, 2e-3)
  expect_named(fit$params, names(ld_truth)[1:4])
  physical <- tidy(fit, "physical", conf.int = FALSE)
  expect_ratio(physical$estimate[1:5], c(1e4, 2e4, 5e3, 6e3, 5e-5), 3e-3)
  expect_equal(coef(quick(list(exact))), coef(fit), tolerance = 1e-3)
})

test_that("the example's history is within its errors, and a joint fit narrows them", {
  errors <- lapply(list(alone, joint), \(fit) sqrt(diag(vcov(fit)))[names(ld_truth)])
  expect_lt(max(abs(coef(alone) - ld_truth) / errors[[1]]), 2)
  expect_lt(max(abs(coef(joint)[1:5] - ld_truth) / errors[[2]]), 2)
  expect_true(all(errors[[2]] < 0.7 * errors[[1]]))
  expect_named(coef(joint), c(names(ld_truth), "theta"))
  expect_equal(coef(quick(list(ld = ld, sfs = spectrum))), coef(joint))
  expect_ratio(coef(quick(list(ld, counts)))[1:5], coef(joint)[1:5], 0.1)
})

test_that("a joint fit reports the mutation rate, or is tied by one that is given", {
  sites <- 4 * sequence_length(spectrum)
  rate <- subset(tidy(joint, "physical"), term == "mutation_rate")
  expect_equal(rate$estimate, joint$theta / sites / coef(joint)[["N_ref"]])
  expect_true(rate$conf.low < 1.25e-8 && 1.25e-8 < rate$conf.high)
  tied <- update(joint, mutation_rate = 1e-8)
  expect_equal(tied$theta, sites * 1e-8 * coef(tied)[["N_ref"]])
  expect_false("theta" %in% tied$estimated)
  expect_false("mutation_rate" %in% tidy(tied, "physical", conf.int = FALSE)$term)
  expect_equal(coef(update(tied, theta = 800))[["N_ref"]], 800 / sites / 1e-8)
  unmeasured <- quick(list(as_sfs(counts, sample_sizes = c(14, 12)), ld))
  expect_output(print(unmeasured), "would give the mutation")
})

test_that("N_ref takes settings, also for another model", {
  held <- update(alone, fixed = c(N_ref = 2e4), model = "split_no_mig")
  expect_equal(coef(update(held, model = "split_mig"))[["N_ref"]], 2e4)
  expect_named(update(held, data = spectrum)$params, c("nu1", "nu2", "T"))
  expect_equal(coef(update(joint, upper = c(N_ref = 5000)))[["N_ref"]], 5000)
  model <- demography("north") |>
    add_split("north", c("north", "south")) |>
    add_epoch(~ 3000 / N_ref, list(north = 2, south = 0.5), migration = 1)
  expect_ratio(coef(quick(exact, model)), c(N_ref = 1e4), 1e-3)
})

test_that("a demes model's own ancestral size is N_ref", {
  file <- withr::local_tempfile(lines = c(
    "time_units: generations", "demes:",
    "- {name: root, epochs: [{start_size: 6000, end_time: 6000}]}",
    "- {name: north, ancestors: [root], epochs: [{start_size: 20000}]}",
    "- {name: south, ancestors: [root], epochs: [{start_size: 5000}]}",
    "migrations: [{demes: [north, south], rate: 0.00005}]"
  ))
  free <- function(name, deme) {
    options <- withr::local_tempfile(lines = sprintf(
      "parameters: [{name: %s, values: [{demes: {%s: {epochs: {0: start_size}}}}]}]", name, deme
    ))
    read_demes(file, options)
  }
  fit <- quick(exact, free("Na", "root"))
  expect_ratio(coef(fit), c(Na = 1e4, N_ref = 1e4), 1e-3)
  expect_equal(fit$estimated, "Na")
  expect_ratio(coef(quick(exact, free("N_ref", "root"))), c(N_ref = 1e4), 1e-3)
  expect_equal(coef(quick(exact, free("N1", "north")))[["N_ref"]], 6000)
  expect_error(quick(exact, free("N_ref", "north")), "not its ancestral size")
  both <- quick(list(spectrum, ld), free("Na", "root"), mutation_rate = 1.25e-8)
  expect_equal(both$theta, 5e-8 * sequence_length(spectrum) * coef(both)[["Na"]])
})

test_that("a template's scale comes from the map, and is not held", {
  template <- withr::local_tempfile(fileext = ".tpl", lines = c(
    "//", "2", "//", "40000", "10000", "//", "20", "16", "//", "0", "0", "//", "2", "//",
    "0 0.00005", "0.00005 0", "//", "0 0", "0 0", "//", "1 historical event",
    "6000 1 0 1 NANC 0 1 absoluteResize", "//", "1 0", "//", "1", "//", "FREQ 1 0 1e-8"
  ))
  estimates <- withr::local_tempfile(lines = c("[PARAMETERS]", "1 NANC unif 100 100000 output"))
  numbered <- with_populations(exact, c("deme0", "deme1"))
  fit <- suppressMessages(quick(numbered, read_fastsimcoal(template, estimates)))
  expect_ratio(coef(fit), c(NANC = 2e4, N_ref = 1e4), 1e-3)
})

test_that("populations are matched by name, and a spectrum may have more", {
  south <- quick(list(spectrum, example_ld(populations = "south")))
  turned <- quick(list(spectrum, example_ld(populations = c("south", "north"))))
  expect_ratio(coef(south), coef(joint), 0.25)
  expect_ratio(coef(turned), coef(joint), 0.15)
  expect_equal(fit_ld_solver(turned, turned$ld)$populations, c("south", "north"))
  expect_error(quick(list(marginalize_sfs(spectrum, "south"), ld)), "lacks \"north\"")
})

test_that("tests and comparisons take such fits", {
  withr::local_seed(1)
  expect_lt(test_migration(joint, robust = FALSE)$p.value, 1e-4)
  apart <- quick(exact_ld(ld, "split_no_mig", ld_truth[-4]))
  expect_gt(test_migration(apart)$p.value, 0.4)
  table <- compare_models(list(spectrum, ld), c("split_no_mig", "split_mig"), starts = 1)
  expect_equal(table$model[1], "split_mig")
  charged <- compare_models(alone)$effective_parameters
  expect_true(charged > 2 && charged < 12)
  expect_error(compare_models(alone, joint), "different data")
  limits <- confint(alone, "N_ref", method = "bootstrap", replicates = 20)
  expect_true(limits[1] < 1e4 && 1e4 < limits[2])
  expect_gt(glance(alone)$p.value, 0.01)
  expect_lt(glance(update(alone, fixed = c(nu2 = 3, T = 1)))$p.value, 0.01)
})

test_that("the search finds a fall 30 generations ago, and none in a constant population", {
  withr::local_seed(1)
  genotypes <- linked_genotypes(4000, 30, keep = 0.9)
  far <- matrix_ld(genotypes, 5e4 * seq_len(4000), rep(1:20, each = 200))
  found <- find_history(exact_ld(far, "two_epoch", c(nu = 0.1, T = 7.5e-4, N_ref = 2e4), 0.1))
  physical <- tidy(found, "physical", conf.int = FALSE)
  expect_ratio(physical$estimate, c(2e4, 30, 2e3), 0.02)
  expect_lt(min(found$sizes$time), 15)
  expect_ratio(found$sizes$size[1], 2e3, 0.3)
  steady <- find_history(exact_ld(far, "constant", c(N_ref = 500), 0.1))
  expect_equal(steady$candidates$history[1], "constant")
})

test_that("what has no meaning for two-locus statistics is refused", {
  expect_error(quick(ld, \(params, sample_sizes) 1), "gives only a spectrum")
  expect_error(quick(ld, gamma = -1), "neutral sites")
  expect_error(quick(ld, theta = 1, misid = TRUE), "`theta` and `misid`")
  expect_error(quick(list(spectrum, ld), bootstraps = list()), "own genome blocks")
  expect_error(quick(list(ld, ld)), "one call")
  expect_error(quick(list(ld, 1)), "with spectra or allele counts")
  expect_error(quick(list(ld, as_sfs(counts, sample_sizes = c(4, 4), blocks = 0))), "no genome")
  expect_error(quick(example_ld(blocks = 3)), "at least 5 genome")
  expect_error(fit_dfe(spectrum, joint, "gamma", 2), "neutral spectrum alone")
  expect_warning(quick(ld, mutation_rate = 1e-8), "unused")
})
