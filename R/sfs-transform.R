#' Fold, project, marginalize or mask a spectrum
#'
#' Each gives a new spectrum, and treats the genome blocks alike. None changes the sequence length:
#' a site that stops being variable has still been surveyed.
#'
#' * `fold_sfs()` counts minor alleles in place of derived ones. As in dadi and moments, cells at
#'   exactly half of all copies share their pair's sum, and cells beyond are masked.
#' * `project_sfs()` averages over all subsamples of the given sizes.
#' * `marginalize_sfs()` sums over some populations, and can reorder the rest.
#' * `mask_sfs()` hides more cells from likelihoods and statistics.
#'
#' A new cell is masked if any masked cell contributes to it, so mask last where you can.
#'
#' All keep any record of the calls, so a fit stays right. But a spectrum whose sites were screened
#' for rare alleles cannot be summed over populations, since the rule looked at all of them.
#'
#' @param x A spectrum.
#' @param sample_sizes Gene copies to keep: one whole number for each population in order, or a
#'   named vector for some of them.
#' @param keep,over The populations to keep, in the order wanted, or else those to sum over, by
#'   name or position.
#' @param mask A logical array shaped like `x`, in which `TRUE` hides a cell.
#' @param min_count Hide cells in which the rarer allele has fewer copies than this, over all
#'   populations: 2 hides singletons. Use it for a filter on minor allele counts that
#'   [count_alleles()] did not see.
#' @return A [spectrum][demefit_sfs].
#' @examples
#' x <- as_sfs(matrix(35:1, 7, 5), populations = c("north", "south"))
#' fold_sfs(x)
#' project_sfs(x, c(north = 4))
#' marginalize_sfs(x, keep = "south")
#' mask_sfs(x, min_count = 2)
#' @export
fold_sfs <- function(x) {
  x <- check_sfs(x)
  if (x$folded) {
    return(x)
  }
  x <- unclass(x)
  shape <- dim(x$counts)
  new_sfs(
    cpp_fold_cells(x$counts, shape), x$populations, cpp_fold_mask(x$mask), TRUE, x$sequence_length,
    if (!is.null(x$blocks)) keep_places(cpp_fold_cells(x$blocks, shape), x$blocks), x$calls
  )
}

#' @rdname fold_sfs
#' @export
project_sfs <- function(x, sample_sizes) {
  x <- check_sfs(x)
  sizes <- match_sample_sizes(sample_sizes, dim(x$counts) - 1L, x$populations, environment())
  reduce_sfs(x, sizes + 1L, seq_along(sizes))
}

#' @rdname fold_sfs
#' @export
marginalize_sfs <- function(x, keep = NULL, over = NULL) {
  x <- check_sfs(x)
  if (is.null(keep) == is.null(over)) {
    abort("Give either {.arg keep} or {.arg over}.", "argument", environment())
  }
  shape <- dim(x$counts)
  axes <- match_axes(keep %||% over, population_labels(x), environment())
  if (is.null(keep)) axes <- seq_along(shape)[-axes]
  if (!length(axes)) abort("At least one population must remain.", "populations", environment())
  if (length(axes) < length(shape) && is_screened(x$calls)) {
    abort(c(
      "The sites were screened by their counts in all populations, so a fit to fewer is wrong.",
      i = "Make it from the allele counts: {.code as_sfs(counts, populations = )}."
    ), "screened", environment())
  }
  shape[-axes] <- 1L
  reduce_sfs(x, shape, axes)
}

#' @rdname fold_sfs
#' @export
mask_sfs <- function(x, mask = NULL, min_count = 1) {
  x <- check_sfs(x)
  shape <- dim(x$counts)
  hidden <- x$mask
  if (!is.null(mask)) {
    if (!is.logical(mask) || !identical(dim(mask) %||% length(mask), shape)) {
      expected <- paste("a logical array of", paste(shape, collapse = " x "), "cells")
      abort_argument(mask, expected, "mask", environment())
    }
    hidden[mask] <- TRUE
  }
  if (!missing(min_count)) {
    check_number(min_count, min = 1, whole = TRUE)
    hidden[minor_totals(shape) < min_count] <- TRUE
  }
  if (all(hidden)) abort("That would mask every cell.", "spectrum", environment())
  x$mask <- hidden
  x
}

#' Mistake the ancestral allele
#'
#' Swaps the ancestral and derived alleles at a share `p` of sites, which gives
#' `(1 - p) * x + p * mirror(x)`. To estimate `p`, use `misid = TRUE` in [fit_demography()].
#'
#' @param x An unfolded [spectrum][demefit_sfs].
#' @param p A number from 0 to 1.
#' @return A spectrum, in which a cell is masked if it or its mirror was.
#' @examples
#' misidentify_sfs(as_sfs(c(0, 100 / 1:5, 0)), 0.05)
#' @export
misidentify_sfs <- function(x, p) {
  x <- check_sfs(x)
  check_number(p, min = 0, max = 1)
  x <- unclass(x)
  if (x$folded) {
    abort("A folded spectrum has no ancestral allele to mistake.", "folded", environment())
  }
  cells <- length(x$counts)
  new_sfs(
    cpp_misidentify(x$counts, cells, p), x$populations,
    if (p > 0) cpp_mirrored_mask(x$mask) else x$mask, FALSE, x$sequence_length,
    if (!is.null(x$blocks)) keep_places(cpp_misidentify(x$blocks, cells, p), x$blocks), x$calls
  )
}

# The positions among `labels` of populations given by name or position.
match_axes <- function(which, labels, call) {
  axes <- match(which, if (is.numeric(which)) seq_along(labels) else labels)
  if (anyNA(axes) && is.character(which)) axes <- match(to_utf8(which), to_utf8(labels))
  # Axes that have only fastsimcoal2's numbers also answer to the names of unnamed ones.
  if (all(is.na(axes)) && !is.null(deme_numbers(labels))) {
    axes <- match(which, default_populations(length(labels)))
  }
  if (anyNA(axes) || !length(axes)) {
    abort(c(
      "The data have no population {.val {which[is.na(axes)]}}.", i = "They have {.val {labels}}."
    ), "populations", call)
  }
  if (anyDuplicated(axes)) {
    abort("Population {.val {which[anyDuplicated(axes)]}} is given twice.", "populations", call)
  }
  axes
}

# A size for every population, from sizes given in order or by name, and at most `available`.
match_sample_sizes <- function(sample_sizes, available, populations, call) {
  check_sample_sizes(sample_sizes, call = call)
  sizes <- available
  if (!is.null(names(sample_sizes)) && names_match(populations, names(sample_sizes))) {
    sizes[match_axes(names(sample_sizes), populations, call)] <- as.integer(sample_sizes)
  } else if (length(sample_sizes) == length(available)) {
    sizes <- as.integer(sample_sizes)
  } else {
    abort(
      "The data have {length(available)} population{?s}, but {.arg sample_sizes} has
       {length(sample_sizes)} value{?s}.", "populations", call
    )
  }
  if (any(sizes > available)) {
    i <- which.max(sizes > available) # nolint: object_usage_linter.
    abort(c(
      "{.arg sample_sizes} asks for {sizes[i]} gene copies of population
       {.val {populations[i] %||% i}}, which has {available[i]}.",
      i = "Projection can only make a sample smaller."
    ), "sample_sizes", call)
  }
  if (sum(sizes) < 2L) abort("No site can vary in one gene copy.", "sample_sizes", call)
  sizes
}

# Projects `x` to the shape `to`, and keeps `axes` in that order; the others have extent 1.
# Projection commutes with mirroring, so a folded spectrum is projected as it is and folded again.
reduce_sfs <- function(x, to, axes) {
  x <- unclass(x)
  from <- dim(x$counts)
  reduce <- function(cells, shape) {
    cells <- cpp_project_cells(cells, from, to)
    if (is.unsorted(axes)) {
      dim(cells) <- c(to[sort(axes)], length(cells) / prod(to))
      cells <- aperm(cells, c(rank(axes), length(axes) + 1L))
    }
    dim(cells) <- shape
    cells
  }
  hidden <- own_mask(x)
  if (x$folded) hidden <- hidden & !beyond_fold(from)
  mask <- corner_mask(to[axes])
  if (sum(hidden) > 2L - x$folded) mask <- mask | reduce(hidden, to[axes]) > 0
  blocks <- if (!is.null(x$blocks)) {
    keep_places(reduce(x$blocks, c(prod(to), ncol(x$blocks))), x$blocks)
  }
  reduced <- new_sfs(
    reduce(x$counts, to[axes]), x$populations[axes], mask, FALSE, x$sequence_length, blocks
  )
  reduced <- with_calls(reduced, calls_of_axes(x$calls, axes))
  if (x$folded) fold_sfs(reduced) else reduced
}
