# The sample sizes at which a fit is made, and the smaller ones at which its starts run.
#
# Projection is exact, and small samples hold much of the information at a sliver of the cost.
# Sizes follow from the engine's estimate of its work at the model's default values, never from a
# clock or from the user's starts, so the same data and model always give the same sizes.

# The CPU seconds that one pass may take. A joint spectrum is fitted as it was given unless that
# would take hours. A set's budget grows with its populations, as the number of parameters and the
# least possible cost do. bench/many_populations.R times the fits that these give.
pass_budget <- function(data, chosen) {
  if (chosen) 0.01 * max(length(data_labels(data)) / 6, 1)^3 else 2
}
start_budget <- 1e-4
# Past this a fit would take days.
greatest_cost <- 30

size_ladder <- unique(c(2:6, round(8 * 1.26^(0:60))))

# A function that gives the cost of a pass with a matrix of copies, as from data_copies().
cost_function <- function(solver, tolerance) {
  point <- stats::setNames(solver$parameters$start, solver$parameters$name)
  function(copies) solver_cost(with_marginals(solver, copies), point, tolerance)
}

# Only a history's cost is known, and for the smallest to estimate it would slow the fit.
is_worth_costing <- function(solver) {
  small <- length(solver$all_populations) <= 2L && prod(solver$shape) <= 500
  !is.null(solver$parameters) && !(small && is.null(solver$gamma))
}

solver_copies <- function(solver) solver$marginals %||% cbind(solver$shape - 1L)

# The ladder's caps from the greatest that is within the `budget`, or from `least`, to the sizes
# of `copies`.
affordable_caps <- function(cost, copies, budget, least) {
  caps <- size_ladder[size_ladder >= least & size_ladder < max(copies)]
  first <- 1L
  while (first < length(caps) && cost(pmin(copies, caps[first + 1L])) <= budget) first <- first + 1L
  caps[seq_along(caps) >= first]
}

# Spectra from the allele counts that match_model() has `given`: the joint one of up to three
# populations, or else those of all pairs.
counted_data <- function(given, arguments, sequence_length, call) {
  counts <- given$data
  populations <- counts$populations
  order <- if (length(populations) > 3L) 2L else length(populations)
  sets <- utils::combn(populations, order, simplify = FALSE)
  copies <- vapply(sets, \(set) counts$copies * populations %in% set, counts$copies)
  dim(copies) <- c(length(populations), length(sets))
  whole <- stats::setNames(pmax(counts$copies, 1L), given$populations %||% populations)
  solver <- new_solver(
    given$model, whole, arguments$sample_times, arguments$gamma, arguments$h, call
  )
  cost <- cost_function(solver, arguments$control$tolerance)
  budget <- pass_budget(counts, TRUE)
  costly <- is.list(given$model) && cost(copies) > budget
  cap <- if (costly) affordable_caps(cost, copies, budget, 2L)[1L]
  # Allowing for a filter may need more copies than the budget would give.
  cap <- if (isTRUE(cap > 0)) max(cap, 2L * counts$calls$least_count + 4L) else Inf
  sizes <- marginal_sizes(arguments$sample_sizes, stats::setNames(counts$copies, populations), call)
  spectra <- counted_marginals(counts, sets, sizes, cap, sequence_length, NULL, NULL, call)
  if (length(sets) > 1L) new_marginals(spectra, populations) else spectra[[1L]]
}

# `fit`, which has not been solved, with its data projected to the matrix `copies`.
project_fit <- function(fit, copies) {
  sizes <- lapply(asplit(copies, 2L), \(own) as.integer(own[own > 0]))
  if (!is.null(fit[["bootstraps"]])) {
    fit$bootstraps <- do.call(rbind, unname(Map(function(part, own) {
      stack <- new_sfs(part$data$counts, folded = part$data$folded, blocks = part$bootstraps)
      reduce_sfs(stack, own + 1L, seq_along(own))$blocks
    }, fit_parts(fit), sizes)))
  }
  fit$data <- map_spectra(fit$data, \(x, own) keep_exposure(project_sfs(x, own), x), sizes)
  fit
}

# To model a filter on allele counts takes the whole sample. But a site with enough minor copies in
# a projected sample surely passed, so a spectrum without its rare cells needs no such model.
hide_filtered <- function(spectrum) {
  least <- spectrum$calls$least_count %||% 1L
  if (least == 1L || isTRUE(spectrum$calls$least_reads > 0L)) {
    return(spectrum)
  }
  if (sum(dim(spectrum) - 1L) >= 2L * least) mask_sfs(spectrum, min_count = least) else spectrum
}

# The open `fit` on the largest projection of its data that is within the `budget`, or else on the
# smallest that leaves enough cells. NULL if its own cost is `bearable`, or none is much cheaper.
cheaper_fit <- function(fit, budget, call, least = if (is_set(fit$data)) 2L else 4L,
                        bearable = budget) {
  solver <- fit$objective$terms[[1L]]$predictor$solver
  if (!is_worth_costing(solver)) {
    return(NULL)
  }
  cost <- cost_function(solver, fit$control$tolerance)
  whole <- cost(solver_copies(solver))
  copies <- data_copies(fit$data)
  for (cap in if (whole > bearable) c(affordable_caps(cost, copies, budget, least), Inf)) {
    smaller <- project_fit(fit, pmin(copies, cap))
    smaller$data <- map_spectra(smaller$data, hide_filtered)
    cells <- lengths(lapply(spectra_of(smaller$data), fitted_cells))
    if (all(cells > 0L) && sum(cells) >= 2L * (nrow(solver$parameters) + 2L)) {
      needed <- cost(cbind(spectrum_observation(smaller, call)$sizes))
      return(if (needed < whole / 2) smaller)
    }
  }
}

# NULL, or an objective with the same parameters as the open `fit` has, on which to run starts.
coarse_objective <- function(fit, call) {
  smaller <- cheaper_fit(fit, start_budget, call)
  if (!is.null(smaller)) {
    coarse <- fit$objective
    coarse$terms <- fit_objective(smaller, call)$terms
    coarse$samples <- describe_samples(smaller$data)
    without_replicates(coarse)
  }
}

# `fit`, with its objective, on data of the `sample_sizes` or else of those that it can afford. Data
# that were `counted` from calls have any `sample_sizes` already.
sized_fit <- function(fit, sample_sizes, counted, call) {
  if (!is.null(sample_sizes) && !counted) {
    most <- stats::setNames(most_copies(fit$data), data_labels(fit$data))
    sizes <- marginal_sizes(sample_sizes, most, call)
    fit <- project_fit(fit, pmin(data_copies(fit$data), unname(sizes), na.rm = TRUE))
  }
  fit$objective <- fit_objective(fit, call)
  if (is.null(sample_sizes)) fit <- affordable_fit(fit, counted || is_set(fit$data), call)
  check_affordable(fit, call)
  fit
}

affordable_fit <- function(fit, chosen, call) {
  budget <- pass_budget(fit$data, chosen)
  # Hiding a filter's rare cells costs much information, so it is worth more time to model them.
  filtered <- any(vapply(spectra_of(fit$data), \(x) isTRUE(x$calls$least_count > 1L), NA))
  smaller <- cheaper_fit(fit, budget, call, 2L, if (filtered) 10 * budget else budget)
  if (is.null(smaller)) {
    return(fit)
  }
  if (!chosen) {
    cli::cli_inform(c(
      "The whole spectrum would take hours to fit, so using {describe_samples(smaller$data)}.",
      i = "{.arg sample_sizes} chooses other sizes."
    ), class = "demefit_message_sizes")
  }
  smaller$objective <- fit_objective(smaller, call)
  smaller
}

check_affordable <- function(fit, call) {
  solver <- fit$objective$terms[[1L]]$predictor$solver
  copies <- solver_copies(solver)
  if (!is_worth_costing(solver) || all(copies == data_copies(fit$data))) {
    return()
  }
  cost <- cost_function(solver, fit$control$tolerance)
  if (cost(copies) > greatest_cost && is.finite(cost(pmin(copies, 1L)))) {
    abort(c(
      "These calls cannot be corrected for so many connected populations.",
      x = "To allow for their depth or filters takes spectra of up to {max(colSums(copies))} gene
           copies, and a fit would run for days.",
      i = "Use fewer samples from each population, fewer populations, or calls that were not
           filtered on allele counts."
    ), "calls", call)
  }
}

# What the fit used, where that is less than it was given.
size_notes <- function(fit) {
  projected <- any(most_copies(fit$data) < fit$origin$copies)
  c(
    i = if (projected) {
      paste0(
        "The data were projected down from up to ", max(fit$origin$copies), " gene copies. ",
        "`sample_sizes` chooses other sizes."
      )
    },
    i = if (!is.null(fit$started_on)) {
      paste0("Starts ran on ", fit$started_on, ", and the best went on to these data.")
    },
    i = if (is_set(fit$data) && is.null(relative_lengths(spectra_of(fit$data)))) {
      "The spectra have no sequence lengths, so their shapes were fitted and not their totals."
    }
  )
}
