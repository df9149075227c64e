# The flaws of the calls behind a set of spectra.

# notice_flaws() for a set, as its `data` and the `inbreeding` to fit it with. The spectra come from
# the same calls, so a filter or inbreeding that shows in one of them is allowed for in all.
notice_set_flaws <- function(data, inbreeding, call) {
  each <- function(step) {
    own <- \(x) step(x, own_inbreeding(inbreeding, x), call)
    suppressMessages(map_spectra(data, own), "demefit_message_filter")
  }
  noticed <- function(field) {
    unlist(lapply(spectra_of(data), \(x) if (isTRUE(x$calls$noticed)) x$calls[[field]]))
  }
  # Spectra that were made from allele counts have been checked already.
  least <- if (all(lengths(lapply(data, `[[`, "records")) == 0L)) private_edge(data) else 1
  data <- each(\(x, ...) notice_flaws(with_rare_masked(x, least), ...))
  least <- max(noticed("least_count"), least)
  if (least > 1) {
    # What a wider mask leaves may show inbreeding.
    data <- each(function(x, ...) {
      masked <- with_rare_masked(x, least)
      if (identical(masked, x)) x else notice_flaws(masked, ...)
    })
    cli::cli_inform("{set_calls_notes(data)[1]}", class = "demefit_message_filter")
  }
  if (is.null(inbreeding) && anyNA(noticed("allowed"))) {
    inbreeding <- TRUE
    data <- each(as_given)
  }
  list(data = data, inbreeding = inbreeding)
}

# `x` without the cells below `least` copies, unless it has a rule of its own or lacks them already.
with_rare_masked <- function(x, least) {
  if (is_screened(x$calls) || least <= (x$calls$least_count %||% 1)) {
    return(x)
  }
  x$calls <- replace(x$calls %||% blank_calls(x), "least_count", least)
  mask_sfs(x, min_count = least)
}

# The least count of an allele at which a set's cells are whole. A filter on all the samples leaves
# a pair those rare alleles that other populations share, and so hides among its totals. It shows
# among the alleles that one population has and the other lacks, whose logarithm is otherwise
# convex in the count, or nearly so. A needless mask costs information, but makes no bias.
private_edge <- function(data) {
  spectra <- Filter(\(x) length(dim(x)) > 1L, spectra_of(data))
  most <- min(unlist(lapply(spectra, dim)), 50L) - 2L
  if (!length(spectra) || most < 4L) {
    return(1)
  }
  sites <- Reduce(`+`, lapply(spectra, function(x) {
    strides <- cumprod(c(1, utils::head(dim(x), -1L)))
    rowSums(matrix(as.array(x)[c(1 + seq_len(most) %o% strides)], most))
  }))
  # Inbreeding makes a zigzag, in which each peak is offset by a trough.
  bend <- c(NA, -diff(log(sites + 0.5), differences = 2L), NA)
  kink <- bend + 2 * pmin(c(bend[-1L], NA) + 0.15, 0)
  # A site is counted once for each other population.
  chance <- 3 * sqrt((length(data_populations(data)) - 1) * 6 / (sites + 0.5))
  edge <- max(which(kink > 0.1 + chance), 1)
  # After projection the edge is a slope, which goes on past its last clear bend.
  edge + isTRUE(bend[edge + 1L] > 0.05)
}

# calls_notes() of all the spectra at once.
set_calls_notes <- function(data) {
  spectra <- Filter(\(x) !is.null(x$calls), spectra_of(data))
  if (!is_set(data) || !length(spectra)) {
    return(if (length(spectra)) calls_notes(data))
  }
  labels <- unlist(lapply(spectra, `[[`, "populations"), use.names = FALSE)
  records <- lapply(unname(spectra), `[[`, "calls")
  calls <- records[[which.max(field_of(records, "least_count"))]]
  for (field in intersect(population_fields, names(calls))) {
    calls[[field]] <- do.call(c, lapply(records, `[[`, field))[!duplicated(labels)]
  }
  calls_notes(list(calls = calls, populations = unique(labels)))
}
