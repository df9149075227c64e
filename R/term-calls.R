# What calling and filtering did to a spectrum, as a step of its term.

# The `data` as they will be fitted, and the `inbreeding` to fit them with.
allow_for_flaws <- function(data, inbreeding, correct, call) {
  if (is_set(data) && !isFALSE(correct)) {
    return(notice_set_flaws(data, inbreeding, call))
  }
  allow <- if (isFALSE(correct)) as_given else notice_flaws
  if (!is_ld(data)) data <- map_spectra(data, \(x) allow(x, own_inbreeding(inbreeding, x), call))
  list(data = data, inbreeding = inbreeding)
}

# The spectrum as it will be fitted. `inbreeding` is NULL, a flag, or a number or NA for each axis.
notice_flaws <- function(data, inbreeding, call) {
  if (is.null(data$calls) || isTRUE(data$calls$noticed)) {
    data <- with_signs(data, asks_inbreeding(inbreeding))
  }
  as_given(data, inbreeding, call)
}

asks_inbreeding <- function(inbreeding) any(inbreeding > 0, na.rm = TRUE)

# As notice_flaws(), with nothing read off the cells.
as_given <- function(data, inbreeding, call) {
  if (asks_inbreeding(inbreeding)) data$calls <- data$calls %||% blank_calls(data)
  if (!is.null(data$calls)) data$calls$allowed <- allowed_inbreeding(data, inbreeding, call)
  data
}

# The spectrum with a record of what its own cells show, if anything, or if inbreeding is `asked`.
with_signs <- function(data, asked) {
  signs <- read_signs(data, asked)
  if (signs$least_count == 1L && !signs$inbred && !asked) {
    return(data)
  }
  record_signs(data, signs)
}

# `data`, with the filter that was found in the `neutral` sites of the same calls. A few hundred
# sites cannot show one for themselves, but singletons that outnumber doubletons rule it out.
with_filter_of <- function(data, neutral) {
  least <- max(vapply(spectra_of(neutral), \(x) x$calls$least_count %||% 1, 0))
  if (least == 1 || has_rule(data$calls) || 2 * least > sum(dim(data) - 1L)) {
    return(data)
  }
  sites <- cpp_minor_counts(data$counts, corner_mask(dim(data)), FALSE)
  if (sites[1L] > sites[2L]) {
    return(data)
  }
  if (!is.null(data$calls)) {
    return(mask_sfs(data, min_count = least))
  }
  record_signs(data, list(least_count = as.integer(least), inbred = FALSE))
}

# The spectrum with the `signs` of read_signs() in its record, and any depleted cells masked.
record_signs <- function(data, signs) {
  before <- calls_sentences(data)
  calls <- data$calls %||% blank_calls(data)
  if (signs$inbred) calls$inbreeding[] <- NA
  if (signs$least_count > 1L) {
    data <- mask_sfs(data, min_count = signs$least_count)
    calls$least_count <- signs$least_count
  }
  data$calls <- calls
  news <- paste(setdiff(calls_sentences(data), before), collapse = " ")
  if (nzchar(news)) cli::cli_inform("{news}", class = "demefit_message_filter")
  data
}

# Each population's inbreeding coefficient, or NA where it is to be estimated.
allowed_inbreeding <- function(data, inbreeding, call) {
  calls <- data$calls
  if (!is_calls(calls, length(dim(data$counts))) || any(lengths(calls$called) < dim(data$counts))) {
    abort(c(
      "The spectrum is damaged: its record of the calls does not fit it.",
      i = "Make it again with {.fn as_sfs}."
    ), "damaged", call)
  }
  allowed <- as.double(calls$inbreeding)
  if (is.logical(inbreeding)) allowed[] <- if (inbreeding) NA else 0
  if (is.numeric(inbreeding)) allowed[!is.na(inbreeding)] <- inbreeding[!is.na(inbreeding)]
  # One copy cannot be a repeat of another.
  allowed[calls$ploidy %in% 1 | dim(data$counts) == 2L & is.na(allowed)] <- 0
  mixed <- is.na(calls$ploidy) & (!allowed %in% 0 | !is.null(calls$depths))
  if (any(mixed)) {
    abort(c(
      "Inbreeding and depth cannot be allowed for in {.val {population_labels(data)[mixed]}},
       whose individuals differ in ploidy.",
      i = "Fix {.arg inbreeding} at 0 there, or count individuals of one ploidy."
    ), "ploidy", call)
  }
  allowed
}

# The `sizes` of the ideal spectrum from which the `steps` make one like `data`, unfolded, and the
# table of any `parameters` that they estimate.
calls_model <- function(data, inbreeding, call) {
  plain <- list(sizes = dim(data$counts) - 1L, steps = list(), parameters = NULL)
  if (is.null(data$calls)) {
    if (!asks_inbreeding(inbreeding)) {
      return(plain)
    }
    data$calls <- blank_calls(data)
  }
  allowed <- allowed_inbreeding(data, inbreeding, call)
  screened <- rule_shows(data)
  if (!screened && is.null(data$calls$depths) && all(allowed %in% 0)) {
    return(plain)
  }
  design <- calls_design(data$calls, plain$sizes, screened, !allowed %in% 0)
  sizes <- as.integer(field_of(design$axes, "ideal"))
  check_memory(
    # A search holds the spectra of a few dozen points at once.
    8 * 40 * prod(sizes + 1), paste0("The spectrum of all ", toString(sizes), " called copies"),
    "Count fewer individuals, or fit pairs of populations with `marginal_sfs()`", call
  )
  names <- paste0("F_", population_labels(data))[is.na(allowed)]
  cache <- rlang::new_environment()
  step <- list(inputs = names, inbreeding = allowed, design = design, cache = cache)
  each <- \(value) rep(value, length(names))
  list(
    sizes = sizes, steps = list(structure(step, class = "demefit_calls")),
    parameters = if (length(names)) {
      list(
        name = names, role = each("proportion"), start = each(0.3), lower = each(0),
        upper = each(1), unit = each(1)
      )
    }
  )
}

# What src/core/calls/ needs in order to map an ideal spectrum to one of `sizes`.
calls_design <- function(calls, sizes, screened, inbred) {
  classes <- depth_classes(calls)
  axes <- lapply(seq_along(sizes), function(p) {
    # Perfect calls of outbred individuals are so many separate copies, whatever their ploidy.
    ploidy <- if (inbred[p] || !is.null(calls$depths)) calls$ploidy[[p]] else 1
    # The rare individual that is called in part counts as whole.
    individuals <- ceiling((seq_along(calls$called[[p]]) - 1) / ploidy)
    list(
      ploidy = ploidy, size = sizes[p],
      ideal = if (screened || ploidy > 2) ploidy * max(individuals) else sizes[p],
      called = rowsum(classes$called[[p]], individuals, reorder = FALSE),
      depths = if (length(classes$depths)) classes$depths[[p]] else matrix(0, 0L, 1L)
    )
  })
  list(
    axes = axes, shares = classes$shares, least_count = if (screened) calls$least_count else 1L,
    least_reads = calls$least_reads, least_depth = calls$least_depth %||% 1L,
    least_balance = calls$least_balance %||% 0, error = calls$error %||% 0,
    assumed_error = calls$assumed_error %||% 0
  )
}

#' @export
observe.demefit_calls <- function(step, values, points) {
  step <- unclass(step)
  inbreeding <- matrix(step$inbreeding, length(step$inbreeding), ncol(values))
  if (length(step$inputs)) inbreeding[is.na(step$inbreeding), ] <- points[step$inputs, ]
  cpp_observe_calls(values, inbreeding, step$design, step$cache)
}

# Notes on what a fit to `data` allows for.
calls_notes <- function(data) {
  calls <- data$calls
  if (is.null(calls)) {
    return(NULL)
  }
  allowed <- calls$allowed %||% calls$inbreeding
  labels <- population_labels(data)
  estimated <- labels[is.na(allowed)]
  given <- !is.na(allowed) & !mapply(identical, allowed, as.double(calls$inbreeding))
  as_notes(c(
    calls_sentences(data),
    if (anyNA(allowed)) sprintf("Inbreeding was estimated in %s.", and_list(estimated)),
    if (any(given)) {
      paste0("As asked, inbreeding was fixed at ", and_list(paste(
        format_estimates(allowed[given]), "in", labels[given]
      )), ".")
    }
  ))
}
