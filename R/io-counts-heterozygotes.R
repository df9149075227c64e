# Too many heterozygotes at a site, from collapsed paralogs; and too few in a population.

# The rows of the SNPs at which nearly everyone is heterozygous, in the file or among the `study`
# populations.
find_paralogs <- function(scanned, study, reads) {
  seen <- heterozygotes_seen(reads, scanned$level)
  found <- overly_heterozygous(scanned$all, seen, scanned)
  mapped <- scanned[c("alt", "called", "heterozygotes")]
  if (NROW(scanned$survey$samples) < 0.95 * nrow(scanned$by_sample)) {
    mapped <- lapply(mapped, function(counts) rowSums(counts[, study, drop = FALSE]))
    found <- sort(union(found, overly_heterozygous(with_minor(mapped), seen, scanned)))
  }
  found
}

# Random mating makes at most half of a sample heterozygous, of whom a share `seen` are called so.
# In a small sample all may be by chance, so sites are dropped only if there are five times as many
# as that explains, and they are not one cluster.
overly_heterozygous <- function(genotypes, seen, scanned) {
  rows <- which(genotypes$heterozygotes >= 0.4 * seen * genotypes$called)
  rows <- rows[genotypes$called[rows] >= 12L]
  if (!length(rows)) {
    return(integer())
  }
  minor <- genotypes$minor
  seen <- rep_len(seen, length(minor))
  diploids <- genotypes$called[rows] %/% 2L
  chance <- stats::pbinom(genotypes$heterozygotes[rows] - 1L, diploids, seen[rows] / 2, FALSE)
  rows <- rows[order(chance)]
  by_chance <- sort(chance) * sum(minor >= 0.3 * genotypes$called)
  last <- max(which(by_chance <= 0.2 * seq_along(rows)), 0L)
  rows <- rows[seq_len(last)]
  if (!last || last > length(minor) / 2 || looks_hybrid(genotypes, minor, seen)) {
    return(integer())
  }
  many <- min(stats::ppois(seq_len(last) - 1L, by_chance[seq_len(last)], FALSE)) < 1e-4
  spread <- length(unique(snp_blocks(scanned, 10L)[rows])) >= 4L
  if (by_chance[1L] < 1e-4 || (many && spread)) sort(rows) else integer()
}

# F1 hybrids are all heterozygous where their parents' populations differ, but unlike paralogs that
# comes with too many heterozygotes at lower frequencies too.
looks_hybrid <- function(genotypes, minor, seen) {
  called <- genotypes$called
  lower <- which(minor > pmax(0.1 * called, 1) & minor <= 0.35 * called)
  expected <- minor[lower] / (called[lower] - 1) * (called[lower] - minor[lower])
  sum(as.double(genotypes$heterozygotes[lower])) > 1.05 * sum(seen[lower] * expected)
}

# Each population's inbreeding `estimate`, or 0 unless it is three errors above that, and its `se`.
#
# F is one less the chance that an individual's two copies differ, over that for copies from two
# individuals. Both are averaged over pairs of individuals, and a pair counts only where the other
# samples alone carry the site through the filters. So no filter biases it.
measure_inbreeding <- function(scanned, ploidy, least_count, reads) {
  estimate <- se <- stats::setNames(numeric(length(ploidy)), names(ploidy))
  if (!2L %in% ploidy || nrow(scanned$alt) < 100L) {
    return(list(estimate = estimate, se = se))
  }
  all <- scanned$all
  least <- carrying_copies(max(all$called), least_count, reads)
  levels <- length(reads$shares %||% 1)
  pairs <- cpp_genotype_pairs(
    scanned$alt, scanned$called, scanned$heterozygotes, all$called - all$alt, all$alt, least,
    snp_blocks(scanned, 48L) + 48L * ((scanned$level %||% 1L) - 1L), 48L * levels
  )
  for (p in which(ploidy == 2L)) {
    own <- array(pairs[, p, ], c(6L, 48L, levels))
    depths <- if (!is.null(reads)) {
      # Those of the sites where the pairs differ.
      differing <- colSums(own * pair_estimates(NULL, NULL)[, "between"], dims = 2L) + 1e-9
      mixed_depths(reads$levels[p], differing)[[1L]]
    }
    sums <- crossprod(rowSums(own, dims = 2L), pair_estimates(depths, reads))
    deficit <- 1 - sum(sums[, "within"]) / sum(sums[, "between"])
    if (!isTRUE(sum(sums[, "between"]) > 20)) next
    residuals <- (sums[, "within"] - (1 - deficit) * sums[, "between"]) / sum(sums[, "between"])
    # Linkage may reach across short blocks.
    variance <- function(blocks) blocks * stats::var(colSums(matrix(residuals, ncol = blocks)))
    se[p] <- sqrt(max(variance(48), variance(12), kinship_variance(scanned, p, deficit)))
    if (deficit > max(3.3 * se[p], 0.01)) estimate[p] <- min(deficit, 1)
  }
  list(estimate = estimate, se = se)
}

# The copies of each allele, among a file's `copies`, that carry a site through filters and caller.
# Errors of calling gather in singletons, which all but the smallest samples can spare.
carrying_copies <- function(copies, least_count, reads) {
  max(
    if (copies >= 12L || !is.null(reads)) 2L else 0L, if (least_count > 1L) least_count,
    sum(enough_reads(40L, 0, reads) < 0.9) + !is.null(reads)
  )
}

# For each pair of calls, in the order of PairWeights: unbiased estimates of the chances that two
# true copies differ `within` an individual and `between` the two, given what depth does to calls.
pair_estimates <- function(depths, reads) {
  heterozygous <- c(0, 1, 0)
  frequency <- c(0, 0.5, 1)
  if (!is.null(depths)) {
    calls <- lapply(read_chances(depths, reads), colSums)
    false <- calls$homozygote[2L]
    heterozygous <- (heterozygous - false) / (calls$heterozygote[2L] - false)
    stray <- sum(calls$homozygote * frequency)
    frequency <- (frequency - stray) / (1 - 2 * stray)
  }
  first <- c(1L, 1L, 1L, 2L, 2L, 3L)
  second <- c(1L, 2L, 3L, 2L, 3L, 3L)
  cbind(
    within = (heterozygous[first] + heterozygous[second]) / 2,
    between = frequency[first] + frequency[second] - 2 * frequency[first] * frequency[second]
  )
}

# In one short region all blocks share a genealogy, in which some individuals' two copies are near
# kin by chance. Only the spread among individuals shows that.
kinship_variance <- function(scanned, p, deficit) {
  short <- !is.null(scanned$position) && length(scanned$contigs) < 10L &&
    length(scanned$contigs) * (max(scanned$position) - min(scanned$position)) < 1e6
  if (!short) {
    return(0)
  }
  samples <- scanned$survey$samples
  shares <- stats::na.omit(samples$heterozygosity[as.integer(samples$population) == p])
  max((1 - deficit)^2 * stats::var(shares) / mean(shares)^2 / length(shares), 0, na.rm = TRUE)
}
