# Turns a resolved demes graph into a model.

demes_model <- function(graph, options) {
  scale <- demes_scale(graph)
  ends <- vapply(graph$demes, deme_end, 0)
  orders <- if (length(options$parameters) > 0L) time_orders(graph)
  parameters <- demes_parameters(options$parameters, graph, orders)
  new_model(
    demes_events(graph), names(ends)[ends == min(ends)], names(graph$demes), parameters,
    demes_constraints(options$constraints, orders, parameters),
    theta = if (!is.null(options$uL)) fold_call("*", 4 * options$uL, scale$reference),
    time_unit = scale$time_unit, graph = graph, refusal = mating_refusal(graph)
  )
}

root_size <- function(graph) graph$demes[[1L]]$epochs[[1L]]$start_size

# How many of the graph's time units make 2 N_ref generations.
graph_time_unit <- function(graph) 2 * as.vector(root_size(graph)) * graph$generation_time

fold_call <- function(operator, a, b) {
  if (is.numeric(a) && is.numeric(b)) .Primitive(operator)(a, b) else call(operator, a, b)
}

# Functions that take a value of the graph to its expression in scaled units.
demes_scale <- function(graph) {
  reference <- formula_of(root_size(graph))
  time_unit <- fold_call("*", 2 * graph$generation_time, reference)
  rate_unit <- fold_call("*", 2, reference)
  list(
    reference = reference, time_unit = time_unit,
    size = function(x) {
      x <- formula_of(x)
      if (identical(x, reference)) 1 else fold_call("/", x, reference)
    },
    time = function(x) {
      if (identical(x, 0) || identical(x, Inf)) x else fold_call("/", formula_of(x), time_unit)
    },
    rate = function(x) fold_call("*", formula_of(x), rate_unit)
  )
}

# Events follow the file's own times, so that two which scaling, rounding or a search makes equal
# keep the file's order. Where the file has a tie the order is pulses, births, sizes, migration,
# samples, ends.
demes_events <- function(graph, samples = NULL) {
  scale <- demes_scale(graph)
  demes <- graph$demes
  births <- lapply(Filter(\(deme) deme$start_time < Inf, demes), function(deme) {
    ancestry_event("branch", deme$name, deme$start_time, deme$ancestors, deme)
  })
  pulses <- vector("list", length(graph$pulses))
  for (i in seq_along(pulses)) {
    pulse <- graph$pulses[[i]]
    event <- ancestry_event("pulse", pulse$dest, pulse$time, pulse$sources, pulse)
    # A deme can receive a pulse at its birth.
    newborn <- pulse$time == demes[[pulse$dest]]$start_time && !is.null(births[[pulse$dest]])
    pulses[[i]] <- c(if (newborn) births[pulse$dest], list(event))
    if (newborn) births[[pulse$dest]] <- NULL
  }
  samples <- lapply(samples, function(x) {
    list(kind = "sample", population = x$name, sources = x$source, time = as.double(x$time))
  })
  ends <- lapply(Filter(\(deme) !identical(deme_end(deme), 0), demes), function(deme) {
    list(kind = "end", population = deme$name, time = deme_end(deme))
  })
  sizes <- join_lists(lapply(demes, size_events, scale))
  events <- c(join_lists(pulses), births, sizes, migration_events(graph, scale), samples, ends)
  lapply(unname(events)[order(-field_of(events, "time"))], function(event) {
    event$time <- scale$time(event$time)
    event
  })
}

ancestry_event <- function(kind, population, time, sources, record) {
  list(
    kind = kind, population = population, time = time, sources = unlist(sources),
    proportions = lapply(record$proportions, formula_of)
  )
}

size_events <- function(deme, scale) {
  Map(function(epoch, start) {
    sizes <- size_event(
      deme$name, scale$size(epoch$start_size), scale$size(epoch$end_size), epoch$size_function
    )
    c(sizes, list(time = start, until = scale$time(epoch$end_time)))
  }, deme$epochs, epoch_starts(deme))
}

migration_events <- function(graph, scale) {
  migrations <- graph$migrations
  following <- following_migrations(migrations)
  ends <- lapply(graph$demes, deme_end)
  source_ends <- ends[field_of(migrations, "source", "")]
  dest_ends <- ends[field_of(migrations, "dest", "")]
  event <- function(migration, time, rate) {
    list(kind = "migration", from = migration$source, to = migration$dest, time = time, rate = rate)
  }
  stops <- starts <- vector("list", length(migrations))
  for (i in seq_along(migrations)) {
    migration <- migrations[[i]]
    end <- migration$end_time
    next_start <- if (!is.na(following[i])) migrations[[following[i]]]$start_time
    rate <- scale$rate(migration$rate) |>
      if_ordered(migration$start_time, end) |>
      if_ordered(end, next_start)
    starts[[i]] <- event(migration, migration$start_time, rate)
    to_the_last <- identical(end, extreme_time("max", source_ends[[i]], dest_ends[[i]]))
    if (!to_the_last && !identical(end, next_start)) stops[[i]] <- event(migration, end, 0)
  }
  c(stops[lengths(stops) > 0L], starts)
}

# Starts and stops that changed places would still be a history, but not the file's.
if_ordered <- function(rate, older, younger) {
  settled <- is.null(younger) || identical(younger, 0) || identical(older, Inf) ||
    identical(older, younger) || !(is_free(older) || is_free(younger))
  if (settled) {
    return(rate)
  }
  least <- fold_call("*", formula_of(younger), 1 - time_rounding)
  call("if", call(">=", formula_of(older), least), rate, NaN)
}

mating_refusal <- function(graph) {
  for (deme in graph$demes) {
    for (field in c("selfing_rate", "cloning_rate")) {
      if (any(field_of(deme$epochs, field) > 0)) {
        return(list(deme = deme$name, field = field))
      }
    }
  }
}

# Called when a spectrum is asked for. moments names an ancient sample of A, taken at time 12.5,
# "A_sampled_12_5"; such names among `populations` become samples.
ready_demes_model <- function(model, populations, call) {
  refusal <- .subset2(model, "refusal")
  if (!is.null(refusal)) {
    abort(c(
      "Deme {.val {refusal$deme}} has a {.field {refusal$field}}, but spectra need random mating.",
      i = "Remove it and give effective sizes. With one gene copy from each individual, selfing at
           rate s makes a size N act as N (1 - s / 2)."
    ), "model", call)
  }
  for (name in populations[grepl("_sampled_", populations, fixed = TRUE)]) {
    parts <- regmatches(name, regexec("^(.+)_sampled_([0-9]+(_[0-9]+)?)$", name))[[1L]]
    if (!name %in% model$all_populations && parts[2L] %in% names(model$graph$demes)) {
      model <- sample_deme(model, parts[2L], name, as.numeric(chartr("_", ".", parts[3L])), call)
    }
  }
  model
}

sample_deme <- function(model, population, name, time, call) {
  population <- unname(check_string(population, call = call))
  check_living(population, names(model$graph$demes), call)
  check_unused_name(name, model$all_populations, call)
  deme <- model$graph$demes[[population]]
  check_number(time, min = as.vector(deme_end(deme)), max = deme$start_time, call = call)
  model$samples <- c(model$samples, list(list(name = name, source = population, time = time)))
  model$events <- demes_events(model$graph, model$samples)
  model$populations <- c(model$populations, name)
  model$all_populations <- c(model$all_populations, name)
  model
}
