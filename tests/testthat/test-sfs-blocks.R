test_that("blocks without places are paired in order, or spread evenly", {
  stack <- function(count) matrix(1, 3, count)
  expect_identical(
    independent_blocks(list(stack(6), stack(6))),
    list(groups = list(1:6, 1:6), count = 6L, inflation = 1, df = 5, note = NULL)
  )
  found <- independent_blocks(list(stack(20), stack(5), stack(23)))
  expect_identical(found$groups[1:2], list(rep(1:5, each = 4), 1:5))
  expect_identical(range(tabulate(found$groups[[3]])), 4:5)
  expect_equal(found$inflation, 1, tolerance = 0.01)
})

test_that("whole contigs are left as they are, however linked within", {
  withr::local_seed(1)
  linked <- linked_counts()
  x <- placed_sfs(rep(1:200 * 100, 20), rep(letters[1:20], each = 200), derived = linked$derived)
  expect_identical(
    independent_blocks(list(x$blocks)),
    list(groups = list(1:20), count = 20L, inflation = 1, df = 19, note = NULL)
  )
})

test_that("spectra of one genome get the same regions in a group, though cut differently", {
  withr::local_seed(2)
  contigs <- function(snps) sample(c("chr1", "chr10", "chr2"), snps, TRUE)
  counts <- lapply(c(6000, 9000), function(snps) placed_counts(sample(1e7, snps), contigs(snps)))
  for (blocks in list(c(12, 12), c(12, 36), c(10, 13), c(97, 100))) {
    stacks <- Map(function(x, n) as_sfs(x, sample_sizes = 10, blocks = n)$blocks, counts, blocks)
    found <- independent_blocks(stacks)
    ends <- Map(function(stack, group) {
      cumsum(rowsum(colSums(stack), group)) / sum(stack)
    }, stacks, found$groups)
    expect_lt(mean(abs(ends[[1]] - ends[[2]])) * found$count, 0.12)
    if (blocks[1] == 12) expect_gte(found$count, 12L)
  }
})

test_that("pairing follows places, not the order of columns", {
  withr::local_seed(3)
  on <- function(contigs) {
    placed_sfs(rep(1:50 * 2000, length(contigs)), rep(contigs, each = 50))$blocks
  }
  found <- independent_blocks(list(on(letters[1:12]), on(letters[3:12])))
  expect_identical(found$groups[[1]][3:12], found$groups[[2]])
  apart <- independent_blocks(list(on(letters[1:6]), on(letters[7:18])))
  expect_identical(apart$groups, list(1:6, rep(1:6, each = 2)))
})

test_that("adding spectra merges blocks of the same regions, and keeps others side by side", {
  withr::local_seed(4)
  x <- placed_sfs(sample(1e7, 3000))
  expect_identical((x + x)$blocks, (2 * x)$blocks)
  merged <- x + placed_sfs(sample(1e7, 3000), blocks = 27)
  expect_lte(ncol(merged$blocks), 10)
  expect_equal(rowSums(merged$blocks), c(merged$counts))
  expect_lt(stats::sd(colSums(merged$blocks)) / mean(colSums(merged$blocks)), 0.08)
  for (y in list(placed_sfs(sample(1e7, 3000), "chr2"), placed_sfs(1e7 + sample(1e7, 3000)))) {
    expect_equal((y + x)$blocks, cbind(x$blocks, y$blocks), ignore_attr = "places")
    expect_identical(block_places((y + x)$blocks), block_places((x + y)$blocks))
  }
  loci <- function() placed_sfs(sample(90, 2000, TRUE), sprintf("locus%04d", sample(3000, 2000)))
  expect_lte(ncol((loci() + loci())$blocks), 100)
  old <- as_sfs(x, blocks = asplit(x$blocks, 2))
  expect_identical(dim((x + old)$blocks), c(11L, 20L))
})

test_that("intervals from one linked chromosome cover, however many blocks are asked for", {
  withr::local_seed(1)
  covers <- function(counts, blocks) {
    stack <- as_sfs(counts, sample_sizes = 10, blocks = blocks)$blocks
    scores <- stack[2, ] - colSums(stack) / 2
    variance <- grouped_variance(list(stack), list(scores))
    c(
      allowed = abs(sum(scores)) < stats::qt(0.975, attr(variance, "df")) * sqrt(variance),
      ignored = abs(sum(scores)) < qt(0.975, ncol(stack) - 1) * sqrt(ncol(stack) * var(scores))
    )
  }
  coverage <- rowMeans(replicate(200, {
    counts <- linked_counts()
    c(covers(counts, NULL), covers(counts, 100))
  }))
  expect_gt(min(coverage[c(1, 3)]), 0.91)
  expect_lt(max(coverage[c(1, 3)]), 0.985)
  expect_lt(max(coverage[c(2, 4)]), 0.91)
})

test_that("unlinked SNPs, and RAD loci that are linked only within, show no reach", {
  withr::local_seed(2)
  reach <- function(...) block_places(placed_sfs(...)$blocks)$reach
  expect_gt(mean(replicate(40, reach(sample(1e6, 4000))) == 0), 0.85)
  expect_gt(mean(replicate(40, {
    loci <- rep(sample(1e4, 1500) * 1e4, each = 3)
    reach(loci + 1:3, derived = rep(sample(9L, 1500, TRUE), each = 3))
  }) == 0), 0.85)
  expect_identical(reach(1:2000 * 2000, derived = rep(3L, 2000)), 0)
})

test_that("fits and bootstraps use the groups of a linked chromosome", {
  withr::local_seed(3)
  x <- as_sfs(linked_counts(), sample_sizes = 10, blocks = 100)
  found <- independent_blocks(list(x$blocks))
  expect_lte(found$count, 12)
  expect_match(found$note, "linked, so they are joined into .* widened by")
  singletons <- vapply(bootstrap_sfs(x, 3000), function(x) x$counts[2], 0)
  expect_equal(mean(singletons), x[2], tolerance = 0.01)
  expected <- c(grouped_variance(list(x$blocks), list(x$blocks[2, ])))
  expect_equal(stats::var(singletons), expected, tolerance = 0.25)
  fit <- plain_fit(x, "constant")
  relative <- grouped_variance(list(x$blocks), list(colSums(x$blocks))) / sum(x)^2
  expect_equal(c(vcov(fit)) / coef(fit)[["theta"]]^2, c(relative), tolerance = 1e-6)
})

test_that("parts of unequal length add up to a spectrum that varies as the whole genome does", {
  withr::local_seed(5)
  spans <- c(4e7, 1e7, 1e6, 2e7, 3e6)
  part <- function(span, name) placed_sfs(sample(span, stats::rpois(1, span / 4000)), name)
  found <- replicate(12, {
    x <- Reduce(`+`, Map(part, spans, letters[1:5]))
    level <- level_blocks(x$blocks)
    expect_equal(rowSums(level), c(x$counts))
    totals <- vapply(bootstrap_sfs(x, 100), sum, 0)
    c(stats::var(totals), grouped_variance(list(level), list(colSums(level)))) / sum(x)
  })
  # The number of unlinked sites is Poisson.
  expect_equal(rowMeans(found), c(1, 1), tolerance = 0.3)
})

test_that("small blocks add few degrees of freedom, and a multiple has larger blocks", {
  withr::local_seed(6)
  long <- placed_sfs(1:4000 * 2000, derived = rep(1L, 4000))
  short <- placed_sfs(1:40 * 2000, "chr2", derived = rep(1L, 40))
  expect_identical(independent_blocks(list((long + short)$blocks))$df, 9)
  totals <- colSums(level_blocks((long + 7 * short)$blocks))
  expect_equal(totals, rep(4280 / 20, 20), tolerance = 0.01)
})
