#' Read spectra
#'
#' Reads the spectra of dadi, moments, fastsimcoal2, ANGSD, winsfs and Stairway Plot, and plain
#' tables, gzipped or not. The format is told from the content.
#'
#' | format | sample sizes | folding | sequence length |
#' |---|---|---|---|
#' | dadi, moments | in the header | in the header | if [write_sfs()] wrote it |
#' | fastsimcoal2 | in the header or labels | `MAF` or `MSFS` in the name | only if asked |
#' | ANGSD | give `sample_sizes` | give `folded` | the sum of all cells |
#' | winsfs | in the header | give `folded` | the sum of all cells |
#' | Stairway Plot blueprint | `nseq` | `whether_folded` | `L` |
#' | rows of allele count and sites | give `sample_sizes` | give `folded` | only if asked |
#'
#' The axes of a labelled fastsimcoal2 table are named after its demes, the lower number first:
#' `deme1` and `deme3` for `_jointDAFpop3_1.obs`. Where the labels name other demes, the file's name
#' decides, as in fastsimcoal2. A deme with no sample has no axis. A model that does not use such
#' names takes the axes in order.
#'
#' A blueprint's `popid` names the population, and bins that it leaves out of the
#' estimation are masked. One line or column of numbers is read as ANGSD's; for one folded
#' population of n copies it may also hold just the minor counts from 0, or from 1, to n/2.
#'
#' A folded spectrum is folded again, which changes nothing in a correct file, and mends ANGSD's
#' tied cells and tables whose minor allele was chosen over more populations. A spectrum with fewer
#' monomorphic than variable sites was made from SNPs alone, so its sum is no sequence length.
#'
#' A file may have 28 populations, 500 million cells, a million spectra, and text of an eighth of
#' `options(demefit.memory_limit)`.
#'
#' @param file One or more paths.
#' @param sample_sizes Gene copies in each population: two for each diploid. Files without a
#'   header need them, and others are checked against them.
#' @param populations A character vector that names the axes. If the file has these names already,
#'   it picks and orders them.
#' @param folded `TRUE` or `FALSE`, where the file does not record it. With `NULL`, such a spectrum
#'   is taken as folded, with a warning, if it is empty beyond the fold. `TRUE` folds any spectrum.
#' @param sequence_length The number of sites surveyed; or `TRUE` if the monomorphic cells count all
#'   sites that do not vary, so that the sum of all cells gives it.
#' @return A [spectrum][demefit_sfs]. Several files, or a file of several spectra, give a list of
#'   them all. If they are parts of a genome, add them up with ``Reduce(`+`, spectra)``.
#' @examples
#' read_sfs(system.file("extdata", "simulated_two_populations.fs", package = "demefit"))
#' @export
read_sfs <- function(file, sample_sizes = NULL, populations = NULL, folded = NULL,
                     sequence_length = NULL) {
  call <- environment()
  if (!is.character(file) || !length(file)) abort_argument(file, "one or more paths", "file", call)
  if (!is.null(sample_sizes)) check_sample_sizes(sample_sizes)
  if (!is.null(folded)) check_flag(folded)
  if (!is.null(sequence_length) && !isTRUE(sequence_length)) {
    check_number(sequence_length, above = 0)
  }
  shape <- sample_sizes + 1
  read_file <- function(path) {
    read <- read_checked(cpp_read_spectra, path, call, text_limit(), shape, isTRUE(folded))
    lapply(read$spectra, function(parsed) {
      x <- parsed_sfs(parsed, read$format, path, folded, sequence_length, call)
      if (!is.null(sample_sizes)) x <- confirm_sample_sizes(x, sample_sizes, path, call)
      if (is.null(populations)) x else name_populations(x, populations, call)
    })
  }
  spectra <- warning_once(do.call(c, lapply(file, read_file)))
  if (length(spectra) == 1L) spectra[[1L]] else spectra
}

# A hundred replicates that all look folded deserve one warning.
warning_once <- function(code) {
  warned <- FALSE
  withCallingHandlers(code, demefit_warning_folded = function(condition) {
    if (warned) invokeRestart("muffleWarning")
    warned <<- TRUE
  })
}

parsed_sfs <- function(parsed, format, file, folded, sequence_length, call) {
  if (isFALSE(folded) && isTRUE(parsed$folded)) {
    abort("{.file {file}} is folded, and cannot be unfolded.", "spectrum", call)
  }
  folded <- folded %||% parsed$folded %||% if (format == "fastsimcoal") folded_by_name(file)
  if (format == "fastsimcoal") parsed <- ordered_demes(parsed, file)
  cells <- parsed$cells
  if (length(cells) < 3L) abort_reading(file, "No site can vary in one gene copy.", call)
  if (!is.numeric(sequence_length)) {
    sequence_length <- counted_sites(cells, format, isTRUE(sequence_length), file, call)
  }
  populations <- if (length(parsed$populations)) {
    check_utf8(parsed$populations, "The name of population", file, call)
  }
  checked_sfs(
    cells, populations, parsed$mask, folded, sequence_length %||% parsed$sequence_length, NULL,
    cli::format_inline("{.file {file}}"), call
  )
}

# fastsimcoal2 tells a table's demes by the file's name, whatever its labels say. The lower one
# becomes the first axis.
ordered_demes <- function(parsed, file) {
  demes <- deme_numbers(parsed$populations)
  named <- rev(demes_by_name(file))
  if (length(named) == length(dim(parsed$cells)) && !setequal(named, demes)) {
    demes <- named
    parsed$populations <- sprintf("deme%.0f", demes)
  }
  if (is.unsorted(demes)) {
    parsed[c("cells", "mask")] <- lapply(parsed[c("cells", "mask")], t)
    parsed$populations <- rev(parsed$populations)
  }
  parsed
}

# The demes of the rows and then the columns that a fastsimcoal2 file's name gives, or NULL.
demes_by_name <- function(file) {
  pattern <- "AFpop([0-9]{1,9})(?:_([0-9]{1,9}))?[.]obs([.]gz)?$"
  demes <- as.numeric(regmatches(file, regexec(pattern, file, ignore.case = TRUE))[[1L]][2:3])
  if (!is.na(demes[1L]) && !anyDuplicated(demes)) demes[!is.na(demes)]
}

# The sum of all cells where that is the sequence length, or NULL.
counted_sites <- function(cells, format, asked, file, call) {
  if (!asked && format != "angsd" && format != "winsfs") {
    return(NULL)
  }
  sites <- sum(cells)
  monomorphic <- cells[1L] + cells[length(cells)]
  if (is.finite(sites) && monomorphic > sites / 2) {
    sites
  } else if (asked) {
    abort(c(
      "{.file {file}} does not count every site, so it gives no length:
       {round(100 * (1 - monomorphic / sites))}% of its sites vary.",
      i = "It was made from SNPs alone. Give the sites surveyed as {.arg sequence_length}."
    ), "spectrum", call)
  }
}

# What the last sign in a fastsimcoal2 file's name says about folding, or NULL without one.
folded_by_name <- function(file) {
  sign <- sub("^.*([DM]AF|(?i:[DM]AFpop|[DM]SFS)).*$|^.*$", "\\1", basename(file), perl = TRUE)
  if (nzchar(sign)) startsWith(toupper(sign), "M")
}

confirm_sample_sizes <- function(x, sample_sizes, file, call) {
  if (!is.null(names(sample_sizes))) x <- name_populations(x, names(sample_sizes), call)
  if (!identical(dim(x$counts) - 1, as.double(sample_sizes))) {
    abort(c(
      "{.file {file}} has samples of {toString(dim(x) - 1)} gene copies, but {.arg sample_sizes} is
       {toString(sample_sizes)}.",
      i = "To make a sample smaller, use {.fn project_sfs}."
    ), "sample_sizes", call)
  }
  x
}

# The numbers in names that are only fastsimcoal2's, such as "deme3", or NULL for any others.
deme_numbers <- function(populations) {
  if (length(populations) && all(grepl("^deme[0-9]+$", populations))) {
    as.numeric(substring(populations, 5L))
  }
}
