# A draft is one step of the builder under way. It has the `model` so far, what holds at its end,
# and what the step adds. A step never looks at the past, so its cost does not grow with it.

# `step` counts the epochs, `sizes` are those of the living populations, and `flows` are the last
# epoch's. `curves` and `lasting` are the growth and the flows that run on: see R/model-lasting.R.
present_fields <- c("step", "populations", "all_populations", "sizes", "flows", "curves", "lasting")

# Each event has the `step` at which it happens. `values` are those that users gave, named by role.
# `ends` and `reached` define the times at which curves end, and their sizes on the way.
change_fields <- c("events", "epochs", "values", "ends", "reached")

open_draft <- function(model, population, arg = caller_arg(population), call = caller_env()) {
  if (rlang::is_string(model)) model <- as_model(model, call = call)
  check_class(model, "demefit_model", "a model from demography()", call = call)
  model <- open_stored(model, call)
  present <- .subset2(model, "present") %||% model$draft$present
  if (is.null(present)) {
    abort("A model that was read from a file cannot be extended. Edit the file.", "model", call)
  }
  if (nargs() > 1L) {
    check_string(population, arg = arg, call = call)
    check_living(population, names(present$sizes), call)
  }
  c(present, list(model = model), rlang::rep_named(change_fields, list(list())))
}

# Users' strings may be elements of a named vector, and a demes file would get those names.
finish_draft <- function(draft) {
  stated <- c("events", "populations", "all_populations")
  draft[stated] <- rapply(draft[stated], unname, "character", how = "replace")
  extend_model(draft$model, draft[present_fields], draft[change_fields])
}

# What holds before the first step.
first_present <- function(name) {
  list(
    step = 0L, populations = name, all_populations = name, sizes = stats::setNames(list(1), name),
    flows = list(), curves = list(), lasting = list()
  )
}

# A flat `model` with the `changes` of later steps, which end in `present`.
merge_changes <- function(model, present, changes) {
  added <- function(field) unlist(lapply(changes, `[[`, field), recursive = FALSE)
  draft <- model$draft
  epochs <- added("epochs")
  events <- join_events(model$events, added("events"), length(draft$epochs), present$step)
  dates <- add_durations(model$definitions[seq_len(length(draft$epochs) + 1L)], epochs)
  merged <- builder_model(events, dates, list(
    present = present, epochs = c(draft$epochs, epochs),
    uses = note_uses(draft$uses, added("values")),
    ends = c(draft$ends, added("ends")), reached = c(draft$reached, added("reached"))
  ))
  with_classes(merged, .subset2(model, "classes"))
}

builder_model <- function(events, dates, draft) {
  parameters <- default_parameters(draft$uses)
  draft$uses$starts <- valid_starts(parameters, draft$uses)
  parameters$start <- draft$uses$starts$start
  present <- draft$present
  unended <- lapply(unname(present$curves), curve_end, 0)
  new_model(
    events, present$populations, present$all_populations, parameters, draft$uses$constraints,
    definitions = c(dates, draft$ends, unended, draft$reached), draft = draft
  )
}

# The size that a population is born with gives way to that of the coming epoch. The `old` events
# end at the step `from`, and the `new` ones at `to`.
join_events <- function(old, new, from, to) {
  if (from == to) {
    return(c(old, new))
  }
  settled <- length(old)
  while (old[[settled]]$step == from) settled <- settled - 1L
  stays <- \(event) event$step == to || !identical(event$time, event$until)
  new <- c(old[-seq_len(settled)], new)
  c(old[seq_len(settled)], new[vapply(new, stays, NA)])
}

# Each new epoch moves every earlier time. So events give times by name, and only the model's
# `definitions` change: the present is the start of the epoch after the last, and each start is its
# epoch's duration before the next.
epoch_start <- function(i) if (i > 0L) as.name(paste("start of epoch", i)) else Inf

no_durations <- function() list(call("<-", epoch_start(1L), 0))

add_durations <- function(dates, epochs) {
  before <- length(dates) - 1L
  starts <- lapply(rev(seq_along(epochs)), function(i) {
    start <- call("+", epochs[[i]]$duration, epoch_start(before + i + 1L))
    call("<-", epoch_start(before + i), start)
  })
  c(call("<-", epoch_start(before + length(epochs) + 1L), 0), starts, dates[-1L])
}

size_event <- function(population, from, to = from, shape = "constant") {
  list(kind = "size", population = population, from = from, to = to, shape = shape)
}

add_events <- function(draft, events) {
  when <- list(time = epoch_start(draft$step + 1L), step = draft$step)
  draft$events <- c(draft$events, lapply(unname(events), c, when))
  draft
}

add_values <- function(draft, values, role) {
  draft$values <- c(draft$values, `names<-`(as.list(values), rep(role, length(values))))
  draft
}

# A size that a population already has is no new value, and need not be one that users gave.
add_size_values <- function(draft, sizes) {
  values <- Map(function(size, now) {
    list(size$from, size$to)[!c(identical(size$from, now), identical(size$to, now))]
  }, sizes, draft$sizes[names(sizes)])
  add_values(draft, join_lists(values), "size")
}

check_unused_name <- function(name, used, call) {
  if (name %in% used) {
    abort("The model has already used the name {.val {name}}. Choose another.", "populations", call)
  }
}

claim_name <- function(draft, name, call) {
  check_unused_name(name, draft$all_populations, call)
  draft$all_populations <- c(draft$all_populations, name)
  draft$populations <- c(draft$populations, name)
  draft
}

add_branch <- function(draft, population, sources, proportions, size, call = caller_env()) {
  draft <- claim_name(draft, population, call)
  draft$sizes[[population]] <- size
  birth <- list(
    kind = "branch", population = population, sources = sources, proportions = proportions,
    size = size
  )
  first_size <- c(size_event(population, size), until = epoch_start(draft$step + 1L))
  add_events(draft, list(birth, first_size))
}

add_end <- function(draft, population) {
  draft <- end_curves(draft, population)
  draft$lasting <- Filter(\(flow) !population %in% c(flow$from, flow$to), draft$lasting)
  draft$sizes[[population]] <- NULL
  draft$populations <- setdiff(draft$populations, population)
  add_events(draft, list(list(kind = "end", population = population)))
}

# The flows that start, change or stop between two epochs.
changed_flows <- function(before, after, living) {
  stopped <- before[setdiff(names(before), names(after))]
  stopped <- Filter(\(flow) all(c(flow$from, flow$to) %in% living), stopped)
  kept <- vapply(names(after), \(pair) identical(after[[pair]], before[[pair]]), TRUE)
  c(lapply(stopped, \(flow) new_flow(flow$to, flow$from, 0)), after[!kept])
}

# Formulas must sum to 1 at any values, which two unremarkable points test well enough.
check_proportions_sum <- function(proportions, call) {
  names <- unique(unlist(lapply(proportions, all.vars)))
  for (base in c(0.0137, 0.0291)) {
    scope <- parameter_scope(stats::setNames(base * sqrt(seq_along(names)), names))
    total <- sum(vapply(proportions, eval, 0, scope))
    if (!isTRUE(abs(total - 1) <= 1e-9)) {
      abort(c(
        "The proportions in {.arg from} must sum to 1.",
        x = if (length(names) == 0L) "They sum to {total}.",
        i = "Write the last as what remains, as in {.code list(A = ~f, B = ~ 1 - f)}."
      ), "model", call)
    }
  }
}
