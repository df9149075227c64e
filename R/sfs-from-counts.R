#' Make a spectrum from allele counts
#'
#' Projects each SNP down to the same sample sizes, by the hypergeometric distribution and without
#' random draws. A SNP with fewer called copies than that in any population is dropped.
#'
#' @section Filtered, shallow or inbred calls:
#' If [count_alleles()] found such flaws, a SNP is kept only if each allele has enough called copies
#' and reads, among these populations, to have passed whatever the file went through. The spectrum
#' records that rule with the depths and inbreeding, and fits put the model through the same.
#' `vignette("calls", package = "demefit")` has the method.
#'
#' @section Genome blocks:
#' The spectrum is also kept in parts, one for each block of the genome, so that standard errors and
#' tests allow for linkage. Blocks hold equal lengths of sequence, and RAD loci and short scaffolds
#' stay whole. By default there is one for each contig or each 5,000 SNPs, whichever gives more, up
#' to about 100; fewer than five contigs are cut into at least 10. A file of short loci lacks those
#' with no SNP, so blocks leave room for as many as the others imply.
#'
#' Blocks remember where they lie, so spectra from one genome, such as those of synonymous and
#' nonsynonymous sites, are compared region by region. That is exact if they are cut alike, with
#' `blocks = <the other spectrum>`. Otherwise blocks are joined where their cuts agree best. Blocks
#' that do not say where they lie are paired in their order.
#'
#' Neighbouring blocks of a chromosome are never quite independent. A recent ancestor or migrant
#' leaves a long tract, so the variance of a stretch of length \eqn{l} grows as
#' \eqn{l \log(1 + l / d)}, and the spread of blocks understates that of whole chromosomes. The
#' reach \eqn{d} is measured from how the SNPs' frequency classes vary between adjacent pieces of
#' doubling length, within the contigs that are cut. If linkage shows, fits join neighbouring blocks
#' into longer groups, at least five, and multiply variances by what the formula says is still
#' missing. So asking for many blocks does not narrow intervals, and whole contigs are left as they
#' are. This needs recombination: a mitochondrion or a Y chromosome has one genealogy, whose
#' variance no blocks can show.
#'
#' @param x Allele counts from [count_alleles()].
#' @param populations A character vector that picks and orders populations. By default those named
#'   in `sample_sizes`, or else all.
#' @param folded `TRUE` to fold the spectrum. Counts without ancestral alleles are always folded.
#' @param blocks The number of genome blocks, or 0 for none. There may be fewer if short contigs
#'   would have to be cut. Or a spectrum made from other counts of the same regions, to cut these
#'   at the same places.
#' @param sample_sizes Gene copies to keep in each population. By default, those that keep the most
#'   variable sites, within 100,000 cells; see [preview_projection()].
#' @param sequence_length The number of sites, variable or not, in which SNPs were sought.
#' @param ... Not used.
#' @return A [spectrum][demefit_sfs]. Its element `records` has the numbers of variant records
#'   `used` and `skipped`, and then each reason for skipping.
#' @examples
#' example <- function(name) system.file("extdata", name, package = "demefit")
#' counts <- count_alleles(example("simulated_calls.vcf.gz"), example("simulated_popmap.txt"))
#' as_sfs(counts, sample_sizes = c(north = 14, south = 12), sequence_length = 2e6)
#' @export
as_sfs.demefit_counts <- function(x, populations = NULL, folded = NULL, blocks = NULL, # nolint
                                  sample_sizes = NULL, sequence_length = NULL, ...) {
  rlang::check_dots_empty()
  call <- environment()
  x <- unclass(check_counts(x))
  check_flag(folded, null = TRUE)
  if (!inherits(blocks, "demefit_sfs")) {
    check_number(blocks, min = 0, max = 1e6, whole = TRUE, null = TRUE)
  }
  check_number(sequence_length, above = 0, null = TRUE)
  if (isFALSE(folded) && x$ancestral == "none") {
    abort(c(
      "These counts have no ancestral alleles, so their spectrum is folded.",
      i = "Give {.fn count_alleles} an {.arg ancestral} argument."
    ), "ancestral", call)
  }
  x <- pick_populations(x, populations %||% names(sample_sizes), call)
  x <- screen_counts(x, call)
  sizes <- if (is.null(sample_sizes)) {
    best_sample_sizes(x, call)
  } else {
    match_sample_sizes(sample_sizes, x$copies, x$populations, call)
  }
  projected <- project_sites(x, sizes, blocks, call)
  if (is.null(sample_sizes)) {
    cli::cli_inform(c(
      "Using {paste(x$populations, sizes, collapse = ', ')} gene copies, which keeps
       {format_count(projected$used)} of {format_count(nrow(x$called))} SNPs.",
      i = "See {.fn preview_projection}, and choose with {.arg sample_sizes}."
    ), class = "demefit_message_projection")
  }
  coverage <- if (!is.null(x$calls)) call_coverage(x, sizes)
  usable <- usable_length(x, sizes, sequence_length, coverage$snps %||% projected$used, call)
  sfs <- new_sfs(
    projected$cells, x$populations,
    sequence_length = usable, blocks = projected$blocks
  )
  if (!is.null(x$calls)) sfs <- record_calls(sfs, x$calls, coverage)
  if (isTRUE(folded) || x$ancestral == "none") sfs <- fold_sfs(sfs)
  sfs$records <- record_account(x$records, projected$used, x$screened$failed)
  sfs
}

# `x` in the present format, if it is allele counts whose parts fit together. The compiled code
# checks the values of each SNP as it reads them.
check_counts <- function(x, arg = caller_arg(x), call = caller_env()) {
  check_class(x, "demefit_counts", "allele counts from count_alleles()", arg, call)
  opened <- if (is.list(x)) open_stored(x, call)
  # `$` on a classed list looks for a method each time.
  parts <- unclass(opened)
  shape <- dim(parts$derived)
  fits <- function(values, size, most) {
    is.numeric(values) && length(values) == size && isTRUE(min(values) >= 0 && max(values) <= most)
  }
  whole <- length(shape) == 2L && all(shape > 0L) && all(
    is.integer(parts$derived), is.integer(parts$called), identical(dim(parts$called), shape),
    is.character(parts$populations), length(parts$populations) == shape[2L],
    fits(parts$copies, shape[2L], 2^24), rlang::is_string(parts$ancestral),
    is.character(parts$contigs), fits(parts$contig, shape[1L], length(parts$contigs)),
    is.null(parts$position) || fits(parts$position, shape[1L], 2^53),
    is.null(parts$calls) || is_calls(parts$calls, shape[2L]) && has_evidence(parts)
  )
  if (!whole) {
    abort(c(
      "The allele counts are damaged: their parts do not fit together.",
      i = "Make them again with {.fn count_alleles}."
    ), "damaged", call)
  }
  opened
}

# Whether the counts have all that their record of the calls needs of each SNP.
has_evidence <- function(counts) {
  shapes <- list(dim(counts$derived_reads), dim(counts$ancestral_reads))
  by_reads <- all(vapply(shapes, identical, NA, dim(counts$called)))
  levels <- counts$calls$levels
  by_level <- is.integer(counts$level) && length(counts$level) == nrow(counts$called) &&
    all(range(counts$level) %in% seq_len(level_count(counts$calls)))
  (counts$calls$least_reads == 0 || by_reads) && (is.null(levels) || by_level)
}

pick_populations <- function(x, populations, call) {
  if (is.null(populations) || identical(populations, x$populations)) {
    return(x)
  }
  axes <- match_axes(populations, x$populations, call)
  for (field in c("populations", "copies", "samples")) x[[field]] <- x[[field]][axes]
  for (field in c("derived", "called", "derived_reads", "ancestral_reads")) {
    x[[field]] <- x[[field]][, axes, drop = FALSE]
  }
  x$calls <- calls_of_axes(x$calls, axes)
  if (!is.null(x$invariant)) x$invariant$called <- x$invariant$called[, axes, drop = FALSE]
  x
}

best_sample_sizes <- function(x, call) {
  most_cells <- 1e5
  cells <- function(cap) prod(pmin(x$copies, cap) + 1)
  if (cells(2L) > most_cells) {
    abort(c(
      "A joint spectrum of {length(x$copies)} populations would be too large.",
      i = "Choose a few with {.arg populations}."
    ), "memory", call)
  }
  caps <- seq_len(min(max(x$copies, 2L), most_cells))
  cap <- max(caps[vapply(caps, cells, 0) <= most_cells])
  sizes <- cpp_best_sample_sizes(x$derived, x$called, pmax(pmin(x$copies, cap), 1L))
  match_sample_sizes(sizes, pmax(x$copies, 1L), x$populations, call)
}

# The spectrum's `cells`, its `blocks`, and the number of SNPs `used`.
project_sites <- function(x, sizes, wanted, call) {
  shape <- sizes + 1L
  cells <- prod(shape)
  model <- if (inherits(wanted, "demefit_sfs")) check_sfs(wanted, "blocks", call)
  if (!is.null(model)) wanted <- ncol(model$blocks)
  # Folding makes a second copy of the blocks.
  remedy <- "Use smaller `sample_sizes`, fewer `populations` or fewer `blocks`"
  check_memory(16 * cells * (max(wanted, 1) + 2), "The spectrum", remedy, call)
  if (cells > .Machine$integer.max) abort("The spectrum has over 2^31 cells.", "memory", call)
  blocks <- if (is.null(model)) {
    genome_blocks(x, wanted, most = min(memory_limit() / (16 * cells) - 2, 1e6))
  } else {
    blocks_like(x, model$blocks, call)
  }
  projected <- cpp_project_sites(x$derived, x$called, shape, blocks$of_site, blocks$count)
  total <- array(rowSums(projected$stack), shape)
  if (!any(total[-c(1, cells)] > 0)) {
    abort(c(
      "The spectrum is empty: no SNP is variable and called in {toString(sizes)} gene copies.",
      i = "See {.fn preview_projection}, and use smaller {.arg sample_sizes} or fewer populations."
    ), "spectrum", call)
  }
  if (blocks$count > 1L) attr(projected$stack, "places") <- site_places(x, blocks)
  list(cells = total, blocks = if (blocks$count > 1L) projected$stack, used = projected$used)
}

# As genome_blocks(), but with the cuts of the blocks `stack`.
blocks_like <- function(x, stack, call) {
  places <- block_places(stack)
  if (is.null(places) || is.null(x$position)) {
    abort(c(
      if (is.null(places)) {
        "The spectrum given as {.arg blocks} does not say where its blocks lie."
      } else {
        "These counts have no positions, so they cannot be cut as {.arg blocks} was."
      },
      i = "Make both with {.fn count_alleles} and {.fn as_sfs}, from calls that have positions."
    ), "blocks", call)
  }
  count <- ncol(stack)
  of_site <- block_at(places, x$contigs, x$position, x$contig)
  check_same_regions(x, tabulate(of_site, count), colSums(stack), places, call)
  list(of_site = of_site - 1L, count = count, starts = places)
}

# `snps` of the counts `x` fall in each of the blocks that have `sites` in the spectrum.
check_same_regions <- function(x, snps, sites, places, call) {
  count <- length(snps)
  total <- sum(snps)
  missed <- sum(snps == 0L & sites > 0)
  # A few SNPs leave some blocks empty by chance.
  if (missed / count > 0.25 + exp(-total / count)) {
    abort(c(
      "The counts do not cover the same regions as {.arg blocks}: {missed} of its {count} blocks
       would have no SNP.",
      i = "The counts name contigs like {.val {x$contigs[1]}}, and the spectrum like
           {.val {places$contig[1]}}."
    ), "blocks", call)
  }
  # Regions that the spectrum lacks pile up in a neighbouring block. The densities of two kinds of
  # site differ along a genome too, but not by a quarter of all SNPs in one block.
  excess <- snps - 2 * total * sites / sum(sites)
  if (isTRUE(max(excess) > total / 4 + 2 * sqrt(total))) {
    abort(c(
      "The counts cover regions that {.arg blocks} does not: one of its {count} blocks would have
       {format_count(snps[which.max(excess)])} of their {format_count(total)} SNPs.",
      i = "Count the same regions for both, or leave out {.arg blocks}."
    ), "blocks", call)
  }
}

genome_blocks <- function(x, wanted, most) {
  if (!is.null(wanted) && wanted <= 1) {
    return(list(of_site = integer(length(x$contig)), count = 1L))
  }
  if (is.null(wanted) && most < 10) {
    warn(c(
      "The memory limit leaves room for only {floor(most)} genome block{?s}: too few.",
      i = "Use smaller {.arg sample_sizes}, or raise {.code options(demefit.memory_limit = )}."
    ), "blocks")
  }
  callable <- x$callable
  cpp_assign_blocks(
    (callable$contig %||% x$contig) - 1L, as.double(x$position), as.double(callable$offset),
    as.double(callable$lengths), wanted %||% 0L, most
  )
}

#' See what each projection would keep
#'
#' Smaller samples lose fewer SNPs to missing calls, but more of them stop being variable. This
#' gives both numbers at each sample size, for each population taken alone. A joint spectrum needs
#' enough calls in all of its populations at once, so its best sizes can be smaller. SNPs that
#' [as_sfs()] would screen out for their rare alleles are not counted.
#'
#' @param counts Allele counts from [count_alleles()].
#' @param object,x The result of `preview_projection()`.
#' @param ... Not used.
#' @return A data frame of class `demefit_projection`, with columns `population`, `sample_size` (in
#'   gene copies), `snps` (those with enough calls) and `segregating_sites` (how many of them are
#'   expected to vary in the subsample). `autoplot()` gives a ggplot object with each peak marked.
#' @examples
#' example <- function(name) system.file("extdata", name, package = "demefit")
#' counts <- count_alleles(example("simulated_calls.vcf.gz"), example("simulated_popmap.txt"))
#' preview <- preview_projection(counts)
#' head(preview)
#' autoplot(preview)
#' @export
preview_projection <- function(counts) {
  counts <- screen_counts(unclass(check_counts(counts)), environment())
  yields <- cpp_projection_yields(counts$derived, counts$called)
  column <- function(name) {
    pad <- function(yield, copies) c(yield[[name]], numeric(copies))[1L + seq_len(copies)]
    unlist(Map(pad, yields, counts$copies))
  }
  preview <- list2DF(list(
    population = rep(counts$populations, counts$copies), sample_size = sequence(counts$copies),
    snps = column("sites"), segregating_sites = column("variable")
  ))
  class(preview) <- c("demefit_projection", "data.frame")
  preview
}
