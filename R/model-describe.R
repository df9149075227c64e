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
  spans <- size_spans(epochs)
  of_epoch <- function(epoch, i) {
    sizes <- lapply(spans[[i]], \(span) size_values(span$name, span$from, span$to, span$when))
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

# For each epoch, the sizes and curves that begin in it, each with the words for `when` it holds.
size_spans <- function(epochs) {
  sizes <- join_lists(lapply(epochs, `[[`, "sizes"))
  epoch <- rep(seq_along(epochs), vapply(epochs, \(each) length(each$sizes), 0L))
  lives <- split(seq_along(sizes), factor(names(sizes), unique(names(sizes))))
  spans <- join_lists(lapply(lives, function(rows) {
    own <- lapply(sizes[rows], \(size) size$curve %||% size)
    lasting <- vapply(sizes[rows], \(size) size$shape == "constant" || !is.null(size$curve), NA)
    starts <- which(!lasting | !mapply(identical, own, c(list(NULL), own[-length(own)])))
    first <- epoch[rows[starts]]
    last <- epoch[rows[c(starts[-1L] - 1L, length(rows))]]
    when <- ifelse(first == last, paste(" in epoch", first), paste(" in epochs", first, "to", last))
    Map(function(size, when, first) {
      list(name = names(own)[1L], from = size$from, to = size$to, when = when, epoch = first)
    }, unname(own[starts]), if (length(starts) > 1L) when else "", first)
  }))
  split(as.list(spans), factor(field_of(spans, "epoch", 0L), seq_along(epochs)))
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
  events <- Filter(\(event) !event$kind %in% c("size", "migration"), events)
  ending <- field_of(Filter(\(event) event$kind == "end", events), "population", "")
  sources <- unlist(lapply(events, \(event) if (event$kind == "branch") event$sources))
  told <- unique(unlist(lapply(events, function(event) {
    switch(event$kind,
      branch = describe_birth(event, ending),
      pulse = paste("the pulse from", event$sources, "into", event$population),
      sample = paste("the sampling of", event$population),
      end = if (!event$population %in% sources) paste("the end of", event$population)
    )
  })))
  told <- told %||% paste("the start of epoch", epoch)
  and_list(c(utils::head(told, 3L), if (length(told) > 3L) "more"))
}

# A parent that goes on may split again, so its daughter tells the splits apart.
describe_birth <- function(event, ending) {
  if (length(event$sources) > 1L) {
    return(paste("the founding of", event$population))
  }
  daughter <- if (!event$sources %in% ending) paste(event$population, "from")
  paste(c("the split of", daughter, event$sources), collapse = " ")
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
