#' The spectra of all pairs, or other small sets, of populations
#'
#' A joint spectrum of many populations is too large to store, and few SNPs are called in all of
#' them at once. Its marginal spectra are small, and each keeps the SNPs that the others lack.
#' [fit_demography()] fits them together.
#'
#' All are cut into the same genome blocks, so intervals and tests allow for the sites that they
#' share. `vignette("many-populations", package = "demefit")` has the method.
#'
#' @param counts Allele counts from [count_alleles()], or a joint [spectrum][demefit_sfs].
#' @param order The number of populations in each spectrum. There may be up to 5,000 spectra.
#' @param sample_sizes Gene copies to keep: one whole number, which is the most for any population;
#'   one for each population in order; or a named vector for some of them. By default each spectrum
#'   has the sizes that keep the most variable sites.
#' @param populations A character vector that picks and orders populations. By default all.
#' @param sequence_length,folded,blocks For allele counts, as in [as_sfs.demefit_counts()].
#' @param object,x The result of `marginal_sfs()`.
#' @param ... Not used.
#' @return A list of spectra, of class `demefit_marginals`, named by their populations.
#'   Functions of one spectrum apply to it through [lapply()], and the list that results can be
#'   fitted too. `autoplot()` gives a ggplot with a map for each pair.
#' @examples
#' example <- function(name) system.file("extdata", name, package = "demefit")
#' counts <- count_alleles(example("simulated_six.vcf.gz"), example("simulated_six_popmap.txt"))
#' pairs <- marginal_sfs(counts, sample_sizes = 4)
#' pairs
#' autoplot(pairs)
#' @export
marginal_sfs <- function(counts, order = 2, sample_sizes = NULL, populations = NULL,
                         sequence_length = NULL, folded = NULL, blocks = NULL) {
  call <- environment()
  joint <- inherits(counts, "demefit_sfs")
  counts <- if (joint) check_sfs(counts) else check_counts(counts)
  if (joint && !is.null(c(sequence_length, folded, blocks))) {
    abort(c(
      "A spectrum already has its length, folding and blocks.",
      i = "Change them with {.fn as_sfs} first."
    ), "argument", call)
  }
  labels <- if (joint) population_labels(counts) else counts$populations
  axes <- match_axes(populations %||% labels, labels, call)
  check_number(order, min = 1, max = length(axes), whole = TRUE)
  if (choose(length(axes), order) > most_marginals) {
    abort("That is more than {format_count(most_marginals)} spectra.", "memory", call)
  }
  copies <- stats::setNames(if (joint) dim(counts) - 1L else counts$copies, labels)[axes]
  sizes <- marginal_sizes(sample_sizes, copies, call)
  sets <- utils::combn(names(copies), order, simplify = FALSE)
  spectra <- if (joint) {
    sizes <- ifelse(is.na(sizes), copies, sizes)
    lapply(sets, joint_marginal, with_populations(counts, labels), sizes)
  } else {
    counted_marginals(counts, sets, sizes, Inf, sequence_length, folded, blocks, call)
  }
  new_marginals(spectra, names(copies))
}

most_marginals <- 5000

# A size for each population that has these `copies`, or NA where none was asked for.
marginal_sizes <- function(sample_sizes, copies, call) {
  sizes <- copies + NA
  if (is.null(sample_sizes)) {
    return(sizes)
  }
  check_sample_sizes(sample_sizes, call = call)
  if (length(sample_sizes) == 1L && is.null(names(sample_sizes))) {
    return(pmin(copies, as.integer(sample_sizes)))
  }
  sizes[] <- match_sample_sizes(sample_sizes, unname(copies), names(copies), call)
  by_name <- any(names(sample_sizes) %in% names(copies))
  replace(sizes, by_name & !names(copies) %in% names(sample_sizes), NA)
}

joint_marginal <- function(populations, joint, sizes) {
  spectrum <- project_sfs(marginalize_sfs(joint, populations), unname(sizes[populations]))
  spectrum$exposure <- 1
  spectrum
}

# A spectrum for each of `sets`. Where `sizes` are NA they are the best ones, up to `cap`.
counted_marginals <- function(counts, sets, sizes, cap, sequence_length, folded, blocks, call) {
  measured <- !is.null(sequence_length %||% counts$callable %||% counts$invariant)
  lapply(sets, function(populations) {
    own <- sizes[populations]
    if (anyNA(own)) {
      best <- best_sample_sizes(pick_populations(unclass(counts), populations, call), call)
      own[is.na(own)] <- pmin(best, cap)[is.na(own)]
    }
    check_memory(
      8 * 100 * length(sets) * prod(own + 1), "The spectra", "Use smaller `sample_sizes`", call
    )
    # With no length, a nominal one shows how much of the genome each spectrum has kept.
    spectrum <- as_sfs(
      counts, populations, folded, blocks, own, if (measured) sequence_length else 2^53
    )
    if (measured) {
      return(spectrum)
    }
    nominal <- list(exposure = spectrum$sequence_length / 2^53, sequence_length = NULL)
    `class<-`(replace(unclass(spectrum), names(nominal), nominal), class(spectrum))
  })
}

# Spectra of sites from one genome, each with its axes in the order of `populations`. One that has
# no sequence length may have an `exposure`, which is in proportion to it.
new_marginals <- function(spectra, populations) {
  names(spectra) <- vapply(spectra, \(x) and_list(x$populations), "")
  structure(
    spectra,
    populations = populations, format_version = format_version, class = "demefit_marginals"
  )
}

is_spectrum_list <- function(x) {
  inherits(x, "demefit_marginals") ||
    rlang::is_bare_list(x) && length(x) && all(vapply(x, inherits, TRUE, "demefit_sfs"))
}

# A list of spectra as a set that can be fitted, or as its one spectrum.
as_marginals <- function(x, arg, call) {
  if (inherits(x, "demefit_marginals")) x <- open_stored(x, call)
  spectra <- lapply(unname(unclass(x)), check_sfs, arg, call)
  if (length(spectra) == 1L) {
    return(spectra[[1L]])
  }
  sets <- lapply(spectra, `[[`, "populations")
  if (any(lengths(sets) == 0L)) {
    abort(c(
      "Spectra that are fitted together need the names of their populations.",
      i = "Spectrum {which.min(lengths(sets))} has none. Give {.fn read_sfs} or {.fn as_sfs}
           {.arg populations}."
    ), "populations", call)
  }
  populations <- unique(unlist(sets))
  populations <- populations[order(deme_numbers(populations) %||% seq_along(populations))]
  if (setequal(attr(x, "populations"), populations)) populations <- attr(x, "populations")
  sorted <- lapply(sets, \(set) populations[populations %in% set])
  if (anyDuplicated(sorted)) {
    abort(c(
      "Two of the spectra are of {.val {sorted[[anyDuplicated(sorted)]]}}.",
      i = "Add spectra of different sites with {.code +}, and fit replicates one at a time."
    ), "populations", call)
  }
  for (i in which(!mapply(identical, sets, sorted))) {
    spectra[[i]] <- keep_exposure(marginalize_sfs(spectra[[i]], sorted[[i]]), spectra[[i]])
  }
  check_shared_blocks(spectra, call)
  new_marginals(spectra, populations)
}

keep_exposure <- function(spectrum, from) {
  spectrum$exposure <- from[["exposure"]]
  spectrum
}

check_shared_blocks <- function(spectra, call) {
  first <- spectra[[1L]]$blocks
  places <- block_places(first)
  for (spectrum in spectra[-1L]) {
    own <- block_places(spectrum$blocks)
    alike <- identical(ncol(spectrum$blocks), ncol(first)) &&
      (is.null(own) || is.null(places) || same_cuts(own, places))
    if (!alike) {
      abort(c(
        "Spectra that are fitted together need the same genome blocks, or none.",
        x = "Those of {.val {spectra[[1L]]$populations}} and of {.val {spectrum$populations}}
             differ.",
        i = "Make them with {.fn marginal_sfs}, or with {.code as_sfs(counts, blocks = first)}."
      ), "blocks", call)
    }
  }
}

#' @export
print.demefit_marginals <- function(x, ...) {
  set <- as_marginals(x, "x", environment())
  spectra <- spectra_of(set)
  sites <- paste(unique(format_count(round(range(vapply(spectra, sum, 0))))), collapse = " to ")
  length <- data_length(set)
  blocks <- ncol(spectra[[1L]]$blocks)
  cat(
    length(spectra), if (data_folded(set)) " folded", " marginal spectr",
    if (length(spectra) > 1L) "a\n" else "um\n",
    "  Populations:     ", describe_samples(set), "\n",
    "  Variable sites:  ", sites, " in each\n",
    "  Sequence length: ", if (is.null(length)) "not known" else format_count(round(length)), "\n",
    "  Genome blocks:   ", if (is.null(blocks)) "none" else format_count(blocks), "\n",
    sep = ""
  )
  cat_notes(set_calls_notes(set))
  invisible(x)
}
