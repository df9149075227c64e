# The spectrum of populations that split at once and then exchange migrants, from the structured
# coalescent in powers of the frequencies. `rates[i, j]` is into i from j.
coalescent_sfs <- function(copies, sizes, rates, time) {
  count <- length(copies)
  states <- as.matrix(expand.grid(rep(list(0:sum(copies)), count)))
  states <- states[rowSums(states) <= sum(copies), ]
  place <- function(k) match(k %*% 100^(seq_len(count) - 1), states %*% 100^(seq_len(count) - 1))
  # Row 1 is the constant, which brings new mutations.
  change <- matrix(0, nrow(states), nrow(states))
  unit <- diag(count)
  for (s in seq_len(nrow(states))[-1L]) {
    k <- states[s, ]
    for (i in which(k > 0)) {
      to <- c(place(t(k - unit[i, ])), place(t(k - unit[i, ] + unit)))
      rate <- c(choose(k[i], 2) / sizes[i], k[i] * rates[i, ])
      change[s, to] <- change[s, to] + rate
      change[s, s] <- change[s, s] - sum(rate)
    }
    if (sum(k) == 1) change[s, 1L] <- 1 / 2
  }
  change <- change * time / 2^30
  for (i in 1:30) change <- 2 * change + change %*% change
  start <- c(1, 1 / rowSums(states)[-1L])
  moments <- c(0, (start + change %*% start)[-1L])
  weights <- lapply(copies, function(n) {
    outer(0:n, 0:n, \(j, k) (-1)^(k - j) * choose(n, k) * choose(k, j))
  })
  box <- as.matrix(expand.grid(lapply(copies, \(n) 0:n)))
  Reduce(\(a, b) b %x% a, weights) %*% moments[place(box)]
}

split_at_once <- function(sizes, rates, time) {
  names <- LETTERS[seq_along(sizes)]
  arrows <- outer(names, names, \(into, from) paste(from, "->", into))[rates > 0]
  migration <- stats::setNames(as.list(rates[rates > 0]), arrows)
  add_split(demography("A"), "A", names) |>
    add_epoch(time, stats::setNames(as.list(sizes), names), migration)
}

test_that("stiff, one-way and circular migration agree with the structured coalescent", {
  ring <- diag(3)[c(2, 3, 1), ]
  chain <- ring * c(1, 1, 0)
  flows <- list(0.3 * ring, 40 * ring, 50 * chain, 30 * (chain + t(chain)), 9 * ring + t(ring))
  for (rates in flows) {
    for (sizes in list(c(1, 2, 0.5), c(100, 0.01, 30))) {
      computed <- expected_sfs(split_at_once(sizes, rates, 2), c(2, 2, 3))
      expect_lt(contract_error(computed, coalescent_sfs(c(2, 2, 3), sizes, rates, 2)), 1e-4)
    }
  }
})

test_that("groups that share one series agree with the structured coalescent", {
  rates <- matrix(0, 5L, 5L)
  rates[cbind(c(1, 2, 4), c(2, 1, 3))] <- c(1, 3, 2)
  sizes <- c(1, 0.5, 2, 3, 0.7)
  computed <- expected_sfs(split_at_once(sizes, rates, 0.3), rep(1, 5L))
  expect_lt(contract_error(computed, coalescent_sfs(rep(1, 5L), sizes, rates, 0.3)), 1e-6)
})

test_that("a large sample with much gene flow projects to a small one", {
  rates <- rbind(c(0, 12, 1), c(4, 0, 20), c(3, 6, 0))
  sizes <- c(2, 1, 0.7)
  large <- project_sfs(expected_sfs(split_at_once(sizes, rates, 1), c(14, 14, 14)), c(2, 2, 3))
  expect_lt(contract_error(large, coalescent_sfs(c(2, 2, 3), sizes, rates, 1)), 1e-5)
})

test_that("a loose tolerance is met where stability sets the steps", {
  withr::local_seed(1L)
  for (i in 1:40) {
    rates <- diag(3)[c(2, 3, 1), ] * c(1, 1, i %% 2L) * stats::runif(1L, 5, 15)
    model <- split_at_once(exp(stats::runif(3L, -4, 1)), rates, stats::runif(1L, 0.05, 0.6))
    loose <- expected_sfs(model, c(9, 9, 8), tolerance = 0.01)
    expect_lt(contract_error(loose, expected_sfs(model, c(9, 9, 8))), 0.01)
  }
})

test_that("columns that share a pass are what they are alone", {
  model <- demography("A") |>
    add_epoch(~early, ~old) |>
    add_split("A", c("A", "B", "C")) |>
    add_epoch(~middle, list(B = exponential(0.5, ~nu)), migration = list("A -> B" = ~pair)) |>
    add_pulse("B", "C", ~share) |>
    add_epoch(~steady, migration = ~m) |>
    add_epoch(~late, list(C = exponential(~start, 2)), migration = ~m)
  values <- c(
    early = 0.1, old = 2, middle = 0.1, nu = 2, pair = 1, share = 0.2, steady = 0.1, m = 1,
    late = 0.05, start = 0.3, strength = 1
  )
  points <- cbind(values, values * (1 + diag(0.1, length(values))), values * 1.15)
  cases <- list(
    new_solver(model, c(3, 3, 3)),
    new_solver(model, c(A = 2, B = 1, C = 2, C = 1), c(0, 0, 0, 0.4 / 3)),
    new_solver(model, c(1, 1, 1), gamma = ~ -strength),
    new_solver(model, c(2, 2, 2), gamma = ~ -400 * strength)
  )
  for (solver in cases) {
    together <- solve_spectra(solver, points, plan = "first")
    for (j in c(2L, 6L, 9L, 13L)) {
      expect_lt(contract_error(together[, j], solve_spectra(solver, points[, j], 1e-5)), 2e-4)
    }
    near <- cbind(values, values * (1 + diag(1e-3, length(values))))
    plan <- attr(together, "plan")
    alone <- apply(near, 2L, solve_spectra, solver = solver, plan = plan)
    expect_equal(c(solve_spectra(solver, near, plan = plan)), c(alone), tolerance = 1e-11)
  }
})

# A sends migrants to B and gets none, so it stays at Wright's equilibrium.
one_way <- function(time) split_at_once(c(1, 0.5), rbind(c(0, 0), c(2, 0)), time)

test_that("strongly selected recessive alleles are solved under migration", {
  for (case in list(c(-10000, 0.05), c(-1000, 0.05), c(-100, 0.1))) {
    sfs <- expected_sfs(one_way(0.4), c(10, 10), gamma = case[1L], h = case[2L])
    wright <- wright_sfs(10, case[1L], case[2L])
    expect_lt(contract_error(marginalize_sfs(sfs, "A"), wright), 1e-4)
  }
})

test_that("an epoch that settles early ends where its steps would have", {
  sfs <- expected_sfs(one_way(3), c(6, 6), gamma = 40)
  expect_lt(contract_error(marginalize_sfs(sfs, "A"), wright_sfs(6, 40, 0.5)), 1e-5)
  # A size that changes at all is stepped to the end.
  drifting <- add_split(demography("A"), "A", c("A", "B")) |>
    add_epoch(3, list(B = exponential(0.5 + 1e-9, 0.5)), list("A -> B" = 2))
  expect_lt(contract_error(sfs, expected_sfs(drifting, c(6, 6), gamma = 40)), 1e-5)
})
