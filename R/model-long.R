# A builder model keeps flat tables, which the engines read at no cost but each step must copy. Past
# `most_flat_events` the steps are only piled up, and the tables are made when the model is used. So
# building takes time in proportion to the number of steps.

most_flat_events <- 100L

# The model after one more step, which leaves `present` and adds `change`: see R/model-draft.R.
extend_model <- function(model, present, change) {
  if (inherits(model, "demefit_long_model")) {
    return(long_model(.subset2(model, "flat"), present, pile_up(.subset2(model, "pile"), change)))
  }
  if (length(model$events) < most_flat_events) {
    return(merge_changes(model, present, list(change)))
  }
  long_model(model, present, pile_up(list(), change))
}

long_model <- function(flat, present, pile) {
  model <- list(present = present, flat = flat, pile = pile, format_version = format_version)
  class(model) <- c("demefit_long_model", "demefit_model")
  model
}

# A pile is a list of levels. A level that fills becomes one item of the next, as digits carry, so
# a new item copies only a few short lists and nothing is nested deeply.
pile_up <- function(pile, item) {
  level <- c(if (length(pile) > 0L) pile[[1L]], list(item))
  if (length(level) < 32L) c(list(level), pile[-1L]) else c(list(list()), pile_up(pile[-1L], level))
}

pile_items <- function(pile) {
  if (length(pile) > 0L) c(join_lists(pile_items(pile[-1L])), pile[[1L]])
}

# A long model is often used many times in a row, so the last one's tables are kept.
last_long_model <- new.env(parent = emptyenv())

flat_model <- function(model) {
  if (!inherits(model, "demefit_long_model")) {
    return(model)
  }
  if (!identical(last_long_model$last$model, model)) {
    parts <- unclass(model)
    flat <- merge_changes(parts$flat, parts$present, pile_items(parts$pile))
    last_long_model$last <- list(model = model, flat = flat)
  }
  last_long_model$last$flat
}

#' @export
`[[.demefit_long_model` <- function(x, i, ...) flat_model(x)[[i, ...]]

#' @export
`$.demefit_long_model` <- function(x, name) flat_model(x)[[name]]

#' @export
`[[<-.demefit_long_model` <- function(x, i, value) `[[<-`(flat_model(x), i, value)

#' @export
`$<-.demefit_long_model` <- function(x, name, value) { # nolint: object_name_linter.
  `[[<-`(flat_model(x), name, value)
}
