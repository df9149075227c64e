# Turns a model's events into the form that the C++ engine reads.

event_kinds <- c("size", "migration", "branch", "pulse", "sample", "end")
size_shapes <- c("constant", "exponential", "linear")

# `values` is one call that evaluates every distinct expression of the model, the present (time 0)
# first. Each event becomes integers, all counted from 0: its kind, population and time, then what
# its kind needs, with populations as places in `populations` and expressions as places in `values`.
compile_program <- function(model) {
  events <- model$events
  populations <- unique(unlist(lapply(events, function(event) event[["population"]])))
  places <- new.env(parent = emptyenv())
  values <- list()
  value <- function(expression) {
    if (is.numeric(expression)) expression <- as.double(expression)
    key <- rlang::hash(expression)
    if (is.null(places[[key]])) {
      places[[key]] <- length(values)
      values[[length(values) + 1L]] <<- expression
    }
    places[[key]]
  }
  value(0)
  population <- function(name) match(name, populations) - 1L
  encoded <- lapply(events, encode_event, population, value)
  list(populations = populations, events = encoded, values = as.call(c(quote(c), values)))
}

encode_event <- function(event, population, value) {
  subject <- if (event$kind == "migration") event$to else event$population
  details <- switch(event$kind,
    size = c(
      value(event$until), value(event$from), value(event$to), match(event$shape, size_shapes) - 1L
    ),
    migration = c(population(event$from), value(event$rate)),
    branch = ,
    pulse = rbind(population(event$sources), vapply(event$proportions, value, integer(1L))),
    sample = population(event$sources),
    end = NULL
  )
  c(match(event$kind, event_kinds) - 1L, population(subject), value(event$time), details)
}
