# Whether a fit can be trusted, in plain words.

# The `basis` and the `flat` directions of src/core/inference/sandwich.h.
split_directions <- function(information, stride = rep(1, nrow(information)), least = 1e-6) {
  cpp_split_directions(information, stride, least)
}

# A sizeable change in each parameter, on the search scale. Doubling a time that is nearly zero
# changes nothing, which would hide what that time is confounded with.
strides <- function(objective, space) {
  table <- objective$parameters
  brief <- 0.05 * table$unit[space$rows] / unname(objective$values[space$rows])
  replace(pmin.int(pmax.int(brief, 1), 500), table$role[space$rows] != "time", 1)
}

# Groups of parameters that can change together by a factor of about 20 and hardly be noticed.
confounded_groups <- function(fit, space) {
  stride <- strides(fit$objective, space)
  flat <- split_directions(fit$search$information, stride, least = 0.1)$flat / stride
  linked <- abs(tcrossprod(flat)) > 0.02
  involved <- which(diag(linked))
  for (round in seq_along(involved)) linked <- linked %*% linked > 0
  unique(lapply(involved, \(i) space$names[linked[i, ] & seq_along(space$names) %in% involved]))
}

trust_notes <- function(fit) {
  space <- search_space(fit$objective)
  c(
    if (length(space$names)) c(convergence_note(fit), starts_note(fit)),
    bound_notes(fit, space),
    as_warnings(vapply(confounded_groups(fit, space), confounded_note, ""))
  )
}

has_converged <- function(fit) fit$search$gain < max(0.01, fit$control$precision)

convergence_note <- function(fit) {
  gain <- if (fit$search$gain < 1e-4) "less than 0.0001" else signif(fit$search$gain, 2L)
  gain <- paste("one more step would gain", gain, "in log-likelihood.")
  if (has_converged(fit)) {
    return(c(v = paste("The search converged:", gain)))
  }
  c("!" = paste(
    "The search did not converge:", gain,
    "Raise `iterations` in fit_control(), or start again from these values."
  ))
}

starts_note <- function(fit) {
  count <- length(fit$search$optima)
  agreed <- fit$search$agreed
  if (count == 1L) {
    return(c(i = "Only one start was run, so there may be a higher maximum."))
  }
  reached <- paste(agreed, "of", count, "starts reached this maximum")
  if (agreed >= min(fit$control$agreement, count)) {
    return(c(v = paste0(reached, ".")))
  }
  c("!" = paste0("Only ", reached, ", so there may be a higher one. Raise `starts`."))
}

# The parameters that are at a bound, or against another that they may not pass.
bounded_parameters <- function(fit) {
  space <- search_space(fit$objective)
  z <- to_search(space, fit$values[space$rows])
  bounded <- at_bound(space, z) & !is_absent_flaw(fit, space)
  space$names[bounded | seq_along(z) %in% met_orders(space, z)]
}

# Whether each parameter measures a flaw of the data, and found none. That is no cause for concern.
is_absent_flaw <- function(fit, space) {
  is_flaw(fit$objective, space) & fit$objective$values[space$rows] < 1e-7
}

bound_notes <- function(fit, space) {
  values <- fit$objective$values[space$rows]
  z <- to_search(space, values)
  side <- ifelse(z - space$lower < space$upper - z, "lower", "upper")
  of_class <- space$names %in% if (is.list(fit[["model"]])) names(class_descriptions(fit$model))
  natural <- values == 0 | values == 1 & (space$linear | of_class)
  notes <- paste0(
    space$names, " is at its ", side, " bound, ", signif(values, 3L), ".",
    ifelse(natural, "", paste0(" Widen `", side, "`, or simplify the model."))
  )[at_bound(space, z) & !is_absent_flaw(fit, space)]
  met <- met_orders(space, z)
  absent <- space$names[is_absent_flaw(fit, space)]
  c(
    v = if (length(absent)) paste0("The data need no ", and_list(absent), ": the best value is 0."),
    as_warnings(c(notes, sprintf(
      "%s has met %s, which it may not pass.",
      space$names[met[, 2L]], space$names[met[, 1L]]
    )))
  )
}

confounded_note <- function(group) {
  if (length(group) == 1L) {
    return(paste0("The data cannot identify ", group, ": very different values fit as well."))
  }
  paste0(
    "The data cannot tell ", and_list(group), " apart: they can change together and fit as well. ",
    "Fix one of them, or simplify the model."
  )
}
