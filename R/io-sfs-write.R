#' Write a spectrum
#'
#' Writes a spectrum for dadi, moments, fastsimcoal2, or tools that read ANGSD's or winsfs's output.
#' Cells keep their full precision. No format holds genome blocks: use [saveRDS()] to keep those.
#'
#' Only dadi's format records population names and a mask, so the others refuse a spectrum with
#' masked cells of its own. It holds the sequence length in a comment; the others hold it by filling
#' up the first monomorphic cell.
#'
#' No format says how sites were screened, and other tools would take such a spectrum for a plain
#' one. After a filter on allele counts, dadi's format is written with the rare cells masked, which
#' leaves the rest exact. Other formats, and calls of low depth, are refused: write the spectrum of
#' `count_alleles(correct = FALSE)`. Nor does a file hold measured inbreeding, so a warning gives
#' the values to fit it with.
#'
#' fastsimcoal2 tells what a file holds by the end of its name: `_DAFpop0.obs`,
#' `_jointDAFpop1_0.obs` or `_DSFS.obs`, with `MAF` or `MSFS` if it is folded. A name with `DSFS` or
#' `MSFS`, or more than two populations, gives its layout for many populations.
#'
#' @param x A spectrum.
#' @param file The path to write, gzipped if it ends in `.gz`.
#' @param format `"dadi"` (or `"moments"`), `"fastsimcoal"` (or `"fastsimcoal2"`), `"angsd"` or
#'   `"winsfs"`. By default, fastsimcoal2's if `file` ends in `.obs`, and otherwise dadi's.
#' @return `file`, invisibly.
#' @examples
#' x <- as_sfs(matrix(12:1, 4, 3), populations = c("north", "south"))
#' file <- write_sfs(x, tempfile(fileext = "_jointDAFpop1_0.obs"))
#' readLines(file)
#' @export
write_sfs <- function(x, file, format = NULL) {
  call <- environment()
  x <- check_sfs(x)
  check_string(file)
  format <- format %||% if (endsWith(file, ".obs")) "fastsimcoal" else "dadi"
  check_string(format)
  x <- as_plain_sfs(x, masks = tolower(format) %in% c("dadi", "moments"), call)
  lines <- switch(tolower(format),
    dadi = ,
    moments = dadi_lines(x, call),
    fastsimcoal = ,
    fastsimcoal2 = fastsimcoal_lines(x, file, call),
    angsd = cell_lines(all_site_cells(x, call)),
    winsfs = c(
      paste0("#SHAPE=<", paste(dim(x), collapse = "/"), ">"), cell_lines(all_site_cells(x, call))
    ),
    abort_argument(format, '"dadi", "fastsimcoal", "angsd" or "winsfs"', "format", call)
  )
  # The names are in UTF-8 already, and the rest is digits.
  write_whole(lines, file, endsWith(file, ".gz"))
}

# `x` without what only its record of the calls explains. `masks` says if the format has a mask.
as_plain_sfs <- function(x, masks, call) {
  calls <- x$calls
  maskable <- masks && 2 * calls$least_count <= sum(dim(x) - 1L)
  if (!is.null(calls$depths) || (has_rule(calls) && !maskable)) {
    abort(c(
      "This spectrum was screened for rare alleles or low depth, which the file could not say.
       Another tool would fit it as if no site were missing.",
      i = "Keep it with {.fn saveRDS}, or write that of {.code count_alleles(correct = FALSE)}."
    ), "screened", call)
  }
  if (any(calls$inbreeding > 0, na.rm = TRUE)) warn_of_inbreeding(x)
  if (!has_rule(calls)) {
    return(x)
  }
  cli::cli_inform(
    "Masking the cells with fewer than {calls$least_count} copies of an allele, which the filter
     on these calls has depleted.",
    class = "demefit_message_filter"
  )
  mask_sfs(x, min_count = calls$least_count)
}

# Of N copies projected to n, a copy keeps its own individual's other one with chance
# (n - 1) / (N - 1). So the spectrum is like an unprojected one with that much of the inbreeding.
warn_of_inbreeding <- function(x) {
  copies <- vapply(x$calls$called, \(p) stats::weighted.mean(seq_along(p) - 1, p), 0)
  values <- round(x$calls$inbreeding * (dim(x) - 2L) / pmax(copies - 1, 1), 3L) # nolint
  warn(c(
    "The file cannot say that these calls are inbred, and a fit that ignores it is biased.",
    i = "Fit it with {.code inbreeding = c({toString(values)})}, which allows for any projection, or
         keep the spectrum with {.fn saveRDS}."
  ), "inbreeding")
}

cell_lines <- function(cells, separator = " ", width = length(cells)) {
  cpp_format_cells(cells, dim(cells), width, separator)
}

dadi_lines <- function(x, call) {
  x <- unclass(x)
  if (any(grepl('["\n\r]', x$populations))) {
    abort("dadi's format cannot hold a name with a quote or a line break.", "populations", call)
  }
  names <- sprintf('"%s"', to_utf8(x$populations))
  header <- c(dim(x$counts), if (x$folded) "folded" else "unfolded", names)
  c(
    sprintf("# sequence_length: %.17g", x$sequence_length), paste(header, collapse = " "),
    cell_lines(x$counts), cell_lines(x$mask)
  )
}

# The cells for a format without a mask. They sum to the sequence length; without one, the corners
# are left empty so that nobody takes their sum for it.
all_site_cells <- function(x, call) {
  cells <- x$counts
  last <- length(cells)
  if (sum(x$mask) > if (x$folded) sum(beyond_fold(dim(cells))) + 1L else 2L) {
    abort(c(
      "This format has no mask, so the masked cells would be read as data.",
      i = 'Use {.code format = "dadi"}, or write the spectrum before masking it.'
    ), "spectrum", call)
  }
  if (is.null(x$sequence_length)) {
    cells[c(1L, last)] <- 0
  } else {
    cells[1L] <- max(0, x$sequence_length - sum(cells[-1L]))
  }
  cells
}

fastsimcoal_lines <- function(x, file, call) {
  if (!identical(folded_by_name(file) %||% x$folded, x$folded)) {
    abort(c(
      "The spectrum is {if (x$folded) 'folded' else 'unfolded'}, but the name {.file {file}} says
       otherwise.",
      i = "fastsimcoal2 has MAF or MSFS in the names of folded spectra, and DAF or DSFS in others."
    ), "file", call)
  }
  cells <- all_site_cells(x, call)
  sizes <- dim(cells) - 1L
  if (length(sizes) > 2L || grepl("[DM]SFS", basename(file))) {
    return(c(
      "1 observations. No. of demes and sample sizes are on next line",
      paste(c(length(sizes), sizes), collapse = "\t"), cell_lines(cells, "\t")
    ))
  }
  # The name gives the deme of the rows, then that of the columns. Our first axis is the lower one,
  # unless the axes are named after these demes.
  demes <- demes_by_name(file)
  own <- deme_numbers(x$populations)
  if (length(demes) != length(sizes)) {
    demes <- sort(own %||% (seq_along(sizes) - 1L), decreasing = TRUE)
  }
  labels <- function(deme, extent) paste0("d", deme, "_", seq_len(extent) - 1L)
  if (length(sizes) == 1L) {
    columns <- paste(labels(demes, length(cells)), collapse = "\t")
    return(c("1 observations", columns, cell_lines(cells, "\t")))
  }
  first <- if (setequal(own, demes)) own[1L] else min(demes)
  if (first != demes[1L]) cells <- t(cells)
  c(
    "1 observations", paste(c("", labels(demes[2L], ncol(cells))), collapse = "\t"),
    paste0(labels(demes[1L], nrow(cells)), "\t", cell_lines(cells, "\t", ncol(cells)))
  )
}
