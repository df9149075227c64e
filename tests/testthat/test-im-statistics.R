test_that("Phi_ST is the AMOVA of joined sequences", {
  loci <- withr::with_seed(1, simulate_loci(3, c(5, 3), c(theta = 3, m = 0.2, t = 1)))
  squares <- as.matrix(stats::dist(do.call(cbind, lapply(loci, `[[`, "alleles")), "manhattan"))
  within <- sum(squares[1:5, 1:5]) / 10 + sum(squares[6:8, 6:8]) / 6
  between <- (sum(squares) / 16 - within - within / 6) / (8 - 34 / 8)
  expect_equal(phi_st(loci), between / (between + within / 6))
  expect_equal(phi_st(loci_of(c(2, 2), "1100", NULL), TRUE), c(locus1 = 1, locus2 = NA))
})

test_that("spectra of loci are folded unless polarised, and project to common sizes", {
  loci <- c(loci_of(c(2, 2), c("1000", "1101")), loci_of(c(4, 2), "110000"))
  folded <- as_sfs(loci)
  expect_true(folded$folded)
  expect_error(as_sfs(loci, folded = FALSE), "must be folded")
  for (i in 1:2) loci[[i]]$polarized <- TRUE
  x <- as_sfs(loci)
  expect_equal(c(x[2, 1], x[3, 1], x[3, 2]), c(1 + 4 / 6, 1 / 6, 1))
  expect_equal(as.array(folded), as.array(fold_sfs(x)))
  expect_equal(as_sfs(loci, sample_sizes = c(south = 2, north = 4))[1, 3], 1)
  expect_equal(as_sfs(loci, "south")[2], 1)
})
