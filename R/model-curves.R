# Sizes through time in a graph from model_graph().

# A deme's size at each of `times`; NA where it does not exist. An epoch includes its end.
size_at <- function(deme, times) {
  epochs <- deme$epochs
  ends <- cummin(field_of(epochs, "end_time"))
  i <- length(ends) + 1L - findInterval(times, rev(ends))
  i[times > deme$start_time] <- NA
  start <- c(deme$start_time, ends)[i]
  progress <- ifelse(start == Inf, 0, (start - times) / (start - ends[i]))
  from <- field_of(epochs, "start_size")[i]
  to <- field_of(epochs, "end_size")[i]
  straight <- field_of(epochs, "size_function", "")[i] == "linear"
  as.double(ifelse(straight, from + (to - from) * progress, from * (to / from)^progress))
}

# The size of each of the demes `names` at the matching one of `times`.
sizes_at <- function(graph, names, times) {
  sizes <- numeric(length(names))
  places <- match(names, names(graph$demes))
  for (rows in split(seq_along(names), places)) {
    sizes[rows] <- size_at(graph$demes[[places[rows[1L]]]], times[rows])
  }
  sizes
}

# The times at which anything happens, youngest first.
graph_times <- function(graph) {
  times <- c(
    unlist(lapply(graph$demes, \(deme) c(deme$start_time, field_of(deme$epochs, "end_time")))),
    field_of(graph$migrations, "start_time"), field_of(graph$migrations, "end_time"),
    field_of(c(graph$pulses, graph$samples), "time")
  )
  sort(unique(times[is.finite(times)]))
}

# The size of each population at each of `times`, NA where it does not exist.
graph_curves <- function(graph, times) {
  names <- names(graph$demes)
  list2DF(list(
    population = factor(rep(names, each = length(times)), names),
    time = rep(times, length(names)),
    size = unlist(lapply(graph$demes, size_at, times), use.names = FALSE)
  ))
}
