# A model joined to a sample, and its spectra at many values of the parameters.

tolerance_range <- c(1e-9, 0.1)

# Plain data, which src/glue_history.cpp reads. Beside the model's history it has each sample's
# population, its copies plus one as `shape`, and its time or NULL for the population's last moment.
# Under selection, `gamma` and `h` have an expression for each of `all_populations`.
new_solver <- function(model, sample_sizes, sample_times = NULL, gamma = 0, h = 0.5,
                       call = caller_env()) {
  model <- as_model(model, unique(names(sample_sizes)), call)
  neutral <- identical(gamma, 0) && identical(h, 0.5)
  if (is.function(model)) {
    return(function_solver(model, sample_sizes, is.null(sample_times) && neutral, call))
  }
  populations <- sampled_populations(model, sample_sizes, call)
  solver <- list(
    populations = populations, shape = as.integer(sample_sizes + 1),
    times = vector("list", length(populations)), gamma = NULL, h = NULL, factors = NULL,
    events = .subset2(model, "events"), definitions = .subset2(model, "definitions"),
    all_populations = .subset2(model, "all_populations"), parameters = .subset2(model, "parameters")
  )
  if (!is.null(sample_times)) solver <- with_sample_times(solver, model, sample_times, call)
  if (!neutral) solver <- with_selection(solver, model, gamma, h, call)
  classes <- .subset2(model, "classes")
  if (is.null(classes)) solver else with_class_mixture(solver, classes)
}

sampled_populations <- function(model, sample_sizes, call) {
  if (max(sample_sizes) > few_cells) check_cells(max(sample_sizes) + 1, 1, call)
  populations <- names(sample_sizes)
  if (is.null(populations)) {
    if (length(sample_sizes) == length(model$populations)) {
      return(model$populations)
    }
    abort(c(
      "Samples without names must be one for each population: {length(model$populations)}, not
       {length(sample_sizes)}.",
      i = "Name the samples after the model's {.val {model$populations}}."
    ), "populations", call)
  }
  places <- match(to_utf8(populations), to_utf8(model$all_populations))
  known <- !is.na(places)
  if (!all(known)) {
    abort(c(
      "The model has no population {.val {populations[!known]}}.",
      i = "It ends with {.val {model$populations}}. Rename one side, or give the data
           {.arg populations}."
    ), "populations", call)
  }
  model$all_populations[places]
}

# A solver that gives several marginal spectra in place of the joint one. `copies` has a row for
# each sample and a column for each spectrum, with 0 for the samples that the spectrum leaves out.
with_marginals <- function(solver, copies) {
  stopifnot(is.matrix(copies), nrow(copies) == length(solver$shape))
  stopifnot(copies >= 0, colSums(copies) > 0)
  storage.mode(copies) <- "integer"
  solver$marginals <- copies
  solver$shape <- pmax(unname(apply(copies, 1L, max)), 1L) + 1L
  if (!is.null(solver$fun)) solver$sample_sizes[] <- solver$shape - 1L
  solver
}

# The number of cells that solve_spectra() gives for each point.
solver_cells <- function(solver) {
  copies <- .subset2(solver, "marginals")
  if (is.null(copies)) prod(solver$shape) else sum(round(exp(colSums(log1p(copies)))))
}

# An estimate of the CPU seconds of one pass at `point`, a named vector, made without solving. It is
# Inf if the pass would not fit in memory, or the point is no valid history. Nothing is known of a
# function but the size of its joint spectrum.
solver_cost <- function(solver, point, tolerance = 1e-4) {
  cells <- if (is.null(solver$fun)) solver_cells(solver) else prod(solver$shape)
  if (cells > min(.Machine$integer.max, memory_limit() / 40)) {
    return(Inf)
  }
  if (!is.null(solver$fun)) {
    return(1e-4 + 1e-6 * cells)
  }
  if (!is.null(solver$classes)) {
    return(class_cost(solver, point, tolerance))
  }
  cpp_solver_cost(solver, solver$marginals, point, tolerance, memory_limit())
}

# The engine checks its own memory, so this many cells can be allocated ahead of that.
few_cells <- 1e4

check_cells <- function(cells, spectra, call) {
  check_memory(8 * cells * (spectra + 4), "A spectrum of this sample", fewer_copies, call)
  if (cells > .Machine$integer.max) {
    abort(c("A spectrum can have at most 2^31 cells.", i = "{fewer_copies}."), "memory", call)
  }
}

fewer_copies <- "Use smaller sample sizes or fewer populations"

with_sample_times <- function(solver, model, times, call) {
  count <- length(solver$populations)
  if (is.logical(times) && all(is.na(times))) storage.mode(times) <- "double"
  if (!is.numeric(times) || any(times < 0 | is.infinite(times), na.rm = TRUE)) {
    abort_argument(times, "times before the present, each 0 or more", "sample_times", call)
  }
  if (!is.null(names(times)) && !identical(names(times), solver$populations)) {
    if (anyDuplicated(names(times)) || !all(names(times) %in% solver$populations)) {
      abort(
        "The names of {.arg sample_times} must be among {.val {solver$populations}}, once each.",
        "populations", call
      )
    }
    times <- times[solver$populations]
  } else if (!length(times) %in% c(1L, count)) {
    abort("{.arg sample_times} needs a time for each of {count} sample{?s}.", "argument", call)
  }
  times <- rep_len(as.double(times), count)
  given <- which(!is.na(times))
  solver$times[given] <- lapply(times[given], fold_call, operator = "/", b = model$time_unit %||% 1)
  solver
}

# `points` has a named row for each parameter and a column for each point, or is one named vector.
# The result has a column of cells for each point, at theta = 1: those of the joint spectrum, or of
# each marginal in turn. A point that is no valid history gives NaN, and its cause in the attribute
# "problems".
#
# With `plan = NULL` each column is checked to `tolerance` alone. With `plan = "first"`, or the
# attribute "plan" of an earlier result, the columns share one degree and one set of steps, so that
# their differences are smooth and give derivatives. A point far from the plan's is solved alone.
solve_spectra <- function(solver, points, tolerance = 1e-4, plan = NULL, call = caller_env()) {
  if (!is.null(solver$fun)) {
    return(function_spectra(solver, as.matrix(points), call))
  }
  if (!is.null(solver$classes)) {
    return(class_spectra(solver, points, tolerance, plan, call))
  }
  cells <- solver_cells(solver)
  count <- if (is.matrix(points)) dim(points)[2L] else 1L
  if (!is.na(cells) && cells * count > few_cells) check_cells(cells, count, call)
  spectra <- cpp_solve_spectra(solver, solver$marginals, points, tolerance, plan, memory_limit())
  if (!is.matrix(spectra)) {
    remedy <- paste0(fewer_copies, ", fewer of them joined by migration, or weaker selection")
    check_memory(spectra, "This model and sample", remedy, call)
  }
  spectra
}

# Whether each column of `x` is the `first` of its kind, and the `place` of its kind among those.
distinct_columns <- function(x) {
  twin <- cpp_first_equal(x)
  first <- twin == seq_along(twin)
  list(first = first, place = cumsum(first)[twin])
}
