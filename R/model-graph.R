# Any model at given values as a demes graph of plain numbers: the form that is written, plotted
# and measured.

# With no `reference_size` the graph stays in the model's own units: scaled ones, or its file's.
model_graph <- function(model, params, reference_size = NULL, generation_time = NULL) {
  scope <- model_scope(model, params)
  if (!is.null(model$template)) {
    graph <- template_graph(model, params, scope)
    # An ancestor that shrinks for ever into the past is cut off below N_ref.
    reference_size <- root_size(graph) * (reference_size %||% eval(own_reference(model), scope))
  } else if (is.null(model$graph)) {
    graph <- builder_graph(model, scope)
  } else {
    graph <- rapply(c(model$graph, list(samples = model$samples)), function(x) {
      if (is_free(x)) as.double(eval(formula_of(x), scope)) else x
    }, "numeric", how = "replace")
    reference_size <- reference_size %||% root_size(graph)
  }
  graph <- note_classes(graph, model, scope)
  if (is.null(reference_size)) graph else rescale_graph(graph, reference_size, generation_time)
}

# Scaled units are those of a root of size 1 whose generations last half a unit of time.
scaled_time_units <- "scaled units"

rescale_graph <- function(graph, reference_size, generation_time) {
  size <- reference_size / root_size(graph)
  units <- graph[c("time_units", "generation_time")]
  if (!is.null(generation_time)) {
    graph[names(units)] <- list("years", generation_time)
  } else if (graph$time_units == scaled_time_units) {
    graph[names(units)] <- list("generations", 1)
  }
  time <- size * graph$generation_time / units$generation_time
  if (size == 1 && time == 1) {
    return(graph)
  }
  factors <- c(
    start_size = size, end_size = size, start_time = time, end_time = time, time = time,
    rate = 1 / size
  )
  rescale <- function(record) {
    for (field in intersect(names(record), names(factors))) {
      record[[field]] <- signif(record[[field]] * factors[[field]], 15L)
    }
    if (!is.null(record$epochs)) record$epochs <- lapply(record$epochs, rescale)
    record
  }
  for (part in c("demes", "migrations", "pulses", "samples")) {
    graph[[part]] <- lapply(graph[[part]], rescale)
  }
  graph
}

builder_graph <- function(model, scope) {
  value <- function(x) as.double(eval(x, scope))
  epochs <- model$draft$epochs
  durations <- c(vapply(epochs, \(epoch) value(epoch$duration), 0), 0)
  durations[abs(durations) <= time_rounding * max(1, sum(durations))] <- 0
  times <- rev(cumsum(rev(durations)))
  graph <- builder_ancestry(model, times, value)
  graph$demes <- lapply(graph$demes, function(deme) {
    deme$epochs <- builder_epochs(deme, epochs, times, value)
    deme[c("name", "description", "start_time", "ancestors", "proportions", "epochs")]
  })
  c(
    list(description = "", time_units = scaled_time_units, generation_time = 0.5), graph,
    list(migrations = builder_migrations(graph$demes, epochs, times, value))
  )
}

# The demes, with an `end` and a `size` at birth but no epochs yet, the pulses and the samples.
builder_ancestry <- function(model, times, value) {
  new_deme <- function(name, start, sources = NULL, proportions = NULL) {
    list(
      name = name, description = "", start_time = start, ancestors = as.list(sources),
      proportions = as.list(proportions), end = 0, size = 1
    )
  }
  root <- model$events[[1L]]$population
  demes <- stats::setNames(list(new_deme(root, Inf)), root)
  pulses <- samples <- list()
  events <- Filter(\(event) !event$kind %in% c("size", "migration"), model$events)
  clock <- separate_instants(events, times[field_of(events, "step", 0L) + 1L], times)
  for (i in seq_along(events)) {
    event <- events[[i]]
    name <- event$population
    shares <- vapply(event$proportions, value, 0)
    sources <- event$sources[shares > 0]
    if (event$kind == "branch") {
      demes[[name]] <- new_deme(name, clock[i], sources, shares[shares > 0])
      demes[[name]]$size <- value(event$size)
    } else if (event$kind == "end") {
      demes[[name]]$end <- clock[i]
    } else if (event$kind == "sample") {
      samples <- c(samples, list(list(name = name, source = event$sources, time = clock[i])))
    } else if (length(sources) > 0L) {
      pulses[[length(pulses) + 1L]] <- list(
        sources = list(sources), dest = name, time = clock[i], proportions = list(shares)
      )
    }
  }
  list(demes = demes, pulses = pulses, samples = samples)
}

# In scaled units: far too short to change a spectrum, and far longer than rounding.
instant <- 1e-9

# Demes cannot say that one event follows another at the same time, except for pulses, then births,
# then ends, and it has no event at time 0. Other sequences are spread over a few instants.
separate_instants <- function(events, when, boundaries) {
  for (time in unique(when)) {
    tied <- which(when == time)
    level <- integer(length(tied))
    born <- copied <- pulsed <- character()
    for (i in seq_along(tied)) {
      event <- events[[tied[i]]]
      waits <- any(c(event$sources, event$population) %in% born) ||
        event$population %in% switch(event$kind,
          pulse = copied,
          end = pulsed
        )
      if (waits) {
        level[i:length(tied)] <- level[i] + 1L
        born <- copied <- pulsed <- character()
      }
      if (event$kind == "pulse") pulsed <- c(pulsed, event$population)
      if (event$kind == "branch") born <- c(born, event$population)
      if (event$kind %in% c("branch", "sample")) copied <- c(copied, event$sources)
    }
    steps <- max(level) - level + (time == 0)
    room <- min(boundaries[boundaries > time], Inf) - time
    when[tied] <- time + steps * min(instant, room / (max(steps) + 1))
  }
  when
}

builder_epochs <- function(deme, epochs, times, value) {
  new_epoch <- function(end, from, to = from, shape = "constant") {
    list(
      end_time = end, start_size = from, end_size = to,
      size_function = if (identical(from, to)) "constant" else shape
    )
  }
  result <- if (deme$start_time == Inf) list(new_epoch(times[1L], 1)) else list()
  curve <- NULL
  for (i in which(diff(times) < 0)) {
    size <- epochs[[i]]$sizes[[deme$name]]
    if (is.null(size)) next
    last <- length(result)
    goes_on <- !is.null(curve) && identical(size$curve, curve)
    curve <- size$curve
    from <- if (goes_on) result[[last]]$start_size else value(size$from)
    epoch <- new_epoch(times[i + 1L], from, value(size$to), size$shape)
    unchanged <- last > 0L && epoch$size_function == "constant" &&
      identical(result[[last]][-1L], epoch[-1L])
    result[[last + !(goes_on || unchanged)]] <- epoch
  }
  if (length(result) == 0L) result <- list(new_epoch(0, deme$size))
  result[[length(result)]]$end_time <- deme$end
  result
}

builder_migrations <- function(demes, epochs, times, value) {
  migrations <- list()
  latest <- integer()
  for (i in which(diff(times) < 0)) {
    for (pair in names(epochs[[i]]$flows)) {
      flow <- epochs[[i]]$flows[[pair]]
      # A graph's rate is m, and a builder's is 2 N m with N = 1.
      rate <- value(flow$rate) / 2
      if (!isTRUE(rate > 0)) next
      end <- max(times[i + 1L], deme_end(demes[[flow$from]]), deme_end(demes[[flow$to]]))
      last <- if (!is.na(latest[pair])) migrations[[latest[pair]]]
      if (identical(last$end_time, times[i]) && last$rate == rate) {
        migrations[[latest[pair]]]$end_time <- end
        next
      }
      latest[pair] <- length(migrations) + 1L
      migrations[[latest[pair]]] <- list(
        source = flow$from, dest = flow$to, start_time = times[i], end_time = end, rate = rate
      )
    }
  }
  migrations
}
