# Shallow diploid calls that do not give the reads of each allele: DP alone, or bare genotypes.
# They cannot be called again, nor their sites screened by reads. vignette("calls") has the method.

# What such calls cannot show is taken to be usual: the reads that bcftools needs at a QUAL of 30,
# and the chance that a base of quality 30 is one given other base.
usual_least_reads <- 6L
usual_error <- 0.001 / 3

# As review_depth(), for calls whose `reads` are known from DP alone.
review_shallow <- function(scanned, reads, study) {
  trend <- sample_trend(scanned$survey$samples)
  thinned <- if (trend > 0) undo_quality(scanned, study)
  if (!is.null(thinned)) {
    return(list(scanned = thinned))
  }
  found <- weigh_prior(scanned, study, 1L, \(sums) known_depths(sums, reads))
  list(scanned = undo_prior(scanned, found, study), reads = c(reads, flattened = found$prior))
}

# As review_depth(), for bare genotypes. They are left alone unless there is a sign of low depth.
review_bare <- function(scanned, study) {
  samples <- scanned$survey$samples
  depth <- records_depth(scanned$site_depths, samples$missing)
  told <- depth < 20
  if (nrow(scanned$alt) < 200L || !any(told, samples$missing > 0)) {
    return(list(scanned = scanned))
  }
  limits <- called_limits(scanned$all$called[sampled_snps(scanned, 2e4)], nrow(scanned$by_sample))
  trend <- sample_trend(samples)
  shown <- trend != 0 || (!is.null(limits) && sites_look_shallow(scanned, study))
  if (!any(told, shown)) {
    return(list(scanned = scanned))
  }
  scanned$level <- findInterval(scanned$all$called, limits, left.open = TRUE) + 1L
  if (trend > 0) {
    return(list(scanned = undo_quality(scanned, study) %||% replace(scanned, "level", NULL)))
  }
  # INFO counts reads that were not used, and samples that have gone, so it may be too high.
  most <- if (shown) 0.9 else dropout(usual_depths(0.7 * depth))
  found <- weigh_prior(scanned, study, 4L, \(sums) guessed_depths(sums, samples, most))
  reads <- new_reads(
    found$levels, tabulate(scanned$level), 0L, usual_error,
    guessed = TRUE, flattened = found$prior
  )
  list(scanned = undo_prior(scanned, found, study), reads = reads)
}

# Whether the SNPs at `rows` have far more heterozygotes than chance gives, as paralogs do. Those
# are dropped later, and must neither sway what is found here nor be hidden by it.
looks_collapsed <- function(scanned, rows) {
  diploids <- scanned$all$called[rows] %/% 2L
  most <- stats::qbinom(0.999, 0:max(diploids), 0.5)
  scanned$all$heterozygotes[rows] > most[diploids + 1L]
}

plain_snps <- function(scanned) {
  rows <- sampled_snps(scanned, 2e4)
  rows[!looks_collapsed(scanned, rows)]
}

# Matrices of the SNPs at `rows`, with a column for each of `study` and a last one for all samples.
site_genotypes <- function(scanned, study, rows = plain_snps(scanned)) {
  part <- \(name) cbind(scanned[[name]][rows, study, drop = FALSE], scanned$all[[name]][rows])
  sapply(c("alt", "called", "heterozygotes"), part, simplify = FALSE)
}

# The called copies that part the sites into up to four levels, if sites differ by more than chance.
called_limits <- function(called, samples) {
  levels <- min(length(called) %/% 500L, 4L)
  missing <- 1 - mean(called) / (2 * samples)
  if (levels < 2L || stats::var(called / 2) < 2 * samples * missing * (1 - missing)) {
    return(NULL)
  }
  limits <- stats::quantile(called, (seq_len(levels - 1L) / levels)^2, names = FALSE, type = 1L)
  unique(limits[limits < max(called)])
}

# The reads that INFO gives for each sample, or Inf; `sums` are SiteTable's `site_depths`. SLiM
# writes one depth throughout, and imputed calls are `missing` far too seldom for theirs.
records_depth <- function(sums, missing) {
  if (!isTRUE(sums[1L] >= 200)) {
    return(Inf)
  }
  depth <- sums[3L] / sums[2L]
  varies <- sums[4L] / sums[3L] - sums[3L] / sums[1L] > 0.5
  if (varies && mean(missing) > 0.1 * exp(-depth) - 1 / sums[2L]) depth else Inf
}

# -1 if the samples that lack more calls plainly have fewer heterozygotes, 1 if more, and else 0.
# Few reads make calls missing and hide heterozygotes, the second as the square root of the first.
# A filter on GQ then takes the homozygotes instead. Inbreeding has no tie to missing calls.
sample_trend <- function(samples) {
  samples <- samples[which(samples$heterozygosity > 0), ]
  usual <- \(x) stats::ave(x, samples$population)
  lacking <- sqrt(samples$missing) - usual(sqrt(samples$missing))
  relative <- samples$heterozygosity / usual(samples$heterozygosity) - 1
  freedom <- nrow(samples) - length(unique(samples$population)) - 1L
  correlation <- sum(lacking * relative) / sqrt(sum(lacking^2) * sum(relative^2))
  statistic <- correlation * sqrt(max(freedom, 0L) / max(1 - correlation^2, 1e-9))
  if (freedom >= 3L && isTRUE(stats::pt(-abs(statistic), freedom) < 0.001)) sign(statistic) else 0
}

# Whether the sites that lack more calls have fewer heterozygotes, over 16 blocks of the genome.
sites_look_shallow <- function(scanned, study) {
  sites <- site_genotypes(scanned, study)
  called <- sites$called[, ncol(sites$called)]
  group <- 2L * spread_evenly(length(called), 16L) - (called < mean(called))
  sums <- pair_sums(sites, group, 32L, 0)
  seen <- matrix(colSums(sums$within) / colSums(sums$between), 2L)
  gap <- seen[2L, ] - seen[1L, ]
  isTRUE(mean(gap) > max(0.03, stats::qt(0.999, 15L) * stats::sd(gap) / 4))
}

# The PairWeights, with a column for each population within each `group` of sites. A pair counts if
# the other samples have that `frequency` of each allele, and would pass any filter.
site_pairs <- function(sites, group, groups, frequency) {
  last <- ncol(sites$alt)
  alt <- sites$alt[, last]
  ref <- sites$called[, last] - alt
  minor <- pmin.int(alt, ref)
  rarer <- cumsum(tabulate(minor))
  least <- max(3, sum(rarer < 0.02 * max(rarer)) + 1, frequency * (mean(alt + ref) - 4))
  pairs <- cpp_genotype_pairs(
    sites$alt, sites$called, sites$heterozygotes, ref, alt, least, group, groups
  )
  matrix(pairs[, -last, ], 6L)
}

# How often two copies differ `within` individuals and `between` them, by population and group.
pair_sums <- function(sites, group, groups, frequency) {
  sums <- crossprod(site_pairs(sites, group, groups, frequency), pair_estimates(NULL, NULL))
  lapply(c(within = "within", between = "between"), \(kind) matrix(sums[, kind], ncol = groups))
}

# Drops heterozygotes at random until they are as often missing as homozygotes, or gives NULL if
# they are. Random mating gives twice as many pairs of heterozygotes as of unlike homozygotes.
undo_quality <- function(scanned, study) {
  level <- scanned$level[plain_snps(scanned)]
  pairs <- site_pairs(site_genotypes(scanned, study), level, max(scanned$level), 0)
  usual <- sum(pairs[4L, ]) / sum(pairs[3L, ])
  if (!is.finite(usual) || sqrt(usual / 2) < 1.03) {
    return(NULL)
  }
  odds <- matrix(sqrt((pairs[4L, ] + 20 * usual) / (pairs[3L, ] + 20) / 2), length(study))
  ranks <- order(scanned$sites$order)
  plain <- !looks_collapsed(scanned, seq_along(ranks))
  for (p in study) {
    # Multiples of a square root are spread evenly, and need no seed.
    draws <- (ranks * sqrt(4 * p - 2)) %% 1
    chance <- plain * pmax(1 - 1 / odds[p, ], 0)[scanned$level]
    lost <- as.integer(stats::qbinom(draws, pmax.int(scanned$heterozygotes[, p], 0L), chance))
    for (part in c("alt", "called", "heterozygotes")) {
      copies <- lost * (1L + (part == "called"))
      scanned[[part]][, p] <- scanned[[part]][, p] - copies
      scanned$all[[part]] <- scanned$all[[part]] - copies
    }
  }
  scanned$all <- with_minor(scanned$all[c("alt", "called", "heterozygotes")])
  replace(scanned, c("level", "thinned"), list(NULL, TRUE))
}

# Whether the caller had a `prior`, with the `levels` and `inbreeding` that `explain()` then gives.
#
# Under a flat prior, the deficit of heterozygotes is the same at every frequency. A prior from the
# site's frequency turns rare homozygotes into heterozygotes, so that the deficit grows with it.
weigh_prior <- function(scanned, study, rounds, explain) {
  sites <- site_genotypes(scanned, study)
  level <- scanned$level[plain_snps(scanned)]
  levels <- max(scanned$level)
  measure <- function(sites, prior) {
    all <- pair_sums(sites, level, levels, 0)
    common <- pair_sums(sites, level, levels, 0.25)
    seen <- \(sums) sum(sums$within) / sum(sums$between)
    trend <- seen(Map(`-`, all, common)) - seen(common)
    c(explain(if (prior) common else all), prior = prior, trend = trend)
  }
  flat <- measure(sites, FALSE)
  if (!isTRUE(flat$trend > 0)) {
    return(flat)
  }
  # What is undone shows more of the depth and inbreeding, which in turn say what to undo. Known
  # depths leave little for further `rounds` to find.
  found <- measure(sites, TRUE)
  for (round in seq_len(rounds)) {
    flattened <- cpp_flatten_prior(sites, level, seq_along(level), found$levels, found$inbreeding)
    found <- measure(flattened, TRUE)
  }
  if (isTRUE(abs(found$trend) < flat$trend)) found else flat
}

# The share of heterozygotes whose reads are all of one allele, for each column of `depths`.
dropout <- function(depths) colSums(depths * 2^(1 - row(depths)))

# The deficit that is left in each population, when a share `lost` of heterozygotes is not seen.
further_deficit <- function(sums, lost) {
  pmax(1 - rowSums(sums$within) / rowSums(sums$between * (1 - lost)), 0, na.rm = TRUE)
}

# A column of chances for each of the `means`. Samples commonly differ in depth by about a third.
usual_depths <- function(means) {
  proportions(outer(1:63, means, \(depth, mean) stats::dnbinom(depth, 8, mu = mean)), 2L)
}

dropout_by_depth <- local({
  means <- exp(seq(log(0.3), log(18), length.out = 30L))
  list(mean = means, lost = dropout(usual_depths(means)))
})

known_depths <- function(sums, reads) {
  lost <- do.call(rbind, lapply(reads$levels, dropout))
  list(levels = reads$levels, inbreeding = further_deficit(sums, lost))
}

# The depths that would give the deficit of heterozygotes, as far as missing calls allow. Poisson
# reads that leave a share m of calls missing hide 2 sqrt(m) / (1 + sqrt(m)) of the heterozygotes.
guessed_depths <- function(sums, samples, most_lost) {
  root <- sqrt(samples$missing)
  most <- c(tapply(2 * root / (1 + root), samples$population, mean))
  inbreeding <- pmin(further_deficit(sums, pmin(1.1 * most, most_lost)), 0.99)
  # A population with few pairs borrows from the rest.
  usual <- rep((colSums(sums$within) + 1) / (colSums(sums$between) + 1), each = length(most))
  lost <- 1 - (sums$within + 20 * usual) / (sums$between + 20) / (1 - inbreeding)
  means <- stats::approx(dropout_by_depth$lost, dropout_by_depth$mean, lost, rule = 2L)$y
  levels <- lapply(seq_along(most), \(p) usual_depths(matrix(means, length(most))[p, ]))
  list(levels = stats::setNames(levels, names(most)), inbreeding = inbreeding)
}

undo_prior <- function(scanned, found, study) {
  if (!found$prior) {
    return(scanned)
  }
  sites <- site_genotypes(scanned, study, seq_along(scanned$level))
  ranks <- order(scanned$sites$order)
  sites <- cpp_flatten_prior(sites, scanned$level, ranks, found$levels, found$inbreeding)
  for (part in names(sites)) scanned[[part]][, study] <- sites[[part]][, study]
  scanned$all <- with_minor(lapply(sites, \(part) part[, length(study) + 1L]))
  scanned
}

# Sites that cannot be screened by their reads need so many copies that they seldom have too few.
unread_edge <- function(reads) {
  if (!identical(reads$least, 0L)) {
    return(1L)
  }
  reads$least <- usual_least_reads
  quarter <- ceiling(4 * (cumsum(reads$shares) - reads$shares / 2))
  used <- which(reads$shares > 0)
  enough <- vapply(split(used, quarter[used]), function(own) {
    reads$depths <- mixed_depths(reads$levels, replace(0 * reads$shares, own, reads$shares[own]))
    sum(reads$shares[own]) * enough_reads(40L, 0, reads)
  }, numeric(40L))
  sum(rowSums(enough) < 0.98) + 1L
}
