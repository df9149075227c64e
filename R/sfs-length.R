# How many sites could have entered a spectrum made from allele counts.

#' @section Sequence length:
#' The spectrum's length counts only the sites that could have entered it. `sequence_length`, or the
#' length of the `callable` regions, is multiplied by the share of SNPs that were used. SNPs that
#' were filtered, multiallelic, without an ancestral allele or short of calls all count as dropped;
#' indels do not. An outgroup's share of that is judged at the SNPs that vary in the populations.
#'
#' Calls at all sites need no length, because their usable sites are counted. That count shrinks too
#' where SNPs were dropped for a reason that invariant sites escape, such as a filter on variants.
#' Scattered invariant records, as remain when samples are cut from a larger set of SNPs, are no
#' measure of length, and nor are those of only some contigs.
#'
#' SNPs that were removed beforehand cannot be seen, and what to do depends on why they went.
#' * **Regardless of frequency**, as for missing calls, or by thinning to one SNP for each locus:
#'   multiply `sequence_length` by the share of SNPs that this step kept.
#' * **For their frequency**, as by a least minor allele count or `QUAL`: leave the length alone.
#'   The fit allows for those SNPs, and for the ones that are screened out here. Shrinking the
#'   length as well counts the loss twice, which doubles every size and time if half the SNPs went.
#'
#' `vignette("data", package = "demefit")` works through both for RAD data.
#' @rdname as_sfs.demefit_counts
#' @name as_sfs.demefit_counts
NULL

# The share of sites whose ancestral allele can be told, as it can for the SNPs at `rows`. A fixed
# difference from an outgroup is a SNP only where the outgroup is called, so those have no say.
polarised_share <- function(scanned, rows, study, method) {
  if (method == "outgroup") {
    alt <- rowSums(scanned$alt[, study, drop = FALSE])
    varies <- alt > 0 & alt < rowSums(scanned$called[, study, drop = FALSE])
    if (any(varies[rows])) {
      return(sum(varies[rows]) / sum(varies))
    }
  }
  length(rows) / nrow(scanned$alt)
}

# The invariant sites of a file of all sites, or NULL. `sites` counts those that pass and could be
# polarised, by their `called` copies; `surveyed` is every site with a record; and `scale` allows
# for the SNPs that were dropped where invariant sites were not. `scanned` is from scan_calls().
invariant_sites <- function(scanned, study, method, polarised_share) {
  if (!length(scanned$invariant_sites)) {
    return(NULL)
  }
  patterns <- scanned$invariant_patterns
  # The last column is a Standing of src/core/io/site_table.h.
  passed <- patterns[, ncol(patterns)] < 2L
  if (!any(passed) || !covers_all_sites(scanned) || !covers_all_contigs(scanned)) {
    return(NULL)
  }
  patterns <- patterns[passed, , drop = FALSE]
  sites <- scanned$invariant_sites[passed]
  polarised <- switch(method,
    AA = patterns[, ncol(patterns)] == 1L,
    outgroup = patterns[, length(study) + 1L] > 0L,
    FASTA = FALSE,
    TRUE
  )
  # Invariant sites lack an ancestral state at least as often as SNPs, and may carry no sign of it.
  share <- sum(sites * polarised) / sum(sites)
  weight <- polarised * min(1, polarised_share / share)
  if (share < polarised_share / 2) weight <- polarised_share
  snps <- nrow(scanned$alt)
  all_snps <- snps + scanned$lost_snps
  passed_snps <- all_snps - scanned$filtered_snps
  surveyed <- sum(scanned$invariant_sites) + all_snps
  # Filters on both kinds of site remove the same bad regions, so only the harsher one counts.
  pass_share <- min(passed_snps / all_snps, (sum(sites) + all_snps) / surveyed)
  list(
    called = patterns[, study, drop = FALSE], sites = sites * weight, surveyed = surveyed,
    scale = surveyed * pass_share * snps / passed_snps / (sum(sites) + snps)
  )
}

# A file of SNPs has invariant records too once samples are removed, but they are scattered. Those
# of all sites follow each other, or lie a codon apart if only synonymous sites were kept. The
# limits leave room for filters: 20 invariant sites for each SNP is a diversity of about 1.5%.
covers_all_sites <- function(scanned) {
  ratio <- sum(scanned$invariant_sites) / nrow(scanned$alt)
  (ratio >= 1 && scanned$adjacent >= 0.75) ||
    (ratio >= 20 && (scanned$adjacent >= 0.5 || scanned$in_frame >= 0.75))
}

# The SNPs of a contig that was called without its invariant sites would come with no length. A few
# may lie on scraps of contigs whose other sites were all filtered out.
covers_all_contigs <- function(scanned) {
  bare <- !scanned$has_invariant[scanned$contig + 1L]
  if (sum(bare) <= max(50, 0.02 * length(bare))) {
    return(TRUE)
  }
  if (!length(scanned$callable_lengths)) {
    warn(c(
      "The calls have invariant sites, but none on
       {.val {scanned$contigs[unique(scanned$contig[bare]) + 1L]}}, so they give no length.",
      i = "Leave those out, or give {.arg callable} regions or a {.arg sequence_length}."
    ), "invariant")
  }
  FALSE
}

# The callable length of each contig, and each SNP's contig and offset among them; or NULL.
callable_layout <- function(scanned, sites, kept, quiet) {
  lengths <- scanned$callable_lengths
  if (!length(lengths)) {
    return(NULL)
  }
  # A short contig may lack SNPs by chance. One that should have dozens was not in these files.
  seen <- scanned$callable_contigs %in% scanned$contigs
  unread <- !seen & lengths * nrow(scanned$alt) / sum(lengths[seen]) > 30
  if (any(unread) && !quiet) {
    warn(
      "The calls have no record on {.val {scanned$callable_contigs[unread]}}, so {?its/their}
       callable regions do not count towards the sequence length.", "callable"
    )
  }
  list(
    lengths = lengths[!unread], offset = kept(scanned$offset),
    contig = match(sites$contigs, scanned$callable_contigs[!unread])[kept(sites$contig)]
  )
}

usable_length <- function(x, sizes, given, used, call) {
  if (!is.null(given) && given < nrow(x$called)) {
    abort(
      "{.arg sequence_length} is {given}, which is less than the {nrow(x$called)} SNPs in it.",
      "argument", call
    )
  }
  invariant <- x$invariant
  if (!is.null(invariant) && is.null(given)) {
    enough <- colSums(t(invariant$called) < sizes) == 0
    return((used + sum(invariant$sites[enough])) * (invariant$scale %||% 1))
  }
  # Counts in format 1 do not say how many sites had a record.
  if (!is.null(invariant$surveyed)) {
    return(usable_length(x, sizes, NULL, used, call) * given / invariant$surveyed)
  }
  surveyed <- given %||% if (!is.null(x$callable)) sum(x$callable$lengths)
  if (!is.null(surveyed)) surveyed * used / x$all_snps
}

# With fewer monomorphic sites than this, a spectrum was made from SNPs alone. Half would not be
# enough: SNPs that vary only in other populations, or in copies that were left out, can pass it.
least_monomorphic_share <- 0.9

# The sum of all cells of a spectrum that holds its monomorphic sites, and otherwise NA.
surveyed_total <- function(spectrum) {
  counts <- spectrum$counts
  total <- sum(counts, na.rm = TRUE)
  whole <- isTRUE(counts[1L] + counts[length(counts)] >= least_monomorphic_share * total)
  if (whole) total else NA_real_
}

# What became of the records other than invariant ones.
record_account <- function(records, used, rare) {
  too_few_calls <- records[["snp"]] - used - sum(rare)
  skipped <- c(records[-(1:2)], too_rare = rare, too_few_calls = too_few_calls)
  c(used = used, skipped = sum(skipped), skipped)
}
