# Finds a filter on the count or frequency of the minor allele, among all the file's samples.
# src/core/calls/filter.cpp reads the counts. Here is what could mislead it.

# The least number of minor copies with which a site surely passed; 1 if no filter shows.
find_filter <- function(scanned, design, reads) {
  rows <- sampled_snps(scanned)
  shares <- cpp_homozygous_shares(scanned$all, rows)
  if (shares[["sites"]] > least_distant) {
    rows <- without_distant(rows, scanned, design)
    shares <- cpp_homozygous_shares(scanned$all, rows)
  }
  totals <- colSums(scanned$by_sample)
  diploid <- totals[["other"]] <= sum(totals[c("ref", "heterozygous", "alt")])
  doubled <- if (diploid) shares[["carriers"]] else 0
  seen <- enough_reads(40L, doubled, reads)
  find <- function(kin) {
    cpp_least_count(scanned$all, scanned$written, rows, reads$least %||% 0L, doubled, seen, kin)
  }
  least <- find(0)
  # Relatives turn singletons into doubletons too, but they cannot take them all.
  if (least > 1L && any(scanned$written$minor == 1L)) {
    # Genotypes in memory give their carriers on request, as that takes another pass.
    carriers <- scanned$doubletons
    kin <- shared_by_kin(if (is.function(carriers)) carriers() else carriers)
    if (kin > 0) least <- find(kin)
  }
  least <- max(least, unread_edge(reads))
  stricter <- stricter_parts(scanned, least)
  if (any(stricter)) {
    least <- max(least, find_filter(drop_snps(scanned, which(!stricter)), design, reads))
  }
  least
}

# Whether each SNP is in a file or contig that may have been filtered more strictly than the rest:
# one that is due 30 or more SNPs with up to `least` minor copies, and has none. Linkage can do that
# too, so they must be worth 10 unlinked ones. Under 1% of the SNPs do no harm.
stricter_parts <- function(scanned, least) {
  parts <- Filter(\(part) max(part, 0L) > 0L, scanned[c("file", "contig")])
  if (!length(parts)) {
    return(FALSE)
  }
  minor <- scanned$written$minor
  rare <- minor > 0L & minor <= least
  stricter <- Reduce(`|`, lapply(parts, function(part) {
    part <- part + 1L
    due <- tabulate(part) * mean(rare)
    bare <- due >= 30 & tabulate(part[rare], length(due)) == 0L
    if (any(bare)) {
      own <- split(minor[bare[part]], part[bare[part]])
      bare[bare] <- due[bare] >= 10 * vapply(own, cluster_size, 0, tabulate(minor))
    }
    bare[part]
  }))
  stricter & mean(stricter) >= 0.01
}

# How many of a part's SNPs vary as one, by how far its `minor` counts, from the lowest up, stray
# from those of the `whole`. It is infinite where they are too few to tell.
cluster_size <- function(minor, whole) {
  seen <- tabulate(minor, length(whole))
  cells <- cumsum(seen) > 0 & whole > 0
  due <- sum(seen) * proportions(whole[cells])
  if (sum(cells) > 1L) sum((seen[cells] - due)^2 / due) / (sum(cells) - 1L) else Inf
}

# The share of doubletons that close relatives have in common, from their two `carriers` in turn.
# A child shares them with its two parents, and anyone else with a whole population. So a pair is
# kin if it has well over twice as many as one of the two has with its third closest.
shared_by_kin <- function(carriers) {
  if (length(unique(carriers)) < 6L) {
    return(0)
  }
  first <- carriers[c(TRUE, FALSE)]
  second <- carriers[c(FALSE, TRUE)]
  key <- pmin.int(first, second) * (max(carriers) + 1) + pmax.int(first, second)
  pairs <- which(!duplicated(key))
  shared <- tabulate(match(key, key[pairs]))
  sample <- c(first[pairs], second[pairs])
  closest <- order(sample, -c(shared, shared))
  thirds <- closest[sequence(tabulate(sample)) == 3L]
  third <- replace(numeric(max(sample)), sample[thirds], c(shared, shared)[thirds])
  kin <- shared >= 2 * pmin.int(third[first[pairs]], third[second[pairs]]) + 4
  sum(shared[kin]) / length(key)
}

# The two heterozygotes of each SNP of the `table` that has no other minor copy, in turn.
doubleton_carriers <- function(table, written) {
  rows <- which(with_minor(written)$minor == 2L & written$heterozygotes == 2L)
  carried <- lapply(seq_along(table$samples), function(i) {
    if (table$ploidy[i] == 2L) which(table$genotypes(i)[rows] == 1)
  })
  snp <- as.integer(unlist(carried))
  rep(seq_along(carried), lengths(carried))[order(snp)][tabulate(snp)[sort(snp)] == 2L]
}

# Fewer fixed differences than this share of the SNPs do no harm.
least_distant <- 0.05

# The SNPs at `rows`, less the fixed differences of the most distant small group, be it an outgroup,
# a population or the samples that were left out. They can outnumber all other SNPs, and have as
# many minor copies as the group has calls, so they look like inbreeding and like lost carriers.
without_distant <- function(rows, scanned, design) {
  homozygous <- which(scanned$all$heterozygotes[rows] == 0L)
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
  if (length(distant) > least_distant * length(rows)) rows[-distant] else rows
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

# What to say of `counts` in which no filter shows, but whose file has lost so many samples or calls
# that a slight one could hide. Many more such SNPs would mean that it had kept its rare alleles.
cut_sentence <- function(counts) {
  emptied <- counts$survey$emptied %||% 0
  ratio <- emptied / counts$survey$rare[1L]
  if (emptied >= 100 && ratio > 0.5 && ratio < 3 && !isTRUE(counts$calls$least_count > 1L)) {
    paste(
      format_count(emptied), "SNPs have no alternate allele left, so samples or calls were removed",
      "from the file. No filter on rare alleles shows, but an earlier one may now look just like a",
      "decline, and no correction exists for that. If there was one, count the whole file and",
      "choose samples with the population map."
    )
  }
}
