#' Measured linkage disequilibrium
#'
#' What [measure_ld()] returns. Printing shows the decay of each population's
#' \eqn{\sigma_d^2 = E[D^2] / E[\pi_2]}{DD / pi2}.
#'
#' | element | holds |
#' |---|---|
#' | `populations`, `samples`, `copies` | the populations from 0, their diploids and copies |
#' | `bins` | the edges, in Morgans |
#' | `blocks` | the sums, with a column for each block and the rows of `as.data.frame()` |
#' | `pairs`, `all_pairs` | for each bin, the pairs that were used and that there are |
#' | `nodes` | each `bin`'s `distance`s, whose `weight`s give a mean over its pairs |
#' | `snps`, `unmapped` | the numbers of SNPs that were used, and that lay outside the map |
#'
#' @param x,object The result of [measure_ld()].
#' @param normalize `NULL`, or the name of a population. Each statistic is then also divided by that
#'   population's `pi2` in its bin, or by its `H`, which cancels the mutation rate. Plots use the
#'   first population by default.
#' @param row.names,optional,... Not used.
#' @return `as.data.frame()` has a row for each statistic in each bin: its edges `from` and `to`,
#'   the name of the `statistic` as in [expected_ld()], its `sum`, and the number of `pairs` in
#'   that. The last rows are sums of `H` over SNPs, with `NA` for the edges and pairs. `normalize`
#'   adds the pairs' mean `distance`, the `ratio`, and its `std_error` from the genome blocks.
#'
#'   `autoplot()` gives a ggplot object: the ratios against distance, with 95% intervals.
#' @examples
#' example <- function(name) system.file("extdata", name, package = "demefit")
#' ld <- measure_ld(
#'   example("simulated_calls.vcf.gz"), example("simulated_popmap.txt"),
#'   recombination = 1e-8, bins = c(1e-6, 1e-5, 5e-5, 2e-4)
#' )
#' subset(as.data.frame(ld, normalize = "south"), statistic == "DD_1_1")
#' autoplot(ld, statistics = c("DD_0_1", "pi2_1_1_1_1"))
#' @name demefit_ld
NULL

# `totals` are from sum_sites(), and `calls` are the flaws of those behind the `counts`.
new_ld <- function(totals, survey, counts, calls) {
  cells <- survey$cells
  by_bin <- \(values) group_sums(values, cells$bin, length(survey$bins) - 1L)
  ld <- list(
    populations = counts$populations, samples = counts$samples, copies = 2L * counts$samples,
    bins = survey$bins, blocks = structure(totals$blocks, places = survey$places),
    pairs = by_bin(totals$distances[1L, ]), all_pairs = by_bin(totals$all_pairs),
    nodes = distance_nodes(cells, totals$distances), snps = sum(totals$snps),
    unmapped = totals$unmapped, short_blocks = survey$short, calls = calls,
    format_version = format_version
  )
  structure(ld, class = "demefit_ld")
}

# `x` as a plain list in the present format, if its parts fit together.
check_ld <- function(x, arg = caller_arg(x), call = caller_env()) {
  check_class(x, "demefit_ld", "two-locus statistics from measure_ld()", arg, call)
  x <- if (is.list(x)) unclass(open_stored(x, call))
  count <- length(x$populations)
  bins <- length(x$bins) - 1L
  pairs <- count * (count + 1) / 2
  whole <- all(
    is.character(x$populations), count > 0L, bins > 0L,
    lengths(x[c("samples", "copies")]) == count,
    vapply(x[c("bins", "pairs", "all_pairs", "snps", "unmapped", "blocks")], is.numeric, NA),
    lengths(x[c("pairs", "all_pairs")]) == bins, is.matrix(x$blocks), !anyNA(x$blocks),
    NROW(x$blocks) == pairs * (1 + bins * (1 + count + (pairs + 1) / 2)), is.data.frame(x$nodes)
  )
  if (!whole || !setequal(x$nodes$bin, which(x$pairs > 0))) {
    abort(c(
      "The two-locus statistics are damaged: their parts do not fit together.",
      i = "Make them again with {.fn measure_ld}."
    ), "damaged", call)
  }
  x
}

# The `statistic` in each row of the sums, and its `bin`, which for H is NA.
ld_rows <- function(x) {
  names <- cpp_ld_names(length(x$populations))
  single <- startsWith(names, "H")
  bins <- seq_along(x$pairs)
  list(
    statistic = c(rep.int(names[!single], length(bins)), names[single]),
    bin = c(rep(bins, each = sum(!single)), rep(NA, sum(single)))
  )
}

# For each of those rows, the row that it is divided by: the pi2 or H of population `index`.
divisor_rows <- function(rows, index) {
  own <- \(kind, slots) paste(c(kind, rep(index - 1L, slots)), collapse = "_")
  divisors <- which(rows$statistic %in% c(own("pi2", 4L), own("H", 2L)))
  divisors[match(rows$bin, rows$bin[divisors])]
}

# Each statistic's `ratio` to those of population `index`, or NaN where that has none. To first
# order, the columns of `errors` are what each block adds to their errors.
ld_ratios <- function(x, index) {
  divisor <- divisor_rows(ld_rows(x), index)
  totals <- rowSums(x$blocks)
  # A pi2 is a difference of sums over the pairs, so a 0 may be left as rounding.
  totals[divisor][totals[divisor] <= 1e-13 * max(x$pairs)] <- NaN
  ratio <- totals / totals[divisor]
  errors <- (x$blocks - ratio * x$blocks[divisor, , drop = FALSE]) / totals[divisor]
  list(ratio = ratio, errors = keep_places(errors, x$blocks))
}

# DD / pi2 of population `index` in each bin.
own_decay <- function(x, index) {
  own <- ld_rows(x)$statistic == paste("DD", index - 1L, index - 1L, sep = "_")
  ld_ratios(x, index)$ratio[own]
}

# The `root` of the covariance of the sums of `stack`, as in noise_root(), and its `df`.
block_errors <- function(stack) {
  if (ncol(stack) < 2L) {
    return(list(root = stack * NA, df = NA))
  }
  noise <- new_noise(list(new_replicates(stack)))
  list(root = noise_root(noise), df = noise$df)
}

normalizing_index <- function(x, normalize, call) {
  check_choice(normalize, x$populations, call = call)
  match(normalize, x$populations)
}

mean_distances <- function(x) {
  sums <- group_sums(x$nodes$distance * x$nodes$weight, x$nodes$bin, length(x$pairs))
  replace(sums, x$pairs == 0, NA)
}

# The data frame with ratios to population `index`, and their errors' degrees of freedom as "df".
ratio_frame <- function(x, index) {
  ratios <- ld_ratios(x, index)
  errors <- block_errors(ratios$errors)
  frame <- sums_frame(x)
  frame$distance <- mean_distances(x)[ld_rows(x)$bin]
  frame$ratio <- ratios$ratio
  frame$std_error <- sqrt(rowSums(errors$root^2))
  structure(frame, df = errors$df)
}

sums_frame <- function(x) {
  rows <- ld_rows(x)
  list2DF(list(
    from = x$bins[rows$bin], to = x$bins[rows$bin + 1L], statistic = rows$statistic,
    sum = rowSums(x$blocks), pairs = x$pairs[rows$bin]
  ))
}

#' @rdname demefit_ld
#' @export
as.data.frame.demefit_ld <- function(x, row.names = NULL, optional = FALSE, ..., # nolint
                                     normalize = NULL) {
  x <- check_ld(x)
  if (is.null(normalize)) {
    return(sums_frame(x))
  }
  structure(ratio_frame(x, normalizing_index(x, normalize, environment())), df = NULL)
}

short_blocks_note <- function(x) {
  if (isTRUE(x$short_blocks)) {
    "The blocks are short beside the longest distance, so errors there are too small."
  }
}

#' @rdname demefit_ld
#' @export
print.demefit_ld <- function(x, ...) {
  ld <- check_ld(x)
  edges <- format(ld$bins, digits = 3L, scientific = TRUE)
  table <- data.frame(from = edges[-length(edges)], to = edges[-1L], pairs = format_count(ld$pairs))
  for (i in seq_along(ld$populations)) {
    ratio <- own_decay(ld, i)
    table[[i + 3L]] <- replace(formatC(ratio, 3L, format = "fg", flag = "#"), is.na(ratio), "")
  }
  names(table)[-(1:3)] <- ld$populations
  blocks <- ncol(ld$blocks)
  index <- seq_along(ld$populations) - 1L
  writeLines(c(
    paste0(
      "Two-locus statistics of ", format_count(ld$snps), " SNPs, in ", format_count(blocks),
      " genome block", if (blocks > 1L) "s"
    ),
    sprintf("  %d: %s  %s diploids", index, format(ld$populations), format(ld$samples)),
    "DD / pi2 in each population, by distance in Morgans:"
  ))
  print(table, row.names = FALSE)
  writeLines(strwrap(c(
    if (sum(ld$pairs) < sum(ld$all_pairs)) {
      paste(
        "The bins have", format_count(sum(ld$all_pairs)), "pairs in all. The rest were beyond",
        "max_pairs, or had too few calls."
      )
    },
    if (ld$unmapped > 0) paste("SNPs outside the map:", format_count(ld$unmapped)),
    short_blocks_note(ld), ld_flaws(ld), character()
  )))
  invisible(x)
}
