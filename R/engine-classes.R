# A mixture over classes of sites: see R/model-classes.R.

# The solver with a model's `classes`. Their `values` are each one's share, size and migration, then
# for each kind the share that is left, and then 1. `rows` has, for each kind, a matrix of their
# places, with a row for each combination of classes. The parameters `apart` are in nothing else.
with_class_mixture <- function(solver, classes) {
  values <- join_lists(lapply(classes, \(class) unname(class[c("share", "size", "migration")])))
  kinds <- unname(split(seq_along(classes), vapply(classes, class_kind, 0L)))
  rests <- lapply(kinds, \(own) Reduce(\(a, b) call("-", a, b), values[3L * own - 2L], 1))
  one <- length(values) + length(kinds) + 1L
  chosen <- expand.grid(lapply(kinds, \(own) seq_len(length(own) + 1L)))
  rows <- Map(function(own, rest, choice) {
    rbind(c(rest, one, one), outer(3L * own, -2:0, "+"))[choice, , drop = FALSE]
  }, kinds, length(values) + seq_along(kinds), chosen)
  stated <- unlist(solver[c("events", "definitions", "times", "gamma", "h")])
  apart <- setdiff(all.vars(as.expression(values)), all.vars(as.expression(stated)))
  solver$classes <- list(values = c(values, rests, 1), rows = rows, apart = apart)
  solver
}

# For each combination of a solver's classes, a row of each of `share`, `size` and `migration`,
# with a column for each of `points`.
class_table <- function(solver, points) {
  classes <- .subset2(solver, "classes")
  values <- model_values(solver, classes$values, points)
  lapply(c(share = 1L, size = 2L, migration = 3L), function(field) {
    product <- 1
    for (rows in classes$rows) product <- product * values[rows[, field], , drop = FALSE]
    product
  })
}

# The solver for one class, whose points have the rows `class size` and `class migration`.
class_solver <- function(solver) {
  solver$classes <- NULL
  solver$factors <- list(quote(`class size`), quote(`class migration`))
  solver
}

# As solve_spectra(). The plan is a list with one for each class.
class_spectra <- function(solver, points, tolerance, plan, call) {
  solve <- \(single, own, columns, plan) solve_spectra(single, own, tolerance, plan, call)
  mix_classes(solver, points, plan, solve)
}

# The mean over classes of `solve(single, own, columns, plan)`, which solves one class at its `own`
# versions of some `columns` of the points. `beside` has anything else in which columns differ.
mix_classes <- function(solver, points, plan, solve, beside = NULL) {
  points <- as.matrix(points)
  table <- class_table(solver, points)
  # Columns that differ only in another class's parameters share a spectrum.
  used <- !dimnames(points)[[1L]] %in% solver$classes$apart
  single <- class_solver(solver)
  total <- 0
  plans <- vector("list", nrow(table$share))
  problems <- rep(NA_character_, ncol(points))
  possible <- table$share > -1e-6
  if (!isTRUE(all(possible))) {
    problems[!colSums(!possible) %in% 0] <- "Shares of sites sum to over 1."
  }
  for (k in seq_along(plans)) {
    own <- rbind(points, `class size` = table$size[k, ], `class migration` = table$migration[k, ])
    distinct <- distinct_columns(rbind(own[c(used, TRUE, TRUE), , drop = FALSE], beside))
    first <- distinct$first
    place <- distinct$place
    own_plan <- if (inherits(plan, "demefit_class_plans")) plan[[k]] else plan
    spectra <- solve(single, own[, first, drop = FALSE], first, own_plan)
    plans[[k]] <- attr(spectra, "plan") %||% "first"
    failed <- attr(spectra, "problems")[place]
    if (length(failed)) problems[!is.na(failed)] <- failed[!is.na(failed)]
    shares <- rep.int(table$share[k, ], rep.int(nrow(spectra), length(place)))
    total <- total + spectra[, place, drop = FALSE] * shares
  }
  total[, !is.na(problems)] <- NaN
  if (!all(is.na(problems))) attr(total, "problems") <- problems
  if (!is.null(plan)) attr(total, "plan") <- `class<-`(plans, "demefit_class_plans")
  total
}

class_cost <- function(solver, point, tolerance) {
  table <- class_table(solver, cbind(point))
  sum(mapply(function(size, migration) {
    own <- c(point, `class size` = size, `class migration` = migration)
    solver_cost(class_solver(solver), own, tolerance)
  }, table$size, table$migration))
}
