# When a Wald interval cannot be trusted.

# Why each parameter needs a profile interval, or NA. Refits cope with a skewed likelihood.
wald_doubts <- function(fit, errors, limits, quantile, refitting) {
  doubts <- rep(NA_character_, length(errors$z))
  if (!refitting) doubts <- shape_doubts(fit, errors, limits, quantile)
  doubts[diag(errors$covariance) < 1e-3 * diag(errors$inverse)] <- "no spread among replicates"
  doubts[!is_identified(errors)] <- "not identified"
  doubts[errors$hemmed] <- "at a bound"
  doubts
}

# Signs that the likelihood is far from quadratic.
shape_doubts <- function(fit, errors, limits, quantile) {
  space <- errors$space
  width <- limits[, 2L] - limits[, 1L]
  doubts <- rep(NA_character_, length(width))
  for (j in seq_along(width)) {
    z <- rival_maxima(fit, errors, j, quantile)$z
    if (any(z < limits[j, 1L] | z > limits[j, 2L])) doubts[j] <- "has another maximum"
  }
  doubts[limits[, 1L] < space$lower | limits[, 2L] > space$upper] <- "near a bound"
  weak <- width > 2
  # A size or time that could be almost anything can move the others in ways that no slope shows.
  adrift <- any(space$logged & width > 4)
  for (j in which(is.na(doubts) & width > 1 & !weak & !adrift)) {
    weak[j] <- stops_short(fit, errors, j, limits[j, ], quantile)
  }
  spread <- sqrt(pmax(diag(errors$covariance), 1e-300))
  correlated <- abs(errors$covariance / tcrossprod(spread)) > 0.5
  dragged <- adrift | drop(correlated %*% weak) > 0
  doubts[is.na(doubts) & dragged] <- "tied to a weakly determined parameter"
  doubts[weak] <- "weakly determined"
  doubts
}

# Whether the profile likelihood is still too high at either of parameter j's `limits`.
stops_short <- function(fit, errors, j, limits, quantile) {
  ridge <- regression_on(errors$inverse, j)
  control <- rough_control(fit$control)
  control$precision <- max(control$precision, 0.02)
  heights <- vapply(limits, function(limit) {
    z <- errors$z + ridge * (limit - errors$z[j])
    guess <- whole_values(fit$problem, errors$space, z)
    held <- guess[errors$space$rows[j]]
    profile_point(fit$problem, held, list(guess, fit$problem$values), control)$log_likelihood
  }, 0)
  2 * (fit$log_likelihood - max(heights)) < (0.85 * quantile)^2 * profile_weight(errors, j)
}
