# A spectrum, unchecked. `counts` is a double array with dim = sample_sizes + 1, and `mask` a
# logical array like it in which TRUE hides a cell. `blocks` has a row for each cell and a column
# for each genome block, and may say where they lie (see R/sfs-places.R). R/sfs-calls.R describes
# `calls`, which most spectra lack.
new_sfs <- function(counts, populations = NULL, mask = corner_mask(dim(counts)), folded = FALSE,
                    sequence_length = NULL, blocks = NULL, calls = NULL) {
  sfs <- list(
    counts = counts, mask = mask, populations = populations, folded = folded,
    sequence_length = sequence_length, blocks = blocks, format_version = format_version
  )
  if (!is.null(calls)) sfs$calls <- calls
  class(sfs) <- "demefit_sfs"
  sfs
}

corner_mask <- function(shape) {
  mask <- logical(prod(shape))
  mask[c(1L, length(mask))] <- TRUE
  dim(mask) <- shape
  mask
}

# Whether each cell has more than half of all copies derived.
beyond_fold <- function(shape) cpp_fold_shares(shape) == 0

# Each cell's copies of its rarer allele, over all populations.
minor_totals <- function(shape) {
  totals <- cpp_derived_totals(shape)
  pmin.int(totals, totals[length(totals)] - totals)
}

# `x` in the present format, if it is a spectrum whose parts fit together.
check_sfs <- function(x, arg = caller_arg(x), call = caller_env()) {
  if (cpp_is_current_sfs(x, format_version)) {
    return(x)
  }
  check_class(x, "demefit_sfs", "a spectrum from as_sfs() or read_sfs()", arg, call)
  opened <- if (is.list(x)) open_stored(x, call)
  fault <- cpp_sfs_fault(opened)
  if (nzchar(fault)) {
    abort(c(
      "The spectrum is damaged: {fault}.",
      i = "Change a spectrum with {.fn as_sfs}, {.fn mask_sfs} or {.code x[i] <- value}."
    ), "damaged", call)
  }
  opened
}

# The population names, or stand-ins for a spectrum without any.
population_labels <- function(x) x$populations %||% default_populations(length(dim(x$counts)))

default_populations <- function(count) sprintf("pop%d", seq_len(count))

#' Look inside a spectrum
#'
#' A spectrum, of class `demefit_sfs`, counts the sites with each combination of allele counts. It
#' carries its population names, mask, folding, sequence length and genome blocks. One that was made
#' from filtered, shallow or inbred calls also has a record of that, `calls`, which fits allow for;
#' see `vignette("calls", package = "demefit")`.
#'
#' `dim()` is the sample sizes plus one, so `x[i + 1, j + 1]` is the number of sites with `i`
#' derived copies in the first population and `j` in the second. `sum()`, `max()` and their kin
#' leave out masked cells.
#'
#' Adding two spectra pools their sites and lengths. Where both have blocks, those that are known to
#' lie in the same regions are merged, and others are kept side by side. Blocks from allele counts
#' remember how much sequence they hold, so the parts of a genome need not be equally long. Their
#' calls must have been screened by the same rule, and be alike in depth and inbreeding.
#' Multiplying or dividing by a positive number scales the blocks and the length too. Assigning to
#' cells drops the blocks, and assigning `NA` masks them. All other arithmetic gives a plain array.
#'
#' @param x A spectrum.
#' @param row.names,optional,... Not used.
#' @return `as.array()` gives a numeric array with `NA` in masked cells. `as.data.frame()` gives a
#'   row for each cell, with its allele count in each population, then `sites` (`NA` if masked) and
#'   `masked`. `sequence_length()` gives the number of sites, variable or not, that could have
#'   entered the spectrum, or `NULL` if it is not known.
#' @examples
#' x <- as_sfs(c(0, 60, 30, 20, 0), populations = "north", sequence_length = 1e5)
#' as.array(x)
#' as.data.frame(x)
#' sum(x)
#' sequence_length(x + x)
#' @name demefit_sfs
NULL

#' @rdname demefit_sfs
#' @export
sequence_length <- function(x) {
  x <- check_sfs(x)
  x$sequence_length
}

#' @rdname demefit_sfs
#' @export
as.array.demefit_sfs <- function(x, ...) {
  x <- check_sfs(x)
  cells <- x$counts
  cells[x$mask] <- NA_real_
  cells
}

#' @rdname demefit_sfs
#' @export
as.data.frame.demefit_sfs <- function(x, row.names = NULL, optional = FALSE, ...) { # nolint
  x <- check_sfs(x)
  shape <- dim(x$counts)
  strides <- cumprod(c(1, shape))
  columns <- lapply(seq_along(shape), function(axis) {
    rep_len(rep(seq_len(shape[axis]) - 1L, each = strides[axis]), length(x$counts))
  })
  names(columns) <- make.unique(c("sites", "masked", population_labels(x)))[-(1:2)]
  list2DF(c(columns, list(sites = as.vector(as.array(x)), masked = as.vector(x$mask))))
}

#' @export
dim.demefit_sfs <- function(x) dim(x$counts)

#' @export
as.double.demefit_sfs <- function(x, ...) as.double(as.array(x))

#' @export
`[.demefit_sfs` <- function(x, ...) as.array(x)[...]

#' @export
`[<-.demefit_sfs` <- function(x, ..., value) {
  cells <- as.array(x)
  cells[...] <- value
  changed <- as_sfs(cells, x$populations, x$folded, sequence_length = x$sequence_length)
  with_calls(changed, x$calls)
}

#' @export
print.demefit_sfs <- function(x, ...) {
  x <- check_sfs(x)
  sizes <- dim(x) - 1L
  cat(
    if (x$folded) "Folded" else "Unfolded", " site frequency spectrum\n",
    "  Gene copies:     ", paste(population_labels(x), sizes, collapse = ", "), "\n",
    "  Variable sites:  ", format_count(sum(x)), " in ", format_count(sum(!x$mask)),
    " unmasked cells\n",
    "  Sequence length: ",
    if (is.null(x$sequence_length)) "not known" else format_count(x$sequence_length), "\n",
    "  Genome blocks:   ", if (is.null(x$blocks)) "none" else format_count(ncol(x$blocks)), "\n",
    sep = ""
  )
  if (!is.null(x$records)) {
    skipped <- x$records[-(1:2)][x$records[-(1:2)] > 0]
    reasons <- sprintf(", %s %s", format_count(skipped), gsub("_", " ", names(skipped)))
    cat("  Variant records: ", format_count(x$records[["used"]]), " used", reasons, "\n", sep = "")
  }
  for (sentence in calls_sentences(x)) writeLines(strwrap(sentence, indent = 2L, exdent = 4L))
  if (length(sizes) <= 2L && length(x$counts) <= 121L) {
    counts <- stats::setNames(lapply(sizes, seq.int, from = 0L), population_labels(x))
    print.table(array(as.array(x), dim(x), counts), digits = 3L, na.print = ".")
  }
  invisible(x)
}
