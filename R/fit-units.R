# From scaled estimates to individuals, years and fractions per generation.

# N_ref, or NULL where nothing gives it. A demes file gives it unless the fit was free to move it
# with no uL to hold it in place.
reference_size <- function(model, params, theta, sequence_length, mutation_rate) {
  if (!is.null(sequence_length) && !is.null(mutation_rate)) {
    return(unname(theta) / (4 * mutation_rate * sequence_length))
  }
  if (is.function(model) || is.null(model$graph)) {
    return(NULL)
  }
  size <- root_size(model$graph)
  if (!is_free(size) || !is.null(model$theta)) eval(formula_of(size), parameter_scope(params))
}

fit_reference_size <- function(fit, params = fit$params, theta = fit$theta) {
  reference_size(fit$model, params, theta, fit$data$sequence_length, fit$mutation_rate)
}

# The same rows at any `params`. `parameter` is the one that a row converts, or NA for a row that
# depends on several.
physical_values <- function(model, params, reference_size, generation_time = NULL) {
  first <- physical_row("N_ref", "theta", reference_size, "individuals", "ancestral size")
  rest <- if (!is.function(model)) model_rows(model, params, reference_size, generation_time)
  table <- stack_records(c(list(first), rest), names(formals(physical_row)))
  table$term <- make.unique(table$term, sep = "_")
  table
}

physical_row <- function(term, parameter, estimate, unit, description) as.list(environment())

model_rows <- function(model, params, reference_size, generation_time) {
  values <- as.list(stated_values(model))
  kinds <- field_of(values, "kind", "")
  units <- list(size = reference_size, years = generation_time %||% file_years(model))
  if ("rate" %in% kinds) units$graph <- model_graph(model, params, reference_size)
  terms <- vapply(values, \(value) value$term %||% deparse1(value$stated), "")
  # A parameter converts only as what it is: the `s` of `size = ~s` may be a proportion.
  names <- model$parameters$name
  role <- model$parameters$role[match(terms, names)]
  terms <- ifelse(is.na(role) | role == kinds, terms, paste0(terms, "_", kinds))
  group <- match(paste(kinds, terms), paste(kinds, terms))
  terms <- terms[unique(group)]
  scope <- model_scope(model, params)
  converted <- Map(physical_rows, split(values, group), terms, list(scope), list(units))
  others <- setdiff(names, terms)
  kept <- lapply(others, \(x) list(physical_row(x, x, params[[x]], "none", "as in the model")))
  join_lists(c(converted, kept)[order(match(c(terms, others), names))])
}

file_years <- function(model) {
  if (isTRUE(tolower(model$graph$time_units) %in% c("years", "year"))) model$graph$generation_time
}

# `uses` are all the places where one value stands.
physical_rows <- function(uses, term, scope, units) {
  use <- uses[[1L]]
  value <- eval(use$scaled, scope)
  single <- is.symbol(use$stated) && is.null(use$term)
  parameter <- if (single) as.character(use$stated) else NA_character_
  about <- if (use$kind == "time") use$about else unique(field_of(uses, "about", ""))
  about <- paste(c(utils::head(about, 3L), if (length(about) > 3L) "and more"), collapse = "; ")
  row <- function(estimate, unit, suffix = "", description = about) {
    physical_row(paste0(term, suffix), parameter, estimate, unit, description)
  }
  generations <- 2 * units$size * value
  switch(use$kind,
    size = list(row(value * units$size, "individuals")),
    proportion = list(row(value, "proportion")),
    time = if (is.null(units$years)) {
      list(row(generations, "generations"))
    } else {
      list(row(generations * units$years, "years"), row(generations, "generations", "_generations"))
    },
    rate = migration_rows(uses, value / (2 * units$size), row, scope, units)
  )
}

# The number of migrants is the fraction times the size of the population that receives them.
migration_rows <- function(uses, fraction, row, scope, units) {
  from <- field_of(uses, "from", "")
  to <- field_of(uses, "to", "")
  last <- which(!duplicated(paste(from, to), fromLast = TRUE))
  migrants <- lapply(last, function(i) {
    deme <- units$graph$demes[[to[i]]]
    time <- eval(uses[[i]]$until, scope) * 2 * units$size * units$graph$generation_time
    # Just before the flow stops, so that rounding cannot reach into the next epoch.
    size <- size_at(deme, min(max(time * (1 + 1e-12), deme_end(deme)), deme$start_time))
    when <- if (identical(uses[[i]]$until, 0)) "at present" else "when it stops"
    suffix <- if (length(last) > 1L) paste("_migrants", from[i], "to", to[i], sep = "_")
    row(
      fraction * size, "migrants per generation", suffix %||% "_migrants",
      paste0(uses[[i]]$about, ", ", when)
    )
  })
  both <- length(last) == 2L && identical(from[last], rev(to[last]))
  about <- if (both) paste("migration each way between", from[last[1L]], "and", to[last[1L]])
  whole <- row(fraction, "fraction per generation")
  whole$description <- about %||% whole$description
  c(list(whole), migrants)
}
