# Turns a fastsimcoal2 template into a model. Its events run backward, and
# src/core/history/backward.h puts them in order at each set of values.

# In gene copies, so that it is also the generations in a scaled unit of time.
ancestral_size <- as.name("ancestral size")

template_model <- function(template, est) {
  names <- names(template$demes)
  sampled <- vapply(template$demes, is_sampled, NA)
  if (!any(sampled)) abort_line(NULL, "No deme has a sample.")
  template[c("complex", "integers", "outputs", "reference")] <- list(
    est$complex, est$integers, est$outputs, est$reference
  )
  ranges <- template_ranges(template, est)
  definitions <- lapply(names(est$complex), \(name) call("<-", as.name(name), est$complex[[name]]))
  # Until a valid history shows which deme is the ancestor, the units are the file's.
  model <- new_model(
    backward_events(template), names[sampled], names, parameter_table(), ranges$constraints,
    time_unit = ancestral_size, definitions = c(definitions, call("<-", ancestral_size, 1)),
    template = template
  )
  start <- valid_start(model, ranges)
  root <- names[cpp_forward_events(model, start, 0)$population[1L]]
  model$definitions <- c(definitions, call("<-", ancestral_size, oldest_size(template, root)))
  model$parameters <- template_parameters(model, ranges, start)
  model
}

per_ancestor <- function(x) if (identical(x, 0)) 0 else call("/", x, ancestral_size)

per_unit_time <- function(x) if (is.null(x) || identical(x, 0)) x else call("*", x, ancestral_size)

backward_events <- function(template) {
  demes <- lapply(unname(template$demes), function(deme) {
    list(
      kind = "deme", size = per_ancestor(deme$size), growth = per_unit_time(deme$growth),
      time = if (is_sampled(deme)) per_ancestor(deme$age)
    )
  })
  matrices <- lapply(template$matrices, function(matrix) {
    c(kind = "matrix", matrix[c("from", "to")], list(rates = lapply(matrix$rates, per_unit_time)))
  })
  events <- lapply(template$events, function(event) {
    event$time <- per_ancestor(event$time)
    if (event$resize == "absolute") event$size <- per_ancestor(event$size)
    event["growth"] <- list(per_unit_time(event$growth))
    c(kind = "historical", event)
  })
  c(demes, matrices, events)
}

# A formula for the size of the deme `root` after all its events, whatever their order. It is the
# last size that was stated outright, times the factors and the growth that come after that.
oldest_size <- function(template, root) {
  deme <- template$demes[[root]]
  present <- list(time = 0, resize = "absolute", size = deme$size, growth = deme$growth)
  events <- c(list(present), Filter(\(event) event$to == root, template$events))
  times <- lapply(events, `[[`, "time")
  # Whether event i is older than event j, as 0 or 1.
  older <- function(i, j) {
    known <- j == 1L || i == 1L || identical(times[[i]], times[[j]])
    if (known) as.double(i > j) else compute(if (i > j) ">=" else ">", times[[i]], times[[j]])
  }
  resize <- field_of(events, "resize", "")
  stated <- without_superseded(which(resize == "absolute"), times)
  factors <- which(resize == "factor" & !vapply(events, \(event) identical(event$size, 1), NA))
  growth <- growth_spans(events, older)
  size_from <- function(i) {
    resizes <- lapply(factors, \(k) compute("ifelse", older(k, i), events[[k]]$size, 1))
    grown <- lapply(growth, function(span) {
      length <- compute("-", span$end, compute("pmax.int", span$start, times[[i]]))
      compute("exp", compute("*", span$rate, compute("pmax.int", length, 0)))
    })
    combine("*", Filter(\(x) !identical(x, 1), c(events[[i]]["size"], resizes, grown)), 1)
  }
  if (length(stated) == 1L) {
    return(size_from(stated))
  }
  combine("+", lapply(stated, function(i) {
    compute("ifelse", combine("*", lapply(setdiff(stated, i), older, i = i)), size_from(i), 0)
  }))
}

# Of the events at these `places`, those that may be the oldest. The first place is the present.
without_superseded <- function(places, times) {
  if (length(places) == 1L) {
    return(places)
  }
  places <- rev(places[-1L])
  fixed <- places[vapply(times[places], is.numeric, NA)]
  c(fixed[which.max(unlist(times[fixed]))], setdiff(places, fixed))
}

# Each growth `rate` holds from its `start` until the next event that sets one. The last, which has
# no `end`, does not count.
growth_spans <- function(events, older) {
  setting <- which(!vapply(events, \(event) is.null(event$growth), NA))
  growing <- setting[!vapply(events[setting], \(event) identical(event$growth, 0), NA)]
  oldest <- combine("pmax.int", lapply(events[setting], `[[`, "time"))
  lapply(growing, function(i) {
    ends <- lapply(setdiff(setting, i), \(k) compute("ifelse", older(k, i), events[[k]]$time, Inf))
    end <- combine("pmin.int", c(list(oldest), ends))
    list(rate = events[[i]]$growth, start = events[[i]]$time, end = end)
  })
}

# Joins `parts` by `fun` in a balanced tree, so that many do not nest deeply.
combine <- function(fun, parts, none = NULL) {
  if (length(parts) <= 1L) {
    return(if (length(parts) == 1L) parts[[1L]] else none)
  }
  half <- seq_len(length(parts) %/% 2L)
  compute(fun, combine(fun, parts[half]), combine(fun, parts[-half]))
}

# `formula` with the definitions that it needs, so that it stands on the parameters alone.
standalone <- function(model, formula) {
  needed <- all.vars(formula)
  steps <- list(formula)
  for (definition in rev(model$definitions)) {
    if (!as.character(definition[[2L]]) %in% needed) next
    needed <- c(needed, all.vars(definition[[3L]]))
    steps <- c(definition, steps)
  }
  as.call(c(as.name("{"), steps))
}

# Inbreeding belongs to the observation of a sample, which only a fit models.
check_outbred <- function(model, call) {
  for (deme in model$template$demes) {
    if (deme$inbreeding > 0 && is_sampled(deme)) {
      abort(c(
        "The sample of {.val {deme$name}} has inbreeding, but this spectrum needs random mating.",
        i = "{.fn fit_demography} allows for it. Here, remove it from the file."
      ), "model", call)
    }
  }
}
