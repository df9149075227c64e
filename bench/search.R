# Checks the search for histories, and the robust test of migration, on data of known history.
#
#   PEER_PYTHON=/path/to/python Rscript bench/search.R FOLDER PART [sets] [first set] [gene copies]
#
# It uses the installed demefit, prints a line for each data set and then a summary. A run can be
# cut into pieces. In even sets of the first six parts the sites are linked: msprime simulates
# them, and FOLDER keeps them for the next run.
#
#   level      tests of a split_mig fit to isolated histories with size changes and linked selection
#   level3     the same for three populations, fitted with one rate between all
#   power      the same where split_mig is true, with little enough migration to be missed
#   random     find_history() against the true model, on histories of up to ten parameters
#   split_mig  how often find_history() adds to split_mig where that is true
#   three      as `random`, for three populations
#   sizes      one population's bands and error in log N, on five histories in turn
#   class      tests for a class of sites where there is none: of sizes in odd sets, else migration
source("bench/search_common.R")

arguments <- commandArgs(trailingOnly = TRUE)
given <- \(i, default) if (length(arguments) >= i) as.integer(arguments[i]) else default
folder <- arguments[1]
part <- arguments[2]
sets <- given(4, 1L) - 1L + seq_len(given(3, if (part %in% c("level", "class")) 200L else 100L))
copies <- given(5, switch(part,
  level3 = 4L,
  three = ,
  class = 10L,
  20L
))
dir.create(folder, showWarnings = FALSE)

half_linked <- function(truth, set) {
  file <- if (set %% 2 == 0) file.path(folder, paste(part, set, copies, sep = "-"))
  draw_data(truth, copies, file) # nolint: object_usage_linter.
}

test_both <- function(truth, set, model = "split_mig") {
  fit <- fit_demography(half_linked(truth, set), model)
  seconds <- cpu(test <- test_migration(fit)) # nolint: object_usage_linter.
  c(
    plain_p = test$plain$p.value, robust_p = test$p.value, seconds = seconds,
    plain_rejects = test$plain$p.value < 0.05, robust_rejects = test$p.value < 0.05
  )
}

against_truth <- function(truth, set) {
  data <- half_linked(truth, set)
  seconds <- cpu(found <- find_history(data)) # nolint: object_usage_linter.
  true <- logLik(fit_demography(data, truth$model, start = truth$params))
  criterion <- found$selection$price * attr(true, "df") - 2 * c(true) / found$selection$inflation
  behind <- found$candidates$criterion[1] - criterion
  # Two fits of one model differ by this much.
  c(behind = behind, as_good = behind < 0.1, seconds = seconds)
}

two_splits <- function(model, durations, early, late, migration = NULL) {
  add_split(model, "ancestral", c("A", "BC")) |>
    add_epoch(durations[[1]], early, migration) |>
    add_split("BC", c("B", "C")) |>
    add_epoch(durations[[2]], late, migration)
}

parts <- list(
  level = \(set) test_both(random_history(FALSE), set),
  level3 = function(set) {
    size <- \() between(0.3, 3)
    truth <- add_epoch(demography("ancestral"), between(0.1, 1), size()) |>
      two_splits(
        c(between(0.06, 0.6), between(0.03, 0.3)), list(A = size(), BC = size()),
        list(A = size(), B = size(), C = exponential(to = size()))
      ) |>
      add_site_class(0.3, size = 0.2)
    model <- two_splits(
      demography("ancestral"), c(~T1, ~T2), list(A = ~a, BC = ~bc), list(B = ~b, C = ~c), ~m
    )
    test_both(list(model = truth), set, model)
  },
  power = \(set) test_both(random_split(between(0.02, 0.5)), set),
  random = \(set) against_truth(random_history(TRUE), set),
  three = \(set) against_truth(random_triple(), set),
  split_mig = function(set) {
    data <- half_linked(random_split(between(0.3, 3)), set)
    seconds <- cpu(found <- find_history(data))
    code <- found$candidates$code[1]
    plain <- length(found$params) <= 4 && !grepl("pulse|class|add_epoch.*add_epoch", code)
    # The data may be too few to ask for all that split_mig has, or to tell a step from a curve.
    same <- plain && length(found$params) == 4 && !grepl("exponential|->", code)
    c(adds_nothing = plain, same = same, seconds = seconds)
  },
  sizes = function(set) {
    data <- size_data(set, copies)
    seconds <- cpu(sizes <- find_history(data, mutation_rate = size_rate)$sizes)
    true <- true_sizes(set, sizes$time)
    c(
      covered = mean(sizes$lower <= true & true <= sizes$upper),
      error = log_error(sizes$size, true), width = mean(log(sizes$upper / sizes$lower)),
      seconds = seconds
    )
  },
  class = function(set) {
    truth <- random_split(between(0.3, 3))
    data <- draw_data(truth, copies)
    factor <- if (set %% 2 == 1) list(size = ~B) else list(migration = ~B)
    larger <- do.call(add_site_class, c(list(truth$model, ~Q), factor))
    fits <- lapply(list(truth$model, larger), fit_demography, data = data)
    seconds <- cpu(p <- likelihood_ratio_test(fits[[1]], fits[[2]])$p.value)
    c(p = p, rejects = p <= 0.05, seconds = seconds)
  }
)

results <- measure_sets(sets, parts[[part]])
case <- switch(part,
  sizes = names(one_population)[size_history(sets)],
  class = c("migration", "sizes")[sets %% 2 + 1],
  c("linked", "unlinked")[sets %% 2 + 1]
)
summarise_sets(results, case)
