#' Draw random spectra
#'
#' `simulate_sfs()` draws each cell from a Poisson distribution, as if sites were unlinked.
#' `bootstrap_sfs()` resamples a spectrum's genome blocks with replacement, which keeps the linkage
#' within them. Blocks that are linked to their neighbours are first joined into the groups that a
#' fit takes as independent, and fewer of those are drawn and scaled up, so that the replicates vary
#' as much as whole chromosomes do; see [as_sfs.demefit_counts()]. Both follow [set.seed()].
#'
#' @param expected A spectrum of expected site counts, such as one from [expected_sfs()] with a
#'   realistic `theta`.
#' @param x A spectrum with genome blocks; see [as_sfs()].
#' @param n The number of spectra to draw.
#' @return A list of `n` spectra with the same populations, mask, folding, sequence length and
#'   record of the calls, and no blocks.
#' @examples
#' simulate_sfs(as_sfs(c(0, 100 / 1:7, 0)), n = 1)
#'
#' blocks <- list(c(0, 9, 4, 1, 0), c(0, 5, 1, 3, 0), c(0, 7, 6, 2, 0))
#' bootstrap_sfs(as_sfs(Reduce(`+`, blocks), blocks = blocks), n = 2)
#' @export
simulate_sfs <- function(expected, n = 1) {
  expected <- check_sfs(expected)
  check_draws(expected, n)
  means <- expected$counts
  means[expected$mask] <- 0
  if (!expected$folded) {
    return(like_sfs(expected, n, function(i) as.double(stats::rpois(length(means), means))))
  }
  # A tied cell and its mirror share one count of sites, so they are drawn and folded again.
  like_sfs(expected, n, function(i) cpp_fold_cells(stats::rpois(length(means), means), dim(means)))
}

#' @rdname simulate_sfs
#' @export
bootstrap_sfs <- function(x, n = 100) {
  x <- check_sfs(x)
  check_draws(x, n)
  if (is.null(x$blocks)) {
    abort(c(
      "The spectrum has no genome blocks to resample.",
      i = "Make it with {.fn count_alleles} and {.fn as_sfs}, or give {.fn as_sfs} {.arg blocks}.",
      i = "For unlinked sites, use {.fn simulate_sfs}."
    ), "blocks", environment())
  }
  independent <- independent_blocks(list(x$blocks))
  count <- independent$count
  check_memory(12 * count * n, "Resampling", "Use a smaller `n`")
  group <- independent$groups[[1L]]
  stack <- if (count < length(group)) join_blocks(x$blocks, group, count) else x$blocks
  sizes <- group_sums(block_sizes(x$blocks), group, count)
  # Drawing m groups and scaling them up gives (count - 1) / m times the groups' own variance.
  inflation <- independent$inflation
  drawn <- if (inflation > 1) max(1, round((count - 1) / inflation)) else count
  weights <- stats::rmultinom(n, drawn, rep(1, count))
  # Every replicate stands for as much sequence as the data, whichever groups it has drawn.
  scale <- if (is_level(sizes)) count / drawn else sum(sizes) / crossprod(sizes, weights)
  weights <- weights * rep(scale, each = count)
  cells <- cpp_weighted_blocks(stack, weights, dim(x))
  like_sfs(x, n, function(i) cells[[i]])
}

check_draws <- function(x, n, call = caller_env()) {
  check_number(n, min = 1, whole = TRUE, call = call)
  check_memory(n * (16 * length(x$counts) + 1000), "The spectra", "Use a smaller `n`", call)
}

# A list of `n` spectra like `x`, with the cells `draw(1)`, `draw(2)`, ...
like_sfs <- function(x, n, draw) {
  shape <- dim(x$counts)
  x <- unclass(x)
  lapply(seq_len(n), function(i) {
    cells <- draw(i)
    if (is.null(dim(cells))) dim(cells) <- shape
    new_sfs(cells, x$populations, x$mask, x$folded, x$sequence_length, calls = x$calls)
  })
}
