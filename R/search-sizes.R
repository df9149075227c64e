# One population's size through time, with the doubt about the model.
#
# Many histories fit one spectrum, and their maxima run to extremes that the data never asked for.
# So each model gets a normal prior on its changes of log size and its log durations, and a weight
# from Laplace's approximation to its evidence. A draw takes a model by its weight, and refits it to
# a resample of the data with the prior's centre drawn afresh, which samples a normal posterior
# exactly (randomised maximum likelihood). Some draws take a staircase of many steps, since a band
# must hold the changes that the data allow, and not only those that they demand.
#
# The constants were chosen on other histories and seeds than those that bench/search.R reports.

size_draws <- 200L

# Standard deviations for the search's candidates, of which so many of the best take part.
size_prior <- c(change = 1.5, duration = 2)
most_averaged <- 20L

# A staircase has so many `steps`, and this `share` of the draws. Its log size is a random walk in
# log time, whose rate is one of `roughness`.
staircase <- list(steps = 16L, share = 0.4, roughness = c(0.1, 0.3, 0.7, 1.4, 2.5))

# `fit` with the table of its `sizes`, and the `size_draws` behind it, a row for each time.
with_size_draws <- function(fit, search) {
  objective <- open_fit(fit)$objective
  times <- informed_times(fit, objective$recent)
  models <- weighed_models(fit, search, times)
  drawn <- sample.int(length(models), size_draws, TRUE, field_of(models, "weight"))
  replicates <- split(data_replicates(objective, size_draws), drawn)
  jobs <- Map(\(x, own) c(x, list(replicates = own)), models[sort(unique(drawn))], replicates)
  draws <- search_tasks(
    search, jobs, drawn_sizes, search$inflation, times, fit$values,
    label = "Resampling"
  )
  best <- scaled_sizes(fit$model, fit$values, times, fit$values)
  reference <- fit_reference_size(fit)
  if (!is.null(reference)) times <- 2 * reference * times * fit$generation_time %||% 1
  fit$size_draws <- do.call(cbind, draws) * reference %||% 1
  fit$sizes <- size_table(times, best * reference %||% 1, fit$size_draws, 0.95)
  fit
}

# The best of the search's candidates and the staircases, each with its prior and its `weight`.
weighed_models <- function(fit, search, times) {
  pool <- unname(search$pool)
  akaike <- field_of(pool, "count") - field_of(pool, "log_likelihood") / search$inflation
  found <- lapply(pool[utils::head(order(akaike), most_averaged)], with_prior, stats::median(times))
  # A staircase would drop what the user has fixed, and any ancient sample.
  outline <- pool[[1L]]$outline
  events <- join_lists(lapply(outline$stages, `[[`, "events"))
  unbound <- "sizes" %in% search$kinds && !length(c(outline$kept, events))
  stairs <- if (unbound) staircases(fit, outline, range(times))
  weigh <- function(models, share) {
    models <- search_tasks(search, models, weigh_model, search$inflation, label = "Weighing models")
    evidence <- field_of(models, "evidence")
    Map(c, models, weight = share * proportions(exp(evidence - max(evidence))))
  }
  c(weigh(found, 1 - staircase$share), if (unbound) weigh(stairs, staircase$share))
}

# The `candidate` with its prior: expressions that are `normal` about zero, each with its `spread`.
with_prior <- function(candidate, typical_time, spread = size_prior) {
  stages <- candidate$outline$stages
  ends <- lapply(join_lists(lapply(stages, `[[`, "sizes")), \(size) unique(c(size$from, size$to)))
  path <- as.list(c(1, unlist(ends, use.names = FALSE)))
  ratio <- \(a, b) call("log", call("/", a, b))
  changes <- Map(ratio, path[-1L], path[-length(path)])
  durations <- lapply(Filter(is.language, lapply(stages, `[[`, "duration")), ratio, typical_time)
  candidate$normal <- c(changes, durations)
  candidate$spread <- rep(unname(spread), c(length(changes), length(durations)))
  candidate
}

# Candidates of each roughness, whose steps are even in log time within the `window`. They start
# from the history of the `fit`, and keep the rest of its `outline`.
staircases <- function(fit, outline, window) {
  # The oldest step leaves the ancestor some coalescences by which to be measured.
  starts <- exp(seq(log(0.7 * window[2L]), log(window[1L]), length.out = staircase$steps))
  ratio <- starts[1L] / starts[2L]
  sizes <- scaled_sizes(fit$model, fit$values, c(starts[1L], starts / sqrt(ratio)), fit$values)
  scales <- intersect(size_scales, fit$estimated)
  ancestor <- if (length(scales)) sizes[1L] else 1
  outline$values[scales] <- fit$values[scales] * ancestor
  outline$stages <- lapply(-diff(c(starts, 0)) / ancestor, new_stage, living = outline$root)
  for (i in seq_along(starts)) {
    outline <- with_parameter(outline, "nu", sizes[i + 1L] / ancestor)
    outline <- give_size(outline, i, outline$root, new_size(outline$fresh))
  }
  candidate <- list(outline = outline, model = outline_model(outline))
  lapply(staircase$roughness * sqrt(log(ratio)), \(step) with_prior(candidate, NULL, c(step, 0)))
}

# The objective of a `candidate` with its prior, which counts for more where linkage has inflated
# the likelihood.
prior_objective <- function(candidate, fit, inflation) {
  objective <- without_replicates(outline_fit(fit, candidate$outline, candidate$model)$objective)
  if (!length(candidate$spread)) {
    return(objective)
  }
  predictor <- structure(candidate[c("normal", "model")], class = "demefit_prior")
  family <- normal_family(candidate$spread^2 / inflation)
  prior <- new_term(predictor, candidate$model$parameters$name, family, 0 * candidate$spread)
  with_penalty(objective, replace(prior, "constant", 0))
}

#' @export
predict_values.demefit_prior <- function(predictor, points, tolerance, plan) {
  cpp_model_values(list(), .subset2(predictor, "normal"), points)
}

# The `candidate` at the mode of its posterior, with the logarithm of its `evidence`.
weigh_model <- function(candidate, fit, held, control, inflation) {
  objective <- prior_objective(candidate, fit, inflation)
  control$iterations <- min(control$iterations, 60L)
  run <- climb(objective, objective$values, control)
  candidate$outline$values[names(run$values)] <- run$values
  curvature <- run$information / inflation + diag(1e-6, nrow(run$information))
  candidate$evidence <- run$log_likelihood / inflation - sum(log(candidate$spread)) -
    c(determinant(curvature)$modulus) / 2
  candidate
}

data_replicates <- function(objective, count) {
  noise <- objective_noise(objective)
  if (is.null(noise)) {
    data <- list(objective = objective, means = observations(objective))
    return(null_replicates(data, list(), count))
  }
  rep_len(resampled_replicates(objective, noise, count), count)
}

# A column of sizes for each of the `replicates` of a `candidate`.
drawn_sizes <- function(candidate, fit, held, control, inflation, times, reference) {
  objective <- prior_objective(candidate, fit, inflation)
  space <- search_space(objective)
  control$iterations <- min(control$iterations, 25L)
  vapply(candidate$replicates, function(replicate) {
    drawn <- with_replicate(objective, replicate)
    if (length(candidate$spread)) {
      centre <- stats::rnorm(length(candidate$spread), sd = candidate$spread)
      drawn$terms[[length(drawn$terms)]]$observed <- centre
    }
    values <- objective$values
    # A resample of sparse data may be empty.
    if (any(replicate$observed != 0)) values <- climb(drawn, values, control, space)$values
    scaled_sizes(candidate$model, values, times, reference)
  }, times)
}

# The parameters that are in proportion to N_ref. Candidates differ in that, but share the rates of
# mutation and recombination.
size_scales <- c("N_ref", "theta")

# A model's sizes at `times`, both in the units of a model with the `reference` values.
scaled_sizes <- function(model, values, times, reference) {
  name <- intersect(size_scales, names(reference))[1L]
  scale <- values[[name]] / reference[[name]]
  populations <- rep(model$all_populations[1L], length(times))
  scale * drop(model_sizes(model, cbind(values), populations, cbind(times / scale)))
}

# Scaled times, evenly on a logarithmic scale, from when the sample's first coalescence is expected
# to when its last is. A spectrum says next to nothing of others, such as those before a near-total
# bottleneck. Two-locus statistics reach the `recent` time.
informed_times <- function(fit, recent = NULL) {
  copies <- max(most_copies(fit$data), 3L)
  grid <- exp(seq(log(1e-10), log(1e5), length.out = 7000L))
  age <- min(pmax(fit$arguments[["sample_times"]] %||% 0, 0, na.rm = TRUE))
  drift <- cumsum(diff(c(0, grid)) / scaled_sizes(fit$model, fit$values, age + grid, fit$values))
  expected <- c(first = 1 / choose(copies, 2), last = 2 - 2 / copies)
  ends <- stats::approx(drift, log(grid), expected, rule = 2L, ties = "ordered")$y
  ends <- age + exp(c(min(ends[1L], log(recent %||% Inf)), ends[2L]))
  exp(seq(log(ends[1L]), log(ends[2L]), length.out = 100L))
}

size_table <- function(times, best, draws, level) {
  chances <- 0.5 + c(size = 0, lower = -0.5, upper = 0.5) * level
  limits <- t(apply(draws, 1L, stats::quantile, chances, names = FALSE, type = 6L))
  data.frame(time = times, `colnames<-`(limits, names(chances)), best = best)
}
