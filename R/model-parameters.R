# Parameters' roles, and the default starts and bounds that follow from them, in scaled units.

role_defaults <- rbind(
  size = c(start = 1, lower = 1e-3, upper = 1e3),
  time = c(0.1, 1e-4, 10),
  rate = c(1, 0, 50),
  proportion = c(0.25, 0, 1),
  selection = c(-1, -500, 100),
  dominance = c(0.5, 0, 1),
  other = c(0.5, -100, 100)
)

# Every fit adds these.
reserved_parameters <- c("theta", "misid")

# A model's `parameters`, at the defaults for each role.
parameter_table <- function(name = character(), role = character()) {
  defaults <- unname(role_defaults[role, , drop = FALSE])
  list2DF(list(
    name = name, role = unname(role), start = defaults[, 1L], lower = defaults[, 2L],
    upper = defaults[, 3L], unit = rep(1, length(name))
  ))
}

# What the builder has seen of its parameters. `role` is named by parameter, and `alone` names
# those that have been a whole value. `fractions` are taken from 1 somewhere, and `in_sizes` are
# part of a size. `formulas` are the compound values, named by role, that starts must keep valid.
no_uses <- function() {
  list(
    role = character(), alone = character(), fractions = character(), in_sizes = character(),
    formulas = list(), constraints = constraint_table()
  )
}

note_uses <- function(uses, values, role) {
  for (value in Filter(is.language, unique(values))) {
    names <- all.vars(value)
    if (role == "size") uses$in_sizes <- union(uses$in_sizes, names)
    if (is.call(value)) {
      uses <- note_formula(uses, value, role)
    } else if (!names %in% uses$alone) {
      uses$role[names] <- role
      uses$alone <- c(uses$alone, names)
    }
  }
  uses
}

note_formula <- function(uses, value, role) {
  fresh <- setdiff(all.vars(value), names(uses$role))
  uses$role[fresh] <- ifelse(fresh %in% outside_exponents(value), role, "other")
  uses$fractions <- union(uses$fractions, taken_from_one(value))
  if (!any(vapply(uses$formulas, identical, TRUE, value))) {
    uses$formulas <- c(uses$formulas, stats::setNames(list(value), role))
  }
  if (rlang::is_call(value, "-", n = 2L) && is.symbol(value[[2L]]) && is.symbol(value[[3L]])) {
    pair <- constraint_table(as.character(value[[2L]]), as.character(value[[3L]]))
    uses$constraints <- unique(rbind(uses$constraints, pair))
  }
  uses
}

outside_exponents <- function(x) {
  if (!is.call(x)) {
    return(all.vars(x))
  }
  parts <- if (rlang::is_call(x, "^")) list(x[[2L]]) else if (!rlang::is_call(x, "exp")) x[-1L]
  unlist(lapply(as.list(parts), outside_exponents))
}

# The `f` and `g` of any `1 - f` or `1 - f - g` within `x`.
taken_from_one <- function(x) {
  if (!is.call(x)) {
    return(NULL)
  }
  taken <- NULL
  rest <- x
  while (rlang::is_call(rest, "-", n = 2L)) {
    if (is.symbol(rest[[3L]])) taken <- c(taken, as.character(rest[[3L]]))
    rest <- rest[[2L]]
  }
  c(if (identical(rest, 1)) taken, unlist(lapply(as.list(x[-1L]), taken_from_one)))
}

draft_parameters <- function(uses) {
  name <- as.character(names(uses$role))
  fraction <- name %in% uses$fractions
  keeps_role <- name %in% uses$alone & uses$role != "size"
  parameters <- parameter_table(name, replace(uses$role, fraction & !keeps_role, "proportion"))
  parameters$upper[fraction] <- 1
  # A share of a size can be neither none nor all of it.
  share <- parameters$role == "proportion" & name %in% uses$in_sizes
  parameters$start[share] <- 0.5
  parameters$lower[share] <- 1e-3
  parameters$upper[share] <- 1 - 1e-3
  parameters$start <- valid_starts(parameters, uses$formulas)
  parameters
}

# Doubles or halves one start at a time, for as long as that brings formulas nearer their ranges.
valid_starts <- function(parameters, formulas) {
  start <- stats::setNames(parameters$start, parameters$name)
  highest <- ifelse(names(formulas) == "proportion", 1, Inf)
  shortfalls <- function(values) {
    value <- suppressWarnings(vapply(formulas, eval, 0, parameter_scope(values)))
    pmin(pmax(1e-4 - value, value - highest, 0), 1e6, na.rm = TRUE) + 1e6 * is.na(value)
  }
  for (attempt in seq_len(20L * length(formulas))) {
    now <- shortfalls(start)
    if (all(now == 0)) break
    moved <- match(unique(unlist(lapply(formulas[now > 0], all.vars))), parameters$name)
    trials <- Map(function(i, factor) {
      replace(start, i, min(max(start[i] * factor, parameters$lower[i]), parameters$upper[i]))
    }, rep(moved, each = 2L), c(2, 0.5))
    after <- vapply(trials, \(trial) sum(shortfalls(trial)), 0)
    if (min(after) >= sum(now)) break
    start <- trials[[which.min(after)]]
  }
  unname(start)
}
