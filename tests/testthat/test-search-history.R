test_that("a search finds an ancestor's growth, and no migration", {
  data <- noisy(grown_ancestor())
  found <- seeded_search(data)
  expect_match(found$candidates$history[1], "^ancestral rises; split into A and B, .*B falls$")
  criterion <- \(fit) length(coef(fit)) * log(nobs(fit)) - 2 * c(logLik(fit))
  model <- demography("ancestral") |>
    add_epoch(~T1, ~nu) |>
    add_split("ancestral", c("A", "B")) |>
    add_epoch(~T2, list(A = ~nuA, B = ~nuB))
  expect_lt(criterion(found), criterion(seeded_fit(data, model)) + 0.01)
  expect_false(is.unsorted(found$candidates$delta))
  expect_equal(found$candidates$criterion[1], criterion(found))
  shared <- found$features$feature[found$features$share == 1]
  expect_true(all(c("a rise in the size of ancestral", "no gene flow") %in% shared))
  expect_match(printed(found), "Every good candidate has.*No good candidate has gene.*unlinked")
  expect_no_match(printed(found), "no gene flow")

  # It is an ordinary fit, of the model that it prints.
  pasted <- seeded_fit(data, eval(str2lang(found$candidates$code[1])))
  expect_equal(logLik(pasted), logLik(found), tolerance = 1e-5)
  expect_equal(logLik(update(found, start = found$params, starts = 1)), logLik(found))
  expect_s3_class(autoplot(found, "history"), "ggplot")
})

test_that("a search allows for linkage, and prunes a user's model but for what is fixed", {
  data <- linked(exact_divergence(3e4), blocks = 100)
  found <- seeded_search(data, "split_asym_mig", fixed = c(nu2 = 0.5), moves = "migration")
  expect_ratio(found$selection$inflation, 4, 0.3)
  expect_match(found$candidates$code[1], "south = ~nu2), migration = ~m[0-9]+)$")
  expect_identical(found$params[["nu2"]], 0.5)
})

test_that("a search of a set of spectra finds the order of the splits", {
  model <- demography("root") |>
    add_split("root", c("B", "AC")) |>
    add_epoch(0.2) |>
    add_split("AC", c("A", "C")) |>
    add_epoch(0.1)
  set <- marginal_sfs(noisy(expected_sfs(model, c(A = 4, B = 4, C = 4), theta = 3000)))
  features <- seeded_search(set, moves = "tree")$features
  expect_identical(features$share[features$feature == "an ancestor of only A and C"], 1)
})

test_that("a search stops at its time limit, and resumes from a checkpoint", {
  data <- noisy(exact_divergence())
  rushed <- seeded_search(data, time_limit = 0)
  expect_identical(nrow(rushed$candidates), 2L)
  expect_match(printed(rushed), "reached `time_limit`")

  control <- fit_control(checkpoint = withr::local_tempdir())
  search <- \() seeded_search(data, moves = "migration", control = control)$candidates
  first <- search()
  saved <- file.info(list.files(control$checkpoint, full.names = TRUE))["mtime"]
  expect_identical(search(), first)
  expect_identical(file.info(list.files(control$checkpoint, full.names = TRUE))["mtime"], saved)
})

test_that("searches that make no sense are refused", {
  data <- exact_divergence()
  expect_error(find_history(1:3), class = "demefit_error_argument")
  expect_error(find_history(data, model = "im"), "Give a model as")
  expect_error(find_history(data, c(nu = 1)), "a model, its name, or a fit")
  expect_error(find_history(data, \(params, sizes) data), "cannot be extended")
  expect_error(find_history(data, moves = "size"), "some of")
  expect_error(find_history(data, width = 0), class = "demefit_error_argument")
  expect_error(find_history(data, fixed = c(nu1 = 1)), "names its own parameters")
  expect_error(find_history(as_sfs(array(1, rep(3, 5)))), "up to 4 populations")
})

test_that("data with no names take the order of the user's populations", {
  model <- demography("A") |>
    add_split("A", c("B", "A")) |>
    add_epoch(0.3, list(A = ~nuA, B = ~nuB))
  data <- as_sfs(unname(expected_sfs(model, c(6, 6), c(nuA = 0.4, nuB = 3), theta = 1e4)$counts))
  found <- seeded_search(data, model, moves = "pulses")
  expect_ratio(found$params[c("nuA", "nuB")], c(0.4, 3), 0.01)
})

test_that("a search finds a hybrid, from a start whose splits are in another order", {
  tree <- function(first, sisters) {
    demography("root") |>
      add_split("root", c(first, "pair")) |>
      add_epoch(~T1) |>
      add_split("pair", sisters)
  }
  model <- add_epoch(add_pulse(tree("A", c("B", "H")), "A", "H", 0.3), ~T2)
  data <- expected_sfs(model, c(A = 3, B = 3, H = 3), c(T1 = 0.5, T2 = 0.1), theta = 1e4)
  found <- seeded_search(data, add_epoch(tree("H", c("A", "B")), ~T2), moves = "tree")
  expect_identical(found$features$share[found$features$feature == "a hybrid origin of H"], 1)
  expect_equal(found$log_likelihood, c(log_likelihood(data, data)), tolerance = 1e-4)
})

test_that("a search of filtered calls does not take the filter for a decline", {
  withr::local_seed(1)
  genotypes <- frequent(drawn_genotypes(6000, 10), 3)
  popmap <- stats::setNames(rep("A", 10), colnames(genotypes))
  history <- function(correct) {
    counts <- count_alleles(genotypes, popmap, correct = correct)
    find_history(counts, correct = correct)$candidates$history[1]
  }
  expect_identical(history(correct = TRUE), "constant")
  expect_match(history(correct = FALSE), "falls|declines")
})

test_that("a search gives the same result under a plan", {
  search <- \() seeded_search(noisy(exact_expansion()))[c("candidates", "sizes")]
  alone <- search()
  local_workers()
  expect_identical(search(), alone)
})

test_that("a rival is judged by the linkage that bears on it, as in a test", {
  # Shared SNPs, which tell of migration, are unlinked. Private ones come ten at a time.
  expected <- exact_divergence(2e4, replace(divergence, "m", 0.1))
  private <- row(expected$counts) == 1 | col(expected$counts) == 1
  data <- linked(expected, copies = 1 + 9 * private)
  fit <- seeded_fit(data, "split_mig")
  found <- seeded_search(data, fit, moves = "migration")
  expect_match(found$candidates$history[1], "north <-> south$")
  isolated <- found$candidates[!grepl("migration", found$candidates$code), ]
  adjusted <- test_migration(fit, robust = FALSE)$statistic[[1]]
  expect_ratio(isolated$paired_delta + found$selection$price, adjusted, 0.15)
  # With the mean inflation, the data would seem not to need migration.
  expect_lt(isolated$delta, 0)
  expect_false("no gene flow" %in% found$features$feature)
})

test_that("a search says nothing of what it never tried", {
  data <- noisy(exact_divergence())
  features <- seeded_search(data, moves = "sizes")$features$feature
  expect_true("a fall in the size of south" %in% features)
  expect_false("no gene flow" %in% features)
  expect_no_match(printed(seeded_search(data, time_limit = 0)), "Every good candidate")
})

test_that("a fit lends its settings to a search, unless they are given", {
  data <- linked(exact_divergence(), blocks = 40)
  bootstraps <- withr::with_seed(1, bootstrap_sfs(data, 30))
  data <- as_sfs(data$counts, data$populations, sequence_length = 1e7)
  fit <- seeded_fit(
    data, "split_mig",
    fixed = c(T = 0.2), bootstraps = bootstraps, mutation_rate = 1e-8, generation_time = 2
  )
  found <- withr::with_seed(1, find_history(data, fit, moves = "pulses", generation_time = 3))
  expect_identical(c(found$params[["T"]], found$misid), c(0.2, 0))
  expect_identical(c(found$mutation_rate, found$generation_time), c(1e-8, 3))
  expect_ratio(found$selection$inflation, 4, 0.5)
})
