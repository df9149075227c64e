test_that("a function is a model, whether it returns a spectrum or plain numbers", {
  plain <- function(params, sample_sizes) c(NA, params[["a"]] / seq_len(sample_sizes - 1), Inf)
  sfs <- expected_sfs(plain, 4, c(a = 2), theta = 3)
  expect_equal(as.vector(as.array(sfs)), c(NA, 6, 3, 2, NA))

  values <- c(nu1 = 2, nu2 = 0.5, T = 0.2)
  own_order <- \(params, sample_sizes) expected_sfs("split_no_mig", c(A = 4, B = 4), params)
  sfs <- expected_sfs(own_order, c(B = 4, A = 4), values)
  expect_identical(sfs$counts, t(own_order(values)$counts))
})

test_that("values at which a function's history is impossible are a hole, not an error", {
  solver <- new_solver(\(params, sample_sizes) expected_sfs("two_epoch", sample_sizes, params), 3)
  spectra <- solve_spectra(solver, rbind(nu = c(1, -1), T = 1))
  expect_equal(spectra[, 1L], c(0, 1, 0.5, 0))
  expect_match(attr(spectra, "problems")[2L], "size -1")
})

test_that("a function that returns something else is refused", {
  expect_error(expected_sfs(\(...) 1:3, 4), "5 cells")
  expect_error(expected_sfs(\(...) c(0, 1, -1, 1, 0), 4), "negative")
  expect_error(expected_sfs(\(...) fold_sfs(expected_sfs("constant", 4)), 4), "unfolded")
  expect_error(expected_sfs(\(...) 1:5, 4, gamma = -1), "cannot reach")
})
