# Checks the search for histories, and the robust test of migration, on data of known history.
#
#   Rscript bench/search.R PART [sets] [first set] [gene copies]
#
# It uses the installed demefit, prints a line for each data set and then a summary. Each set has
# its own seed, so a run can be cut into pieces. In even sets of the first four parts, sites come in
# clumps of four within 100 blocks, which stands for linkage.
#
#   level      tests of a split_mig fit to isolated histories with size changes and linked selection
#   power      the same where split_mig is true, with little enough migration to be missed
#   random     find_history() against the true model, on histories of up to ten parameters
#   split_mig  how often find_history() adds to split_mig where that is true
#   sizes      one population's bands and error in log N, on five histories in turn
library(demefit)

arguments <- commandArgs(trailingOnly = TRUE)
given <- \(i, default) if (length(arguments) >= i) as.integer(arguments[i]) else default
part <- arguments[1]
sets <- given(3, 1L) - 1L + seq_len(given(2, if (part %in% c("level", "power")) 200L else 100L))
copies <- given(4, 20L)

between <- \(low, high) exp(stats::runif(1, log(low), log(high)))
change <- \() between(1.5, 6)^sample(c(-1, 1), 1)
chance <- \(p) stats::runif(1) < p
cpu <- \(expression) sum(system.time(expression, gcFirst = FALSE)[1:2])

draw_data <- function(model, params, set, theta = 3000) {
  expected <- expected_sfs(model, c(A = copies, B = copies), params, theta = theta)
  if (set %% 2 == 1) {
    return(simulate_sfs(expected)[[1]])
  }
  blocks <- lapply(simulate_sfs(as_sfs(expected$counts / 400), 100), \(draw) 4 * draw$counts)
  as_sfs(Reduce(`+`, blocks), c("A", "B"), blocks = blocks)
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
  if (nrow(model$parameters) <= 7 && chance(0.5)) model <- add_site_class(model, ~Q, size = ~B)
  params <- c(
    params,
    m1 = between(0.2, 3), m2 = between(0.2, 3), Q = between(0.1, 0.5), B = between(0.1, 0.5)
  )
  list(model = model, params = params[model$parameters$name])
}

random_split <- function(m) {
  c(nu1 = between(0.3, 3), nu2 = between(0.3, 3), T = between(0.1, 0.6), m = m)
}

test_both <- function(data) {
  fit <- fit_demography(data, "split_mig")
  seconds <- cpu(test <- test_migration(fit))
  c(
    plain_p = test$plain$p.value, robust_p = test$p.value, seconds = seconds,
    plain_rejects = test$plain$p.value < 0.05, robust_rejects = test$p.value < 0.05
  )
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
one_population <- list(
  constant = list(demography("A"), \(time) 1 + 0 * time),
  growing = list(
    add_epoch(demography("A"), 0.3, exponential(to = 10)), \(time) 10^pmax(1 - time / 0.3, 0)
  ),
  shrinking = list(steps(0.2, 0.05), \(time) ifelse(time < 0.05, 0.2, 1)),
  bottlenecked = list(
    steps(c(1, 0.1), c(0.1, 0.15)), \(time) ifelse(time > 0.1 & time < 0.15, 0.1, 1)
  ),
  zigzag = list(zigzag, zigzag_size)
)

parts <- list(
  level = function(set) {
    truth <- random_history(FALSE)
    test_both(draw_data(truth$model, truth$params, set))
  },
  power = \(set) test_both(draw_data("split_mig", random_split(between(0.02, 0.5)), set)),
  random = function(set) {
    truth <- random_history(TRUE)
    data <- draw_data(truth$model, truth$params, set)
    seconds <- cpu(found <- find_history(data))
    true <- logLik(fit_demography(data, truth$model, start = truth$params))
    criterion <- found$selection$price * attr(true, "df") - 2 * c(true) / found$selection$inflation
    behind <- found$candidates$criterion[1] - criterion
    c(behind = behind, as_good = behind < 0.1, seconds = seconds)
  },
  split_mig = function(set) {
    data <- draw_data("split_mig", random_split(between(0.3, 3)), set)
    seconds <- cpu(found <- find_history(data))
    c(adds_nothing = length(found$params) <= 4, seconds = seconds)
  },
  sizes = function(set) {
    history <- (set - 1) %% 5 + 1
    truth <- one_population[[history]]
    # N_ref is 10,000.
    data <- simulate_sfs(expected_sfs(truth[[1]], c(A = copies), theta = 2e4))[[1]]
    data <- as_sfs(data, sequence_length = 5e7)
    seconds <- cpu(sizes <- find_history(data, mutation_rate = 1e-8)$sizes)
    true <- 1e4 * truth[[2]](sizes$time / 2e4)
    c(
      history = history, covered = mean(sizes$lower <= true & true <= sizes$upper),
      error = sqrt(mean(log(sizes$size / true)^2)), width = mean(log(sizes$upper / sizes$lower)),
      seconds = seconds
    )
  }
)

results <- do.call(rbind, lapply(sets, function(set) {
  set.seed(set)
  result <- suppressMessages(parts[[part]](set))
  cat(set, paste(names(result), signif(result, 3)), "\n")
  result
}))
case <- if (part == "sizes") names(one_population)[results[, "history"]] else part
print(stats::aggregate(results, list(case = rep_len(case, length(sets))), mean), digits = 3)
