# Usage: Rscript edit-models.R SEED EDITS
#
# Damages models, solvers and plans at random and uses them. Errors are expected; a crash is not.
library(demefit)
arguments <- as.integer(commandArgs(trailingOnly = TRUE))
set.seed(arguments[1L])
options(demefit.memory_limit = 2e7, warn = -1)
internal <- asNamespace("demefit")
pick <- function(x) x[[sample.int(length(x), 1L)]]

oddities <- list(
  NULL, NA, NaN, Inf, -Inf, 0, -1, 0.5, 3, 1e-300, 1e-15, 1e300, 0L, 1L, NA_integer_, 2147483647L,
  NA_character_, "", "A", "B", "C", "old", c("A", "B"), "size", "migration", "branch", "pulse",
  "sample", "end", "linear", character(), numeric(), list(), list(1, 2), raw(2L), quote(x),
  quote(stop()), quote(c(1, 2)), sum, globalenv(), matrix(1, 2L, 2L), factor("A"), 1i
)

edit <- function(x) {
  parts <- if (is.list(x) || is.atomic(x)) length(x) else 0L
  if (parts == 0L || stats::runif(1L) < 0.06) {
    return(pick(oddities))
  }
  i <- sample.int(parts, 1L)
  if (is.list(x) && "events" %in% names(x) && stats::runif(1L) < 0.5) i <- match("events", names(x))
  switch(pick(c("drop", "repeat", "shuffle", "bare", rep("inside", 14L))),
    drop = x[-i],
    "repeat" = x[sort(c(seq_len(parts), i))],
    shuffle = x[sample.int(parts)],
    bare = unname(x),
    inside = replace(x, i, if (is.list(x)) list(edit(x[[i]])) else pick(oddities[2:30]))
  )
}

built <- demography("A") |>
  add_split("A", c("A", "B")) |>
  add_epoch(~time, list(B = exponential(0.5, ~nu)), migration = 1) |>
  add_sample("B", "old") |>
  add_admixture("C", list(A = 0.3, B = 0.7)) |>
  add_epoch(0.05, list(C = linear(1, 2)), migration = 0.5) |>
  add_pulse("B", "A", 0.2) |>
  end_population("B") |>
  add_epoch(0.02)
file <- system.file("extdata", "simulated_history.yaml", package = "demefit")
stem <- file.path(dirname(file), "fastsimcoal", "simulated")
template <- read_fastsimcoal(paste0(stem, ".tpl"), paste0(stem, ".est"))
starts <- stats::setNames(template$parameters$start, template$parameters$name)
cases <- list(
  list(model = template, sizes = c(deme0 = 2, deme2 = 2), params = starts),
  list(model = built, sizes = c(A = 2, C = 2, old = 1), params = c(time = 0.1, nu = 2)),
  list(model = builtin_model("growth", "A"), sizes = c(A = 9), params = c(nu = 2, T = 0.1)),
  list(model = read_demes(file), sizes = c(mainland = 3, island = 2), params = numeric())
)

uses <- list(
  function(case, gamma) expected_sfs(edit(case$model), case$sizes, case$params, gamma = gamma),
  function(case, gamma) expected_sfs(edit(edit(case$model)), case$sizes, case$params),
  function(case, gamma) {
    points <- cbind(case$params)
    internal$model_sizes(edit(case$model), points, names(case$sizes)[1L], pick(oddities))
  },
  function(case, gamma) {
    times <- c(0.01, NA, NA)[seq_along(case$sizes)]
    solver <- internal$new_solver(case$model, case$sizes, times, gamma)
    inputs <- list(solver = solver, points = cbind(case$params, case$params), tolerance = 1e-3)
    inputs$plan <- attr(do.call(internal$solve_spectra, c(inputs, plan = "first")), "plan")
    part <- pick(c("solver", "solver", "plan", "plan", "points", "tolerance"))
    inputs[part] <- list(edit(inputs[[part]]))
    do.call(internal$solve_spectra, inputs, quote = TRUE)
  }
)

refused <- 0L
for (i in seq_len(arguments[2L])) {
  refused <- refused + inherits(what = "try-error", try(silent = TRUE, {
    setTimeLimit(cpu = 0.5, transient = TRUE)
    pick(uses)(pick(cases), pick(c(0, 0, -2, -80)))
  }))
  setTimeLimit()
}
cat(refused, "refused\n")
