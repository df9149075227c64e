# Genome blocks and bootstrap replicates: what they say of the variance of the data.

# A matrix with a column for each replicate. update() passes one that is already made.
stack_bootstraps <- function(bootstraps, data, position, call) {
  if (is.null(bootstraps) || inherits(bootstraps, "demefit_stack")) {
    return(unclass(bootstraps))
  }
  spectra <- is.list(bootstraps) && all(vapply(bootstraps, inherits, TRUE, "demefit_sfs"))
  if (!spectra || length(bootstraps) < 2L) {
    abort_argument(bootstraps, "a list of at least two spectra", "bootstraps", call)
  }
  data <- unclass(data)
  vapply(seq_along(bootstraps), function(i) {
    replicate <- align_spectrum(bootstraps[[i]], data, paste("bootstrap", i), call)
    if (any(replicate$mask[position])) {
      abort(c(
        "Bootstrap {i} masks cells that the data do not.", i = "Mask the data too: {.fn mask_sfs}."
      ), "bootstraps", call)
    }
    as.vector(replicate$counts)
  }, numeric(length(data$counts)))
}

# NULL for unlinked sites. Otherwise the data's covariance is `factor` times that of the columns of
# `stack`, and has `df` degrees of freedom.
fit_replicates <- function(fit) {
  stack <- fit$bootstraps %||% fit$data$blocks
  if (is.null(stack) || ncol(stack) < 2L) {
    return(NULL)
  }
  blocks <- is.null(fit$bootstraps)
  list(
    stack = stack, blocks = blocks, factor = if (blocks) ncol(stack) else 1, df = ncol(stack) - 1,
    label = paste(format_count(ncol(stack)), if (blocks) "genome blocks" else "bootstraps")
  )
}

# A matrix with a row for each fitted cell, whose product with its transpose estimates the data's
# covariance. Replicates past `most` are left out, and blocks are joined down to that many.
covariance_root <- function(replicates, position, most = 400L) {
  stack <- replicates$stack
  count <- min(ncol(stack), most)
  if (replicates$blocks && ncol(stack) > count) {
    group <- ceiling(seq_len(ncol(stack)) * count / ncol(stack))
    joined <- vapply(split(seq_along(group), group), function(columns) {
      rowSums(stack[position, columns, drop = FALSE])
    }, numeric(length(position)))
    dim(joined) <- c(length(position), count)
    deviations <- joined - rowSums(joined) %o% (tabulate(group) / length(group))
  } else {
    deviations <- stack[position, seq_len(count), drop = FALSE]
    deviations <- deviations - rowMeans(deviations)
  }
  unname(deviations) * sqrt((if (replicates$blocks) count else 1) / (count - 1))
}

# The positions of cells where the bootstraps' mean is too far from the data for chance.
off_centre_cells <- function(fit) {
  if (is.null(fit$bootstraps)) {
    return(integer())
  }
  counts <- fit$problem$counts
  stack <- fit$bootstraps[fit$problem$position, , drop = FALSE]
  count <- ncol(stack)
  centre <- rowMeans(stack)
  # A cell that few replicates reach shows too little spread.
  spread <- sqrt(pmax(rowSums((stack - centre)^2) / (count - 1), 0.1 * pmax(counts, 1)))
  chance <- stats::qt(1e-3 / length(counts), count - 1, lower.tail = FALSE) / sqrt(count)
  distance <- abs(centre - counts) / spread
  far <- which(distance > max(chance, 1))
  fit$problem$position[far[order(distance[far], decreasing = TRUE)]]
}

off_centre_note <- function(fit) {
  cells <- arrayInd(utils::head(fit$off_centre, 6L), dim(fit$data)) - 1L
  shown <- paste0("(", apply(cells, 1L, paste, collapse = ", "), ")", collapse = ", ")
  more <- length(fit$off_centre) - nrow(cells)
  paste0(
    "The bootstraps do not centre on the data in the cells with ", shown, " derived copies",
    if (more) paste0(" and ", more, " more"), ". Only their spread is used, but check that they ",
    "were made from these data in the same way."
  )
}
