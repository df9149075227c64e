# The models from which a search starts: the user's, or else every order of the splits.

first_outlines <- function(data, start, arguments, call) {
  named <- named_parameters(arguments)
  if (!is.null(start)) {
    return(list(user_outline(start, named, call)))
  }
  populations <- unique(data_labels(data))
  if (length(populations) > most_searched) {
    abort(c(
      "A search from nothing takes up to {most_searched} populations, not {length(populations)}.",
      i = "Give a model as {.arg start}, or keep fewer populations."
    ), "populations", call)
  }
  outlines <- tree_outlines(populations)
  check_not_named(named, outlines[[1L]], call)
  outlines
}

# NULL, or the `model` that the user gave and its `values`, with the `data` and `arguments` to use.
search_start <- function(start, data, arguments, call) {
  if (is.null(start)) {
    return(NULL)
  }
  fit <- if (inherits(start, "demefit_fit")) check_fit(start, "start", call)
  if (is.numeric(start)) abort_argument(start, "a model, its name, or a fit", "start", call)
  given <- fit$model %||% start
  model <- as_model(without_inbreeding(given), data_populations(data), call)
  if (is.function(model)) {
    abort(c(
      "A model that is a function has no history, and so cannot be extended.",
      i = "Build {.arg start} with {.fn demography}, or leave it out."
    ), "model", call)
  }
  named <- intersect(model$parameters$name, named_parameters(arguments))
  if (is_from_file(model) && length(named)) {
    abort(c(
      "A file lends only its history, so its {.val {named}} cannot be fixed or bounded.",
      i = "To keep parameters of your own, build {.arg start} with {.fn demography}."
    ), "parameter", call)
  }
  values <- fit$values %||% stats::setNames(model$parameters$start, model$parameters$name)
  start <- c(list(model = model, values = values), with_lent_settings(data, arguments, fit))
  if (is_from_file(model)) {
    spectra <- inherits(data, "demefit_sfs") || is_set(data)
    if (spectra) start$data <- with_counted_length(start$data, model)
    start$arguments <- outline_arguments(start$arguments, model, values)
    start$arguments$inbreeding <- start$arguments[["inbreeding"]] %||%
      template_inbreeding(fit$arguments$model %||% given, data_populations(data))
  }
  start
}

# The `data`, and the `arguments` with those of any `fit` that they lack. Its bootstraps go only
# with its own data, in the form in which it kept them, and so with their `origin`.
with_lent_settings <- function(data, arguments, fit) {
  own <- !is.null(fit$bootstraps) && !"bootstraps" %in% names(arguments) && !has_ld(data) &&
    is_origin_of(data, fit)
  lent <- if (!is.null(fit)) Filter(Negate(is.null), kept_arguments(fit, if (!own) data))
  arguments <- c(arguments, lent[!names(lent) %in% c("model", "start", "starts", names(arguments))])
  list(data = if (own) fit$data else data, arguments = arguments, origin = if (own) fit$origin)
}

named_parameters <- function(arguments) {
  unlist(lapply(arguments[intersect(setdiff(settings, "start"), names(arguments))], names))
}

user_outline <- function(start, named, call) {
  model <- start$model
  if (is_from_file(model)) {
    outline <- file_outline(model, start$values)
    if (is.null(outline)) {
      abort("A search needs a model whose populations all descend from one.", "model", call)
    }
    check_not_named(named, settle_outline(outline), call)
  } else {
    outline <- model_outline(model, start$values)
    outline$kept <- intersect(model$parameters$name, named)
    outline$sampled <- model$populations
  }
  settle_outline(outline)
}

check_not_named <- function(named, outline, call) {
  shifting <- intersect(named, outline_uses(connect_outline(outline)))
  if (length(shifting)) {
    abort(c(
      "The search names its own parameters, so {.val {shifting}} cannot be fixed or bounded.",
      i = "To name them yourself, give a model from {.fn demography} as {.arg start}."
    ), "parameter", call)
  }
}
