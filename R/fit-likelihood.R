#' The likelihood of a spectrum
#'
#' Each cell is a Poisson count. The log-likelihood includes the term `-lgamma(count + 1)`, so
#' values compare with those of dadi and moments, and counts may be fractional.
#'
#' `expected` is folded if `data` is, populations are matched by name where both have names, and a
#' cell that is masked in either is left out.
#'
#' If `data` carries a record of filters, low depth or inbreeding, an ideal `expected` is put
#' through the same, as in a fit. That can need an `expected` of all the copies that were called,
#' and the error then gives its sizes.
#'
#' @param data A [spectrum][demefit_sfs] of observed sites.
#' @param expected A spectrum of expected sites with the same sample sizes, such as one from
#'   [expected_sfs()].
#' @param type `"poisson"` takes `expected` as it is. `"multinomial"` first multiplies it by the
#'   optimal theta.
#' @return A number. `optimal_theta()` gives the factor on `expected` that fits best, which is the
#'   ratio of the two totals.
#' @examples
#' data <- as_sfs(c(0, 104, 46, 35, 22, 0))
#' expected <- as_sfs(c(0, 1 / 1:4, 0))
#' optimal_theta(data, expected)
#' log_likelihood(data, expected, "multinomial")
#' log_likelihood(data, 100 * expected)
#' @export
log_likelihood <- function(data, expected, type = "poisson") {
  check_choice(type, c("poisson", "multinomial"))
  alike <- cpp_are_alike(data, expected, format_version)
  if (!alike) expected <- expected_like(expected, data, environment())
  cpp_log_likelihood(data, expected, type == "multinomial")
}

#' @rdname log_likelihood
#' @export
optimal_theta <- function(data, expected) {
  alike <- cpp_are_alike(data, expected, format_version)
  if (!alike) expected <- expected_like(expected, data, environment())
  theta <- cpp_optimal_theta(data, expected)
  if (!is.finite(theta)) {
    abort("{.arg expected} has no sites in the data's cells.", "spectrum", environment())
  }
  theta
}

# `expected` as align_spectrum() gives it, and with the flaws of the calls behind `data`.
expected_like <- function(expected, data, call) {
  data <- unclass(check_sfs(data, "data", call))
  expected <- unclass(check_sfs(expected, "expected", call))
  flawed <- !is.null(data$calls) && is.null(expected$calls)
  model <- if (flawed) calls_model(data, data$calls$allowed, call)
  if (length(model$steps)) {
    if (!identical(expected$populations, data$populations)) {
      expected <- align_populations(expected, data$populations, "`expected`", call)
    }
    copies <- dim(expected$counts) - 1L
    whole <- length(copies) == length(model$sizes) && all(copies >= model$sizes) && !expected$folded
    if (!whole || !is.null(model$parameters)) {
      abort(c(
        "The data are of flawed calls, and {.arg expected} cannot be made like them.",
        i = "Give the {.fn fitted} spectrum of a fit, or an unfolded one of
             {paste(model$sizes, collapse = ' + ')} gene copies if the inbreeding is known."
      ), "calls", call)
    }
    cells <- matrix(cpp_project_cells(expected$counts, copies + 1L, model$sizes + 1L))
    for (step in model$steps) cells <- observe(step, cells, NULL)
    expected <- new_sfs(array(cells, dim(data$counts)), data$populations)
  }
  align_spectrum(expected, data, "`expected`", call)
}

# `x` as a plain list, with the order of populations and the folding of `data`.
align_spectrum <- function(x, data, what, call) {
  x <- unclass(x)
  ours <- data$populations
  if (!is.null(ours) && !identical(x$populations, ours)) x <- align_populations(x, ours, what, call)
  if (!identical(dim(x$counts), dim(data$counts))) {
    abort(c(
      "The data have samples of {paste(dim(data$counts) - 1, collapse = ' + ')} gene copies, but
       {what} has {paste(dim(x$counts) - 1, collapse = ' + ')}.",
      i = "{.fn project_sfs} makes a sample smaller."
    ), "sample_sizes", call)
  }
  if (x$folded && !data$folded) {
    abort("The data are unfolded, but {what} is folded.", "folded", call)
  }
  if (data$folded == x$folded) x else unclass(fold_sfs(structure(x, class = "demefit_sfs")))
}

align_populations <- function(x, ours, what, call) {
  theirs <- x$populations
  if (setequal(theirs, ours)) {
    return(unclass(marginalize_sfs(structure(x, class = "demefit_sfs"), keep = ours)))
  }
  # A built-in model calls unnamed samples pop1, pop2 and so on, which are no names at all.
  if (names_match(ours, theirs) && any(theirs != default_populations(length(theirs)))) {
    abort("The data have {.val {ours}}, but {what} has {.val {theirs}}.", "populations", call)
  }
  x
}

# Whether data with the names `ours` are matched by them to a model with `theirs`. The numbers of
# fastsimcoal2's demes are names only to a model that uses them.
names_match <- function(ours, theirs) {
  !is.null(ours) && (is.null(theirs) || any(ours %in% theirs) || is.null(deme_numbers(ours)))
}
