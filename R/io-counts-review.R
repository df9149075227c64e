# What happened to the calls before they were counted. vignette("calls") has the method.

# `scanned`, from count_source(), with a table of its samples and its counts of rare alleles in
# `survey`. If `correct`, it also loses its `paralogs`, has its genotypes called again where that
# helps, and gains `calls`: what a fit must allow for, or NULL if nothing.
review_calls <- function(scanned, design, correct) {
  scanned$written <- with_minor(scanned$written)
  scanned$survey <- list(
    samples = sample_table(scanned, design), rare = rare_counts(scanned),
    emptied = sum(scanned$written$alt == 0L)
  )
  if (!correct) {
    return(scanned)
  }
  study <- seq_along(design$populations)
  ploidy <- population_ploidy(scanned, design)
  reviewed <- if (all(ploidy %in% 2L)) review_depth(scanned, design)
  scanned <- reviewed$scanned %||% use_recalled(scanned, NULL, study)
  reads <- reviewed$reads
  paralogs <- if (all(ploidy %in% 2L)) find_paralogs(scanned, study, reads)
  scanned <- drop_unsure(drop_paralogs(scanned, paralogs))
  least_count <- find_filter(scanned, design, reads)
  # Three heterozygotes that passed a filter on GQ have reads enough for any caller.
  if (isTRUE(scanned$thinned)) least_count <- max(least_count, 3L)
  # Filters count both copies of a pseudo-haploid call.
  if (length(scanned$haploid) && all(ploidy %in% 1L)) least_count <- (least_count + 1L) %/% 2L
  inbreeding <- measure_inbreeding(scanned, ploidy, least_count, reads)
  if (least_count > 1L || !is.null(reads) || any(inbreeding$estimate > 0)) {
    scanned$calls <- list(
      least_count = least_count, least_reads = reads$least %||% 0L, depths = reads$depths,
      error = reads$error %||% 0, assumed_error = reads$assumed_error %||% 0,
      inbreeding = inbreeding$estimate, inbreeding_se = inbreeding$se, ploidy = ploidy
    )
    noted <- c("levels", "least_depth", "least_balance", "guessed", "flattened")
    noted <- Filter(length, reads[noted])
    scanned$calls[names(noted)] <- noted
    scanned$calls$thinned <- scanned$thinned
  }
  # Only SNPs that are lost whatever their frequency shorten the sequence.
  spared <- marked_for_rarity(scanned)
  scanned$filtered_snps <- scanned$filtered_snps - spared
  scanned$lost_snps <- scanned$lost_snps - spared + length(paralogs) * surviving_share(scanned)
  scanned
}

# How many of the SNPs that FILTER marks were marked for being rare, as by a low QUAL. The rest are
# in the same proportion to the unmarked ones as they are among the sites that pass our own rule.
marked_for_rarity <- function(scanned) {
  marked <- scanned$marked
  calls <- scanned$calls
  if (!length(marked$written) || !has_rule(calls)) {
    return(0)
  }
  by_reads <- calls$least_reads > 0L
  counts <- if (by_reads) marked$recalled else marked$written
  of_marked <- mean(counts >= calls$least_count & marked$reads >= calls$least_reads)
  sure <- scanned$all$minor >= calls$least_count
  if (by_reads) sure <- sure & minor_reads(scanned$all) >= calls$least_reads
  min(length(counts), scanned$filtered_snps) * max(1 - of_marked / mean(sure), 0, na.rm = TRUE)
}

# The columns of `by_sample`. "Other" calls have a ploidy other than 2.
sample_columns <- function() {
  c(
    "ref", "heterozygous", "alt", "other", "other_heterozygous", "other_copies", "with_depth",
    "reads"
  )
}

# Each sample's population, or NA for an outgroup too.
study_groups <- function(design) {
  codes <- match(as.integer(design$groups), seq_along(design$populations))
  `attributes<-`(codes, list(levels = design$populations, class = "factor"))
}

sample_table <- function(scanned, design) {
  groups <- study_groups(design)
  kept <- !is.na(groups)
  if (anyNA(design$samples)) {
    return(NULL)
  }
  totals <- scanned$by_sample[kept, , drop = FALSE]
  called <- rowSums(totals[, c("ref", "heterozygous", "alt", "other"), drop = FALSE])
  share <- function(part, whole) unname(replace(part / whole, whole == 0, NA))
  list2DF(list(
    sample = design$names[kept], population = groups[kept],
    missing = pmax(1 - unname(called) / max(scanned$tallied, 1), 0),
    depth = share(totals[, "reads"], totals[, "with_depth"]),
    heterozygosity = share(totals[, "heterozygous"] + totals[, "other_heterozygous"], called)
  ))
}

with_minor <- function(genotypes) {
  c(genotypes, list(minor = pmin.int(genotypes$alt, genotypes$called - genotypes$alt)))
}

minor_reads <- function(genotypes) pmin.int(genotypes$alt_reads, genotypes$ref_reads)

# The SNPs with 1, 2, ... copies of the minor allele among all samples, as the file has them.
rare_counts <- function(scanned) {
  tabulate(scanned$written$minor, max(scanned$written$minor, 1L))
}

# The ploidy of nearly all of each population's calls, or NA.
population_ploidy <- function(scanned, design) {
  totals <- scanned$by_sample
  diploid <- rowSums(totals[, c("ref", "heterozygous", "alt"), drop = FALSE])
  calls <- c(diploid, totals[, "other"])
  ploidy <- c(2 - design$names %in% scanned$haploid, totals[, "other_copies"] / totals[, "other"])
  groups <- rep(study_groups(design), 2L)
  found <- vapply(split(which(calls > 0), groups[calls > 0]), function(rows) {
    own <- round(ploidy[rows])
    share <- \(value) sum(calls[rows][own == value]) / sum(calls[rows])
    as.integer(Find(\(value) share(value) >= 0.99, unique(own), nomatch = NA))
  }, 0L)
  # A population with no call at all must not keep the others from being corrected.
  empty <- !tabulate(groups[calls > 0], length(found))
  found[empty] <- found[!empty][1L]
  # A table of counts says nothing of individuals, so each copy is taken as one.
  replace(found, is.na(design$samples), 1L)
}

# The SNPs at `rows` of every per-SNP part of `parts`.
snp_rows <- function(parts, rows) {
  lapply(parts, function(part) if (is.matrix(part)) part[rows, , drop = FALSE] else part[rows])
}

# Each SNP's place, from 1 to `blocks`, among equal runs of SNPs along the genome.
snp_blocks <- function(scanned, blocks) {
  order <- scanned$sites$order
  ends <- round(0:blocks * (length(order) / blocks))
  block <- rep.int(seq_len(blocks), ends[-1L] - ends[-length(ends)])
  if (is.unsorted(order)) replace(block, order, block) else block
}

# Rows spread evenly along the genome. More would only take longer to show the same.
sampled_snps <- function(scanned, most = 5e4) {
  order <- scanned$sites$order
  if (length(order) <= most) order else order[seq.int(1, length(order), length.out = most)]
}

drop_paralogs <- function(scanned, rows) {
  if (!length(rows)) {
    return(scanned)
  }
  replace(drop_snps(scanned, rows), "paralogs", list(rows))
}

# A filter on missing calls that follows one on GQ prefers sites with many heterozygotes, whose
# calls pass more often. Our calls are among the file's, and go missing whatever their genotype.
# A site with as many of ours as that filter asked surely passed it.
drop_unsure <- function(scanned) {
  if (is.null(scanned$least_depth) && is.null(scanned$thinned)) {
    return(scanned)
  }
  called <- scanned$written$called
  least <- min(called)
  rows <- which((scanned$sure_copies %||% scanned$all$called) < least)
  if (mean(called <= 1.05 * least) < 0.03 || !length(rows)) {
    return(scanned)
  }
  if (length(rows) > 0.98 * length(called)) {
    abort(c(
      "The calls were filtered on their quality, and then the sites on their missing calls. That
       favours common alleles, and too few sites are sure to have passed for it to be undone.",
      i = "Count the calls from before either filter: fits allow for unsure and missing calls.",
      i = "{.code count_alleles(correct = FALSE)} gives the plain counts, which bias a fit."
    ), "uncorrectable", NULL)
  }
  scanned$unsure <- length(rows)
  scanned$lost_snps <- scanned$lost_snps + length(rows)
  drop_snps(scanned, rows)
}

drop_snps <- function(scanned, rows) {
  columns <- intersect(names(scanned)[lengths(scanned) > 0L], c(
    "file", "contig", "position", "offset", "ref_base", "alt_base", "tag_base", "alt", "called",
    "heterozygotes", "ref_reads", "alt_reads", "level", "sure_copies"
  ))
  scanned[columns] <- snp_rows(scanned[columns], -rows)
  for (part in c("written", "all")) scanned[[part]] <- snp_rows(scanned[[part]], -rows)
  scanned$sites <- sorted_sites(scanned)
  scanned
}

# Roughly, the share of SNPs that filters and the caller left in the file: those that are there,
# over a neutral spectrum drawn through the ones that surely passed. Paralogs pass every filter, so
# by this much they are a smaller share of the sequence than of the file.
surviving_share <- function(scanned) {
  calls <- scanned$calls
  if (is.null(scanned$paralogs) || is.null(calls)) {
    return(1)
  }
  minor <- scanned$all$minor
  copies <- stats::median(scanned$all$called)
  least <- ceiling(least_copies(calls)) + (calls$least_reads > 0L)
  neutral <- 1 / seq_len(max(copies - 1, 1))
  common <- pmin(seq_along(neutral), copies - seq_along(neutral)) >= least
  min(1, sum(minor > 0L) / sum(minor >= least) * sum(neutral[common]) / sum(neutral), na.rm = TRUE)
}
