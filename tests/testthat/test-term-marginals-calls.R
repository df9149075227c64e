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

test_that("each spectrum of a clean set is read once, and a recorded rule is left as it is", {
  set <- as_marginals(as_from_files(marginal_sfs(four_joint(8))), "set", NULL)
  reads <- 0
  count <- function() reads <<- reads + 1
  package <- asNamespace("demefit")
  suppressMessages(trace("read_signs", bquote(.(count)()), print = FALSE, where = package))
  withr::defer(suppressMessages(untrace("read_signs", where = package)))
  expect_identical(notice_set_flaws(set, NULL, NULL)$data, set)
  expect_equal(reads, length(set))

  screened <- recorded_sfs(c(8, 8), flaws(c("a", "b"), least_count = 2L), list(10, 10))
  expect_identical(with_rare_masked(screened, 3), screened)
  expect_identical(with_rare_masked(set[[1]], 3)$mask, mask_sfs(set[[1]], min_count = 3)$mask)
})

test_that("shallow calls of many connected populations are refused if a fit would take days", {
  names <- letters[1:6]
  model <- demography("root") |>
    add_split("root", names) |>
    add_epoch(~T1, migration = ~m)
  shallow <- function(pair) {
    calls <- flaws(pair, least_reads = 4L, depths = stats::dpois(1:12, 4))
    recorded_sfs(c(4, 4), calls, list(60, 60))
  }
  set <- utils::combn(names, 2, shallow, simplify = FALSE)
  expect_error(fit_demography(set, model), "up to 120 gene copies", class = "demefit_error_calls")
})
