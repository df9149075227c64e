# Pseudo-haploid samples: one gene copy, written twice.

# Counts the alleles of `source`, and again if some samples prove to be pseudo-haploid, or if it is
# to `correct` a filter on genotype quality. A count has `by_sample`, with the sample_columns().
count_source <- function(source, groups, pseudo_haploid, correct = FALSE) {
  scanned <- source$count(groups, logical(length(groups)))
  haploid <- pseudo_haploid & looks_haploid(scanned, groups)
  if (any(haploid)) {
    cli::cli_inform(c(
      "Counting one gene copy from {sum(haploid)} sample{?s} with no heterozygous call:
       {.val {source$samples[haploid]}}.",
      i = "To count two, give {.code pseudo_haploid = FALSE}."
    ), class = "demefit_message_haploid")
  }
  strictness <- fair_calls(if (correct) scanned$reads$balance)
  if (any(haploid) || strictness[1L] > 1) scanned <- source$count(groups, haploid, strictness)
  scanned$strictness <- strictness
  if (strictness[1L] > 1) scanned$least_depth <- as.integer(strictness[1L])
  if (strictness[2L] > 0) scanned$least_balance <- strictness[2L]
  if (scanned$unread > 0) {
    # Such calls are common, and cli takes longer over its markup than a small file takes to read.
    calls <- if (scanned$unread == 1) "call with a DP of 0 was" else "calls with a DP of 0 were"
    rlang::inform(c(
      paste(format_count(scanned$unread), calls, "dropped as missing."),
      i = "If such calls were imputed, keep them with `imputed = TRUE`."
    ), class = "demefit_message_depth")
  }
  scanned$sites <- sorted_sites(scanned)
  scanned$haploid <- source$samples[haploid]
  scanned
}

# An outbred diploid has about as many heterozygous calls as homozygous alternate ones, so none in
# 100 is no chance, unless the SNPs are all linked. In one short region, now and then a sample's two
# copies are near kin. Once a population has such samples, less proof is asked of its others, which
# may have few calls or be the line that the reference came from.
looks_haploid <- function(scanned, groups) {
  calls <- scanned$by_sample[, c("ref", "alt"), drop = FALSE]
  calls[scanned$by_sample[, "heterozygous"] > 0 | is.na(groups), ] <- NA
  proven <- (pmin(calls[, 1L], calls[, 2L]) >= 100) %in% TRUE
  few <- any(proven) && sum(proven) < max(2, sum(!is.na(groups)) / 10)
  placed <- length(scanned$contigs) == 1L && !is.null(scanned$position)
  if (few && placed && diff(range(scanned$position)) < 1e5) proven[] <- FALSE
  (rowSums(calls) > 0) %in% TRUE & groups %in% groups[proven]
}
