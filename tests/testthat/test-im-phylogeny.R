test_that("a phylogeny exists just when no two sites show four gametes", {
  withr::local_seed(1)
  for (i in 1:40) {
    alleles <- matrix(stats::rbinom(20, 1, 0.3), 5)
    naive <- vapply(1:4, function(j) {
      gametes <- apply(alleles + 2 * alleles[, j], 2, function(x) length(unique(x)))
      max(0L, which(gametes == 4 & 1:4 < j))
    }, 1L)
    expect_identical(last_conflicts(alleles), naive)
    expect_identical(is.null(perfect_phylogeny(alleles)), any(naive > 0))
  }
})

test_that("after many moves a genealogy still gives its locus's differences", {
  withr::local_seed(2)
  loci <- simulate_loci(6, c(6, 5), c(theta = 3, m = 1, t = 1))
  chains <- warm_up(new_chains(new_im_problem(loci, "full", rep(5, 6), "vary"), 1L), 300)
  for (i in seq_along(loci)) {
    tree <- chains$states[[1]]$genealogies[[i]]
    below <- diag(21)[, 1:11]
    for (node in utils::head(order(tree$time), -1)) {
      below[tree$parent[node] + 1, ] <- below[tree$parent[node] + 1, ] + below[node, ]
    }
    differences <- function(x) as.vector(stats::dist(x, "manhattan"))
    expect_equal(differences(t(below * tree$mutations)), differences(loci[[i]]$alleles))
  }
})
