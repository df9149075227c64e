withr::local_seed(1)

# Unlinked genotypes of four diploids in each population, as allele counts.
four_genotypes <- function(inbreeding = 0, least = 1, theta = 6000, ...) {
  cells <- simulate_sfs(four_joint(8, theta))[[1]]$counts
  derived <- arrayInd(sample(rep(seq_along(cells), cells)), dim(cells)) - 1
  genotypes <- do.call(cbind, Map(function(left, inbreeding) {
    copies <- matrix(0, length(left), 8)
    for (j in 1:8) left <- left - (copies[, j] <- stats::runif(length(left)) < left / (9 - j))
    first <- copies[, 1:4]
    first + ifelse(stats::runif(length(first)) < inbreeding, first, copies[, 5:8])
  }, asplit(derived, 2), inbreeding))
  colnames(genotypes) <- paste0("s", 1:16)
  kept <- pmin(rowSums(genotypes), 32 - rowSums(genotypes)) >= least
  popmap <- stats::setNames(rep(letters[1:4], each = 4), colnames(genotypes))
  count_alleles(genotypes[kept, ], popmap, ancestral = "REF", ...)
}

as_from_files <- function(set) lapply(set, \(x) as_sfs(as.array(x), x$populations))

expect_four_truth <- function(fit) {
  errors <- sqrt(diag(vcov(fit)))[names(four_truth)]
  testthat::expect_lt(max(abs(coef(fit)[names(four_truth)] - four_truth) / errors), 3.5)
  testthat::expect_lt(max(errors / four_truth), 0.3)
}

test_that("filtered and inbred calls of many populations are allowed for, and said so once", {
  counts <- four_genotypes(c(0.5, 0, 0.3, 0), least = 3)
  fit <- plain_fit(counts, four_model(), start = four_truth, starts = 1)
  expect_four_truth(fit)
  notes <- set_calls_notes(fit$data)
  expect_length(notes, 2)
  expect_match(notes[2], "0[.][45]. in a and 0[.][23]. in c")

  # Where the whole sample costs too much, the rare cells of a projection are hidden instead.
  hidden <- lapply(marginal_sfs(counts, sample_sizes = 5), hide_filtered)
  cheap <- plain_fit(hidden, four_model(), start = four_truth, starts = 1)
  solver <- open_fit(cheap)$objective$terms[[1]]$predictor$solver
  expect_identical(max(solver$marginals), 5L)
  errors <- sqrt(diag(vcov(cheap)))[names(four_truth)]
  expect_lt(max(abs(coef(cheap)[names(four_truth)] - four_truth) / errors), 3.5)
})

test_that("a filter on all samples is found in pairwise spectra from files", {
  for (least in 1:4) {
    set <- as_from_files(marginal_sfs(four_genotypes(least = least, correct = FALSE)))
    expect_equal(private_edge(as_marginals(set, "set", NULL)), least)
    if (least != 3) next
    expect_message(fit <- plain_fit(set, four_model(), four_truth, starts = 1), "fewer than 3")
    expect_four_truth(fit)
  }
})

test_that("inbreeding that shows in some spectra from files is estimated in all", {
  set <- as_from_files(marginal_sfs(four_genotypes(c(0.6, 0, 0, 0), correct = FALSE)))
  fit <- suppressMessages(plain_fit(set, four_model(), start = four_truth, starts = 1))
  expect_lt(max(abs(coef(fit)[paste0("F_", letters[1:4])] - c(0.6, 0, 0, 0))), 0.15)
  expect_ratio(coef(fit)[names(four_truth)], four_truth, 0.25)
})
