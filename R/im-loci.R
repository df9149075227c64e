# One locus. `alleles` is a 0/1 matrix of gene copies by variable sites, with the first population's
# copies first, and `sample_sizes` is named by population. `sites` counts the usable sites, variable
# or not, and `positions` places the variable ones among all the columns that were read.
new_locus <- function(alleles, sample_sizes, positions = seq_len(ncol(alleles)), sites = NA,
                      polarized = FALSE, inheritance = 1, mutation_rate = NA_real_, model = "I",
                      dropped = 0L, trimmed = 0L) {
  list(
    alleles = alleles, sample_sizes = sample_sizes, positions = positions, sites = sites,
    polarized = polarized, inheritance = inheritance, mutation_rate = mutation_rate, model = model,
    dropped = dropped, trimmed = trimmed
  )
}

new_loci <- function(loci) {
  structure(loci, class = "demefit_loci", format_version = 1L)
}

most_copies <- 2000L
most_variable_sites <- 10000L

check_loci <- function(x, arg = caller_arg(x), call = caller_env()) {
  check_class(x, "demefit_loci", "loci from read_loci() or simulate_loci()", arg, call)
  if (length(x) == 0L) abort("{.arg {arg}} holds no loci.", "loci", call)
  for (i in seq_along(x)) {
    if (!is_locus(x[[i]]) || !identical(names(x[[i]]$sample_sizes), loci_populations(x))) {
      abort("Element {i} of {.arg {arg}} is not a locus of the same two populations.", "loci", call)
    }
  }
  invisible(x)
}

is_locus <- function(x) {
  is.list(x) && is.matrix(x$alleles) && all(
    x$alleles %in% 0:1, length(x$sample_sizes) == 2L, x$sample_sizes >= 0,
    sum(x$sample_sizes) == nrow(x$alleles), nrow(x$alleles) >= 2L, nrow(x$alleles) <= most_copies,
    isTRUE(x$inheritance > 0), is.finite(x$inheritance), length(x$mutation_rate) == 1L
  ) %in% TRUE
}

loci_populations <- function(loci) names(loci[[1]]$sample_sizes)

# One number from each locus.
locus_values <- function(loci, field) vapply(loci, function(locus) as.double(locus[[field]]), 1)

variable_sites <- function(loci) vapply(loci, function(locus) ncol(locus$alleles), 1L)

# A row for each population and a column for each locus.
loci_sample_sizes <- function(loci) vapply(loci, function(x) as.double(x$sample_sizes), numeric(2))

# A row for each population and a column for each site: the copies with allele 1.
allele_counts <- function(locus) {
  crossprod(outer(rep(1:2, locus$sample_sizes), 1:2, "=="), locus$alleles)
}

#' Look inside sequence loci
#'
#' Loci, of class `demefit_loci`, are a list with one element for each locus. Subset them with `[`
#' and join them with `c()`. Each locus is a list that holds, among other things, `alleles` (a 0/1
#' matrix of gene copies by variable sites, with the first population's copies first),
#' `sample_sizes`, `inheritance` and `mutation_rate`.
#'
#' @param x Loci, from [read_loci()] or [simulate_loci()].
#' @param row.names,optional,... Not used.
#' @return `as.data.frame()` gives a row for each locus: its name, its gene copies in each
#'   population, its variable sites, the sites `dropped` for a gap or an unknown base, the sites
#'   `trimmed` to fit infinite sites, its inheritance scalar, mutation rate and model code.
#' @examples
#' loci <- simulate_loci(3, c(north = 6, south = 4), c(theta = 3, m = 0.5, t = 1))
#' loci[1:2]
#' as.data.frame(loci)
#' @name demefit_loci
NULL

#' @rdname demefit_loci
#' @export
as.data.frame.demefit_loci <- function(x, row.names = NULL, optional = FALSE, ...) { # nolint
  sizes <- loci_sample_sizes(x)
  data.frame(
    locus = as.character(names(x)), copies1 = sizes[1, ], copies2 = sizes[2, ],
    variable_sites = variable_sites(x), dropped = locus_values(x, "dropped"),
    trimmed = locus_values(x, "trimmed"), inheritance = locus_values(x, "inheritance"),
    mutation_rate = locus_values(x, "mutation_rate"), model = vapply(x, `[[`, "", "model"),
    row.names = NULL
  )
}

#' @export
`[.demefit_loci` <- function(x, i) {
  loci <- unclass(x)[i]
  if (any(lengths(loci) == 0L)) abort("There is no such locus among these {length(x)}.", "loci")
  new_loci(loci)
}

#' @export
c.demefit_loci <- function(...) {
  loci <- new_loci(do.call(c, lapply(unname(list(...)), unclass)))
  check_loci(loci, "...")
  stats::setNames(loci, make.unique(names(loci), "_"))
}

#' @export
print.demefit_loci <- function(x, ...) {
  cat(describe_loci(x), "\n", sep = "")
  if (length(x) == 0L) {
    return(invisible(x))
  }
  table <- as.data.frame(x)
  names(table)[2:3] <- loci_populations(x)
  usual <- list(dropped = 0, trimmed = 0, inheritance = 1, mutation_rate = NA, model = "I")
  dull <- vapply(names(usual), function(name) all(table[[name]] %in% usual[[name]]), TRUE)
  print(utils::head(table[c(rep(TRUE, 4), !dull)], 10L), row.names = FALSE)
  if (length(x) > 10L) cat("and", length(x) - 10L, "more\n")
  invisible(x)
}

describe_loci <- function(x) {
  count <- paste(format_count(length(x)), if (length(x) == 1L) "locus" else "loci")
  if (length(x) == 0L) {
    return(count)
  }
  paste0(
    count, " from ", paste(loci_populations(x), collapse = " and "), ", with ",
    format_count(sum(variable_sites(x))), " variable sites"
  )
}
