# The search over models and what rests on it. Its peers take too long to run beside it: see
# vignette("search").

drawn <- function(model, copies, params = NULL) {
  simulate_sfs(expected_sfs(model, copies, params, theta = 5000))[[1]]
}

connected <- \() drawn("split_mig", c(20, 20), c(nu1 = 2, nu2 = 0.5, T = 0.3, m = 1))

isolated <- function() {
  model <- demography("ancestral") |>
    add_epoch(0.3, 4) |>
    add_split("ancestral", c("A", "B")) |>
    add_epoch(0.2, list(A = 2, B = 0.5))
  drawn(model, c(20, 20))
}

seeded <- \(fun) \(input) withr::with_seed(1, suppressMessages(fun(input)))

bench_case(
  "crossed_classes",
  setup = function() {
    add_site_class(add_site_class("split_mig", 0.3, size = 0.2), 0.2, migration = 0.1)
  },
  run = function(input) expected_sfs(input, c(20, 20), c(nu1 = 2, nu2 = 0.5, T = 0.3, m = 1))
)

bench_case(
  "robust_test_connected",
  setup = \() fit_demography(connected(), "split_mig"), run = seeded(test_migration)
)

bench_case(
  "robust_test_isolated",
  setup = \() fit_demography(isolated(), "split_mig"), run = seeded(test_migration)
)

bench_case(
  "history_one",
  setup = \() drawn("three_epoch", 40, c(nuB = 0.2, nuF = 3, TB = 0.1, TF = 0.1)),
  run = seeded(find_history)
)

bench_case("history_connected", setup = connected, run = seeded(find_history))

bench_case("history_isolated", setup = isolated, run = seeded(find_history))

bench_case(
  "history_three",
  setup = function() {
    model <- demography("A") |>
      add_split("A", c("A", "B")) |>
      add_epoch(0.2, list(A = 2, B = 0.5), migration = 0.5) |>
      add_split("B", c("B", "C")) |>
      add_epoch(0.1, list(C = 2), migration = list("B <-> C" = 1))
    drawn(model, c(20, 20, 20))
  },
  run = seeded(find_history), slow = TRUE
)
