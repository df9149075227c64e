test_that("tiny HKY and stepwise loci have the likelihood that trees from the prior give", {
  withr::local_seed(1)
  known <- recurrent_loci()
  for (case in known$cases) {
    ratios <- sampled_ratios(case$loci, exact_loci()$points, 6e4)
    expect_lt(max(abs(ratios$values - case$exact) / sqrt(ratios$errors^2 + known$error^2)), 4.5)
    expect_lt(max(ratios$errors), 0.08)
  }
})

test_that("a long HKY locus with few mutations has its exact infinite-sites likelihood", {
  withr::local_seed(2)
  exact <- exact_loci()
  case <- exact$cases[[2]]
  # Uneven frequencies, a rate and an inheritance scalar each change the sampler's unit of time.
  constant <- matrix(rep(1:4, c(5, 3, 1, 1) * 1e4), 5, 1e5, byrow = TRUE)
  bases <- cbind(1 + 2 * case$loci[[1]]$alleles, constant)
  case$loci[[1]][c("model", "states", "inheritance")] <- list("H", bases, 0.25)
  points <- exact$points / c(0.75, 0.75, 0.75, 1 / 3, 1 / 3, 3)
  ratios <- sampled_ratios(case$loci, points, 1e5, rates = 3)
  expect_lt(max(abs(ratios$values - case$exact) / ratios$errors), 4.5)
  expect_lt(max(ratios$errors), 0.08)
})

# The chance that k mutations, each up or down, leave two copies `apart` repeats apart, over all k.
stepwise_pair_likelihood <- function(apart, theta, m, t) {
  steps <- seq(apart, 60, 2)
  sum(pair_chances(60, theta, m, t)[steps + 1] * stats::dbinom((steps + apart) / 2, steps, 0.5))
}

test_that("a pair of microsatellites has its exact likelihood", {
  withr::local_seed(3)
  points <- cbind(c(1, 0, 2), c(2, 0.5, 1.5), c(0.6, 1, 4), c(3, 0, 3))
  for (apart in c(0, 5)) {
    exact <- log(apply(points, 2, function(x) stepwise_pair_likelihood(apart, x[1], x[2], x[3])))
    loci <- ima_loci(c(1, 1), "S", as.character(10 + c(0, apart)))
    ratios <- sampled_ratios(loci, points[c(1, 1, 1, 2, 2, 3), ], 1e5)
    expect_lt(max(abs(ratios$values - exact[-1] + exact[1]) / ratios$errors), 4.5)
    expect_lt(max(ratios$errors), 0.04)
  }
})

test_that("simulated pairs differ as their models say", {
  withr::local_seed(4)
  params <- c(theta = 1e-6, m = 0, t = 3)
  steps <- vapply(simulate_loci(1500, c(1, 1), params, mutation_models = "S"), function(locus) {
    diff(locus$states[, 1])
  }, 1)
  expect_equal(mean(steps^2), 6, tolerance = 0.12)
  expect_equal(mean(abs(steps) <= 1), sum(besselI(6, c(0, 1, 1), TRUE)), tolerance = 0.1)

  frequencies <- c(0.4, 0.3, 0.1, 0.2)
  locus <- simulate_loci(1, c(1, 1), params, 1500, 1, "H", 1e4, 8, frequencies)[[1]]
  rates <- outer(1:4, 1:4, function(i, j) frequencies[j] * ifelse(abs(i - j) == 2, 8, i != j))
  generator <- eigen((rates - diag(rowSums(rates))) / sum(frequencies * rates))
  chances <- with(generator, vectors %*% diag(exp(0.9 * values)) %*% solve(vectors))
  counts <- table(locus$states[1, ], locus$states[2, ])
  expect_gt(stats::chisq.test(c(counts), p = c(frequencies * chances))$p.value, 0.001)
})

test_that("the three models share one fit, its tests and its summaries", {
  withr::local_seed(5)
  loci <- simulate_loci(3, c(3, 3), c(theta = 3, m = 0, t = 3), 1, 1, c("I", "H", "S"), 40)
  fit <- fit_im(loci, "reduced", control = im_control(1, 50, 2e4))
  expect_true(glance(fit)$converged)
  expect_output(print(fit), "3 loci")
  expect_length(test_migration(fit, replicates = 1)$replicates, 1)
  expect_equal(as_sfs(loci), as_sfs(loci[1:2]))
  expect_refusal(as_sfs(loci[3]), "every locus is stepwise")
  fit$loci[[3]]$states[1] <- 99L
  expect_refusal(test_migration(fit), "genealogies do not match")
})

test_that("Phi_ST at a microsatellite rests on the variance in repeats", {
  repeats <- c(10, 11, 13, 14, 17)
  squares <- stats::anova(stats::lm(repeats ~ c(1, 1, 1, 2, 2)))[["Mean Sq"]]
  between <- (squares[1] - squares[2]) / (5 - 13 / 5)
  expect_equal(phi_st(ima_loci(c(3, 2), "S", paste(repeats))), between / (between + squares[2]))
})

test_that("the names of gene copies have no part in an HKY locus's patterns", {
  locus <- recurrent_loci()$cases$hky$loci[[1]]
  expected <- locus_characters(locus)
  rownames(locus$states)[1] <- "collapse"
  expect_identical(locus_characters(locus), expected)
})

test_that("bad states and settings are refused", {
  expect_refusal(fit_im(ima_loci(c(1, 1), "S", c("10", "200"))), "span over 150")
  params <- c(theta = 1, m = 0, t = 1)
  expect_refusal(simulate_loci(2, c(2, 2), params, mutation_models = "J"), "mutation_models")
  expect_refusal(simulate_loci(2, c(2, 2), params, base_frequencies = 1:4), "sum to 1")
  for (case in recurrent_loci()$cases) {
    good <- first_genealogy(case$loci[[1]], 1, 0.5, 1)
    expect_true(cpp_is_genealogy(good))
    states <- good$characters$states
    edits <- list(
      list(states = states[-1]), list(states = states - 1L), list(states = states + 251L),
      list(weights = 0L * good$characters$weights), list(shape = NaN), list(frequencies = 1)
    )
    for (edit in edits) {
      expect_false(cpp_is_genealogy(utils::modifyList(good, list(characters = edit))))
    }
    case$loci[[1]]$states[1] <- 0.5
    expect_refusal(phi_st(case$loci), "Its states")
  }
})
