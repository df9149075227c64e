# What calling and filtering did to a spectrum, as steps of its term.

# The spectrum as it will be fitted. `inbreeding` is NULL, a flag, or a number or NA for each axis.
notice_flaws <- function(data, inbreeding, call) {
  least <- filtered_count(data)
  if (least > 1L) {
    data <- mask_sfs(data, min_count = least)
    data$least_count <- least
    cli::cli_inform("{calls_notes(data)}", class = "demefit_message_filter")
  }
  data
}

# The `sizes` of the ideal spectrum from which the `steps` make one like `data`, unfolded, and the
# table of any `parameters` that they estimate.
calls_model <- function(data, inbreeding, call) {
  list(sizes = dim(data$counts) - 1L, steps = list(), parameters = NULL)
}

# The least count of an allele that has any sites, if the rarer ones can only have been filtered
# out, and otherwise 1. Every history gives nearly as many sites at one count as at the next.
filtered_count <- function(data) {
  position <- fitted_cells(data)
  totals <- cpp_derived_totals(dim(data$counts))[position]
  counts <- data$counts[position]
  least <- min(totals[counts > 0], Inf)
  rare <- least > min(totals, Inf) && least <= sum(dim(data$counts) - 1L) / 2
  if (rare && sum(counts[totals == least]) >= 10) least else 1L
}

# Sentences on what a fit to `data` allows for, named as in trust_notes().
calls_notes <- function(data) {
  if (!is.null(data$least_count)) {
    c("!" = paste0(
      "The rare cells, with fewer than ", data$least_count, " copies of an allele, are empty, as ",
      "after a filter on allele counts or frequency. They were masked, and left out of the fit."
    ))
  }
}
