# Models that are plain functions of `params` and `sample_sizes`.

function_solver <- function(fun, sample_sizes, plain, call) {
  if (!plain) {
    abort(c(
      "{.arg sample_times}, {.arg gamma} and {.arg h} cannot reach a model that is a function.",
      i = "Give them to {.fn expected_sfs} inside it."
    ), "model", call)
  }
  check_cells(max(sample_sizes) + 1, 1, call)
  list(
    fun = fun, sample_sizes = sample_sizes, populations = names(sample_sizes),
    shape = as.integer(sample_sizes + 1)
  )
}

function_spectra <- function(solver, points, call) {
  check_cells(prod(solver$shape), 1, call)
  spectra <- matrix(NaN, solver_cells(solver), ncol(points))
  problems <- rep(NA_character_, ncol(points))
  for (j in seq_len(ncol(points))) {
    params <- stats::setNames(points[, j], rownames(points))
    # A history that is invalid only at these values is a hole in the search, not its end.
    result <- tryCatch(solver$fun(params, solver$sample_sizes), demefit_error_history = identity)
    if (inherits(result, "error")) {
      problems[j] <- conditionMessage(result)
      next
    }
    cells <- function_cells(result, solver, call)
    total <- sum(cells)
    if (is.finite(total) && min(cells) >= -1e-6 * total && total > 0) {
      spectra[, j] <- function_marginals(cells, solver)
    } else {
      problems[j] <- "The model function returned an empty spectrum, or negative or missing cells."
    }
  }
  if (!all(is.na(problems))) attr(spectra, "problems") <- problems
  spectra
}

function_marginals <- function(cells, solver) {
  floored <- function(cells) {
    corners <- c(1L, length(cells))
    replace(cpp_floor_cells(matrix(replace(cells, corners, 0))), corners, 0)
  }
  if (is.null(solver$marginals)) {
    return(floored(cells))
  }
  project <- function(copies) floored(cpp_project_cells(c(cells), solver$shape, copies + 1L))
  unlist(apply(solver$marginals, 2L, project, simplify = FALSE), use.names = FALSE)
}

function_cells <- function(result, solver, call) {
  if (inherits(result, "demefit_sfs")) {
    if (result$folded) {
      abort("The model function must return an unfolded spectrum; a fit folds it.", "model", call)
    }
    order <- match(solver$populations, result$populations)
    result <- result$counts
    permuted <- setequal(order, seq_along(dim(result))) && is.unsorted(order)
    if (permuted) result <- aperm(result, order)
  }
  shape <- dim(result) %||% length(result)
  if (!is.numeric(result) || !identical(as.integer(shape), solver$shape)) {
    abort(c(
      "The model function must return a spectrum of
       {paste(solver$shape, collapse = ' by ')} cells.",
      i = "It returned {.obj_type_friendly {result}} of {paste(shape, collapse = ' by ')}."
    ), "model", call)
  }
  result[c(1L, length(result))] <- 0
  result
}
