# Intervals for quantities that follow from a fit's parameters, such as sizes in individuals.
#
# Quantities are a list of a `table`, with each one's `term`, its `unit`, and the `parameter` that
# it rescales or NA, and a function `values` from all the problem's values to theirs. They may have
# a matrix `inherited`: their direct changes for each column of inherited_errors().

physical_quantities <- function(fit, call) UseMethod("physical_quantities")

#' @export
physical_quantities.demefit_fit <- function(fit, call) {
  if (!has_physical_units(fit)) {
    abort(c(
      "The fit has no physical units.",
      i = if (is.null(fit$mutation_rate)) "Give {.fn fit_demography} a {.arg mutation_rate}.",
      i = if (is.null(fit$data$sequence_length)) {
        "Give the spectrum its length, with {.code as_sfs(data, sequence_length = )}: the number of
         sites, variable or not, that could have entered it."
      }
    ), "units", call)
  }
  convert <- function(values) {
    params <- values[names(fit$params)]
    size <- fit_reference_size(fit, params, values[["theta"]])
    physical_values(fit$model, params, size, fit$generation_time)
  }
  table <- convert(fit$problem$values)
  # Parameters that the model does not know, such as misid, stay as they are.
  others <- setdiff(fit$problem$free, c(table$parameter, table$term))
  if (!is.function(fit$model)) others <- setdiff(others, fit$model$parameters$name)
  misid <- others == "misid"
  table <- list2DF(Map(c, table, list(
    others, others, unname(fit$problem$values[others]), c("none", "proportion")[1L + misid],
    c("as in the model", "sites with the ancestral allele mistaken")[1L + misid]
  )))
  list(table = table, values = \(values) c(convert(values)$estimate, unname(values[others])))
}

has_physical_units <- function(fit) UseMethod("has_physical_units")

#' @export
has_physical_units.demefit_fit <- function(fit) !is.null(fit_reference_size(fit))

# Theta where it is not estimated, but fixed or tied to the parameters.
theta_quantities <- function(fit) UseMethod("theta_quantities")

#' @export
theta_quantities.demefit_fit <- function(fit) {
  list(
    table = list2DF(list(term = "theta", parameter = NA_character_, unit = "none")),
    values = \(values) values[["theta"]]
  )
}

# The covariance of the search scale and the inherited errors, which each have variance 1.
joint_covariance <- function(errors) {
  if (is.null(errors$inherited)) {
    return(errors$covariance)
  }
  # More expected sites move the estimate as fewer observed ones would.
  shifts <- -errors$inverse %*% crossprod(errors$slopes, errors$inherited)
  rbind(cbind(errors$covariance, shifts), cbind(t(shifts), diag(nrow = ncol(shifts))))
}

# A row of derivatives for each quantity, in the coordinates of joint_covariance().
derived_slopes <- function(fit, errors, quantities) {
  space <- errors$space
  at <- \(z) quantities$values(whole_values(fit$problem, space, z))
  centre <- at(errors$z)
  slopes <- vapply(seq_along(errors$z), function(j) {
    step <- if (errors$z[j] + 1e-6 < space$upper[j]) 1e-6 else -1e-6
    (at(replace(errors$z, j, errors$z[j] + step)) - centre) / step
  }, centre)
  count <- nrow(quantities$table)
  direct <- quantities$inherited %||% matrix(0, count, ncol(errors$inherited) %||% 0L)
  cbind(matrix(slopes, count), direct)
}

# Wald intervals by the delta method, or percentiles of refits. A quantity that depends on a
# parameter with a profile interval follows that interval.
derived_table <- function(intervals, quantities) {
  errors <- intervals$errors
  estimate <- unname(quantities$values(intervals$fit$problem$values))
  slopes <- derived_slopes(intervals$fit, errors, quantities)
  covariance <- joint_covariance(errors)
  knee <- quantity_knees(errors, quantities$table, estimate, slopes)
  scale <- list(
    to = \(x) asinh(x / knee), slopes = slopes / sqrt(knee^2 + estimate^2),
    centre = asinh(estimate / knee)
  )
  limits <- if (is.null(intervals$refits)) {
    scale$centre + outer(intervals$quantile * spread_along(scale$slopes, covariance), c(-1, 1))
  } else {
    draws <- matrix(apply(intervals$refits, 2L, quantities$values), length(estimate))
    direct <- scale$slopes[, seq_len(ncol(slopes)) > length(errors$z), drop = FALSE]
    draws <- scale$to(draws) + direct %*% attr(intervals$refits, "inherited")
    percentile_limits(draws, errors, intervals$quantile)
  }
  depends <- abs(slopes[, intervals$profiled, drop = FALSE]) > 1e-6 * sqrt(rowSums(slopes^2))
  profiled <- rowSums(depends) > 0
  limits[profiled, ] <- follow_profiles(intervals, quantities, scale, depends)[profiled, ]
  limits <- within_domains(knee * sinh(limits), errors$space, quantities$table, estimate)
  constant <- rowSums(slopes != 0) == 0
  limits[constant, ] <- estimate[constant]
  std_error <- replace(spread_along(slopes, covariance), !is_identified(errors, slopes), NA_real_)
  table <- list(
    term = quantities$table$term, estimate = estimate, std.error = std_error,
    conf.low = limits[, 1L], conf.high = limits[, 2L],
    method = ifelse(constant, "fixed", ifelse(profiled, "profile", intervals$method)),
    note = derived_notes(intervals, depends)
  )
  labels <- intersect(c("unit", "description"), names(quantities$table))
  list2DF(c(table, as.list(quantities$table)[labels]))
}

spread_along <- function(slopes, covariance) {
  sqrt(pmax(rowSums((slopes %*% covariance) * slopes), 0))
}

# Intervals are formed for asinh(quantity / knee). A tiny knee makes that logarithmic and a huge
# one linear, so each quantity can take the scale of its parameter.
quantity_knees <- function(errors, table, estimate, slopes) {
  space <- errors$space
  knee <- ifelse(estimate > 0, 1e-12 * estimate, 1e12)
  j <- match(table$parameter, space$names)
  for (i in which(!space$logged[j])) {
    per_unit <- abs(slopes[i, j[i]]) / natural_slope(space, errors$z)[j[i]]
    knee[i] <- if (space$linear[j[i]] || per_unit == 0) 1e12 else per_unit * space$width[j[i]]
  }
  knee
}

within_domains <- function(limits, space, table, estimate) {
  signed <- estimate < 0 | table$parameter %in% space$names[space$least < 0]
  pmin(pmax(limits, ifelse(signed, -Inf, 0)), ifelse(table$unit == "proportion", 1, Inf))
}

# A quantity's variance is its change along a parameter's profile, squared, plus its variance with
# that parameter held. The widest such interval over the parameters that it `depends` on is taken.
follow_profiles <- function(intervals, quantities, scale, depends) {
  errors <- intervals$errors
  doubted <- which(!is.na(intervals$doubts) & is_identified(errors))
  covariance <- Reduce(condition_on, doubted, joint_covariance(errors))
  below <- above <- numeric(length(scale$centre))
  for (k in which(colSums(depends) > 0)) {
    j <- intervals$profiled[k]
    sound <- is.na(intervals$doubts[j])
    held <- if (sound) condition_on(covariance, j) else covariance
    rest <- (intervals$quantile * spread_along(scale$slopes, held))^2
    ends <- matrix(apply(intervals$profiles[[k]], 2L, quantities$values), ncol = 2L)
    moves <- scale$to(ends) - scale$centre
    if (sound) {
      # A profile follows the information, but under linkage the estimates vary along another line.
      turn <- regression_on(errors$covariance, j) - regression_on(errors$inverse, j)
      bend <- scale$slopes[, seq_along(turn), drop = FALSE] %*% turn
      moves <- moves + bend %*% (intervals$limits[j, ] - errors$z[j])
    }
    below <- pmax(below, depends[, k] * sqrt(pmin(moves[, 1L], moves[, 2L], 0)^2 + rest))
    above <- pmax(above, depends[, k] * sqrt(pmax(moves[, 1L], moves[, 2L], 0)^2 + rest))
  }
  scale$centre + cbind(-below, above)
}

condition_on <- function(covariance, j) {
  covariance - regression_on(covariance, j) %o% covariance[, j]
}

# How far each coordinate moves, on average, with a unit of coordinate j.
regression_on <- function(covariance, j) {
  if (covariance[j, j] > 1e-14) covariance[, j] / covariance[j, j] else numeric(nrow(covariance))
}

derived_notes <- function(intervals, depends) {
  doubted <- !is.na(intervals$doubts[intervals$profiled])
  names <- intervals$errors$space$names[intervals$profiled]
  vapply(seq_len(nrow(depends)), function(i) {
    sources <- names[depends[i, ] & doubted]
    if (length(sources)) paste("follows the profile of", and_list(sources)) else NA_character_
  }, "")
}
