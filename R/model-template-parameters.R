# The roles, bounds, order and starts of a template's parameters.

# How far past its range a parameter that is not `bounded` may go.
unbounded_reach <- 100

# The template's values, named by the role that they give a parameter.
template_places <- function(template) {
  of <- function(records, field) lapply(unname(records), `[[`, field)
  events <- template$events
  bottleneck <- field_of(events, "resize", "") == "bottleneck"
  list(
    size = c(of(template$demes, "size"), of(events[!bottleneck], "size")),
    time = c(of(events, "time"), of(template$demes, "age")),
    proportion = of(events, "share"), rate = join_lists(of(template$matrices, "rates")),
    growth = c(of(template$demes, "growth"), of(events, "growth")),
    other = c(of(events[bottleneck], "size"), of(events, "matrix"), template$mutation_rate)
  )
}

symbol_names <- function(values) vapply(Filter(is.symbol, values), as.character, "")

# All the names that `values` rest on, through the `complex` parameters.
names_behind <- function(values, complex) {
  names <- unique(unlist(lapply(values, all.vars)))
  for (name in rev(names(complex))) {
    if (name %in% names) names <- union(names, all.vars(complex[[name]]))
  }
  names
}

# A parameter has the role of a place where it stands alone, or else of one that it helps to give.
# It is NA if the history does not depend on it.
template_roles <- function(template, names) {
  places <- template_places(template)
  alone <- lapply(places, symbol_names)
  found <- c(alone, lapply(places, names_behind, template$complex))
  role <- rep(names(found), lengths(found))[match(names, unlist(found))]
  # What sets a growth rate through a formula may be in any units.
  role[role %in% "growth" & !names %in% alone$growth] <- "other"
  replace(role, role %in% "other" & names %in% ratio_sizes(template, alone$size), "size")
}

# The whole numbers that a complex parameter divides by one of the `sizes`, or the other way round.
# They are sizes too, as a founder's is in a growth rate. Each is named by its ratio.
ratio_sizes <- function(template, sizes) {
  unlist(lapply(template$complex, function(formula) {
    names <- if (rlang::is_call(formula, "/") && length(all.names(formula)) == 3L) all.vars(formula)
    if (any(names %in% sizes)) setdiff(intersect(names, template$integers), sizes)
  }))
}

# For each simple parameter its `role`, its bounds, and the `top` of the range in which it starts.
# `order` has the lesser of each constraint before the greater.
template_ranges <- function(template, est) {
  name <- field_of(est$simple, "name", "")
  ends <- vapply(est$simple, `[[`, c(0, 0), "range")
  bounded <- vapply(est$simple, \(x) any(c("bounded", "paraminrange") %in% x$flags), NA)
  lower <- replace(ends[1L, ], is.na(ends[1L, ]), -Inf)
  top <- replace(ends[2L, ], is.na(ends[2L, ]), Inf)
  ranges <- list(
    name = name, role = template_roles(template, name), lower = lower, top = top,
    upper = ifelse(bounded | top == lower | top <= 0, top, unbounded_reach * top),
    logarithmic = field_of(est$simple, "logarithmic", NA)
  )
  places <- template_places(template)
  fractions <- name %in% symbol_names(c(places$proportion, places$rate))
  ranges$upper[fractions] <- pmin(ranges$upper[fractions], 1)
  ranges <- apply_rules(ranges, c(est$rules, merger_rules(template, name)))
  signed <- ranges$lower < 0 & ranges$role != "growth"
  ranges$role[which(signed | ranges$role == "proportion" & ranges$upper > 1)] <- "other"
  ranges
}

migration_can_stop <- function(template) {
  any(field_of(template$events, "nomig", NA)) || length(template$matrices) == 0L ||
    any(vapply(template$matrices, \(matrix) length(matrix$rates) == 0L, NA))
}

# Lineages that come to a deme after its only way out has passed are stranded. So where one merger
# leads into another, their times keep their order, and the search can follow that edge.
merger_rules <- function(template, simple) {
  if (!migration_can_stop(template)) {
    return(NULL)
  }
  moves <- Filter(moves_lineages, template$events)
  from <- field_of(moves, "from", "")
  only <- !from %in% from[duplicated(from)] & vapply(moves, \(event) identical(event$share, 1), NA)
  mergers <- stats::setNames(moves[only], from[only])
  rules <- lapply(unname(mergers), function(first) {
    then <- mergers[[first$to]]
    times <- list(then$time, first$time)
    free <- symbol_names(times) %in% simple
    plain <- any(free) && sum(free, vapply(times, is.numeric, NA)) == 2L
    if (plain && then$to != first$from && !identical(then$time, first$time)) times
  })
  rules[lengths(rules) > 0L]
}

# Each rule is a greater and a lesser side. Bounds pass along them.
apply_rules <- function(ranges, rules) {
  place <- function(side) {
    names <- vapply(rules, \(x) if (is.symbol(x[[side]])) as.character(x[[side]]) else "", "")
    match(names, ranges$name)
  }
  greater <- place(1L)
  lesser <- place(2L)
  for (k in which(is.na(greater) != is.na(lesser))) {
    if (is.na(lesser[k])) {
      ranges$lower[greater[k]] <- max(ranges$lower[greater[k]], rules[[k]][[2L]])
    } else {
      ranges$upper[lesser[k]] <- min(ranges$upper[lesser[k]], rules[[k]][[1L]])
    }
  }
  both <- !is.na(greater + lesser)
  ranges$constraints <- add_constraints(NULL, ranges$name[greater[both]], ranges$name[lesser[both]])
  ranges$below <- unname(split(lesser[both], factor(greater[both], seq_along(ranges$name))))
  ranges$order <- dependency_order(ranges$below)
  circle <- ranges$name[!seq_along(ranges$name) %in% ranges$order]
  if (length(circle) > 0L) abort_line(NULL, "No order of {.val {circle}} suits rules and events.")
  spread_bounds(ranges)
}

spread_bounds <- function(ranges) {
  for (i in ranges$order) ranges$lower[i] <- max(ranges$lower[c(i, ranges$below[[i]])])
  short <- ranges$top <= ranges$lower
  ranges$top[short] <- ranges$lower[short] + abs(ranges$lower[short])
  for (i in rev(ranges$order)) {
    ranges$top[i] <- min(ranges$top[i], ranges$upper[i])
    below <- ranges$below[[i]]
    ranges$top[below] <- pmin(ranges$top[below], ranges$top[i])
    ranges$upper[below] <- pmin(ranges$upper[below], ranges$upper[i])
  }
  empty <- ranges$name[!(ranges$lower <= ranges$upper & is.finite(ranges$upper - ranges$lower))]
  if (length(empty) > 0L) {
    abort_line(NULL, "No value of {.val {empty[1]}} suits its range, the rules and the events.")
  }
  ranges
}

# Points that keep the constraints, at the fractions `u` of each parameter's range. Unless `whole`,
# they keep to its top two orders of magnitude, but for sizes whose range is logunif.
range_points <- function(ranges, u, whole = FALSE) {
  points <- matrix(0, nrow(u), ncol(u), dimnames = list(ranges$name, NULL))
  for (i in ranges$order) {
    top <- ranges$top[i]
    wide <- whole || ranges$logarithmic[i] && ranges$role[i] %in% "size"
    least <- ranges$lower[i]
    if (least >= 0) least <- max(least, top * if (wide) 1e-6 else 1e-2)
    for (k in ranges$below[[i]]) least <- pmax(least, points[k, ])
    at <- u[i, ]
    points[i, ] <- if (all(least > 0)) least * (top / least)^at else least + (top - least) * at
  }
  points
}

# The middle of the ranges if that is a history, or else the first of many points that is.
valid_start <- function(model, ranges) {
  count <- length(ranges$name)
  # Times with one range start apart, in the order in which the file lists their events.
  listed <- match(ranges$name, unlist(lapply(model$template$events, \(x) all.vars(x$time))))
  rank <- replace((rank(listed) - 0.5) / sum(!is.na(listed)) - 0.5, is.na(listed), 0)
  points <- range_points(ranges, matrix(0.5 + rank %o% c(0.2, -0.2), count, 2L))
  problems <- cpp_history_problems(model, points)
  if (!anyNA(problems) && count > 0L) {
    # Multiples of unrelated irrational numbers fill the cube evenly, and need no seed.
    u <- (log(seq_len(count) + exp(1)) * 1e3 * pi) %o% seq_len(500L) %% 1
    points <- cbind(range_points(ranges, u), range_points(ranges, u, whole = TRUE))
    problems <- c(cpp_history_problems(model, points), problems)
  }
  if (!anyNA(problems)) {
    fault <- paste0("It gives no history", if (count > 0L) " at any values that were tried", ".")
    abort_line(NULL, paste(fault, "{problems[length(problems) - 1L]}"))
  }
  stats::setNames(points[, match(NA, problems)], ranges$name)
}

# Each `unit` places the fit's random starts: sizes fall around it and times below it. For rates of
# migration and growth it is 1 in scaled units, and they start there or as near as their ranges let.
template_parameters <- function(model, ranges, start) {
  role <- ranges$role
  unit <- pmax(abs(ranges$top), abs(ranges$lower))
  unit[role %in% "size"] <- start[role %in% "size"]
  places <- template_places(model$template)
  for (i in which(role %in% c("rate", "growth") & ranges$lower < ranges$upper)) {
    slope <- rate_slope(model, places[[role[i]]], replace(start, i, unit[i]), i, role[i])
    if (is.na(slope)) {
      role[i] <- "other"
      next
    }
    unit[i] <- 1 / slope
    aim <- unit[i] * if (role[i] == "rate") 1 else -0.1
    moved <- replace(start, i, min(max(aim, ranges$lower[i]), ranges$top[i]))
    ordered <- ranges$name[i] %in% unlist(ranges$constraints)
    if (!ordered && is.na(cpp_history_problems(model, moved))) start <- moved
  }
  unused <- is.na(role) & !ranges$name %in% unlist(ranges$constraints)
  list2DF(list(
    name = ranges$name, role = replace(role, role %in% c(NA, "growth"), "other"),
    start = unname(start), lower = replace(ranges$lower, unused, start[unused]),
    upper = replace(as.double(ranges$upper), unused, start[unused]),
    unit = replace(unit, unit == 0, 1)
  ))
}

# How steeply the scaled `rates` rise with parameter i, from 0 to its value in `point`. It is NA for
# one that acts otherwise: a parameter carries migration only if there is none without it.
rate_slope <- function(model, rates, point, i, role) {
  rates <- lapply(unique(Filter(is.language, rates)), per_unit_time)
  scaled <- model_values(model, rates, cbind(replace(point, i, 0), point))
  slope <- max(abs(scaled[, 2L] - scaled[, 1L])) / point[[i]]
  carries <- role == "growth" || any(scaled[, 1L] == 0 & scaled[, 2L] != 0, na.rm = TRUE)
  if (carries && isTRUE(slope > 0 && slope < Inf)) slope else NA
}
