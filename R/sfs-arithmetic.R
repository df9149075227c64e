# Arithmetic on spectra. The result is a spectrum only where its blocks and length have a meaning.

utils::globalVariables(".Generic")

#' @export
Ops.demefit_sfs <- function(e1, e2) {
  if (missing(e2)) {
    return(match.fun(.Generic)(as.array(e1)))
  }
  is_spectrum <- c(inherits(e1, "demefit_sfs"), inherits(e2, "demefit_sfs"))
  if (is_spectrum[1L]) e1 <- check_sfs(e1, call = NULL)
  if (is_spectrum[2L]) e2 <- check_sfs(e2, call = NULL)
  if (all(is_spectrum)) check_alike(e1, e2, call = NULL)
  spectrum <- switch(.Generic,
    "+" = if (all(is_spectrum)) pool_sfs(e1, e2),
    "*" = if (is_spectrum[1L]) scale_sfs(e1, e2) else scale_sfs(e2, e1),
    "/" = if (is.numeric(e2)) scale_sfs(e1, 1 / e2)
  )
  spectrum %||% match.fun(.Generic)(
    if (is_spectrum[1L]) as.array(e1) else e1, if (is_spectrum[2L]) as.array(e2) else e2
  )
}

#' @export
Math.demefit_sfs <- function(x, ...) match.fun(.Generic)(as.array(x), ...)

#' @export
Summary.demefit_sfs <- function(..., na.rm = FALSE) { # nolint: object_name_linter.
  values <- lapply(list(...), function(x) {
    if (inherits(x, "demefit_sfs")) check_sfs(x, call = NULL)$counts[!x$mask] else x
  })
  do.call(.Generic, c(values, na.rm = na.rm))
}

check_alike <- function(x, y, call) {
  if (!identical(dim(x), dim(y))) {
    abort(c(
      "The spectra have different sample sizes: {toString(dim(x) - 1)} and {toString(dim(y) - 1)}.",
      i = "Bring them to the same sizes with {.fn project_sfs}."
    ), "spectrum", call)
  }
  if (x$folded != y$folded) {
    abort(c("Only one of the spectra is folded.", i = "Use {.fn fold_sfs}."), "spectrum", call)
  }
  names <- to_utf8(list(x$populations, y$populations))
  # fastsimcoal2's deme numbers stand for any names, but not for themselves in another order.
  numbered <- length(unlist(lapply(names, deme_numbers))) && !setequal(names[[1L]], names[[2L]])
  if (!numbered && !all(names[[1L]] == names[[2L]])) {
    abort(c(
      "The spectra have different populations: {.val {x$populations}}; {.val {y$populations}}.",
      i = "{.fn marginalize_sfs} reorders populations, and {.fn as_sfs} renames them."
    ), "populations", call)
  }
}

# The blocks, with sizes that sum to the sequence length. The span of their SNPs says less of how
# much was surveyed, as in exomes and RAD loci.
sized_blocks <- function(x) {
  blocks <- x$blocks
  size <- block_places(blocks)$size
  if (!is.null(size)) attr(blocks, "places")$size <- size * x$sequence_length / sum(size)
  blocks
}

pool_sfs <- function(x, y) {
  if (!is.null(x$sequence_length) && !is.null(y$sequence_length)) {
    x$blocks <- sized_blocks(x)
    y$blocks <- sized_blocks(y)
  }
  both <- function(field, join) {
    if (!is.null(x[[field]]) && !is.null(y[[field]])) join(x[[field]], y[[field]])
  }
  names <- list(x$populations, y$populations)
  named <- Find(\(x) !is.null(x) && is.null(deme_numbers(x)), names)
  numbered <- if (all(names[[1L]] == names[[2L]])) names[[1L]] %||% names[[2L]]
  pooled <- new_sfs(
    x$counts + y$counts, named %||% numbered, own_mask(x) | own_mask(y), x$folded,
    both("sequence_length", `+`), both("blocks", pool_blocks)
  )
  with_calls(pooled, pool_calls(x, y))
}

# NULL unless `factor` is one positive number.
scale_sfs <- function(x, factor) {
  if (!is.numeric(factor) || length(factor) != 1L || !is.finite(factor) || factor <= 0) {
    return(NULL)
  }
  scaled <- function(values) if (!is.null(values)) values * as.vector(factor)
  blocks <- scaled(x$blocks)
  places <- block_places(blocks)
  if (!is.null(places)) attr(blocks, "places")$size <- scaled(places$size)
  new_sfs(
    scaled(x$counts), x$populations, x$mask, x$folded, scaled(x$sequence_length), blocks, x$calls
  )
}
