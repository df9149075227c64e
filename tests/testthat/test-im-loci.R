test_that("loci can be subset, joined and printed", {
  loci <- pair_loci(1:12)
  expect_identical(as.data.frame(loci[c("locus3", "locus1")])$variable_sites, c(3L, 1L))
  expect_named(c(loci[1], loci[1]), c("locus1", "locus1_1"))
  expect_output(print(loci), "12 loci from north and south, with 78 variable sites.*and 2 more")
  expect_output(print(loci[1]), "1 locus .* 1 variable site\n")
  expect_error(loci[13], "no such locus")
  expect_error(c(loci, simulate_loci(1, c(1, 1), c(theta = 1, m = 0, t = 1))), "same two")
  loci[[3]]$model <- "HKY"
  expect_error(phi_st(loci), "Its model")
  loci[[2]]$alleles[1] <- 2
  expect_error(phi_st(loci), "Element 2")
})
