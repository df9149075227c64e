# A template at given values as a demes graph, in scaled units.

# A bottleneck lasts for one generation, as in fastsimcoal2. A deme that lineages leave and later
# enter again is a deme for each life: "deme1" is the latest, and "deme1_2" the one before.
template_graph <- function(model, params, scope) {
  columns <- cpp_forward_events(model, params, 1 / eval(ancestral_size, scope))
  columns[c("population", "source")] <- lapply(columns[c("population", "source")], function(i) {
    model$all_populations[i]
  })
  events <- name_lives(.mapply(list, columns, NULL))
  graph <- template_ancestry(events)
  sizes <- Filter(\(event) event$kind == "size", events)
  sizes <- split(sizes, field_of(sizes, "population", ""))
  graph$demes <- lapply(graph$demes, function(deme) {
    c(deme[names(deme) != "end"], list(epochs = template_epochs(sizes[[deme$name]], deme$end)))
  })
  flows <- Filter(\(event) event$kind == "migration", events)
  flows <- split(flows, vapply(flows, \(flow) paste(flow$source, flow$population), ""))
  c(list(description = "", time_units = scaled_time_units, generation_time = 0.5), graph, list(
    migrations = as.list(join_lists(lapply(flows, template_migrations, graph$demes))),
    samples = template_samples(model, graph$demes, scope)
  ))
}

is_birth <- function(event) event$kind == "branch" || (event$kind == "size" && event$time == Inf)

# Migration starts ahead of the births at its time, so it keeps the names of the template.
name_lives <- function(events) {
  left <- table(field_of(Filter(is_birth, events), "population", ""))
  current <- character()
  lapply(events, function(event) {
    name <- event$population
    if (is_birth(event)) {
      current[name] <<- if (left[[name]] > 1L) paste0(name, "_", left[[name]]) else name
      left[[name]] <<- left[[name]] - 1L
    }
    if (event$kind == "migration") {
      return(event)
    }
    event$population <- current[[name]]
    c(event, list(sources = if (!is.na(event$source)) current[[event$source]]))
  })
}

template_ancestry <- function(events) {
  boundaries <- field_of(events, "time")
  events <- Filter(function(event) {
    is_birth(event) || event$kind == "pulse" || (event$kind == "end" && event$time > 0)
  }, events)
  clock <- field_of(events, "time")
  dated <- is.finite(clock)
  clock[dated] <- separate_instants(events[dated], clock[dated], boundaries)
  demes <- pulses <- list()
  for (i in seq_along(events)) {
    event <- events[[i]]
    sources <- as.list(event$sources)
    if (is_birth(event)) {
      demes[[event$population]] <- list(
        name = event$population, description = "", start_time = clock[i], ancestors = sources,
        proportions = rep(list(1), length(sources)), end = 0
      )
    } else if (event$kind == "end") {
      demes[[event$population]]$end <- clock[i]
    } else if (event$share > 0) {
      pulses[[length(pulses) + 1L]] <- list(
        sources = sources, dest = event$population, time = clock[i], proportions = list(event$share)
      )
    }
  }
  list(demes = demes, pulses = pulses)
}

# Events that change nothing leave pieces of one curve, which are joined again.
template_epochs <- function(sizes, end) {
  slope <- function(size) log(size$from / size$to) / (size$time - size$until)
  near <- function(a, b) abs(a - b) <= 1e-9 * abs(a)
  pieces <- list()
  for (size in sizes %||% list(list(from = 1, to = 1, time = Inf, until = end))) {
    last <- if (length(pieces) > 0L) pieces[[length(pieces)]]
    goes_on <- !is.null(last) && near(last$to, size$from) && near(slope(last), slope(size))
    if (goes_on) size[c("from", "time")] <- last[c("from", "time")]
    if (goes_on && slope(last) == 0) size$to <- size$from
    pieces[[length(pieces) + !goes_on]] <- size
  }
  pieces[[length(pieces)]]$until <- end
  lapply(pieces, function(piece) {
    list(
      end_time = piece$until, start_size = piece$from, end_size = piece$to,
      size_function = if (piece$from == piece$to) "constant" else "exponential"
    )
  })
}

# The life of a template's deme that is under way just after `time`, or else ends then.
life_at <- function(demes, name, time) {
  lives <- demes[names(demes) == name | startsWith(names(demes), paste0(name, "_"))]
  Find(\(deme) deme$start_time >= time, lives, right = TRUE)
}

# `flows` are the changes of rate for one pair.
template_migrations <- function(flows, demes) {
  rates <- field_of(flows, "share")
  flows <- flows[c(TRUE, diff(rates) != 0)]
  migrations <- Map(function(flow, end) {
    if (flow$share == 0) {
      return(NULL)
    }
    source <- life_at(demes, flow$source, flow$time)
    dest <- life_at(demes, flow$population, flow$time)
    list(
      source = source$name, dest = dest$name, start_time = flow$time,
      end_time = max(end, deme_end(source), deme_end(dest)), rate = flow$share / 2
    )
  }, flows, c(field_of(flows, "time")[-1L], 0))
  migrations[lengths(migrations) > 0L]
}

# A deme is sampled at its end. One that outlasts its sample has the sample beside it.
template_samples <- function(model, demes, scope) {
  samples <- lapply(unname(Filter(is_sampled, model$template$demes)), function(deme) {
    time <- eval(per_ancestor(deme$age), scope)
    life <- life_at(demes, deme$name, time)
    if (life$name != deme$name || deme_end(life) < time) {
      list(name = paste0(deme$name, "_sample"), source = life$name, time = time)
    }
  })
  samples[lengths(samples) > 0L]
}
