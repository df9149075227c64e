# Models from demes and fastsimcoal2 files as outlines.
#
# A file dates its events in years or generations, through formulas that no move could edit. So it
# lends only its history at given values. Each size and duration there becomes a parameter in scaled
# units, and so does each rate or share that was free. Values that were tied stay tied.

is_from_file <- function(model) is.list(model) && is.null(model$draft)

# What a value rests on shows when parameters are lowered by this factor.
trial_factor <- 0.999

# The outline of a `model` at its `values`. Rates and shares stay fixed unless they rest on the
# parameters that are `free`, or that is NULL. The outline's `tested` names those that are zero if
# the model's `tested` are. NULL if there are none such, or if the history has several roots.
file_outline <- function(model, values, free = NULL, tested = NULL) {
  table <- model$parameters
  values <- distinct_values(table, values[table$name], free %||% table$name)
  history <- function(lowered = character()) {
    graph <- model_graph(model, values * trial_factor^(table$name %in% lowered))
    join_lists(lapply(demes_events(graph, graph$samples), single_pulses))
  }
  events <- history()
  roots <- Filter(\(event) event$kind == "size" && event$time == Inf, events)
  flows <- flow_numbers(events)
  fall <- \(lowered) rep_len(flow_numbers(history(lowered)), length(flows)) / flows
  under_test <- fall(tested)
  vanishing <- which(abs(under_test - trial_factor) < 1e-9)
  partly <- sum(under_test < 1, na.rm = TRUE) > length(vanishing)
  if (length(roots) > 1L || !is.null(tested) && (partly || !length(vanishing))) {
    return(NULL)
  }
  flowing <- intersect(free, table$name[table$role %in% c("rate", "proportion")])
  loose <- flows[which(if (is.null(free)) flows > 0 else fall(flowing) < 1)]
  outline <- new_outline(roots[[1L]]$population, classes = model_classes(model, values))
  outline <- name_numbers(with_stages(outline, events), c(loose, flows[vanishing]))
  named <- outline$values[unique(outline_uses(outline))]
  named <- named[grepl("^[mf][0-9]", names(named))]
  outline$tested <- names(named)[named %in% signif(flows[vanishing], 10L)]
  with_sample_names(outline, model)
}

# Values at which no two of the `free` sizes or rates are equal by chance, and no rate is zero.
distinct_values <- function(table, values, free) {
  moved <- table$name %in% free & table$role != "time" & table$lower < table$upper
  absent <- moved & values == 0 & table$role %in% c("rate", "proportion")
  values[absent] <- 1e-3 * table$unit[absent]
  values * (1 - 1e-7 * moved * sqrt(seq_along(values)))
}

# An event as a list of them, in which a pulse has one source.
single_pulses <- function(event) {
  if (event$kind != "pulse") {
    return(list(event))
  }
  shares <- unlist(event$proportions)
  later <- rev(cumsum(rev(shares))) - shares
  pulses <- Map(pulse_step, event$sources, event$population, shares / pmax(1 - later, 1e-300))
  lapply(unname(pulses), c, time = event$time)
}

flow_numbers <- function(events) as.double(unlist(lapply(events, `[`, c("rate", "proportions"))))

model_classes <- function(model, values) {
  note_classes(list(), model, model_scope(model, values))$metadata$site_classes %||% list()
}

# The outline with a stage for each time of the `events`, which are oldest first and hold numbers.
with_stages <- function(outline, events) {
  events <- Filter(\(event) event$time < Inf, events)
  times <- field_of(events, "time")
  # A graph spreads events of one time over a few instants.
  moment <- cumsum(-diff(c(Inf, times)) > 100 * instant)
  living <- outline$root
  flows <- list()
  for (k in unique(moment)) {
    own <- \(kind) Filter(\(event) event$kind == kind, events[moment == k])
    # With all sizes alike, a birth from one source reads as a split.
    alike <- rlang::rep_named(living, list(new_size(1)))
    start <- read_events(lapply(events[moment == k], c, size = 1), alike)
    if (!length(start$now)) break
    living <- names(start$now)
    for (flow in own("migration")) {
      flows[[flow_name(flow$from, flow$to)]] <- new_flow(flow$to, flow$from, flow$rate)
    }
    flows <- Filter(\(flow) flow$rate > 0 && all(c(flow$from, flow$to) %in% living), flows)
    duration <- max(times[moment == k]) - max(times[moment > k], 0)
    stage <- new_stage(living, if (duration > 100 * instant) duration, start$events, flows)
    outline$stages <- c(outline$stages, list(stage))
    for (size in own("size")) {
      if (size$population %in% living) outline <- with_file_size(outline, size)
    }
  }
  outline
}

# The outline with a `size` event in its last stage, unless that changes nothing.
with_file_size <- function(outline, size) {
  i <- length(outline$stages)
  given <- Filter(length, lapply(outline$stages, \(stage) stage$sizes[[size$population]]))
  last <- new_size(signif(size_before(outline, i, size$population), 10L))
  if (length(given)) last$shape <- given[[length(given)]]$shape
  size[c("from", "to")] <- lapply(size[c("from", "to")], signif, 10L)
  give_size(outline, i, size$population, read_size(size, last))
}

# The outline with parameters for its durations, its sizes but the ancestor's, its classes, and the
# rates and shares that are `loose`. Equal numbers of one kind become one parameter.
name_numbers <- function(outline, loose) {
  values <- numeric()
  name <- function(value, stem, shared = TRUE) {
    value <- signif(value, 10L)
    same <- names(which(values == value & shared & startsWith(as.character(names(values)), stem)))
    if (!length(same)) values[[same <- paste0(stem, 1e4 + length(values))]] <<- value
    as.name(same[1L])
  }
  flow <- \(value, stem) if (value %in% loose) name(value, stem) else value
  size <- \(value, stem = "nu") if (is.null(value) || value == 1) value else name(value, stem)
  outline$stages <- lapply(outline$stages, function(stage) {
    if (!is.null(stage$duration)) stage$duration <- name(stage$duration, "T", FALSE)
    stage$sizes <- lapply(stage$sizes, \(x) new_size(size(x$to), size(x$from), x$shape))
    stage$flows <- lapply(stage$flows, \(x) new_flow(x$to, x$from, flow(x$rate, "m")))
    stage$events <- lapply(stage$events, name_shares, \(share) flow(share, "f"))
    stage
  })
  outline$classes <- lapply(outline$classes, function(class) {
    Map(size, class[c("share", "size", "migration")], c("share", "size_factor", "migration_factor"))
  })
  replace(outline, "values", list(values))
}

# One of the shares in a new population is what the others leave.
name_shares <- function(event, name) {
  if (length(event$proportions)) event$proportions <- lapply(event$proportions, name)
  if (event$kind == "branch") {
    rest <- which.max(rev(vapply(event$proportions, is.numeric, NA)))
    rest <- length(event$sources) + 1L - rest
    event$proportions[[rest]] <- Reduce(\(a, b) fold_call("-", a, b), event$proportions[-rest], 1)
  }
  event
}

# The data know a template's sample by the name of its deme, even if that lives on.
with_sample_names <- function(outline, model) {
  outline$sampled <- model$populations
  events <- join_lists(lapply(outline$stages, `[[`, "events"))
  samples <- intersect(paste0(model$populations, "_sample"), field_of(events, "population", ""))
  if (is.null(model$template) || !length(samples)) {
    return(outline)
  }
  demes <- sub("_sample$", "", samples)
  rename_populations(outline, c(samples, demes), c(demes, paste0(demes, "_line")))
}

# The `arguments` of a fit, for the outline of its `model`: in scaled units, and with nothing that
# names the file's parameters.
outline_arguments <- function(arguments, model, values) {
  for (arg in intersect(settings, names(arguments))) {
    given <- arguments[[arg]]
    arguments[arg] <- list(given[!names(given) %in% model$parameters$name])
  }
  if (is.numeric(arguments[["sample_times"]])) {
    unit <- eval(model$time_unit, model_scope(model, values[model$parameters$name]))
    arguments$sample_times <- arguments$sample_times / unit
  }
  arguments
}
