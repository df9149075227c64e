# From flawed allele counts to a spectrum whose loss of sites is known exactly.

# The counts `x`, in which the SNPs that fail the rule of `x$calls` among its populations have no
# calls. `screened` then has how many `sites` those are, and each SNP's called `copies` and weight.
screen_counts <- function(x, call) {
  calls <- x$calls
  if (!has_rule(calls)) {
    return(x)
  }
  derived <- rowSums(x$derived)
  copies <- rowSums(x$called)
  minor <- pmin.int(derived, copies - derived)
  reads <- if (calls$least_reads > 0) {
    pmin.int(rowSums(x$derived_reads), rowSums(x$ancestral_reads))
  }
  passes <- \(rule) minor >= rule$least_count & (reads %||% 0) >= rule$least_reads
  passed <- passes(calls)
  check_correctable(calls, sum(x$copies), any(passed), call)
  x$derived <- x$derived * passed
  x$called <- x$called * passed
  weights <- site_weights(calls, copies, passes)
  x$screened <- list(sites = sum(!passed), copies = copies, weights = weights)
  x
}

# Sites with more called `copies` pass the rule more often, and these weights undo that. Under a
# constant size, the chance that the minor count is at least c goes as log(copies / (c - 1/2) - 1).
# Other histories make it about a power of that, which shows in what a stricter rule loses.
site_weights <- function(calls, copies, passes) {
  chance <- \(rule, copies) log(pmax.int(copies / (least_copies(rule) - 0.5) - 1, 1.2))
  limits <- c("least_count", "least_reads")
  stricter <- replace(calls, limits, ceiling(1.5 * unlist(calls[limits])))
  passed <- passes(calls)
  usual <- mean(copies[passed])
  power <- log((sum(passes(stricter)) + 1) / (sum(passed) + 1)) /
    log(chance(stricter, usual) / chance(calls, usual))
  chance(calls, 0:max(copies))[copies + 1]^-(if (is.finite(power)) min(power, 3) else 1)
}

check_correctable <- function(calls, copies, any_passed, call) {
  least <- calls$least_count
  # With only one or two minor counts left, a spectrum has no shape.
  if (!any_passed || (least > 1 && copies %/% 2 - least < 2 && copies < 3 * least)) {
    reads <- if (calls$least_reads > 0) paste(" and", calls$least_reads, "reads") # nolint
    abort(c(
      "No correction exists for these samples. Only a SNP with {least} called cop{?y/ies}{reads} of
       each allele is sure to be in the file, and they have {copies} gene copies in all.",
      i = "Use more of the file's samples, or calls that were not filtered on frequency.",
      i = "{.code count_alleles(correct = FALSE)} gives the plain counts, which bias a fit."
    ), "uncorrectable", call)
  }
  if (least > 1 && copies <= 3 * least) {
    warn(c(
      "The file's filter leaves only alleles with at least {least} of these {copies} gene copies,
       which say little about history.",
      i = "Use more of the file's samples, or calls that were not filtered on frequency."
    ), "uncorrectable")
  }
}

# How well an average site was called: the number of the file's `snps` that stand for sites with
# enough calls for `sizes`, and among those, each population's chances of 0, 1, ... `called` copies.
call_coverage <- function(x, sizes) {
  enough <- TRUE
  for (p in seq_along(sizes)) enough <- enough & x$called[, p] >= sizes[p]
  weights <- rep.int(1, nrow(x$called))
  snps <- sum(enough)
  if (!is.null(x$screened)) {
    weights <- x$screened$weights
    # Sites with very few calls can hardly pass, so their share is taken from the whole file.
    fair <- x$screened$copies >= min(3 * least_copies(x$calls), sum(sizes))
    snps <- sum(fair) * sum(weights[enough]) / sum(weights[fair & rowSums(x$called) > 0])
  }
  weights <- weights[enough]
  called <- lapply(seq_along(sizes), function(p) {
    copies <- x$called[enough, p] + 1L
    group_sums(weights, copies, max(copies)) / sum(weights)
  })
  list(snps = snps, called = called)
}

# About how many copies an allele needs to pass the rule.
least_copies <- function(calls) {
  if (calls$least_reads == 0) {
    return(calls$least_count)
  }
  max(calls$least_count, calls$least_reads / mean(mean_depths(calls) / calls$ploidy))
}

# The unfolded spectrum `x` of screened counts, with its record.
record_calls <- function(x, calls, called) {
  calls <- c(calls[lengths(calls) > 0L], list(called = called))
  # To model the rule, a fit needs the spectrum of every called copy. Where that is far too large,
  # the rule is applied to the projected sample, by a mask. Sites that pass there passed before.
  cells <- prod(lengths(called))
  masked <- calls$least_count > 1 && calls$least_reads == 0 &&
    cells > max(5e4, 1.5 * length(x$counts)) && 4 * calls$least_count <= sum(dim(x) - 1L)
  if (masked) x <- mask_sfs(x, min_count = calls$least_count)
  with_calls(x, calls)
}
