#' Measure linkage disequilibrium
#'
#' Sums the two-locus statistics of [expected_ld()] over pairs of SNPs, in bins of genetic distance
#' and in blocks of the genome. The estimates are unbiased in any sample of four or more diploids
#' from each population, and need neither phase nor ancestral alleles.
#'
#' Records are chosen as in [count_alleles()], and may come in any order. A pair uses the
#' individuals that are fully called at both of its SNPs, and is passed over if a population has
#' fewer than four. SNPs that do not vary among the chosen samples, or lie outside the map, are left
#' out. A pair belongs to the block of its left SNP.
#'
#' Memory does not grow with the genome. Files of more than 131,072 SNPs, or
#' `options(demefit.held_snps = )`, are read twice. A random sample of up to so many gives the bins,
#' the blocks and any flaws of the calls. Then so many are held at a time, with those that lie
#' within the longest distance before them. That needs each contig's records together and in order,
#' or else all are held at once. The result has sums, and no genotypes.
#'
#' @section Maps:
#' A map is a table, plain or gzipped, whose columns are told by their header. Distances between
#' its rows are interpolated. `chr1`, `Chr01` and `1` are one contig.
#'
#' | format | columns |
#' |---|---|
#' | HapMap, Eagle, IMPUTE | `Chromosome`, `Position(bp)`, `Rate(cM/Mb)`, `Map(cM)`, or the like |
#' | moments | a position, and one map in centimorgans under any name |
#' | SHAPEIT | `pos`, `chr`, `cM` |
#' | bedGraph | `chrom`, `start`, `end`, `rate`, with or without a header |
#' | PLINK's `.map` or `.bim` | no header: contig, name, centimorgans, position |
#' | EIGENSTRAT's `.snp` | no header: name, contig, Morgans, position |
#'
#' A column of rates is used only if there is none of distances. It is in cM/Mb, unless it is named
#' for cM/kb or cM/bp, or is all under 1e-4 and so in Morgans a base. A column named `Morgans` is in
#' those. If a map has no column of contigs, name its path by its contig. That is not needed for
#' calls of one contig, or if the name of the file has it, as in `map_chr7.txt`.
#'
#' @section Default bins and blocks:
#' Edges are at 1, 2 and 5 times the powers of ten. They run from 1e-6 Morgans up to a hundredth of
#' the map's length, and at most to 0.05; for short maps they start lower. Bins of fewer than 1,000
#' pairs are joined. The blocks are those of [as_sfs()], or runs of them if those would be under
#' five times as long as the longest distance.
#'
#' @section What biases the statistics:
#' They assume random mating, and that every SNP was kept and rightly called. If the calls show a
#' filter on allele frequency, low depth, or too few or too many heterozygotes, there is a warning,
#' which is printed with the result too.
#' `vignette("linkage")` says how large the biases are, and which of them a fit
#' allows for. Haploid, polyploid and pseudo-haploid samples are refused, and so are sex chromosomes
#' with haploid calls.
#'
#' The samples must be drawn at random. Relatives that were collected together look like a recent
#' fall in size, so remove them first. One that is entered twice is refused where that matters.
#'
#' @param x Genotypes, in any form that [count_alleles()] takes but dadi's table, which has none.
#' @param recombination A number: the Morgans for each base, such as `1e-8`. Or the paths of maps,
#'   or a map as a data frame.
#' @param bins A rising numeric vector of edges, in Morgans. A bin includes its lower edge.
#' @param callable The path of a file of regions, as for [count_alleles()]. SNPs outside them are
#'   left out.
#' @param blocks The number of genome blocks. Or a spectrum from the same calls, to cut the genome
#'   at the same places.
#' @param max_pairs A number, or `Inf`. A bin with more pairs than this uses an even sample of them,
#'   which is the same in every run.
#' @param sites For a matrix or `genind` object, or a `genlight` object without positions: a data
#'   frame with each SNP's contig in its first column and its position in its second.
#' @param ploidy `2`, for a `genlight` object whose ploidy adegenet has guessed wrongly.
#' @param correct `TRUE` to leave out collapsed paralogs and to undo a filter on genotype quality,
#'   as [count_alleles()] does, and to look for flaws in the calls. `FALSE` takes the calls as they
#'   are.
#' @inheritParams count_alleles
#' @return A list of class [demefit_ld].
#' @examples
#' example <- function(name) system.file("extdata", name, package = "demefit")
#' ld <- measure_ld(
#'   example("simulated_calls.vcf.gz"), example("simulated_popmap.txt"),
#'   recombination = 1e-8
#' )
#' ld
#' head(as.data.frame(ld))
#' autoplot(ld)
#' @export
measure_ld <- function(x, popmap = NULL, populations = NULL, recombination, bins = NULL,
                       callable = NULL, blocks = NULL, max_pairs = 5e7, sites = NULL, ploidy = NULL,
                       imputed = FALSE, correct = TRUE) {
  call <- environment()
  rlang::check_required(recombination)
  check_bins(bins, call)
  if (!inherits(blocks, "demefit_sfs")) {
    check_number(blocks, min = 0, max = 1e6, whole = TRUE, null = TRUE)
  }
  if (!identical(max_pairs, Inf)) check_number(max_pairs, min = 1000)
  check_flag(imputed)
  check_flag(correct)
  recombination <- as_recombination(recombination, call)
  source <- open_source(x, popmap, callable, ploidy, imputed, call)
  design <- sample_design(source$samples, popmap %||% source$popmap, populations, NULL, call)
  check_individuals(source, design, call)
  scanned <- first_reading(source, design, sites, imputed, correct, call)
  reviewed <- if (correct) review_calls(scanned, design, correct)
  kept <- drop_paralogs(scanned, reviewed$paralogs)
  counts <- located_counts(kept, source, design, call)
  survey <- new_survey(counts, scanned$stride, recombination, bins, blocks, max_pairs, call)
  totals <- if (scanned$stride == 1) {
    snps <- scanned_snps(scanned, counts$contigs, reviewed$paralogs)
    sum_sites(survey, usable_sites(snps, survey$map), scanned$genotypes, call)
  } else {
    sum_batches(survey, source, design, scanned, length(reviewed$paralogs) > 0L, call)
  }
  check_totals(totals, counts$contigs, call)
  if (correct) check_no_twins(totals$twins, design, call)
  ld <- new_ld(totals, survey, counts, reviewed[["calls"]])
  if (correct) ld$excess <- heterozygote_excess(kept)
  for (flaw in ld_flaws(ld)) warn("{flaw}", "calls")
  ld
}

# The most SNPs of a file that are held at once, beside those within the longest distance of them.
held_snps <- function(call) {
  most <- getOption("demefit.held_snps", 2^17)
  check_number(most, min = 1000, whole = TRUE, arg = "options(demefit.held_snps = )", call = call)
  most
}

# What count_source() gives of one in `stride` of the SNPs. If that is all, it has their packed
# `genotypes` too.
first_reading <- function(source, design, sites, imputed, correct, call) {
  held <- holding(source, design, held_snps(call))
  scanned <- count_source(held, design$groups, FALSE, correct && !imputed)
  check_diploid(scanned, source, design$groups, call)
  if (!is.null(sites)) scanned <- with_sites(scanned, source, sites, call)
  if (imputed) scanned$reads <- NULL
  if (!is.null(source$table)) {
    scanned[c("genotypes", "stride")] <- list(packed_genotypes(source$table, design, call), 1)
  }
  scanned
}

# The `source`, with any files read by cpp_scan_genotypes() for these `most` and `take`.
holding <- function(source, design, most, take = NULL) {
  if (!is.null(source$table)) {
    return(source)
  }
  # With each sample as a group of its own, a file's groups say which samples it has.
  samples <- seq_along(design$groups)
  members <- unname(split(samples - 1L, design$groups))
  own <- suppressWarnings(source$inputs(factor(samples), logical(length(samples))))
  scan <- function(inputs, populations, regions, imputed, limit, progress, depth, balance) {
    inputs <- Map(\(x, own) c(x, list(members = lapply(members, match, own$groups))), inputs, own)
    cpp_scan_genotypes(
      inputs, populations, regions, imputed, limit, progress, depth, balance, most, take
    )
  }
  count <- source$count
  source$count <- \(...) count(..., scan = scan)
  source
}

packed_genotypes <- function(table, design, call) {
  samples <- which(!is.na(design$groups))
  check_memory(2 * length(samples) * table$snps, "The genotypes", "Write them to a file", call)
  calls <- matrix(as.raw(0L), length(samples), table$snps)
  for (i in seq_along(samples)) {
    genotypes <- checked_genotypes(table, samples[i], call)
    calls[i, ] <- as.raw(replace(genotypes, is.na(genotypes), 3L))
  }
  cpp_pack_genotypes(calls, unname(split(seq_along(samples), design$groups[samples])))
}

located_counts <- function(scanned, source, design, call) {
  counts <- unclass(new_counts(scanned, design, NULL, call))
  if (is.null(counts$position)) {
    abort(c(
      "The SNPs have no positions, so their distances are not known.",
      i = if (!is.null(source$table)) "Give each one's contig and position in {.arg sites}."
    ), "positions", call)
  }
  counts
}

# `totals` are from sum_sites().
check_totals <- function(totals, contigs, call) {
  odd <- contigs[totals$not_diploid > pmax(totals$snps / 10, 10)]
  if (length(odd)) {
    abort(c(
      "Many calls on {.val {odd}} are not diploid, as on a sex chromosome.",
      i = "Leave such contigs out of the calls, of the map or of {.arg callable}."
    ), "ploidy", call)
  }
  if (!any(totals$distances[1L, ] > 0)) {
    abort(c(
      "No pair of SNPs has four individuals of each population called at both.",
      i = "Leave out populations with many missing calls."
    ), "counts", call)
  }
  if (totals$unmapped > 0) {
    cli::cli_inform(
      "Leaving out {format_count(totals$unmapped)} {cli::qty(totals$unmapped)}SNP{?s} outside the
       map.",
      class = "demefit_message_map"
    )
  }
}

check_individuals <- function(source, design, call) {
  if (isTRUE(source$pooled)) {
    abort("A table of allele counts has no genotypes, and so shows no linkage.", "argument", call)
  }
  few <- design$populations[design$samples < 4L]
  if (length(few)) {
    abort(c(
      "Two-locus statistics need four individuals of each population, and {.val {few}} ha{?s/ve}
       fewer.",
      i = if (any(design$samples >= 4L)) "Choose the others with {.arg populations}."
    ), "populations", call)
  }
}

check_diploid <- function(scanned, source, groups, call) {
  calls <- scanned$by_sample
  other <- calls[, "other"] > rowSums(calls[, c("ref", "heterozygous", "alt"), drop = FALSE])
  # One sample may have no heterozygous call by chance, in a short region or a small population.
  homozygous <- looks_haploid(scanned, groups)
  odd <- source$samples[!is.na(groups) & (other | (homozygous & sum(homozygous) > 1L))]
  if (length(odd)) {
    abort(c(
      "Two-locus statistics need outbred diploids, and {length(odd)} sample{?s} {?is/are} haploid,
       polyploid or never heterozygous: {.val {odd}}.",
      i = "Leave such samples out of {.arg popmap}."
    ), "ploidy", call)
  }
}

with_sites <- function(scanned, source, sites, call) {
  if (is.null(source$table)) {
    abort("Calls have their own positions, so leave {.arg sites} out.", "argument", call)
  }
  snps <- source$table$snps
  fits <- is.data.frame(sites) && ncol(sites) >= 2L && nrow(sites) == snps
  places <- if (fits && is.numeric(sites[[2L]])) {
    genotype_sites(list(contig = sites[[1L]], position = sites[[2L]], snps = snps))
  }
  if (is.null(places$position) || any(places$position %% 1 != 0)) {
    abort(c(
      "{.arg sites} must be a data frame with a row for each of the {snps} SNPs.",
      i = "Each needs its contig and then its position in whole bases, and neither may be missing."
    ), "argument", call)
  }
  scanned[names(places)] <- places
  scanned$sites <- sorted_sites(scanned)
  scanned
}
