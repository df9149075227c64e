# Histories and data for the scripts search*.R.
library(demefit)
options(cli.progress_show_after = Inf)

between <- \(low, high) exp(stats::runif(1, log(low), log(high)))
change <- \() between(1.5, 6)^sample(c(-1, 1), 1)
chance <- \(p) stats::runif(1) < p
cpu <- \(expression) sum(system.time(expression, gcFirst = FALSE)[c(1, 2, 4, 5)])

# A spectrum of a `truth`'s model at its `params`. With a `file` to keep them in, the sites are
# linked, in 200 blocks from msprime.
draw_data <- function(truth, copies, file = NULL, theta = between(2e3, 2e4)) {
  force(theta)
  populations <- sort(truth$model$populations)
  if (is.null(file)) {
    sizes <- stats::setNames(rep(copies, length(populations)), populations)
    return(simulate_sfs(expected_sfs(truth$model, sizes, truth$params, theta = theta))[[1]])
  }
  seed <- sample.int(1e9, 1)
  if (!file.exists(file)) {
    yaml <- tempfile()
    write_demes(truth$model, yaml, params = truth$params, reference_size = 1e4)
    script <- c("bench/peers/linked_history.py", yaml, copies, theta, seed, file)
    stopifnot(system2(Sys.getenv("PEER_PYTHON"), shQuote(script)) == 0)
  }
  shape <- rep(copies + 1, length(populations))
  cells <- matrix(readBin(file, "integer", file.size(file) / 4), prod(shape))
  blocks <- lapply(asplit(cells, 2), array, shape)
  as_sfs(Reduce(`+`, blocks), populations, blocks = blocks)
}

# A `model` and its `params`, in which each further feature has an even chance.
random_history <- function(migration) {
  params <- c(nu1 = between(0.3, 3), nu2 = between(0.3, 3), T1 = between(0.05, 0.6))
  model <- demography("ancestral")
  if (chance(0.5)) {
    model <- add_epoch(model, ~T0, ~nu0)
    params <- c(params, T0 = between(0.05, 0.8), nu0 = change())
  }
  flows <- if (migration) {
    list(NULL, ~m1, list("A -> B" = ~m1), list("A -> B" = ~m1, "B -> A" = ~m2))[[sample(4, 1)]]
  }
  late <- chance(0.5)
  phases <- if (late) list(1:2, 1, 2)[[sample(3, 1)]] else 1
  sizes <- list(A = ~nu1, B = if (chance(0.3)) exponential(to = ~nu2) else ~nu2)
  model <- add_split(model, "ancestral", c("A", "B")) |>
    add_epoch(~T1, sizes, if (1 %in% phases) flows)
  if (late) {
    model <- add_epoch(model, ~T2, list(A = ~nu3), if (2 %in% phases) flows)
    params <- c(params, T2 = between(0.02, 0.2), nu3 = params[["nu1"]] * change())
  }
  if (nrow(model$parameters) <= 8 && chance(0.5)) model <- add_site_class(model, ~Q, size = ~B)
  params <- c(
    params,
    m1 = between(0.2, 3), m2 = between(0.2, 3), Q = between(0.1, 0.5), B = between(0.1, 0.5)
  )
  list(model = model, params = params[model$parameters$name])
}

random_split <- function(m) {
  params <- c(nu1 = between(0.3, 3), nu2 = between(0.3, 3), T = between(0.1, 0.6), m = m)
  list(model = builtin_model("split_mig", c("A", "B")), params = params)
}

# Three populations in a random order, with migration between the sisters, or with one a hybrid.
random_triple <- function() {
  name <- sample(c("A", "B", "C"))
  model <- demography("ancestral") |>
    add_split("ancestral", c(name[1], "sisters")) |>
    add_epoch(~T1, stats::setNames(list(~nu1, ~nu2), c(name[1], "sisters"))) |>
    add_split("sisters", name[2:3])
  hybrid <- chance(0.5)
  if (hybrid) model <- add_pulse(model, name[1], name[2], ~f)
  flows <- if (!hybrid) stats::setNames(list(~m), paste(name[2], "<->", name[3]))
  model <- add_epoch(model, ~T2, stats::setNames(list(~nu3, ~nu4), name[2:3]), flows)
  params <- c(
    stats::setNames(replicate(4, between(0.3, 3)), paste0("nu", 1:4)),
    T1 = between(0.1, 0.5), T2 = between(0.05, 0.3), m = between(0.3, 3), f = between(0.1, 0.5)
  )
  list(model = model, params = params[model$parameters$name])
}

# Sizes from the present back, and the times at which they change.
steps <- function(sizes, times) {
  Reduce(function(model, i) {
    add_epoch(model, times[i] - c(0, times)[i], sizes[i])
  }, rev(seq_along(times)), demography("A"))
}
zigzag <- Reduce(function(model, i) {
  add_epoch(model, 0.75 / 4^(i - 1), exponential(to = if (i %% 2 == 1) 5 else 0.5))
}, 1:4, demography("A"))
zigzag_size <- function(time) {
  exp(stats::approx(1 / 4^(0:4) - 1 / 256, log(c(1, 5, 0.5, 5, 0.5)), time, rule = 2)$y)
}

# Each has its `model`, and its `size` at scaled times.
one_population <- list(
  constant = list(model = demography("A"), size = \(time) 1 + 0 * time),
  growing = list(
    model = add_epoch(demography("A"), 0.3, exponential(to = 10)),
    size = \(time) 10^pmax(1 - time / 0.3, 0)
  ),
  shrinking = list(model = steps(0.2, 0.05), size = \(time) ifelse(time < 0.05, 0.2, 1)),
  bottlenecked = list(
    model = steps(c(1, 0.1), c(0.1, 0.15)), size = \(time) ifelse(time > 0.1 & time < 0.15, 0.1, 1)
  ),
  zigzag = list(model = zigzag, size = zigzag_size)
)

# Sets take those histories in turn. N_ref is 10,000, and theta 20,000.
size_rate <- 5e-8
size_history <- \(set) (set - 1) %% 5 + 1
size_data <- function(set, copies, file = NULL) {
  data <- draw_data(one_population[[size_history(set)]], copies, file, theta = 2e4)
  as_sfs(data, sequence_length = 1e7)
}
true_sizes <- \(set, generations) 1e4 * one_population[[size_history(set)]]$size(generations / 2e4)
log_error <- \(sizes, true) sqrt(mean(log(sizes / true)^2))

# A row of `measure(set)` for each of `sets`, which is printed as it comes. Each has its own seed.
measure_sets <- function(sets, measure) {
  do.call(rbind, lapply(sets, function(set) {
    set.seed(2e4 + set)
    result <- suppressMessages(measure(set))
    cat(set, paste(names(result), signif(result, 3)), "\n")
    result
  }))
}

summarise_sets <- function(results, case) {
  case <- c(case, rep("all", length(case)))
  print(stats::aggregate(rbind(results, results), list(case = case), mean), digits = 3)
  seconds <- results[, "seconds"]
  cat("CPU seconds: median", stats::median(seconds), "and most", max(seconds), "\n")
}
