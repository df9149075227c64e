# Bringing fits to the same data, so that their likelihoods can be compared.

# The open `fits` on the same samples, each with the first bootstraps or blocks that any has.
comparable_fits <- function(fits, call) {
  fits <- on_common_samples(fits, call)
  cells <- lapply(fits, \(fit) lapply(data_terms(fit$objective), `[`, c("observed", "entries")))
  if (!all(vapply(cells, \(x) isTRUE(all.equal(x, cells[[1L]], tolerance = 1e-12)), TRUE))) {
    abort(c(
      "The fits are to different data, so their likelihoods cannot be compared.",
      i = "Counts, masks and folding must all agree."
    ), "data", call)
  }
  lender <- Find(\(fit) is_linked(fit$objective), fits) %||% fits[[1L]]
  lapply(fits, function(fit) {
    for (i in seq_along(data_terms(fit$objective))) {
      fit$objective$terms[[i]]["replicates"] <- lender$objective$terms[[i]]["replicates"]
    }
    fit
  })
}

# Fits that chose larger samples of the same data are made again on the smallest.
on_common_samples <- function(fits, call) {
  origins <- lapply(fits, \(fit) fit$origin$hash)
  if (any(lengths(origins) == 0L) || length(unique(origins)) > 1L) {
    return(fits)
  }
  copies <- lapply(fits, \(fit) data_copies(fit$data))
  lender <- fits[[which.min(vapply(copies, sum, 0))]]
  differ <- !vapply(copies, identical, NA, data_copies(lender$data))
  if (any(differ)) {
    cli::cli_inform(
      "Fits can be compared only on the same data, so {sum(differ)} {?is/are} made again on
       {describe_samples(lender$data)}.",
      class = "demefit_message_sizes"
    )
  }
  replace(fits, differ, lapply(fits[differ], refit_like, lender, call))
}

# The open `fit`, made again on the data of the `lender`. It keeps its own units.
refit_like <- function(fit, lender, call) {
  copies <- data_copies(lender$data)
  reducible <- !is.null(fit[["bootstraps"]]) && all(copies <= data_copies(fit$data))
  bootstraps <- lender[["bootstraps"]] %||% if (reducible) project_fit(fit, copies)$bootstraps
  fit["bootstraps"] <- list(bootstraps)
  share <- lender$origin$kept / fit$origin$kept
  data <- with_mean_length(lender$data, share * data_length(fit$data))
  fit$data <- with_populations(data, data_populations(fit$data))
  fit$arguments["sample_sizes"] <- lender$arguments["sample_sizes"]
  if ("theta" %in% names(fit$arguments$fixed)) fit$arguments$fixed[["theta"]] <- share * fit$theta
  fit$origin$kept <- lender$origin$kept
  fit$objective <- fit_objective(fit, call)
  free <- fit$objective$free
  fit$objective$values[free] <- fit$values[free]
  open_fit(close_spectrum_fit(solve_history(fit, fit$arguments[["starts"]], call)))
}

# The `data` with a mean sequence length of `sites`, unless that is empty.
with_mean_length <- function(data, sites) {
  lengths <- if (is_set(data)) relative_lengths(spectra_of(data)) else 1
  if (!length(sites) || is.null(lengths)) {
    return(data)
  }
  map_spectra(data, \(x, own) `[[<-`(x, "sequence_length", own), sites * lengths / mean(lengths))
}
