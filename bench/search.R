# Checks the search for histories, and the robust test of migration, on data of known history.
#
#   PEER_PYTHON=/path/to/python Rscript bench/search.R FOLDER PART [sets] [first set] [gene copies]
#
# It uses the installed demefit, prints a line for each data set and then a summary. A run can be
# cut into pieces. In even sets of the first five parts the sites are linked: msprime simulates
# them, and FOLDER keeps them for the next run.
#
#   level      tests of a split_mig fit to isolated histories with size changes and linked selection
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
copies <- given(5, if (part %in% c("three", "class")) 10L else 20L)
dir.create(folder, showWarnings = FALSE)

half_linked <- function(truth, set) {
  file <- if (set %% 2 == 0) file.path(folder, paste(part, set, copies, sep = "-"))
  draw_data(truth, copies, file) # nolint: object_usage_linter.
}

test_both <- function(truth, set) {
  fit <- fit_demography(half_linked(truth, set), "split_mig")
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

parts <- list(
  level = \(set) test_both(random_history(FALSE), set),
  power = \(set) test_both(random_split(between(0.02, 0.5)), set),
  random = \(set) against_truth(random_history(TRUE), set),
  three = \(set) against_truth(random_triple(), set),
  split_mig = function(set) {
    data <- half_linked(random_split(between(0.3, 3)), set)
    seconds <- cpu(found <- find_history(data))
    c(adds_nothing = length(found$params) <= 4, seconds = seconds)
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
