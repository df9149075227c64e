# The account that allele counts give of themselves.

ancestral_sources <- function() {
  c(
    none = "not known, so the spectrum will be folded", AA = "from the AA tag",
    REF = "the reference allele", outgroup = "from the outgroup", FASTA = "from the FASTA file"
  )
}

# In the order of Fate in src/core/io/alleles.h, and then what is decided here.
record_fates <- function() {
  c(
    snp = "kept: biallelic SNPs", invariant = "kept: invariant sites",
    outside = "dropped: outside the callable regions", filtered = "dropped: filtered",
    star = "dropped: star allele (under a deletion)", multiallelic = "dropped: multiallelic",
    indel = "dropped: indel or symbolic allele", no_ancestral = "dropped: no ancestral allele",
    paralog = "dropped: nearly everyone is heterozygous, as at collapsed paralogs",
    unsure = "dropped: fewer calls are left than the file's filter on missing calls asked"
  )
}

scanned_fates <- function() utils::head(names(record_fates()), -3L)

# Sentences on what was found in the calls, and what is done about it. `calls` is as in counts.
describe_calls <- function(calls) {
  depths <- mean_depths(calls)
  inbred <- calls$inbreeding[which(calls$inbreeding > 0)]
  by_population <- function(format, values) and_list(sprintf(format, values, names(values)))
  c(
    if (isTRUE(calls$thinned)) {
      paste(
        "Samples with more missing calls have more heterozygotes, as after a filter on genotype",
        "quality. Heterozygotes were dropped at random, until all genotypes lost alike."
      )
    },
    if (isTRUE(calls$least_count > 1L)) {
      unsure <- lacks_reads(calls)
      paste(
        if (unsure) "Rare alleles may have been lost." else "Rare alleles were filtered out.",
        "Spectra keep the SNPs with at least", calls$least_count,
        "copies of each allele, and fits allow for the rest."
      )
    },
    if (length(depths)) describe_depth(calls, by_population("%.1f in %s", depths)),
    if (length(inbred)) {
      paste0(
        "Heterozygotes are too few", if (length(depths)) " even for that depth", " (F is ",
        by_population("%.2f in %s", inbred), "). Fits allow for it as inbreeding, but it can also ",
        "mean that a population is a mix of several.",
        if (!length(depths)) " If the cause is low depth, count a VCF that has AD or PL."
      )
    }
  )
}

describe_depth <- function(calls, means) {
  guessed <- isTRUE(calls$guessed)
  percent <- format(signif(100 * calls$error, 2L), scientific = FALSE)
  c(
    paste0(
      "Depth ", if (guessed) "seems" else "is", " low enough to hide heterozygotes or rare alleles",
      " (a mean of ", means, if (guessed) ", to judge by the heterozygotes",
      "), and fits allow for that.",
      if (length(calls$classes)) " They also allow for its differing from site to site.",
      if (calls$least_reads == 0L) " A VCF with AD or PL would keep more of the rare alleles."
    ),
    if (isTRUE(calls$flattened)) {
      paste(
        "Rare homozygotes are few, as when a caller takes those with few reads for heterozygotes,",
        "and that was undone. A population that is a mix of several can look the same."
      )
    },
    if (calls$least_reads > 0L) {
      paste0(
        "Genotypes were called again from their reads",
        if (isTRUE(calls$error > 0)) paste0(", of which ", percent, "% are wrong"),
        ". Callers lose or invent SNPs that have few reads, so spectra keep those with at least ",
        calls$least_reads, " reads of each allele."
      )
    }
  )
}

record_lines <- function(records) {
  records <- records[records > 0]
  paste(format(format_count(records), justify = "right"), record_fates()[names(records)])
}

abort_no_snps <- function(records, scanned, call) {
  lines <- if (sum(records) > 0) trimws(record_lines(records))
  abort(c(
    "The data have no usable SNP among {format_count(sum(records))} records.",
    stats::setNames(lines %||% character(), rep("*", length(lines))),
    i = if (records[["outside"]] > 0) {
      "The calls name contigs like {.val {scanned$contigs[1]}}, and the BED file like
       {.val {scanned$callable_contigs[1]}}."
    }
  ), "counts", call)
}

finding_lines <- function(x) {
  depth <- stats::median(as.double(x$survey$samples$depth), na.rm = TRUE)
  found <- c(
    if (!is.null(x[["least_depth"]])) {
      paste0(
        "Calls were filtered on genotype quality or allele balance. Those less sure than a ",
        "homozygote with ", x$least_depth, " reads were dropped",
        sprintf(", as were heterozygotes with up to %.0f%% of one allele", 100 * x$least_balance),
        ", and then others at random, until all genotypes lost alike."
      )
    },
    if (!is.null(x[["calls"]])) describe_calls(x$calls), cut_sentence(x),
    if (isTRUE(depth < 10) && is.null(x$calls$depths)) {
      sprintf(paste(
        "Depth is low (%.1f), and is not allowed for. That takes correct = TRUE, diploids only,",
        "and 200 SNPs or more with reads that were not imputed."
      ), depth)
    }
  )
  if (length(found)) c("Found in the calls:", strwrap(paste("*", found), indent = 2, exdent = 4))
}

#' @export
print.demefit_counts <- function(x, ...) {
  x <- check_counts(x)
  missing <- 1 - colMeans(x$called) / pmax(x$copies, 1L)
  populations <- sprintf(
    "%s  %s%s gene copies, %.1f%% missing", format(x$populations),
    if (anyNA(x$samples)) "" else paste(format(x$samples), "samples, "), format(x$copies),
    100 * missing
  )
  ancestral <- ancestral_sources()[[x$ancestral]]
  length <- if (!is.null(x$invariant)) {
    "from the invariant records"
  } else if (!is.null(x$callable)) {
    paste(format_count(sum(x$callable$lengths)), "callable sites, less the share of SNPs dropped")
  } else if (x$records[["invariant"]] > 0) {
    "not known, as the invariant records are too scattered to be all sites"
  } else {
    "not known; give as_sfs() a sequence_length"
  }
  writeLines(c(
    paste("Allele counts at", format_count(nrow(x$called)), "SNPs"), paste0("  ", populations),
    paste("Ancestral allele:", ancestral), paste("Sequence length:", length),
    if (!is.null(x$survey) && all(is.na(x$survey$samples$depth)) && is.null(x$calls$depths)) {
      "Depth: not given, and no sign that it is low. AD, PL or DP would tell"
    },
    paste("Records:", format_count(sum(x$records))), paste0("  ", record_lines(x$records)),
    if (isTRUE(x$repeats > 0)) {
      paste("Further records of the same sites, merged with those:", format_count(x$repeats))
    },
    if (isTRUE(x$unread > 0)) {
      paste("Calls dropped for a DP of 0 (imputed = TRUE keeps them):", format_count(x$unread))
    },
    if (length(x$haploid)) paste("Counted as haploid:", toString(x$haploid, width = 200L)),
    if (length(x$unmapped)) paste("Not in the population map:", toString(x$unmapped, width = 200L)),
    finding_lines(x)
  ))
  invisible(x)
}
