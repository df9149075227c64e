#' The covariance of a fit's estimates
#'
#' With H the information and J the variance of the score, Godambe's covariance is
#' \eqn{H^{-1} J H^{-1}}, which allows for linkage. J comes from the centred scores of the fit's
#' bootstraps, or else of the data's genome blocks. Fisher's covariance, \eqn{H^{-1}}, is right only
#' for unlinked sites. Theta counts as a parameter in both.
#'
#' @param object A fit from [fit_demography()].
#' @param type `"godambe"` or `"fisher"`. `NULL` takes Godambe's wherever there are blocks or
#'   bootstraps.
#' @param information `"observed"` or `"expected"`. The expected one stands in where an estimate is
#'   at a bound or the observed one shows no clear maximum.
#' @param ... Not used.
#' @return A matrix on the parameters' natural scale, with a row and column for each of `coef()`.
#'   Parameters that the data cannot identify have `NA`, with a warning that names them.
#' @examples
#' data <- read_sfs(system.file("extdata", "simulated_one_population.fs", package = "demefit"))
#' sqrt(diag(vcov(fit_demography(data, "two_epoch"))))
#' @importFrom stats vcov
#' @export
vcov.demefit_fit <- function(object, type = NULL, information = "observed", ...) {
  check_not_ignored(...names(), "units", "tidy(units = )")
  check_choice(information, c("observed", "expected"))
  fit <- open_fit(object)
  errors <- fit_errors(fit, type, observed = information == "observed")
  terms <- names(coef(fit))
  slopes <- quantity_slopes(fit$objective, errors, parameter_quantities(terms))
  covariance <- slopes %*% errors$joint %*% t(slopes)
  dimnames(covariance) <- list(terms, terms)
  unknown <- !has_standard_error(fit$objective, errors, slopes)
  if (any(unknown)) {
    warn(c(
      "The data cannot identify {.val {terms[unknown]}}, so there is no standard error.",
      i = "{.fn confint} gives profile intervals."
    ), "identifiability")
    covariance[unknown, ] <- covariance[, unknown] <- NA_real_
  }
  covariance
}

# All that intervals and tests need, on the search scale of every free parameter: the result of
# linearize(), the information's `inverse`, the `covariance`, the `flat` directions that both leave
# out, the `noise` that it came from and its degrees of freedom `df`, and the `penalty` tr(J H^-1).
# `joint` is the covariance with any inherited errors after the parameters.
fit_errors <- function(fit, type = NULL, observed = TRUE, bends = FALSE, call = caller_env()) {
  objective <- fit$objective
  noise <- chosen_noise(objective, type, call)
  errors <- linearize(objective, fit$control$tolerance, observed, bends, fit$control$checkpoint)
  check_current(fit, errors$means, call)
  directions <- split_directions(errors$information, strides(objective, errors$space))
  variance <- score_variance(objective, errors, noise)
  curvature <- errors$curvature %||% matrix(0, 0L, 0L)
  sandwich <- cpp_sandwich(directions$basis, curvature, variance, is.null(noise))
  own <- seq_along(errors$z)
  variance <- variance[own, own, drop = FALSE]
  rank <- ncol(directions$basis)
  penalty <- sum(variance * sandwich$inverse) + is.null(noise) * rank
  # Flat directions count as much as the others do on average.
  inflation <- if (rank) penalty / rank else 1
  c(errors, list(
    inverse = sandwich$inverse, joint = sandwich$covariance, flat = directions$flat,
    covariance = sandwich$covariance[own, own, drop = FALSE], noise = noise,
    score_variance = variance + is.null(noise) * errors$information,
    df = min(noise$df, objective$inherited$df, Inf), inflation = inflation,
    penalty = inflation * length(own)
  ))
}

# A fit can be edited, and a model that is a function can change under it.
check_current <- function(fit, means, call) {
  values <- by_term(fit$objective, fit$means, \(term, own) cpp_term_values(term, own, FALSE))
  current <- abs(sum(values) - fit$log_likelihood) < 1e-3 + 1e-10 * sum(abs(means)) &&
    sum(abs(means - fit$means)) <= (1e-3 + 10 * fit$control$tolerance) * sum(abs(means))
  if (!isTRUE(current)) {
    abort(c(
      "The fit's data, model and estimates no longer give its fitted values.",
      i = "One of them has changed. Fit it again, with {.fn update}."
    ), "damaged", call)
  }
}

chosen_noise <- function(objective, type, call) {
  if (!is.null(type)) check_choice(type, c("godambe", "fisher"), call = call)
  noise <- if (!identical(type, "fisher")) objective_noise(objective)
  if (identical(type, "godambe") && is.null(noise)) {
    abort(c(
      "Godambe errors need at least two genome blocks or bootstraps, and this fit has none.",
      i = "Give {.fn as_sfs} {.arg blocks}, or {.fn fit_demography} {.arg bootstraps}."
    ), "blocks", call)
  }
  noise
}

# Whether the quantities with the rows of `slopes` as derivatives stay put along flat directions.
is_identified <- function(errors, slopes = diag(nrow = length(errors$z))) {
  slopes <- slopes[, seq_along(errors$z), drop = FALSE]
  rowSums((slopes %*% errors$flat)^2) <= 1e-6 * rowSums(slopes^2)
}

has_standard_error <- function(objective, errors, slopes) {
  is_identified(errors, slopes) & !isTRUE(objective$inherited$unidentified)
}

# What the errors rest on, and any reason to doubt them.
error_notes <- function(fit, errors) {
  noise <- errors$noise
  c(
    if (is.null(noise)) {
      c("!" = paste(
        "Errors assume unlinked sites, and are too small if sites are linked.",
        "To allow for linkage, give the spectrum genome blocks or the fit bootstraps."
      ))
    } else {
      c(v = paste0("Errors allow for linkage (Godambe, from ", noise_label(noise), ")."))
    },
    i = noise$note,
    if (isTRUE(noise$df < 19)) {
      c(i = paste(
        "With only", noise_label(noise), "the errors are themselves uncertain.",
        "Intervals are widened for that by Student's t."
      ))
    },
    as_warnings(unlist(lapply(fit$objective$terms, `[[`, "caveat")))
  )
}
