sums_of <- \(ld) as.data.frame(ld)$sum
bins <- c(0, 2e-6, 1e-5, 5e-5)

test_that("a pair's statistics are the means over distinct individuals", {
  withr::local_seed(1)
  for (sizes in list(7, c(6, 7), c(5, 6, 5), c(4, 4, 5, 4))) {
    groups <- sample(rep(seq_along(sizes), sizes))
    genotypes <- linked_genotypes(2, sum(sizes))
    genotypes[, 1] <- 1
    # One call is missing at each site, where the population can spare them.
    if (sizes[1] > 5) genotypes[cbind(1:2, which(groups == 1)[2:3])] <- NA
    ld <- matrix_ld(genotypes, groups = LETTERS[groups], populations = LETTERS[seq_along(sizes)])
    measured <- subset(as.data.frame(ld), !is.na(from))
    naive <- naive_pair_ld(genotypes[1, ], genotypes[2, ], groups, measured$statistic)
    expect_equal(measured$sum, naive, tolerance = 1e-12)
  }
})

test_that("the estimates are unbiased over every sample of four", {
  haplotypes <- rbind(c(1, 1), c(1, 0), c(0, 1), c(0, 0))
  shares <- c(0.3, 0.1, 0.15, 0.45)
  diploids <- expand.grid(1:4, 1:4)
  kinds <- haplotypes[diploids[[1]], ] + haplotypes[diploids[[2]], ]
  chances <- tapply(shares[diploids[[1]]] * shares[diploids[[2]]], kinds %*% c(3, 1), sum)
  samples <- unique(t(apply(expand.grid(rep(list(0:8), 4)), 1, sort)))
  genotypes <- rbind(samples %/% 3, samples %% 3)
  colnames(genotypes) <- paste0("s", 1:4)
  # Each sample's pair is at a distance, and so in a bin, of its own.
  index <- seq_len(nrow(samples))
  ld <- matrix_ld(
    genotypes, c(0 * index, index), c(index, index),
    bins = (c(index, max(index) + 1) - 0.5) * 1e-8, blocks = 1
  )
  weights <- apply(samples, 1, \(own) dmultinom(tabulate(own + 1, 9), prob = chances))
  d <- 0.3 - 0.4 * 0.45
  truth <- c(d^2, d * (1 - 2 * 0.4) * (1 - 2 * 0.45), 0.4 * 0.6 * 0.45 * 0.55)
  expect_equal(drop(matrix(head(sums_of(ld), -1), 3) %*% weights), truth)
})

test_that("pairs fall in the right bins, on every instruction set and for large samples", {
  withr::local_seed(2)
  for (case in list(c(9, 0.3), c(70, 0), c(2100, 0.01))) {
    genotypes <- linked_genotypes(14, case[1], case[2], keep = 0.4)
    genotypes[, 1] <- 1
    position <- sample(c(100 * 1:12, 300, 300))
    contig <- rep(c("b", "a"), c(11, 3))
    pairs <- subset(expand.grid(i = 1:14, j = 1:14), contig[i] == contig[j])
    pairs <- subset(pairs, position[i] < position[j] & position[j] - position[i] < 900)
    pairs <- pairs[rowSums(!is.na(genotypes[pairs$i, ] + genotypes[pairs$j, ])) >= 4, ]
    bin <- factor(findInterval(position[pairs$j] - position[pairs$i], c(0, 200, 500)), 1:3)
    # The unbiased square of half the covariance, from central sums.
    each <- mapply(pairs$i, pairs$j, FUN = function(i, j) {
      both <- !is.na(genotypes[i, ] + genotypes[j, ])
      n <- sum(both)
      u <- scale(genotypes[i, both], scale = FALSE)
      v <- scale(genotypes[j, both], scale = FALSE)
      parts <- c(sum(u * v)^2, sum(u^2) * sum(v^2), sum(u^2 * v^2))
      sum(c((n - 1) * (n - 2), 1, -n * (n - 1)) * parts) / prod(4, n - 0:3)
    })
    for (simd in c("portable", "avx2", "")) {
      withr::local_envvar(DEMEFIT_SIMD = simd)
      ld <- matrix_ld(genotypes, position, contig, bins = c(0, 2e-6, 5e-6, 9e-6))
      measured <- subset(as.data.frame(ld), statistic == "DD_0_0")
      expect_equal(measured$pairs, as.vector(table(bin)))
      expect_equal(measured$sum, as.vector(tapply(each, bin, sum, default = 0)), tolerance = 1e-9)
    }
  }
})

test_that("H is the chance that two copies differ", {
  withr::local_seed(3)
  genotypes <- linked_genotypes(50, 12, missing = 0.05)
  groups <- rep(c("A", "B"), 6)
  counts <- count_alleles(genotypes, data.frame(colnames(genotypes), groups), correct = FALSE)
  k <- counts$derived
  n <- counts$called
  within <- unname(colSums(k * (n - k) / choose(n, 2)))
  between <- sum((k[, 1] * (n - k)[, 2] + k[, 2] * (n - k)[, 1]) / (n[, 1] * n[, 2]))
  expect_equal(tail(sums_of(matrix_ld(genotypes, groups = groups)), 3), append(within, between, 1))
})

test_that("every source of genotypes gives the same sums", {
  withr::local_seed(4)
  genotypes <- linked_genotypes(60, 13, missing = 0.05)
  position <- cumsum(sample(200, 60))
  popmap <- data.frame(colnames(genotypes), c(rep(c("A", "B"), 6), "left out"))
  exact <- matrix_ld(genotypes, position, "chr1", popmap[[2]], c("B", "A"), bins = bins)
  expect_same <- function(x, ...) {
    ld <- measure_ld(x, popmap, c("B", "A"), 1e-8, bins, correct = FALSE, ...)
    expect_equal(ld, exact)
  }
  lines <- declare_fields(vcf_lines(as_calls(genotypes), position = position))
  expect_same(local_text(lines))
  expect_same(as_vcfr(lines))
  expect_same(local_text(sub("./.", ".", lines, fixed = TRUE)))
  for (format in c("plink", "packed", "plain")) {
    expect_same(local_fileset(genotypes, format, position = position))
  }
  expect_same(t(genotypes), sites = data.frame("chr1", position))
  skip_if_not_installed("adegenet")
  light <- methods::new(
    methods::getClass("genlight", where = asNamespace("adegenet")), t(genotypes),
    chromosome = rep("chr1", 60), position = position, parallel = FALSE
  )
  expect_same(light, ploidy = 2)
  bcf <- withr::local_tempfile()
  bcftools("view", "-Ob", "-o", bcf, local_text(lines))
  expect_same(bcf)
})

test_that("order, repeats, files and unusable records change nothing", {
  withr::local_seed(5)
  genotypes <- linked_genotypes(40, 6)
  genotypes[, 1] <- 1
  calls <- as_calls(genotypes)
  position <- 50 * 1:40
  measure <- \(x, ...) sums_of(measure_ld(x, NULL, NULL, 1e-8, bins, correct = FALSE, ...))
  exact <- measure(local_vcf(calls, position = position))
  rows <- sample(c(1:40, 3:9))
  expect_equal(measure(local_vcf(calls[rows, ], position = position[rows])), exact)
  expect_equal(measure(c(
    local_vcf(calls[15:40, 6:1], position = position[15:40], samples = paste0("s", 6:1)),
    local_vcf(calls[1:20, ], position = position[1:20])
  )), exact)
  extra <- vcf_lines(
    rbind(calls[1:5, ], "1/1"),
    position = c(55, 100, 65, 65, 70, 75),
    filter = c("q10", rep(".", 5)), alt = c("G", "AT", "C", "G", "C,T", "G")
  )
  expect_equal(measure(local_text(c(extra, vcf_lines(calls, position = position)[-(1:2)]))), exact)
  expect_equal(
    measure(local_vcf(calls, position = position), callable = local_text("chr1\t0\t1000")),
    measure(local_vcf(calls[1:20, ], position = position[1:20]))
  )
  # A half call is a missing one, and so is a call with no reads.
  pairs_only <- \(file) head(measure(file), -1)
  with_call <- function(call, ...) {
    local_vcf(replace(calls, 47, call), position = position, ..., env = parent.frame())
  }
  missing <- pairs_only(with_call("./."))
  expect_false(isTRUE(all.equal(missing, head(exact, -1))))
  expect_equal(pairs_only(with_call("./1")), missing)
  expect_equal(suppressMessages(pairs_only(with_call("1/1:0", format = "GT:DP"))), missing)
})

test_that("a simulator's sites at one position are each used once, and are no pair", {
  withr::local_seed(6)
  genotypes <- linked_genotypes(6, 8)
  genotypes[, 1] <- 1
  genotypes[3, ] <- rev(genotypes[2, ])
  position <- c(10, 20, 20, 20, 30, 40)
  lines <- vcf_lines(as_calls(genotypes), position = position)
  lines[3:8] <- mapply(sub, "\t[.]\t", paste0("\t", 1:6, "\t"), lines[3:8])
  file <- local_text(c("##source=tskit 1.0", lines[c(2:4, 4:8)]))
  ld <- measure_ld(file, recombination = 1e-8, bins = c(0, 1e-6), correct = FALSE)
  expect_identical(ld$pairs, 12)
  expect_equal(sums_of(ld), sums_of(matrix_ld(genotypes, position, bins = c(0, 1e-6))))
})

test_that("blocks and threads do not change the sums", {
  withr::local_seed(7)
  genotypes <- linked_genotypes(40000, 5)
  genotypes[, 1] <- 1
  whole <- matrix_ld(genotypes, bins = bins, blocks = 7)
  first <- sums_of(matrix_ld(genotypes[1:14000, ], bins = bins))
  parts <- list(13951:28000, 27951:40000, 13951:14000, 27951:28000)
  parts <- vapply(parts, \(rows) sums_of(matrix_ld(genotypes[rows, ], bins = bins)), first)
  expect_equal(sums_of(whole), first + drop(parts %*% c(1, 1, -1, -1)))
  expect_identical(ncol(whole$blocks), 7L)
  threads <- \(n) withr::with_envvar(
    c(RCPP_PARALLEL_NUM_THREADS = n), matrix_ld(genotypes, bins = bins, blocks = 7)
  )
  expect_identical(threads(1), threads(2))

  file <- local_vcf(as_calls(genotypes), position = 100L * 1:40000)
  streamed <- measure_ld(file, NULL, NULL, 1e-8, bins, blocks = 7, correct = FALSE)
  expect_identical(streamed$blocks, whole$blocks)
  withr::local_options(demefit.memory_limit = 1.4e6)
  expect_error(matrix_ld(genotypes, bins = bins), "genotypes held at once")
})

test_that("a sample of the pairs stands for them all", {
  withr::local_seed(8)
  genotypes <- linked_genotypes(6000, 20, keep = 0.98)
  edges <- c(1e-6, 1e-5, 3e-5, 1e-4)
  all <- matrix_ld(genotypes, bins = edges)
  some <- matrix_ld(genotypes, bins = edges, max_pairs = 6e4)
  expect_identical(some$all_pairs, all$pairs)
  expect_equal(some$pairs, all$pairs / ceiling(all$pairs / 6e4), tolerance = 0.01)
  expect_equal(mean_distances(some), mean_distances(all), tolerance = 0.005)
  ratios <- \(ld) subset(as.data.frame(ld, normalize = "A"), statistic == "DD_0_0")$ratio
  expect_equal(ratios(some), ratios(all), tolerance = 0.02)
})

test_that("the example's statistics are those of the history that made it", {
  ld <- expect_silent(example_ld())
  measured <- as.data.frame(ld, normalize = "north")
  model <- expected_ld(
    "split_mig", ld$populations, c(nu1 = 2, nu2 = 0.5, T = 0.3, m = 1), 4e4 * ld$nodes$distance
  )
  means <- t(rowsum(t(matrix(model$value, 18)) * ld$nodes$weight, ld$nodes$bin))
  expected <- c(t(t(means[1:15, ]) / means[10, ]), means[16:18, 1] / means[16, 1])
  z <- ((measured$ratio - expected) / measured$std_error)[measured$std_error > 0]
  expect_lt(max(abs(z)), 4)
  expect_gt(sd(z), 0.4)
})

test_that("flawed calls are warned of", {
  withr::local_seed(9)
  counts <- sample(59, 3000, TRUE, 1 / 1:59)
  genotypes <- t(vapply(counts, \(k) colSums(matrix(sample(60) <= k, 2)), numeric(30)))
  colnames(genotypes) <- paste0("s", 1:30)
  measure <- function(genotypes) {
    measure_ld(genotypes, recombination = 1e-8, sites = data.frame(1, seq_len(nrow(genotypes))))
  }
  expect_silent(measure(genotypes))
  expect_warning(ld <- measure(genotypes[counts %in% 3:57, ]), "fewer than 3 copies")
  expect_output(print(ld), "fewer than 3 copies")
  lost <- genotypes == 1 & runif(length(genotypes)) < 0.3
  expect_warning(measure(replace(genotypes, lost, 2 * rbinom(sum(lost), 1, 0.5))), "heterozygotes")
  dropped <- genotypes != 1 & runif(length(genotypes)) < 0.2
  warnings <- capture_warnings(ld <- measure(replace(genotypes, dropped, NA)))
  expect_match(warnings, "too many heterozygotes", all = FALSE)
  expect_error(fit_demography(ld, "constant"), "filter on GQ")
})

test_that("what cannot be measured is refused, with the reason", {
  withr::local_seed(10)
  genotypes <- linked_genotypes(600, 8)
  calls <- as_calls(genotypes)
  refused <- function(x, message, ...) {
    expect_error(measure_ld(x, recombination = 1e-8, ...), message, class = "demefit_error")
  }
  expect_error(measure_ld(genotypes), "recombination")
  refused(genotypes, "no positions")
  refused(genotypes, "each of the 600 SNPs", sites = data.frame(1, 1:5))
  refused(genotypes, "each of the 600 SNPs", sites = data.frame(1, c(NA, 2:600)))
  refused(genotypes, "whole bases", sites = data.frame(1, 1:600 / 1e6))
  refused(local_vcf(calls), "own positions", sites = data.frame(1, 1:600))
  refused(local_vcf(calls, position = 0), "no positions|disagree")
  refused(local_vcf(calls[, 1:3]), "four individuals")
  refused(local_vcf(calls), "No two SNPs", bins = c(0.1, 0.2))
  refused(local_vcf(calls[1, , drop = FALSE]), "Fewer than two")
  refused(local_vcf(calls, contig = 1:600), "No two SNPs")
  refused(local_vcf(calls), "in Morgans", bins = c(0, 1000))
  for (bad in list(1, c(2, 1) / 10, c(-1, 1), c(0, NA), "a")) refused(calls, "bins", bins = bad)
  refused(local_vcf(substr(calls, 3, 3)), "haploid")
  refused(local_vcf(as_calls(2 * (genotypes > 0))), "never heterozygous")
  refused(genotypes, "polyploid", ploidy = 4)
  refused(local_vcf(replace(calls, col(calls) > 3, "./.")), "called at both", correct = FALSE)
  calls[501:600, 1:4] <- substr(calls[501:600, 1:4], 3, 3)
  refused(local_vcf(calls, rep(c("1", "X"), c(500, 100))), '"X" are not diploid')
})
