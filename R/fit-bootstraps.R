# The bootstrap replicates that a user gives to a fit.

# A matrix with a column for each replicate. update() passes one that is already made.
stack_bootstraps <- function(bootstraps, data, call) {
  if (inherits(bootstraps, "demefit_stack")) {
    return(unclass(bootstraps))
  }
  if (is_set(data)) {
    return(stack_set_bootstraps(bootstraps, data, call))
  }
  spectra <- is.list(bootstraps) && all(vapply(bootstraps, inherits, TRUE, "demefit_sfs"))
  if (!spectra || length(bootstraps) < 2L) {
    abort_argument(bootstraps, "a list of at least two spectra", "bootstraps", call)
  }
  position <- fitted_cells(data)
  stack <- vapply(seq_along(bootstraps), function(i) {
    replicate <- check_sfs(bootstraps[[i]], "bootstraps", call)
    replicate <- align_spectrum(replicate, unclass(data), paste("bootstrap", i), call)
    if (any(replicate$mask[position])) {
      abort(c(
        "Bootstrap {i} masks cells that the data do not.", i = "Mask the data too: {.fn mask_sfs}."
      ), "bootstraps", call)
    }
    as.vector(replicate$counts)
  }, numeric(length(data$counts)))
  sites <- c(sum(data$counts[position]), sum(rowMeans(stack)[position]))
  if (min(sites) < 0.7 * max(sites) && abs(diff(sites)) > 3 * sqrt(max(sites))) {
    abort(c(
      "The data have {format_count(round(sites[1]))} sites, but the {.arg bootstraps} have
       {format_count(round(sites[2]))} on average. Each must stand for the whole data.",
      i = "If they are the spectra of parts of the genome, give them to {.fn as_sfs} as
           {.arg blocks}."
    ), "bootstraps", call)
  }
  stack
}

stack_set_bootstraps <- function(bootstraps, data, call) {
  if (!is.list(bootstraps) || !all(vapply(bootstraps, is_spectrum_list, NA))) {
    expected <- "a list of replicates, each a list of spectra like the data"
    abort_argument(bootstraps, expected, "bootstraps", call)
  }
  do.call(rbind, lapply(unname(spectra_of(data)), function(spectrum) {
    alike <- \(x) setequal(x$populations, spectrum$populations)
    own <- lapply(bootstraps, \(replicate) Find(alike, replicate))
    if (any(lengths(own) == 0L)) {
      abort(
        "Bootstrap {which.min(lengths(own))} has no spectrum of {.val {spectrum$populations}}.",
        "bootstraps", call
      )
    }
    stack_bootstraps(own, spectrum, call)
  }))
}

# The positions of cells where the bootstraps' mean is too far from the data for chance.
off_centre_cells <- function(data, bootstraps) {
  position <- fitted_cells(data)
  counts <- data$counts[position]
  stack <- bootstraps[position, , drop = FALSE]
  count <- ncol(stack)
  centre <- rowMeans(stack)
  # A cell that few replicates reach shows too little spread.
  spread <- sqrt(pmax(rowSums((stack - centre)^2) / (count - 1), 0.1 * pmax(counts, 1)))
  chance <- stats::qt(1e-3 / length(counts), count - 1, lower.tail = FALSE) / sqrt(count)
  distance <- abs(centre - counts) / spread
  far <- which(distance > max(chance, 1))
  position[far[order(distance[far], decreasing = TRUE)]]
}

# NULL, or a sentence on the first of a fit's spectra that has such cells.
off_centre_note <- function(fit) {
  for (part in if (!is.null(fit[["bootstraps"]])) fit_parts(fit)) {
    far <- off_centre_cells(part$data, part$bootstraps)
    if (!length(far)) next
    cells <- arrayInd(utils::head(far, 6L), dim(part$data)) - 1L
    shown <- paste0("(", apply(cells, 1L, paste, collapse = ", "), ")", collapse = ", ")
    more <- length(far) - nrow(cells)
    return(paste0(
      "The bootstraps do not centre on the data in the cells with ", shown, " derived copies",
      if (is_set(fit$data)) paste(" in", and_list(part$data$populations)),
      if (more) paste0(" and ", more, " more"), ". Only their spread is used, but check that they ",
      "were made from these data in the same way."
    ))
  }
}
