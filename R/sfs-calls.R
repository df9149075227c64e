# A spectrum's record of its calls, `x$calls`. It has the fields of the allele counts' record, and:
#
#   called    for each population, the chances of 0, 1, ... called copies before projection
#   classes   if sites differ in depth: for each population, `depths` and `called` as matrices with
#             a column for each class of sites. It takes the place of the counts' `levels`
#   shares    the share of sites in each of those classes
#   noticed   TRUE if the record was read off the spectrum. `least_count` then only tells what was
#             masked, and `inbreeding` is NA if it showed
#   allowed   in a fit's spectrum, the inbreeding that the fit allows for, with NA to estimate it

population_fields <- c(
  "depths", "levels", "classes", "inbreeding", "inbreeding_se", "ploidy", "called", "allowed"
)

# The record of a spectrum of diploids that has none.
blank_calls <- function(x) {
  sizes <- dim(x$counts) - 1L
  none <- numeric(length(sizes))
  list(
    least_count = 1L, least_reads = 0L, error = 0, assumed_error = 0, inbreeding = none,
    inbreeding_se = none, ploidy = none + 2, called = lapply(sizes, \(size) c(numeric(size), 1)),
    noticed = TRUE
  )
}

is_calls <- function(calls, populations) {
  within <- \(x, least, most) is.numeric(x) && all(x >= least & x <= most, na.rm = TRUE)
  one <- \(x, least, most) length(x) == 1L && within(x, least, most) && !is.na(x)
  chances <- \(x) length(x) > 0L && within(x, 0, Inf) && is.finite(sum(x)) && sum(x) > 0
  is.list(calls) && all(
    one(calls$least_depth %||% 1, 1, 255), one(calls$least_balance %||% 0, 0, 0.5),
    has_whole_classes(calls),
    one(calls$least_count, 1, 2^24), one(calls$least_reads, 0, 255 * !is.null(calls$depths)),
    one(calls$error %||% 0, 0, 0.5), one(calls$assumed_error %||% 0, 0, 0.5),
    within(calls$inbreeding, 0, 1), within(calls$ploidy + 0, 1, 1000),
    lengths(calls[c("inbreeding", "ploidy")]) == populations,
    lengths(calls[c("depths", "levels", "classes", "called")]) %in% c(0L, populations),
    vapply(c(calls$depths, calls$called), chances, NA)
  )
}

# Whether sites were lost for their rare alleles.
has_rule <- function(calls) !is.null(calls) && (calls$least_count > 1 || calls$least_reads > 0)

# Whether the calls are shallow, and did not give the reads of each allele.
lacks_reads <- function(calls) {
  isTRUE(calls$thinned) || (!is.null(calls$depths) && calls$least_reads == 0)
}

# Whether the sites are known to be just those that pass the rule.
is_screened <- function(calls) has_rule(calls) && !isTRUE(calls$noticed)

# Whether the rule reaches cells that are not masked, so that a fit must model it. A site with
# enough copies after projection had enough before.
rule_shows <- function(x) {
  is_screened(x$calls) &&
    (x$calls$least_reads > 0 || !all(x$mask[minor_totals(dim(x$counts)) < x$calls$least_count]))
}

mean_depths <- function(calls) {
  vapply(calls$depths, \(chances) sum(chances * seq_along(chances)) / sum(chances), 0)
}

# The record for some populations, in the order of `axes`, or NULL if they have no flaw.
calls_of_axes <- function(calls, axes) {
  if (is.null(calls)) {
    return(NULL)
  }
  for (field in intersect(population_fields, names(calls))) calls[[field]] <- calls[[field]][axes]
  inbred <- !all(c(calls$inbreeding, calls$allowed) %in% 0)
  if (has_rule(calls) || !is.null(calls$depths) || inbred) calls
}

# The cells that no screened site can reach, even by losing copies in the projection.
ruled_out <- function(shape, calls) {
  minor_totals(shape) + sum(lengths(calls$called) - shape) < calls$least_count
}

with_calls <- function(x, calls) {
  if (is.null(calls)) {
    return(x)
  }
  x$calls <- calls
  if (is_screened(calls)) x$mask[ruled_out(dim(x$counts), calls)] <- TRUE
  x
}

# The mask without the cells that with_calls() adds. Those are known to be empty, so they can be
# projected and added like any other.
own_mask <- function(x) {
  if (!is_screened(x$calls)) {
    return(x$mask)
  }
  shape <- dim(x$counts)
  always <- corner_mask(shape) | (x$folded & beyond_fold(shape))
  x$mask & (always | !ruled_out(shape, x$calls))
}

# The record of the sum of two spectra. Parts of one call set differ by chance, and are averaged.
pool_calls <- function(x, y) {
  records <- list(x$calls, y$calls)
  known <- !vapply(records, \(calls) is.null(calls) || isTRUE(calls$noticed), NA)
  if (!any(known)) {
    return(x$calls %||% y$calls)
  }
  if (!all(known)) {
    shared <- c("called", "ploidy")
    records[[which(!known)]] <- replace(blank_calls(x), shared, records[[which(known)]][shared])
  }
  check_poolable(records[[1L]], records[[2L]])
  share <- sum(x) / (sum(x) + sum(y))
  if (is.nan(share)) share <- 0.5
  pooled <- records[[which.max(known)]]
  for (field in intersect(c("error", "inbreeding"), names(pooled))) {
    pooled[[field]][] <- share * records[[1L]][[field]] + (1 - share) * records[[2L]][[field]]
  }
  with_depth_classes(pooled, pool_depth_classes(records, share))
}

# Within these limits, a mixture of two records is as good as their average.
check_poolable <- function(a, b) {
  same <- \(field) identical(as.double(a[[field]]), as.double(b[[field]]))
  alike <- c(
    "rule for rare alleles" = same("least_count") && same("least_reads"),
    ploidy = same("ploidy"), "filter on genotype quality" = same("least_depth"),
    depth = length(a$depths) == length(b$depths) &&
      all(abs(log(mean_depths(a) / mean_depths(b))) < 0.25),
    inbreeding = all(abs(a$inbreeding - b$inbreeding) < 0.15)
  )
  if (!all(alike)) {
    abort(c(
      "The spectra's calls differ in their {names(alike)[!alike]}, so no fit to the sum is right.",
      i = "Give all the files to one {.fn count_alleles}, or fit the spectra one at a time."
    ), "screened", NULL)
  }
}

# What was found in the calls behind the spectrum `x`, and what was done about it.
calls_sentences <- function(x) {
  calls <- x$calls
  if (is.null(calls)) {
    return(NULL)
  }
  if (isTRUE(calls$noticed)) {
    return(c(
      if (calls$least_count > 1) {
        paste(
          "The rare cells, with fewer than", calls$least_count, "copies of an allele, are empty or",
          "depleted, as after a filter on allele counts or frequency. They were masked."
        )
      },
      if (anyNA(calls$inbreeding)) "Even allele counts are in excess, as with inbreeding."
    ))
  }
  for (field in intersect(population_fields, names(calls))) {
    if (!is.null(calls[[field]])) names(calls[[field]]) <- population_labels(x)
  }
  describe_calls(calls)
}
