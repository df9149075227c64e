# Finds a filter on the count or frequency of the minor allele, among all the file's samples.
#
# In one population of any history, singletons are at least as many as the SNPs of any other count.
# Structure and admixture add bumps, but take no singletons away. A filter does: wholly, if the file
# is as the filter left it, and mostly, if calls or samples were removed afterwards.

# The least number of minor copies with which a site surely passed; 1 if no filter shows.
find_filter <- function(scanned, design, reads) {
  sampled <- snp_rows(scanned$all, without_distant(sampled_snps(scanned), scanned, design))
  sites <- filter_sites(sampled, reads)
  if (length(sites$minor) < 20L) {
    return(1L)
  }
  sites$block <- ceiling(seq_along(sites$minor) * 20 / length(sites$minor))
  doubled <- doubled_share(sampled, scanned$by_sample)
  flat <- flat_spectrum(max(scanned$written$called), doubled, reads)
  spectrum <- minor_spectrum(sites, flat)
  edge <- sharp_edge(scanned$written, flat, spectrum$ragged %||% 1)
  if (edge > 1L) edge <- edge + recalled_gain(scanned, edge)
  least <- blurred_edge(spectrum, edge)
  # A filter on frequency bites hardest where most is called, and later losses blur it least there.
  fullest <- sites$called >= called_quantile(sites, 0.75)
  if (mean(fullest) < 0.75) {
    least <- blurred_edge(minor_spectrum(snp_rows(sites, fullest), flat), least)
  }
  least <- max(least, lost_carriers_edge(sites, flat$doubled))
  if (any(sites$minor < least)) least <- max(least, fullest_edge(scanned$written))
  as.integer(max(least, unread_edge(reads)))
}

# The SNPs at `rows`, less the fixed differences of the most distant small group, be it an outgroup,
# a population or the samples that were left out. They can outnumber all other SNPs, and have as
# many minor copies as the group has calls, so they look like inbreeding and like lost carriers.
without_distant <- function(rows, scanned, design) {
  homozygous <- which(scanned$all$heterozygotes[rows] == 0L)
  if (length(homozygous) <= length(rows) / 20) {
    return(rows)
  }
  all <- snp_rows(scanned$all[c("alt", "called")], rows[homozygous])
  # The file has each pseudo-haploid copy twice.
  written <- 1 + vapply(split(design$names %in% scanned$haploid, design$groups), mean, 0)
  groups <- Map(function(own, whole) {
    own <- own[rows[homozygous], , drop = FALSE] * rep(written, each = length(whole))
    cbind(own, whole - rowSums(own))
  }, scanned[c("alt", "called")], all)
  called <- groups$called
  fixed <- called > 0 & called <= all$called / 3 & (
    (groups$alt == called & all$alt == called) | (groups$alt == 0 & all$called - all$alt == called)
  )
  distant <- homozygous[which(fixed[, which.max(colSums(fixed, na.rm = TRUE))])]
  if (length(distant) > length(rows) / 20) rows[-distant] else rows
}

# The very best called sites may have needed one copy more than the rest, if the blurred filter was
# on frequency. This is their least count, but for two strays.
fullest_edge <- function(written) {
  variable <- written$minor > 0L
  called <- written$called[variable]
  if (length(called) < 1000L) {
    return(1L)
  }
  fullest <- called >= -sort.int(-called, partial = 60L)[60L]
  sort.int(written$minor[variable][fullest], partial = 3L)[3L]
}

# With DP alone, sites cannot be screened by their reads, so they need copies that seldom have few.
unread_edge <- function(reads) {
  if (!identical(reads$least, 0L)) {
    return(1L)
  }
  reads$least <- usual_least_reads
  sum(enough_reads(40L, 0, reads) < 0.98) + 1L
}

# The variable sites that the caller cannot have lost.
filter_sites <- function(all, reads) {
  kept <- all$minor > 0L
  if (!is.null(all$alt_reads)) kept <- kept & minor_reads(all) >= reads$least
  snp_rows(all[c("minor", "called", "heterozygotes")], kept)
}

# As stats::quantile() of the called copies, which would sort them.
called_quantile <- function(sites, probability) {
  rank <- 1 + (length(sites$called) - 1) * probability
  up_to <- cumsum(tabulate(sites$called, max(sites$called)))
  around <- findInterval(c(floor(rank), ceiling(rank)) - 1, up_to) + 1
  around[1L] + rank %% 1 * diff(around)
}

# Among the carriers of a rare allele, the share that are called homozygous for it, beyond chance.
doubled_share <- function(all, by_sample) {
  totals <- colSums(by_sample)
  if (totals[["other"]] > sum(totals[c("ref", "heterozygous", "alt")])) {
    return(0)
  }
  minor <- all$minor
  # Lone carriers are left out, as filters keep only the homozygous ones.
  rare <- minor + all$heterozygotes >= 4L & minor <= all$called / 4
  if (sum(rare) < 20L) rare <- minor > 0L
  minor <- minor[rare]
  called <- all$called[rare]
  expected <- sum(minor / (called - 1) * (called - minor))
  deficit <- 1 - sum(as.double(all$heterozygotes[rare])) / expected
  share <- deficit / (2 - deficit)
  min(max(share, 0, na.rm = TRUE), 0.999)
}

# For 1, 2, ... minor copies: the `sites` that would be seen if each number of carriers were equally
# common, and their mean number of `carriers`. A share `doubled` of carriers have two copies.
flat_spectrum <- function(copies, doubled, reads) {
  most <- max(copies %/% 2L, 2L)
  step <- c(1 - doubled, doubled)
  recur <- function(x) c(stats::filter(x, step, "recursive"))
  sites <- recur(c(step, numeric(most - 2L)))
  carriers <- recur(sites) / sites
  list(sites = sites * enough_reads(most, doubled, reads), carriers = carriers, doubled = doubled)
}

# The chance that 1 to `most` called copies of a rare allele have the least number of reads.
enough_reads <- function(most, doubled, reads) {
  least <- reads$least %||% 0L
  if (least == 0L) {
    return(rep(1, most))
  }
  depths <- pooled_depths(reads)
  chances <- read_chances(depths, reads)$heterozygote
  first <- function(x) c(x, numeric(least))[seq_len(least)]
  # A carrier that is called homozygous may be a heterozygote whose other allele was not read.
  seen <- max(sum(chances[, 2:3]), 1e-9)
  mistaken <- first(chances[, 3L]) / seen
  doubled <- max(doubled, sum(chances[, 3L]) / seen)
  one <- (1 - doubled) * first(chances[, 2L]) / max(sum(chances[, 2L]), 1e-9)
  two <- mistaken + (doubled - sum(chances[, 3L]) / seen) * first(c(0, depths))
  adding <- function(x) stats::toeplitz(x) * lower.tri(diag(least), diag = TRUE)
  one <- adding(one)
  two <- adding(two)
  # Each state has the chances of too few reads, and then the total.
  before <- numeric(least + 1L)
  state <- c(first(1), 1)
  enough <- rep(1, most)
  for (count in seq_len(min(most, 2L * least))) {
    short <- one %*% state[-(least + 1L)] + two %*% before[-(least + 1L)]
    total <- (1 - doubled) * state[least + 1L] + doubled * before[least + 1L]
    before <- state
    state <- c(short, total)
    enough[count] <- max(1 - sum(short) / total, 1e-9, na.rm = TRUE)
  }
  enough
}

# The least count, or the least frequency times the most copies, if it is no chance that no site is
# rarer. Each site up to twice its edge could have been below it.
sharp_edge <- function(written, flat, ragged) {
  minor <- written$minor
  called <- written$called
  if (any(called[minor == 1L] == max(called))) {
    return(1L)
  }
  called <- called[minor > 0L]
  minor <- minor[minor > 0L]
  edge <- pmax.int(min(minor, Inf), ceiling(min(minor / called, Inf) * called - 1e-9))
  near <- edge > 1L & minor <= 2L * edge
  below <- cumsum(flat$sites)
  share <- below[edge[near] - 1L] / below[pmin.int(2L * edge[near], called[near] %/% 2L)]
  if (sum(log1p(-share)) / min(ragged, 10) > log(1e-4)) {
    return(1L)
  }
  as.integer(stats::quantile(edge, 0.995, type = 1L))
}

# The filter saw the caller's genotypes, and calling them again can find more copies: all but 3% of
# the sites near the edge gain no more than this.
recalled_gain <- function(scanned, edge) {
  written <- scanned$written$minor
  near <- written >= edge & written <= edge + 1L
  gain <- scanned$all$minor[near] - written[near]
  as.integer(max(stats::quantile(gain, 0.97, type = 1L), 0L, na.rm = TRUE))
}

# The `sites` at each minor count below the fold, also `by_block`, beside what a `flat` spectrum
# would give and the factor that makes that a `neutral` one. NULL if the counts are too few.
minor_spectrum <- function(sites, flat) {
  copies <- called_quantile(sites, 0.25)
  most <- min(ceiling(copies / 2) - 1L, length(flat$sites))
  if (most < 4L) {
    return(NULL)
  }
  counted <- sites$minor <= most
  cell <- sites$minor[counted] + most * (sites$block[counted] - 1L)
  by_block <- matrix(tabulate(cell, 20L * most), most)
  counts <- seq_len(most)
  spectrum <- list(
    by_block = by_block, sites = rowSums(by_block), flat = flat$sites[counts],
    neutral = copies / (copies - counts) / flat$carriers[counts], doubled = flat$doubled
  )
  spectrum$ragged <- raggedness(spectrum)
  # An individual of another population is homozygous for many alleles that no other sample has.
  shared <- sum(sites$minor == 2L & sites$heterozygotes != 0L) + 1
  if (flat$doubled > 0 || any(sites$heterozygotes > 0L)) {
    most_doubletons <- shared * (1 + 2 * flat$doubled / (1 - flat$doubled)^2)
    spectrum$by_block[2L, ] <- by_block[2L, ] * min(1, most_doubletons / spectrum$sites[2L])
    spectrum$sites[2L] <- sum(spectrum$by_block[2L, ])
  }
  spectrum
}

# After a crash, a chromosome is copied from a few founders, and the counts that none of them has
# are nearly empty. Gives the variance of a count about its neighbours, over a Poisson one, if that
# is clearly above 1. A median is not moved by an edge or a bump; a chi-squared's is 0.455.
raggedness <- function(spectrum) {
  step <- if (spectrum$doubled > 0.2) 2L else 1L
  middle <- step + seq_len(max(length(spectrum$sites) - 2L * step, 0L))
  around <- function(x) x[middle - step] + x[middle + step]
  expected <- spectrum$flat * spectrum$neutral
  share <- expected[middle] / (expected[middle] + around(expected))
  all <- spectrum$sites[middle] + around(spectrum$sites)
  squares <- ((spectrum$sites[middle] - share * all)^2 / (all * share * (1 - share)))[all > 0]
  ragged <- stats::median(squares) / 0.455
  if (length(squares) >= 5L && ragged > 4) ragged else 1
}

# Where the loss of rare sites ends, if they rise from 1 to beyond `edge`. Otherwise `edge`.
blurred_edge <- function(spectrum, edge) {
  peak <- if (is.null(spectrum)) 1L else first_peak(spectrum)
  if (peak == 1L || !lacks_rare_sites(spectrum, peak)) {
    return(edge)
  }
  after <- intersect(edge + 1:2, seq_along(spectrum$sites))
  sharp <- peak <= edge && (!length(after) || chance_of_so_few(spectrum, edge, after, 1) > 0.02)
  if (sharp) edge else max(edge, fit_blur(spectrum, peak))
}

# Losing calls may hide a filter's rise altogether. But a site below the edge must have lost a
# carrier, so it lacks about one call more than others. Gives the first count that does not.
lost_carriers_edge <- function(sites, doubled) {
  spread <- stats::var(sites$called) / 4
  most <- called_quantile(sites, 0.1) %/% 2L
  if (spread == 0 || most < 6L) {
    return(1L)
  }
  step <- if (doubled > 0.5) 2L else 1L
  counts <- ceiling(pmin.int(sites$minor, most + 1L) / step)
  found <- tabulate(counts, most %/% step)
  calls <- group_sums(sites$called / 2, counts, max(counts, length(found)))[seq_along(found)]
  edge <- 1L
  for (count in seq_len(length(found) %/% 3L)) {
    later <- (count + 1L):(3L * count)
    gap <- sum(calls[later]) / sum(found[later]) - calls[count] / found[count]
    error <- sqrt(spread * (1 / found[count] + 1 / sum(found[later])))
    # Where sites differ much in their calls, history and errors of calling make such gaps too.
    if (isTRUE(gap > max(0.25 + 0.02 * spread, (if (edge > 1L) 2 else 3.5) * error))) {
      edge <- count * step + 1L
    } else if (found[count] >= 50L) {
      break
    }
  }
  edge
}

# The counts from `from` on that are taken together: more where they are high, or alternate.
count_window <- function(spectrum, from) {
  width <- max(from %/% 5L, if (spectrum$doubled > 0.2) 2L else 1L)
  from:min(from + width - 1L, length(spectrum$sites))
}

# The first count with clearly more sites than those below, or 1 if the sites first fall.
rising_count <- function(spectrum) {
  most <- length(spectrum$sites)
  from <- 2L
  while (from <= most / 2 + 1) {
    window <- count_window(spectrum, from)
    if (chance_of_so_few(spectrum, window, 1L, 1) < 0.01) break
    chance <- function(higher) chance_of_so_few(spectrum, seq_len(from %/% 2L), higher, 0.85)
    if (min(chance(window), chance(from:min(ceiling(1.5 * from), most))) < 0.003) {
      return(from)
    }
    from <- max(window) + 1L
  }
  1L
}

# The count at which that rise ends, or 1.
first_peak <- function(spectrum) {
  most <- length(spectrum$sites)
  level <- function(counts) sum(spectrum$sites[counts]) / sum(spectrum$flat[counts])
  from <- rising_count(spectrum)
  while (from > 1L && max(window <- count_window(spectrum, from)) < most) {
    after <- max(window) + 1L
    rising <- chance_of_so_few(spectrum, window, count_window(spectrum, after), 1) < 0.16
    if (!rising && level(window) > 0.5 * level(after:min(ceiling(1.5 * after), most))) break
    from <- after
  }
  from
}

# The chance of so few sites at the counts `low`, beside those at `high`, if they were `ratio` times
# as dense. Linked sites come in clusters, by as much as the blocks of the genome differ.
chance_of_so_few <- function(spectrum, low, high, ratio) {
  below <- colSums(spectrum$by_block[low, , drop = FALSE])
  both <- below + colSums(spectrum$by_block[high, , drop = FALSE])
  share <- sum(below) / sum(both)
  scatter <- ((below - share * both)^2 / (both * share * (1 - share)))[both > 0]
  cluster <- max(sum(scatter) / (length(scatter) - 1L), spectrum$ragged, na.rm = TRUE)
  odds <- ratio * sum(spectrum$flat[low]) / sum(spectrum$flat[high])
  stats::pbeta(1 / (1 + odds), sum(both - below) / cluster, sum(below) / cluster + 1)
}

# A bump from a few hybrids or migrants falls away again, and leaves as many rare sites as the
# counts beyond it lead one to expect. After a filter there are far fewer.
lacks_rare_sites <- function(spectrum, peak) {
  most <- length(spectrum$sites)
  if (most < peak + 1L) {
    return(FALSE)
  }
  expected <- spectrum$flat * spectrum$neutral
  low <- seq_len(peak %/% 2L)
  beyond <- max(min(2L * peak + 1L, most - 2L), peak + 1L):min(4L * peak, most)
  parts <- split(beyond, ceiling(seq_along(beyond) * 4 / length(beyond)))
  level <- function(counts) sum(spectrum$sites[counts]) / sum(expected[counts])
  level(low) < 0.7 * stats::median(vapply(parts, level, 0))
}

# Fits a filter at some count, followed by the loss of some share of the calls, to a spectrum that
# is a power of the neutral one. A site with k copies left then lost a negative binomial number.
# Gives the count from which 98% of sites passed, by the most cautious of the fits that are as good.
fit_blur <- function(spectrum, peak) {
  counts <- seq_len(min(3L * peak + 4L, length(spectrum$sites)))
  shares <- c(0.01, 0.03, 0.06, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.65, 0.8)
  edges <- lapply(shares, function(lost) {
    unique(round(seq(max(0.8 * peak, 2), (1.5 * peak + 2) / (1 - lost), length.out = 24L)))
  })
  grid <- list2DF(list(edge = unlist(edges), lost = rep(shares, lengths(edges))))
  lost <- rep(grid$lost, each = length(counts))
  mean <- counts * lost / (1 - lost)
  clumping <- (1 + 3 * spectrum$doubled) / (1 + spectrum$doubled) / (1 - lost)
  short <- rep(grid$edge, each = length(counts)) - counts
  passed <- stats::pnbinom(short - 1, mean / (clumping - 1), mu = mean, lower.tail = FALSE)
  dim(passed) <- c(length(counts), nrow(grid))
  sites <- spectrum$sites[counts]
  # No real spectrum follows a power to within 5%.
  weight <- 1 / (1 + 0.05^2 * sites)
  misfit <- do.call(pmin, lapply(seq(0, 1.6, 0.1), function(power) {
    shape <- (passed + 1e-3) * spectrum$flat[counts] * spectrum$neutral[counts]^power
    sum(weight * sites) * log(colSums(weight * shape)) - colSums(weight * sites * log(shape))
  }))
  max(colSums(passed < 0.98)[misfit < min(misfit) + 0.5]) + 1L
}
