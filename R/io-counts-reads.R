# What the reads behind diploid calls show: depths, errors, and the rare alleles that the caller
# lost. The tables are those of ReadTotals in src/core/io/tally.h.

# `scanned` with the genotypes that a fit can model and each SNP's `level` of depth, and what its
# `reads` show; or NULL for those if depth is unknown, or too high to matter.
review_depth <- function(scanned, design) {
  study <- seq_along(design$populations)
  calls <- sum(scanned$by_sample[, c("ref", "heterozygous", "alt")])
  known <- sum(scanned$by_sample[, "with_depth"]) >= 0.9 * calls
  if (!known) {
    return(review_bare(use_recalled(scanned, NULL, study), study))
  }
  if (!is.null(scanned$least_depth)) scanned$sure_copies <- scanned$reads$all$called
  level <- scanned$reads$level
  reads <- if (sum(level > 0L) >= 200L && any(scanned$reads$depths[, , study] > 0)) {
    level[level == 0L] <- which.max(tabulate(level))
    used <- which(tabulate(level) > 0L)
    scanned$level <- match(level, used)
    depths <- scanned$reads$depths[, used, study, drop = FALSE]
    review_reads(scanned, depths, design$populations, calls)
  }
  scanned <- use_recalled(scanned, reads, study)
  if (is.null(reads)) scanned$level <- NULL
  if (identical(reads$least, 0L)) {
    return(review_shallow(scanned, reads, study))
  }
  list(scanned = scanned, reads = reads)
}

# As new_reads(), or NULL. `depths` counts calls by their reads, their site's level and population.
review_reads <- function(scanned, depths, populations, calls) {
  totals <- scanned$reads
  counts <- lapply(stats::setNames(seq_along(populations), populations), function(p) {
    own <- matrix(depths[, , p], nrow(depths))
    if (sum(own) == 0) own[] <- rowSums(depths, dims = 2L)
    own <- own[seq_len(max(row(own)[own > 0])), , drop = FALSE]
    own[, colSums(own) == 0] <- 1e-9 * rowSums(own)
    own
  })
  # Deep sites are likelier to be in the file, but hardly so if both alleles are common. Collapsed
  # paralogs are deep too, and mostly heterozygous.
  written <- scanned$written
  common <- written$minor >= 0.2 * written$called & written$heterozygotes <= 0.3 * written$called
  common <- scanned$level[common]
  shares <- (tabulate(common, ncol(depths)) / tabulate(scanned$level) + 1e-6) *
    rowSums(colSums(depths))
  # Tools that swap REF and ALT may leave AD as it was.
  by_allele <- totals$with_alleles >= 0.9 * calls && totals$contradicted < 0.005 * calls
  reads <- new_reads(
    lapply(counts, proportions, 2L), shares, if (by_allele) least_reads(totals) else 0L, 0,
    least_depth = scanned$least_depth, least_balance = scanned$least_balance
  )
  if (!depth_matters(reads)) {
    return(NULL)
  }
  # PL cannot show a stray read among many others, and a filter on GQ removes calls that have one.
  deepest <- if (totals$inferred > 0.1 * calls) 12L else 20L
  measurable <- by_allele && is.null(reads$least_depth)
  reads$error <- if (measurable) read_error(totals$balance, deepest) else usual_error
  reads
}

# `levels` has each population's chances of 1, 2, ... reads, in a column for each level of sites,
# and `shares` has the levels' shares of the calls. `depths` is their mixture. `least` is the reads
# that a minor allele needs, or 0 if the reads of each allele are not known.
new_reads <- function(levels, shares, least, error, ...) {
  list(
    levels = levels, shares = proportions(shares), depths = mixed_depths(levels, shares),
    least = least, error = error, assumed_error = cpp_assumed_error(), ...
  )
}

mixed_depths <- function(levels, shares) lapply(levels, \(own) c(own %*% proportions(shares)))

# The depth and the balance of a Strictness, as in src/core/calls/quality.h, that no call passes
# which the file's own filters would have removed. `balance` is NULL if there are no reads.
fair_calls <- function(balance) {
  if (is.null(balance)) {
    return(c(1, 0))
  }
  depth <- fair_depth(balance)
  share <- balance_edge(balance, max(depth, 2L))
  c(max(depth, if (share > 0) 2L), share)
}

# The greatest share of reads at which a filter on allele balance removed heterozygotes, or 0. They
# are compared with a binomial through those of even reads, among calls as sure as `least_depth`.
balance_edge <- function(balance, least_depth) {
  depth <- rep(4:40, 4:40 %/% 2L)
  minor <- sequence(4:40 %/% 2L)
  share <- minor / depth
  twice <- 2 * minor < depth
  cells <- cbind(minor, depth - minor) + 1L
  calls <- balance[cells] + twice * balance[cells[, 2:1]]
  chances <- (1 + twice) * stats::dbinom(minor, depth, 0.5)
  even <- share >= 1 / 3 & share >= 0.5 - 1.5 / depth
  due <- chances * (rowsum(calls * even, depth) / rowsum(chances * even, depth))[depth - 3L]
  sure <- which(share > 0.12 & cpp_kept_shares(minor, depth - minor, least_depth) > 0)
  sums <- apply(rowsum(cbind(calls, due)[sure, ], share[sure]), 2L, cumsum)
  last <- which.max(sums[, 2L] / 2 - sums[, 1L])
  edge <- sort(unique(share[sure]))[last]
  # Simulators may split reads evenly, but a filter in use leaves a binomial above its edge.
  above <- share > edge & share <= edge + 0.08
  binomial <- edge <= 0.36 && isTRUE(abs(log(sum(calls[above]) / sum(due[above]))) < 0.5)
  if (binomial && sums[last, 2L] >= 25 && sums[last, 1L] < 0.2 * sums[last, 2L]) edge else 0
}

# The depth from which a call's being in the file says little about its genotype. A filter on GQ
# passes a heterozygote with two reads, but a homozygote only with about GQ / 3. So below that depth
# nearly every call has reads of both alleles, which no sample of SNPs gives otherwise.
fair_depth <- function(balance) max(mixed_edge(balance), prior_edge(balance))

mixed_edge <- function(balance) {
  depth <- c(row(balance) + col(balance) - 2L)
  by_depth <- \(calls) rowsum(c(calls), depth)[seq_len(nrow(balance) - 1L) + 1L]
  calls <- by_depth(balance)
  mixed <- by_depth(balance * (row(balance) > 1L & col(balance) > 1L))
  deeper <- \(x) sum(x) - cumsum(x)
  usual <- deeper(mixed) / deeper(calls)
  unfair <- mixed > 0.9 * calls & cumsum(mixed) > 0.9 * cumsum(calls)
  last <- max(which(calls >= 20 & unfair & usual < 0.6), 0L)
  if (last == 0L || sum(mixed[seq_len(last)]) < 0.005 * sum(mixed)) {
    return(1L)
  }
  # The qualities of bases blur the edge.
  excess <- (mixed - 1.3 * usual * calls) / sqrt(usual * calls)
  while (isTRUE(excess[last + 1L] > 2)) last <- last + 1L
  last + 1L
}

# Where GQ includes a prior from the site's frequency, as bcftools' does, the commoner homozygote
# passes with few reads, and the rarer one only with many. ALT is mostly the rarer allele. The last
# depth with too few of its homozygotes is some 10 points of GQ short of what a singleton needs.
prior_edge <- function(balance) {
  depths <- 1:33
  ref <- balance[1L, -1L]
  alt <- balance[-1L, 1L]
  # Samples that differ in both depth and ancestry make a slower trend, so near depths are compared.
  deeper <- \(x) cumsum(x)[depths + 6L] - cumsum(x)[depths + 1L]
  due <- (ref + alt)[depths] * deeper(alt) / deeper(ref + alt)
  alt <- alt[depths]
  short <- \(alt, due, share, errors) isTRUE(alt < min(share * due, due - errors * sqrt(due)))
  last <- which(cumsum(due) >= 40)[1L]
  if (!short(cumsum(alt)[last], cumsum(due)[last], 0.6, 3.5)) {
    return(1L)
  }
  while (short(alt[last + 1L], due[last + 1L], 0.85, 2)) last <- last + 1L
  last + 4L
}

# Whether 1 in 200 singletons is lost or miscalled. Fewer move no estimate by more than about 1%.
depth_matters <- function(reads) {
  too_few <- seq_len(if (reads$least > 0L) reads$least else usual_least_reads)
  found <- function(depths) sum(read_chances(depths, reads)$heterozygote[-too_few, 2L])
  min(vapply(reads$depths, found, 0)) <= 0.995
}

# Puts the genotypes that were called again in place of the `study` populations' own. `all` is then
# the whole file's, which is otherwise as it was `written`.
use_recalled <- function(scanned, reads, study) {
  scanned$all <- scanned$written
  if (isTRUE(reads$least > 0L)) {
    recalled <- scanned$reads$recalled
    for (part in c("alt", "called", "heterozygotes")) {
      scanned[[part]][, study] <- recalled[[part]][, study]
    }
    scanned[c("ref_reads", "alt_reads")] <- recalled[c("ref_reads", "alt_reads")]
    scanned$all <- with_minor(scanned$reads$all)
  }
  scanned$reads <- NULL
  scanned
}

# Each `depth` up to the `deepest` with each number of reads `seen` of an allele: the `call` of its
# copies, and the `chances` of that in a true `heterozygote`, and in a `homozygote` of the other.
read_outcomes <- function(deepest, reads) {
  depth <- rep(seq_len(deepest), seq_len(deepest) + 1L)
  seen <- sequence(seq_len(deepest) + 1L) - 1L
  e <- reads$assumed_error
  least <- depth * log(2 * (1 - e)) / log((1 - e) / e)
  chances <- lapply(c(heterozygote = 0.5, homozygote = reads$error), function(chance) {
    chances <- stats::dbinom(seen, depth, chance)
    if (is.null(reads$least_depth)) {
      return(chances)
    }
    kept <- cpp_kept_shares(seen, depth - seen, reads$least_depth, reads$least_balance %||% 0)
    chances <- chances * kept
    chances / (rowsum(chances, depth)[depth] + 1e-300)
  })
  call <- (seen > least) + (depth - seen <= least)
  list(depth = depth, seen = seen, call = call, chances = chances)
}

# For a true `heterozygote`, and a true `homozygote` of the other allele: the chances of 0, 1, ...
# reads of an allele (in rows) together with a call of 0, 1 or 2 copies of it (in columns).
read_chances <- function(depths, reads) {
  outcomes <- read_outcomes(length(depths), reads)
  weights <- outer(outcomes$call, 0:2, `==`) * depths[outcomes$depth]
  lapply(outcomes$chances, \(chances) unname(rowsum(weights * chances, outcomes$seen)))
}

# The depths of all populations together.
pooled_depths <- function(reads) {
  most <- max(lengths(reads$depths))
  Reduce(`+`, lapply(reads$depths, function(x) c(x, numeric(most - length(x))))) /
    length(reads$depths)
}

# The share of heterozygotes that are called so, at sites of each `level`.
heterozygotes_seen <- function(reads, level) {
  if (is.null(reads)) {
    return(1)
  }
  outcomes <- read_outcomes(max(lengths(reads$depths)), reads)
  seen <- rowsum(outcomes$chances$heterozygote * (outcomes$call == 1L), outcomes$depth)
  by_level <- lapply(reads$levels, \(own) colSums(own * seen[seq_len(nrow(own))]))
  (Reduce(`+`, by_level) / length(by_level))[level]
}

# The reads from which the caller loses almost no site. A heterozygote is as likely to have a ALT
# and b REF reads as the reverse, whatever the depths and the history. So the sites with r ALT reads
# that such a swap would give more should be as many as those that it would bring down to r.
least_reads <- function(totals) {
  mirror <- totals$mirror
  gain <- row(mirror) - col(mirror)
  # Reads of REF may map more easily, which makes the side with fewer ALT reads the likelier.
  odds <- reference_bias(totals$balance)
  levels <- 1L + 1:18
  kept <- colSums(mirror * (gain > 0))[levels]
  due <- rowSums(mirror * (gain < 0) * odds^pmin(-gain, 20))[levels]
  chance <- stats::pnorm((kept - due) / sqrt(kept + due + 1))
  # Errors that were taken for alleles give too many sites with very few reads.
  amiss <- (chance < 0.005 & kept < 0.95 * due) | (chance > 0.999 & kept > 2 * due & levels <= 5L)
  sound <- which(!amiss & due >= 20 & kept > 0.6 * due)
  last <- max(which(amiss & seq_along(amiss) < min(sound, Inf)), 0L)
  # Next to a plain loss, less proof is needed of another.
  while (last > 0L && isTRUE(chance[last + 1L] < 0.05)) last <- last + 1L
  # A threshold on reads is sudden. One on QUAL tails off, further than chance lets it be seen.
  sudden <- last == 0L || (kept[last] == 0 && isTRUE(due[last + 1L] >= 100))
  max(last + if (sudden) 1L else 2L, 2L)
}

# Reads of REF for each one of ALT, in clear heterozygotes; at least 1.
reference_bias <- function(balance) {
  alt <- row(balance) - 1
  ref <- col(balance) - 1
  clear <- balance * (pmin(alt, ref) >= pmax(2, (alt + ref) / 5))
  min(max((sum(clear * ref) + 1000) / (sum(clear * alt) + 1000), 1), 1.5)
}

# The chance that a read of a homozygote shows the other allele, or 0 unless errors are plain. The
# reads of each call are a mixture of three binomials, which is fitted by EM.
read_error <- function(balance, deepest) {
  shallow <- row(balance) + col(balance) - 2 <= deepest
  used <- which(balance > 0 & (shallow | sum(balance[shallow]) < 1000))
  calls <- balance[used]
  alt <- row(balance)[used] - 1
  ref <- col(balance)[used] - 1
  fit <- function(error) {
    chances <- cbind(error^alt * (1 - error)^ref, 0.5^(alt + ref), error^ref * (1 - error)^alt)
    shares <- rep(1 / 3, 3L)
    for (step in 1:20) {
      total <- drop(chances %*% shares)
      shares <- shares * drop((calls / total) %*% chances) / sum(calls)
    }
    sum(calls * log(total))
  }
  if (sum(calls) < 1000) {
    return(0)
  }
  best <- stats::optimize(function(x) fit(exp(x)), log(c(1e-6, 0.05)), maximum = TRUE, tol = 0.02)
  if (best$objective - fit(0) > 2) exp(best$maximum) else 0
}
