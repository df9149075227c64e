# Turns users' starts, bounds and fixed values into an objective's parameters.

settings <- c("start", "lower", "upper", "fixed")

# A function's parameters are those that the user names but for the data's `others`, and have no
# roles.
function_parameters <- function(arguments, others, call) {
  given <- lapply(stats::setNames(nm = settings), \(arg) named_numbers(arguments[[arg]], arg, call))
  name <- setdiff(unlist(lapply(given, names), use.names = FALSE), c(others, "misid", "theta"))
  value <- lapply(given, \(x) unname(x[name]))
  middle <- (value$lower + value$upper) / 2
  positive <- which(value$lower > 0 & value$upper > 0)
  middle[positive] <- sqrt(value$lower[positive] * value$upper[positive])
  start <- as.double(ifelse(is.na(value$start), value$fixed, value$start))
  start[is.na(start)] <- middle[is.na(start)]
  if (!all(is.finite(start))) {
    abort(
      "A model that is a function needs a {.arg start}, or both bounds, for
       {.val {name[!is.finite(start)]}}.", "parameter", call
    )
  }
  reach <- 1e3 * ifelse(start == 0, 1, abs(start))
  list2DF(list(
    name = as.character(name), role = rep("other", length(name)), start = start,
    lower = as.double(ifelse(start < 0, -reach, start / 1e3)), upper = as.double(reach),
    unit = as.double(reach / 1e3)
  ))
}

named_numbers <- function(x, arg, call) {
  if (!length(x)) {
    return(stats::setNames(numeric(), character()))
  }
  values <- if (is.list(x) && all(lengths(x) == 1L)) unlist(x) else x
  if (!is.numeric(values) || anyNA(values) || !rlang::is_dictionaryish(values)) {
    abort_argument(x, "numbers named by parameter, each name once", arg, call)
  }
  values
}

parameter_values <- function(x, known, arg, call) {
  x <- named_numbers(x, arg, call)
  check_parameter_names(names(x), known, arg, call)
  wrong <- !is.finite(x) & x != c(start = 0, fixed = 0, lower = -Inf, upper = Inf)[[arg]]
  if (any(wrong)) {
    abort("{.arg {arg}} must be finite for {.val {names(x)[wrong]}}.", "parameter", call)
  }
  x
}

check_parameter_names <- function(names, known, arg, call) {
  if (length(names) && !is.character(names)) abort_argument(names, "names of parameters", arg, call)
  unknown <- names[!names %in% known]
  if (length(unknown)) {
    abort(c(
      "{.arg {arg}} names the unknown {cli::qty(length(unknown))}parameter{?s} {.val {unknown}}.",
      i = if (length(known)) "It can name {.val {known}}." else "There are no parameters."
    ), "parameter", call)
  }
}

# The objective with the `settings` among the user's `arguments`.
settle_parameters <- function(objective, arguments, call) {
  twice <- objective$parameters$name[duplicated.default(objective$parameters$name)]
  if (length(twice)) {
    abort("The model has a parameter {.val {twice}}, a name that this fit needs.", "model", call)
  }
  if (any(lengths(arguments[settings]) > 0L)) objective <- with_settings(objective, arguments, call)
  table <- searchable_bounds(objective$parameters)
  table$start <- pmin.int(pmax.int(table$start, table$lower), table$upper)
  pinned <- stats::setNames(table$lower, table$name)[objective$parameters$lower == table$upper]
  objective$values[objective$free] <- table$start[match(objective$free, table$name)]
  objective$parameters <- table
  hold(objective, pinned[names(pinned) %in% objective$free])
}

with_settings <- function(objective, arguments, call) {
  table <- objective$parameters
  # A scale has a closed form, so it takes no bounds.
  bounded <- searched(objective)
  start <- parameter_values(arguments[["start"]], table$name, "start", call)
  fixed <- parameter_values(arguments[["fixed"]], objective$free, "fixed", call)
  lower <- parameter_values(arguments[["lower"]], bounded, "lower", call)
  upper <- parameter_values(arguments[["upper"]], bounded, "upper", call)
  check_domains(table, list(lower = lower, upper = upper, fixed = fixed), call)
  table$lower[match(names(lower), table$name)] <- lower
  table$upper[match(names(upper), table$name)] <- upper
  start <- start[names(start) %in% setdiff(objective$free, names(fixed))]
  check_bounds(table, start, call)
  table$start[match(names(start), table$name)] <- start
  objective[c("parameters", "chosen")] <- list(table, names(start))
  hold(objective, fixed)
}

# Sizes and times are searched by their logarithms, and no search can reach infinity.
searchable_bounds <- function(table) {
  positive <- table$role %in% c("size", "time")
  table$upper[table$upper == Inf] <- 1e8 * pmax.int(table$unit, table$lower)[table$upper == Inf]
  table$lower[table$lower == -Inf] <- -1e8 * table$unit[table$lower == -Inf]
  least <- 1e-8 * pmin.int(table$unit, table$upper)
  table$lower[positive & table$lower <= 0] <- least[positive & table$lower <= 0]
  table
}

check_domains <- function(table, given, call) {
  for (arg in names(given)[lengths(given) > 0L]) {
    x <- given[[arg]]
    role <- table$role[match(names(x), table$name)]
    wrong <- (x < 0 & !role %in% c("selection", "dominance", "other")) |
      (x == 0 & (role == "theta" | role == "size" & arg != "lower")) |
      (x > 1 & role %in% c("proportion", "misid"))
    if (any(wrong)) {
      i <- which.max(wrong) # nolint: object_usage_linter.
      abort(
        "{.arg {arg}} gives {.val {names(x)[i]}} the value {x[[i]]}, which a {role[i]} parameter
         cannot take.", "parameter", call
      )
    }
  }
}

check_bounds <- function(table, start, call) {
  i <- match(TRUE, table$lower > table$upper)
  if (!is.na(i)) {
    abort(
      "The lower bound of {.val {table$name[i]}}, {table$lower[i]}, is above its upper bound,
       {table$upper[i]}.", "bounds", call
    )
  }
  rows <- match(names(start), table$name)
  i <- rows[match(TRUE, start < table$lower[rows] | start > table$upper[rows])]
  if (!is.na(i)) {
    abort(c(
      "The start of {.val {table$name[i]}}, {start[[table$name[i]]]}, is outside its bounds,
       {table$lower[i]} to {table$upper[i]}.",
      i = "Move the start, or change {.arg lower} or {.arg upper}."
    ), "bounds", call)
  }
}
