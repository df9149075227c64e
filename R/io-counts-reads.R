# What the reads behind diploid calls show: depths, errors, and the rare alleles that the caller
# lost. The tables are those of ReadTotals in src/core/io/tally.h.

# What a caller is taken to need where DP alone cannot show it: bcftools' need at a QUAL of 30.
usual_least_reads <- 4L

# NULL if depth is unknown or too high to matter. Otherwise each population's `depths`, the `least`
# reads that a minor allele needs (0 if only DP is known), the `error` and the `assumed_error`.
review_reads <- function(scanned, design) {
  totals <- scanned$reads
  calls <- sum(scanned$by_sample[, c("ref", "heterozygous", "alt")])
  if (is.null(totals) || nrow(scanned$alt) < 200L || sum(totals$depths) < 0.9 * calls) {
    return(NULL)
  }
  # Tools that swap REF and ALT may leave AD as it was.
  by_allele <- totals$with_alleles >= 0.9 * calls && totals$contradicted < 0.005 * calls
  depths <- lapply(seq_along(design$populations), depth_chances, totals)
  if (anyNA(unlist(depths))) {
    return(NULL)
  }
  reads <- list(
    depths = stats::setNames(depths, design$populations), error = 0,
    assumed_error = totals$assumed_error, least = if (by_allele) least_reads(totals) else 0L
  )
  if (!depth_matters(reads)) {
    return(NULL)
  }
  if (by_allele) reads$error <- read_error(totals$balance)
  reads
}

# The depth from which a call's being in the file says little about its genotype. A filter on GQ
# passes a heterozygote with two reads, but a homozygote only with about GQ / 3. So below that depth
# nearly every call has reads of both alleles, which no sample of SNPs gives otherwise.
fair_depth <- function(balance) {
  depth <- c(row(balance) + col(balance) - 2L)
  by_depth <- \(calls) rowsum(c(calls), depth)[seq_len(nrow(balance) - 1L) + 1L]
  calls <- by_depth(balance)
  mixed <- by_depth(balance * (row(balance) > 1L & col(balance) > 1L))
  deeper <- \(x) sum(x) - cumsum(x)
  usual <- deeper(mixed) / deeper(calls)
  last <- max(which(calls >= 20 & mixed > 0.9 * calls & usual < 0.6), 0L)
  if (last == 0L || sum(mixed[seq_len(last)]) < 0.005 * sum(mixed)) {
    return(1L)
  }
  # The qualities of bases blur the edge.
  excess <- (mixed - 1.3 * usual * calls) / sqrt(usual * calls)
  while (isTRUE(excess[last + 1L] > 2)) last <- last + 1L
  # The filter also takes heterozygotes with one read of an allele: 19% of all at 6 reads, 11% at 7.
  max(last + 1L, 7L)
}

# The chances of 1, 2, ... reads in the calls of population `p`.
depth_chances <- function(p, totals) {
  free <- totals$free_depths[-1L, p]
  counts <- if (sum(free) >= 1000) free else totals$depths[-1L, p]
  proportions(counts[seq_len(max(which(counts > 0), 1L))])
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

# For a true `heterozygote`, and a true `homozygote` of the other allele: the chances of 0, 1, ...
# reads of an allele (in rows) together with a call of 0, 1 or 2 copies of it (in columns).
read_chances <- function(depths, reads) {
  depth <- rep(seq_along(depths), seq_along(depths) + 1L)
  seen <- sequence(seq_along(depths) + 1L) - 1L
  e <- reads$assumed_error
  least <- depth * log(2 * (1 - e)) / log((1 - e) / e)
  call <- outer((seen > least) + (depth - seen <= least), 0:2, `==`)
  lapply(c(heterozygote = 0.5, homozygote = reads$error), function(chance) {
    unname(rowsum(call * depths[depth] * stats::dbinom(seen, depth, chance), seen))
  })
}

# The depths of all populations together.
pooled_depths <- function(reads) {
  most <- max(lengths(reads$depths))
  Reduce(`+`, lapply(reads$depths, function(x) c(x, numeric(most - length(x))))) /
    length(reads$depths)
}

# The share of heterozygotes that are called so.
heterozygotes_seen <- function(reads) {
  if (is.null(reads)) 1 else sum(read_chances(pooled_depths(reads), reads)$heterozygote[, 2L])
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
read_error <- function(balance) {
  # Errors change only shallow calls, and PL cannot show them in deep ones.
  shallow <- row(balance) + col(balance) - 2 <= 20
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
