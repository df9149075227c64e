even_sites <- function(contigs, length, snps) {
  position <- rep(round(seq(1, length, length.out = snps)), contigs)
  list(contig = rep(seq_len(contigs), each = snps), position = position, morgans = position * 1e-8)
}

test_that("default bins suit chromosomes, one region and short loci", {
  expect_equal(range(default_bins(even_sites(10, 5e7, 1000))), c(5e-4, 0.05))
  expect_equal(range(default_bins(even_sites(40, 2e8, 1000))), c(2e-3, 0.05))
  expect_equal(default_bins(even_sites(1, 1e6, 20000)), c(outer(c(1, 2, 5), 10^(-6:-5)), 1e-4))
  expect_equal(range(default_bins(even_sites(5000, 90, 4))), c(2e-7, 1e-6))
  expect_identical(join_sparse_bins(1:8, c(0, 600, 600, 0, 5000, 10, 0)), c(2L, 4L, 7L))
})

test_that("nodes give the mean of a decay curve over each bin's pairs", {
  withr::local_seed(1)
  genotypes <- linked_genotypes(700, 5)
  genotypes[, 1] <- 1
  position <- sample(1e5, 700)
  bins <- c(0, 1e-5, 2e-5, 9e-4)
  nodes <- matrix_ld(genotypes, position, bins = bins)$nodes
  distances <- dist(position) * 1e-8
  curve <- \(r) 1 / (2 + 1e6 * r)
  exact <- tapply(curve(distances), findInterval(distances + 1e-13, bins), mean)[1:3]
  means <- rowsum(nodes$weight * curve(nodes$distance), nodes$bin)
  expect_lt(max(abs(c(means) / exact - 1)), 1e-3)
})

test_that("blocks are a spectrum's, unless they would be too short", {
  counts <- example_counts()
  cuts <- \(x) block_places(x$blocks)
  spectrum <- \(...) as_sfs(counts, sample_sizes = c(8, 8), ...)
  expect_true(same_cuts(cuts(example_ld()), cuts(spectrum())))
  few <- spectrum(blocks = 7)
  ld <- example_ld(blocks = few)
  expect_true(same_cuts(cuts(ld), cuts(few)))
  expect_identical(independent_blocks(list(ld$blocks, few$blocks))$count, 7L)

  withr::local_seed(2)
  genotypes <- linked_genotypes(2000, 5)
  measure <- \(longest, ...) matrix_ld(genotypes, bins = c(0.99, 1) * longest, ...)
  expect_identical(ncol(measure(1e-5 + 1e-9)$blocks), 10L)
  long <- measure(6e-5 + 1e-9)
  expect_identical(list(ncol(long$blocks), long$short_blocks), list(5L, FALSE))
  expect_output(print(measure(6e-5 + 1e-9, blocks = 20)), "blocks are short")
})
