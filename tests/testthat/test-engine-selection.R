test_that("the equilibrium is Wright's over the whole range of gamma and h", {
  for (gamma in c(-1e4, -300, -10, -0.01, 5, 500)) {
    for (h in c(0, 0.2, 0.5, 1)) {
      computed <- expected_sfs("constant", 12, gamma = gamma, h = h)
      expect_lt(contract_error(computed, wright_sfs(12, gamma, h)), 1e-5)
      expect_gt(min(as.array(computed), na.rm = TRUE), 0)
    }
  }
})

test_that("a new size reaches its own equilibrium", {
  for (gamma in c(-2000, -8, 30)) {
    for (h in c(0.1, 0.5)) {
      computed <- expected_sfs("two_epoch", 12, c(nu = 0.25, T = 8), gamma = gamma, h = h)
      expect_lt(contract_error(computed, 0.25 * wright_sfs(12, 0.25 * gamma, h)), 1e-4)
    }
  }
})

diverged <- function(migration) {
  demography("A") |>
    add_split("A", c("A", "B")) |>
    add_epoch(0.1, list(A = exponential(0.3, 2), B = 0.7), migration)
}

test_that("the steppers for one population and for several agree, in both bases", {
  alone <- add_epoch(demography("A"), 0.1, exponential(0.3, 2))
  for (case in list(c(-4, 0.1), c(6, 0.9), c(-60, 0.5), c(-3000, 0.3))) {
    sfs <- \(model, copies) expected_sfs(model, copies, gamma = case[1L], h = case[2L])
    joined <- sfs(diverged(1e-12), c(8, 6))
    expect_lt(contract_error(joined, sfs(diverged(0), c(8, 6))), 2e-4)
    expect_lt(contract_error(marginalize_sfs(joined, "A"), sfs(alone, 8)), 2e-4)
  }
})

test_that("selection with migration matches the naive twin, in both bases", {
  flows <- list("B -> A" = 2, "A -> B" = 0.4)
  cases <- list(
    list(gamma = c(-3, -3), h = c(0.5, 0.5), degree = 24L, basis = 0),
    list(gamma = c(2, -4), h = c(0.8, 0.3), degree = 48L, basis = 0),
    list(gamma = c(-60, -45), h = c(0.5, 0.45), degree = 24L, basis = 1)
  )
  for (case in cases) {
    state <- naive_branch(naive_selected_start(case$degree, case$gamma[1L], case$h[1L]), 1) |>
      naive_epoch(0.1, \(t) c(0.3 * (2 / 0.3)^t, 0.7), rbind(c(0, 2), c(0.4, 0)), 400L,
        gamma = case$gamma, h = case$h
      )
    solver <- new_solver(diverged(flows), c(4, 3), gamma = case$gamma, h = case$h)
    computed <- solve_spectra(solver, numeric(), 1e-6, plan = "first")
    expect_lt(contract_error(computed, naive_sfs(state, c(4, 3))), 1e-6)
    expect_identical(rev(attr(computed, "plan"))[6L], case$basis)
  }
})

test_that("powers and the Legendre basis agree under migration", {
  # A sample this large rules powers out, and projects to the small one.
  large <- expected_sfs(diverged(2), c(90, 6), gamma = -40)
  small <- expected_sfs(diverged(2), c(6, 6), gamma = -40)
  expect_lt(contract_error(small, project_sfs(large, c(6, 6))), 2e-4)
})

test_that("strong selection converges wherever sizes change", {
  for (gamma in -10^seq(0.5, 4, by = 0.5)) {
    for (h in c(0, 0.05, 0.5)) {
      for (duration in c(0.001, 0.2)) {
        sfs <- \(...) expected_sfs("growth", 20, c(nu = 3, T = duration), gamma = gamma, h = h, ...)
        expect_lt(contract_error(sfs(), sfs(tolerance = 1e-6)), 1e-4)
      }
    }
  }
})

test_that("each population can have its own gamma and h", {
  sfs <- expected_sfs(diverged(0), c(8, 6), gamma = c(A = -5, B = 0), h = list(A = 0.2, B = 0.5))
  alone <- add_epoch(demography("A"), 0.1, exponential(0.3, 2))
  selected <- expected_sfs(alone, 8, gamma = -5, h = 0.2)
  expect_lt(contract_error(marginalize_sfs(sfs, "A"), selected), 2e-4)
  # B drifts neutrally from the selected equilibrium, whose moments Wright's formula gives.
  step_down <- \(k) if (k == 0) 0 else wright_sfs(k + 1L, -5, 0.2)[k + 1L] / (k + 1)
  start <- naive_state(1L, 6L, step_down)
  start$moments[-1L] <- rev(cumsum(rev(start$moments[-1L])))
  relaxed <- naive_sfs(naive_epoch(start, 0.1, \(t) 0.7), 6)
  expect_lt(contract_error(marginalize_sfs(sfs, "B"), relaxed), 2e-4)

  expect_error(expected_sfs(diverged(0), c(4, 4), gamma = c(A = -5)), "no value for \"B\"")
  expect_error(expected_sfs(diverged(0), c(4, 4), gamma = c(A = 1, C = 1)), "lacks")
  expect_error(expected_sfs(diverged(0), c(4, 4), h = NA), class = "demefit_error_argument")
})

test_that("an unnamed ancestor takes its first descendant's value", {
  values <- c(nu1 = 1, nu2 = 2, T = 0.2)
  sfs <- expected_sfs("split_no_mig", c(A = 6, B = 4), values, gamma = c(-3, 2))
  expect_lt(contract_error(marginalize_sfs(sfs, "A"), wright_sfs(6, -3, 0.5)), 1e-4)
})

test_that("formulas bring parameters with their roles", {
  solver <- new_solver(builtin_model("two_epoch"), 6, gamma = ~ g / nu, h = ~h)
  expect_identical(solver$parameters$role, c("size", "time", "selection", "dominance"))
  sfs <- expected_sfs("two_epoch", 6, c(nu = 2, T = 1, g = -6, h = 0), gamma = ~ g / nu, h = ~h)
  expect_identical(sfs, expected_sfs("two_epoch", 6, c(nu = 2, T = 1), gamma = -3, h = 0))
})
