#' Find the history that the data ask for
#'
#' Grows and prunes a model by small moves, and returns the fit of the best one that it meets, with
#' all the others that it tried. See `vignette("search", package = "demefit")`.
#'
#' @section Moves:
#' * `"sizes"`: add, remove or move a change of size in one population, the ancestor included, or
#'   make it sudden or exponential. A size that was fixed or tied may be set free.
#' * `"migration"`: add, remove, tie or untie a rate, or start, stop or change it part-way.
#' * `"pulses"`: add or remove a pulse, or spread it out as migration.
#' * `"tree"`: put the splits of three or four populations in another order, have two populations
#'   change places, or make one a hybrid. With no `start`, every order is fitted first.
#' * `"linked_selection"` and `"barriers"`: add or remove a [class of sites][add_site_class] with
#'   smaller sizes, or with less migration.
#'
#' @section The criterion:
#' Models are ranked by a composite BIC: \eqn{-2 \ell / c + k \max(\log(n / c), 7)}, for a
#' log-likelihood \eqn{\ell}, \eqn{k} free parameters and \eqn{n} sites. \eqn{c} is the factor by
#' which linkage inflates the variance of the score. It is measured from genome blocks or
#' bootstraps. Without them it is 1, and the search will then find too much in linked sites.
#' Linkage inflates some differences more than others, so at the end each candidate is paired with
#' the best, and \eqn{c} is measured for their difference. One that is then ahead by 6 wins instead.
#'
#' The best `width` models are kept alive, and so are the best with gene flow and the best without.
#' For each, a score test ranks all of its moves and the most promising are fitted. The search ends
#' when all that are alive have had their turn. Costly data are searched first in a projection to
#' fewer gene copies.
#'
#' The search follows [set.seed()], any [future plan][demefit-parallel], and checkpoints.
#'
#' @inheritParams fit_demography
#' @param start `NULL` to start from nothing, for up to four populations. Or any model but a
#'   function, or a fit of one, which lends its model, its estimates, and the arguments that are
#'   not given here. Parameters that `fixed`, `lower` or `upper` name are never removed. A model
#'   from [read_demes()] or [read_fastsimcoal()] lends only its history: each of its values becomes
#'   a new parameter in scaled units.
#'   Data with no names take its populations in order, and the result's `data` keep those names.
#' @param ... Named arguments for [fit_demography()], such as `mutation_rate` or `control`.
#' @param moves `NULL`, or a character vector of the kinds of move to make. `NULL` makes all, but
#'   for one population only `"sizes"`.
#' @param width The number of models to keep alive. More take longer, and miss less.
#' @param time_limit `NULL`, or the seconds after which no further model has its turn. The first
#'   models are fitted whatever the limit, and the best is fitted in full after it, which for four
#'   populations takes some seconds. Results then depend on the machine.
#' @return The winner's [fit][fit_demography], with class `demefit_search` too, and these elements:
#' * `candidates`: a data frame of the models that were fitted, best first, with each one's
#'   `history` in words, `parameters`, `log_likelihood`, `criterion`, its `delta` from the best, its
#'   `paired_delta`, and the `code` that builds it. Those fitted only to a projection come last,
#'   with `NA`.
#' * `features`: a data frame with each `feature` of the good candidates, whose `paired_delta` is
#'   under 6, the `share` of them that have it, and whether the `winner` does. Features that the
#'   `moves` cannot change are left out.
#' * `sizes`, for one population: see [autoplot.demefit_search()].
#'
#' Intervals and tests of the fit take the winner as given, and so leave out the doubt about it.
#' So does [update()], which gives a plain fit of the winner, with none of these elements.
#' @examples
#' data <- read_sfs(system.file("extdata", "simulated_one_population.fs", package = "demefit"))
#' found <- find_history(data)
#' found
#' head(found$candidates[1:5])
#' @export
find_history <- function(data, start = NULL, ..., moves = NULL, width = 3, time_limit = NULL) {
  call <- environment()
  data <- check_data(data, call)
  check_number(width, min = 1, max = 1000, whole = TRUE)
  check_number(time_limit, min = 0, null = TRUE)
  deadline <- clock_seconds() + time_limit %||% Inf
  arguments <- rlang::list2(...)
  hint <- if ("model" %in% names(arguments)) "Give a model as {.arg start}."
  check_passed(arguments, "fit_demography", call, c("data", "model", "start"), hint)
  check_search(arguments[["starts"]], arguments[["control"]] %||% fit_control(), call)
  start <- search_start(start, data, arguments, call)
  if (!is.null(start)) {
    data <- start$data
    arguments <- start$arguments
  }
  arguments$control <- arguments[["control"]] %||% fit_control()
  seeds <- first_outlines(data, start, arguments, call)
  moves <- chosen_moves(moves, seeds[[1L]], call)
  # Sample sizes must suit the costliest models that the search is likely to meet.
  costly <- if ("migration" %in% moves) connect_outline(seeds[[1L]]) else seeds[[1L]]
  data <- with_origin(named_data(data, seeds[[1L]], call), start$origin)
  base <- unsolved_fit(data, costly, arguments, call)
  if (is.null(start) && "migration" %in% moves) seeds <- c(seeds, lapply(seeds, connect_outline))
  seeds <- seeds[!duplicated(field_of(seeds, "key", ""))]
  search <- with_winner_first(search_in_levels(base, seeds, moves, width, deadline, call))

  best <- search$pool[[1L]]
  open <- outline_fit(base, best$outline, best$model, call = call)
  fit <- solve_history(open, arguments[["starts"]], call)
  # Starts that run on a projection can all leave the maximum that the search found.
  if (fit$log_likelihood < best$log_likelihood - 0.1) fit <- solve_history(open, 1L, call)
  search$pool[[1L]] <- as_candidate(best$outline, fit)
  search$kinds <- moves
  report_search(close_spectrum_fit(fit), search)
}

move_kinds <- c("sizes", "migration", "pulses", "tree", "linked_selection", "barriers")

chosen_moves <- function(moves, outline, call) {
  if (is.null(moves)) {
    return(if (length(outline_populations(outline)) > 1L) move_kinds else "sizes")
  }
  if (!is.character(moves) || !length(moves) || !all(moves %in% move_kinds)) {
    abort_argument(moves, paste("some of", toString(dQuote(move_kinds, FALSE))), "moves", call)
  }
  unique(moves)
}

# Candidates list their populations in any order, so data that would be matched in order are named.
named_data <- function(data, outline, call) {
  model <- outline_model(outline)
  if (names_match(data_populations(data), model$all_populations)) {
    return(data)
  }
  model$populations <- outline$sampled %||% model$populations
  with_populations(data, sampled_populations(model, unname(most_copies(data)), call))
}

# The open fit that fit_demography() makes of `outline`, with its data and their flaws, cut short.
unsolved_fit <- function(data, outline, arguments, call) {
  brief <- list(starts = 1L, control = arguments$control)
  brief$control$precision <- Inf
  given <- c(list(data = data, model = outline_model(outline)), arguments)
  fit <- call_fit(replace(given, names(brief), brief))
  fit$control <- arguments$control
  fit$arguments[names(brief)] <- list(arguments[["starts"]], arguments$control)
  open_fit(fit, call = call)
}

# The CPU seconds of a pass at which the whole search is made, and at which the best model's moves
# are still tried. A turn takes some thousands of passes.
search_budgets <- c(wide = 1e-3, narrow = 0.02)

# The finished search on the data of `base`. Where that began on a projection, it has the candidates
# that went no further as `screened`, and the `projection` in words.
search_in_levels <- function(base, seeds, moves, width, deadline, call) {
  coarse <- cheaper_fit(base, search_budgets[["wide"]], call)
  search <- model_search(coarse %||% base, moves, width, 8L, 2L, deadline, call = call)
  seeds <- lapply(seeds, \(outline) list(outline = outline))
  # The deadline cannot stop these, and each that lives is restarted in its turn.
  restarts <- if (is.finite(deadline)) 0L else 2L
  pool <- refit_candidates(search, list(), seeds, restarts, "Fitting the first histories")
  if (!length(pool)) abort("No first model is a possible history for these data.", "start", call)
  search <- run_search(search, pool)
  if (is.null(coarse)) {
    return(search)
  }
  affordable <- is.null(cheaper_fit(base, search_budgets[["narrow"]], call))
  whole <- model_search(base, if (affordable) moves, 1L, 4L, 0L, deadline, call = call)
  best <- utils::head(search$pool, 2L * width)
  whole <- run_search(whole, refit_candidates(whole, list(), best, 0L, "Fitting the whole data"))
  whole$finished <- whole$finished && search$finished
  whole$screened <- search$pool[!names(search$pool) %in% names(whole$pool)]
  whole$projection <- describe_samples(coarse$data)
  whole
}
