test_that("shallow calls are made again by their likelihoods, in every format", {
  set.seed(1)
  reads <- drawn_reads(drawn_genotypes(1500, 10), 8, error = 0.002)
  info <- rep_len(c("AA=A", "AA=G"), nrow(reads$ref))
  map <- stats::setNames(rep(c("a", "b"), c(6, 4)), paste0("s", 1:10))
  counts <- count_every_form(reads_vcf(reads, info = info), map, ancestral = "AA")
  depth <- reads$ref + reads$alt
  fits <- sapply(c(0.002, 0.5, 0.998), function(p) stats::dbinom(reads$alt, depth, p))
  calls <- (max.col(fits, "first") - 1) * (depth > 0)
  by_population <- function(alt, ref) {
    alt[info == "AA=G", ] <- ref[info == "AA=G", ]
    cbind(a = rowSums(alt[, 1:6]), b = rowSums(alt[, 7:10]))
  }
  expect_equal(counts$derived, by_population(calls, 2 * (depth > 0) - calls))
  expect_equal(counts$derived_reads, by_population(reads$alt, reads$ref))
  expect_equal(counts$ancestral_reads, by_population(reads$ref, reads$alt))
  file <- local_text(reads_vcf(reads))
  for (plain in list(count_alleles(file, correct = FALSE), count_alleles(file, imputed = TRUE))) {
    expect_equal(c(plain$derived), rowSums(reads$genotypes, na.rm = TRUE))
    expect_null(plain$derived_reads)
  }
})

test_that("depths, errors and the caller's threshold are measured", {
  set.seed(2)
  genotypes <- drawn_genotypes(6000, 15)
  for (least in c(2, 5)) {
    reads <- drawn_reads(genotypes, 5, error = 0.002 * (least == 5), least = least)
    calls <- count_alleles(local_text(reads_vcf(reads)))$calls
    expect_true(calls$least_reads %in% (least + 0:1))
    expect_identical(calls$least_count, 1L)
    expect_equal(calls$error / 0.002, as.numeric(least == 5), tolerance = 0.3)
    # The sites in the file are deeper than others, and these must not be.
    expect_equal(calls$depths$pop1[1:9], stats::dpois(1:9, 5) / (1 - exp(-5)), tolerance = 0.03)
    expect_equal(calls$inbreeding, c(pop1 = 0))
  }
})

test_that("PL stands in for AD, and DP alone asks for more copies", {
  set.seed(3)
  reads <- drawn_reads(drawn_genotypes(1000, 10), 6)
  count <- function(...) count_every_form(reads_vcf(reads, c(...)))
  full <- count("AD", "DP")
  expect_identical(count("PL", "DP", "AD"), full)
  expect_identical(count("AD")$derived, full$derived)
  for (counts in list(count("PL", "DP"), count("PL"))) {
    expect_gt(mean(counts$derived == full$derived), 0.99)
    expect_equal(counts$derived_reads, full$derived_reads, tolerance = 0.01)
  }
  calls <- count("DP")$calls
  expect_identical(calls$least_reads, 0L)
  expect_gt(calls$least_count, 1L)
  expect_equal(mean_depths(calls), c(pop1 = 6), tolerance = 0.03)
  expect_match(describe_calls(calls)[1], "may have been lost")
})

test_that("deep calls, few calls and reads that contradict them are left as they are", {
  set.seed(4)
  genotypes <- drawn_genotypes(800, 10)
  same <- function(reads) {
    counts <- count_alleles(local_text(reads_vcf(reads)))
    expect_equal(c(counts$derived), rowSums(reads$genotypes, na.rm = TRUE))
    counts$calls
  }
  expect_null(same(drawn_reads(genotypes, 40)))
  expect_null(same(drawn_reads(genotypes[1:100, ], 4, 0.01)))
  swapped <- stats::setNames(drawn_reads(genotypes, 8), c("genotypes", "alt", "ref"))
  expect_identical(same(swapped)$least_reads, 0L)
})

test_that("calls whose reads are missing or malformed stand", {
  set.seed(5)
  lines <- reads_vcf(drawn_reads(drawn_genotypes(600, 6), 6))
  odd <- c(
    "0/1:.:7 1/1 0/1:3:3 0/1:1,2,3:6 0/1:x,-1:y 1/1:99999999999999,99999999999999:5",
    "1/1:0,0:0 1/1:0,0:. ./1:0,9:9 1:0,4:4 0/0:0,3: ./.:2,2:4"
  )
  odd <- vcf_lines(odd, "chr0", format = "GT:AD:DP")[-(1:2)]
  bare <- vcf_lines("0/1 0/0 0/0 0/0 0/0 ./.", "chr00")[-(1:2)]
  counts <- suppressMessages(count_alleles(local_text(c(lines, odd, bare))))
  expect_equal(c(counts$derived[1:3], counts$called[1:3]), c(7, 4, 1, 12, 4, 10))
  expect_equal(counts$derived_reads[c(1, 3)], c(255, 255))
})

test_that("a filter on genotype quality is met by a stricter one that is blind to genotypes", {
  set.seed(9)
  genotypes <- drawn_genotypes(4000, 12)
  expect_null(count_alleles(local_text(reads_vcf(sequenced_calls(genotypes, 6))))$least_depth)
  for (prior in c(FALSE, TRUE)) {
    reads <- sequenced_calls(genotypes, 9, quality = 13 + 7 * !prior, prior = prior)
    counts <- count_every_form(reads_vcf(reads))
    # A GQ of 20 takes seven reads of a homozygote. One of 13 takes five, or nine against a prior.
    expect_true(counts$least_depth %in% if (prior) 8:10 else 7)
    expect_equal(counts$calls$inbreeding %||% 0, 0, ignore_attr = TRUE)
    expect_output(print(counts), "genotype\\s+quality")
    plain <- count_alleles(local_text(reads_vcf(reads)), correct = FALSE)
    expect_equal(c(plain$called), 2 * rowSums(!is.na(reads$genotypes)))
  }
})

test_that("our filter on quality keeps as many of each genotype, and the model knows which", {
  for (least in c(3L, 7L)) {
    for (depth in c(2, 6, 7, 12, 30)) {
      kept <- cpp_kept_shares(0:depth, depth:0, least)
      share <- \(chance) sum(kept * stats::dbinom(0:depth, depth, chance))
      expect_equal(share(0.5), share(0.001))
      expect_identical(share(0.5) > 0.5, depth >= least)
    }
  }
  # With 7 reads, a kept heterozygote has 2 to 5 of an allele, or is called homozygous.
  calls <- c(flaws("a", least_reads = 3L, depths = 1:7 %/% 7), least_depth = 7L)
  singletons <- observed_means(recorded_sfs(8, calls, list(8)), \(sizes) c(0, 1, numeric(7)))
  chances <- proportions(choose(7, 0:7) * cpp_kept_shares(0:7, 7:0, 7L))
  expect_equal(c(singletons[2:3]), c(sum(chances[4:6]), chances[8]))
  expect_equal(read_chances(1:7 %/% 7, calls)$heterozygote[, 2], replace(chances, c(1, 8), 0))
})

test_that("a population with no call leaves the others' depth allowed for", {
  set.seed(12)
  reads <- drawn_reads(drawn_genotypes(1000, 10), 5)
  reads$genotypes[, 1:2] <- NA
  map <- stats::setNames(rep(c("a", "b"), c(2, 8)), paste0("s", 1:10))
  calls <- count_alleles(local_text(reads_vcf(reads)), map)$calls
  expect_equal(mean_depths(calls)[["b"]], 5, tolerance = 0.05)
})

test_that("PL at its ceiling is not taken for a filter on quality", {
  set.seed(10)
  reads <- sequenced_calls(drawn_genotypes(2500, 12), 15, spread = 1)
  expect_null(count_alleles(local_text(reads_vcf(reads, "PL")))$least_depth)
})

test_that("PL alone shows the rate of errors", {
  set.seed(11)
  reads <- drawn_reads(drawn_genotypes(6000, 15), 12, error = 0.001)
  calls <- count_alleles(local_text(reads_vcf(reads, "PL")))$calls
  expect_equal(calls$error / 0.001, 1, tolerance = 0.2)
})

# The mean minor allele frequency in the spectrum of `reads`, over what its record expects.
frequency_ratio <- function(counts, genotypes) {
  data <- as_sfs(counts, sample_sizes = 16)
  truth <- as_sfs(tabulate(rowSums(genotypes) + 1L, 2L * ncol(genotypes) + 1L))
  means <- observed_means(data, \(sizes) project_sfs(truth, sizes)$counts)
  average <- \(cells) stats::weighted.mean(pmin(1:15, 15:1), cells[2:16])
  average(data$counts) / average(means)
}

test_that("a filter on allele balance is found, and all genotypes are made to lose alike", {
  set.seed(13)
  genotypes <- drawn_genotypes(10000, 16)
  reads <- sequenced_calls(genotypes, 10)
  expect_null(count_alleles(local_text(reads_vcf(reads)))$least_balance)
  halved <- reads
  halved$alt <- ((reads$ref + reads$alt) * reads$genotypes) %/% 2
  halved$ref <- reads$ref + reads$alt - halved$alt
  expect_null(count_alleles(local_text(reads_vcf(halved)))$least_balance)
  uneven <- pmin(reads$ref, reads$alt) < 0.25 * (reads$ref + reads$alt)
  reads$genotypes[which(reads$genotypes == 1 & uneven)] <- NA
  counts <- count_alleles(local_text(reads_vcf(reads)), ancestral = "REF")
  expect_equal(counts$least_balance, 0.24, tolerance = 0.06)
  expect_equal(counts$calls$inbreeding, c(pop1 = 0))
  expect_equal(frequency_ratio(counts, genotypes), 1, tolerance = 0.015)
})

test_that("a filter on missing calls after one on quality is applied again to our own calls", {
  set.seed(14)
  genotypes <- drawn_genotypes(20000, 16)
  reads <- sequenced_calls(genotypes, 14, quality = 30)
  missing <- rowSums(is.na(reads$genotypes))
  most <- stats::median(missing)
  reads <- lapply(reads, \(x) x[missing <= most, ])
  # Depth then matters only if the caller needed many reads.
  for (least in c(0, 7)) {
    own <- lapply(reads, \(x) x[pmin(rowSums(reads$ref), rowSums(reads$alt)) >= least, ])
    counts <- count_alleles(local_text(reads_vcf(own)), ancestral = "REF")
    expect_equal(min(counts$called), 2 * (16 - most))
    expect_equal(sum(counts$records), nrow(own$ref))
    expect_equal(frequency_ratio(counts, genotypes), 1, tolerance = 0.03)
  }
})
