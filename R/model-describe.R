# What each value of a model means, in words.

# One record for each place where a value that depends on parameters stands: its `kind`, the value
# as `stated` and in `scaled` units, and what it is `about`. A rate adds `from`, `to` and `until`.
stated_values <- function(model) {
  if (!is.null(model$template)) {
    return(template_values(model))
  }
  if (is.null(model$graph)) builder_values(model) else graph_values(model$graph)
}

stated_value <- function(kind, stated, about, scaled = stated, ...) {
  if (is.language(stated)) {
    list(list(kind = kind, stated = stated, about = about, scaled = scaled, ...))
  }
}

# `when` tells the epochs of one population apart.
size_values <- function(name, from, to, when, scale = identity) {
  value <- function(size, label) {
    stated_value("size", formula_of(size), paste0(label, " of ", name, when), scale(size))
  }
  if (identical(from, to)) {
    return(value(from, "size"))
  }
  c(value(from, "first size"), value(to, "last size"))
}

share_values <- function(proportions, sources, population, how) {
  join_lists(Map(function(share, source) {
    about <- paste("share of", population, "that comes from", source, how)
    stated_value("proportion", formula_of(share), about)
  }, proportions, sources))
}

rate_value <- function(rate, from, to, until, scale = identity) {
  about <- paste("migration from", from, "into", to)
  stated_value("rate", formula_of(rate), about, scale(rate), from = from, to = to, until = until)
}

builder_values <- function(model) {
  epochs <- model$draft$epochs
  times <- epoch_times(epochs)
  instants <- events_by_step(model)
  lives <- table(unlist(lapply(epochs, \(epoch) names(epoch$sizes))))
  of_epoch <- function(epoch, i) {
    sizes <- Map(function(name, size) {
      when <- if (lives[[name]] > 1L) paste(if (is.null(size$curve)) " in" else " from", "epoch", i)
      size <- size$curve %||% size
      if ((size$first %||% i) == i) size_values(name, size$from, size$to, when)
    }, names(epoch$sizes), epoch$sizes)
    flows <- lapply(epoch$flows, \(x) rate_value(x$rate, x$from, x$to, times[[i + 1L]]))
    since <- paste("time since", describe_instant(instants[[i]], i))
    last <- i == length(epochs)
    c(
      stated_value("time", epoch$duration, if (last) since else paste("length of epoch", i)),
      if (!last) stated_value("time", times[[i]], since, term = paste0("start_of_epoch_", i)),
      join_lists(sizes), join_lists(flows)
    )
  }
  shares <- lapply(model$events, function(event) {
    how <- if (event$kind == "pulse") "in a pulse" else "at its founding"
    if (!is.null(event$proportions)) {
      share_values(event$proportions, event$sources, event$population, how)
    }
  })
  c(join_lists(Map(of_epoch, epochs, seq_along(epochs))), join_lists(shares))
}

# The time at each epoch's start, then 0: a number or a parameter where it is one, and otherwise
# its name in the model's definitions.
epoch_times <- function(epochs) {
  times <- rep(list(0), length(epochs) + 1L)
  for (i in rev(seq_along(epochs))) {
    time <- epochs[[i]]$duration
    if (!identical(times[[i + 1L]], 0)) time <- fold_call("+", time, times[[i + 1L]])
    times[[i]] <- if (is.call(time)) epoch_start(i) else time
  }
  times
}

# A builder model's events at the start of each epoch, and then those at the present.
events_by_step <- function(model) {
  split(model$events, factor(field_of(model$events, "step", 0L), 0:length(model$draft$epochs)))
}

describe_instant <- function(events, epoch) {
  event <- Find(\(event) !event$kind %in% c("size", "migration"), events)
  switch(event$kind %||% "none",
    none = paste("the start of epoch", epoch),
    branch = if (length(event$sources) == 1L) {
      paste("the split of", event$sources)
    } else {
      paste("the founding of", event$population)
    },
    pulse = paste("the pulse from", event$sources, "into", event$population),
    sample = paste("the sampling of", event$population),
    end = paste("the end of", event$population)
  )
}

graph_values <- function(graph) {
  scale <- demes_scale(graph)
  time_value <- function(time, about) {
    if (is.symbol(formula_of(time))) {
      stated_value("time", formula_of(time), paste("time since", about), scale$time(time))
    }
  }
  of_deme <- function(deme) {
    count <- length(deme$epochs)
    epochs <- Map(function(epoch, i) {
      when <- if (count > 1L) paste(" in epoch", i)
      ending <- paste0("the end of ", if (i < count) paste("epoch", i, "of "), deme$name)
      c(
        size_values(deme$name, epoch$start_size, epoch$end_size, when, scale$size),
        time_value(epoch$end_time, ending)
      )
    }, deme$epochs, seq_len(count))
    c(
      time_value(deme$start_time, paste("the start of", deme$name)), join_lists(epochs),
      share_values(deme$proportions, deme$ancestors, deme$name, "at its founding")
    )
  }
  of_pulse <- function(pulse) {
    c(
      time_value(pulse$time, paste("the pulse from", toString(pulse$sources), "into", pulse$dest)),
      share_values(pulse$proportions, pulse$sources, pulse$dest, "in a pulse")
    )
  }
  values <- join_lists(c(lapply(graph$demes, of_deme), lapply(graph$pulses, of_pulse)))
  described <- lapply(values, `[[`, "stated")
  of_migration <- function(x) {
    about <- paste("migration from", x$source, "into", x$dest)
    times <- c(
      time_value(x$start_time, paste("the start of", about)),
      time_value(x$end_time, paste("the end of", about))
    )
    c(
      rate_value(x$rate, x$source, x$dest, scale$time(x$end_time), scale$rate),
      Filter(\(time) !list(time$stated) %in% described, times)
    )
  }
  c(values, join_lists(lapply(graph$migrations, of_migration)))
}
