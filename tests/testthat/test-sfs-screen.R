history <- c(nu1 = 2, nu2 = 0.5, T = 0.3, m = 1)
ideal_cells <- \(sizes, theta = 3e4) expected_sfs("split_mig", sizes, history, theta = theta)
shallow <- stats::dpois(1:12, 3) / sum(stats::dpois(1:12, 3))
all_flaws <- flaws(c("pop1", "pop2"), 2L, 4L, shallow, inbreeding = c(0.2, 0.6))
some_counts <- function(calls = all_flaws, theta = 3e4, ...) {
  flawed_counts(as_sfs(ideal_cells(c(12, 10), theta), c("pop1", "pop2")), calls, ...)
}

test_that("a screened spectrum is what its record makes of the ideal one, at its own length", {
  withr::local_seed(1)
  counts <- some_counts(missing = 0.25)
  for (sizes in list(c(10, 8), c(5, 4))) {
    x <- as_sfs(counts, sample_sizes = sizes, sequence_length = 1e6, blocks = 0)
    enough <- prod(stats::pbinom(ceiling(sizes / 2) - 1, 6:5, 0.75, lower.tail = FALSE))
    expect_equal(sequence_length(x), 1e6 * enough, tolerance = 0.025)
    means <- observed_means(x, \(sizes) ideal_cells(sizes)$counts)[!x$mask] * enough
    expect_equal(sum(x), sum(means), tolerance = 0.02)
    expect_lt(mean((x$counts[!x$mask] - means)^2 / means), 1.3)
    expect_equal(sum(x$records[c("used", "too_rare", "too_few_calls")]), counts$records[["snp"]])
  }
})

test_that("the rule looks only at the spectrum's own populations", {
  withr::local_seed(2)
  counts <- some_counts(flaws(c("pop1", "pop2"), 3L), theta = 2000)
  x <- as_sfs(counts, sample_sizes = c(pop2 = 10), sequence_length = 1e5)
  expect_equal(as.vector(as.array(x)), replace(tabulate(counts$derived[, 2] + 1, 11), -(4:8), NA))
  expect_equal(sequence_length(x), 1e5)
  expect_identical(dim(suppressMessages(as_sfs(counts))), c(13L, 11L))
  preview <- preview_projection(counts)
  expect_equal(max(preview$snps), nrow(counts$derived))
})

test_that("populations without a flaw give the plain spectrum", {
  withr::local_seed(3)
  counts <- some_counts(flaws(c("pop1", "pop2"), inbreeding = c(0, 0.5)), theta = 500)
  plain <- counts
  plain$calls <- NULL
  first <- \(counts) as_sfs(counts, sample_sizes = c(pop1 = 8))
  expect_identical(first(counts), first(plain))
  inbred <- as_sfs(counts, sample_sizes = c(8, 8))
  expect_identical(inbred$counts, as_sfs(plain, sample_sizes = c(8, 8))$counts)
  expect_identical(inbred$calls$inbreeding, c(pop1 = 0, pop2 = 0.5))
})

test_that("a filter that is too strict for the samples is refused", {
  withr::local_seed(4)
  counts <- some_counts(flaws(c("pop1", "pop2"), 8L), theta = 500)
  expect_error(as_sfs(counts, "pop2"), "No correction", class = "demefit_error_uncorrectable")
  expect_warning(as_sfs(counts, sample_sizes = c(12, 10)), class = "demefit_warning_uncorrectable")
  counts$calls$least_reads <- 3L
  expect_error(as_sfs(counts), class = "demefit_error_damaged")
})

test_that("a mask stands for the rule where all called copies would be too many to model", {
  withr::local_seed(5)
  cells <- array(0.1, c(41, 41, 41))
  counts <- flawed_counts(as_sfs(cells, letters[1:3]), flaws(letters[1:3], 3L))
  x <- as_sfs(counts, sample_sizes = c(6, 6, 6))
  expect_identical(x$mask, mask_sfs(as_sfs(array(1, dim(x))), min_count = 3)$mask)
  expect_identical(calls_model(x, NULL, NULL)$sizes, c(6L, 6L, 6L))
})

test_that("spectra that are made from a screened one carry the right record", {
  withr::local_seed(6)
  counts <- some_counts(flaws(c("pop1", "pop2"), 3L, inbreeding = c(0.1, 0.5)), theta = 2000)
  x <- as_sfs(counts, sample_sizes = c(12, 10), sequence_length = 1e5)
  expect_identical(sum(x$mask), 12L)
  parts <- c("counts", "mask", "calls", "sequence_length", "blocks")
  same <- \(a, b) expect_equal(unclass(a)[parts], unclass(b)[parts])
  for (sizes in list(c(11, 10), c(6, 3))) {
    small <- as_sfs(counts, sample_sizes = sizes, sequence_length = 1e5)
    same(project_sfs(x, sizes), small)
    same(project_sfs(fold_sfs(x), sizes), fold_sfs(small))
  }
  swapped <- as_sfs(counts, sample_sizes = c(pop2 = 10, pop1 = 12), sequence_length = 1e5)
  same(as_sfs(x, c("pop2", "pop1")), swapped)
  changed <- x
  changed[5, 5] <- NA
  made <- list(
    changed, 2 * x, x + x, mask_sfs(x, min_count = 4), misidentify_sfs(x, 0.1),
    simulate_sfs(x)[[1]], bootstrap_sfs(x, 1)[[1]]
  )
  for (other in made) expect_equal(other$calls, x$calls)
  expect_true(project_sfs(changed, c(11, 10))$mask[4, 5])
  expect_error(marginalize_sfs(x, "pop1"), class = "demefit_error_screened")
  expect_warning(statistics <- sfs_statistics(x), class = "demefit_warning_screened")
  expect_true(all(is.na(statistics$tajima_d)))
})

test_that("only spectra of like calls are added, and their records are averaged", {
  made <- \(called = 8, ...) recorded_sfs(6, flaws("a", ...), list(called))
  sum <- made(8, 2L, inbreeding = 0.3) + 3 * made(c(6, 10), 2L, inbreeding = 0.4)
  expect_equal(sum$calls$inbreeding, c(a = 0.375))
  expect_equal(sum$calls$called[[1]][c(7, 9, 11)], c(0.375, 0.25, 0.375))
  plain <- as_sfs(rep(1, 7), "a")
  expect_equal((plain + made(inbreeding = 0.1))$calls$inbreeding, c(a = 0.05))
  expect_error(plain + made(least_count = 2L), "rule for rare", class = "demefit_error_screened")
  expect_error(plain + made(inbreeding = 0.5), "inbreeding", class = "demefit_error_screened")
  expect_error(made(depths = 1) + made(depths = c(0, 1)), "depth", class = "demefit_error_screened")
})

test_that("a marginal of inbred calls keeps its own inbreeding", {
  x <- recorded_sfs(c(4, 6), flaws(c("a", "b"), inbreeding = c(0, 0.4)), list(4, 8))
  expect_null(marginalize_sfs(x, "a")$calls)
  expect_equal(
    c(observed_means(marginalize_sfs(x, "b"), binomial_cells(0.3)))[2:6],
    colSums(observed_means(x, binomial_cells(c(0.5, 0.3))))[2:6]
  )
})

test_that("a screened spectrum is written with a mask, or not at all", {
  file <- withr::local_tempfile()
  x <- recorded_sfs(8, flaws("a", least_count = 3L), list(12))
  expect_message(write_sfs(x, file), class = "demefit_message_filter")
  expect_identical(which(!read_sfs(file)$mask), 4:6)
  expect_error(write_sfs(x, file, "angsd"), class = "demefit_error_screened")
  shallow <- recorded_sfs(8, flaws("a", least_reads = 3L, depths = 1), list(12))
  expect_error(write_sfs(shallow, file), class = "demefit_error_screened")
})

test_that("writing inbred calls gives the inbreeding that the file must be fitted with", {
  inbred <- recorded_sfs(8, flaws("a", inbreeding = 0.33), list(12))
  expect_warning(
    write_sfs(inbred, withr::local_tempfile(), "angsd"), "c\\(0.21\\)",
    class = "demefit_warning_inbreeding"
  )
  ideal <- \(sizes) expected_sfs("two_epoch", sizes, c(nu = 0.3, T = 0.1))$counts
  expect_equal(
    c(observed_means(as_sfs(inbred$counts), ideal, 0.21)), c(observed_means(inbred, ideal)),
    tolerance = 0.005
  )
})
