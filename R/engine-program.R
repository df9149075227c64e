# Turns a model's events into the form that the C++ engine reads.

event_kinds <- c(size = 0L, migration = 1L, branch = 2L, pulse = 3L, sample = 4L, end = 5L)
size_shapes <- c(constant = 0L, exponential = 1L, linear = 2L)

# `values` is one call that evaluates every distinct expression of the model, the present (time 0)
# first. Each event becomes integers, all counted from 0: its kind, population and time, then what
# its kind needs, with populations as places in `populations` and expressions as places in `values`.
compile_program <- function(model) {
  events <- model$events
  populations <- unique(unlist(lapply(events, .subset2, "population")))
  stated <- lapply(events, event_values)
  values <- c(list(0), unlist(stated, recursive = FALSE, use.names = FALSE))
  twin <- first_twins(values)
  distinct <- twin == seq_along(twin)
  places <- cumsum(distinct)[twin] - 1L
  before <- cumsum(c(1L, lengths(stated)))
  encoded <- lapply(seq_along(events), function(i) {
    encode_event(events[[i]], populations, places[(before[i] + 1L):before[i + 1L]])
  })
  values <- as.call(c(quote(c), values[distinct]))
  list(populations = populations, events = encoded, values = values)
}

event_values <- function(event) {
  switch(event$kind,
    size = list(event$time, event$until, event$from, event$to),
    migration = list(event$time, event$rate),
    c(list(event$time), event$proportions)
  )
}

# For each expression, the place of the first that is the same.
first_twins <- function(values) {
  number <- vapply(values, is.numeric, TRUE)
  compound <- vapply(values, is.call, TRUE)
  keys <- character(length(values))
  keys[number] <- sprintf("%a", as.double(values[number]))
  keys[!number & !compound] <- paste("name", values[!number & !compound])
  keys[compound] <- vapply(values[compound], rlang::hash, "")
  match(keys, keys)
}

# `places` are those of event_values().
encode_event <- function(event, populations, places) {
  kind <- event_kinds[[event$kind]]
  if (event$kind == "migration") {
    ends <- match(c(event$to, event$from), populations) - 1L
    return(c(kind, ends[1L], places[1L], ends[2L], places[2L]))
  }
  subject <- match(event$population, populations) - 1L
  if (event$kind == "size") {
    return(c(kind, subject, places, size_shapes[[event$shape]]))
  }
  sources <- match(event$sources, populations) - 1L
  c(kind, subject, places[1L], if (length(places) > 1L) rbind(sources, places[-1L]) else sources)
}
