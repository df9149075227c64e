# The orders in which populations can have split, and the moves between them.

# The orders of five populations' splits number 180.
most_searched <- 4L

# For each order of the splits that lead to `populations`, its stages, with nothing else in them.
split_orders <- function(populations, root) {
  # Back in time, each of `lineages` has the present populations that it leads to.
  join <- function(lineages, stages, taken) {
    if (length(lineages) == 1L) {
      return(list(stages))
    }
    join_lists(lapply(utils::combn(length(lineages), 2L, simplify = FALSE), function(pair) {
      below <- intersect(populations, unlist(lineages[pair]))
      name <- if (length(lineages) == 2L) root else unused_name(paste(below, collapse = "_"), taken)
      stage <- new_stage(names(lineages), NULL, list(split_step(name, names(lineages)[pair])))
      lineages[[pair[1L]]] <- below
      names(lineages)[pair[1L]] <- name
      join(lineages[-pair[2L]], c(list(stage), stages), c(taken, name))
    }))
  }
  join(as.list(stats::setNames(nm = populations)), list(), c(populations, root))
}

# An outline for each order, with no migration and a size for each branch.
tree_outlines <- function(populations) {
  root <- if (length(populations) > 1L) unused_name("ancestral", populations) else populations
  lapply(split_orders(populations, root), function(stages) {
    outline <- new_outline(root, stages)
    for (i in seq_along(stages)) {
      outline <- with_parameter(outline, "T", 0.1)
      outline$stages[[i]]$duration <- outline$fresh
      outline <- free_sizes(outline, i, born_in(stages[[i]]))
    }
    settle_outline(outline)
  })
}

born_in <- function(stage) unlist(lapply(stage$events, `[[`, "into"))

tree_moves <- function(outline) c(swap_moves(outline), order_moves(outline), hybrid_moves(outline))

# Two of the present populations change places.
swap_moves <- function(outline) {
  stages <- outline$stages
  present <- if (length(stages)) setdiff(stages[[length(stages)]]$living, outline$root)
  if (length(present) < 3L) {
    return(list())
  }
  sisters <- lapply(join_lists(lapply(stages, `[[`, "events")), `[[`, "into")
  pairs <- Filter(function(pair) {
    !any(vapply(sisters, \(into) all(pair %in% into), NA))
  }, utils::combn(present, 2L, simplify = FALSE))
  lapply(pairs, \(pair) rename_populations(outline, pair, rev(pair)))
}

# The splits come in each other order. What precedes the first and follows the last stays as it is.
order_moves <- function(outline) {
  kinds <- lapply(outline$stages, \(stage) field_of(stage$events, "kind", ""))
  splits <- which(vapply(kinds, \(own) any(own %in% c("split", "branch")), NA))
  last <- if (length(splits)) outline$stages[[max(splits)]]
  plain <- !is.null(last$duration) && !any(unlist(kinds) %in% c("sample", "end"))
  if (!plain || !length(last$living) %in% 3:most_searched) {
    return(list())
  }
  root <- unused_name(outline$root, last$living)
  orders <- split_orders(last$living, root)
  others <- Filter(\(order) !identical(clades(order), clades(outline$stages)), orders)
  lapply(others, with_order, outline = outline, span = min(splits):max(splits), root = root)
}

# For each split in turn, the present populations that descend from it.
clades <- function(stages) {
  events <- join_lists(lapply(stages, `[[`, "events"))
  lapply(which(field_of(events, "kind", "") == "split"), function(k) {
    below <- events[[k]]$into
    for (event in events[-seq_len(k)]) {
      if (event$population %in% below) below <- union(below, event$into)
    }
    sort(intersect(stages[[length(stages)]]$living, below), method = "radix")
  })
}

# The outline with the stages of an `order` in place of those in the `span`. Present populations
# keep their last sizes and their flows, and the others take the first rate that there was.
with_order <- function(outline, order, span, root) {
  old <- outline$stages[span]
  last <- old[[length(old)]]
  child <- outline
  child$stages <- outline$stages[seq_len(span[1L] - 1L)]
  child <- rename_populations(child, outline$root, root)
  child$stages <- c(child$stages, order, outline$stages[-seq_len(max(span))])
  sizes <- rev(join_lists(lapply(old, `[[`, "sizes")))
  time <- sum(vapply(old[-length(old)], \(stage) outline_value(outline, stage$duration), 0), 1e-3)
  rate <- if (length(old) > 1L && length(old[[1L]]$flows)) old[[1L]]$flows[[1L]]$rate
  for (i in span[1L] - 1L + seq_along(order)) {
    stage <- child$stages[[i]]
    child <- with_parameter(child, "T", time / (length(order) - 1L))
    stage$duration <- child$fresh
    stage$flows <- Filter(\(flow) all(c(flow$from, flow$to) %in% stage$living), last$flows)
    child$stages[[i]] <- stage
    pairs <- ordered_pairs(stage$living)
    older <- !pairs$from %in% last$living | !pairs$to %in% last$living
    child <- give_rate(child, i, pairs$from[older], pairs$to[older], rate)
    known <- intersect(born_in(stage), intersect(last$living, names(sizes)))
    child <- free_sizes(child, i, setdiff(born_in(stage), known))
    for (name in known) child <- give_size(child, i, name, sizes[[name]])
  }
  child$stages[[i]]$duration <- last$duration
  pulses <- Filter(\(event) event$kind == "pulse", last$events)
  child$stages[[i]]$events <- c(child$stages[[i]]$events, pulses)
  child
}

# A population that splits off takes part of its ancestry from a third. That part may be large, and
# migration between the two may have stood in for it.
hybrid_moves <- function(outline) {
  join_lists(lapply(stages_with(outline), function(i) {
    born <- born_in(outline$stages[[i]])
    pairs <- ordered_pairs(outline$stages[[i]]$living)
    fit <- pairs$to %in% born & !pairs$from %in% born
    join_lists(Map(function(from, to) {
      both <- c(from, to)
      apart <- give_rate(outline, stages_with(outline, both), both, rev(both), NULL)
      list(with_pulse(outline, i, from, to, 0.002), with_pulse(apart, i, from, to, 0.3))
    }, pairs$from[fit], pairs$to[fit]))
  }))
}
