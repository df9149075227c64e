# Which values of a demes model are free: moments' options file, or the same said in R.
#
# Both become a list of `parameters`, `constraints` and `uL`. Each parameter has a `name`, bounds
# if any, and `paths` into the document, such as c("demes", "A", "epochs", "1", "start_size"),
# which count from 1.

read_options_file <- function(file, call) {
  document <- read_yaml_document(file, call)
  in_demes_context(parse_options(document), "{.file {file}} is not a valid options file.", call)
}

options_rules <- function() {
  text <- demes_rules$graph$time_units
  items <- demes_rules$graph$migrations
  bound <- number_rule("a number of at least 0", function(x) x >= 0)
  list(
    top = list(parameters = items, constraints = items, uL = demes_rules$graph$generation_time),
    parameter = list(
      name = text, values = demes_rules$graph$demes, lower_bound = bound, upper_bound = bound
    ),
    constraint = list(
      params = list_rule("a list of two parameters", text, 2L),
      constraint = choice_rule(c("greater_than", "less_than"))
    )
  )
}

# moments passes over fields that it does not know, so its users' files may hold some.
option_fields <- function(x, rules, where, required) {
  if (is_mapping(x)) {
    unknown <- setdiff(names(x), c(names(rules), "description"))
    if (length(unknown) > 0L) {
      warn("The options file has {.val {unknown}} in {where}, where it means nothing.", "demes")
    }
    x <- x[names(x) %in% names(rules)]
  }
  read_fields(x, rules, where, no_fields, required)
}

parse_options <- function(document) {
  rules <- options_rules()
  options <- option_fields(document, rules$top, "the top level", "parameters")
  parameters <- lapply(seq_along(options$parameters), function(i) {
    where <- paste("parameter", i)
    entry <- option_fields(options$parameters[[i]], rules$parameter, where, c("name", "values"))
    paths <- lapply(option_paths(entry$values), count_from_one)
    list(name = entry$name, lower = entry$lower_bound, upper = entry$upper_bound, paths = paths)
  })
  pairs <- lapply(seq_along(options$constraints), function(i) {
    where <- paste("constraint", i)
    entry <- options$constraints[[i]] |>
      option_fields(rules$constraint, where, names(rules$constraint))
    if (length(entry$params) > 2L) abort_demes(where, "{.field params} must name two parameters.")
    if (entry$constraint == "greater_than") entry$params else rev(entry$params)
  })
  constraints <- constraint_table(field_of(pairs, 1L, ""), field_of(pairs, 2L, ""))
  list(parameters = parameters, constraints = constraints, uL = options$uL)
}

# The keys that lead to each leaf of nested mappings, and the leaf.
option_paths <- function(x, path = character()) {
  if (!is.list(x)) {
    return(list(c(path, as.character(x))))
  }
  join_lists(lapply(seq_along(x), function(i) option_paths(x[[i]], c(path, names(x)[i]))))
}

count_from_one <- function(path) {
  places <- grepl("^[0-9]+$", path)
  replace(path, places, as.numeric(path[places]) + 1)
}

options_from_paths <- function(parameters, call) {
  if (length(parameters) > 0L && !rlang::is_named(parameters)) {
    abort_argument(parameters, "the path of an options file, or a named list", "parameters", call)
  }
  parameters <- Map(function(name, paths) {
    if (!is.character(paths) || anyNA(paths)) {
      expected <- 'paths such as "demes/A/epochs/1/start_size"'
      abort_argument(paths, expected, paste0("parameters$", name), call)
    }
    list(name = name, paths = strsplit(paths, "/", fixed = TRUE))
  }, names(parameters), parameters)
  list(parameters = unname(parameters), constraints = constraint_table())
}

parse_constraints <- function(constraints, call) {
  sides <- lapply(strsplit(to_utf8(as.character(constraints)), "[<>]"), trimws)
  if (!is.character(constraints %||% "") || any(lengths(sides) != 2L)) {
    abort_argument(constraints, 'orders such as "TA > TB"', "constraints", call)
  }
  less <- grepl("<", constraints, fixed = TRUE)
  sides[less] <- lapply(sides[less], rev)
  constraint_table(field_of(sides, 1L, ""), field_of(sides, 2L, ""))
}

# The values that can be free, as patterns of their paths, and their roles.
free_values <- c(
  "demes/[^/]+/epochs/-?[0-9]+/(start|end)_size" = "size",
  "demes/[^/]+/(epochs/-?[0-9]+/end|start)_time" = "time",
  "migrations/-?[0-9]+/(start|end)_time" = "time",
  "pulses/-?[0-9]+/time" = "time",
  "migrations/-?[0-9]+/rate" = "rate",
  "(demes/[^/]+|pulses/-?[0-9]+)/proportions/-?[0-9]+" = "proportion"
)

path_role <- function(path, where) {
  text <- paste(path, collapse = "/")
  matches <- vapply(paste0("^", names(free_values), "$"), grepl, TRUE, text)
  if (!any(matches)) {
    abort_demes(where, "{.val {text}} is not a size, a time, a migration rate or a proportion.")
  }
  free_values[[which(matches)]]
}

# The positions by which `[[` reaches the value at `path`.
locate_value <- function(document, path, where) {
  places <- integer()
  node <- document
  for (key in path) {
    # As in Python, -1 is the last.
    keys <- names(node) %||% c(seq_along(node), seq_along(node) - length(node) - 1L)
    place <- (match(key, keys) - 1L) %% length(node) + 1L
    if (is.na(place)) {
      abort_demes(where, "the model states no {.val {paste(path, collapse = '/')}} (counting from
                          1), so it has no value to start from.")
    }
    places <- c(places, place)
    node <- node[[place]]
  }
  places
}

# The `document` with a formula on each free value, and the `parameters` with `role` and `start`.
free_parameters <- function(document, parameters) {
  names <- field_of(parameters, "name", "")
  for (i in seq_along(parameters)) {
    if (nchar(names[i]) > longest_name) {
      abort_demes(paste("parameter", i), "a name may have up to {longest_name} characters.")
    }
    where <- parameter_place(names[i])
    if (names[i] %in% c(reserved_parameters, names[-i])) abort_demes(where, "that name is taken.")
    paths <- unique(parameters[[i]]$paths)
    role <- unique(vapply(paths, path_role, "", where))
    if (length(role) != 1L) abort_demes(where, "it must stand for values of one kind.")
    places <- lapply(paths, locate_value, document = document, where = where)
    values <- lapply(places, function(place) document[[place]])
    if (any(vapply(values, is_free, TRUE))) {
      abort_demes(where, "one of its values belongs to another parameter.")
    }
    start <- unique(unlist(values))
    if (length(start) > 1L) abort_demes(where, "its values differ in the model: {start}.")
    if (start == Inf) abort_demes(where, "an infinite time cannot be free.")
    for (place in places) document[[place]] <- with_formula(start, as.name(names[i]))
    parameters[[i]][c("role", "start")] <- list(role, start)
  }
  document$demes <- lapply(document$demes, balance_proportions)
  list(document = document, parameters = parameters)
}

# The last of a deme's proportions that is not free takes up what the others leave.
balance_proportions <- function(deme) {
  free <- vapply(deme$proportions, is_free, TRUE)
  if (!any(free)) {
    return(deme)
  }
  if (all(free)) {
    abort_demes(deme_place(deme$name), "{.field proportions} sum to 1, so not all can be free.")
  }
  last <- max(which(!free))
  rest <- Reduce(\(a, b) call("-", a, formula_of(b)), deme$proportions[-last], 1)
  deme$proportions[[last]] <- with_formula(deme$proportions[[last]], rest)
  deme
}
