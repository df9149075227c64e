test_that("the gradient and both informations agree with plain differences", {
  data <- noisy(exact_divergence())
  objective <- open_fit(plain_fit(data, "split_mig", misid = TRUE, starts = 1))$objective
  objective$values[] <- c(1.8, 0.6, 0.25, 0.8, 0.02, 2900)
  score <- linearize(objective, 1e-7, observed = TRUE)
  means <- function(z) {
    values <- setNames(to_natural(score$space, z), objective$free)
    spectrum <- expected_sfs("split_mig", dim(data) - 1, values[1:4], values[[6]], tolerance = 1e-8)
    misidentify_sfs(spectrum, values[[5]])
  }
  value <- \(z) log_likelihood(data, means(z))
  moves <- asplit(diag(1e-3, 6), 2)
  slopes <- sapply(
    moves, \(move) log(as.double(means(score$z + move)) / as.double(means(score$z - move))) / 2e-3
  )
  slopes <- slopes[fitted_cells(data), ]
  expect_equal(
    score$gradient, sapply(moves, \(h) (value(score$z + h) - value(score$z - h)) / 2e-3),
    tolerance = 1e-5
  )
  expect_equal(score$information, crossprod(slopes, score$means * slopes), tolerance = 1e-5)
  expect_equal(score$curvature, -optimHess(score$z, value), tolerance = 1e-3)
})

test_that("with theta at its best, the information is the Schur complement", {
  fit <- plain_fit(noisy(exact_divergence()), "split_mig", starts = 1)
  objective <- open_fit(fit)$objective
  whole <- linearize(objective, 1e-6)
  score <- score_at(objective, search_space(objective), whole$z[1:4], 1e-6)
  expect_equal(score$information, solve(solve(whole$information)[1:4, 1:4]), tolerance = 1e-4)
})

test_that("second derivatives that are made in parts join up in order", {
  x <- 1:30 / 30
  wave <- \(params, sample_sizes) c(0, exp(sin(outer(x, 1:13) %*% params)), 0)
  start <- setNames(1:13 / 100, letters[1:13])
  data <- as_sfs(100 * wave(start))
  objective <- open_fit(plain_fit(data, wave, start, starts = 1))$objective
  score <- linearize(objective, 1e-6, bends = TRUE)
  move <- withr::with_seed(1, rnorm(14, sd = 0.003))
  slopes <- \(z) score_at(objective, score$space, z, 1e-6)$slopes
  change <- (slopes(score$z + move) - slopes(score$z - move)) / 2
  pair <- outer(1:14, 1:14, \(i, j) choose(pmax(i, j), 2) + pmin(i, j))
  predicted <- apply(pair, 2, \(columns) score$bends[, columns] %*% move)
  expect_lt(max(abs(predicted - change)), 0.01 * max(abs(change)))
})
