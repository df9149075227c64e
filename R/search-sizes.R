# One population's size through time, with the doubt about the model.
#
# Each draw takes a candidate by its weight and refits it to a resample of the data. Weights are
# Akaike's, which favour larger models than the search's own criterion does: a band must take in the
# changes that the data allow, and not only those that they demand. Candidates differ in N_ref but
# share the mutation rate, so their sizes and times are compared in proportion to theta, or
# to N_ref itself where the data give it.

size_draws <- 200L

# `fit` with the table of its `sizes`, and the `size_draws` behind it, a row for each time.
with_size_draws <- function(fit, search) {
  objective <- open_fit(fit)$objective
  pool <- unname(search$pool)
  score <- field_of(pool, "log_likelihood") / search$inflation - field_of(pool, "count")
  drawn <- sample.int(length(pool), size_draws, TRUE, exp(score - max(score)))
  times <- informed_times(fit, objective$recent)
  jobs <- Map(list, candidate = pool[drawn], replicate = data_replicates(objective, size_draws))
  draws <- search_tasks(search, jobs, drawn_sizes, times, fit$values, label = "Resampling")
  best <- scaled_sizes(fit$model, fit$values, times, fit$values)
  reference <- fit_reference_size(fit)
  if (!is.null(reference)) times <- 2 * reference * times * fit$generation_time %||% 1
  fit$size_draws <- do.call(cbind, draws) * reference %||% 1
  fit$sizes <- size_table(times, best * reference %||% 1, fit$size_draws, 0.95)
  fit
}

data_replicates <- function(objective, count) {
  noise <- objective_noise(objective)
  if (is.null(noise)) {
    data <- list(objective = objective, means = observations(objective))
    return(null_replicates(data, list(), count))
  }
  rep_len(resampled_replicates(objective, noise, count), count)
}

drawn_sizes <- function(job, fit, held, control, times, winner) {
  fit <- outline_fit(fit, job$candidate$outline, job$candidate$model)
  values <- fit$objective$values
  control$iterations <- min(control$iterations, 25L)
  # A resample of sparse data may be empty.
  if (any(job$replicate$observed != 0)) {
    values <- climb(with_replicate(fit$objective, job$replicate), values, control)$values
  }
  scaled_sizes(fit$model, values, times, winner)
}

# A model's sizes at `times`, both in the units of the model that has the `winner`'s values.
scaled_sizes <- function(model, values, times, winner) {
  unit <- intersect(c("N_ref", "theta"), names(winner))[1L]
  scale <- values[[unit]] / winner[[unit]]
  populations <- rep(model$all_populations[1L], length(times))
  scale * drop(model_sizes(model, cbind(values), populations, cbind(times / scale)))
}

# Scaled times, evenly on a logarithmic scale, from when the sample's first coalescence is expected
# to when its last is. A spectrum says next to nothing of others, such as those before a near-total
# bottleneck. Two-locus statistics reach the `recent` time.
informed_times <- function(fit, recent = NULL) {
  copies <- max(most_copies(fit$data), 3L)
  grid <- exp(seq(log(1e-10), log(1e5), length.out = 7000L))
  drift <- cumsum(diff(c(0, grid)) / scaled_sizes(fit$model, fit$values, grid, fit$values))
  expected <- c(first = 1 / choose(copies, 2), last = 2 - 2 / copies)
  ends <- stats::approx(drift, log(grid), expected, rule = 2L, ties = "ordered")$y
  exp(seq(min(ends[1L], log(recent %||% Inf)), ends[2L], length.out = 100L))
}

size_table <- function(times, best, draws, level) {
  chances <- 0.5 + c(size = 0, lower = -0.5, upper = 0.5) * level
  limits <- t(apply(draws, 1L, stats::quantile, chances, names = FALSE, type = 6L))
  data.frame(time = times, `colnames<-`(limits, names(chances)), best = best)
}
