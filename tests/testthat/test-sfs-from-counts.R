random_counts <- function(snps, groups, missing = 0.2) {
  genotypes <- random_genotypes(snps, length(groups), missing)
  count_alleles(genotypes, stats::setNames(groups, colnames(genotypes)), ancestral = "REF")
}

# The SNPs in each block when every one is a heterozygote of one sample.
block_sizes <- function(contig, position, ..., callable = NULL) {
  file <- local_vcf(rep("0/1", length(position)), contig, position)
  colSums(as_sfs(count_alleles(file, callable = callable), sample_sizes = 2, ...)$blocks)
}

test_that("sites are projected one by one, and the length shrinks with those dropped", {
  withr::local_seed(1)
  counts <- random_counts(200, rep(c("a", "b", "c"), c(8, 3, 4)))
  sizes <- c(11, 3, 5)
  usable <- which(colSums(t(counts$called) < sizes) == 0)
  naive <- Reduce(`+`, lapply(usable, function(i) {
    draw <- function(k, n, size) stats::dhyper(0:size, k, n - k, size)
    Reduce(outer, Map(draw, counts$derived[i, ], counts$called[i, ], sizes))
  }))
  x <- as_sfs(counts, sample_sizes = sizes, sequence_length = 1e4)
  expect_equal(x$counts, naive, tolerance = 1e-12)
  expect_equal(rowSums(x$blocks), c(naive))
  expect_equal(sequence_length(x), 1e4 * length(usable) / 200)
  expect_equal(x$records[1:2], c(used = length(usable), skipped = 200 - length(usable)))
  expect_output(print(x), "too few calls")
  expect_equal(as_sfs(counts, sample_sizes = sizes, folded = TRUE)$counts, fold_sfs(x)$counts)
  expect_identical(dim(as_sfs(counts, sample_sizes = c(c = 5, a = 11))), c(6L, 12L))
})

test_that("the preview is each projection's yield, and the default is the best one", {
  withr::local_seed(2)
  counts <- random_counts(400, rep(c("a", "b"), c(6, 4)))
  kept <- function(sizes) sum(as_sfs(counts, sample_sizes = sizes, blocks = 0))
  preview <- preview_projection(counts)
  expect_equal(preview$segregating_sites[2:12], vapply(2:12, function(n) kept(c(a = n)), 0))
  expect_equal(preview$snps[13:20], colSums(outer(counts$called[, "b"], 1:8, ">=")))
  expect_message(x <- as_sfs(counts), "Using a [0-9]+, b [0-9]+ gene copies")
  expect_equal(sum(x), max(apply(unname(expand.grid(2:12, 2:8)), 1, kept)))
})

test_that("complete data keep all copies, within a limit on cells", {
  withr::local_seed(3)
  shape <- function(groups) dim(suppressMessages(as_sfs(random_counts(50, groups, 0), blocks = 0)))
  expect_identical(shape(rep(c("a", "b"), c(9, 1))), c(19L, 3L))
  expect_identical(shape(rep(letters[1:5], 8)), rep(10L, 5))
  expect_error(shape(letters), "Choose a few")
})

test_that("blocks hold equal lengths of sequence, not equal numbers of SNPs", {
  position <- c(1:400 * 250, 1e5 + 1:100 * 1000)
  expect_equal(block_sizes("chr1", position, blocks = 2), c(400, 100), tolerance = 0.01)
  expect_length(block_sizes("chr1", position), 10)
  expect_length(block_sizes(c(rep("chr1", 500), 1:30), c(position, rep(9, 30))), 10)
  expect_length(block_sizes(rep(1:6, each = 500), rep(position, 6)), 6)
  far <- c(5e7 + 1:500 * 400, 9e7 + 1:500 * 400)
  expect_equal(block_sizes("chr1", far, blocks = 4), rep(250, 4), tolerance = 0.06)
  bed <- local_text(c("chr1 0 50000", "chr1 150000 200000", "empty 0 5000"))
  sizes <- block_sizes("chr1", position, blocks = 21, callable = bed)
  expect_equal(sizes, rep(c(20, 5, 0), c(10, 10, 1)))
})

test_that("RAD loci and short scaffolds stay whole", {
  sizes <- block_sizes(rep(paste0("locus", 1:700), each = 3), rep(c(5, 40, 90), 700))
  expect_equal(sizes, rep(21, 100))
  sizes <- block_sizes("chr1", rep(1:300 * 1500, each = 7) + 0:6 * 60, blocks = 41)
  expect_equal(sizes %% 7, rep(0, 41))
  for (scaffolds in c(30, 60, 150)) {
    sizes <- block_sizes(rep(seq_len(scaffolds), each = 40), rep(1:40 * 500, scaffolds))
    expect_equal(sizes, rep(40, scaffolds))
  }
})

test_that("blocks of SNPs without positions vary as Poisson counts do", {
  counts <- count_alleles(cbind(s1 = rep(1, 2e4)))
  sizes <- colSums(as_sfs(counts, sample_sizes = 2, blocks = 400)$blocks)
  expect_equal(stats::var(sizes), 50, tolerance = 0.2)
})

test_that("spectra that cannot be made are refused", {
  counts <- example_counts()
  expect_error(as_sfs(counts, sample_sizes = c(22, 4)), '22 gene copies of population "north"')
  expect_error(as_sfs(counts, folded = FALSE), "no ancestral alleles")
  expect_error(as_sfs(counts, sample_sizes = c(4, 4), sequence_length = 2), "less than")
  expect_error(as_sfs(count_alleles(local_vcf("0/1 ./.")), sample_sizes = 4), "empty")
  withr::local_options(demefit.memory_limit = 1e4)
  expect_error(as_sfs(counts, sample_sizes = c(16, 16)), class = "demefit_error_memory")
})

test_that("simulated calls lead to sizes and times whose intervals hold the truth", {
  withr::local_seed(1)
  x <- suppressMessages(as_sfs(example_counts(ancestral = "AA"), sequence_length = 2e6))
  fit <- fit_demography(x, "split_mig", mutation_rate = 1.25e-8, generation_time = 5, starts = 2)
  found <- tidy(fit, units = "physical", conf.int = TRUE)
  truth <- c(N_ref = 1e4, nu1 = 2e4, nu2 = 5e3, T = 3e4, m = 5e-5)
  found <- found[match(names(truth), found$term), ]
  expect_true(all(found$conf.low < truth & truth < found$conf.high))
})

test_that("edited allele counts give an error, never a crash", {
  withr::local_seed(1)
  x <- placed_counts(sample(1e5, 200))
  x$callable <- list(lengths = 1e5, offset = x$position, contig = x$contig)
  worked <- survives(c(list(x), edited_copies(x)), list(as_sfs, preview_projection))
  expect_true(all(worked[, 1]))
  x$position[5] <- NA
  expect_error(as_sfs(x), class = "demefit_error_damaged")
})

test_that("blocks of short loci show the variance of the number of SNPs, empty loci included", {
  withr::local_seed(1)
  counts <- flawed_counts(as_sfs(c(0, 4000 / 1:5, 0), "a"), flaws("a"))
  counts$calls <- NULL
  snps <- nrow(counts$derived)
  for (loci in c(1e9, snps, snps / 2)) {
    counts$contig <- as.integer(factor(sort(sample.int(loci, snps, replace = TRUE))))
    counts$contigs <- sprintf("locus%05d", seq_len(max(counts$contig)))
    counts$position <- as.double(sequence(tabulate(counts$contig)))
    totals <- colSums(as_sfs(counts, sample_sizes = 6, blocks = 300)$blocks)
    expect_equal(stats::var(totals) / mean(totals), 1, tolerance = 0.2)
  }
})
