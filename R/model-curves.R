# Sizes through time, in a model or in a graph from model_graph().

# The sizes of `populations`, relative to N_ref, at scaled `times` before the present. `times` and
# the result have a row for each population and a column for each of `points`. A size is NA where
# the population does not exist or the point is no valid history. An epoch includes its recent end.
model_sizes <- function(model, points, populations, times) {
  model <- open_model(model)
  check_points(model, points)
  cpp_model_sizes(model, points, match(populations, model$all_populations), times)
}

# A row for each of a list of the model's `expressions`, and a column for each of `points`.
model_values <- function(model, expressions, points) {
  check_points(model, points)
  cpp_model_values(model$definitions, as.list(expressions), points)
}

# `points` has a named row for each parameter, and perhaps others. Without its row, a parameter
# such as `T` would take its value from base R.
check_points <- function(model, points) {
  stopifnot(.subset2(model$parameters, "name") %in% dimnames(points)[[1L]])
}

# A deme's size at each of `times`; NA where it does not exist. An epoch includes its end.
size_at <- function(deme, times) {
  epochs <- deme$epochs
  ends <- cummin(field_of(epochs, "end_time"))
  i <- length(ends) + 1L - findInterval(times, rev(ends))
  alive <- which(times <= deme$start_time & i <= length(ends))
  i <- i[alive]
  start <- c(deme$start_time, ends)[i]
  back <- ifelse(start == Inf | start == ends[i], 0, (times[alive] - ends[i]) / (start - ends[i]))
  sizes <- cpp_size_curve(
    field_of(epochs, "start_size")[i], field_of(epochs, "end_size")[i],
    field_of(epochs, "size_function", "")[i], back
  )
  replace(rep(NA_real_, length(times)), alive, sizes)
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

# The model's size events, oldest first. Those of a template are the ones that it has at `params`:
# their times are formulas, but their sizes are numbers.
model_size_epochs <- function(model, params) {
  if (is.null(model$template)) {
    return(Filter(\(event) event$kind == "size", model$events))
  }
  formulas <- unique(Filter(is.language, lapply(model$events, `[[`, "time")))
  dates <- model_values(model, formulas, cbind(params))
  formula <- function(time) c(formulas[abs(dates / time - 1) < 1e-6], time)[[1L]]
  events <- .mapply(list, cpp_forward_events(model, params, 0), NULL)
  lasting <- Filter(\(event) event$kind == "size" && event$time > event$until * (1 + 1e-6), events)
  lapply(lasting, function(event) {
    list(
      population = model$all_populations[event$population], from = event$from, to = event$to,
      time = formula(event$time), until = formula(event$until)
    )
  })
}
