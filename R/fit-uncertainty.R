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
  errors <- fit_errors(object, type, observed = information == "observed")
  terms <- names(coef(object))
  slopes <- diag(natural_slope(errors$space, errors$z), length(terms), length(errors$z))
  joint <- joint_covariance(errors)
  slopes <- cbind(slopes, matrix(0, length(terms), ncol(joint) - ncol(slopes)))
  if (!fits_theta(object$problem)) {
    slopes[length(terms), ] <- derived_slopes(object, errors, theta_quantities(object))
  }
  covariance <- slopes %*% joint %*% t(slopes)
  dimnames(covariance) <- list(terms, terms)
  unknown <- !is_identified(errors, slopes)
  if (any(unknown)) {
    warn(c(
      "The data cannot identify {.val {terms[unknown]}}, so there is no standard error.",
      i = "{.fn confint} gives profile intervals."
    ), "identifiability")
    covariance[unknown, ] <- covariance[, unknown] <- NA_real_
  }
  covariance
}

# All that intervals and tests need, on the search scale with theta among the parameters: the
# result of linearize(), the information's `inverse`, the `covariance`, the `flat` directions that
# both leave out, the covariance's degrees of freedom `df`, and the `penalty` tr(J H^-1).
fit_errors <- function(fit, type = NULL, observed = TRUE, call = caller_env()) {
  replicates <- chosen_replicates(fit, type, call)
  problem <- fit$problem
  errors <- linearize(problem, fit$control$tolerance, observed)
  errors$inherited <- inherited_errors(problem, fit$control$tolerance)
  variance <- inherited <- none <- matrix(0, 0L, 0L)
  if (!is.null(replicates)) {
    variance <- cpp_score_covariance(errors$slopes, problem$position, replicates$stack)
    variance <- replicates$factor * variance
  }
  if (!is.null(errors$inherited)) {
    inherited <- crossprod(crossprod(errors$inherited, errors$slopes))
  }
  directions <- split_directions(errors$information, strides(problem, errors$space))
  sandwich <- cpp_sandwich(directions$basis, errors$curvature %||% none, variance, inherited)
  used <- if (sandwich$observed) errors$curvature else errors$information
  if (is.null(replicates)) variance <- used
  errors$variance <- if (length(inherited)) variance + inherited else variance
  errors[c("inverse", "covariance", "flat")] <- c(sandwich[1:2], directions["flat"])
  errors$replicates <- replicates
  errors$df <- replicates$df %||% Inf
  rank <- ncol(directions$basis)
  penalty <- sum(errors$variance * errors$inverse)
  # Flat directions count as much as the others do on average.
  errors$inflation <- if (rank) penalty / rank else 1
  errors$penalty <- errors$inflation * length(errors$z)
  errors
}

chosen_replicates <- function(fit, type, call) {
  if (!is.null(type)) check_choice(type, c("godambe", "fisher"), call = call)
  replicates <- if (!identical(type, "fisher")) fit_replicates(fit)
  if (identical(type, "godambe") && is.null(replicates)) {
    abort(c(
      "Godambe errors need at least two genome blocks or bootstraps, and this fit has none.",
      i = "Give {.fn as_sfs} {.arg blocks}, or {.fn fit_demography} {.arg bootstraps}."
    ), "blocks", call)
  }
  replicates
}

# Whether the quantities with the rows of `slopes` as derivatives stay put along flat directions.
is_identified <- function(errors, slopes = diag(nrow = length(errors$z))) {
  slopes <- slopes[, seq_along(errors$z), drop = FALSE]
  rowSums((slopes %*% errors$flat)^2) <= 1e-6 * rowSums(slopes^2)
}

# What the errors rest on, and any reason to doubt them.
error_notes <- function(fit, errors) {
  replicates <- errors$replicates
  c(
    if (is.null(replicates)) {
      c("!" = paste(
        "Errors assume unlinked sites, and are too small if sites are linked.",
        "To allow for linkage, give the spectrum genome blocks or the fit bootstraps."
      ))
    } else {
      c(v = paste0("Errors allow for linkage (Godambe, from ", replicates$label, ")."))
    },
    if (errors$df < 19) {
      c(i = paste(
        "With only", replicates$label, "the errors are themselves uncertain.",
        "Intervals are widened for that by Student's t."
      ))
    },
    if (nobs(fit) < 200) {
      c("!" = paste("With only", format_count(round(nobs(fit))), "sites, intervals are rough."))
    }
  )
}
