# One locus. `alleles` is a 0/1 matrix of gene copies by variable sites, with the first population's
# copies first, and `sample_sizes` is named by population. `sites` counts the usable sites, variable
# or not, and `positions` places the variable ones among all the columns that were read. Loci
# under HKY or stepwise mutation also have `states`; see im-mutation.R.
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
  structure(loci, class = "demefit_loci", format_version = format_version)
}

most_tips <- 2000L
most_variable_sites <- 10000L

# Returns the loci in the present format.
check_loci <- function(x, arg = caller_arg(x), call = caller_env()) {
  force(arg)
  check_class(x, "demefit_loci", "loci from read_loci() or simulate_loci()", arg, call)
  x <- open_stored(x, call)
  if (length(x) == 0L) abort("{.arg {arg}} holds no loci.", "loci", call)
  loci <- unclass(x)
  for (i in seq_along(loci)) {
    locus <- loci[[i]]
    fault <- if (is.list(locus)) first_fault(locus_rules, locus) else "alleles"
    if (!is.null(fault) || !identical(names(locus$sample_sizes), loci_populations(loci))) {
      abort(c(
        "Element {i} of {.arg {arg}} is not a locus of the same two populations.",
        x = if (!is.null(fault)) "Its {.field {fault}} is missing, or does not fit the rest."
      ), "loci", call)
    }
  }
  invisible(x)
}

# The name of the first of `rules` that `x` breaks, or NULL. Each rule may rely on those before it.
first_fault <- function(rules, x) {
  for (name in names(rules)) {
    if (!isTRUE(rules[[name]](x))) {
      return(name)
    }
  }
}

# Whether `x` is `count` finite numbers from `min` to `max`.
is_numbers <- function(x, count, min = 0, max = Inf) {
  is.numeric(x) && length(x) == count && all(is.finite(x) & x >= min & x <= max)
}

is_number_or_na <- function(x, min) {
  is_numbers(x, 1L, min) || ((is.numeric(x) || is.logical(x)) && isTRUE(is.na(x)))
}

locus_rules <- list(
  alleles = function(x) {
    is.matrix(x$alleles) && (is.numeric(x$alleles) || is.logical(x$alleles)) &&
      all(x$alleles == (x$alleles > 0), nrow(x$alleles) >= 2L, nrow(x$alleles) <= most_tips)
  },
  sample_sizes = function(x) {
    is_numbers(x$sample_sizes, 2L) && is_distinct_pair(names(x$sample_sizes)) &&
      all(x$sample_sizes == round(x$sample_sizes), sum(x$sample_sizes) == nrow(x$alleles))
  },
  inheritance = \(x) is_numbers(x$inheritance, 1L, .Machine$double.xmin),
  mutation_rate = \(x) is_number_or_na(x$mutation_rate, .Machine$double.xmin),
  sites = \(x) is_number_or_na(x$sites, 0),
  polarized = \(x) rlang::is_bool(x$polarized),
  model = \(x) rlang::is_string(x$model, c("I", "H", "S")),
  states = \(x) are_locus_states(x),
  dropped = \(x) is_numbers(x$dropped, 1L),
  trimmed = \(x) is_numbers(x$trimmed, 1L)
)

loci_populations <- function(loci) names(loci[[1]]$sample_sizes)

# One number from each locus.
locus_values <- function(loci, field) vapply(loci, function(locus) as.double(locus[[field]]), 1)

count_variable_sites <- function(locus) {
  if (has_states(locus)) sum(colSums(site_clades(locus$states)) > 0L) else ncol(locus$alleles)
}

variable_sites <- function(loci) vapply(loci, count_variable_sites, 1L)

# About how many mutations each locus's tree has.
apparent_mutations <- function(loci) {
  vapply(loci, function(locus) {
    if (is_stepwise(locus)) stepwise_mutations(locus$states) else count_variable_sites(locus)
  }, 1)
}

# A matrix of gene copies whose squared distances estimate the mutations between them.
locus_coordinates <- function(locus) {
  if (is_stepwise(locus)) scale(locus$states, scale = FALSE) else locus$alleles
}

# A row for each population and a column for each locus.
loci_sample_sizes <- function(loci) vapply(loci, function(x) as.double(x$sample_sizes), numeric(2))

# A row for each population and a column for each site: the copies with allele 1, or the sums of
# other `values`.
allele_counts <- function(locus, values = locus$alleles) {
  first <- rep(c(1, 0), locus$sample_sizes)
  crossprod(cbind(first, 1 - first, deparse.level = 0), values)
}

#' Look inside sequence loci
#'
#' Loci, of class `demefit_loci`, are a list with one element for each locus. Subset them with `[`
#' and join them with `c()`. Each locus is a list that holds, among other things, `alleles` (a 0/1
#' matrix of gene copies by variable sites, with the first population's copies first),
#' `sample_sizes`, `inheritance`, `mutation_rate` and `model`. Under HKY (`"H"`), `states` has every
#' site's base, as 1 to 4 for A, C, G and T, and `alleles` has only the sites with two bases. Under
#' stepwise mutation (`"S"`), `states` has a column of repeats for each linked microsatellite, and
#' `alleles` has none.
#'
#' @param x Loci, from [read_loci()] or [simulate_loci()].
#' @param row.names,optional,... Not used.
#' @return `as.data.frame()` gives a row for each locus: its name, its gene copies in each
#'   population, its variable sites or microsatellites, the sites `dropped` for a gap, an unknown
#'   base or (under infinite sites) a third base, the sites `trimmed` to fit infinite sites, its
#'   inheritance scalar, mutation rate and model code.
#' @examples
#' loci <- simulate_loci(3, c(north = 6, south = 4), c(theta = 3, m = 0.5, t = 1))
#' loci[1:2]
#' as.data.frame(loci)
#' @name demefit_loci
NULL

#' @rdname demefit_loci
#' @export
as.data.frame.demefit_loci <- function(x, row.names = NULL, optional = FALSE, ...) { # nolint
  if (length(x) > 0L) x <- check_loci(x)
  sizes <- loci_sample_sizes(x)
  data.frame(
    locus = rlang::names2(x), copies1 = sizes[1, ], copies2 = sizes[2, ],
    variable_sites = variable_sites(x), dropped = locus_values(x, "dropped"),
    trimmed = locus_values(x, "trimmed"), inheritance = locus_values(x, "inheritance"),
    mutation_rate = locus_values(x, "mutation_rate"), model = vapply(x, `[[`, "", "model"),
    row.names = NULL
  )
}

#' @export
`[.demefit_loci` <- function(x, i) {
  loci <- unclass(open_stored(x))[i]
  if (any(lengths(loci) == 0L)) abort("There is no such locus among these {length(x)}.", "loci")
  new_loci(loci)
}

#' @export
c.demefit_loci <- function(...) {
  parts <- lapply(unname(list(...)), \(x) if (inherits(x, "demefit_loci")) open_stored(x) else x)
  loci <- check_loci(new_loci(do.call(c, lapply(parts, unclass))), "...")
  stats::setNames(loci, make_distinct(rlang::names2(loci)))
}

#' @export
print.demefit_loci <- function(x, ...) {
  x <- if (length(x) > 0L) check_loci(x) else open_stored(x)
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
  sites <- sum(variable_sites(x))
  paste0(
    count, " from ", paste(loci_populations(x), collapse = " and "), ", with ",
    format_count(sites), " variable site", if (sites != 1L) "s"
  )
}
