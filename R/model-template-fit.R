# What a template needs from the data before it is fitted: something to set its scale.

template_of <- function(model) if (inherits(model, "demefit_model")) .subset2(model, "template")

# The inbreeding that a template gives the samples of the data's `populations`, or NULL.
template_inbreeding <- function(model, populations) {
  inbreeding <- vapply(Filter(is_sampled, template_of(model)$demes), `[[`, 0, "inbreeding")
  if (any(populations %in% names(inbreeding))) {
    inbreeding <- inbreeding[names(inbreeding) %in% populations]
  }
  if (any(inbreeding > 0)) inbreeding
}

without_inbreeding <- function(model) {
  if (!is.null(template_of(model))) {
    model$template$demes <- lapply(model$template$demes, replace, "inbreeding", 0)
  }
  model
}

# Demes are known only by their numbers, so data that count them in another way would be fitted to
# the wrong ones. The template's sample sizes can show that.
check_template_samples <- function(model, populations, copies, call) {
  demes <- template_of(model)$demes
  sampled <- names(Filter(is_sampled, demes))
  populations <- populations %||% sampled
  if (length(populations) != length(copies) || !all(populations %in% names(demes))) {
    return()
  }
  rename <- "Name the data's populations after the right demes, with {.arg populations} in
             {.fn read_sfs}, or correct the template's sample sizes."
  ghosts <- setdiff(populations, sampled)
  if (length(ghosts) > 0L) {
    abort(c(
      "The data have {.val {ghosts}}, but the template samples only {.val {sampled}}.",
      i = rename
    ), "populations", call)
  }
  stated <- vapply(demes[populations], \(x) if (is.numeric(x$copies)) x$copies else -1, 0)
  if (any(stated != copies) && all(sort(stated) == sort(copies))) {
    abort(c(
      "The data seem to have the demes in another order: {.val {populations}} have
       {toString(copies)} gene copies there, and {toString(stated)} in the template.",
      i = rename
    ), "populations", call)
  }
}

# fastsimcoal2 takes the sum of all cells as the sequence length.
with_counted_length <- function(data, model) {
  if (!isTRUE(template_of(model)$monomorphic)) {
    return(data)
  }
  counted <- map_spectra(data, function(spectrum) {
    total <- surveyed_total(spectrum)
    if (isTRUE(total > 0) && is.null(spectrum$sequence_length %||% spectrum[["exposure"]])) {
      spectrum <- as_sfs(spectrum, sequence_length = total)
    }
    spectrum
  })
  if (is.null(data_length(counted))) data else counted
}

# The model to fit to this many `sites`, which may be NULL. `arguments` are the fit's. Only a
# template changes: theta is tied to its ancestral size, or else its scale is held, unless the
# data have a `map` that sets it.
with_scale <- function(model, sites, arguments, call, map = FALSE) {
  template <- template_of(model)
  if (is.null(template)) {
    return(model)
  }
  rate <- arguments$mutation_rate %||% template$mutation_rate
  if (!template$monomorphic) sites <- NULL
  if (!is.null(sites) && !is.null(rate) && is.null(arguments[["theta"]])) {
    model$theta <- standalone(model, bquote(.(2 * sites) * .(rate) * .(ancestral_size)))
    tell_scale("Sizes and times rest on {format_count(round(sites))} sites and a mutation rate of
                {format_formula(rate)}.")
  } else {
    why <- if (is.null(sites)) "The data are taken as SNPs alone" else "No mutation rate applies"
    if (!map) model <- hold_scale(model, arguments, why, call)
    rate <- NULL
  }
  # A parameter can do nothing if only a mutation rate that does not apply rests on it, or nothing.
  places <- template_places(replace(template, "mutation_rate", list(rate)))
  places <- c(places, model$classes)
  used <- c(names_behind(join_lists(places), template$complex), unlist(model$constraints))
  hold_at_start(model, setdiff(model$parameters$name, used), arguments, call)
}

tell_scale <- function(message, envir = parent.frame()) {
  cli::cli_inform(message, class = "demefit_message_scale", .envir = envir)
}

hold_at_start <- function(model, names, arguments, call) {
  table <- model$parameters
  chosen <- named_numbers(arguments[["start"]], "start", call)
  for (i in which(table$name %in% names)) {
    value <- c(chosen[names(chosen) == table$name[i]], table$start[i])[[1L]]
    table[i, c("start", "lower", "upper")] <- value
  }
  model$parameters <- table
  model
}

# The shape of a spectrum stays the same if all sizes and times grow by one factor and all rates
# fall by it. Where the free parameters can do that, one of them is held.
hold_scale <- function(model, arguments, why, call) {
  table <- model$parameters
  fixed <- names(named_numbers(arguments[["fixed"]], "fixed", call))
  lower <- named_numbers(arguments[["lower"]], "lower", call)
  pinned <- names(which(lower == named_numbers(arguments[["upper"]], "upper", call)[names(lower)]))
  free <- table$name[table$lower < table$upper & !table$name %in% c(fixed, pinned)]
  weights <- scale_weights(model, free)
  if (!any(weights > 0)) {
    tell_scale("{why}, so sizes and times rest on those that are fixed.")
    return(model)
  }
  held <- c(intersect(model$template$reference, free[weights > 0]), free[which.max(weights)])[1L]
  model <- hold_at_start(model, held, arguments, call)
  model$template$held <- held
  tell_scale(c(
    "{why}, and no size or time is fixed. So {.val {held}} is held at
     {format_value(model$parameters$start[table$name == held])}, and the rest are relative to it.",
    i = "For real units give its value in {.arg fixed}, or a sequence length and a mutation rate."
  ))
  model
}

# How much each of the `free` parameters takes part in a change of the ancestral size that leaves
# every scaled value as it is. Those that give the ancestral size count double.
scale_weights <- function(model, free) {
  values <- unique(Filter(is.language, join_lists(lapply(model$events, function(event) {
    c(event[c("time", "size", "growth", "share")], event$rates)
  }))))
  table <- model$parameters
  rows <- match(free, table$name)
  steps <- 1e-5 * ifelse(table$start == 0, table$unit, abs(table$start))[rows]
  logs <- function(sign) {
    points <- repeat_point(stats::setNames(table$start, table$name), length(free))
    points[cbind(rows, seq_along(rows))] <- table$start[rows] + sign * steps
    log(abs(model_values(model, c(ancestral_size, values), points)))
  }
  slopes <- t(logs(1) - logs(-1)) / 2e-5
  slopes[!is.finite(slopes) | abs(slopes) < 1e-8] <- 0
  if (length(free) == 0L || all(slopes[, 1L] == 0)) {
    return(numeric(length(free)))
  }
  weights <- abs(qr.resid(qr(cbind(slopes[, -1L, drop = FALSE], 0), tol = 1e-6), slopes[, 1L]))
  weights * (weights > 1e-4) * (1 + (slopes[, 1L] != 0))
}
