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
  rows <- match(role, rownames(role_defaults))
  default <- function(column) unname(role_defaults[, column])[rows]
  list2DF(list(
    name = name, role = unname(role), start = default("start"), lower = default("lower"),
    upper = default("upper"), unit = rep(1, length(name))
  ))
}

# What the builder has seen of its parameters. `role` is named by parameter, and `alone` names
# those that have been a whole value. `fractions` are taken from 1 somewhere, and `in_sizes` are
# part of a size.
no_uses <- function() {
  uses <- list(
    role = character(), alone = character(), fractions = character(), in_sizes = character(),
    constraints = constraint_table()
  )
  c(uses, no_formulas())
}

# As setdiff(few, many), but it hashes only the few.
absent_from <- function(many, few) if (length(few) > 0L) few[!few %in% many[many %in% few]]

# `values` are named by role. A parameter has the role in which it is first a whole value, or else
# that of the first formula that has it.
note_uses <- function(uses, values) {
  values <- values[vapply(values, is.language, NA)]
  if (length(values) == 0L) {
    return(uses)
  }
  formula <- vapply(values, is.call, NA)
  mentions <- lapply(unname(values), all.vars)
  name <- unlist(mentions)
  role <- rep(names(values), lengths(mentions))
  alone <- rep(!formula, lengths(mentions))
  uses$in_sizes <- c(uses$in_sizes, absent_from(uses$in_sizes, unique(name[role == "size"])))
  if (any(formula)) {
    plain <- unlist(Map(\(x, names) names %in% outside_exponents(x), values, mentions))
    fresh <- absent_from(names(uses$role), unique(name))
    uses$role[fresh] <- replace(role, !plain, "other")[match(fresh, name)]
  }
  whole <- absent_from(uses$alone, unique(name[alone]))
  uses$role[whole] <- role[alone][match(whole, name[alone])]
  uses$alone <- c(uses$alone, whole)
  if (any(formula)) note_formulas(uses, values[formula]) else uses
}

note_formulas <- function(uses, formulas) {
  uses$fractions <- union(uses$fractions, unlist(lapply(formulas, taken_from_one)))
  differences <- Filter(function(x) {
    rlang::is_call(x, "-", n = 2L) && is.symbol(x[[2L]]) && is.symbol(x[[3L]])
  }, unname(formulas))
  if (length(differences) > 0L) {
    side <- function(i) vapply(differences, \(x) as.character(x[[i]]), "")
    uses$constraints <- add_constraints(uses$constraints, side(2L), side(3L))
  }
  keep_formulas(uses, formulas)
}

add_constraints <- function(constraints, greater, lesser) {
  greater <- c(constraints$greater, greater)
  lesser <- c(constraints$lesser, lesser)
  first <- !duplicated(Map(c, greater, lesser))
  constraint_table(greater[first], lesser[first])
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

default_parameters <- function(uses) {
  name <- as.character(names(uses$role))
  fraction <- which(name %in% uses$fractions)
  not_alone <- absent_from(uses$alone, name[fraction])
  recast <- fraction[name[fraction] %in% not_alone | uses$role[fraction] == "size"]
  parameters <- parameter_table(name, replace(unname(uses$role), recast, "proportion"))
  parameters$upper[fraction] <- 1
  # A share of a size can be neither none nor all of it.
  share <- which(parameters$role == "proportion")
  share <- share[!name[share] %in% absent_from(uses$in_sizes, name[share])]
  parameters$start[share] <- 0.5
  parameters$lower[share] <- 1e-3
  parameters$upper[share] <- 1 - 1e-3
  parameters
}
