#' @export
print.demefit_model <- function(x, ...) {
  cat(format(x), sep = "\n")
  invisible(x)
}

#' @export
format.demefit_model <- function(x, ...) {
  x <- open_model(x)
  title <- paste(c("<demefit_model>", x$name, "of", toString(x$populations)), collapse = " ")
  history <- if (!is.null(x$draft)) format_steps else if (is.null(x$graph)) format_template
  c(title, (history %||% format_graph)(x), format_classes(x), format_parameters(x))
}

format_value <- function(x) {
  x <- formula_of(x)
  if (is.numeric(x)) format(x, digits = 4L, scientific = 2L) else deparse1(x)
}

format_size <- function(from, to, shape) {
  if (shape == "constant") {
    return(format_value(from))
  }
  paste(format_value(from), "to", format_value(to), paste0("(", shape, ")"))
}

# A builder model's history, oldest first.
format_steps <- function(model) {
  epochs <- model$draft$epochs
  curves <- table(unlist(lapply(epochs, \(epoch) lapply(epoch$sizes, \(x) format(x$curve$end)))))
  lines <- Map(function(events, i) {
    epoch <- if (i <= length(epochs)) format_epoch(epochs[[i]], i, curves)
    c(unlist(lapply(events, format_instant)), epoch)
  }, events_by_step(model), seq_len(length(epochs) + 1L))
  root <- paste(model$events[[1L]]$population, "starts at equilibrium with size 1")
  c("History, oldest first:", paste0("  ", c(root, unlist(lines))))
}

# `curves` counts the epochs of each curve that runs across several.
format_epoch <- function(epoch, i, curves) {
  sizes <- vapply(epoch$sizes, function(size) {
    curve <- size$curve
    if (is.null(curve)) {
      return(format_size(size$from, size$to, size$shape))
    }
    count <- curves[[format(curve$end)]]
    if (curve$first < i) {
      return(paste("on its way to", format_value(curve$to)))
    }
    over <- if (count > 1L) paste(", over", count, "epochs")
    format_size(curve$from, curve$to, paste0(curve$shape, over))
  }, "")
  flows <- epoch$flows
  rates <- vapply(flows, \(flow) format_value(flow$rate), "")
  c(
    paste0("for ", format_value(epoch$duration), ":"),
    paste0("  size ", names(sizes), " = ", sizes),
    format_flows(field_of(flows, "from", ""), field_of(flows, "to", ""), rates)
  )
}

format_graph <- function(model) {
  graph <- model$graph
  span <- function(start, end) paste("from", format_value(start), "to", format_value(end))
  demes <- lapply(graph$demes, function(deme) {
    epochs <- Map(function(epoch, start) {
      size <- format_size(epoch$start_size, epoch$end_size, epoch$size_function)
      paste0("    ", span(start, epoch$end_time), ": size ", size)
    }, deme$epochs, epoch_starts(deme))
    origin <- deme$ancestors
    if (length(origin) > 1L) origin <- format_shares(origin, deme)
    c(paste0("  ", deme$name, if (length(origin) > 0L) paste(", from", origin)), epochs)
  })
  flows <- graph$migrations
  rates <- vapply(flows, \(x) paste(format_value(x$rate), span(x$start_time, x$end_time)), "")
  pulses <- lapply(graph$pulses, function(pulse) {
    shares <- format_shares(pulse$sources, pulse)
    paste(" ", pulse$dest, "receives a pulse from", shares, "at", format_value(pulse$time))
  })
  samples <- lapply(model$samples, function(sample) {
    paste(" ", sample$name, "is sampled from", sample$source, "at", format_value(sample$time))
  })
  unname(unlist(list(
    paste0("History, in individuals and ", graph$time_units, " ago:"), demes,
    format_flows(field_of(flows, "source", ""), field_of(flows, "dest", ""), rates),
    pulses, samples, if (!is.null(model$theta)) paste("theta =", format_value(model$theta))
  )))
}

format_shares <- function(sources, record) {
  toString(paste0(sources, " (", vapply(record$proportions, format_value, ""), ")"))
}

format_instant <- function(event) {
  switch(event$kind,
    branch = if (length(event$sources) == 1L) {
      paste(event$population, "splits from", event$sources)
    } else {
      paste(event$population, "is founded from", format_shares(event$sources, event))
    },
    pulse = paste(event$population, "receives a pulse from", format_shares(event$sources, event)),
    sample = paste(event$population, "is sampled from", event$sources),
    end = paste(event$population, "ends")
  )
}

format_flows <- function(from, to, rate) {
  back <- match(paste(to, "->", from, rate), paste(from, "->", to, rate))
  lines <- sprintf("  migration %s %s %s = %s", from, ifelse(is.na(back), "->", "<->"), to, rate)
  lines[is.na(back) | back > seq_along(back)]
}

format_parameters <- function(model) {
  parameters <- model$parameters
  if (nrow(parameters) == 0L) {
    return("No parameters.")
  }
  columns <- lapply(c("name", "role", "start", "lower", "upper"), function(column) {
    values <- parameters[[column]]
    if (is.character(values)) {
      return(format(c(column, values)))
    }
    format(c(column, vapply(values, format_value, "")), justify = "right")
  })
  orders <- sprintf("%s > %s", model$constraints$greater, model$constraints$lesser)
  c(
    "Parameters:", paste0("  ", do.call(paste, c(columns, sep = "  "))),
    if (length(orders) > 0L) paste("Constraints:", toString(orders))
  )
}
