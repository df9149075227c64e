# The moves of the search. Each kind gives a list of outlines, in which one form may come several
# times with different values to start from.

# The outlines one move away, as a list by form of lists by start. `kinds` name the moves.
neighbours <- function(outline, kinds) {
  moves <- list(
    sizes = size_moves, migration = migration_moves, pulses = pulse_moves, tree = tree_moves,
    linked_selection = \(x) class_moves(x, "size"), barriers = \(x) class_moves(x, "migration")
  )
  children <- join_lists(lapply(moves[kinds], \(move) move(outline)))
  children <- lapply(children, \(child) settle_outline(drop_idle_stages(child)))
  children <- Filter(function(child) {
    child$key != outline$key && all(outline$kept %in% outline_uses(child))
  }, children)
  keys <- field_of(children, "key", "")
  split(children, factor(keys, unique(keys)))
}

size_moves <- function(outline) {
  changes <- lapply(stages_with(outline), function(i) {
    stage <- outline$stages[[i]]
    groups <- unique(c(as.list(stage$living), list(stage$living)))
    c(
      lapply(setdiff(stage$living, names(stage$sizes)), \(name) free_sizes(outline, i, name)),
      join_lists(lapply(groups, function(group) {
        within_stage(outline, i, \(cut, j) free_sizes(cut, j, group))
      })),
      join_lists(lapply(names(stage$sizes), function(name) {
        c(shape_moves(outline, i, name), date_moves(outline, i, name))
      }))
    )
  })
  c(before_stages(outline, \(older, j) free_sizes(older, j, outline$root)), join_lists(changes))
}

# The size that is given at stage `i` goes, or takes another shape: a step, a curve from the size
# before, or a step and then a curve. A step that is fixed or tied, and so not just its own
# `from` and `to`, is set free.
shape_moves <- function(outline, i, population) {
  size <- outline$stages[[i]]$sizes[[population]]
  constant <- size$shape == "constant"
  shape <- if (constant) "exponential" else size$shape
  first <- if (constant) outline_value(outline, size$to) else size_before(outline, i, population)
  outline <- with_parameter(outline, "nu", first)
  shapes <- list(
    NULL, new_size(size$to), new_size(size$to, NULL, shape),
    if (constant || is.null(size$from)) new_size(size$to, outline$fresh, shape) else size
  )
  c(
    lapply(shapes, \(other) give_size(outline, i, population, other)),
    if (constant && sum(outline_uses(outline) == deparse1(size$to)) != 2L) {
      list(give_size(outline, i, population, new_size(outline$fresh)))
    }
  )
}

# The size is given at the time of the stage before or after, or at a time of its own.
date_moves <- function(outline, i, population) {
  stage <- outline$stages[[i]]
  size <- stage$sizes[[population]]
  without <- give_size(outline, i, population, NULL)
  place <- \(other, j) give_size(other, j, population, size)
  lives <- stages_with(outline, population)
  vacant <- Filter(\(j) is.null(outline$stages[[j]]$sizes[[population]]), lives)
  c(
    lapply(intersect(i + c(-1L, 1L), vacant), place, other = without),
    if (length(drop_idle_stages(without)$stages) == length(outline$stages)) {
      c(
        list(place(cut_stage(without, i, 0.8), i + 1L)),
        if ((i - 1L) %in% lives) list(place(cut_stage(without, i - 1L, 0.2), i))
      )
    }
  )
}

migration_moves <- function(outline) {
  pairs <- ordered_pairs(outline_populations(outline))
  rates <- unique(join_lists(lapply(outline$stages, \(stage) lapply(stage$flows, `[[`, "rate"))))
  c(
    join_lists(Map(\(from, to) pair_moves(outline, from, to), pairs$from, pairs$to)),
    join_lists(lapply(unname(rates), \(rate) rate_moves(outline, rate)))
  )
}

# Migration one way is added, removed, given its own rate, or given that of the other way. Or it is
# added, removed or given its own rate both ways at once.
pair_moves <- function(outline, from, to) {
  stages <- stages_with(outline, c(from, to))
  flow_in <- \(i, ...) outline$stages[[i]]$flows[[flow_name(...)]]
  there <- Filter(\(i) !is.null(flow_in(i, from, to)), stages)
  back <- Filter(\(i) !is.null(flow_in(i, to, from)), stages)
  both <- c(from, to)
  first <- match(from, outline_populations(outline)) < match(to, outline_populations(outline))
  if (!length(there)) {
    return(if (length(stages)) {
      c(
        list(free_rate(outline, if (length(back)) back else stages, from, to, 0.02)),
        if (first && !length(back)) list(free_rate(outline, stages, both, rev(both), 0.02))
      )
    })
  }
  value <- outline_value(outline, flow_in(max(there), from, to)$rate)
  c(
    list(give_rate(outline, there, from, to, NULL), free_rate(outline, there, from, to, value)),
    list(Reduce(function(tied, i) {
      give_rate(tied, i, to, from, flow_in(i, from, to)$rate)
    }, there, outline)),
    if (first && identical(there, back)) {
      list(
        give_rate(outline, there, both, rev(both), NULL),
        free_rate(outline, there, both, rev(both), value)
      )
    }
  )
}

# The flows that have this `rate` start later, stop sooner, change it part-way, or run longer.
rate_moves <- function(outline, rate) {
  own <- lapply(outline$stages, \(stage) Filter(\(flow) identical(flow$rate, rate), stage$flows))
  stages <- which(lengths(own) > 0L)
  flows <- unique(unname(join_lists(own)))
  from <- field_of(flows, "from", "")
  to <- field_of(flows, "to", "")
  first <- min(stages)
  last <- max(stages)
  starts <- \(other, j) give_rate(other, first:(j - 1L), from, to, NULL)
  stops <- \(other, j, end = last + 1L) give_rate(other, j:end, from, to, NULL)
  changes <- \(j) free_rate(outline, stages[stages >= j], from, to, outline_value(outline, rate))
  beside <- intersect(c(first - 1L, last + 1L), stages_with(outline))
  c(
    lapply(stages[-1L], starts, other = outline), lapply(stages[-1L], changes),
    lapply(stages[-1L], stops, other = outline, end = last),
    join_lists(lapply(stages, function(i) {
      c(within_stage(outline, i, starts), within_stage(outline, i, stops))
    })),
    lapply(beside, \(i) give_rate(outline, i, from, to, rate)),
    list(give_rate(outline, stages, from, to, NULL))
  )
}

# A pulse is added, removed, or spread out as migration.
pulse_moves <- function(outline) {
  join_lists(lapply(seq_along(outline$stages), function(i) {
    stage <- outline$stages[[i]]
    removed <- lapply(which(field_of(stage$events, "kind", "") == "pulse"), function(k) {
      pulse <- stage$events[[k]]
      outline$stages[[i]]$events[[k]] <- NULL
      stages <- stages_with(outline, c(pulse$sources, pulse$population))
      list(outline, free_rate(outline, stages, pulse$sources, pulse$population, 0.5))
    })
    pairs <- ordered_pairs(if (!is.null(stage$duration)) stage$living else character())
    added <- Map(function(from, to) {
      within_stage(outline, i, \(other, j) with_pulse(other, j, from, to, 0.002))
    }, pairs$from, pairs$to)
    join_lists(c(removed, added))
  }))
}

# The class of sites with this `factor` is removed, or one is added. A class that changes nothing
# has no score, so a new one starts well away from that.
class_moves <- function(outline, factor) {
  has <- vapply(outline$classes, \(class) !identical(class[[factor]], 1), NA)
  if (any(has)) {
    return(lapply(which(has), \(k) replace(outline, "classes", list(outline$classes[-k]))))
  }
  if (factor == "migration" && !has_migration(outline)) {
    return(list())
  }
  Map(function(share, value) {
    outline <- with_parameter(outline, "share", share)
    class <- list(share = outline$fresh, size = 1, migration = 1)
    outline <- with_parameter(outline, paste0(factor, "_factor"), value)
    class[[factor]] <- outline$fresh
    outline$classes <- c(outline$classes, list(class))
    outline
  }, c(0.1, 0.4), c(0.1, 0.3))
}
