# A spectrum, unchecked. `counts` is a double array with dim = sample_sizes + 1, and `mask` a
# logical array like it in which TRUE hides a cell. `blocks` has a row for each cell and a column
# for each genome block.
new_sfs <- function(counts, populations = NULL, mask = corner_mask(dim(counts)), folded = FALSE,
                    sequence_length = NULL, blocks = NULL) {
  sfs <- list(
    counts = counts, mask = mask, populations = populations, folded = folded,
    sequence_length = sequence_length, blocks = blocks, format_version = 1L
  )
  class(sfs) <- "demefit_sfs"
  sfs
}

corner_mask <- function(shape) {
  mask <- logical(prod(shape))
  mask[c(1L, length(mask))] <- TRUE
  dim(mask) <- shape
  mask
}
