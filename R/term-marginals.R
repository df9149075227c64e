# A set of marginal spectra as one term.
#
# Its log-likelihood is the mean of theirs, so no site counts more than once. Whatever the spectra
# share, the variance of a mean of scores is at most the mean of their variances. So without blocks
# the inverse information errs on the safe side.

# As spectrum_observation(), from the `parts` that it gives for each spectrum of `data`.
set_observation <- function(data, parts) {
  spectra <- spectra_of(data)
  position <- lapply(parts, `[[`, "position")
  part <- rep(seq_along(parts), lengths(position))
  steps <- lapply(parts, `[[`, "steps")
  sizes <- lapply(parts, `[[`, "sizes")
  tables <- Filter(length, lapply(parts, `[[`, "parameters"))
  parameters <- if (length(tables)) stack_records(tables, names(spectrum_parameters))
  each <- list(
    steps = steps, rows = consecutive(vapply(sizes, \(n) prod(n + 1), 0)),
    inputs = unique(unlist(lapply(join_lists(steps), `[[`, "inputs")))
  )
  lengths <- relative_lengths(spectra)
  scale <- if (is.null(lengths)) {
    sites <- unname(mapply(\(x, own) sum(x$counts[own]), spectra, position))
    `class<-`(list(part = part, shares = sites / sum(sites) / length(parts)), "demefit_shapes")
  } else {
    factor_step(lengths[part] / sum(lengths))
  }
  list(
    sizes = data_copies(data, sizes), steps = list(`class<-`(each, "demefit_each"), scale),
    parameters = parameters[!duplicated(parameters$name), ], position = position
  )
}

# Runs of whole numbers from 1, with these lengths.
consecutive <- function(lengths) {
  Map(\(end, length) end - length + seq_len(length), unname(cumsum(lengths)), lengths)
}

# Numbers in proportion to the spectra's sequence lengths, or NULL. Spectra that hold their
# monomorphic sites give them by their totals.
relative_lengths <- function(spectra) {
  for (field in c("sequence_length", "exposure")) {
    lengths <- unlist(lapply(spectra, .subset2, field), use.names = FALSE)
    if (length(lengths) == length(spectra)) {
      return(lengths)
    }
  }
  totals <- vapply(spectra, surveyed_total, 0, USE.NAMES = FALSE)
  if (!anyNA(totals)) totals
}

#' @export
observe.demefit_each <- function(step, values, points) {
  do.call(rbind, unname(Map(function(steps, rows) {
    own <- values[rows, , drop = FALSE]
    for (step in steps) own <- observe(step, own, points)
    own
  }, .subset2(step, "steps"), .subset2(step, "rows"))))
}

# Spectra that were projected one at a time have lost unequal shares of their sites. Where nothing
# says how unequal, each takes its observed share of the total, and so only its shape counts.
#' @export
observe.demefit_shapes <- function(step, values, points) {
  totals <- rowsum(values, step$part)
  values * unname(tcrossprod(step$shares, colSums(totals)) / totals)[step$part, , drop = FALSE]
}

# The arguments of new_term() that hold the data of a set, from the `parts` for its spectra.
set_observations <- function(data, parts) {
  lengths <- relative_lengths(spectra_of(data))
  weight <- 1 / length(parts)
  counts <- lapply(parts, \(part) part$family$count)
  before <- cumsum(c(0L, vapply(counts, max, 0L)))[seq_along(parts)]
  replicates <- lapply(parts, `[[`, "replicates")
  list(
    observed = weight * unlist(lapply(parts, `[[`, "observed"), use.names = FALSE),
    family = poisson_family(unlist(Map(`+`, counts, before), use.names = FALSE), weight),
    replicates = if (!is.null(replicates[[1L]])) stack_replicates(replicates, weight),
    entries = list(unname(lapply(parts, `[[`, "entries")), lengths / sum(lengths)),
    caveat = if (is.null(replicates[[1L]])) {
      paste(
        "Without blocks, errors take the spectra to share all of their information. For unlinked",
        "sites they are therefore too large."
      )
    }
  )
}

# The blocks keep the first spectrum's places, with the typical reach of linkage.
stack_replicates <- function(replicates, weight) {
  stack <- weight * do.call(rbind, lapply(replicates, \(x) x$stack[x$rows, , drop = FALSE]))
  places <- Filter(length, lapply(replicates, \(x) block_places(x$stack)))
  if (length(places)) {
    attr(stack, "places") <- replace(places[[1L]], "reach", mean(field_of(places, "reach")))
  }
  new_replicates(stack, blocks = replicates[[1L]]$blocks)
}

# For each spectrum of a fit, its `data`, and any `bootstraps` and fitted `means`. Those of any
# two-locus statistics come last, and are left out.
fit_parts <- function(fit) {
  fit <- unclass(fit)
  if (!is_set(fit$data)) {
    if (!is.null(fit[["ld"]])) fit$means <- fit[["means"]][seq_along(fitted_cells(fit$data))]
    return(list(list(data = fit$data, bootstraps = fit[["bootstraps"]], means = fit[["means"]])))
  }
  spectra <- spectra_of(fit$data)
  Map(
    function(data, cells, fitted) {
      list(
        data = data, bootstraps = fit[["bootstraps"]][cells, , drop = FALSE],
        means = fit[["means"]][fitted] * length(spectra)
      )
    }, spectra, consecutive(vapply(spectra, \(x) length(x$counts), 0L)),
    consecutive(lengths(lapply(spectra, fitted_cells)))
  )
}
