test_that("nodes fall on zero and on both ends of the solver's range", {
  grid <- new_gamma_grid(500, 2)
  expect_equal(range(grid_width * sinh(grid$nodes[grid$solved] * grid_step)), c(-1e4, 500),
    tolerance = 1e-6
  )
  expect_true(0 %in% thin_gamma_grid(c(grid, list(spectra = rbind(grid$nodes))))$spectra)
})

test_that("weights reproduce polynomials, at the ends and on nodes too", {
  grid <- new_gamma_grid(500, 1)
  gamma <- c(-1e8, -1e4, -3.3, -1e-7, 0, 0.2, 480, 500)
  curve <- \(position) (position / 20)^9 - position
  expect_equal(drop(curve(grid$nodes) %*% node_weights(grid, gamma)), curve(grid_position(gamma)))
})

test_that("spectra beyond the solver's range follow Wright's formula", {
  wright <- function(strength, h, copies, n) {
    # Under strong selection the density of a rare allele is exp(-4 h S x - 2 (1 - 2 h) S x^2) / x.
    density <- function(u) {
      exponent <- -4 * h * strength * exp(u) - 2 * (1 - 2 * h) * strength * exp(2 * u)
      stats::dbinom(copies, n, exp(u)) * exp(exponent)
    }
    stats::integrate(density, -40, -2, rel.tol = 1e-9, abs.tol = 0, subdivisions = 1000L)$value
  }
  grid <- new_gamma_grid(0, 1)
  strength <- -grid_width * sinh(grid$nodes * grid_step)
  strong <- which(strength > 5e3)
  for (case in list(c(h = 0.5, n = 20), c(h = 0.5, n = 5000), c(h = 1, n = 20), c(h = 0, n = 20))) {
    n <- case[["n"]]
    exact <- outer(1:2, strength[strong], Vectorize(\(i, x) wright(x, case[["h"]], i, n)))
    solved <- rbind(0, exact[, grid$solved[strong]], matrix(0, n - 2, sum(grid$solved[strong])))
    completed <- complete_spectra(grid, solved, as.integer(n + 1), case[["h"]])
    expect_lt(max(abs(completed[2:3, ] / exact - 1)), if (case[["h"]] > 0) 2e-3 else 0.04)
  }
})
