# From flawed allele counts to a spectrum whose loss of sites is known exactly.

# The counts `x`, in which the SNPs that fail the rule of `x$calls` among its populations have no
# calls. `screened` then has how many `failed`, and tables of the `sites`, of those that `passed`,
# and of their `chance` of passing, beside that of a usual SNP that did. A table has a row for each
# level of depth, and a column for each number of called copies from 0.
screen_counts <- function(x, call) {
  calls <- x$calls
  if (!has_rule(calls)) {
    return(x)
  }
  rule <- calls[c("least_count", "least_reads")]
  stricter <- lapply(rule, \(least) ceiling(1.5 * least))
  found <- cpp_screen_sites(
    x$derived, x$called, x$level %||% integer(), level_count(calls),
    x$derived_reads %||% integer(), x$ancestral_reads %||% integer(), unlist(rule), unlist(stricter)
  )
  passed <- found$passed
  check_correctable(calls, sum(x$copies), any(passed > 0), call)
  x[c("derived", "called")] <- found[c("derived", "called")]
  chance <- pass_chances(calls, stricter, found)
  x$screened <- list(
    failed = nrow(x$called) - sum(passed), sites = found$sites, passed = passed,
    chance = chance / stats::weighted.mean(chance, passed)
  )
  x
}

level_count <- function(calls) ncol(calls$levels[[1L]]) %||% 1L

# Up to a factor, a table of the chance that a site passes the rule. Frequencies are taken to have
# the density (x (1 - x))^-power, which for a constant size is 1. The power is that at which as many
# SNPs would pass a `stricter` rule as were `found` to.
pass_chances <- function(calls, stricter, found) {
  knots <- which(colSums(found$sites)[-1L] > 0)
  if (length(knots) == 1L && is.null(calls$levels)) {
    return(array(1, dim(found$sites)))
  }
  knots <- knots[unique(round(seq(1, length(knots), length.out = 12L)))]
  # Each number of copies, from 0, as a blend of the knots on either side.
  place <- stats::approx(c(0, knots), c(1, seq_along(knots)), 0:max(knots))$y
  blend <- pmax(1 - abs(outer(seq_along(knots), place, `-`)), 0)
  units <- carrier_units(calls)
  sites <- c(tcrossprod(found$passed, blend))
  chances <- function(rule, powers) {
    # The caller needed reads, even where we cannot count them.
    if (!is.null(calls$depths) && rule$least_reads == 0) rule$least_reads <- usual_least_reads - 1L
    rule_chances(rule, units, knots * units$per_copy, powers) + 1e-300
  }
  powers <- seq(-1, 1.8, 0.4)
  due <- colSums(sites * chances(stricter, powers) / chances(calls, powers))
  power <- 1
  if (due[1L] > due[8L] + 1) {
    power <- stats::approx(due, powers, found$passed_stricter, rule = 2L, ties = mean)$y
  }
  matrix(chances(calls, power), nrow(found$sites)) %*% blend
}

# A rare allele's carriers, of which there can be `per_copy` for each called copy. The `means` and
# `variances` of what one adds have a row for calls and one for reads, and a column for each level.
carrier_units <- function(calls) {
  inbreeding <- mean(calls$inbreeding)
  doubled <- inbreeding / (2 - inbreeding)
  levels <- calls$levels %||% lapply(calls$depths, cbind)
  average <- function(f) {
    Reduce(`+`, lapply(levels, \(own) colSums(own * f(row(own))) / length(levels)), 0)
  }
  depth <- average(identity)
  means <- rbind(1 + doubled, (1 + doubled) * depth / 2)
  squares <- rbind(
    (1 - doubled) * (1 + average(\(d) 2^(1 - d))) + 4 * doubled,
    (1 - doubled) * depth / 4 + (1 + 3 * doubled) * average(\(d) d^2) / 4
  )
  variances <- pmax(squares - means^2, 1e-6)
  list(per_copy = 1 - inbreeding / 2, depth = depth, means = means, variances = variances)
}

# The sites that pass the `rule`, with a row for each level within each of the `sizes` in `units`,
# and a column for each of `powers`. A sum over carriers is taken to have a gamma distribution.
rule_chances <- function(rule, units, sizes, powers) {
  carriers <- seq_len(ceiling(max(sizes)))
  reaches <- function(part, least) {
    rate <- rep(units$means[part, ] / units$variances[part, ], each = length(carriers))
    shape <- outer(carriers, units$means[part, ]) * rate
    stats::pgamma(least - 0.5, shape, rate, lower.tail = FALSE)
  }
  enough <- reaches(1L, rule$least_count)
  if (rule$least_reads > 0) enough <- pmin(enough, reaches(2L, rule$least_reads))
  do.call(rbind, lapply(pmax(sizes, 1.01), function(size) {
    minor <- seq_len(max(round(size / 2), 1))
    beta <- outer(minor, 1 - powers, \(j, a) lbeta(j + a, pmax(size - j, 1) + a))
    ways <- lgamma(size + 1) - lgamma(minor + 1) - lgamma(size - minor + 1)
    # The count at the fold stands for one cell, and the others for two.
    sites <- exp(beta + ways) * pmin(size / 2 - minor + 0.5, 1)
    major <- pmax(round(size - minor), 1)
    crossprod(enough[minor, , drop = FALSE] * enough[major, , drop = FALSE], sites)
  }))
}

check_correctable <- function(calls, copies, any_passed, call) {
  least <- calls$least_count
  remedy <- paste(
    "Use more of the file's samples, or calls that", if (lacks_reads(calls)) "have AD or PL and",
    "were not filtered on frequency."
  )
  # With only one or two minor counts left, a spectrum has no shape.
  if (!any_passed || (least > 1 && copies %/% 2 - least < 2 && copies < 3 * least)) {
    reads <- if (calls$least_reads > 0) paste(" and", calls$least_reads, "reads") # nolint
    abort(c(
      "No correction exists for these samples. Only a SNP with {least} called cop{?y/ies}{reads} of
       each allele is sure to be in the file, and they have {copies} gene copies in all.",
      i = remedy,
      i = "{.code count_alleles(correct = FALSE)} gives the plain counts, which bias a fit."
    ), "uncorrectable", call)
  }
  if (least > 1 && copies <= 3 * least) {
    warn(c(
      "Only alleles with at least {least} of these {copies} gene copies are sure to be in the file,
       and they say little about history.",
      i = remedy
    ), "uncorrectable")
  }
}

# How well an average site was called: the number of the file's `snps` that stand for sites with
# enough calls for `sizes`, and those sites' classes, one for each level of depth.
call_coverage <- function(x, sizes) {
  weights <- 1 / pmax(x$screened$chance, 0.1)
  levels <- level_count(x$calls)
  called <- cpp_called_tables(x$derived, x$called, x$level %||% integer(), levels, sizes, weights)
  called <- lapply(called, t)
  snps <- sum(called[[1L]])
  if (!is.null(x$screened)) snps <- nrow(x$called) * snps / all_sites(x, weights, sizes)
  used <- which(colSums(called[[1L]]) > 0)
  chances <- \(counts) proportions(counts[, used, drop = FALSE], 2L)
  list(
    snps = snps, shares = proportions(colSums(called[[1L]])[used]),
    called = lapply(called, chances),
    depths = lapply(x$calls$levels %||% lapply(x$calls$depths, cbind), chances)
  )
}

# The sum of the `weights` of the screened SNPs, had every site some chance to pass. One with very
# few reads or calls has none, so such SNPs count for as much as those that pass only seldom.
all_sites <- function(x, weights, sizes) {
  chance <- x$screened$chance
  sites <- x$screened$sites
  weights <- weights * x$screened$passed
  fair <- chance >= 0.1 | col(sites) > sum(sizes)
  seldom <- fair & chance < 0.3
  usual <- sum(weights[fair]) / sum(sites[fair])
  worth <- (sum(weights[seldom]) + 10 * usual) / (sum(sites[seldom]) + 10)
  unread <- if (x$calls$least_reads > 0) with_unread(x$calls, weights)
  max(sum(weights[fair]) + sum(sites[!fair]) * worth, unread)
}

# A site with fewer reads than the rule asks of its two alleles may leave no SNP at all. The sites
# with up to t reads are taken to grow as a power of t, as they do just above that.
with_unread <- function(calls, weights) {
  reads <- (col(weights) - 1) / 2 * carrier_units(calls)$depth
  least <- 2 * calls$least_reads - 0.5
  low <- which(reads < 4 * least)
  bands <- group_sums(weights[low], findInterval(reads[low], c(1, 2) * least) + 1L, 3L)
  sum(weights) - bands[1L] + bands[2L] / (max(bands[3L] / bands[2L], 2, na.rm = TRUE) - 1)
}

# About how many copies an allele needs to pass the rule.
least_copies <- function(calls) {
  if (calls$least_reads == 0) {
    return(calls$least_count)
  }
  max(calls$least_count, calls$least_reads / mean(mean_depths(calls) / calls$ploidy))
}

# The unfolded spectrum `x` of screened counts, with its record.
record_calls <- function(x, calls, classes) {
  calls <- with_depth_classes(calls[lengths(calls) > 0L], classes)
  # To model the rule, a fit needs the spectrum of every called copy. Where that is far too large,
  # the rule is applied to the projected sample, by a mask. Sites that pass there passed before.
  cells <- prod(lengths(calls$called))
  masked <- calls$least_count > 1 && calls$least_reads == 0 &&
    cells > max(5e4, 1.5 * length(x$counts)) && 4 * calls$least_count <= sum(dim(x) - 1L)
  if (masked) x <- mask_sfs(x, min_count = calls$least_count)
  with_calls(x, calls)
}
