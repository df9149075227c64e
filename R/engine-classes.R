# A mixture over classes of sites: see R/model-classes.R.

# For each combination of a solver's `classes`, a row of each of `share`, `size` and `migration`,
# with a column for each of `points`.
class_table <- function(solver, points) {
  classes <- .subset2(solver, "classes")
  values <- lapply(classes, \(class) model_values(solver, class, points))
  one <- matrix(1, 1L, ncol(points))
  table <- list(share = one, size = one, migration = one)
  for (kind in split(values, vapply(classes, class_kind, 0L))) {
    own <- lapply(1:3, \(i) do.call(rbind, lapply(kind, \(class) class[i, ])))
    own <- Map(rbind, list(1 - colSums(own[[1L]]), 1, 1), own)
    pairs <- expand.grid(seq_len(nrow(table$share)), seq_len(nrow(own[[1L]])))
    table[] <- Map(function(before, added) {
      before[pairs[[1L]], , drop = FALSE] * added[pairs[[2L]], , drop = FALSE]
    }, table, own)
  }
  table
}

# The solver for one class, whose points have the rows `.size` and `.migration`.
class_solver <- function(solver) {
  solver$classes <- NULL
  solver$factors <- list(quote(.size), quote(.migration))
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
  stated <- unlist(solver[c("events", "definitions", "times", "gamma", "h")])
  used <- rownames(points) %in% all.vars(as.expression(stated))
  single <- class_solver(solver)
  total <- 0
  plans <- vector("list", nrow(table$share))
  problems <- ifelse(colSums(!(table$share > -1e-6)) %in% 0, NA, "Shares of sites sum to over 1.")
  for (k in seq_along(plans)) {
    own <- rbind(points, .size = table$size[k, ], .migration = table$migration[k, ])
    distinct <- distinct_columns(rbind(own[c(used, TRUE, TRUE), , drop = FALSE], beside))
    first <- distinct$first
    place <- distinct$place
    own_plan <- if (inherits(plan, "demefit_class_plans")) plan[[k]] else plan
    spectra <- solve(single, own[, first, drop = FALSE], first, own_plan)
    plans[[k]] <- attr(spectra, "plan") %||% "first"
    failed <- attr(spectra, "problems")[place]
    problems[which(!is.na(failed))] <- failed[!is.na(failed)]
    total <- total + spectra[, place, drop = FALSE] * rep(table$share[k, ], each = nrow(spectra))
  }
  total[, !is.na(problems)] <- NaN
  if (!all(is.na(problems))) attr(total, "problems") <- problems
  if (!is.null(plan)) attr(total, "plan") <- `class<-`(plans, "demefit_class_plans")
  total
}

class_cost <- function(solver, point, tolerance) {
  table <- class_table(solver, cbind(point))
  sum(mapply(function(size, migration) {
    solver_cost(class_solver(solver), c(point, .size = size, .migration = migration), tolerance)
  }, table$size, table$migration))
}
