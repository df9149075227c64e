# A term of an objective: a predictor, then observation steps, then a family, against data.
#
#   predictor    has a method for predict_values(), which is given the parameters `inputs`
#   steps        each has a method for observe(), and names any parameters of its own as `inputs`
#   scale        NULL, or the name of a parameter that multiplies the means
#   family       from term-families.R
#   observed     the data, as a vector
#   replicates   NULL for independent observations, or from new_replicates()
#   entries      anything that, beside their values, tells these observations from others
#   caveat       NULL, or a sentence to print with any interval
new_term <- function(predictor, inputs, family, observed, steps = list(), scale = NULL,
                     replicates = NULL, entries = NULL, caveat = NULL) {
  term <- list(
    predictor = predictor, predictor_inputs = inputs, steps = steps, scale = scale,
    inputs = c(inputs, unlist(lapply(steps, `[[`, "inputs"))), family = family,
    replicates = replicates, entries = entries, caveat = caveat, penalty = FALSE
  )
  observing(term, observed)
}

observing <- function(term, observed) {
  term$observed <- observed
  term$constant <- family_constant(term$family, observed)
  term
}

# A matrix with a column of values for each column of `points`. An impossible point gives NaN, and
# may give its cause in the attribute "problems". With `plan = "first"`, or the attribute "plan" of
# an earlier result, the differences between nearby columns must be smooth: they are the Jacobian,
# and a predictor may make them in any way.
predict_values <- function(predictor, points, tolerance, plan) UseMethod("predict_values")

# A linear map of each column of `values`, at the matching column of `points`.
observe <- function(step, values, points) UseMethod("observe")

term_means <- function(term, points, tolerance, plan) {
  inputs <- points[term$predictor_inputs, , drop = FALSE]
  # Points that differ only in other parameters share a prediction.
  distinct <- distinct_columns(inputs)
  shared <- !all(distinct$first)
  if (shared) inputs <- inputs[, distinct$first, drop = FALSE]
  means <- predicted <- predict_values(term$predictor, inputs, tolerance, plan)
  if (shared) means <- means[, distinct$place, drop = FALSE]
  for (step in term$steps) means <- observe(step, means, points)
  if (!is.null(term$scale)) {
    scale <- points[term$scale, ]
    if (any(scale != scale[1L])) {
      means <- means * rep.int(scale, rep.int(nrow(means), length(scale)))
    } else if (scale[1L] != 1) {
      means <- means * scale[[1L]]
    }
  }
  attr(means, "plan") <- attr(predicted, "plan")
  attr(means, "problems") <- attr(predicted, "problems")
  means
}

# The step that multiplies each value by its own fixed factor.
factor_step <- function(factors) structure(list(factors = factors), class = "demefit_factors")

#' @export
observe.demefit_factors <- function(step, values, points) values * step$factors
