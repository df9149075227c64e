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
#' Files are read twice. Memory holds each SNP's place and allele counts, but genotypes only within
#' twice the longest distance, or 33,000 SNPs if that is more. The result has sums, and no
#' genotypes.
#'
#' @section Maps:
#' A map is a table, plain or gzipped, whose columns are told by their header. Distances between
#' its rows are interpolated. `chr1` and `1` are one contig.
#'
#' | format | columns |
#' |---|---|
#' | HapMap, Eagle, IMPUTE | `Chromosome`, `Position(bp)`, `Rate(cM/Mb)`, `Map(cM)`, or the like |
#' | moments | a position, and one map in centimorgans under any name |
#' | SHAPEIT | `pos`, `chr`, `cM` |
#' | PLINK's `.map` or `.bim` | no header: contig, name, centimorgans, position |
#'
#' A column of rates is used only if there is none of distances, and one named `Morgans` is in
#' those. If a map has no column of contigs, name its path by its contig. That is not needed for
#' calls of one contig, or if the name of the file has it, as in `map_chr7.txt`.
#'
#' @section Default bins and blocks:
#' Edges are at 1, 2 and 5 times the powers of ten. They run from 1e-6 Morgans up to a hundredth of
#' the map's length, and at most to 0.05; for short maps they start lower. Bins of fewer than 1,000
#' pairs are joined. The blocks are those of [as_sfs()], but fewer if those would be under five
#' times as long as the longest distance.
#'
#' @section What biases the statistics:
#' They assume random mating, and that every SNP was kept and rightly called. If the calls show a
#' filter on allele frequency, low depth or inbreeding, there is a warning, which is printed with
#' the result too. `vignette("linkage")` says how large the biases are. Haploid, polyploid and
#' pseudo-haploid samples are refused, and so are sex chromosomes with haploid calls.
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
#' @param correct `TRUE` to leave out collapsed paralogs, as [count_alleles()] does, and to look for
#'   flaws in the calls. `FALSE` takes the calls as they are.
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
  counts <- first_reading(source, design, sites, imputed, correct, call)
  survey <- new_survey(counts, recombination, bins, blocks, max_pairs, call)
  sums <- if (is.null(source$table)) {
    measure_calls(survey, source, design$groups, imputed, call)
  } else {
    measure_genotypes(survey, source$table, counts$rows[survey$rows], design$groups, call)
  }
  ld <- new_ld(sums, survey, counts, call)
  for (flaw in ld_flaws(ld)) warn("{flaw}", "calls")
  ld
}

# The allele counts of the calls as they are written, less any paralogs. `rows` has each SNP's place
# in the source, and `calls` any flaws.
first_reading <- function(source, design, sites, imputed, correct, call) {
  check_individuals(source, design, call)
  scanned <- count_source(source, design$groups, pseudo_haploid = FALSE)
  check_diploid(scanned, source, design$groups, call)
  if (!is.null(sites)) scanned <- with_sites(scanned, source, sites, call)
  if (imputed) scanned$reads <- NULL
  reviewed <- if (correct) review_calls(scanned, design, correct)
  rows <- setdiff(seq_along(scanned$contig), reviewed$paralogs)
  scanned <- drop_paralogs(scanned, reviewed$paralogs)
  counts <- unclass(new_counts(scanned, design, NULL, call))
  if (is.null(counts$position)) {
    abort(c(
      "The SNPs have no positions, so their distances are not known.",
      i = if (!is.null(source$table)) "Give each one's contig and position in {.arg sites}."
    ), "positions", call)
  }
  counts$rows <- rows[scanned$sites$order]
  counts$calls <- reviewed[["calls"]]
  counts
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
      i = "Choose the others with {.arg populations}."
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
  if (is.null(places$position)) {
    expected <- paste("a data frame with a contig and a position for each of the", snps, "SNPs")
    abort_argument(sites, expected, "sites", call)
  }
  scanned[names(places)] <- places
  scanned$sites <- sorted_sites(scanned)
  scanned
}

# What is to be summed. The compiled code reads the `sites`, which are the `rows` of the counts and
# number their `contigs` and `blocks` from 0; the `edges` of the cells; the `strides`, by which one
# pair in so many is used; and the number of `populations`.
new_survey <- function(counts, recombination, bins, wanted, max_pairs, call) {
  morgans <- genetic_positions(recombination, counts, call)
  alternate <- as.integer(rowSums(counts$derived))
  varies <- alternate > 0L & alternate < rowSums(counts$called)
  rows <- which(varies & !is.na(morgans))
  if (length(rows) < 2L) abort("Fewer than two SNPs vary among these samples.", "counts", call)
  unmapped <- sum(varies) - length(rows)
  if (unmapped) {
    cli::cli_inform(
      "Leaving out {format_count(unmapped)} {cli::qty(unmapped)}SNP{?s} outside the map.",
      class = "demefit_message_map"
    )
  }
  sites <- list(
    contig = counts$contig[rows] - 1L, position = counts$position[rows], morgans = morgans[rows],
    alternate = alternate[rows]
  )
  bins <- as.double(bins %||% default_bins(sites))
  cells <- bin_cells(bins)
  pairs <- as.vector(rowsum(cpp_count_pairs(sites, cells$edges), cells$bin))
  if (!any(pairs > 0)) {
    abort(c(
      "No two SNPs of a contig are from {bins[1]} to {max(bins)} Morgans apart.",
      i = "The longest contig spans {signif(max(contig_spans(sites)), 2)} Morgans."
    ), "bins", call)
  }
  blocks <- ld_blocks(counts, sites, bins[max(which(pairs > 0)) + 1L], wanted, call)
  sites$block <- blocks$of_site[rows]
  populations <- length(counts$populations)
  # The sums are copied twice, and each thread takes 64 bytes for each of about two products.
  bytes <- (populations + 2)^4 / 8 * (24 * length(cells$bin) * (blocks$count + 1) + 4000)
  check_memory(bytes, "The sums", "Use fewer `populations`, `bins` or `blocks`", call)
  list(
    sites = sites, rows = rows, contigs = enc2utf8(counts$contigs), edges = cells$edges,
    strides = pmin(pmax(ceiling(pairs / max_pairs), 1), 2^30)[cells$bin], populations = populations,
    blocks = blocks$count, bins = bins, cells = cells, all_pairs = pairs, cuts = blocks,
    unmapped = unmapped
  )
}

measure_calls <- function(survey, source, groups, imputed, call) {
  # The first reading has warned of any samples that a file lacks.
  inputs_of <- \(groups) suppressWarnings(source$inputs(groups, logical(length(groups))))
  # With each sample as a group of its own, a file's groups say which samples it has.
  members <- unname(split(seq_along(groups) - 1L, groups))
  inputs <- Map(
    \(input, own) c(input, list(members = lapply(members, match, own$groups))),
    inputs_of(groups), inputs_of(factor(seq_along(groups)))
  )
  files <- field_of(inputs, "path", "")
  progress <- file_progress(files, "Measuring linkage", environment())
  sums <- cpp_measure_calls(survey, inputs, imputed, memory_limit(), progress)
  if (inherits(sums, "demefit_problem")) abort_reading(files, sums, call)
  check_held(sums, "Sort the calls by position, use shorter `bins`", call)
  snps <- tabulate(survey$sites$contig + 1L, length(survey$contigs))
  odd <- survey$contigs[attr(sums, "not_diploid") > pmax(snps / 10, 10)]
  if (length(odd)) {
    abort(c(
      "Many calls on {.val {odd}} are not diploid, as on a sex chromosome.",
      i = "Leave such contigs out of the calls, of the map or of {.arg callable}."
    ), "ploidy", call)
  }
  sums
}

# `rows` are the survey's sites among the SNPs of the `table`.
measure_genotypes <- function(survey, table, rows, groups, call) {
  samples <- which(!is.na(groups))
  check_memory(1 * length(samples) * length(rows), "The genotypes", "Write them to a file", call)
  calls <- matrix(as.raw(0L), length(samples), length(rows))
  for (i in seq_along(samples)) {
    genotypes <- checked_genotypes(table, samples[i], call)[rows]
    calls[i, ] <- as.raw(replace(genotypes, is.na(genotypes), 3L))
  }
  members <- unname(split(seq_along(samples), groups[samples]))
  sums <- cpp_measure_genotypes(survey, calls, members, memory_limit())
  check_held(sums, "Use shorter `bins` or fewer samples", call)
}

check_held <- function(sums, remedy, call) {
  if (is.matrix(sums)) sums else check_memory(sums, "The genotypes held at once", remedy, call)
}
