bins <- c(0, 2e-6, 1e-5, 5e-5)

# measure_ld() with so many SNPs `held` at once.
measure <- function(x, held, ..., recombination = 1e-8) {
  withr::local_options(demefit.held_snps = held)
  suppressMessages(measure_ld(x, ..., recombination = recombination))
}

totals <- function(ld) {
  c(ld[c("pairs", "all_pairs", "nodes", "snps", "unmapped")], list(rowSums(ld$blocks)))
}

test_that("batches give the sums of the whole, whatever the order and the files", {
  withr::local_seed(1)
  calls <- as_calls(linked_genotypes(5000, 9, missing = 0.05))
  contig <- rep(c("b", "c", "a", "unmapped"), c(2600, 30, 2000, 370))
  position <- cumsum(sample(200L, 5000, TRUE))
  popmap <- data.frame(paste0("s", 1:9), rep(c("A", "B"), length.out = 9))
  map <- data.frame(chr = rep(c("a", "b", "c"), each = 2), pos = c(500, 6e5), cM = c(0, 0.6))
  file_of <- \(rows) local_vcf(calls[rows, ], contig[rows], position[rows], env = parent.frame(2))
  summed <- function(parts, held) {
    files <- vapply(parts, file_of, "")
    totals(measure(files, held, popmap, recombination = map, bins = bins, correct = FALSE))
  }
  whole <- summed(list(1:5000), 1e4)
  expect_gt(whole$unmapped, 300)
  expect_equal(summed(list(1:5000), 1000), whole)
  # A repeated record lies where the first batch would end.
  expect_equal(summed(list(c(1:1000, 1000:1500), 1501:5000), 1000), whole)
  expect_equal(summed(list(sample(5000)), 1000), whole)
  expect_equal(summed(list(2000:5000, 1:2100), 1000), whole)
})

test_that("pairs may reach across several batches", {
  withr::local_seed(2)
  file <- local_vcf(as_calls(linked_genotypes(3500, 4)), position = 1:3500)
  long <- \(held) totals(measure(file, held, bins = c(2e-5, 2.5e-5), correct = FALSE))
  expect_equal(long(1000), long(1e4))
})

test_that("no more than so many sites are held, on any number of threads", {
  withr::local_seed(3)
  file <- local_vcf(as_calls(linked_genotypes(20000, 4)), position = 1:20000)
  source <- open_source(file, NULL, NULL, NULL, FALSE, environment())
  design <- sample_design(source$samples, NULL, NULL, NULL, NULL)
  read <- function(threads, ...) {
    withr::local_envvar(RCPP_PARALLEL_NUM_THREADS = threads)
    holding(source, design, 1500, ...)$count(design$groups, logical(4))
  }
  sample <- read(1)
  expect_equal(c(sample$stride, length(sample$genotypes)), c(16, 0))
  expect_equal(length(sample$position), 20000 / 16, tolerance = 0.1)
  expect_identical(read(2)$position, sample$position)
  sizes <- NULL
  rest <- read(2, \(batch) sizes <<- c(sizes, ncol(batch$genotypes)))
  expect_equal(c(sizes, length(rest$position)), c(rep(1500, 13), 500))
})

test_that("a sample of the SNPs gives about the same bins and blocks", {
  names <- c("simulated_calls.vcf.gz", "simulated_popmap.txt")
  files <- system.file("extdata", names, package = "demefit")
  whole <- measure(files[1], 1e4, files[2])
  batched <- measure(files[1], 3000, files[2])
  expect_equal(batched$bins, whole$bins)
  expect_equal(batched$blocks[, ], whole$blocks[, ])
  withr::local_seed(4)
  genotypes <- linked_genotypes(1e5, 4)
  counts <- unclass(count_alleles(genotypes, correct = FALSE))
  counts$position <- cumsum(sample(300, 1e5, TRUE))
  rows <- sort(sample(1e5, 12500))
  all <- genome_blocks(counts, NULL, 1e6)
  some <- sample_blocks(snp_rows(counts[c("contig", "position")], rows), 8, NULL)
  expect_gt(mean(some$of_site == all$of_site[rows]), 0.99)
})

test_that("batches lose their paralogs, and a sample shows a filter", {
  withr::local_seed(5)
  copies <- sample(3:57, 4000, TRUE, 1 / 3:57)
  genotypes <- t(vapply(copies, \(k) colSums(matrix(sample(60) <= k, 2)), numeric(30)))
  genotypes[seq(20, 4000, 20), ] <- 1
  file <- local_vcf(as_calls(genotypes), position = 100 * 1:4000)
  expect_warning(batched <- measure(file, 1500), "fewer than 3 copies")
  expect_equal(batched$snps, 3800, tolerance = 0.005)
  expect_error(measure(file, 10), "held_snps")
})
