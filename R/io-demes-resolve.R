# The second step in reading a demes document: infer what it leaves out and check that its parts
# agree. The result is a graph: the specification's resolved form, with its demes named.
#
# A number that depends on parameters carries its formula as an attribute, which follows it into
# every field that inherits it.

with_formula <- function(value, formula) structure(as.vector(value), formula = formula)

formula_of <- function(value) attr(value, "formula") %||% value

is_free <- function(value) !is.null(attr(value, "formula"))

demes_tolerance <- 1e-9

most_migrations <- 2e5

resolve_demes <- function(document) {
  generation_time <- document$generation_time
  if (document$time_units == "generations") {
    if (!identical(generation_time %||% 1, 1)) {
      abort_demes("the top level", "{.field generation_time} must be 1 with time in generations.")
    }
  } else if (is.null(generation_time)) {
    abort_demes("the top level", "{.field generation_time} is needed, since {.field time_units} is
                                  {.val {document$time_units}} and not {.val generations}.")
  }
  known <- new.env(parent = emptyenv())
  demes <- lapply(document$demes, function(deme) {
    assign(deme_key(deme$name), resolve_deme(deme, known), known)
  })
  pulses <- Map(resolve_pulse, document$pulses, seq_along(document$pulses), list(known))
  list(
    description = document$description %||% "", doi = document$doi %||% list(),
    metadata = document$metadata %||% no_fields, time_units = document$time_units,
    generation_time = generation_time %||% 1, demes = demes,
    migrations = resolve_migrations(document$migrations, known),
    pulses = pulses[order(-field_of(pulses, "time"))]
  )
}

# An environment's keys are in the locale's encoding, which may not hold a deme's name.
deme_key <- function(name) iconv(enc2utf8(name), "UTF-8", "ASCII", sub = "byte")

deme_end <- function(deme) deme$epochs[[length(deme$epochs)]]$end_time

epoch_starts <- function(deme) {
  c(list(deme$start_time), lapply(deme$epochs[-length(deme$epochs)], `[[`, "end_time"))
}

find_demes <- function(names, known, field, where, hint = "") {
  if (anyDuplicated(names)) {
    abort_demes(where, "{.field {field}} names {.val {names[[anyDuplicated(names)]]}} twice.")
  }
  lapply(names, function(name) {
    known[[deme_key(name)]] %||%
      abort_demes(where, "{.field {field}} names {.val {name}}, which is not a deme{hint}.")
  })
}

resolve_deme <- function(deme, known) {
  where <- deme_place(deme$name)
  if (!is.null(known[[deme_key(deme$name)]])) abort_demes(where, "another deme has this name.")
  ancestors <- find_demes(deme$ancestors, known, "ancestors", where, " listed before this one")
  proportions <- deme$proportions %||% rep(list(1), length(ancestors) == 1L)
  if (length(proportions) != length(ancestors)) {
    abort_demes(where, "{.field proportions} must have one value for each of the ancestors.")
  }
  total <- sum(unlist(proportions))
  if (length(ancestors) > 0L && abs(total - 1) > demes_tolerance) {
    abort_demes(where, "{.field proportions} sum to {total}, not 1.")
  }
  start <- resolve_start(deme$start_time, ancestors, where)
  list(
    name = deme$name, description = deme$description %||% "", start_time = start,
    ancestors = deme$ancestors %||% list(), proportions = proportions,
    epochs = resolve_epochs(deme$epochs, start, deme$name)
  )
}

resolve_start <- function(start, ancestors, where) {
  if (length(ancestors) == 0L) {
    if (!identical(start %||% Inf, Inf)) {
      abort_demes(where, "a deme with a finite {.field start_time} needs {.field ancestors}.")
    }
    return(Inf)
  }
  if (is.null(start)) {
    start <- deme_end(ancestors[[1L]])
    if (length(ancestors) > 1L || start == 0) {
      abort_demes(where, "{.field start_time} is needed, unless a single ancestor ends then.")
    }
  }
  for (ancestor in ancestors) {
    if (start >= ancestor$start_time || start < deme_end(ancestor)) {
      abort_absent(ancestor, "start_time", start, where)
    }
  }
  start
}

abort_absent <- function(deme, field, time, where) {
  abort_demes(where, "{.field {field}} is {time}, but {.val {deme$name}} exists only from just after
                      {deme$start_time} until {deme_end(deme)}.")
}

resolve_epochs <- function(epochs, start, name) {
  size <- NULL
  for (i in seq_along(epochs)) {
    epoch <- epochs[[i]]
    end <- epoch$end_time %||% if (i == length(epochs)) 0
    if (is.null(end)) {
      abort_demes(epoch_place(name, i), "{.field end_time} is needed in all but the last epoch.")
    }
    if (end >= start) {
      abort_demes(
        epoch_place(name, i), "{.field end_time} is {end}, but the epoch starts at {start}. Times
        count back from the present, and epochs go from oldest to youngest."
      )
    }
    epochs[[i]] <- c(
      list(end_time = end), resolve_sizes(epoch, size, start == Inf, epoch_place(name, i)),
      list(selfing_rate = epoch$selfing_rate %||% 0, cloning_rate = epoch$cloning_rate %||% 0)
    )
    size <- epochs[[i]]$end_size
    start <- end
  }
  epochs
}

resolve_sizes <- function(epoch, previous, endless, where) {
  from <- epoch$start_size %||% previous %||% epoch$end_size %||%
    abort_demes(where, "{.field start_size} or {.field end_size} is needed.")
  to <- epoch$end_size %||% from
  steady <- endless || identical(from, to)
  shape <- epoch$size_function %||% if (steady) "constant" else "exponential"
  if (endless && (shape != "constant" || from != to)) {
    abort_demes(where, "the size must be constant in an epoch with no finite start.")
  }
  if (shape == "constant") from <- to <- constant_size(from, to, where)
  list(start_size = from, end_size = to, size_function = shape)
}

# If either end of a constant epoch is free, the other follows it.
constant_size <- function(from, to, where) {
  if (from != to || (is_free(from) && is_free(to) && !identical(from, to))) {
    abort_demes(where, "{.field start_size} and {.field end_size} differ in a constant epoch.")
  }
  if (is_free(from)) from else to
}

resolve_migrations <- function(entries, known) {
  members <- lengths(lapply(entries, `[[`, "demes"))
  if (sum(pmax(members * (members - 1), 1)) > most_migrations) {
    abort_demes("migrations", "there are more than {format_count(most_migrations)}.")
  }
  migrations <- lapply(seq_along(entries), function(i) {
    resolve_entry(entries[[i]], known, paste("migration", i))
  })
  migrations <- as.list(join_lists(migrations))
  if (length(migrations) > 1L) check_migrations_together(migrations)
  migrations
}

# The one-way migrations that an entry of the file stands for.
resolve_entry <- function(entry, known, where) {
  ends <- c(entry$source, entry$dest)
  if (length(ends) != if (is.null(entry$demes)) 2L else 0L) {
    abort_demes(where, "give either {.field demes}, or both {.field source} and {.field dest}.")
  }
  if (is.null(entry$demes)) {
    if (ends[1L] == ends[2L]) abort_demes(where, "{.field source} and {.field dest} are the same.")
    demes <- find_demes(ends, known, "source or dest", where)
    return(list(resolve_migration(entry, demes[[1L]], demes[[2L]], where)))
  }
  demes <- find_demes(entry$demes, known, "demes", where)
  pairs <- which(lower.tri(diag(length(demes))), arr.ind = TRUE)
  unlist(recursive = FALSE, Map(function(first, second) {
    there <- resolve_migration(entry, first, second, where)
    list(there, replace(there, c("source", "dest"), there[c("dest", "source")]))
  }, demes[pairs[, 2L]], demes[pairs[, 1L]]))
}

resolve_migration <- function(entry, source, dest, where) {
  earliest <- extreme_time("min", source$start_time, dest$start_time)
  latest <- extreme_time("max", deme_end(source), deme_end(dest))
  start <- entry$start_time %||% earliest
  end <- entry$end_time %||% latest
  if (earliest <= latest) {
    abort_demes(where, "{.val {c(source$name, dest$name)}} never exist at the same time.")
  }
  if (max(start, end) > earliest || min(start, end) < latest) {
    abort_demes(where, "it runs from {start} to {end}, but {.val {c(source$name, dest$name)}}
                        exist together only from {earliest} to {latest}.")
  }
  if (start <= end) {
    abort_demes(where, "{.field start_time} ({start}) must be above {.field end_time} ({end}).")
  }
  list(
    source = source$name, dest = dest$name, start_time = start, end_time = end, rate = entry$rate
  )
}

# The "min" or "max" of two times, at any values of the parameters.
extreme_time <- function(which, a, b) {
  if (!is_free(a) && !is_free(b)) {
    return(if (which == "min") min(a, b) else max(a, b))
  }
  times <- setdiff(list(a, b), list(if (which == "min") Inf else 0))
  if (length(times) == 1L) {
    return(times[[1L]])
  }
  with_formula(do.call(which, times), call(which, formula_of(a), formula_of(b)))
}

# For each migration, the next one for the same source and destination, or NA.
following_migrations <- function(migrations) {
  pair <- paste(field_of(migrations, "source", ""), field_of(migrations, "dest", ""))
  sorted <- order(match(pair, pair), -field_of(migrations, "start_time"))
  following <- integer(length(migrations))
  following[sorted] <- sorted[seq_along(sorted) + 1L]
  replace(following, which(pair[following] != pair), NA)
}

check_migrations_together <- function(migrations) {
  start <- field_of(migrations, "start_time")
  end <- field_of(migrations, "end_time")
  dest <- field_of(migrations, "dest", "")
  clash <- which(start[following_migrations(migrations)] > end)[1L]
  if (!is.na(clash)) {
    abort_demes("migrations", "two from {.val {migrations[[clash]]$source}} to {.val {dest[clash]}}
                               overlap in time.")
  }
  # Each deme's changes of rate in order, stops first. They sum to 0, so one running total serves.
  rate <- field_of(migrations, "rate")
  sorted <- order(rep(match(dest, dest), 2L), -c(end, start))
  excess <- sorted[cumsum(c(-rate, rate)[sorted]) > 1 + demes_tolerance][1L]
  if (!is.na(excess)) {
    abort_demes("migrations", "the rates into {.val {c(dest, dest)[excess]}} sum to more than 1.")
  }
}

check_pulse_total <- function(proportions, where) {
  total <- sum(unlist(proportions))
  if (total > 1 + demes_tolerance) {
    abort_demes(where, "{.field proportions} sum to {total}, which is more than 1.")
  }
}

resolve_pulse <- function(pulse, place, known) {
  where <- paste("pulse", place)
  if (pulse$dest %in% pulse$sources) abort_demes(where, "{.field dest} is one of the sources.")
  if (length(pulse$proportions) != length(pulse$sources)) {
    abort_demes(where, "{.field proportions} must have one value for each of the sources.")
  }
  check_pulse_total(pulse$proportions, where)
  time <- pulse$time
  for (source in find_demes(pulse$sources, known, "sources", where)) {
    if (time >= source$start_time || time < deme_end(source)) {
      abort_absent(source, "time", time, where)
    }
  }
  dest <- find_demes(pulse$dest, known, "dest", where)[[1L]]
  if (time > dest$start_time || time <= deme_end(dest)) {
    abort_demes(where, "{.field time} is {time}, but {.val {dest$name}} can receive a pulse only
                        from {dest$start_time} until just before {deme_end(dest)}.")
  }
  pulse[names(demes_rules$pulse)]
}
