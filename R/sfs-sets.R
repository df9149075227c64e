# What a fit asks of its data, be they one spectrum or a set of marginal ones.

is_set <- function(data) inherits(data, "demefit_marginals")

spectra_of <- function(data) if (is_set(data)) c(unclass(data)) else list(data)

# `fun` of each spectrum, and of its element of any list `each`.
map_spectra <- function(data, fun, each = NULL) {
  if (!is_set(data)) {
    return(if (length(each)) fun(data, each[[1L]]) else fun(data))
  }
  spectra <- if (length(each)) Map(fun, spectra_of(data), each) else lapply(spectra_of(data), fun)
  new_marginals(spectra, attr(data, "populations"))
}

data_populations <- function(data) {
  if (is_set(data)) attr(data, "populations") else .subset2(data, "populations")
}

data_labels <- function(data) data_populations(data) %||% population_labels(data)

data_folded <- function(data) all(vapply(spectra_of(data), .subset2, NA, "folded"))

# The mean sequence length, to which theta refers, or NULL.
data_length <- function(data) {
  lengths <- lapply(spectra_of(data), .subset2, "sequence_length")
  if (all(lengths(lengths) > 0L)) mean(unlist(lengths))
}

# A matrix of gene copies, with a row for each population and a column for each spectrum.
data_copies <- function(data, sizes = lapply(spectra_of(data), \(x) dim(x$counts) - 1L)) {
  if (!is_set(data)) {
    return(cbind(sizes[[1L]]))
  }
  populations <- attr(data, "populations")
  copies <- matrix(0L, length(populations), length(data))
  for (i in seq_along(data)) copies[match(data[[i]]$populations, populations), i] <- sizes[[i]]
  copies
}

most_copies <- function(data) {
  if (is_set(data)) {
    return(apply(data_copies(data), 1L, max))
  }
  .subset2(data, "copies") %||% (dim(.subset2(data, "counts")) - 1L)
}

# The data under other names.
with_populations <- function(data, populations) {
  if (!is_set(data)) {
    return(`class<-`(replace(unclass(data), "populations", list(populations)), class(data)))
  }
  before <- attr(data, "populations")
  rename <- \(x) with_populations(x, populations[match(x$populations, before)])
  new_marginals(lapply(spectra_of(data), rename), populations)
}

# Such as "A (4 copies) and B (2 to 6 copies)".
describe_samples <- function(data) {
  labels <- data_labels(data)
  copies <- apply(data_copies(data), 1L, \(x) paste(unique(range(x[x > 0L])), collapse = " to "))
  copies <- paste(copies, ifelse(copies == "1", "copy", "copies"))
  if (length(labels) > 3L && all(copies == copies[1L])) {
    return(paste0(and_list(labels), " (", copies[1L], " each)"))
  }
  and_list(paste0(labels, " (", copies, ")"))
}
