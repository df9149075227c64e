# How far linkage inflates the differences between models' log-likelihoods.

# For each column of `slopes`, how much more its score varies than it would for unlinked sites. Both
# variances are taken at the data, so a poor model serves as well.
inflation_along <- function(objective, slopes) {
  observed <- observations(objective)
  score <- list(means = observed, slopes = slopes)
  linked <- diag(score_variance(objective, score, objective_noise(objective)))
  linked / colSums(variance_at(objective, observed) * slopes^2)
}

# Replicates that hardly differ say nothing of linkage.
credible_inflation <- function(inflation, otherwise) {
  ifelse(is.finite(inflation) & inflation > 1e-3, inflation, otherwise)
}

# The inflation on average over the directions in which a model can move.
score_inflation <- function(objective, tolerance) {
  if (!is_linked(objective)) {
    return(1)
  }
  slopes <- linearize(objective, tolerance)$slopes
  parts <- svd(sqrt(variance_at(objective, observations(objective))) * slopes, nu = 0L)
  clear <- parts$d > 1e-4 * parts$d[1L]
  credible_inflation(mean(inflation_along(objective, slopes %*% parts$v[, clear, drop = FALSE])), 1)
}

# How far each candidate in the search's pool is behind the first. Linkage inflates some differences
# several times as much as others, so each has the inflation of its own direction, as a likelihood
# ratio test would.
paired_deltas <- function(search) {
  pool <- unname(search$pool)
  opened <- \(candidate) outline_fit(search$fit, candidate$outline, candidate$model)$objective
  means_of <- \(x) unlist(objective_means(x, cbind(x$values), search$fit$control$tolerance))
  first <- opened(pool[[1L]])
  inflation <- 1
  if (is_linked(first)) {
    own <- means_of(first)
    slopes <- vapply(pool, function(candidate) {
      rival <- means_of(opened(candidate))
      (own - rival) / variance_at(first, (own + rival) / 2)
    }, own)
    slopes <- matrix(replace(slopes, !is.finite(slopes), 0), ncol = length(pool))
    inflation <- credible_inflation(inflation_along(first, slopes), search$inflation)
  }
  behind <- \(field) field_of(pool, field) - pool[[1L]][[field]]
  search$charge * behind("count") - 2 * behind("log_likelihood") / inflation
}

# The search with its winner first: the leader, unless another clearly beats it when the two are
# paired. Pairs can beat each other in a ring, so none wins twice.
with_winner_first <- function(search) {
  ranked <- search$pool
  beaten <- character()
  repeat {
    deltas <- replace(paired_deltas(search), names(search$pool) %in% beaten, 0)
    if (min(deltas) > -good_delta) {
      return(search)
    }
    beaten <- c(beaten, names(search$pool)[1L])
    search$pool <- ranked[order(names(ranked) != names(search$pool)[which.min(deltas)])]
  }
}
