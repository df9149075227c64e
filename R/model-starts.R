# Default starts at which every formula of a builder model is in range.

# `formulas` are a draft's compound values, named by role, and `hashes` tell them apart. `mentions`
# pairs each formula with each parameter in it. `starts` is the last result of valid_starts().
no_formulas <- function() {
  list(
    formulas = list(), hashes = character(),
    mentions = list(formula = integer(), name = character()),
    starts = list(name = character(), default = numeric(), start = numeric(), formulas = 0L)
  )
}

keep_formulas <- function(uses, formulas) {
  hashes <- vapply(unname(formulas), rlang::hash, "")
  new <- !duplicated(hashes) & !hashes %in% uses$hashes
  names <- lapply(unname(formulas[new]), all.vars)
  places <- rep(length(uses$hashes) + seq_along(names), lengths(names))
  uses$hashes <- c(uses$hashes, hashes[new])
  uses$formulas <- c(uses$formulas, formulas[new])
  uses$mentions <- Map(c, uses$mentions, list(places, unlist(names)))
  uses
}

formulas_with <- function(uses, names) unique(uses$mentions$formula[uses$mentions$name %in% names])

# The starts of the last step are kept, so only new formulas and those of parameters whose defaults
# have changed need a look.
valid_starts <- function(parameters, uses) {
  last <- uses$starts
  start <- parameters$start
  if (length(uses$formulas) > 0L) {
    before <- match(parameters$name, last$name)
    kept <- !is.na(before) & last$default[before] == start & last$start[before] <= parameters$upper
    start[kept] <- last$start[before[kept]]
    new <- last$formulas + seq_len(length(uses$formulas) - last$formulas)
    doubted <- sort(union(new, formulas_with(uses, parameters$name[!kept])))
    if (length(doubted) > 0L) start <- repair_starts(start, parameters, uses, doubted)
  }
  list(
    name = parameters$name, default = parameters$start, start = unname(start),
    formulas = length(uses$formulas)
  )
}

# Takes the `doubted` formulas in order, each with a care for those that came before it.
repair_starts <- function(start, parameters, uses, doubted) {
  by_name <- function(x) parameter_scope(stats::setNames(x, parameters$name))
  scope <- by_name(start)
  delayedAssign("bounds", by_name(Map(c, parameters$lower, parameters$upper)))
  delayedAssign("mentions", list2env(split(uses$mentions$formula, uses$mentions$name)))
  for (failing in doubted) {
    last <- max(failing, uses$starts$formulas)
    if (shortfalls(uses$formulas[failing], scope) == 0) next
    for (attempt in seq_len(20L * last)) {
      moved <- unique(unlist(lapply(uses$formulas[failing], all.vars)))
      touched <- unique(unlist(mget(moved, mentions), use.names = FALSE))
      touched <- touched[touched <= last]
      failing <- touched[move_start(scope, mget(moved, bounds), uses$formulas[touched])]
      if (length(failing) == 0L) break
    }
  }
  unlist(mget(parameters$name, scope))
}

# Doubles or halves in `scope` the start that brings `formulas` nearest their ranges, of those that
# have `bounds`. Says which formulas are then still out of range, or none if no move helps.
move_start <- function(scope, bounds, formulas) {
  names <- rep(names(bounds), each = 2L)
  values <- unlist(Map(function(start, ends) {
    pmin(pmax(start * c(2, 0.5), ends[1L]), ends[2L])
  }, mget(names(bounds), scope), bounds))
  after <- lapply(seq_along(names), function(i) {
    shortfalls(formulas, list2env(stats::setNames(list(values[[i]]), names[i]), parent = scope))
  })
  best <- which.min(vapply(after, sum, 0))
  if (sum(after[[best]]) >= sum(shortfalls(formulas, scope))) {
    return(FALSE)
  }
  scope[[names[best]]] <- values[[best]]
  after[[best]] > 0
}

shortfalls <- function(formulas, scope) {
  value <- suppressWarnings(vapply(formulas, eval, 0, scope))
  highest <- ifelse(names(formulas) == "proportion", 1, Inf)
  pmin(pmax(1e-4 - value, value - highest, 0), 1e6, na.rm = TRUE) + 1e6 * is.na(value)
}
