# How often count_alleles() finds the flaws of calls, and how often it finds some in clean ones.
#
#   PEER_PYTHON=/path/to/python Rscript bench/detection.R [pattern] [sets] [folder]
#
# It uses the installed demefit. `pattern` picks among the parts: filters, cohorts, families,
# depth, inbreeding, paralogs and clean. The last needs msprime, and `folder` keeps its files.
library(demefit)
`%||%` <- rlang::`%||%`
for (helper in c("calls", "flaws")) source(sprintf("tests/testthat/helper-%s.R", helper))

arguments <- commandArgs(trailingOnly = TRUE)
pattern <- if (length(arguments) >= 1) arguments[1] else ""
sets <- if (length(arguments) >= 2) as.integer(arguments[2]) else 10L
folder <- if (length(arguments) >= 3) arguments[3] else tempdir()

spectra_of <- function(copies) {
  lapply(
    list(constant = c(1, 1), growth = c(10, 0.3), crash = c(0.1, 0.05)),
    function(x) as.array(expected_sfs("two_epoch", copies, c(nu = x[1], T = x[2])))[2:copies]
  )
}
spectra <- spectra_of(200)

found <- function(x) {
  if (is.character(x) && length(x) > 1) {
    writeLines(x, file <- tempfile())
    on.exit(unlink(file))
    x <- file
  }
  counts <- suppressMessages(count_alleles(x))
  calls <- counts$calls
  c(
    snps = nrow(counts$called), count = calls$least_count %||% 1, reads = calls$least_reads %||% 0,
    f = unname(calls$inbreeding %||% 0), se = unname(calls$inbreeding_se %||% NA),
    paralogs = sum(counts$records["paralog"], na.rm = TRUE),
    depth = sum(calls$depths[[1]] * seq_along(calls$depths[[1]])), error = calls$error %||% 0
  )
}

# `one(case)` gives the findings in one set, to which the case's columns are joined.
study <- function(one, ...) {
  set.seed(1)
  cases <- expand.grid(..., set = seq_len(sets), stringsAsFactors = FALSE)
  cbind(cases, do.call(rbind, lapply(split(cases, seq_len(nrow(cases))), one)))
}

report <- function(formula, results) print(stats::aggregate(formula, results, mean), digits = 3)

# `lost` is the share of the sites that would pass our rule, but which the filter took.
filters <- function() {
  one <- function(case) {
    genotypes <- drawn_genotypes(case$sites, 25, case$inbreeding, spectra[[case$history]])
    genotypes <- without_calls(genotypes, 0.1 * (case$set %% 2))
    later <- switch(case$removed,
      calls = without_calls(genotypes, case$blur),
      samples = genotypes[, seq_len(25 * (1 - case$blur))]
    )
    least <- if (case$least < 1) case$least * 2 * rowSums(!is.na(genotypes)) else case$least
    passed <- minor_copies(genotypes) >= least
    result <- found(later[passed, ])
    c(result, lost = mean(!passed[minor_copies(later) >= result[["count"]]]))
  }
  results <- study(
    one,
    least = c(1, 2, 3, 0.05, 0.1), blur = c(0, 0.02, 0.1, 0.3), removed = c("calls", "samples"),
    inbreeding = c(0, 0.5, 0.95), history = names(spectra), sites = c(2000, 10000)
  )
  results$noticed <- results$count > 1
  results$right <- results$lost < 0.02
  unfiltered <- results$noticed[results$least == 1]
  cat("False alarms:", sum(unfiltered), "of", length(unfiltered), "\n")
  results <- results[results$least != 1, ]
  report(cbind(snps, noticed, right, lost) ~ blur + removed + sites, results)
  report(cbind(noticed, right, count, lost) ~ least + blur, results)
  report(cbind(noticed, right, lost) ~ inbreeding + history, results)
}

# A few `diploids` are cut from a cohort of 100, with or without the SNPs that no longer vary.
cohorts <- function() {
  spectra <- spectra_of(1000)
  one <- function(history) {
    genotypes <- drawn_genotypes(40000, 100, 0, spectra[[history]])
    rows <- expand.grid(least = c(1, 5, 0.05, 0.1), diploids = c(4, 6, 10, 20, 40), all = 0:1)
    copies <- minor_copies(genotypes)
    do.call(rbind, lapply(split(rows, seq_len(nrow(rows))), function(row) {
      passed <- copies >= if (row$least < 1) 200 * row$least else row$least
      few <- genotypes[, seq_len(row$diploids)]
      left <- minor_copies(few)
      count <- found(few[passed & (row$all | left > 0), ])[["count"]]
      cbind(row, history, count, lost = mean(!passed[left >= count]))
    }))
  }
  set.seed(1)
  results <- do.call(rbind, lapply(rep(names(spectra), sets), one))
  results$noticed <- results$count > 1
  # as_sfs() refuses a count that leaves no site.
  results$right <- is.nan(results$lost) | results$lost < 0.02
  print(round(100 * stats::ftable(tapply(
    results$noticed, results[c("all", "least", "history", "diploids")], mean
  ))))
  report(cbind(noticed, right, lost) ~ diploids + all, results[results$least != 1, ])
}

# Parents with their children, in one population or as hybrids of two.
families <- function() {
  one <- function(case) {
    parents <- drawn_genotypes(case$sites, case$couples * 2, 0, spectra[[case$history]])
    if (case$hybrids) parents <- two_species(frequent(parents[, seq_len(case$couples)], 1))
    genotypes <- with_children(parents, each = case$each)
    found(without_calls(frequent(genotypes, case$least), 0.05))
  }
  results <- study(
    one,
    couples = c(4, 12), each = 1:3, hybrids = c(FALSE, TRUE), history = names(spectra),
    least = 1:3, sites = c(2000, 10000)
  )
  report(cbind(noticed = count > 1, count) ~ history + each + least, results)
}

depth <- function() {
  one <- function(case) {
    genotypes <- drawn_genotypes(6000, 20, case$inbreeding, spectra$constant)
    reads <- drawn_reads(genotypes, case$mean, 0.001 * (case$set %% 2))
    kept <- minor_copies(reads$genotypes) >= case$least
    found(reads_vcf(lapply(reads, function(x) x[kept, ])))
  }
  results <- study(one, mean = c(2, 4, 8, 15, 30), inbreeding = c(0, 0.5), least = c(1, 3))
  report(cbind(count, reads, f, depth, error, paralogs) ~ mean + inbreeding + least, results)
}

inbreeding <- function() {
  one <- function(case) {
    genotypes <- drawn_genotypes(8000, case$diploids, case$truth, spectra$constant)
    found(frequent(without_calls(genotypes, 0.1), case$least))
  }
  results <- study(one, truth = c(0, 0.05, 0.3, 0.95), diploids = c(3, 6, 25), least = c(1, 2))
  results$covered <- abs(results$f - results$truth) <= 1.96 * pmax(results$se, 0, na.rm = TRUE)
  report(cbind(noticed = f > 0, f, covered, count) ~ truth + diploids + least, results)
}

paralogs <- function() {
  one <- function(case) {
    genotypes <- drawn_genotypes(5000, case$diploids, 0, spectra$constant)
    collapsed <- stats::runif(nrow(genotypes)) < case$share
    genotypes[collapsed, ] <- 1
    if (case$mean < Inf) genotypes <- reads_vcf(drawn_reads(genotypes, case$mean * (1 + collapsed)))
    c(found(genotypes), collapsed = sum(collapsed))
  }
  results <- study(one, share = c(0, 0.02), diploids = c(4, 8, 25), mean = c(2, 6, Inf))
  report(cbind(collapsed, paralogs, f, count) ~ share + diploids + mean, results)
}

clean <- function() {
  if (!length(Sys.glob(file.path(folder, "*.vcf")))) {
    system2(Sys.getenv("PEER_PYTHON"), c("bench/peers/clean_calls.py", shQuote(folder), sets))
  }
  files <- Sys.glob(file.path(folder, "*.vcf"))
  names <- do.call(rbind, strsplit(basename(files), "-"))
  results <- data.frame(history = names[, 1], layout = names[, 2], t(sapply(files, found)))
  report(
    cbind(snps, filter = count > 1, paralogs = paralogs > 0, deficit = f > 0) ~ layout + history,
    results
  )
  # The same, cut to a few samples, with and without the SNPs that then no longer vary.
  cut <- t(sapply(files, function(file) {
    calls <- as.matrix(utils::read.table(file)[-(1:9)])
    genotypes <- (calls == "0/1") + 2 * (calls == "1/1")
    few <- lapply(c(four = 4, six = 6), \(n) genotypes[, seq_len(n), drop = FALSE])
    varying <- \(x) rbind(frequent(x, 1), 1)
    vapply(c(few, varying = lapply(few, varying)), \(x) found(x)[["count"]] > 1, NA)
  }))
  print(rowsum(cut + 0, paste(results$history, results$layout)))
}

parts <- c("filters", "cohorts", "families", "depth", "inbreeding", "paralogs", "clean")
for (part in grep(pattern, parts, value = TRUE)) {
  cat("\n", part, "\n", sep = "")
  get(part)()
}
