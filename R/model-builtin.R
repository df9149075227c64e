#' Built-in models
#'
#' The standard models of dadi and moments, with the same parameters in the same order, and the
#' usual models of divergence with gene flow. A name can stand wherever a model can, and then takes
#' the data's populations in order.
#'
#' `m12` is the rate into the first population from the second. In the models with two phases,
#' `T1` is the length of the first and `T2` that of the second. See [demography()] for the units.
#'
#' @param name A string: one of `builtin_models()$name`.
#' @param populations A character vector with a name for each of the model's populations.
#' @return `builtin_models()` gives a data frame with each model's `name`, number of `populations`,
#'   `parameters` and `description`. `builtin_model()` gives a model.
#' @examples
#' builtin_models()
#' builtin_model("split_mig", c("north", "south"))
#' @export
builtin_models <- function() {
  data.frame(
    name = names(builtins), populations = field_of(builtins, "populations"),
    parameters = gsub(" ", ", ", field_of(builtins, "parameters", "")),
    description = field_of(builtins, "description", "")
  )
}

#' @rdname builtin_models
#' @export
builtin_model <- function(name, populations = NULL) {
  check_string(name)
  find_builtin(name, populations, environment())
}

# Building takes milliseconds and a spectrum microseconds, so each model's last build is kept.
built_models <- new.env(parent = emptyenv())

find_builtin <- function(name, populations, call) {
  last <- if (nzchar(name)) built_models[[name]]
  if (!is.null(last) && identical(last$populations, populations)) {
    return(last$model)
  }
  if (!name %in% names(builtins)) {
    abort(c(
      "There is no built-in model {.val {name}}.",
      i = "The models are {.val {names(builtins)}}.",
      i = if (grepl("[.]ya?ml$", name)) "Read a demes file with {.fn read_demes}."
    ), "model", call)
  }
  model <- build_builtin(name, populations, call)
  built_models[[name]] <- list(populations = populations, model = model)
  model
}

build_builtin <- function(name, populations, call) {
  builtin <- builtins[[name]]
  count <- builtin$populations
  populations <- populations %||% builtin$names %||% default_populations(count)
  check_population_names(populations, call = call)
  if (length(populations) != count) {
    abort(c(
      "The model {.val {name}} has {count} population{?s}, not {length(populations)}.",
      i = "{.fn builtin_models} lists the models for each number of populations."
    ), "populations", call)
  }
  model <- builtin$build(unname(populations))
  model$draft$uses$role <- model$draft$uses$role[strsplit(builtin$parameters, " ")[[1L]]]
  model <- merge_changes(model, model$draft$present, list())
  model$name <- name
  model
}

unused_name <- function(name, taken) make.unique(c(taken, name), sep = "_")[length(taken) + 1L]

ancestor_of <- function(p) demography(unused_name("ancestral", p))

split_into <- function(p, model = ancestor_of(p)) add_split(model, model$populations, into = p)

by_population <- function(p, ...) stats::setNames(list(...), p)

# Sets rates by position, so that no character in a user's names can be taken for an arrow.
flows_between <- function(from, to, ...) {
  structure(Map(new_flow, to, from, lapply(list(...), `[[`, 2L)), class = "demefit_flows")
}

each_way <- function(p) flows_between(p[2:1], p, ~m12, ~m21)

split_phases <- function(p, duration, migration) {
  add_epoch(split_into(p), duration, by_population(p, ~nu1, ~nu2), migration)
}

# nolint start: T_and_F_symbol_linter.
bottlegrowth_split <- function(p, migration) {
  ancestor_of(p) |>
    add_epoch(~ T - Ts, exponential(~nuB, ~ nuF * (nuB / nuF)^(Ts / T))) |>
    split_into(p = p) |>
    add_epoch(~Ts, exponential(to = ~nuF), migration)
}

out_of_africa <- function(p) {
  migrants <- unused_name("out_of_africa", p)
  growth <- by_population(p[2:3], exponential(~nuEu0, ~nuEuF), exponential(~nuAs0, ~nuAsF))
  flows <- flows_between(
    p[c(1, 2, 1, 3, 2, 3)], p[c(2, 1, 3, 1, 3, 2)], ~mAfEu, ~mAfEu, ~mAfAs, ~mAfAs, ~mEuAs, ~mEuAs
  )
  demography(p[1L]) |>
    add_epoch(~TA, ~nuA) |>
    add_split(p[1L], c(p[1L], migrants)) |>
    add_epoch(~TB, by_population(migrants, ~nuB), ~mAfB) |>
    add_split(migrants, p[2:3]) |>
    add_epoch(~TF, growth, flows)
}

new_builtin <- function(populations, parameters, description, build, names = NULL) {
  as.list(environment())
}

builtins <- list(
  constant = new_builtin(1, "", "constant size", \(p) demography(p)),
  two_epoch = new_builtin(1, "nu T", "one change of size", function(p) {
    add_epoch(demography(p), ~T, ~nu)
  }),
  growth = new_builtin(1, "nu T", "exponential growth or decline", function(p) {
    add_epoch(demography(p), ~T, exponential(1, ~nu))
  }),
  bottlegrowth = new_builtin(1, "nuB nuF T", "a change of size, then growth", function(p) {
    add_epoch(demography(p), ~T, exponential(~nuB, ~nuF))
  }),
  three_epoch = new_builtin(1, "nuB nuF TB TF", "two changes of size", function(p) {
    add_epoch(add_epoch(demography(p), ~TB, ~nuB), ~TF, ~nuF)
  }),
  split_no_mig = new_builtin(2, "nu1 nu2 T", "a split, then isolation", function(p) {
    split_phases(p, ~T, NULL)
  }),
  split_mig = new_builtin(2, "nu1 nu2 T m", "a split with migration", function(p) {
    split_phases(p, ~T, ~m)
  }),
  split_asym_mig = new_builtin(2, "nu1 nu2 T m12 m21", "a split with two rates", function(p) {
    split_phases(p, ~T, each_way(p))
  }),
  secondary_contact = new_builtin(
    2, "nu1 nu2 T1 T2 m", "isolation, then migration",
    \(p) add_epoch(split_phases(p, ~T1, NULL), ~T2, migration = ~m)
  ),
  secondary_contact_asym = new_builtin(
    2, "nu1 nu2 T1 T2 m12 m21", "isolation, then two rates",
    \(p) add_epoch(split_phases(p, ~T1, NULL), ~T2, migration = each_way(p))
  ),
  ancient_migration = new_builtin(
    2, "nu1 nu2 T1 T2 m", "migration, then isolation",
    \(p) add_epoch(split_phases(p, ~T1, ~m), ~T2)
  ),
  ancient_migration_asym = new_builtin(
    2, "nu1 nu2 T1 T2 m12 m21", "two rates, then isolation",
    \(p) add_epoch(split_phases(p, ~T1, each_way(p)), ~T2)
  ),
  im = new_builtin(2, "s nu1 nu2 T m12 m21", "a split into shares that grow", function(p) {
    sizes <- by_population(p, exponential(~s, ~nu1), exponential(~ 1 - s, ~nu2))
    add_epoch(split_into(p), ~T, sizes, each_way(p))
  }),
  im_pre = new_builtin(
    2, "nuPre TPre s nu1 nu2 T m12 m21", "a change of size, then im",
    function(p) {
      first <- exponential(~ nuPre * s, ~nu1)
      sizes <- by_population(p, first, exponential(~ nuPre * (1 - s), ~nu2))
      add_epoch(split_into(p, add_epoch(ancestor_of(p), ~TPre, ~nuPre)), ~T, sizes, each_way(p))
    }
  ),
  bottlegrowth_split = new_builtin(
    2, "nuB nuF T Ts", "a split during bottlegrowth", \(p) bottlegrowth_split(p, NULL)
  ),
  bottlegrowth_split_mig = new_builtin(
    2, "nuB nuF m T Ts", "a split during bottlegrowth, with migration",
    \(p) bottlegrowth_split(p, ~m)
  ),
  out_of_africa = new_builtin(
    3, "nuA TA nuB TB nuEu0 nuEuF nuAs0 nuAsF TF mAfB mAfEu mAfAs mEuAs",
    "Gutenkunst et al. (2009)", out_of_africa, c("YRI", "CEU", "CHB")
  )
)
# nolint end
