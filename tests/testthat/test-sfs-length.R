test_that("an all-sites file counts its own length", {
  calls <- c("0/1 0/0", "0/1 1/1", "0/1 ./.", "0/1 0/0", rep("0/0 0/0", 90), rep("0/0 ./.", 6))
  alt <- rep(c("G", "."), c(4, 96))
  length_of <- function(size, ..., ancestral = NULL) {
    counts <- count_alleles(local_vcf(calls, alt = alt, ...), ancestral = ancestral)
    sequence_length(as_sfs(counts, sample_sizes = size))
  }
  expect_equal(c(length_of(4), length_of(2)), c(93, 100))
  expect_equal(length_of(2, info = c(rep(".", 99), "END=1099")), 100 + 999)
  expect_equal(length_of(2, info = c("AA=A", "."), ancestral = "AA"), 50)
  expect_equal(length_of(2, info = c(rep("AA=A", 3), rep(".", 97)), ancestral = "AA"), 75)
})

test_that("scattered invariant records in a file of SNPs give no length", {
  alt <- rep(c("G", "."), c(5, 20))
  file <- local_vcf(ifelse(alt == "G", "0/1", "0/0"), position = 1:25 * 300, alt = alt)
  expect_null(sequence_length(as_sfs(count_alleles(file), sample_sizes = 2)))
})

test_that("samples cut from a dense cohort take their length from the callable regions", {
  withr::local_seed(1)
  for (snp_share in c(0.15, 0.02)) {
    position <- sort(sample(2e4, 5000))
    alt <- ifelse(stats::runif(5000) < snp_share, "G", ".")
    file <- local_vcf(ifelse(alt == "G", "0/1", "0/0"), position = position, alt = alt)
    counts <- count_alleles(file, callable = local_text("chr1 0 20000"))
    expect_equal(sequence_length(as_sfs(counts, sample_sizes = 2)), 2e4)
    expect_output(print(count_alleles(file)), "too scattered")
  }
})

test_that("all sites of one codon position, or in any order, count their own length", {
  withr::local_seed(2)
  alt <- rep(c("G", "."), c(20, 980))
  for (position in list(3 * sample(2000, 1000), sample(1000))) {
    file <- local_vcf(ifelse(alt == "G", "0/1", "0/0"), position = position, alt = alt)
    expect_equal(sequence_length(as_sfs(count_alleles(file), sample_sizes = 2)), 1000)
  }
})

test_that("all sites give one length, which shrinks for what only SNPs lose", {
  lengths_of <- function(alt = "G", snp_filter = ".", other_filter = ".", tags = "AA=A") {
    both <- function(snps, others) c(rep_len(snps, 20), rep_len(others, 980))
    file <- local_vcf(
      both("0/1", "0/0"),
      alt = both(alt, "."), filter = both(snp_filter, other_filter), info = both(tags, "AA=A")
    )
    counts <- count_alleles(file, ancestral = "AA")
    c(
      sequence_length(as_sfs(counts, sample_sizes = 2)),
      sequence_length(as_sfs(counts, sample_sizes = 2, sequence_length = 1000))
    )
  }
  quarter <- c("QD2", ".", ".", ".")
  expect_equal(lengths_of(snp_filter = quarter), c(750, 750))
  expect_equal(lengths_of(snp_filter = quarter, other_filter = quarter), c(750, 750))
  expect_equal(lengths_of(alt = c("G,T", "G,*", "G", "G")), c(500, 500))
  expect_equal(lengths_of(tags = c("AA=N", "AA=A")), c(500, 500))
})

test_that("only losses that ignore frequency shrink the length of RAD data", {
  withr::local_seed(3)
  surveyed <- 20000 * 150
  model <- expected_sfs("two_epoch", 24, c(nu = 3, T = 0.4), theta = 4 * 1e4 * 1e-7 * surveyed)
  cells <- as.array(model)[2:24]
  derived <- sample(23, stats::rpois(1, sum(cells)), replace = TRUE, prob = cells)
  copies <- vapply(derived, function(k) sample(24) <= k, logical(24))
  genotypes <- copies[1:12, ] + copies[13:24, ]
  genotypes[stats::runif(length(genotypes)) < 0.15] <- NA
  rownames(genotypes) <- paste0("s", 1:12)
  locus <- sample(20000, length(derived), replace = TRUE)
  alt <- colSums(genotypes, na.rm = TRUE)
  common <- which(pmin(alt, 2 * colSums(!is.na(genotypes)) - alt) >= 3)
  single <- common[!duplicated(locus[common])]
  size_from <- function(kept, share, min_count) {
    counts <- count_alleles(genotypes[, kept])
    x <- as_sfs(counts, sample_sizes = 16, sequence_length = surveyed * share, blocks = 0)
    x <- mask_sfs(x, min_count = min_count)
    shape <- expected_sfs("two_epoch", 16, c(nu = 3, T = 0.4))
    optimal_theta(x, shape) / (4 * 1e-7 * sequence_length(x))
  }
  first <- which(!duplicated(locus))
  expect_equal(size_from(first, length(first) / length(locus), 1), 1e4, tolerance = 0.02)
  expect_equal(size_from(common, 1, 3), 1e4, tolerance = 0.02)
  expect_equal(size_from(single, length(single) / length(common), 3), 1e4, tolerance = 0.02)
  expect_gt(size_from(single, length(single) / length(locus), 3), 1.9e4)
})

test_that("invariant sites on some contigs are no length for the SNPs of others", {
  snp <- seq_len(1000) %% 10 == 0
  files <- c(
    local_vcf(ifelse(snp, "0/1 0/0", "0/0 0/0"), alt = ifelse(snp, "G", ".")),
    local_vcf(rep("0/1 0/0", 100), contig = "chr2", position = which(snp))
  )
  expect_warning(counts <- count_alleles(files), 'none on "chr2"')
  expect_null(as_sfs(counts, sample_sizes = 4)$sequence_length)
  counts <- count_alleles(files, callable = local_text(c("chr1 0 1000", "chr2 0 1000")))
  expect_equal(sequence_length(as_sfs(counts, sample_sizes = 4)), 2000)
})

test_that("calls that a frequency filter has thinned give N_ref with their whole length", {
  withr::local_seed(1)
  cells <- expected_sfs("constant", 24, theta = 4 * 1e4 * 1e-7 * 1e6)[2:24]
  derived <- sample(23, stats::rpois(1, sum(cells)), replace = TRUE, prob = cells)
  copies <- vapply(derived[derived %in% 3:21], function(k) sample(24) <= k, logical(24))
  genotypes <- copies[1:12, ] + copies[13:24, ]
  rownames(genotypes) <- paste0("s", 1:12)
  x <- as_sfs(count_alleles(genotypes), sample_sizes = 24, sequence_length = 1e6)
  fit <- suppressMessages(fit_demography(x, "constant", mutation_rate = 1e-7))
  expect_equal(tidy(fit, "physical")$estimate, 1e4, tolerance = 0.03)
})

test_that("fixed differences do not hide how often an outgroup is missing", {
  # The outgroup is called at three of four sites, and only those show its fixed differences.
  genotypes <- cbind(
    a = rep(c(1, 0), c(4, 30)), b = 0, out = rep(c(NA, 0, 2), c(1, 3, 30))
  )
  counts <- count_alleles(genotypes, c(a = "a", b = "a", out = "out"), ancestral = "out")
  expect_equal(sequence_length(as_sfs(counts, sample_sizes = 4, sequence_length = 1000)), 750)
})
