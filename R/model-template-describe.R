# A template in words. As everywhere, arrows and events are told forward in time.

format_template <- function(model) {
  template <- model$template
  demes <- vapply(template$demes, function(deme) {
    sample <- if (is_sampled(deme)) {
      when <- if (!identical(deme$age, 0)) paste(" at", format_formula(deme$age))
      paste0(format_formula(deme$copies), " copies sampled", when)
    }
    paste0("  ", deme$name, ": ", toString(c(
      paste("size", format_formula(deme$size)),
      if (!identical(deme$growth, 0)) paste("backward growth", format_formula(deme$growth)), sample,
      if (deme$inbreeding > 0) paste("inbreeding", format_value(deme$inbreeding))
    )))
  }, "")
  matrices <- Map(function(matrix, number) {
    flows <- format_flows(matrix$to, matrix$from, vapply(matrix$rates, format_formula, ""))
    c(paste0("Matrix ", number, if (length(flows) > 0L) ":" else ": no migration"), flows)
  }, template$matrices, seq_along(template$matrices) - 1L)
  growing <- unlist(lapply(c(template$demes, template$events), function(x) {
    if (!identical(x$growth %||% 0, 0)) x$name %||% x$to
  }))
  events <- vapply(template$events, format_past_event, "", growing)
  complex <- vapply(template$complex, format_formula, "")
  rate <- template$mutation_rate
  unname(c(
    "Demes at present, in gene copies:", demes, unlist(matrices),
    if (length(events) > 0L) c("Events, in generations ago:", events),
    if (length(complex) > 0L) c("Complex parameters:", paste(" ", names(complex), "=", complex)),
    if (!is.null(rate)) paste("Mutation rate:", format_formula(rate))
  ))
}

format_formula <- function(x) {
  if (is.numeric(x)) {
    return(format_value(x))
  }
  gsub("p(min|max)[.]int", "\\1", deparse1(x, backtick = FALSE))
}

moves_lineages <- function(event) event$from != event$to && !identical(event$share, 0)

# A growth rate of 0 is worth telling only of the demes that are ever `growing`.
format_past_event <- function(event, growing) {
  move <- if (moves_lineages(event) && identical(event$share, 1)) {
    paste(event$from, "splits from", event$to)
  } else if (moves_lineages(event)) {
    paste0(event$from, " receives a pulse from ", event$to, " (", format_formula(event$share), ")")
  }
  before <- c(
    format_resize(event),
    if (!is.null(event$growth) && event$to %in% growing) {
      paste(event$to, "has backward growth", format_formula(event$growth))
    },
    if (event$nomig) "there is never migration",
    if (!is.null(event$matrix)) paste("matrix", format_formula(event$matrix), "holds")
  )
  parts <- c(
    move,
    if (event$resize == "bottleneck") {
      paste(event$to, "has a bottleneck of intensity", format_formula(event$size))
    },
    if (length(before) > 0L) paste("before then", toString(before))
  )
  paste0("  at ", format_formula(event$time), ": ", paste(parts %||% "nothing", collapse = "; "))
}

format_resize <- function(event) {
  if (identical(event$size, 0) && event$resize != "bottleneck") {
    paste(event$to, "does not exist")
  } else if (event$resize == "absolute") {
    paste(event$to, "has size", format_formula(event$size))
  } else if (event$resize == "factor" && !identical(event$size, 1)) {
    paste(event$to, "is", format_formula(event$size), "times as large")
  }
}

# As stated_values().
template_values <- function(model) {
  template <- model$template
  value <- function(kind, stated, about, scaled = per_ancestor(stated)) {
    stated_value(kind, stated, about, scaled, term = format_formula(stated))
  }
  demes <- lapply(template$demes, function(deme) {
    c(
      value("size", deme$size, paste("latest size of", deme$name)),
      if (is_sampled(deme)) value("time", deme$age, paste("age of the sample of", deme$name))
    )
  })
  events <- lapply(template$events, function(event) {
    c(
      value("time", event$time, paste("time since", describe_past_event(event))),
      if (moves_lineages(event)) share_values(event["share"], event$to, event$from, "in a pulse"),
      value("size", earlier_size(event, template), paste("earlier size of", event$to))
    )
  })
  rates <- join_lists(lapply(seq_along(template$matrices), matrix_values, template))
  values <- c(join_lists(c(demes, events)), rates[reach_a_deme(rates, model)])
  named <- function(values) symbol_names(lapply(values, `[[`, "stated"))
  sizes <- ratio_sizes(template, named(Filter(\(x) x$kind == "size", values)))
  sizes <- sizes[!sizes %in% named(values)]
  values <- c(values, join_lists(Map(function(size, ratio) {
    value("size", as.name(size), paste("the size that gives", ratio))
  }, sizes, names(sizes))))
  outputs <- setdiff(intersect(template$outputs, names(template$complex)), named(values))
  outputs <- lapply(lapply(outputs, as.name), \(x) value("other", x, "as in the model", x))
  c(values, join_lists(outputs))
}

# A matrix may have rates for demes that no lineage is in while it holds.
reach_a_deme <- function(rates, model) {
  start <- cbind(stats::setNames(model$parameters$start, model$parameters$name))
  times <- model_values(model, lapply(rates, `[[`, "until"), start) * (1 + 1e-12)
  !is.na(model_sizes(model, start, field_of(rates, "to", ""), times))
}

describe_past_event <- function(event) {
  if (!moves_lineages(event)) {
    changed <- event$resize != "factor" || !identical(event$size, 1) || is.null(event$matrix)
    return(if (changed) paste("a change in", event$to) else "a change of growth or migration")
  }
  if (identical(event$share, 1)) {
    return(paste("the split of", event$from, "from", event$to))
  }
  paste("the pulse from", event$to, "into", event$from)
}

# The size that an event gives its sink, outright or as the top of a ratio of whole numbers.
earlier_size <- function(event, template) {
  if (event$resize != "factor") {
    return(if (event$resize == "absolute") event$size)
  }
  ratio <- if (is.symbol(event$size)) template$complex[[as.character(event$size)]] else event$size
  top <- if (rlang::is_call(ratio, "/")) ratio[[2L]]
  if (is.symbol(top) && as.character(top) %in% template$integers) top
}

# Forward in time, a matrix stops at the latest event that calls for it. One that no event names
# has no such time, so its rates are told only as parameters.
matrix_values <- function(i, template) {
  calling <- Filter(\(event) identical(event$matrix, i - 1), template$events)
  until <- if (i == 1L) 0 else combine("pmin.int", lapply(calling, `[[`, "time"))
  if (is.null(until)) {
    return(list())
  }
  matrix <- template$matrices[[i]]
  join_lists(Map(function(rate, from, to) {
    rate_value(rate, from, to, per_ancestor(until), per_unit_time)
  }, matrix$rates, matrix$to, matrix$from))
}
