# From scaled estimates to individuals, years and fractions per generation.

physical_quantities <- function(fit, call) UseMethod("physical_quantities")

#' @export
physical_quantities.demefit_fit <- function(fit, call) {
  if (!has_physical_units(fit)) {
    abort(c(
      "The fit has no physical units.",
      i = if (is.null(fit$mutation_rate)) "Give {.fn fit_demography} a {.arg mutation_rate}.",
      i = if (is.null(data_length(fit$data))) {
        "Give the spectrum its length, with {.code as_sfs(data, sequence_length = )}: the number of
         sites, variable or not, that could have entered it."
      }
    ), "units", call)
  }
  rows <- physical_rows(fit$model, fit_reference(fit), fit$generation_time)
  # Parameters that the model does not know, such as misid, stay as they are.
  known <- c("theta", if (!is.function(fit$model)) fit$model$parameters$name)
  if (is_ld_fit(fit)) known <- c(known, "N_ref")
  others <- lapply(setdiff(fit$estimated, known), flaw_row, data_labels(fit$data))
  quantities <- formula_quantities(fit$model, c(rows, mutation_rate_row(fit), others))
  quantities$table$estimate <- drop(all_quantities(quantities, repeat_point(fit$values)))
  quantities
}

has_physical_units <- function(fit) UseMethod("has_physical_units")

#' @export
has_physical_units.demefit_fit <- function(fit) !is.null(fit_reference(fit))

# An expression for N_ref, or NULL where nothing gives it. A demes file gives it unless the fit was
# free to move it with no uL to hold it in place.
reference_formula <- function(model, sequence_length, mutation_rate) {
  if (!is.null(sequence_length) && !is.null(mutation_rate)) {
    return(bquote(theta / .(4 * mutation_rate * sequence_length)))
  }
  model_reference(model)
}

fit_reference <- function(fit) {
  if (is_ld_fit(fit)) {
    return(quote(N_ref))
  }
  reference_formula(fit$model, data_length(fit$data), fit$mutation_rate)
}

fit_reference_size <- function(fit) eval(fit_reference(fit), parameter_scope(fit$values))

# A quantity that is a `formula` in a fit's values, times the size of any `population` at the scaled
# `time`, which is a formula too.
formula_row <- function(term, formula, unit, description, population = NA_character_, time = 0) {
  as.list(environment())
}

formula_quantities <- function(model, rows) {
  table <- stack_records(rows, c("term", "unit", "description"))
  table$term <- make.unique(table$term, sep = "_")
  new_quantities(
    table, "demefit_formulas",
    model = if (!is.function(model)) model, formulas = lapply(rows, `[[`, "formula"),
    populations = field_of(rows, "population", ""), times = lapply(rows, `[[`, "time")
  )
}

#' @export
quantity_values.demefit_formulas <- function(quantities, points, rows) {
  set <- unclass(quantities)
  values <- model_values(set$model, set$formulas[rows], points)
  sized <- !is.na(set$populations[rows])
  if (any(sized)) {
    times <- model_values(set$model, set$times[rows[sized]], points)
    sizes <- model_sizes(set$model, points, set$populations[rows[sized]], times)
    values[sized, ] <- values[sized, ] * sizes
  }
  values
}

kept_row <- function(name, about = NA) {
  formula_row(name, as.symbol(name), "none", if (is.na(about)) "as in the model" else about)
}

# The same for a parameter that the data brought, if it is one.
flaw_row <- function(name, populations) {
  about <- c("sites with the ancestral allele mistaken", paste("inbreeding in", populations))
  about <- about[match(name, c("misid", paste0("F_", populations)))]
  if (is.na(about)) kept_row(name) else formula_row(name, as.symbol(name), "proportion", about)
}

# `reference` is an expression for N_ref.
physical_rows <- function(model, reference, generation_time = NULL) {
  first <- reference_row(reference)
  c(list(first), if (!is.function(model)) model_rows(model, reference, generation_time))
}

reference_row <- function(formula = NULL) {
  formula_row("N_ref", formula, "individuals", "ancestral size")
}

model_rows <- function(model, reference, generation_time) {
  values <- as.list(stated_values(model))
  kinds <- field_of(values, "kind", "")
  units <- list(size = reference, years = generation_time %||% file_years(model))
  terms <- vapply(values, \(value) value$term %||% deparse1(value$stated), "")
  # A parameter converts only as what it is: the `s` of `size = ~s` may be a proportion.
  names <- model$parameters$name
  role <- model$parameters$role[match(terms, names)]
  terms <- ifelse(is.na(role) | role == kinds, terms, paste0(terms, "_", kinds))
  group <- match(paste(kinds, terms), paste(kinds, terms))
  terms <- terms[unique(group)]
  converted <- Map(converted_rows, split(values, group), terms, list(units))
  others <- setdiff(names, terms)
  about <- c(character(), class_descriptions(model))
  kept <- lapply(others, \(x) list(kept_row(x, unname(about[x]))))
  join_lists(c(converted, kept)[order(match(c(terms, others), names))])
}

file_years <- function(model) {
  if (isTRUE(tolower(model$graph$time_units) %in% c("years", "year"))) model$graph$generation_time
}

# `uses` are all the places where one value stands.
converted_rows <- function(uses, term, units) {
  use <- uses[[1L]]
  about <- if (use$kind == "time") use$about else unique(field_of(uses, "about", ""))
  about <- paste(c(utils::head(about, 3L), if (length(about) > 3L) "and more"), collapse = "; ")
  row <- function(formula, unit, suffix = "", description = about, ...) {
    formula_row(paste0(term, suffix), formula, unit, description, ...)
  }
  generations <- bquote(2 * .(units$size) * .(use$scaled))
  switch(use$kind,
    size = list(row(bquote(.(use$scaled) * .(units$size)), "individuals")),
    proportion = list(row(use$scaled, "proportion")),
    other = list(row(use$scaled, "none")),
    time = if (is.null(units$years)) {
      list(row(generations, "generations"))
    } else {
      years <- bquote(.(generations) * .(units$years))
      list(row(years, "years"), row(generations, "generations", "_generations"))
    },
    rate = migration_rows(uses, row, units)
  )
}

# The number of migrants is the fraction times the size of the population that receives them.
migration_rows <- function(uses, row, units) {
  from <- field_of(uses, "from", "")
  to <- field_of(uses, "to", "")
  rate <- uses[[1L]]$scaled
  last <- which(!duplicated(paste(from, to), fromLast = TRUE))
  migrants <- lapply(last, function(i) {
    when <- if (identical(uses[[i]]$until, 0)) "at present" else "when it stops"
    suffix <- if (length(last) > 1L) paste("_migrants", from[i], "to", to[i], sep = "_")
    # Just before the flow stops, so that rounding cannot reach into the next epoch.
    row(
      bquote(.(rate) / 2), "migrants per generation", suffix %||% "_migrants",
      paste0(uses[[i]]$about, ", ", when), to[i], bquote(.(uses[[i]]$until) * .(1 + 1e-12))
    )
  })
  both <- length(last) == 2L && identical(from[last], rev(to[last]))
  about <- if (both) paste("migration each way between", from[last[1L]], "and", to[last[1L]])
  whole <- row(bquote(.(rate) / (2 * .(units$size))), "fraction per generation")
  whole$description <- about %||% whole$description
  c(list(whole), migrants)
}

# The units of a fit's own values, as a list of plotmath by name. It lacks those that have none, and
# those that stand only in formulas, whose units are not known.
parameter_units <- function(fit) UseMethod("parameter_units")

gamma_unit <- quote(2 * N[ref] * s)

#' @export
parameter_units.demefit_fit <- function(fit) {
  table <- fit$objective$parameters
  values <- if (is.list(fit$model)) Filter(\(x) is.symbol(x$stated), stated_values(fit$model))
  names <- vapply(values, \(value) as.character(value$stated), "")
  known <- paste(table$name, table$role) %in% paste(names, field_of(values, "kind", ""))
  roles <- stats::setNames(table$role, table$name)[known | table$role == "selection"]
  units <- c(if (is.list(fit$model)) stated_units(fit$model), selection = gamma_unit)
  others <- list(theta = quote(4 * N[ref] * mu * L), N_ref = if (is_ld_fit(fit)) "individuals")
  Filter(length, c(lapply(roles, \(role) units[[role]]), others))
}

stated_units <- function(model) {
  if (!is.null(model$template)) {
    list(size = "gene copies", time = "generations", rate = "per generation")
  } else if (!is.null(model$graph)) {
    list(size = "individuals", time = model$graph$time_units, rate = "per generation")
  } else {
    list(
      size = quote("relative to" ~ N[ref]), time = quote(2 * N[ref] ~ "gen."),
      rate = quote("per" ~ 2 * N[ref] ~ "gen.")
    )
  }
}
