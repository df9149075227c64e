#' Add a class of sites with smaller sizes or less migration
#'
#' Linked selection lowers the effective size in part of a genome, and barriers to gene flow lower
#' migration in another. These are the "2N" and "2m" models. A class has the same history in
#' generations as the rest, with every size, the ancestor's too, or every migration rate multiplied
#' by its factor. Pulses and admixture are the same for all sites.
#'
#' Classes that change the same things divide the sequence between them, and what is left has no
#' factor. Classes that change different things are crossed: a class of sizes with a share `Q` and
#' one of migration with a share `P` overlap in `Q * P` of the sequence. Shares are of sequence and
#' not of SNPs, so a class with smaller sizes has fewer SNPs than its share. A model may have 64
#' combinations of classes, and each costs one solution of the history. Where only migration joins
#' the oldest populations, a class without it has no spectrum.
#'
#' Estimates, plots and [write_demes()] give the history of the sites with no factor. A demes file
#' has the classes in its metadata, from which [read_demes()] does not restore them. To test for a
#' class, give the fits with and without it to [likelihood_ratio_test()].
#'
#' @param model A model from [demography()], [read_demes()] or [read_fastsimcoal()], or the name of
#'   a [built-in model][builtin_models], which will take the data's populations in order.
#' @param share The share of the sequence: a number from 0 to 1, or a one-sided formula.
#' @param size,migration The factors: each a number or a one-sided formula. By default a new
#'   parameter stays at or below 1, since otherwise the class and the rest could change places.
#' @return A model.
#' @examples
#' model <- builtin_model("split_mig", c("north", "south")) |>
#'   add_site_class(~Q, size = ~B) |>
#'   add_site_class(~P, migration = 0)
#' model
#' expected_sfs(model, c(4, 4), c(nu1 = 2, nu2 = 0.5, T = 0.3, m = 1, Q = 0.3, B = 0.2, P = 0.1))
#' @export
add_site_class <- function(model, share, size = 1, migration = 1) {
  call <- environment()
  if (is.function(model)) abort("A function has no history for a class to change.", "model", call)
  builtin <- if (rlang::is_string(model)) model
  model <- history_model(model, call)
  if (!is.null(builtin)) model$builtin <- builtin
  rlang::check_required(share)
  class <- list(
    share = as_value(share, "proportion", "share", call),
    size = as_value(size, "size", "size", call),
    migration = as_value(migration, "rate", "migration", call)
  )
  if (class_kind(class) == 0L) {
    abort("A class needs a factor other than 1 for {.arg size} or {.arg migration}.", "model", call)
  }
  classes <- c(model$classes, list(class))
  kinds <- split(classes, vapply(classes, class_kind, 0L))
  if (prod(lengths(kinds) + 1) > most_classes) {
    abort("A model may have {most_classes} combinations of classes.", "model", call)
  }
  for (kind in kinds) {
    if (sum(unlist(Filter(is.numeric, lapply(kind, `[[`, "share")))) > 1 + 1e-12) {
      abort("The shares of classes of one kind sum to more than 1.", "model", call)
    }
  }
  if (length(classes) == 1L && !is.null(model$name)) model$name <- paste(model$name, "with classes")
  with_classes(model, classes)
}

most_classes <- 64L

# Classes on a built-in model's name take the data's `populations` in order, as the name does.
# Some of its own populations can still be picked by name.
with_builtin_populations <- function(model, populations, call) {
  picked <- length(populations) != length(model$populations)
  if (picked && all(populations %in% model$all_populations)) {
    return(model)
  }
  named <- with_classes(find_builtin(model$builtin, populations, call), model$classes)
  replace(named, "name", model["name"])
}

# 1 for a class that changes sizes, 2 for migration and 3 for both.
class_kind <- function(class) {
  sum(1:2 * !c(identical(class$size, 1), identical(class$migration, 1)))
}

# The model with these `classes`, and with those of their parameters that it lacks.
with_classes <- function(model, classes) {
  if (is.null(classes)) {
    return(model)
  }
  model$classes <- classes
  kinds <- vapply(classes, class_kind, 0L)
  for (i in seq_along(classes)) {
    # Starts differ, so that classes of one kind do not move together, and shares sum to under 1.
    rank <- sum(kinds[seq_len(i)] == kinds[i])
    starts <- c(share = 0.2, size = 0.3, migration = 0.2) / rank^2
    for (field in names(starts)) {
      name <- setdiff(all.vars(classes[[i]][[field]]), model$parameters$name)
      role <- if (field == "size") "size" else "proportion"
      added <- parameter_table(name, rep(role, length(name)))
      added[c("start", "upper")] <- list(rep(starts[[field]], length(name)), rep(1, length(name)))
      model$parameters <- list2DF(Map(c, model$parameters[names(added)], added))
    }
  }
  model
}

format_classes <- function(model) {
  lines <- vapply(model$classes, function(class) {
    changed <- c("size", "migration")[bitwAnd(class_kind(class), 1:2) > 0L]
    factors <- vapply(class[changed], format_value, "")
    factors <- paste(sub("size", "sizes", changed), "times", factors)
    paste0("  a share ", format_value(class$share), " has ", and_list(factors))
  }, "")
  if (length(lines)) c("Classes of sites:", lines)
}

# A graph with the model's classes in its metadata, at the values in `scope`.
note_classes <- function(graph, model, scope) {
  if (!is.null(model$classes)) {
    graph$metadata$site_classes <- lapply(model$classes, lapply, \(x) as.double(eval(x, scope)))
  }
  graph
}

# What each parameter that is the whole of a class's value stands for, by name.
class_descriptions <- function(model) {
  about <- c(
    share = "share of the sequence in class %d", size = "factor on sizes in class %d",
    migration = "factor on migration in class %d"
  )
  unlist(Map(function(class, i) {
    named <- Filter(is.symbol, class)
    stats::setNames(sprintf(about[names(named)], i), vapply(named, as.character, ""))
  }, model$classes, seq_along(model$classes)))
}
