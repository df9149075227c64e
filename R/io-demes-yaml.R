# YAML 1.2 on top of the yaml package, which reads and writes YAML 1.1.

yaml_limits <- list(bytes = 2^23, fields = 1e5, depth = 100L, values = 1e6)

# A mapping becomes a named list, even when empty, and a sequence an unnamed one.
read_yaml_document <- function(file, call) {
  refuse <- function(excess) {
    if (!is.null(excess)) abort("{.file {file}} {excess}.", "demes", call)
  }
  refuse(size_excess(file.size(file)))
  lines <- read_lines(file, call)
  text <- paste(lines, collapse = "\n")
  refuse(size_excess(nchar(text, "bytes")) %||% text_excess(lines, text))
  excess <- NULL
  guard <- function(x) {
    excess <<- excess %||% tree_excess(x)
    if (is.null(excess)) x else no_fields
  }
  # The parser would itself expand an alias that is used as a key, so none may grow too large.
  handlers <- yaml_handlers
  if (grepl("*", text, fixed = TRUE)) handlers[c("seq", "map")] <- list(guard)
  parse <- function(text) {
    tryCatch(
      yaml::yaml.load(text, handlers = handlers, eval.expr = FALSE, merge.precedence = "override"),
      error = identity, warning = identity
    )
  }
  document <- parse(text)
  refuse(excess %||% tree_excess(document))
  if (inherits(document, "condition")) {
    abort(c(
      "{.file {file}} is not valid YAML.",
      x = "{conditionMessage(document)}",
      i = if (any(grepl("^ *\t|\u00a0", lines))) "Replace tabs and no-break spaces by spaces."
    ), "demes", call)
  }
  if (is_mapping(document) && is_mapping(document[["metadata"]])) {
    document$metadata <- with_numbers(document$metadata, parse(mark_quoted_numbers(text))$metadata)
  }
  document
}

# The parser gives 2e-8 and "2e-8" as the same string, and no rule says which a free field holds.
# Only the first is the same in `marked`, the parse of mark_quoted_numbers(), which is evaluated
# only if some string needs it.
with_numbers <- function(x, marked) {
  if (is.list(x)) {
    x[] <- lapply(seq_along(x), function(i) with_numbers(x[[i]], marked[i][[1L]]))
    return(x)
  }
  if (is.character(x) && !is.na(yaml_number(x)) && identical(x, marked)) yaml_number(x) else x
}

mark_quoted_numbers <- function(text) {
  gsub("([\"']|!!str +)(?=[-+.\\d][-+.\\d_eE]*(?:[\"',\\]}\\s]|$))", "\\1_", text, perl = TRUE)
}

# Each of these gives the limit that is passed, in words, or NULL.
size_excess <- function(bytes) {
  if (bytes > yaml_limits$bytes) paste("holds more than", yaml_limits$bytes / 2^20, "MiB of text")
}

depth_excess <- function() paste("is nested more than", yaml_limits$depth, "levels deep")

# The parser would ignore a second document, and takes quadratic time over fields and open brackets.
text_excess <- function(lines, text) {
  markers <- which(startsWith(lines, "---"))
  if (length(markers) > 0L) {
    content <- which(!grepl("^(\\s*(#.*)?|%.*|(---|[.]{3})\\s*(#.*)?)$", lines))
    if (any(markers > min(content, Inf) & markers <= max(content, 0))) {
      return("holds several YAML documents. Give each its own file")
    }
  }
  bytes <- charToRaw(text)
  is_byte <- function(character) bytes == charToRaw(character)
  open <- cumsum(is_byte("[") + is_byte("{") - is_byte("]") - is_byte("}"))
  if (any(open - cummin(open) > 10L * yaml_limits$depth)) {
    depth_excess()
  } else if (sum(is_byte(":")) > yaml_limits$fields) {
    paste("has more than", format_count(yaml_limits$fields), "fields")
  }
}

# Aliases share their memory until they are walked, so each level is counted before it is opened.
tree_excess <- function(x) {
  level <- list(x)
  count <- 0
  for (depth in 0:yaml_limits$depth) {
    count <- count + sum(lengths(level, use.names = FALSE))
    if (count > yaml_limits$values) {
      return(paste("expands to more than", format_count(yaml_limits$values), "values"))
    }
    level <- unlist(level[vapply(level, is.list, TRUE)], recursive = FALSE, use.names = FALSE)
    if (length(level) == 0L) {
      return(NULL)
    }
  }
  depth_excess()
}

is_mapping <- function(x) is.list(x) && !is.null(names(x))

is_sequence <- function(x) is.list(x) && is.null(names(x))

# The number that `text` spells, or `text` itself.
yaml_numeral <- function(text) {
  number <- suppressWarnings(as.numeric(text))
  if (is.na(number)) text else number
}

yaml_flag <- function(text) {
  if (text %in% c("true", "True", "TRUE", "false", "False", "FALSE")) as.logical(text) else text
}

yaml_handlers <- list(
  "seq" = function(x) x, "str#na" = function(x) x,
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

verbatim <- function(text) `class<-`(text, "verbatim")

# Enough digits to read the same number back, spelled so that YAML 1.1 and 1.2 both take it.
format_yaml_number <- function(x) {
  if (!is.finite(x)) {
    return(sub("^(-?)", "\\1.", tolower(x)))
  }
  text <- sprintf("%.15g", x)
  if (as.numeric(text) != x) text <- sprintf("%.17g", x)
  if (grepl(".", text, fixed = TRUE)) text else sub("e", ".0e", text, fixed = TRUE)
}
