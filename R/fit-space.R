# The scale on which parameters are searched, and on which Wald intervals are formed.
#
# Sizes, times and theta are logged. Proportions are linear. Rates and selection take
# asinh(value / width), which is linear through zero and logarithmic far from it.

scale_widths <- c(
  rate = 0.25, selection = 1, other = 0.25, proportion = 0.25, dominance = 0.5, misid = 0.05
)

# Ordered parameters stay this far apart on the search scale, which leaves room for differences.
order_margin <- 1e-5

# The search scale of the parameters `free`. A point z is allowed if normals' z >= floor. Terms
# are `profiled` if their scale is estimated but is not among these parameters.
search_space <- function(objective, free = searched(objective)) {
  table <- objective$parameters
  rows <- match(free, table$name)
  role <- table$role[rows]
  logged <- role %in% c("size", "time", "theta") | (role == "other" & table$lower[rows] > 0)
  linear <- role %in% c("proportion", "dominance", "misid")
  greater <- match(objective$constraints$greater, free)
  lesser <- match(objective$constraints$lesser, free)
  left_out <- objective$free[!objective$free %in% free]
  space <- list(
    names = free, rows = rows, logged = logged, linear = linear, hyperbolic = !logged & !linear,
    profiled = vapply(objective$terms, \(term) any(term$scale == left_out), TRUE),
    width = replace(unname(scale_widths[role]) * table$unit[rows], logged, 1),
    least = table$lower[rows], most = table$upper[rows],
    ordered = length(greater) > 0L
  )
  space <- bound_by_fixed(space, objective, greater, lesser)
  space$lower <- to_search(space, space$least)
  space$upper <- to_search(space, space$most)
  both <- !is.na(greater + lesser)
  space$greater <- greater[both]
  space$lesser <- lesser[both]
  # An order is a plane only between parameters on one scale. Other orders are merely checked.
  plane <- both & space$width[greater] == space$width[lesser] &
    logged[greater] == logged[lesser] & linear[greater] == linear[lesser]
  axes <- diag(nrow = length(free))
  orders <- axes[, greater[plane], drop = FALSE] - axes[, lesser[plane], drop = FALSE]
  space$normals <- cbind(axes, -axes, orders)
  space$floor <- c(space$lower, -space$upper, rep(order_margin, sum(plane)))
  space
}

# An order between a free parameter and a fixed one is a bound.
bound_by_fixed <- function(space, objective, greater, lesser) {
  for (k in which(is.na(greater) != is.na(lesser))) {
    if (is.na(lesser[k])) {
      i <- greater[k]
      limit <- objective$values[[objective$constraints$lesser[k]]]
      space$least[i] <- min(max(space$least[i], limit), space$most[i])
    } else {
      i <- lesser[k]
      limit <- objective$values[[objective$constraints$greater[k]]]
      space$most[i] <- max(min(space$most[i], limit), space$least[i])
    }
  }
  space
}

# These three take a vector along the space, or a matrix with such columns.
to_search <- function(space, values) {
  z <- unname(values) / space$width
  z[space$logged] <- log(z[space$logged])
  z[space$hyperbolic] <- asinh(z[space$hyperbolic])
  z
}

to_natural <- function(space, z) {
  values <- z
  values[space$logged] <- exp(z[space$logged])
  values[space$hyperbolic] <- sinh(z[space$hyperbolic])
  values <- values * space$width
  outside <- any(values < space$least, values > space$most, na.rm = TRUE)
  if (outside) values[] <- pmin.int(pmax.int(values, space$least), space$most)
  values
}

# d value / d z
natural_slope <- function(space, z) {
  space$width * (space$logged * exp(z) + space$hyperbolic * cosh(z) + space$linear)
}

at_bound <- function(space, z) z < space$lower + 1e-6 | z > space$upper - 1e-6

# Whether each parameter measures a flaw of the data, which is absent at its lower bound of zero.
is_flaw <- function(objective, space) {
  modelled <- unlist(lapply(objective$terms, `[[`, "predictor_inputs"))
  !space$names %in% modelled & space$linear & space$least == 0
}

# A row with the places of the greater and the lesser for each order that `z` is up against.
met_orders <- function(space, z) {
  values <- to_natural(space, z)
  met <- values[space$greater] - values[space$lesser] <= 1e-4 * abs(values[space$greater])
  cbind(space$greater[met], space$lesser[met])
}

# Moves a point inside the bounds and orders, by way of the parameters that are `movable`.
make_feasible <- function(space, z, movable = rep(TRUE, length(z))) {
  z <- cpp_within_bounds(space, z)
  for (round in seq_len(10L * length(space$greater))) {
    values <- to_natural(space, z)
    k <- match(TRUE, values[space$greater] < values[space$lesser])
    if (is.na(k)) break
    pair <- c(space$greater[k], space$lesser[k])
    moved <- movable[pair] | !any(movable[pair])
    swapped <- to_search(space, replace(values, pair, values[rev(pair)]))[pair]
    z[pair[moved]] <- (swapped + c(0.1, -0.1) * !all(moved))[moved]
    z <- cpp_within_bounds(space, z)
  }
  z
}

# The objective's whole points for the columns of `z`.
space_points <- function(objective, space, z) {
  points <- repeat_point(objective$values, if (is.matrix(z)) dim(z)[2L] else 1L)
  points[space$rows, ] <- to_natural(space, z)
  if (length(objective$tied)) tie(objective, points) else points
}

# All the objective's values at one point.
whole_values <- function(objective, space, z) space_points(objective, space, z)[, 1L]

# The terms' means at the columns of `z`. A first column that is out of order gives NaN.
means_at <- function(objective, space, z, tolerance, plans) {
  heartbeat()
  points <- space_points(objective, space, z)
  if (!space$ordered || in_order(objective, points[, 1L, drop = FALSE])) {
    return(objective_means(objective, points, tolerance, plans))
  }
  lapply(objective$terms, function(term) {
    means <- matrix(NaN, length(term$observed), ncol(points))
    structure(means, problems = "Its parameters are not in the order that it requires.")
  })
}
