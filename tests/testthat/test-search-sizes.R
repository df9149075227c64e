test_that("one population's sizes hold the truth, in individuals and years", {
  # N_ref is 10,000, so the population tripled 4,000 generations ago.
  data <- as_sfs(noisy(exact_expansion(2e4)), sequence_length = 5e7)
  found <- seeded_search(data, mutation_rate = 1e-8, generation_time = 2)
  sizes <- found$sizes
  true <- ifelse(sizes$time < 8000, 3e4, 1e4)
  expect_gt(mean(sizes$lower <= true & true <= sizes$upper), 0.9)
  expect_lt(median(abs(log(sizes$size / true))), 0.1)
  # The first coalescence of 20 copies, and the last.
  expect_ratio(range(sizes$time), 4e4 * c(3 / 190, 0.2 + 1.9 - 0.2 / 3), 0.2)

  plot <- autoplot(found, "sizes")
  expect_equal(plot$data, sizes)
  expect_identical(ggplot2::ggplot_build(plot)$plot$labels$x, "Years ago")
  expect_true(all(autoplot(found, "sizes", level = 0.5)$data$upper <= sizes$upper))
  expect_error(autoplot(found, "sizes", level = 2), class = "demefit_error_argument")
})

test_that("no size is given for times before a near-total bottleneck", {
  model <- demography("A") |>
    add_epoch(0.02, 0.002) |>
    add_epoch(0.3, 1)
  fit <- list(data = exact_expansion(), model = model, values = c(theta = 1), theta = 1)
  expect_ratio(max(informed_times(fit)), 0.3 + 1.6 * 0.002, 0.01)
})

test_that("bands hold a zigzag that is too intricate for the search to report", {
  model <- Reduce(function(model, i) {
    add_epoch(model, 0.75 / 4^(i - 1), exponential(to = if (i %% 2 == 1) 5 else 0.5))
  }, 1:4, demography("A"))
  data <- as_sfs(noisy(expected_sfs(model, 60, theta = 2e4)), sequence_length = 5e7)
  sizes <- seeded_search(data, mutation_rate = 1e-8)$sizes
  true <- 1e4 * c(model_sizes(model, matrix(0, 0, 1), rep("A", 100), cbind(sizes$time / 2e4)))
  expect_gt(mean(sizes$lower <= true & true <= sizes$upper), 0.85)
  expect_lt(max(sizes$upper / sizes$lower), 1000)
})

test_that("no size is given for times after an ancient sample", {
  fit <- list(data = exact_expansion(), model = demography("A"), values = c(theta = 1))
  fit$arguments$sample_times <- 0.1
  expect_ratio(range(informed_times(fit)), 0.1 + c(1 / 190, 1.9), 0.01)
})

test_that("a lineage with an ancient sample has sizes too", {
  model <- demography("A") |>
    add_sample("A", "old") |>
    add_epoch(~T1, ~nu)
  data <- expected_sfs(model, c(A = 6, old = 4), c(T1 = 0.1, nu = 0.5), theta = 1e4)
  sizes <- seeded_search(data, model)$sizes
  expect_ratio(sizes$size[c(1, 100)], c(0.5, 1), 0.2)
})
