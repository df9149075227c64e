least_count <- function(...) suppressMessages(count_alleles(...))$calls$least_count %||% 1L

test_that("a filter on count or frequency is found at its edge", {
  set.seed(1)
  genotypes <- drawn_genotypes(5000, 25)
  expect_identical(least_count(genotypes), 1L)
  for (least in c(2L, 3L, 5L)) expect_identical(least_count(frequent(genotypes, least)), least)
  expect_identical(least_count(frequent(genotypes, 0.05)), 3L)
  holed <- without_calls(genotypes, 0.1)
  expect_identical(least_count(holed), 1L)
  expect_identical(least_count(frequent(holed, 0.1)), 5L)
  # This takes singletons only from the sites with over 45 copies.
  expect_identical(least_count(frequent(holed, 0.022)), 2L)
})

test_that("files or contigs that were filtered by different rules all get the strictest", {
  set.seed(1)
  for (rules in list(c(2L, 4L), c(3L, 1L), c(1L, 5L, 3L), c(1L, 1L))) {
    parts <- lapply(rules, \(least) as_calls(frequent(drawn_genotypes(1500, 12), least)))
    part <- rep(seq_along(parts), vapply(parts, nrow, 0L))
    calls <- do.call(rbind, parts)
    expect_identical(least_count(local_vcf(calls, contig = part)), max(rules))
    here <- environment()
    files <- vapply(split(seq_along(part), part), function(rows) {
      local_vcf(calls[rows, ], position = rows, env = here)
    }, "")
    expect_identical(least_count(files), max(rules))
  }
})

test_that("a contig that lacks rare alleles through linkage is no sign of a filter", {
  set.seed(1)
  genotypes <- drawn_genotypes(4000, 12)
  carried <- \(copies) rep(1:0, c(copies, 12 - copies))
  for (branches in list(7, c(2, 3, 3, 5, 9), c(4, 4, 11))) {
    linked <- t(vapply(rep_len(branches, 300), carried, numeric(12)))
    contig <- rep(1:2, c(nrow(genotypes), 300))
    file <- local_vcf(as_calls(rbind(genotypes, linked)), contig = contig)
    expect_identical(least_count(file), 1L)
  }
})

test_that("an edge is found after calls or samples are removed", {
  set.seed(2)
  genotypes <- drawn_genotypes(10000, 25)
  for (least in c(2, 3, 5)) {
    filtered <- frequent(genotypes, least)
    expect_equal(least_count(without_calls(filtered, 0.1)), least)
    expect_equal(least_count(filtered[, 1:20]), least)
  }
  # Only the few sites that had over 40 copies needed three.
  holed <- frequent(without_calls(drawn_genotypes(20000, 22), 0.2), 0.05)
  expect_equal(least_count(without_calls(holed, 0.05)), 3)
  # Singletons are now nearly as many as doubletons, but have fewer calls.
  expect_equal(least_count(without_calls(frequent(genotypes, 2), 0.4)), 2)
})

test_that("inbreeding neither hides a filter nor passes for one", {
  set.seed(3)
  for (inbreeding in c(0.5, 0.95)) {
    genotypes <- drawn_genotypes(8000, 25, inbreeding)
    expect_identical(least_count(genotypes), 1L)
    expect_identical(least_count(frequent(genotypes, 2)), 2L)
    expect_true(least_count(without_calls(frequent(genotypes, 5), 0.1)) %in% 5:6)
  }
  # So slight a blur leaves no singleton, but a few doubletons.
  blurred <- without_calls(frequent(drawn_genotypes(3000, 25, 0.5), 3), 0.02)
  expect_identical(least_count(frequent(blurred, 2)), 3L)
  lines <- drawn_genotypes(3000, 25, 1)
  expect_null(suppressMessages(count_alleles(lines))$calls)
  haploid <- suppressMessages(count_alleles(frequent(lines, 6)))$calls
  expect_identical(c(haploid$least_count, haploid$ploidy), c(3L, pop1 = 1L))
})

test_that("every source judges a filter among all of its samples", {
  set.seed(4)
  genotypes <- frequent(drawn_genotypes(1500, 20), 4)
  map <- stats::setNames(rep("a", 8), colnames(genotypes)[1:8])
  expect_identical(least_count(genotypes, map), 4L)
  expect_identical(count_every_form(vcf_lines(as_calls(genotypes)), map)$calls$least_count, 4L)
  for (format in c("plink", "packed", "text")) {
    expect_identical(least_count(local_fileset(genotypes, format), map), 4L)
  }
  alt <- rowSums(genotypes)
  table <- c("In Out Allele1 a Allele2 a", paste("-A- -A- A", 40 - alt, "G", alt))
  expect_identical(least_count(local_text(table)), 4L)
})

test_that("samples that are left out need not be readable", {
  calls <- cbind(c("0/1", "1/1"), c("0/7", "x"))
  counts <- suppressMessages(count_alleles(local_vcf(calls), c(s1 = "a")))
  expect_identical(counts$derived, cbind(a = 1:2))
  counts <- suppressMessages(count_alleles(cbind(s1 = 1:2, s2 = 9), c(s1 = "a")))
  expect_identical(counts$derived, cbind(a = 1:2))
})

test_that("hybrids, strangers, crashes and small files are not taken for filters", {
  set.seed(5)
  genotypes <- drawn_genotypes(3000, 20)
  fixed <- function(...) matrix(c(..., numeric(20))[1:20], 3000, 20, byrow = TRUE)
  for (differences in list(fixed(1, 1), fixed(1, 1, 1), fixed(2), fixed(2, 2), fixed(rep(2, 10)))) {
    expect_identical(least_count(rbind(genotypes, differences)[sample(5000), ]), 1L)
  }
  for (set in 1:10) {
    expect_identical(least_count(drawn_genotypes(3000, 20, spectrum = rep(1, 99))), 1L)
  }
  # One chromosome, copied from five founders, has no allele that only one copy carries.
  founders <- sample(rep(1:5, c(2, 3, 7, 12, 16)))
  copies <- matrix(stats::runif(2500) < 0.3, 500)[, founders]
  crashed <- rbind(copies[, 1:20] + copies[, 21:40], frequent(genotypes[1:60, ], 1))
  expect_identical(least_count(crashed[sample(nrow(crashed)), ]), 1L)
  expect_null(count_alleles(frequent(genotypes, 3)[1:15, ])$calls)
})

test_that("a distant outgroup neither passes for a filter nor hides one", {
  set.seed(11)
  ingroup <- drawn_genotypes(4000, 20)
  sites <- nrow(ingroup)
  outgroup <- matrix(rep(c(0, 2), c(sites, 3 * sites)), 4 * sites, 3)
  colnames(outgroup) <- paste0("o", 1:3)
  genotypes <- cbind(rbind(ingroup, matrix(0, 3 * sites, 20)), outgroup)[sample(4 * sites), ]
  popmap <- stats::setNames(rep(c("a", "out"), c(20, 3)), colnames(genotypes))
  found <- function(x) {
    c(
      least_count(x, popmap, ancestral = "out"), least_count(2 - x, popmap),
      least_count(x, popmap, pseudo_haploid = FALSE), least_count(x, popmap[1:20])
    )
  }
  expect_equal(found(without_calls(genotypes, 0.2)), rep(1, 4))
  expect_equal(found(without_calls(frequent(genotypes, 3), 0.1)), rep(3, 4))
})

test_that("a filter is found in a few samples that were cut from the cohort", {
  set.seed(12)
  cohort <- drawn_genotypes(30000, 60)
  # The share of the sites that pass our rule, but which the filter took.
  lost <- function(least, diploids, left) {
    few <- cohort[, seq_len(diploids)]
    passed <- minor_copies(cohort) >= least
    count <- least_count(few[passed & minor_copies(few) >= left, ])
    expect_lte(count, least + (least > 1))
    mean(!passed[minor_copies(few) >= count])
  }
  expect_lt(lost(12, 6, 1), 0.02)
  expect_lt(lost(3, 20, 1), 0.02)
  # SNPs that no longer vary show the cut, and then a slighter lack of singletons is proof enough.
  expect_lt(lost(4, 10, 0), 0.02)
  for (diploids in c(4, 10, 30)) expect_identical(lost(1, diploids, 0), 0)

  expect_match(cut_sentence(count_alleles(frequent(cohort, 3)[, 1:4])), "no correction exists")
  expect_output(print(count_alleles(frequent(cohort, 3)[, 1:4])), "no alternate allele left")
  expect_null(cut_sentence(count_alleles(without_calls(cohort[1:5000, ], 0.1))))

  few <- frequent(cohort, 24)[, 1:5]
  expect_error(as_sfs(count_alleles(few)), "No correction", class = "demefit_error_uncorrectable")
})

test_that("parents and their children are not taken for a filter, and hide none", {
  set.seed(13)
  parents <- drawn_genotypes(6000, 12)
  hybrids <- with_children(two_species(parents))
  map <- stats::setNames(rep(c("a", "b", "f1"), each = 12), colnames(hybrids))
  expect_gt(sum(minor_copies(hybrids) == 2), sum(minor_copies(hybrids) == 1))
  expect_identical(least_count(hybrids, map), 1L)
  expect_identical(least_count(hybrids, map, "a"), 1L)
  for (each in 1:3) {
    family <- with_children(parents, each = each)
    expect_identical(least_count(without_calls(family, 0.05)), 1L)
    expect_gte(least_count(without_calls(frequent(family, 3), 0.05)), 3L)
  }
  family <- with_children(parents, each = 2)
  counts <- count_every_form(vcf_lines(as_calls(family)))
  expect_null(counts$calls)
  expect_identical(read_signs(as_sfs(counts, sample_sizes = 48), FALSE)$least_count, 1L)
  expect_identical(least_count(local_fileset(family, "plink")), 1L)
})

test_that("kin are the pairs that share far more doubletons than others do", {
  everyone <- c(utils::combn(8, 2))
  expect_identical(shared_by_kin(rep(everyone, 30)), 0)
  expect_equal(shared_by_kin(c(everyone, rep(c(1, 9, 9, 2), 14))), 0.5)
  expect_identical(shared_by_kin(integer()), 0)
})

test_that("the misfit to any history is 0 for every history, and not for a filter", {
  misfit <- \(sites, copies) cpp_history_misfit(sites, copies, 0, 1, 0)
  withr::local_seed(14)
  for (copies in c(12, 20, 40, 200)) {
    values <- stats::setNames(10^stats::runif(4, c(-2, -2, -2, -3), c(1.5, 1.5, 0, -0.5)), c(
      "nuB", "nuF", "TB", "TF"
    ))
    folded <- fold_sfs(expected_sfs("three_epoch", copies, values))
    sites <- (1e5 * folded$counts / sum(folded))[1 + seq_len(min(copies / 2 - 1, 9))]
    expect_lt(misfit(sites, copies), 1)
    expect_gt(misfit(replace(sites, 1, 0.8 * sites[2]), copies), 50)
  }
})
