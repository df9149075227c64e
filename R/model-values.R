# The values that users give the builder: numbers and one-sided formulas.

#' Sizes that change over time
#'
#' Give one of these as a `size` in [add_epoch()], or in [set_size()] to run across epochs.
#'
#' @param from,to The sizes at the start and at the end of the change, relative to the ancestral
#'   size. Each is a positive number or a one-sided formula. With `from = NULL` the population
#'   starts from the size that it has.
#' @return An object of class `demefit_size`.
#' @examples
#' demography("A") |> add_epoch(~T, size = exponential(~nuB, ~nuF))
#' demography("A") |> add_epoch(0.1, size = linear(to = 5))
#' @export
exponential <- function(from = NULL, to) {
  rlang::check_required(to)
  changing_size(from, to, "exponential")
}

#' @rdname exponential
#' @export
linear <- function(from = NULL, to) {
  rlang::check_required(to)
  changing_size(from, to, "linear")
}

changing_size <- function(from, to, shape, call = caller_env()) {
  if (!is.null(from)) from <- as_value(from, "size", "from", call)
  size <- list(from = from, to = as_value(to, "size", "to", call), shape = shape)
  structure(size, class = "demefit_size")
}

# The number or expression that `x` states. `role` sets the range that a number must lie in.
as_value <- function(x, role, arg, call) {
  if (rlang::is_formula(x, lhs = FALSE)) {
    x <- check_expression(x[[2L]], arg, call)
    while (rlang::is_call(x, "(")) x <- x[[2L]]
    if (is.symbol(x)) {
      return(x)
    }
    trial <- trial_value(x, arg, call)
    if (length(all.vars(x)) > 0L) {
      return(x)
    }
    x <- trial
  }
  if (!is.numeric(x) || length(x) != 1L) {
    abort_argument(x, "a number or a one-sided formula such as ~nu", arg, call)
  }
  check_number(x,
    min = if (role == "size") -Inf else 0, above = if (role == "size") 0 else -Inf,
    max = if (role == "proportion") 1 else Inf, arg = arg, call = call
  )
  as.double(x)
}

trial_value <- function(expression, arg, call) {
  scope <- parameter_scope(rlang::rep_named(all.vars(expression), 0.25))
  value <- tryCatch(suppressWarnings(eval(expression, scope)), error = identity)
  if (!is.numeric(value) || length(value) != 1L) {
    cause <- if (inherits(value, "error")) value
    abort("The formula for {.arg {arg}} must give one number.", "model", call, cause)
  }
  value
}

check_expression <- function(expression, arg, call) {
  parameters <- all.vars(expression)
  reserved <- intersect(parameters, reserved_parameters)
  if (length(reserved) > 0L) {
    abort(c(
      "{.arg {arg}} has a parameter named {.val {reserved}}.",
      i = "A fit keeps that name for itself. Choose another."
    ), "model", call)
  }
  known <- function(name) exists(name, baseenv()) || name %in% getNamespaceExports("stats")
  unknown <- Filter(Negate(known), setdiff(all.names(expression), parameters))
  if (length(unknown) > 0L) {
    abort(c(
      "{.arg {arg}} calls {.fn {unknown}}.",
      i = "A formula can call only functions of base R and stats. For a changing size, write
           {.code exponential(~a, ~b)} with no {.code ~} before it."
    ), "model", call)
  }
  expression
}

# One value for each name of `x`, a named list or a named numeric vector.
as_named_values <- function(x, example, arg, call) {
  if (!(is.list(x) || is.numeric(x)) || !rlang::is_named(x)) {
    abort(
      "Every element of {.arg {arg}} must have a name, as in {.code {example}}.", "argument", call
    )
  }
  repeated <- unique(names(x)[duplicated(names(x))])
  if (length(repeated) > 0L) {
    abort("{.arg {arg}} names {.val {repeated}} more than once.", "argument", call)
  }
  as.list(x)
}

is_single_value <- function(x) {
  inherits(x, c("formula", "demefit_size")) || (!is.list(x) && is.null(names(x)))
}

# What users give as `size`, as a `demefit_size` for each of the populations that it is for.
given_sizes <- function(size, living, call) {
  if (length(size) == 0L) {
    return(list())
  }
  if (is_single_value(size)) {
    size <- rlang::rep_named(living, list(size))
  } else {
    size <- as_named_values(size, "list(A = ~nu1, B = 0.5)", "size", call)
    check_living(names(size), living, call)
  }
  lapply(size[!vapply(size, is.null, NA)], function(given) {
    if (inherits(given, "demefit_size")) {
      return(given)
    }
    value <- as_value(given, "size", "size", call)
    list(from = value, to = value, shape = "constant")
  })
}

# The same for each population whose present size is in `current`, with nothing left out.
epoch_sizes <- function(given, current) {
  Map(function(now, size) {
    list(from = size$from %||% now, to = size$to %||% now, shape = size$shape %||% "constant")
  }, current, given[names(current)])
}

# What users give as `migration`: a list of flows with `from`, `to` and `rate`, named "from -> to".
given_flows <- function(migration, living, call) {
  if (length(migration) == 0L) {
    return(list())
  }
  if (inherits(migration, "demefit_flows")) {
    flows <- list(unclass(migration))
  } else if (is_single_value(migration)) {
    rate <- as_value(migration, "rate", "migration", call)
    if (length(living) == 1L && !identical(rate, 0)) {
      abort(c(
        "{.arg migration} needs two populations, and only {.val {living}} is alive.",
        i = "Call {.fn add_split} before this epoch."
      ), "model", call)
    }
    flows <- lapply(living, \(from) lapply(setdiff(living, from), new_flow, from, rate))
  } else {
    migration <- as_named_values(migration, 'list("A -> B" = ~m)', "migration", call)
    flows <- Map(\(...) arrow_flows(..., living, call), names(migration), migration)
  }
  flows <- join_lists(flows)
  names(flows) <- vapply(flows, \(flow) paste(flow$from, "->", flow$to), "")
  repeated <- unique(names(flows)[duplicated(names(flows))])
  if (length(repeated) > 0L) {
    abort("{.arg migration} gives {.val {repeated}} more than once.", "model", call)
  }
  flows
}

new_flow <- function(to, from, rate) list(from = from, to = to, rate = rate)

arrow_pattern <- "<->|->|<-"

arrow_flows <- function(text, rate, living, call) {
  ends <- trimws(strsplit(text, arrow_pattern)[[1L]])
  if (length(ends) != 2L || ends[1L] == ends[2L]) {
    abort(c(
      "{.val {text}} does not name migration between two populations.",
      i = "Write {.val A -> B} for migrants that go from A to B, or {.val A <-> B} for both ways."
    ), "model", call)
  }
  check_living(ends, living, call)
  rate <- as_value(rate, "rate", "migration", call)
  both <- list(new_flow(ends[2L], ends[1L], rate), new_flow(ends[1L], ends[2L], rate))
  both[c(grepl("->", text, fixed = TRUE), grepl("<-", text, fixed = TRUE))]
}

check_living <- function(populations, living, call) {
  absent <- setdiff(populations, living)
  if (length(absent) > 0L) {
    abort(c(
      "The model has no living population {.val {absent}} at this point.",
      i = "It has {.val {living}}."
    ), "populations", call)
  }
}

check_population_names <- function(x, arg = caller_arg(x), call = caller_env()) {
  if (!is.character(x) || length(x) == 0L || anyNA(x) || !all(nzchar(x))) {
    abort_argument(x, "names of populations", arg, call)
  }
  if (anyDuplicated(x)) {
    abort("{.arg {arg}} names {.val {x[anyDuplicated(x)]}} more than once.", "populations", call)
  }
}
