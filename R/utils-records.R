# Lists of records, which are lists with the same fields.

field_of <- function(records, field, type = 0) vapply(records, `[[`, type, field, USE.NAMES = FALSE)

join_lists <- function(lists) unlist(unname(lists), recursive = FALSE)

# The records as the rows of one data frame.
stack_records <- function(records, fields) {
  list2DF(lapply(fields, \(field) unlist(lapply(records, `[[`, field), use.names = FALSE)) |>
    stats::setNames(fields))
}
