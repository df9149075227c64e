# The first step in reading a demes document: check each field alone, and fill in the defaults.

# `where` names the place in the document, and `problem` is a cli template.
abort_demes <- function(where, problem, envir = parent.frame()) {
  envir <- list2env(list(.where = where), parent = envir)
  abort(paste0("In {(.where)}: ", problem), "demes", NULL, envir = envir)
}

# Reports an abort_demes() within `code` as the cause of `problem`, a cli template.
in_demes_context <- function(code, problem, call, kind = "demes", envir = parent.frame()) {
  withCallingHandlers(code, demefit_error_demes = function(cause) {
    envir <- list2env(list(cause = cause), parent = envir)
    abort(c(problem, x = "{conditionMessage(cause)}"), kind, call, parent = NA, envir = envir)
  })
}

describe_yaml <- function(x) {
  if (is.list(x)) {
    kind <- if (is_mapping(x)) "mapping" else "list"
    return(paste(if (length(x) == 0L) "an empty" else "a", kind))
  }
  if (is.null(x)) "an empty value" else if (is.character(x)) dQuote(x, FALSE) else format(x)
}

# A rule's `read` gives the value of a field, or NULL if it is not what is `expected`.
field_rule <- function(expected, read) list(expected = expected, read = read)

number_rule <- function(expected, holds) {
  field_rule(expected, function(x) {
    x <- if (identical(x, "Infinity")) Inf else yaml_number(x)
    if (!is.na(x) && holds(x)) x
  })
}

list_rule <- function(expected, element, fewest = 0L) {
  field_rule(expected, function(x) {
    if (is_sequence(x) && length(x) >= fewest) {
      x <- lapply(x, element$read)
      if (all(lengths(x) > 0L)) x
    }
  })
}

choice_rule <- function(choices) {
  expected <- paste("one of", toString(choices))
  field_rule(expected, function(x) if (is.character(x) && x %in% choices) x)
}

# Names become R's symbols, which may have 10,000 bytes. deme_key() spells out each byte in four.
longest_name <- 500L

# A Python identifier.
is_deme_name <- function(x) {
  grepl("(*UTF)^[\\p{L}\\p{Nl}_][\\p{L}\\p{Nl}\\p{Mn}\\p{Mc}\\p{Nd}\\p{Pc}]*\\z", x, perl = TRUE)
}

name_rule <- function() {
  field_rule(
    paste("a name of up to", longest_name, "letters, digits and underscores, with no digit first"),
    function(x) if (is.character(x) && is_deme_name(x) && nchar(x) <= longest_name) x
  )
}

demes_rules <- local({
  text <- field_rule("text", function(x) if (is.character(x)) x)
  word <- field_rule("text", function(x) if (is.character(x) && nzchar(x)) x)
  name <- name_rule()
  mapping <- field_rule("a mapping", function(x) if (is_mapping(x)) x)
  items <- field_rule("a list", function(x) if (is_sequence(x)) x)
  some_items <- field_rule("a list that is not empty", \(x) if (length(x) > 0L) items$read(x))
  positive <- number_rule("a finite number above 0", function(x) x > 0 && x < Inf)
  end <- number_rule("a finite number of at least 0", function(x) x >= 0 && x < Inf)
  start <- number_rule("a number above 0", function(x) x > 0)
  fraction <- number_rule("a number from 0 to 1", function(x) x >= 0 && x <= 1)
  share <- number_rule("", function(x) x > 0 && x <= 1)
  shares <- "a list of numbers above 0 and at most 1"
  deme <- list(
    description = text, start_time = start, ancestors = list_rule("a list of deme names", name),
    proportions = list_rule(shares, share)
  )
  list(
    graph = list(
      description = text, doi = list_rule("a list of text", word), metadata = mapping,
      time_units = word, generation_time = positive, defaults = mapping, demes = some_items,
      migrations = items, pulses = items
    ),
    defaults = list(epoch = mapping, migration = mapping, pulse = mapping, deme = mapping),
    deme = deme,
    named_deme = c(list(name = name, defaults = mapping, epochs = some_items), deme),
    epoch = list(
      end_time = end, start_size = positive, end_size = positive,
      size_function = choice_rule(c("constant", "exponential", "linear")),
      selfing_rate = fraction, cloning_rate = fraction
    ),
    migration = list(
      demes = list_rule("a list of two or more deme names", name, 2L), source = name, dest = name,
      start_time = start, end_time = end, rate = fraction
    ),
    pulse = list(
      sources = list_rule("a list of one or more deme names", name, 1L), dest = name,
      time = positive, proportions = list_rule(shares, share, 1L)
    )
  )
})

# The mapping `x`, with each field read by its rule and `defaults` for those that it lacks.
read_fields <- function(x, rules, where, defaults = NULL, required = NULL) {
  if (!is_mapping(x)) abort_demes(where, "expected a mapping of fields, not {describe_yaml(x)}.")
  for (field in names(x)) {
    rule <- rules[[field]]
    if (is.null(rule)) {
      abort_demes(where, "{.val {field}} is not a field. The fields are {.field {names(rules)}}.")
    }
    value <- rule$read(x[[field]])
    if (is.null(value)) {
      abort_demes(where, "{.field {field}} must be {rule$expected},
                          not {describe_field(x[[field]])}.")
    }
    defaults[[field]] <- value
  }
  for (field in required) {
    if (is.null(defaults[[field]])) abort_demes(where, "{.field {field}} is missing.")
  }
  defaults
}

describe_field <- function(x) {
  if (!is_sequence(x) || length(x) == 0L) {
    return(describe_yaml(x))
  }
  paste0("[", toString(vapply(utils::head(x, 20L), describe_yaml, ""), width = 80L), "]")
}

no_fields <- structure(list(), names = character())

# `outer` holds the defaults that these override.
read_defaults <- function(x, kinds, where, outer = list()) {
  x <- read_fields(x %||% no_fields, demes_rules$defaults[kinds], where, no_fields)
  for (kind in names(x)) {
    outer[[kind]] <- read_fields(
      x[[kind]], demes_rules[[kind]], paste(kind, "of", where), outer[[kind]] %||% no_fields
    )
  }
  outer
}

# The document with numbers as numbers, defaults applied, and its demes named.
fill_demes_defaults <- function(document) {
  document <- read_fields(
    document, demes_rules$graph, "the top level", no_fields, c("time_units", "demes")
  )
  defaults <- read_defaults(document$defaults, names(demes_rules$defaults), "the defaults")
  check_pulse_total(defaults$pulse$proportions, "pulse of the defaults")
  fill <- function(kind, required) {
    entries <- document[[paste0(kind, "s")]]
    lapply(seq_along(entries), function(i) {
      read_fields(
        entries[[i]], demes_rules[[kind]], paste(kind, i), defaults[[kind]] %||% no_fields, required
      )
    })
  }
  document$defaults <- NULL
  document$demes <- Map(fill_deme, document$demes, seq_along(document$demes), list(defaults))
  names(document$demes) <- vapply(document$demes, `[[`, "", "name")
  document$migrations <- fill("migration", "rate")
  document$pulses <- fill("pulse", names(demes_rules$pulse))
  document
}

fill_deme <- function(deme, place, defaults) {
  deme <- read_fields(
    deme, demes_rules$named_deme, paste("deme", place), defaults$deme %||% no_fields, "name"
  )
  if (!is.null(deme$defaults)) {
    defaults <- read_defaults(deme$defaults, "epoch", paste("the defaults of", deme$name), defaults)
  }
  epochs <- deme$epochs %||% list(no_fields)
  deme$epochs <- lapply(seq_along(epochs), function(i) {
    read_fields(
      epochs[[i]], demes_rules$epoch, epoch_place(deme$name, i), defaults$epoch %||% no_fields
    )
  })
  deme
}

deme_place <- function(name) paste0("deme \"", name, "\"")

parameter_place <- function(name) paste0("parameter \"", name, "\"")

epoch_place <- function(name, i) paste("epoch", i, "of", deme_place(name))
