# An .est file: the ranges of a template's parameters, and the complex parameters made of them.

most_est_parameters <- 1000L

# `simple` has a record for each free parameter. `complex` has the formulas of the others, in an
# order in which they can be worked out, and `known` is as parse_formula() takes it.
parse_est <- function(lines) {
  heading <- grepl("^\\[", lines$text)
  titles <- toupper(gsub("[][[:space:]_]", "", lines$text[heading]))
  odd <- match(FALSE, titles %in% c("PARAMETERS", "RULES", "COMPLEXPARAMETERS"))
  if (!is.na(odd) || !isTRUE(heading[1L])) {
    abort_line(
      lines$line[if (is.na(odd)) 1L else which(heading)[odd]],
      "expected [PARAMETERS], [RULES] or [COMPLEX PARAMETERS]."
    )
  }
  section <- function(title, parse, ...) {
    rows <- which(titles[cumsum(heading)] == title & !heading)
    if (length(rows) > most_est_parameters) {
      abort_line(lines$line[rows[1L]], "a section may have up to {most_est_parameters} lines.")
    }
    Map(parse, lines$text[rows], lines$line[rows], MoreArgs = list(...), USE.NAMES = FALSE)
  }
  simple <- section("PARAMETERS", parse_range)
  complex <- section("COMPLEXPARAMETERS", split_complex)
  all <- c(simple, complex)
  names <- check_est_names(all)
  known <- stats::setNames(lapply(names, as.name), toupper(names))
  est <- parse_complex(complex, known)
  rules <- c(join_lists(lapply(simple, range_rules)), section("RULES", parse_rule))
  flagged <- function(flag) names[vapply(all, \(x) flag %in% x$flags, NA)]
  c(est, list(
    simple = simple, rules = lapply(rules, resolve_rule, est$known, names[seq_along(simple)]),
    integers = flagged("integer"), outputs = flagged("output"), reference = flagged("reference")
  ))
}

est_flags <- c("output", "hide", "bounded", "reference", "paraminrange")

# The keywords of a line, and "integer" if its first field says so.
parse_flags <- function(first, keywords, line) {
  if (!first %in% c("0", "1")) abort_line(line, "a parameter's line starts with 0 or 1.")
  unknown <- keywords[!tolower(keywords) %in% est_flags]
  if (length(unknown) > 0L) abort_line(line, "{.val {unknown[1]}} is no keyword of an .est file.")
  c(tolower(keywords), if (first == "1") "integer")
}

parse_range <- function(text, line) {
  fields <- split_fields(text)
  # The manual's own examples leave the distribution out.
  if (length(fields) < 5L || tolower(fields[5L]) %in% est_flags) {
    if (!grepl("unif$", tolower(fields[3L]))) fields <- append(fields, "unif", 2L)
  }
  if (length(fields) < 5L || any(tolower(fields[4:5]) %in% est_flags)) {
    abort_line(line, "expected 0 or 1, a name, unif or logunif, a minimum and a maximum.")
  }
  if (!tolower(fields[3L]) %in% c("unif", "logunif")) {
    abort_line(line, "the distribution {.val {fields[3]}} is neither unif nor logunif.")
  }
  ends <- plain_numbers(fields[4:5])
  if (any(is.infinite(ends))) abort_line(line, "the range of {.val {fields[2]}} is infinite.")
  list(
    name = fields[2L], line = line, ends = fields[4:5],
    range = if (anyNA(ends)) ends else sort(ends), logarithmic = tolower(fields[3L]) == "logunif",
    flags = parse_flags(fields[1L], fields[-(1:5)], line)
  )
}

# An end of a range that is another parameter is a rule.
range_rules <- function(parameter) {
  rules <- list(
    list(sides = c(parameter$name, parameter$ends[1L]), line = parameter$line),
    list(sides = c(parameter$ends[2L], parameter$name), line = parameter$line)
  )
  rules[is.na(parameter$range)]
}

parse_rule <- function(text, line) {
  parts <- regmatches(text, regexec("^(\\S+?)\\s*([<>])=?\\s*(\\S+)$", text, perl = TRUE))[[1L]]
  if (length(parts) == 0L) abort_line(line, "a rule is of the form A < B or A > B.")
  list(sides = parts[if (parts[3L] == ">") c(2L, 4L) else c(4L, 2L)], line = line)
}

# The greater and the lesser side, each the symbol of a simple parameter or a number.
resolve_rule <- function(rule, known, simple) {
  sides <- parse_fields(rule$sides, known, rule$line)
  plain <- vapply(sides, \(x) is.numeric(x) || (is.symbol(x) && as.character(x) %in% simple), NA)
  if (!all(plain)) {
    abort_line(rule$line, "only simple parameters and numbers can bound a parameter, and
                           {.val {rule$sides[!plain][1]}} is neither.")
  }
  sides
}

split_complex <- function(text, line) {
  parts <- regmatches(text, regexec("^(\\S+)\\s+([^=[:space:]]+)\\s*=(.*)$", text))[[1L]]
  if (length(parts) == 0L) abort_line(line, "expected 0 or 1, a name, = and a formula.")
  words <- split_fields(trimws(parts[4L]))
  last <- max(which(!tolower(words) %in% est_flags), 0L)
  list(
    name = parts[3L], line = line, text = paste(words[seq_len(last)], collapse = " "),
    flags = parse_flags(parts[2L], words[seq_along(words) > last], line)
  )
}

check_est_names <- function(parameters) {
  names <- field_of(parameters, "name", "")
  refuse <- function(wrong, why) {
    i <- match(TRUE, wrong)
    if (!is.na(i)) abort_line(parameters[[i]]$line, "{.val {strtrim(names[i], 100)}} {why}.")
  }
  refuse(nchar(names) > 100L, "is longer than a name's 100 characters")
  refuse(!is.na(plain_numbers(names)) | startsWith(names, ".."), "cannot be a name")
  refuse(names %in% reserved_parameters, "is a name that a fit keeps for itself. Use capitals")
  refuse(duplicated(toupper(names)), "is defined twice; fastsimcoal2 ignores case")
  names
}

# A complex parameter that turns out to be a constant is replaced by it.
parse_complex <- function(complex, known) {
  names <- field_of(complex, "name", "")
  parse <- function(i) parse_formula(complex[[i]]$text, known, complex[[i]]$line)
  needs <- lapply(seq_along(complex), \(i) match(all.vars(parse(i)), names, 0L))
  order <- dependency_order(needs)
  if (length(order) < length(complex)) {
    first <- complex[[setdiff(seq_along(complex), order)[1L]]]
    abort_line(first$line, "{.val {first$name}} rests on a definition that goes round in a circle.")
  }
  formulas <- list()
  for (i in order) {
    formula <- parse(i)
    if (is.language(formula)) formulas[[names[i]]] <- formula
    if (is.numeric(formula)) known[[toupper(names[i])]] <- formula
  }
  list(complex = formulas, known = known)
}

# The places of a list, each after those that it `needs`. Those that rest on a circle are left out.
dependency_order <- function(needs) {
  order <- integer()
  waiting <- seq_along(needs)
  repeat {
    blocked <- rep(waiting, lengths(needs[waiting]))[unlist(needs[waiting]) %in% waiting]
    ready <- setdiff(waiting, blocked)
    if (length(ready) == 0L) {
      return(order)
    }
    order <- c(order, ready)
    waiting <- setdiff(waiting, ready)
  }
}
