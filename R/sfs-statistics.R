#' Summary statistics of a spectrum
#'
#' The number of segregating sites, nucleotide diversity, Watterson's \eqn{\theta} and Tajima's D of
#' each population, and Weir and Cockerham's \eqn{F_{ST}} between them, as dadi and moments compute
#' them. Folding changes none of them. Masked cells count as empty, so masking rare alleles biases
#' them all. So does a filter: if the sites were screened for rare alleles, Watterson's \eqn{\theta}
#' and Tajima's D are `NA`, and a warning says that the rest describe only the sites that were kept.
#'
#' @param x A spectrum.
#' @return A data frame with a row for each population, each pair, and all together if there are
#'   more than two. Its columns are `population`, `segregating_sites`, `pi`, `watterson_theta`,
#'   `tajima_d` and `fst`, with `NA` where one does not apply. `pi` and `watterson_theta` are for
#'   the whole sequence: divide by [sequence_length()] for values per site.
#' @examples
#' file <- system.file("extdata", "simulated_two_populations.fs", package = "demefit")
#' sfs_statistics(read_sfs(file))
#' @export
sfs_statistics <- function(x) {
  x <- check_sfs(x)
  cells <- x$counts * !x$mask
  columns <- cpp_sfs_statistics(cells, dim(cells), enc2utf8(population_labels(x)))
  if (has_rule(x$calls)) {
    warn(c(
      "Rare alleles were lost from these calls, so the statistics describe only the sites kept.",
      i = "Watterson's theta and Tajima's D rest on rare alleles, and are left out."
    ), "screened")
    columns$watterson_theta[] <- columns$tajima_d[] <- NA_real_
  }
  attributes(columns) <- list(
    names = names(columns), class = "data.frame", row.names = c(NA, -length(columns$pi))
  )
  columns
}
