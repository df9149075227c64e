#' @export
print.demefit_model <- function(x, ...) {
  cat(format(x), sep = "\n")
  invisible(x)
}

#' @export
format.demefit_model <- function(x, ...) {
  title <- paste(c("<demefit_model>", x$name, "of", toString(x$populations)), collapse = " ")
  c(title, format_steps(x), format_parameters(x))
}

format_value <- function(x) if (is.numeric(x)) format(x, digits = 4L) else deparse1(x)

format_size <- function(from, to, shape) {
  if (shape == "constant") {
    return(format_value(from))
  }
  paste(format_value(from), "to", format_value(to), paste0("(", shape, ")"))
}

# A builder model's history, oldest first.
format_steps <- function(model) {
  durations <- model$draft$durations
  steps <- vapply(model$events, `[[`, 0L, "step")
  by_step <- split(model$events, factor(steps, 0:length(durations)))
  lines <- list(paste(model$events[[1L]]$population, "starts at equilibrium with size 1"))
  flows <- list()
  for (step in seq_along(by_step)) {
    events <- by_step[[step]]
    lines <- c(lines, lapply(events, format_instant))
    if (step > length(durations)) break
    sizes <- Filter(\(event) event$kind == "size", events)
    living <- vapply(sizes, `[[`, "", "population")
    for (flow in Filter(\(event) event$kind == "migration", events)) {
      flows[[paste(flow$from, "->", flow$to)]] <- if (!identical(flow$rate, 0)) flow
    }
    flows <- Filter(\(flow) all(c(flow$from, flow$to) %in% living), flows)
    sizes <- vapply(sizes, \(size) format_size(size$from, size$to, size$shape), "")
    lines <- c(
      lines, paste0("for ", format_value(durations[[step]]), ":"),
      paste0("  size ", living, " = ", sizes), format_flows(flows)
    )
  }
  c("History, oldest first:", paste0("  ", unlist(lines)))
}

format_instant <- function(event) {
  shares <- function() {
    toString(paste0(event$sources, " (", vapply(event$proportions, format_value, ""), ")"))
  }
  switch(event$kind,
    branch = if (length(event$sources) == 1L) {
      paste(event$population, "splits from", event$sources)
    } else {
      paste(event$population, "is founded from", shares())
    },
    pulse = paste(event$population, "receives a pulse from", shares()),
    sample = paste(event$population, "is sampled from", event$sources),
    end = paste(event$population, "ends")
  )
}

format_flows <- function(flows) {
  from <- vapply(flows, `[[`, "", "from")
  to <- vapply(flows, `[[`, "", "to")
  rate <- vapply(flows, \(flow) format_value(flow$rate), "")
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
