#' Read and write spectra
#'
#' @param file A path.
#' @param sample_sizes,populations,folded As in [as_sfs()].
#' @param x A spectrum.
#' @param format `"dadi"`.
#' @export
read_sfs <- function(file, sample_sizes = NULL, populations = NULL, folded = NULL) {
  if (length(file) > 1L) return(lapply(file, read_sfs, sample_sizes, populations, folded))
  check_file(file)
  lines <- grep("^\\s*(#|$)", readLines(file, warn = FALSE), value = TRUE, invert = TRUE)
  words <- scan(text = lines[1L], what = "", quiet = TRUE)
  axes <- sum(cumprod(grepl("^[0-9]+$", words)))
  shape <- as.integer(words[seq_len(axes)])
  cells <- function(line) aperm(array(scan(text = line, quiet = TRUE), rev(shape)))
  mask <- corner_mask(shape)
  if (length(lines) > 2L) mask <- mask | cells(lines[3L]) == 1
  populations <- populations %||% if (length(words) > axes + 1L) words[-seq_len(axes + 1L)]
  folded <- folded %||% identical(words[axes + 1L], "folded")
  checked_sfs(cells(lines[2L]), populations, mask, folded, NULL, NULL, file, environment())
}

#' @rdname read_sfs
#' @export
write_sfs <- function(x, file, format = "dadi") {
  check_sfs(x)
  header <- c(dim(x), if (x$folded) "folded" else "unfolded", sprintf('"%s"', x$populations))
  lines <- list(header, sprintf("%.17g", aperm(x$counts)), as.integer(aperm(x$mask)))
  write_whole(file, function(path) writeLines(vapply(lines, paste, "", collapse = " "), path))
}
