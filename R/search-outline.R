# An outline is a builder model in a form that is easy to edit, with a value for each parameter.
#
#   root      the ancestor's name
#   stages    oldest first. Each has the `events` at its start, the populations then `living`, the
#             `sizes` that are given there, its `flows`, and a `duration`, which is NULL for events
#             at the present. A size holds, or follows its curve, until the next is given.
#   classes   the classes of sites, each with a `share`, a `size` and a `migration`
#   values    by name, for these parameters and any others of the objective
#   taken     names that are the user's or the data's, and so are never given or changed
#   kept      those of them that no edit may remove
#   sampled   NULL, or the order in which the user's model lists its populations
#   tested    see file_outline()
new_outline <- function(root, stages = list(), values = numeric(), classes = list()) {
  list(
    root = root, stages = stages, classes = classes, values = values,
    taken = as.character(names(values)), kept = character()
  )
}

new_stage <- function(living, duration, events = list(), flows = list()) {
  flows <- sort_flows(flows, living)
  list(events = events, living = living, sizes = list(), flows = flows, duration = duration)
}

# Stages with the same flows must be identical.
sort_flows <- function(flows, living) {
  place <- \(end) match(field_of(flows, end, ""), living)
  flows[order(place("from"), place("to"))]
}

# With `from = NULL` a curve starts at the size that the population has.
new_size <- function(to, from = to, shape = "constant") list(from = from, to = to, shape = shape)

model_outline <- function(model, values) {
  root <- model$events[[1L]]$population
  now <- stats::setNames(list(new_size(1)), root)
  stages <- list()
  for (events in events_by_step(model)) {
    epoch <- model$draft$epochs[length(stages) + 1L][[1L]]
    start <- read_events(events, now)
    stage <- new_stage(names(start$now), epoch$duration, start$events, epoch$flows %||% list())
    if (!is.null(epoch)) {
      now <- epoch$sizes[stage$living]
      stage$sizes <- Filter(length, Map(read_size, now, start$now))
    }
    if (!is.null(epoch) || length(stage$events)) stages <- c(stages, list(stage))
  }
  new_outline(root, stages, values, model$classes %||% list())
}

# The builder's steps that gave a model's `events` of one time, and the last epoch's sizes, `now`,
# for the populations that live after them.
read_events <- function(events, now) {
  steps <- list()
  for (event in Filter(\(event) !event$kind %in% c("size", "migration"), events)) {
    name <- event$population
    step <- event[intersect(c("kind", "population", "sources", "proportions"), names(event))]
    if (event$kind == "branch") {
      splits <- length(event$sources) == 1L && is_last_size(event$size, now[[event$sources]])
      if (splits) step <- split_step(event$sources, c(event$sources, name))
      now[[name]] <- new_size(if (splits) event$size else 1)
    }
    if (event$kind == "end") now[[name]] <- NULL
    steps <- join_split(steps, step)
  }
  list(events = steps, now = now)
}

split_step <- function(population, into) list(kind = "split", population = population, into = into)

pulse_step <- function(from, to, share) {
  list(kind = "pulse", population = to, sources = from, proportions = list(share))
}

# A model lists one split as several branches and an end.
join_split <- function(steps, step) {
  last <- if (length(steps)) steps[[length(steps)]]
  same <- identical(last$kind, "split") && last$population == step$population
  if (same && step$kind == "split") {
    steps[[length(steps)]]$into <- union(last$into, step$into)
  } else if (same && step$kind == "end" && length(last$into) > 2L) {
    steps[[length(steps)]]$into <- setdiff(last$into, step$population)
  } else {
    steps <- c(steps, list(step))
  }
  steps
}

is_last_size <- function(value, last) identical(value, last$to) || identical(value, last$curve$to)

# What must be given for an epoch to have `size` after the `last` one, or NULL.
read_size <- function(size, last) {
  if (!is.null(size$curve) && identical(size$curve, last$curve)) {
    return(NULL)
  }
  size <- size$curve %||% size
  joined <- is_last_size(size$from, last)
  if (size$shape != "constant") {
    return(new_size(size$to, if (!joined) size$from, size$shape))
  }
  if (!joined || last$shape != "constant") new_size(size$to)
}

# The builder's calls for an outline, each less its first argument, the model.
outline_calls <- function(outline) {
  stages <- outline$stages
  steps <- Map(function(stage, following) {
    c(lapply(stage$events, event_call), if (!is.null(stage$duration)) epoch_calls(stage, following))
  }, stages, c(stages, list(NULL))[-1L])
  classes <- lapply(outline$classes, function(class) {
    given <- Filter(\(value) !identical(value, 1), class[c("share", "size", "migration")])
    as.call(c(quote(add_site_class), lapply(given, value_code)))
  })
  c(call("demography", outline$root), join_lists(steps), classes)
}

value_code <- function(value) if (is.language(value)) call("~", value) else value

list_code <- function(values) as.call(c(quote(list), values))

event_call <- function(event) {
  name <- event$population
  shares <- lapply(event$proportions, value_code)
  switch(event$kind,
    split = call("add_split", name, into = event$into),
    branch = call("add_admixture", name, from = list_code(stats::setNames(shares, event$sources))),
    pulse = call("add_pulse", from = event$sources, to = name, proportion = shares[[1L]]),
    sample = call("add_sample", event$sources, name),
    end = call("end_population", name)
  )
}

# A curve that runs on through the `following` stage needs set_size().
epoch_calls <- function(stage, following) {
  sizes <- lapply(stage$sizes, function(size) {
    if (size$shape == "constant") {
      return(value_code(size$to))
    }
    as.call(c(as.name(size$shape), from = value_code(size$from), to = value_code(size$to)))
  })
  open <- if (!is.null(following$duration)) setdiff(following$living, names(following$sizes))
  lasting <- field_of(stage$sizes, "shape", "") != "constant" & names(sizes) %in% open
  epoch <- c(
    quote(add_epoch), value_code(stage$duration),
    size = if (!all(lasting)) list_code(sizes[!lasting]),
    migration = if (length(stage$flows)) flows_code(stage$flows, stage$living)
  )
  c(if (any(lasting)) call("set_size", list_code(sizes[lasting])), as.call(epoch))
}

flows_code <- function(flows, living) {
  rates <- lapply(flows, `[[`, "rate")
  if (length(flows) == length(living) * (length(living) - 1L) && length(unique(rates)) == 1L) {
    return(value_code(rates[[1L]]))
  }
  # Arrows cannot be written between names that hold one.
  if (any(grepl(paste0(arrow_pattern, "|^\\s|\\s$"), living))) {
    flows <- lapply(unname(flows), function(flow) {
      call("list", from = flow$from, to = flow$to, rate = call("quote", flow$rate))
    })
    return(call("structure", list_code(flows), class = "demefit_flows"))
  }
  back <- match(vapply(flows, \(flow) flow_name(flow$to, flow$from), ""), names(flows))
  both <- as.logical(Map(identical, rates, rates[back]))
  names(rates)[both] <- sub(" -> ", " <-> ", names(rates)[both], fixed = TRUE)
  list_code(lapply(rates[!both | back > seq_along(back)], value_code))
}

flow_name <- function(from, to) paste(from, "->", to)

outline_model <- function(outline) {
  calls <- outline_calls(outline)
  model <- eval(calls[[1L]], topenv())
  # The tables are then made once, and not after each step.
  model <- long_model(model, model$draft$present, list())
  for (step in calls[-1L]) {
    step <- as.call(append(as.list(step), quote(model), 1L))
    model <- eval(step, list(model = model), topenv())
  }
  open_model(model)
}

# The R code that builds the model.
outline_code <- function(outline) {
  paste(vapply(outline_calls(outline), deparse1, ""), collapse = " |>\n  ")
}

# Each use of a parameter, in order.
outline_uses <- function(outline) {
  as.character(rapply(outline[c("stages", "classes")], all.vars, c("name", "call", "(")))
}

rename_parameters <- function(outline, old, new) {
  symbols <- stats::setNames(lapply(new, as.name), old)
  rename <- function(x) {
    if (is.call(x)) {
      return(as.call(c(x[[1L]], lapply(as.list(x)[-1L], rename))))
    }
    if (is.symbol(x)) symbols[[as.character(x)]] %||% x else x
  }
  parts <- c("stages", "classes")
  outline[parts] <- rapply(outline[parts], rename, c("name", "call", "("), how = "replace")
  names(outline$values)[match(old, names(outline$values))] <- new
  outline$tested <- if (length(outline$tested)) new[match(outline$tested, old)]
  outline
}

# The outline with its own parameters numbered in order, and with a `key` that is the same for any
# outline of the same form.
settle_outline <- function(outline) {
  used <- unique(outline_uses(outline))
  own <- setdiff(used, outline$taken)
  outline$values <- outline$values[names(outline$values) %in% c(used, outline$taken)]
  stems <- new <- sub("[0-9]+$", "", own)
  for (stem in unique(stems)) {
    free <- setdiff(paste0(stem, seq_along(c(own, outline$taken))), outline$taken)
    new[stems == stem] <- free[seq_len(sum(stems == stem))]
  }
  loose <- setdiff(used, outline$kept)
  form <- rename_parameters(outline, loose, sprintf("#%d", seq_along(loose)))
  outline$key <- rlang::hash(as.character(unlist(lapply(form$stages, stage_form))) |>
    c(as.character(unlist(form$classes))))
  rename_parameters(outline, own, new)
}

stage_form <- function(stage) {
  fields <- unlist(stage)
  c(names(fields), as.character(fields))
}
