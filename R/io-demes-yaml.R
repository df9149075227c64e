# YAML 1.2 on top of the yaml package, which reads and writes YAML 1.1.

yaml_limits <- list(bytes = 2^24, depth = 100L, values = 2e6)

# A mapping becomes a named list, even when empty, and a sequence an unnamed one.
read_yaml_document <- function(file, call) {
  check_yaml_size(file.size(file), file, call)
  lines <- read_lines(file, call)
  text <- paste(lines, collapse = "\n")
  check_yaml_size(nchar(text, "bytes"), file, call)
  check_yaml_text(lines, text, file, call)
  document <- tryCatch(
    yaml::yaml.load(text,
      as.named.list = FALSE, handlers = yaml_handlers, eval.expr = FALSE,
      merge.precedence = "override"
    ),
    error = identity, warning = identity
  )
  if (inherits(document, "condition")) {
    abort(c("{.file {file}} is not valid YAML.", x = "{conditionMessage(document)}"), "demes", call)
  }
  check_yaml_extent(document, file, call)
  name_mappings(document, file, call)
}

check_yaml_size <- function(bytes, file, call) {
  if (bytes > yaml_limits$bytes) {
    abort("{.file {file}} holds more than {yaml_limits$bytes / 2^20} MiB of text.", "demes", call)
  }
}

# The parser would ignore a second document, and takes quadratic time over open brackets.
check_yaml_text <- function(lines, text, file, call) {
  markers <- which(startsWith(lines, "---"))
  if (length(markers) > 0L) {
    content <- which(!grepl("^(\\s*(#.*)?|%.*|(---|[.]{3})\\s*(#.*)?)$", lines))
    if (any(markers > min(content, Inf) & markers <= max(content, 0))) {
      abort("{.file {file}} holds several YAML documents. Give each its own file.", "demes", call)
    }
  }
  bytes <- as.integer(charToRaw(text))
  open <- cumsum((bytes == 91L | bytes == 123L) - (bytes == 93L | bytes == 125L))
  if (any(open - cummin(open) > 10L * yaml_limits$depth)) abort_yaml_depth(file, call)
}

abort_yaml_depth <- function(file, call) {
  abort("{.file {file}} is nested more than {yaml_limits$depth} levels deep.", "demes", call)
}

# Aliases share their memory until they are walked, so each level is counted before it is opened.
check_yaml_extent <- function(document, file, call) {
  level <- list(document)
  count <- 0
  for (depth in 0:yaml_limits$depth) {
    count <- count + sum(lengths(level))
    if (count > yaml_limits$values) {
      abort(
        "{.file {file}} expands to more than {format_count(yaml_limits$values)} values.",
        "demes", call
      )
    }
    level <- unlist(level[vapply(level, is.list, TRUE)], recursive = FALSE)
    if (length(level) == 0L) {
      return(invisible())
    }
  }
  abort_yaml_depth(file, call)
}

name_mappings <- function(x, file, call) {
  if (!is.list(x)) {
    return(x)
  }
  keys <- attr(x, "keys")
  attr(x, "keys") <- NULL
  for (i in seq_along(x)) {
    if (is.list(x[[i]])) x[[i]] <- name_mappings(x[[i]], file, call)
  }
  if (!is.null(keys)) {
    if (is.list(unlist(keys, recursive = FALSE))) {
      abort("{.file {file}} has a list or a mapping as a key.", "demes", call)
    }
    names(x) <- as.character(keys)
  }
  x
}

is_mapping <- function(x) is.list(x) && !is.null(names(x))

is_sequence <- function(x) is.list(x) && is.null(names(x))

# The number that `text` spells, or `text` itself.
yaml_numeral <- function(text) {
  if (grepl("[,:]", text)) text else as.numeric(text)
}

yaml_flag <- function(text) {
  if (text %in% c("true", "True", "TRUE", "false", "False", "FALSE")) as.logical(text) else text
}

yaml_handlers <- list(
  "seq" = function(x) x,
  "int" = yaml_numeral, "int#oct" = yaml_numeral, "int#hex" = yaml_numeral,
  "float#fix" = yaml_numeral, "float#exp" = yaml_numeral,
  "bool#yes" = yaml_flag, "bool#no" = yaml_flag
)

# Numbers such as 1e4 and 10_000 reach us as strings. NA if `x` is no number.
yaml_number <- function(x) {
  if (is.numeric(x) && length(x) == 1L) {
    return(as.double(x))
  }
  spelled <- rlang::is_string(x) && grepl(late_number_pattern, x, perl = TRUE)
  if (spelled) as.numeric(gsub("_", "", x, fixed = TRUE)) else NA_real_
}

late_number_pattern <- "^(?=.*[eE_]|0\\d)[-+]?(\\d[\\d_]*\\.?[\\d_]*|\\.\\d+)([eE][-+]?\\d+)?$"

format_yaml <- function(document) {
  yaml::as.yaml(document, handlers = list(
    numeric = \(x) verbatim(format_yaml_number(x)),
    logical = \(x) verbatim(tolower(x)),
    character = \(x) structure(x, quoted = TRUE)
  ))
}

verbatim <- function(text) structure(text, class = "verbatim")

# Enough digits to read the same number back, spelled so that YAML 1.1 and 1.2 both take it.
format_yaml_number <- function(x) {
  text <- sprintf("%.15g", x)
  inexact <- which(as.numeric(text) != x)
  text[inexact] <- sprintf("%.17g", x[inexact])
  text <- sub("^(-?[0-9]+)e", "\\1.0e", text)
  sub("Inf", ".inf", sub("NaN", ".nan", text, fixed = TRUE), fixed = TRUE)
}
