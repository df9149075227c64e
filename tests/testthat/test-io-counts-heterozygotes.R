test_that("each population's inbreeding is measured, whatever the filter and depth", {
  set.seed(1)
  genotypes <- drawn_genotypes(8000, 24, rep(c(0, 0.3, 0.9), each = 8))
  map <- stats::setNames(rep(c("a", "b", "c"), each = 8), colnames(genotypes))
  sources <- list(
    genotypes, frequent(without_calls(genotypes, 0.2), 0.1),
    local_text(reads_vcf(drawn_reads(genotypes, 3)))
  )
  for (source in sources) {
    calls <- count_alleles(source, map)$calls
    expect_identical(calls$inbreeding[["a"]], 0)
    expect_lt(max(abs(calls$inbreeding - c(0, 0.3, 0.9)) / calls$inbreeding_se), 3)
    expect_lt(max(calls$inbreeding_se), 0.03)
  }
})

test_that("the weights of pairs are those of a sum over every pair", {
  set.seed(2)
  genotypes <- without_calls(drawn_genotypes(60, 7), 0.2)
  expected <- matrix(0, 3, 3)
  for (site in asplit(genotypes, 1)) {
    called <- site[!is.na(site)]
    for (pair in utils::combn(length(called), 2, simplify = FALSE)) {
      if (min(sum(called[-pair]), sum(2 - called[-pair])) < 2) next
      cell <- rbind(sort(called[pair], decreasing = TRUE) + 1)
      expected[cell] <- expected[cell] + 1 / (length(called) - 1)
    }
  }
  total <- function(x) cbind(as.integer(rowSums(x, na.rm = TRUE)))
  found <- cpp_genotype_pairs(
    total(genotypes), total(2 * !is.na(genotypes)), total(genotypes == 1), total(2 - genotypes),
    total(genotypes), 2L, rep(1L, nrow(genotypes)), 1L
  )
  expect_equal(c(found), expected[lower.tri(expected, diag = TRUE)])
})

test_that("collapsed paralogs are dropped and counted, and shorten the sequence by their share", {
  set.seed(3)
  genotypes <- drawn_genotypes(6000, 20)
  collapsed <- seq_len(nrow(genotypes)) %% 20 == 0
  genotypes[collapsed, ] <- 1
  counts <- count_alleles(genotypes)
  expect_equal(counts$records[["paralog"]], sum(collapsed), tolerance = 0.03)
  expect_equal(sum(counts$records), nrow(genotypes))
  expect_null(counts$calls)
  expect_output(print(counts), "dropped: nearly everyone is heterozygous")
  expect_identical(nrow(count_alleles(genotypes, correct = FALSE)$called), nrow(genotypes))
  for (least in c(1, 5)) {
    x <- as_sfs(count_alleles(frequent(genotypes, least)), sample_sizes = 40, sequence_length = 1e6)
    expect_equal(sequence_length(x), 0.95e6, tolerance = 0.01)
  }
  # Three samples could not show them, but the whole file does.
  few <- suppressMessages(count_alleles(genotypes, c(s1 = "a", s2 = "a", s3 = "a")))
  expect_identical(few$records[["paralog"]], counts$records[["paralog"]])
  shallow <- count_alleles(local_text(reads_vcf(drawn_reads(genotypes, 3 * (1 + collapsed)))))
  expect_equal(shallow$records[["paralog"]], sum(collapsed), tolerance = 0.1)
  expect_equal(mean_depths(shallow$calls), c(pop1 = 3 / (1 - exp(-3))), tolerance = 0.02)
})

test_that("F1 hybrids and tiny samples are not paralogs", {
  set.seed(4)
  kept <- function(x) expect_identical(nrow(count_alleles(x)$called), nrow(x))
  for (diploids in c(1, 2, 4, 6, 8)) kept(drawn_genotypes(5000, diploids))
  parent <- function() stats::runif(4000 * 15) < stats::rbeta(4000, 0.1, 0.3)
  hybrids <- matrix(parent() + parent(), 4000, dimnames = list(NULL, paste0("s", 1:15)))
  expect_gt(sum(rowSums(hybrids == 1) == 15), 100)
  kept(frequent(hybrids, 1))
})
