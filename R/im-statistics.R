#' Divergence between two populations at sequence loci
#'
#' The share of molecular variance that lies between the populations (Excoffier, Smouse and Quattro
#' 1992), with the number of differences between two sequences as their squared distance. Variance
#' components are summed over loci, which is the same as joining each copy's sequences end to end
#' when every locus has the same sample sizes. Like F_ST, the estimate can fall below zero.
#' Only sites with two bases count. At a stepwise locus the distance is the difference in repeats,
#' as in R_ST.
#'
#' @param loci Loci, from [read_loci()] or [simulate_loci()].
#' @param by_locus A flag. `TRUE` gives a value for each locus.
#' @return A number, or a named numeric vector. A locus counts only if it has both populations and
#'   three gene copies, and the value is `NA` where nothing varies.
#' @examples
#' loci <- simulate_loci(4, c(15, 15), c(theta = 5, m = 0, t = 0.5))
#' phi_st(loci)
#' phi_st(loci, by_locus = TRUE)
#' @export
phi_st <- function(loci, by_locus = FALSE) {
  loci <- check_loci(loci)
  check_flag(by_locus)
  components <- vapply(loci, variance_components, numeric(2))
  if (!by_locus) components <- cbind(rowSums(components))
  values <- components[1, ] / colSums(components)
  replace(values, !is.finite(values), NA_real_)
}

# Between and within populations.
variance_components <- function(locus) {
  sizes <- as.double(locus$sample_sizes)
  copies <- sum(sizes)
  if (min(sizes) == 0 || copies < 3) {
    return(c(0, 0))
  }
  values <- locus_coordinates(locus)
  sums <- allele_counts(locus, values)
  within <- sum(values^2) - sum(sums^2 / sizes)
  total <- sum(values^2) - sum(colSums(sums)^2) / copies
  variance <- within / (copies - 2)
  c((total - within - variance) / (copies - sum(sizes^2) / copies), variance)
}

#' The spectrum of sequence loci
#'
#' Each locus is one block of the spectrum, so that fits allow for linkage within loci.
#' Stepwise loci have no part in it.
#'
#' @param x Loci, from [read_loci()] or [simulate_loci()].
#' @param populations Names that pick and order the populations.
#' @param folded A flag. By default the spectrum is unfolded only if the derived alleles are known,
#'   as they are for simulated loci and ms output.
#' @param sample_sizes The gene copies to project down to. Loci with fewer are left out. By default,
#'   the fewest at any locus that has every population.
#' @param sequence_length The number of sites, variable or not. By default it is counted from the
#'   alignments, unless one of them holds only variable sites.
#' @param ... Not used.
#' @return A [spectrum][demefit_sfs].
#' @examples
#' as_sfs(simulate_loci(20, c(north = 4, south = 4), c(theta = 5, m = 0.2, t = 1)))
#' @export
as_sfs.demefit_loci <- function(x, populations = NULL, folded = NULL, sample_sizes = NULL,
                                sequence_length = NULL, ...) {
  rlang::check_dots_empty()
  call <- environment()
  x <- check_loci(x)
  x <- x[!vapply(x, is_stepwise, TRUE)]
  if (length(x) == 0L) abort("A spectrum needs sequences, but every locus is stepwise.", "loci")
  check_flag(folded, null = TRUE)
  polarized <- all(locus_values(x, "polarized") == 1)
  if (isFALSE(folded) && !polarized) {
    abort("These loci do not tell which alleles are derived, so must be folded.", "spectrum", call)
  }
  labels <- loci_populations(x)
  wanted <- populations %||% names(sample_sizes) %||% labels
  axes <- match_axes(to_utf8(wanted), to_utf8(labels), call)
  available <- loci_sample_sizes(x)[axes, , drop = FALSE]
  sizes <- common_sample_sizes(available, to_utf8(sample_sizes), to_utf8(labels[axes]), call)
  x <- x[colSums(available < sizes) == 0]
  check_memory(24 * prod(sizes + 1) * length(x), "The spectrum", "Lower `sample_sizes`", call)
  blocks <- unname(lapply(x, locus_spectrum, axes = axes, sizes = sizes))
  sites <- sum(locus_values(x, "sites"))
  as_sfs(
    Reduce(`+`, blocks), labels[axes],
    folded = folded %||% !polarized, blocks = if (length(blocks) > 1L) blocks,
    sequence_length = sequence_length %||% if (isTRUE(sites > 0)) sites
  )
}

common_sample_sizes <- function(available, sample_sizes, labels, call) {
  complete <- available[, colSums(available == 0) == 0, drop = FALSE]
  if (ncol(complete) == 0L) abort("No locus has every population.", "loci", call)
  if (is.null(sample_sizes)) {
    return(apply(complete, 1, min))
  }
  sizes <- match_sample_sizes(sample_sizes, apply(complete, 1, max), labels, call)
  if (all(colSums(available < sizes) > 0)) {
    abort("No locus has as many gene copies as {.arg sample_sizes}.", "loci", call)
  }
  sizes
}

locus_spectrum <- function(locus, axes, sizes) {
  counts <- allele_counts(locus)
  # For each population, a matrix of sites by derived copies among those drawn.
  chances <- Map(function(axis, size) {
    copies <- locus$sample_sizes[[axis]]
    outer(counts[axis, ], 0:size, function(k, drawn) stats::dhyper(drawn, k, copies - k, size))
  }, axes, sizes)
  cells <- if (length(axes) == 1L) colSums(chances[[1]]) else crossprod(chances[[1]], chances[[2]])
  array(cells, sizes + 1)
}
