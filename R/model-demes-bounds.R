# The bounds and constraints that keep a demes model valid while its parameters move.

# The pairs of times, older first, whose order the graph depends on and a parameter can change.
time_orders <- function(graph) {
  demes <- graph$demes
  inside <- function(names, start, end = start) {
    each <- function(deme) list(list(deme$start_time, start), list(end, deme_end(deme)))
    join_lists(lapply(demes[unlist(names)], each))
  }
  of_deme <- function(deme) {
    epochs <- Map(\(start, epoch) list(start, epoch$end_time), epoch_starts(deme), deme$epochs)
    c(epochs, inside(deme$ancestors, deme$start_time))
  }
  of_migration <- function(migration, following) {
    times <- migration[c("start_time", "end_time")]
    c(
      inside(c(migration$source, migration$dest), times[[1L]], times[[2L]]), list(unname(times)),
      if (!is.na(following)) list(list(times[[2L]], graph$migrations[[following]]$start_time))
    )
  }
  orders <- c(
    lapply(unname(demes), of_deme),
    Map(of_migration, graph$migrations, following_migrations(graph$migrations)),
    lapply(graph$pulses, \(pulse) inside(c(pulse$sources, pulse$dest), pulse$time))
  )
  orders <- lapply(join_lists(orders), function(pair) {
    simple_orders(formula_of(pair[[1L]]), formula_of(pair[[2L]]))
  })
  unique(join_lists(orders))
}

# `older >= younger` as pairs of names and numbers. A time that is the `min()` of two starts lies
# within both demes at any values, and so does one that is the `max()` of two ends.
simple_orders <- function(older, younger) {
  if (rlang::is_call(younger, "min") || rlang::is_call(older, "max")) {
    return(NULL)
  }
  if (is.call(older)) {
    return(c(simple_orders(older[[2L]], younger), simple_orders(older[[3L]], younger)))
  }
  if (is.call(younger)) {
    return(c(simple_orders(older, younger[[2L]]), simple_orders(older, younger[[3L]])))
  }
  if (!identical(older, younger) && (is.symbol(older) || is.symbol(younger))) {
    list(list(older, younger))
  }
}

demes_parameters <- function(free, graph, orders) {
  parameters <- parameter_table(field_of(free, "name", ""), field_of(free, "role", ""))
  if (length(free) == 0L) {
    return(parameters)
  }
  size <- as.vector(root_size(graph))
  units <- c(size = size, time = graph_time_unit(graph), rate = 0.5 / size, proportion = 1)
  parameters$unit <- unname(units[parameters$role])
  parameters$start <- field_of(free, "start")
  bounds <- vapply(seq_along(free), function(i) {
    defaults <- c(parameters$lower[i], parameters$upper[i]) * parameters$unit[i]
    demes_bounds(free[[i]], defaults, orders)
  }, c(0, 0))
  parameters$lower <- bounds[1L, ]
  parameters$upper <- bounds[2L, ]
  parameters
}

demes_bounds <- function(parameter, defaults, orders) {
  start <- parameter$start
  where <- parameter_place(parameter$name)
  logarithmic <- parameter$role %in% c("size", "time")
  if (logarithmic && start == 0) abort_demes(where, "a free time must start above 0.")
  # moments' own defaults, 0 and infinity, say that there is no bound.
  lower <- setdiff(parameter$lower, 0)
  upper <- setdiff(parameter$upper, Inf)
  if (any(start < lower, start > upper, lower >= upper)) {
    abort_demes(where, "its value in the model, {start}, must lie between its bounds.")
  }
  lower <- c(lower, min(defaults[1L], start / 10))[1L]
  upper <- c(upper, max(defaults[2L], start * 10))[1L]
  if (!logarithmic) upper <- min(upper, 1)
  # The fixed times that are paired with this parameter when it is on `side`.
  fixed <- function(side) {
    pairs <- Filter(\(pair) identical(pair[[side]], as.name(parameter$name)), orders)
    unlist(Filter(is.numeric, lapply(pairs, `[[`, 3L - side)))
  }
  lower <- max(lower, fixed(1L))
  upper <- min(upper, fixed(2L))
  if (lower == upper) {
    abort_demes(where, "fixed times hold it at {start}. Make them values of this parameter too.")
  }
  c(lower, upper)
}

demes_constraints <- function(stated, orders, parameters) {
  if (nrow(stated) + length(orders) == 0L) {
    return(stated)
  }
  unknown <- setdiff(unlist(stated), parameters$name)
  if (length(unknown) > 0L) abort_demes("the constraints", "no parameter is {.val {unknown}}.")
  start <- stats::setNames(parameters$start, parameters$name)
  broken <- stated[start[stated$greater] < start[stated$lesser] | stated$greater == stated$lesser, ]
  if (nrow(broken) > 0L) {
    abort_demes("the constraints", "the model's own values break
                                    {paste(broken$greater, '>', broken$lesser)}.")
  }
  orders <- Filter(\(pair) is.symbol(pair[[1L]]) && is.symbol(pair[[2L]]), orders)
  side <- function(i) vapply(orders, \(pair) as.character(pair[[i]]), "")
  add_constraints(stated, side(1L), side(2L))
}
