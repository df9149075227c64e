#' The likelihood of a spectrum
#'
#' Each cell is a Poisson count. The log-likelihood includes the term `-lgamma(count + 1)`, so
#' values compare with those of dadi and moments, and counts may be fractional.
#'
#' `expected` is folded if `data` is, populations are matched by name where both have names, and a
#' cell that is masked in either is left out.
#'
#' @param data A [spectrum][demefit_sfs] of observed sites.
#' @param expected A spectrum of expected sites with the same sample sizes, such as one from
#'   [expected_sfs()].
#' @param type `"poisson"` takes `expected` as it is. `"multinomial"` first multiplies it by the
#'   optimal theta.
#' @return A number. `optimal_theta()` gives the factor on `expected` that fits best, which is the
#'   ratio of the two totals.
#' @examples
#' data <- as_sfs(c(0, 104, 46, 35, 22, 0))
#' expected <- as_sfs(c(0, 1 / 1:4, 0))
#' optimal_theta(data, expected)
#' log_likelihood(data, expected, "multinomial")
#' log_likelihood(data, 100 * expected)
#' @export
log_likelihood <- function(data, expected, type = "poisson") {
  check_choice(type, c("poisson", "multinomial"))
  cells <- paired_cells(data, expected)
  kernel <- cpp_likelihoods(cells$counts, cells$means, type == "multinomial")[1L]
  kernel - cpp_log_factorials(cells$counts)
}

#' @rdname log_likelihood
#' @export
optimal_theta <- function(data, expected) {
  cells <- paired_cells(data, expected)
  if (!any(cells$means > 0)) {
    abort("{.arg expected} has no sites in the data's cells.", "spectrum", environment())
  }
  cpp_likelihoods(cells$counts, cells$means, TRUE)[2L]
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
  check_sfs(x)
  check_number(p, min = 0, max = 1)
  if (x$folded) {
    abort("A folded spectrum has no ancestral allele to mistake.", "folded", environment())
  }
  x <- unclass(x)
  cells <- length(x$counts)
  mix <- function(stack) {
    ones <- rep(1, length(stack) / cells)
    mixed <- cpp_observe(matrix(stack, cells), seq_len(cells), numeric(), p * ones, ones)
    dim(mixed) <- dim(stack)
    mixed
  }
  new_sfs(
    mix(x$counts), x$populations, if (p > 0) x$mask | rev(x$mask) else x$mask, FALSE,
    x$sequence_length, if (!is.null(x$blocks)) mix(x$blocks)
  )
}

paired_cells <- function(data, expected, call = caller_env()) {
  check_sfs(data, call = call)
  check_sfs(expected, call = call)
  data <- unclass(data)
  expected <- align_spectrum(expected, data, "`expected`", call)
  position <- which(!(data$mask | expected$mask))
  means <- expected$counts[position]
  dim(means) <- c(length(position), 1L)
  list(counts = data$counts[position], means = means)
}

# `x` as a plain list, with the order of populations and the folding of `data`.
align_spectrum <- function(x, data, what, call) {
  theirs <- x$populations
  ours <- data$populations
  # A built-in model calls unnamed samples pop1, pop2 and so on, which are no names at all.
  unnamed <- all(theirs == paste0("pop", seq_along(theirs))) && !setequal(theirs, ours)
  if (!unnamed && !is.null(ours) && !identical(theirs, ours)) {
    if (!setequal(theirs, ours)) {
      abort("The data have {.val {ours}}, but {what} has {.val {theirs}}.", "populations", call)
    }
    x <- marginalize_sfs(x, keep = ours)
  }
  if (!identical(dim(x$counts), dim(data$counts))) {
    abort(c(
      "The data have samples of {paste(dim(data$counts) - 1, collapse = ' + ')} gene copies, but
       {what} has {paste(dim(x$counts) - 1, collapse = ' + ')}.",
      i = "{.fn project_sfs} makes a sample smaller."
    ), "sample_sizes", call)
  }
  if (x$folded && !data$folded) {
    abort("The data are unfolded, but {what} is folded.", "folded", call)
  }
  unclass(if (data$folded) fold_sfs(x) else x)
}
