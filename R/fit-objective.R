# An objective is all that the search, intervals, tests and comparison know of data and a model:
#
#   parameters    a list of columns, with each one's name, role, start, bounds and unit
#   values        a value for each
#   free          the names of those that are estimated
#   constraints   pairs of parameters that keep their order
#   tied          expressions, by name, that give some parameters from the others
#   hidden        NULL, or the names of fixed parameters that users do not see
#   chosen        NULL, or the names of those whose start the user gave
#   plausible     NULL, or ranges for random starts in place of `plausible_ranges`
#   recent        NULL, or the latest scaled time that two-locus statistics resolve
#   terms         from new_term(); their log-likelihoods add up
#   inherited     NULL, or the errors of an earlier fit that this one takes as known
#
# Vectors such as the means run through the terms in order. `inherited` has a `root` of the earlier
# estimates' covariance, its `df`, any centred `replicates` of them, and the derivatives by them of
# the logarithms of the means (`effects`) and of some fixed parameters (`values`, with named rows).
# If those are `unidentified`, nothing has a standard error.
new_objective <- function(parameters, terms, constraints = constraint_table(), tied = list()) {
  list(
    parameters = parameters, values = stats::setNames(parameters$start, parameters$name),
    free = parameters$name[!parameters$name %in% names(tied)], constraints = constraints,
    tied = tied, terms = terms
  )
}

# A penalty is a term that holds no data: it moves the maximum, but has no sampling error.
# Penalties come after the terms with data.
with_penalty <- function(objective, term) {
  term$penalty <- TRUE
  objective$terms <- c(objective$terms, list(term))
  objective
}

data_terms <- function(objective) objective$terms[!vapply(objective$terms, `[[`, NA, "penalty")]

# The objective with some parameters fixed at `values`.
hold <- function(objective, values) {
  objective$values[names(values)] <- values
  objective$free <- objective$free[!objective$free %in% names(values)]
  objective
}

# The free parameters, less each scale that belongs to one term alone and so has a closed form.
searched <- function(objective) {
  scales <- read <- NULL
  for (term in objective$terms) {
    read <- c(read, term$inputs, if (any(term$scale == scales)) term$scale)
    scales <- c(scales, term$scale)
  }
  objective$free[!objective$free %in% scales | objective$free %in% read]
}

observations <- function(objective) unlist(lapply(objective$terms, `[[`, "observed"))

# For each term, its places in such a vector.
term_rows <- function(objective) {
  end <- 0L
  lapply(objective$terms, \(term) (end + 1L):(end <<- end + length(term$observed)))
}

data_rows <- function(objective) unlist(term_rows(list(terms = data_terms(objective))))

# `fun(term, part)` for each term and its part of `x`, joined.
by_term <- function(objective, x, fun) {
  if (length(objective$terms) == 1L) {
    return(fun(objective$terms[[1L]], x))
  }
  unlist(Map(\(term, rows) fun(term, x[rows]), objective$terms, term_rows(objective)))
}

# The objective for other data of the same kind.
with_observations <- function(objective, observed) {
  objective$terms <- Map(function(term, rows) {
    if (term$penalty) term else observing(term, observed[rows])
  }, objective$terms, term_rows(objective))
  objective
}

# The log-likelihood of a perfect fit.
saturated <- function(objective) {
  sum(vapply(objective$terms, \(term) cpp_term_values(term, term$observed, FALSE), 0))
}

variance_at <- function(objective, means) {
  by_term(objective, means, \(term, own) family_variance(term$family, own))
}

# The data's squared length, in standard deviations. For counts it is their total.
data_size <- function(objective) {
  observed <- observations(objective)
  sum(observed^2 / variance_at(objective, observed), na.rm = TRUE)
}

# A matrix of means for each term, with a column for each of `points`, whose rows are all the
# objective's values. `plans` is "first", NULL, or has one for each term: see predict_values().
objective_means <- function(objective, points, tolerance, plans = NULL) {
  means <- objective$terms
  for (i in seq_along(means)) {
    plan <- if (is.list(plans)) plans[[i]] else plans
    means[[i]] <- term_means(means[[i]], points, tolerance, plan)
  }
  means
}

# The objective at each of `points`, with the parameters named in `scales` at their best.
values_at <- function(objective, points, tolerance, scales = character()) {
  values <- Map(
    \(term, means) cpp_term_values(term, means, any(term$scale %in% scales)),
    objective$terms, objective_means(objective, points, tolerance)
  )
  ifelse(in_order(objective, points), Reduce(`+`, values), -Inf)
}

# `count` copies of `values`, as points.
repeat_point <- function(values, count = 1L) {
  points <- rep.int(values, count)
  dim(points) <- c(length(values), count)
  dimnames(points) <- list(names(values), NULL)
  points
}

# The points, with tied parameters brought into line with the others.
tie <- function(objective, points) {
  for (name in names(objective$tied)) {
    rule <- objective$tied[[name]]
    inputs <- intersect(all.vars(rule), rownames(points))
    rows <- lapply(stats::setNames(nm = inputs), \(input) points[input, ])
    points[name, ] <- eval(rule, parameter_scope(rows))
  }
  points
}

in_order <- function(objective, points) {
  greater <- points[objective$constraints$greater, , drop = FALSE]
  colSums(greater < points[objective$constraints$lesser, , drop = FALSE]) == 0
}
