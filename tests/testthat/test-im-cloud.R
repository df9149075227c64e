# The first of `runs` fits that is not left to chains. A hard case is refused by chance at times.
fit_by_cloud <- function(..., runs = 1) {
  local_replaced("sample_posterior", function(...) rlang::abort(class = "left_to_chains"))
  for (run in seq_len(runs)) {
    fit <- tryCatch(fit_im(...), left_to_chains = function(cause) NULL)
    if (!is.null(fit)) break
  }
  fit %||% stop("No cloud fitted.")
}

test_that("many loci give the exact posterior, maximum and statistic from one set of samples", {
  withr::local_seed(1)
  pairs <- many_pairs(60)
  upper <- c(theta = 5, m = 1, t = 8)
  fit <- fit_by_cloud(pairs$loci, "reduced", upper, "equal", im_control(0.5, 300))
  # By the midpoint rule on many_pairs_likelihood(), with steps of 0.3, 0.025 and 0.5.
  exact <- list(mean = c(1.592, 0.1475, 3.002), sd = c(0.408, 0.0925, 0.721))
  table <- tidy(fit)
  expect_lt(max(abs(table$posterior_mean - exact$mean) / table$mc_error), 4)
  expect_lt(max(table$mc_error / exact$sd), 0.07)
  expect_lt(max(abs(table$std.error / exact$sd - 1)), 0.1)
  highest <- function(start, point) {
    -stats::optim(log(start), function(x) -many_pairs_likelihood(pairs, point(exp(x))))$value
  }
  top <- highest(c(1.5, 0.1, 3), identity)
  expect_gt(many_pairs_likelihood(pairs, coef(fit)), top - 0.05)
  statistic <- 2 * (top - highest(c(1.5, 1), function(x) c(x[1], 0, x[2])))
  expect_lt(abs(fit$joint$statistic - statistic), 4 * fit$joint$mc_error)
})

test_that("a cloud that stops short in t is drawn again before it is left to chains", {
  withr::local_seed(1)
  original <- find_cloud
  local_replaced("find_cloud", function(...) {
    cloud <- original(...)
    kept <- cloud$sample$points[6, ] < 3.8
    cloud$sample <- lapply(cloud$sample, function(x) if (is.matrix(x)) x[, kept] else x[kept])
    cloud
  })
  upper <- c(theta = 5, m = 1, t = 8)
  fit <- fit_by_cloud(many_pairs(60)$loci, "reduced", upper, "equal", im_control(1, 200), runs = 4)
  table <- tidy(fit)
  expect_lt(abs(table$posterior_mean[3] - 3.002) / table$mc_error[3], 4)
  expect_equal(table$std.error[3], 0.721, tolerance = 0.15)
})

test_that("a cloud gives the loci's varying rates", {
  withr::local_seed(2)
  rates <- exp(seq(-1, 1, length.out = 20))
  loci <- simulate_loci(20, c(2, 2), c(theta = 6, m = 0, t = 8), rates)
  fit <- fit_by_cloud(loci, "reduced", control = im_control(3, 50), runs = 2)
  expect_gt(glance(fit)$effective_size, 50)
  expect_equal(prod(fit$posterior$rates), 1)
  expect_gt(stats::cor(log(fit$posterior$rates), log(rates)), 0.7)
})

test_that("a cloud follows a curved ridge out to a low plateau, and so is refused", {
  withr::local_seed(3)
  problem <- list(terms = im_kinds, upper = c(5, 5, 5, 2, 2, 10))
  height <- function(t) exp(-(t - 1)^2 / 0.02) + 0.005 * (t > 1)
  likelihood <- function(x) {
    log(height(x[6, ])) - (x[1, ] - 2 + 1 / (1 + x[6, ]))^2 / 0.02 - (x[4, ] - 0.5)^2 / 0.005
  }
  roots <- matrix(stats::rnorm(1200, c(1.5, 0.5, 1), 0.03), 3)^(1 / 3)
  sample <- adapt_sample(problem, list(roots = roots, weights = rep(1 / 400, 400)), likelihood)
  sample <- draw_cloud(problem, fit_cloud(sample), 8000)
  sample <- weigh_sample(sample, likelihood(sample$points))
  expect_true(cloud_fits(problem, sample, 0.15))
  expect_false(is_compact(sample))
  plateau <- 0.005 * 8 / (0.005 * 9 + sqrt(0.02 * pi))
  expect_equal(sum(sample$weights[sample$points[6, ] > 2]), plateau, tolerance = 0.2)
})

test_that("a cloud is refused if the posterior is far off, or goes on past its edge", {
  withr::local_seed(4)
  problem <- list(terms = im_kinds, upper = rep(100, 6))
  normal <- list(roots = matrix(stats::rnorm(3e3, 2, 0.1), 3), weights = rep(1e-3, 1e3))
  sample <- draw_cloud(problem, fit_cloud(normal), 4000)
  fits <- function(density) cloud_fits(problem, weigh_sample(sample, log(density)), 0.15)
  bell <- function(rows, centre = 2) exp(-colSums((sample$roots[rows, ] - centre)^2) / 0.02)
  expect_true(fits(bell(1:3)))
  expect_false(fits(bell(1:3, 2.2)))
  expect_false(fits(bell(1:3) + 0.01 * bell(1:2) * (sample$roots[3, ] > 2)))
})

test_that("chains take over from a cloud that does not fit, after one round of it", {
  withr::local_seed(5)
  rounds <- 0
  original <- cloud_anchors
  local_replaced("cloud_anchors", function(...) {
    rounds <<- rounds + 1
    original(...)
  })
  local_replaced("weigh_sample", function(sample, values) {
    replace(sample, "weights", list(as_weights(-seq_along(values) / 10)))
  })
  control <- im_control(3, 10, 5000)
  fit <- suppressWarnings(fit_im(pair_loci(rep(1:4, 5)), "reduced", NULL, "equal", control))
  expect_identical(fit$posterior$diagnostics, diagnose_draws(as.array(fit)))
  expect_identical(rounds, 1)
})

test_that("loci that allow an old split with any ancestral size are left to chains", {
  withr::local_seed(40)
  local_replaced("sample_posterior", function(...) stop("No cloud fitted."))
  loci <- simulate_loci(40, c(3, 3), c(theta = 3, m = 0, t = 1))
  expect_error(fit_im(loci, "full", NULL, "equal", im_control(1, 100)), "No cloud fitted")
})
