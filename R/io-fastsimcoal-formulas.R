# The arithmetic of fastsimcoal2's files. A formula becomes a call that is built here from a few
# fixed functions, so nothing in a file is ever parsed or run as R.

most_formula_tokens <- 200L
most_formula_depth <- 20L

number_pattern <- "([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?"

# NA for text that is not a plain number.
plain_numbers <- function(text) {
  plain <- grepl(paste0("^[-+]?", number_pattern, "$"), text)
  replace(rep(NA_real_, length(text)), plain, as.numeric(text[plain]))
}

# Operators from the loosest to the tightest, each with the R function that it stands for.
formula_operators <- list(
  c("<" = "<", ">" = ">", "<=" = "<=", ">=" = ">=", "!=" = "!="),
  c("%min%" = "pmin.int", "%max%" = "pmax.int"), c("+" = "+", "-" = "-"), c("*" = "*", "/" = "/")
)
formula_functions <- c("log", "log10", "exp", "abs", "pow10")

# The call, or its value if it has no parameters. All of these functions take vectors.
compute <- function(fun, ...) {
  arguments <- list(...)
  if (fun == "ifelse" && !is.language(arguments[[1L]])) {
    return(arguments[[if (isTRUE(arguments[[1L]] != 0)) 2L else 3L]])
  }
  formula <- as.call(c(as.name(fun), arguments))
  known <- !any(vapply(arguments, is.language, NA))
  if (known) as.double(suppressWarnings(eval(formula, baseenv()))) else formula
}

# A name may hold any character, so those that hold an operator are looked for first.
formula_tokens <- function(text, names) {
  operator <- "%min%|%max%|[<>!]=|[-+*/()?:<>]"
  odd <- grep(operator, names, value = TRUE)
  odd <- gsub("([[:punct:]])", "\\\\\\1", odd[order(-nchar(odd))])
  whole <- paste0("(", paste(c(odd, number_pattern), collapse = "|"), ")(?=$|\\s|", operator, ")")
  pattern <- paste0("(?i)", whole, "|", operator, "|((?!", operator, ")\\S)+")
  regmatches(text, gregexpr(pattern, text, perl = TRUE))[[1L]]
}

# `known` has the symbol or the constant of each parameter, named in capitals, since fastsimcoal2
# ignores case.
parse_formula <- function(text, known, line) {
  if (nchar(text) > 100L * most_formula_tokens) abort_line(line, "a formula is too long.")
  parser <- list2env(list(
    tokens = formula_tokens(text, names(known)), at = 1L, known = known, text = text, line = line
  ))
  if (length(parser$tokens) > most_formula_tokens) {
    abort_line(line, "a formula may have up to {most_formula_tokens} terms and signs.")
  }
  formula <- parse_choice(parser, 0L)
  expect_token(parser, "")
  if (is.numeric(formula) && !is.finite(formula)) abort_line(line, "{.val {text}} is {formula}.")
  formula
}

# One formula for each field of a template.
parse_fields <- function(fields, known, line) {
  numbers <- plain_numbers(fields)
  values <- as.list(numbers)
  rest <- !is.finite(numbers)
  values[rest] <- lapply(fields[rest], function(field) {
    known[[toupper(field)]] %||% parse_formula(field, known, line)
  })
  values
}

next_token <- function(parser) {
  if (parser$at > length(parser$tokens)) "" else parser$tokens[[parser$at]]
}

take_token <- function(parser) {
  token <- next_token(parser)
  parser$at <- parser$at + 1L
  token
}

expect_token <- function(parser, expected) {
  token <- take_token(parser)
  if (token != expected) abort_token(parser, token)
}

abort_token <- function(parser, token) {
  fault <- if (nzchar(token)) "has {.val {token}} out of place." else "ends too soon."
  abort_line(parser$line, paste("the formula {.val {parser$text}}", fault))
}

# condition ? a : b
parse_choice <- function(parser, depth) {
  first <- parse_operation(parser, 1L, depth)
  if (next_token(parser) != "?") {
    return(first)
  }
  take_token(parser)
  yes <- parse_choice(parser, depth + 1L)
  expect_token(parser, ":")
  compute("ifelse", first, yes, parse_choice(parser, depth + 1L))
}

parse_operation <- function(parser, level, depth) {
  if (level > length(formula_operators)) {
    return(parse_term(parser, depth))
  }
  operators <- formula_operators[[level]]
  left <- parse_operation(parser, level + 1L, depth)
  while (tolower(next_token(parser)) %in% names(operators)) {
    fun <- operators[[tolower(take_token(parser))]]
    left <- compute(fun, left, parse_operation(parser, level + 1L, depth))
  }
  left
}

parse_term <- function(parser, depth) {
  if (depth > most_formula_depth) {
    abort_line(parser$line, "a formula may be nested up to {most_formula_depth} deep.")
  }
  token <- take_token(parser)
  if (token %in% c("-", "+")) {
    return(compute(token, parse_term(parser, depth + 1L)))
  }
  called <- tolower(token) %in% formula_functions && next_token(parser) == "("
  if (called || token == "(") {
    if (called) take_token(parser)
    inner <- parse_choice(parser, depth + 1L)
    expect_token(parser, ")")
    return(switch(tolower(token),
      "(" = inner,
      pow10 = compute("^", 10, inner),
      compute(tolower(token), inner)
    ))
  }
  parse_name(parser, token)
}

parse_name <- function(parser, token) {
  number <- plain_numbers(token)
  value <- if (!is.na(number)) number else if (nzchar(token)) parser$known[[toupper(token)]]
  if (!is.null(value)) {
    return(value)
  }
  if (token %in% c("", ")", "?", ":", unlist(lapply(formula_operators, names)))) {
    abort_token(parser, token)
  }
  abort_line(parser$line, if (next_token(parser) == "(") {
    "{.val {token}} is none of the functions {.val {formula_functions}}."
  } else if (length(parser$known) == 0L) {
    "{.val {token}} is no number. A template needs its {.file .est} file as {.arg parameters}."
  } else {
    "{.val {token}} is neither a number nor a parameter that the {.file .est} file defines."
  })
}
