# Likelihood ratios between fixed points, with their errors, from how long each tempered locus stays
# at each.

# Each run is cut into batches. Those of all runs are then joined in order into fewer, longer spans,
# which the jackknife takes to be independent.
comparison_batches <- 32L
comparison_spans <- 16L

# Starts a comparison of the likelihood at fixed anchors, from genealogies that some anchor allows.
new_comparison <- function(problem, genealogies, anchors, z, stages, stage_steps) {
  anchors$neighbours <- anchors$neighbours %||% nearest_points(problem, anchors$points)
  results <- temper(problem, new_walkers(genealogies, z), anchors, stages, stage_steps)
  walkers <- lapply(results, `[[`, "state")
  # A few loci would leave threads idle, so each gets several walkers.
  copies <- min(4L, ceiling(4 / length(walkers)))
  list(
    anchors = anchors, z = vapply(walkers, `[[`, anchors$weights, "z"), copies = copies,
    walkers = rep(walkers, each = copies), lengths = numeric(), steps = 0, locus_steps = 0
  )
}

# Adds about `steps` for each locus. Sets `values`, the log-likelihood at each anchor and watched
# probe up to a constant, and `left_out`, whose columns are the same without each span of each locus
# in turn. An anchor is `reached` if every locus has spent a step's worth of time there.
extend_comparison <- function(problem, comparison, steps) {
  z <- comparison$z
  copies <- comparison$copies
  batches <- comparison_batches / copies
  batch_steps <- ceiling(steps / comparison_batches)
  efforts <- locus_efforts(comparison, steps)
  results <- temper(
    problem, comparison$walkers, comparison$anchors,
    batches = batches, batch_steps = batch_steps, efforts = rep(efforts, each = copies)
  )
  comparison$walkers <- lapply(results, `[[`, "state")
  comparison$steps <- comparison$steps + batch_steps * comparison_batches
  comparison$locus_steps <- comparison$locus_steps + efforts * batch_steps * comparison_batches
  # Sums over steps, by point, locus, power and walker, with a column for each batch.
  gather <- function(name, columns) {
    sums <- unlist(Map(`*`, lapply(results, `[[`, name), rep(batch_steps * efforts, each = copies)))
    dim(sums) <- c(length(results[[1]][[name]]) / (3L * columns), 3L, columns, copies, ncol(z))
    matrix(aperm(sums, c(1, 5, 2, 4, 3)), ncol = columns)
  }
  if (has_unwatched_probes(comparison)) {
    probed <- rowSums(matrix(gather("probed", 1L), ncol = copies))
    comparison$probed <- probed + comparison$probed %||% 0
  }
  lengths <- c(comparison$lengths, rep(batch_steps, batches))
  groups <- group_batches(lengths, batches)
  comparison$moments <- cbind(comparison$moments, gather("moments", batches)) %*% groups
  comparison$lengths <- drop(lengths %*% groups)
  spans <- comparison$moments %*% group_batches(comparison$lengths, comparison_spans / copies)
  jackknife_spans(problem, comparison, matrix(spans, ncol = comparison_spans))
}

has_unwatched_probes <- function(comparison) {
  isTRUE(ncol(comparison$anchors$probes) > comparison$anchors$watched)
}

# A matrix that joins batches of these `lengths`, in order, into `count` of about equal length.
group_batches <- function(lengths, count) {
  outer(ceiling(count * (cumsum(lengths) - lengths / 2) / sum(lengths)), seq_len(count), "==")
}

# How to share the next `steps` among the loci. If a comparison has their `variances` in what is to
# be estimated, the least sum comes from steps in proportion to the spread of one step (Neyman).
locus_efforts <- function(comparison, steps) {
  done <- comparison$locus_steps
  spreads <- sqrt(comparison$variances * done)
  if (!isTRUE(sum(spreads) > 0 && is.finite(sum(spreads)))) {
    return(rep(1, ncol(comparison$z)))
  }
  # A locus that seems quiet may not yet have met its rare states, and threads wait for the longest.
  efforts <- pmin(pmax((spreads / mean(spreads) * (mean(done) + steps) - done) / steps, 0.2), 6)
  efforts / mean(efforts)
}

# From sums by point, locus and power: the `log` of the likelihood, and the `mean` and `variance` of
# the log mutation rate. Each is by point and locus, with the same columns as `sums`.
likelihood_parts <- function(sums) {
  cells <- seq_len(nrow(sums) / 3L)
  power <- function(i) sums[i * length(cells) + cells, , drop = FALSE]
  total <- power(0) + 1e-300
  mean <- power(1) / total
  list(log = log(total), mean = mean, variance = pmax(power(2) / total - mean^2, 0))
}

# The log-likelihood, from its parts summed over loci.
joint_values <- function(problem, parts) {
  parts$log + if (problem$vary) cpp_rate_constraint(parts$mean, parts$variance) else 0
}

jackknife_spans <- function(problem, comparison, spans) {
  anchors <- comparison$anchors
  offsets <- c(rowSums(comparison$z - log(anchors$weights)), numeric(anchors$watched %||% 0))
  whole <- likelihood_parts(cbind(rowSums(spans)))
  sums <- lapply(whole, function(x) rowSums(matrix(x, length(offsets))))
  sums$log <- sums$log + offsets
  without <- likelihood_parts(spans %*% (1 - diag(comparison_spans)))
  without <- Map(function(less, own, sum) less - c(own) + sum, without, whole, sums)
  comparison$values <- joint_values(problem, sums)
  comparison$left_out <- matrix(joint_values(problem, without), length(offsets))
  comparison$reached <- rowSums(matrix(whole$log, length(offsets)) < 0) == 0
  comparison
}

# To first order, how far each span alone would move `statistic(values)`, which may be a vector. An
# array by element, locus and span.
span_shifts <- function(comparison, statistic) {
  left_out <- matrix(apply(comparison$left_out, 2, statistic), ncol = comparison_spans)
  shifts <- (comparison_spans - 1) * (rowMeans(left_out) - left_out)
  array(shifts, c(nrow(shifts) / ncol(comparison$z), ncol(comparison$z), comparison_spans))
}

# The jackknife's variances, by element and locus.
shift_variances <- function(shifts) rowMeans(shifts^2, dims = 2L) / (comparison_spans - 1)

comparison_error <- function(comparison, statistic) {
  sqrt(rowSums(shift_variances(span_shifts(comparison, statistic))))
}

# Extends a comparison until `error(comparison)` is at most 1, or its steps or time run out. While
# an anchor that is `needed` goes unvisited, its z is too far off, and the warm-up is repeated.
# After each piece, `review(comparison)` may change how it goes on.
refine_comparison <- function(problem, comparison, error, steps, max_steps, needed,
                              review = identity) {
  steps <- min(steps, max(steps_in_time(), 1000))
  repeat {
    comparison <- extend_comparison(problem, comparison, steps)
    left <- min(max_steps - comparison$steps, steps_in_time())
    if (left > 2 * steps && !all(comparison$reached[needed])) {
      walkers <- comparison$walkers[seq(1L, length(comparison$walkers), comparison$copies)]
      used <- comparison$steps + steps
      comparison <- new_comparison(
        problem, lapply(walkers, `[[`, "genealogy"), comparison$anchors, comparison$z, 6, steps / 6
      )
      comparison$steps <- used
      next
    }
    comparison <- review(comparison)
    excess <- error(comparison)
    if (excess <= 1 || left < comparison_batches) {
      return(comparison)
    }
    wanted <- min(comparison$steps * max(excess^2 - 1, 0.1), left)
    im_progress(ahead = wanted)
    steps <- min(wanted, comparison$steps * most_growth)
  }
}
