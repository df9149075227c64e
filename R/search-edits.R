# The edits from which moves are made. Each gives an outline whose values keep its history as near
# as they can to what it was.

# The outline with a new parameter, whose symbol is `fresh`. settle_outline() numbers it.
with_parameter <- function(outline, stem, value) {
  name <- paste0(stem, 1e4 + length(outline$values))
  outline$values[[name]] <- value
  outline$fresh <- as.name(name)
  outline
}

outline_value <- function(outline, value) {
  if (is.symbol(value)) {
    return(outline$values[[as.character(value)]])
  }
  eval(value, parameter_scope(outline$values))
}

# Whether `value` is a parameter that stands nowhere else, and may be replaced.
is_loose <- function(outline, value) {
  is.symbol(value) && !as.character(value) %in% outline$kept &&
    sum(outline_uses(outline) == as.character(value)) == 1L
}

# The numbers of the stages in which time passes and all of `populations` live.
stages_with <- function(outline, populations = NULL) {
  which(vapply(outline$stages, function(stage) {
    !is.null(stage$duration) && all(populations %in% stage$living)
  }, NA))
}

# Stage `i` as two, of which the later has this `share` of its time.
cut_stage <- function(outline, i, share) {
  stage <- outline$stages[[i]]
  if (is_loose(outline, stage$duration)) {
    whole <- outline_value(outline, stage$duration)
    outline <- with_parameter(outline, "T", whole * (1 - share))
    early <- outline$fresh
    outline <- with_parameter(outline, "T", whole * share)
    late <- outline$fresh
  } else {
    outline <- with_parameter(outline, "part", share)
    whole <- if (is.call(stage$duration)) call("(", stage$duration) else stage$duration
    early <- bquote(.(whole) * (1 - .(outline$fresh)))
    late <- bquote(.(whole) * .(outline$fresh))
  }
  outline$stages[[i]]$duration <- early
  added <- new_stage(stage$living, late, flows = stage$flows)
  outline$stages <- append(outline$stages, list(added), i)
  outline
}

# Where a new time is tried within a stage. Spectra resolve time on a logarithmic scale, so the
# stage that ends at the present is tried nearer its end.
cut_shares <- function(outline, i) {
  if (i < max(stages_with(outline))) {
    return(c(0.25, 0.7))
  }
  whole <- outline_value(outline, outline$stages[[i]]$duration)
  c(recent_times(outline, 0.04 * whole) / whole, 0.04, 0.2, 0.6)
}

# Times well under the `least` that is tried anyway, which two-locus statistics can resolve.
recent_times <- function(outline, least) {
  times <- outline$recent * c(2, 10, 50)
  times[times < least / 2]
}

# `edit(outline, j)` for a stage j that begins at each trial time within stage `i`.
within_stage <- function(outline, i, edit) {
  lapply(cut_shares(outline, i), \(share) edit(cut_stage(outline, i, share), i + 1L))
}

# The same for a new first stage, in which the ancestor is alone.
before_stages <- function(outline, edit) {
  durations <- if (length(outline$stages)) c(0.05, 0.3, 1.2) else c(0.01, 0.1, 0.7)
  if (!length(outline$stages)) durations <- c(recent_times(outline, 0.01), durations)
  lapply(durations, function(duration) {
    outline <- with_parameter(outline, "T", duration)
    outline$stages <- c(list(new_stage(outline$root, outline$fresh)), outline$stages)
    edit(outline, 1L)
  })
}

# The outline without the stages at whose start nothing happens.
drop_idle_stages <- function(outline) {
  idle <- vapply(outline$stages, \(stage) length(stage$events) + length(stage$sizes) == 0L, NA)
  for (i in rev(which(idle))) {
    if (i == 1L || is.null(outline$stages[[i]]$duration)) {
      outline$stages[[i]] <- NULL
    } else {
      outline <- join_stages(outline, i)
    }
  }
  outline
}

# Stage `i` becomes part of the one before, if they have the same flows and free durations.
join_stages <- function(outline, i) {
  pair <- outline$stages[i - 1:0]
  durations <- lapply(pair, `[[`, "duration")
  same <- identical(unname(pair[[1L]]$flows), unname(pair[[2L]]$flows))
  if (same && all(vapply(durations, is_loose, NA, outline = outline))) {
    whole <- sum(vapply(durations, outline_value, 0, outline = outline))
    outline <- with_parameter(outline, "T", whole)
    outline$stages[[i - 1L]]$duration <- outline$fresh
    outline$stages[[i]] <- NULL
  }
  outline
}

# `size` is from new_size(), or NULL to take away the one that is given.
give_size <- function(outline, i, population, size) {
  sizes <- outline$stages[[i]]$sizes
  sizes[[population]] <- size
  outline$stages[[i]]$sizes <- sizes[intersect(outline$stages[[i]]$living, names(sizes))]
  outline
}

# The size that `population` brings to stage `i`. A curve counts as having reached its end.
size_before <- function(outline, i, population) {
  for (event in rev(outline$stages[[i]]$events)) {
    if (population %in% event$into) population <- event$population
  }
  # The ancestor starts at 1, and so does a population that is founded by admixture.
  before <- if (i > 1L) outline$stages[[i - 1L]]
  if (!population %in% before$living) {
    return(1)
  }
  size <- before$sizes[[population]]
  if (is.null(size)) size_before(outline, i - 1L, population) else outline_value(outline, size$to)
}

# Each of `populations` takes a size of its own at stage `i`.
free_sizes <- function(outline, i, populations) {
  for (population in populations) {
    outline <- with_parameter(outline, "nu", size_before(outline, i, population))
    outline <- give_size(outline, i, population, new_size(outline$fresh))
  }
  outline
}

# Migration from each of `from` to the matching one of `to` in these `stages`. A `rate` of NULL
# stops it.
give_rate <- function(outline, stages, from, to, rate) {
  for (i in stages) {
    flows <- outline$stages[[i]]$flows
    living <- outline$stages[[i]]$living
    for (k in which(from %in% living & to %in% living)) {
      flows[[flow_name(from[k], to[k])]] <- if (!is.null(rate)) new_flow(to[k], from[k], rate)
    }
    outline$stages[[i]]$flows <- sort_flows(flows, living)
  }
  outline
}

free_rate <- function(outline, stages, from, to, value) {
  outline <- with_parameter(outline, "m", value)
  give_rate(outline, stages, from, to, outline$fresh)
}

with_pulse <- function(outline, i, from, to, share) {
  outline <- with_parameter(outline, "f", share)
  pulse <- pulse_step(from, to, outline$fresh)
  outline$stages[[i]]$events <- c(outline$stages[[i]]$events, list(pulse))
  outline
}

rename_populations <- function(outline, old, new) {
  rename <- \(names) c(new, names)[match(names, c(old, names))]
  in_fields <- function(record, fields) {
    fields <- intersect(fields, names(record))
    replace(record, fields, lapply(record[fields], rename))
  }
  outline$stages <- lapply(outline$stages, function(stage) {
    stage$events <- lapply(stage$events, in_fields, c("population", "sources", "into"))
    stage$flows <- lapply(stage$flows, in_fields, c("from", "to"))
    names(stage$flows) <- vapply(stage$flows, \(flow) flow_name(flow$from, flow$to), "")
    names(stage$sizes) <- rename(names(stage$sizes))
    in_fields(stage, "living")
  })
  in_fields(outline, "root")
}

# The populations' ordered pairs, as `from` and `to`.
ordered_pairs <- function(populations) {
  from <- rep(populations, each = length(populations))
  to <- rep(populations, length(populations))
  list(from = from[from != to], to = to[from != to])
}

outline_populations <- function(outline) {
  unique(c(outline$root, unlist(lapply(outline$stages, `[[`, "living"))))
}

has_migration <- function(outline) any(lengths(lapply(outline$stages, `[[`, "flows")) > 0L)

has_gene_flow <- function(outline) {
  kinds <- field_of(join_lists(lapply(outline$stages, `[[`, "events")), "kind", "")
  has_migration(outline) || any(kinds %in% c("pulse", "branch"))
}

# The outline with one new rate wherever two populations have none.
connect_outline <- function(outline) {
  outline <- with_parameter(outline, "m", 0.5)
  for (i in stages_with(outline)) {
    pairs <- ordered_pairs(outline$stages[[i]]$living)
    apart <- !flow_name(pairs$from, pairs$to) %in% names(outline$stages[[i]]$flows)
    outline <- give_rate(outline, i, pairs$from[apart], pairs$to[apart], outline$fresh)
  }
  settle_outline(outline)
}
