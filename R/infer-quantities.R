# Quantities that follow from a fit's values: its parameters, or sizes in individuals, or shares.
#
# A set of them has a `table` with each one's `term`, and perhaps its `unit` and `description`, and
# a method for quantity_values(). One routine, quantity_table(), gives the intervals of any set.
new_quantities <- function(table, class, ...) `class<-`(list(table = table, ...), class)

# A matrix of the quantities in `rows` at each column of `points`.
quantity_values <- function(quantities, points, rows) UseMethod("quantity_values")

all_quantities <- function(quantities, points) {
  unname(quantity_values(quantities, points, seq_along(quantities$table$term)))
}

parameter_quantities <- function(names) new_quantities(list(term = names), "demefit_parameters")

#' @export
quantity_values.demefit_parameters <- function(quantities, points, rows) {
  points[quantities$table$term[rows], , drop = FALSE]
}

# The points, with the fixed parameters that the inherited `errors`, a column for each, would give.
inherit <- function(objective, points, errors) {
  slopes <- objective$inherited$values
  if (!is.null(slopes)) {
    points[rownames(slopes), ] <- points[rownames(slopes), ] * exp(slopes %*% errors)
  }
  points
}

# The quantities after each column of `moves` from the estimate, in the rows of `errors$joint`.
quantities_after <- function(objective, errors, quantities, moves) {
  own <- seq_len(nrow(moves)) <= length(errors$z)
  points <- space_points(objective, errors$space, errors$z + moves[own, , drop = FALSE])
  all_quantities(quantities, inherit(objective, points, moves[!own, , drop = FALSE]))
}

# A row of derivatives for each quantity, along the rows of `errors$joint`.
quantity_slopes <- function(objective, errors, quantities) {
  count <- nrow(errors$joint)
  step <- rep(1e-7, count)
  step[which(errors$z + 1e-7 >= errors$space$upper)] <- -1e-7
  moves <- cbind(numeric(count), diag(step, count))
  values <- quantities_after(objective, errors, quantities, moves)
  slopes <- (values[, -1L, drop = FALSE] - values[, 1L]) / rep(step, each = nrow(values))
  replace(slopes, is.na(slopes), 0)
}

# A data frame of estimates, standard errors and the limits that `intervals` asks for.
quantity_table <- function(intervals, quantities) {
  errors <- intervals$errors
  set <- measure_quantities(intervals, quantities)
  limits <- if (intervals$method == "bootstrap") {
    percentile_limits(all_quantities(quantities, intervals$refits), errors, set$quantile)
  } else {
    wald_limits(intervals, set)
  }
  method <- rep(intervals$method, nrow(limits))
  note <- set$doubt
  wanted <- intervals$method == "profile" | !is.na(note)
  asked <- which(set$own & (wanted | intervals$method == "wald" & !intervals$quadratic))
  if (length(asked)) {
    found <- profile_limits(intervals, set, asked)
    agree <- limits_agree(set, asked, limits[asked, , drop = FALSE], found$limits)
    differs <- wanted[asked] | intervals$irregular | !agree
    rows <- asked[differs]
    limits[rows, ] <- found$limits[differs, ]
    method[rows] <- "profile"
    note[rows[!wanted[rows]]] <- "the likelihood is far from quadratic"
    note[rows] <- profile_notes(note[rows], (found$open & found$limits != 0)[differs, ])
  }
  if (!is.null(intervals$alternatives)) {
    before <- limits
    limits <- inherited_limits(intervals, set, limits)
    moved <- !limits_agree(set, seq_along(note), before, limits)
    method[moved] <- "profile"
    note[moved] <- "takes in the limits of the earlier fit, whose likelihood is far from quadratic"
  }
  method[which(limits[, 2L] - limits[, 1L] <= 1e-12 * abs(set$estimate))] <- "fixed"
  absent <- is.na(set$estimate)
  limits[absent, ] <- method[absent] <- NA
  note[absent] <- "does not exist at the estimate"
  estimate_columns(
    set,
    conf.low = limits[, 1L], conf.high = limits[, 2L], method = method, note = note
  )
}

estimate_columns <- function(set, ...) {
  table <- set$quantities$table
  as_estimates(list2DF(c(
    list(term = table$term, estimate = set$estimate, std.error = set$std_error, ...),
    table[intersect(c("unit", "description"), names(table))]
  )))
}

# A size or theta from the earlier fit alone has that fit's limits. The rest take in their values
# at those of its limits that its covariance does not reach.
inherited_limits <- function(intervals, set, limits) {
  at <- \(...) all_quantities(set$quantities, cbind(...))
  points <- intervals$alternatives
  widened <- row_ranges(cbind(limits, at(intervals$fit$values, points$refits)))
  least <- 1e-6 * abs(set$estimate)
  alone <- which(!set$own & set$spread > least & set$width < least)
  widened[alone, ] <- row_ranges(at(points$limits))[alone, ]
  widened
}

# NA for a row that has no values.
row_ranges <- function(x) {
  arguments <- c(split(x, col(x)), na.rm = TRUE)
  cbind(do.call(pmin.int, arguments), do.call(pmax.int, arguments))
}

# `open` has whether each lower limit, and then each upper one, is set by the bounds alone.
profile_notes <- function(doubts, open) {
  reach <- c(
    "", ", which reaches the lower bound", ", which reaches the upper bound",
    ", which spans the bounds"
  )[1L + matrix(open, ncol = 2L) %*% 1:2]
  reason <- ifelse(is.na(doubts), "", paste0(doubts, ", so "))
  ifelse(nzchar(reason) | nzchar(reach), paste0(reason, "a profile interval", reach), NA_character_)
}

# What intervals need to know of the quantities at the estimate. `doubt` says why one can only have
# a profile interval, or is NA. Those that move with this fit's estimates are its `own`.
measure_quantities <- function(intervals, quantities) {
  objective <- intervals$fit$objective
  errors <- intervals$errors
  estimate <- drop(all_quantities(quantities, repeat_point(objective$values)))
  slopes <- quantity_slopes(objective, errors, quantities)
  own <- slopes[, seq_along(errors$z), drop = FALSE]
  spread <- spread_along(slopes, errors$joint)
  identified <- is_identified(errors, slopes)
  doubt <- rep(NA_character_, length(estimate))
  doubt[spread^2 < 1e-3 * spread_along(own, errors$inverse)^2] <- "no spread among replicates"
  doubt[!identified] <- "not identified"
  doubt[is_constrained(errors, slopes)] <- "at a bound"
  unknown <- is.na(estimate) | !has_standard_error(objective, errors, slopes)
  set <- list(
    quantities = quantities, estimate = estimate, slopes = slopes, spread = spread,
    identified = identified, doubt = doubt, quantile = intervals$quantile,
    std_error = replace(spread, unknown, NA_real_),
    target = intervals$quantile * sqrt(profile_weights(errors, slopes)),
    width = quantity_widths(errors, own, estimate, quantities$table[["unit"]])
  )
  set$centre <- asinh(estimate / set$width)
  set$own <- rowSums(own != 0) > 0
  # One can be level at the estimate, and yet differ elsewhere.
  if (!all(set$own) && !is.null(intervals$pool)) {
    heights <- pool_heights(intervals, set, intervals$pool)
    set$own <- set$own | rowSums(abs(heights) > 1e-9, na.rm = TRUE) > 0
  }
  set
}

spread_along <- function(slopes, covariance) {
  sqrt(pmax(rowSums((slopes %*% covariance) * slopes), 0))
}

is_constrained <- function(errors, slopes) {
  rowSums(slopes[, which(errors$obstructed), drop = FALSE] != 0) > 0
}

# Profiles move along asinh(quantity / width). That is a logarithm for products of sizes and times,
# and for anything that can reach zero it is like the search scale of its parameters.
quantity_widths <- function(errors, slopes, estimate, unit) {
  space <- errors$space
  per_width <- (!space$logged) * space$width / natural_slope(space, errors$z)
  width <- sqrt(drop(slopes^2 %*% per_width^2))
  width[unit == "proportion"] <- pmax(width[unit == "proportion"], 0.01)
  ifelse(width > 0, width, ifelse(estimate > 0 & !is.na(estimate), 1e-12 * estimate, 1))
}

# Each quantity's range over the points at which the covariance's ellipsoid reaches furthest in any
# of them. For one that is linear on the search scale, that is its estimate plus and minus so many
# errors.
wald_limits <- function(intervals, set) {
  errors <- intervals$errors
  moves <- tcrossprod(errors$joint, set$slopes * (set$quantile / pmax(set$spread, 1e-300)))
  moves <- cbind(numeric(nrow(moves)), moves, -moves)
  row_ranges(quantities_after(intervals$fit$objective, errors, set$quantities, moves))
}

# Whether the limits `a` of each quantity in `rows` are as good as the limits `b`.
limits_agree <- function(set, rows, a, b) {
  reach <- \(limits) asinh(limits / set$width[rows]) - set$centre[rows]
  close_enough(ifelse(abs(reach(a) - reach(b)) < 1e-9, 1, reach(a) / reach(b))) %in% TRUE
}

# For each row of ratios, which are the two sides of an interval over what they should be, whether
# a 95% interval would still cover about 93.5% or more, and not be much too long.
close_enough <- function(ratios) rowSums(abs(ratios - 1) < 0.15) == 2L & rowMeans(ratios) > 0.97
