# Flaws of calls that bias two-locus statistics, and which of them a fit can allow for.
# bench/linkage_biases.R measures the biases behind these limits.

# Up to these, a loss of rare alleles leaves DD / pi2 within about 3%, though not Dz.
most_filtered_share <- 0.01
least_mean_depth <- 8
# Inbreeding of long standing also slows the decay of D, and that of one generation does not. Calls
# cannot tell these apart, nor either from unrecorded low depth. Up to this it matters little.
most_assumed_inbreeding <- 0.05
# One rate of effective recombination serves all populations.
widest_inbreeding <- 0.1

# Each population's `inbreeding` if that is clearly below 0 and otherwise 0, and its share of calls
# that are `missing`; or NULL if none is. Given an allele's copies, random mating fixes the mean
# number of heterozygotes, so no filter on frequency biases this.
heterozygote_excess <- function(scanned) {
  known <- scanned$heterozygotes >= 0L & scanned$called > 1L
  expected <- (scanned$called - scanned$alt) / pmax(scanned$called - 1L, 1L) * scanned$alt * known
  gaps <- expected - known * scanned$heterozygotes
  inbreeding <- colSums(gaps) / colSums(expected)
  if (nrow(gaps) < 100L || !any(inbreeding < -0.01, na.rm = TRUE)) {
    return(NULL)
  }
  errors <- rowsum(gaps - expected * rep(inbreeding, each = nrow(gaps)), snp_blocks(scanned, 12L))
  # With 11 degrees of freedom, chance passes 4.5 errors once in 2,000.
  chance <- 4.5 * sqrt(colSums(errors^2) * 12 / 11) / colSums(expected)
  clear <- which(inbreeding < -pmax(chance, 0.01))
  if (length(clear)) {
    list(
      inbreeding = replace(numeric(ncol(gaps)), clear, inbreeding[clear]),
      missing = 1 - colMeans(scanned$called) / scanned$copies[seq_len(ncol(gaps))]
    )
  }
}

# A sentence for each flaw of the calls that biases the statistics, named by its kind.
ld_flaws <- function(x) {
  calls <- x[["calls"]]
  inbred <- which(calls$inbreeding > 0)
  outbred <- which(x$excess$inbreeding < 0)
  c(
    filter = if (isTRUE(calls$least_count > 1L)) {
      paste(
        "Alleles with fewer than", calls$least_count, "copies are depleted by a filter,",
        "which biases Dz most."
      )
    },
    depth = if (!is.null(calls$depths)) {
      paste0(
        "At a depth of ", signif(min(mean_depths(calls)), 2L), " some rare alleles are lost, ",
        "which biases Dz most."
      )
    },
    inbreeding = if (length(inbred)) {
      paste0(
        "There are too few heterozygotes in ", and_list(x$populations[inbred]), " for random ",
        "mating (F = ", and_list(signif(calls$inbreeding[inbred], 2L)), "), which raises DD and Dz."
      )
    },
    excess = if (length(outbred)) {
      paste0(
        "There are too many heterozygotes in ", and_list(x$populations[outbred]), " for random ",
        "mating (F = ", and_list(signif(x$excess$inbreeding[outbred], 2L)), "), as after a filter ",
        "on genotype quality, or with hybrids or paralogs."
      )
    }
  )
}

# For a fit's two-locus statistics: each population's `inbreeding`, whether that was `measured` and
# not given, and whether they are fitted `without_dz`.
allowed_flaws <- function(fit) {
  ld <- unclass(fit_ld(fit))
  calls <- if (!isFALSE(fit$arguments$correct)) ld[["calls"]]
  given <- fit$arguments[["inbreeding"]]
  given <- if (is.numeric(given)) given[ld$populations] else if (isFALSE(given)) 0 else NA
  given <- rep_len(unname(given), length(ld$populations))
  excess <- if (!isFALSE(fit$arguments$correct)) ld$excess$inbreeding
  list(
    inbreeding = ifelse(is.na(given), unname(calls$inbreeding) %||% 0 + excess %||% 0, given),
    measured = is.na(given), without_dz = isTRUE(calls$least_count > 1L) || !is.null(calls$depths)
  )
}

check_ld_calls <- function(fit, call) {
  ld <- unclass(fit_ld(fit))
  allowed <- allowed_flaws(fit)
  refuse <- function(kind, remedy) {
    abort(c(
      "These two-locus statistics are biased by more than a fit can allow for.",
      x = "{ld_flaws(ld)[[kind]]}", i = remedy
    ), "calls", call)
  }
  # Calls that are missing for being homozygous bias more than the excess shows.
  excess <- allowed$inbreeding < 0 & ld$excess$missing > 0.02
  if (any(excess, allowed$inbreeding < -most_assumed_inbreeding)) {
    refuse("excess", "Use calls with their depths (DP), or without a filter on GQ.")
  }
  if (allowed$without_dz && ld$calls$least_count - 1 > most_filtered_share * min(ld$copies)) {
    refuse("filter", "Use calls without such a filter, or fit their spectrum alone.")
  }
  if (allowed$without_dz && any(mean_depths(ld$calls) < least_mean_depth)) {
    refuse("depth", "Use samples with a depth of {least_mean_depth}, or fit the spectrum alone.")
  }
  if (any(allowed$inbreeding[allowed$measured] > most_assumed_inbreeding)) {
    refuse("inbreeding", "If the cause is selfing or inbreeding of long standing, and not low depth
                          or a mix of populations, give its coefficient as {.arg inbreeding}.")
  }
  if (all(allowed$inbreeding == 1)) {
    abort("Wholly inbred lines have no effective recombination, and so no decay.", "calls", call)
  }
  if (diff(range(allowed$inbreeding)) > widest_inbreeding) {
    abort(c(
      "Two-locus statistics need populations whose inbreeding is within {widest_inbreeding}.",
      i = "Measure and fit them one at a time."
    ), "calls", call)
  }
  if (ncol(ld$blocks) < fewest_groups) {
    abort(c(
      "Two-locus statistics are weighted by their spread among at least {fewest_groups} genome
       blocks, and these have {ncol(ld$blocks)}.",
      i = "Give {.fn measure_ld} more {.arg blocks}."
    ), "blocks", call)
  }
}

# What to say of a fit's two-locus statistics, as in trust_notes().
ld_notes <- function(fit) {
  ld <- fit_ld(fit)
  flaws <- ld_flaws(ld)
  allowed <- allowed_flaws(fit)
  inbred <- allowed$inbreeding != 0
  ignored <- if (isFALSE(fit$arguments$correct)) flaws
  c(
    i = if (allowed$without_dz) {
      paste(c(stats::na.omit(flaws[c("filter", "depth")]), "So Dz was not fitted."), collapse = " ")
    },
    i = if (any(inbred)) {
      paste0(
        "The two-locus statistics allow for F = ",
        and_list(paste(signif(allowed$inbreeding, 2L), "in", ld$populations)[inbred]), "."
      )
    },
    as_warnings(c(
      if (length(ignored)) paste(c(ignored, "The fit ignores this."), collapse = " "),
      if (max(ld$nodes$distance) > 0.1) {
        "Beyond 0.1 Morgans the expectations are off by 5% or more, so those bins count for little."
      }
    )),
    i = if (!is_ld(fit$data) && is.null(data_length(fit$data))) {
      "With a sequence length for the spectrum, the fit would give the mutation rate too."
    }
  )
}
