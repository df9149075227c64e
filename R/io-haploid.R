# Pseudo-haploid samples: one gene copy, written twice.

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
