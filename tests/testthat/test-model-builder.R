values_of <- function(model, kind, field, params = NULL) {
  events <- Filter(\(event) event$kind == kind, model$events)
  vapply(events, \(event) eval(event[[field]], model_scope(model, params)), 0)
}

test_that("times are sums of the later durations", {
  for (count in c(1L, 2L, 9L)) {
    model <- demography()
    for (i in seq_len(count)) model <- add_epoch(model, stats::reformulate(paste0("t", i)))
    durations <- stats::setNames(sqrt(seq_len(count)), paste0("t", seq_len(count)))
    expected <- c(rev(cumsum(rev(unname(durations)))), 0)
    expect_equal(values_of(model, "size", "until", durations), expected)
    expect_equal(values_of(model, "size", "time", durations), c(Inf, expected[seq_len(count)]))
  }
})

test_that("200 epochs of one size are one epoch", {
  model <- demography()
  for (i in 1:200) model <- add_epoch(model, ~step, ~nu)
  expect_same_spectrum(
    expected_sfs(model, 10, c(step = 0.001, nu = 3)),
    expected_sfs("two_epoch", 10, c(nu = 3, T = 0.2))
  )
})

test_that("populations keep their size, and children start from their parent's", {
  model <- demography("A") |>
    add_epoch(0.1, exponential(2, 3)) |>
    add_split("A", c("B", "C")) |>
    add_epoch(0.1, list(C = linear(to = 5)))
  expect_equal(values_of(model, "size", "from"), c(1, 2, 3, 3))
  expect_equal(values_of(model, "size", "to"), c(1, 3, 3, 5))
})

test_that("migration lasts one epoch", {
  model <- add_split(demography("A"), "A", c("A", "B")) |>
    add_epoch(0.1, migration = list("A -> B" = 2)) |>
    add_epoch(0.2, migration = list("A -> B" = 2)) |>
    add_epoch(0.3)
  expect_equal(values_of(model, "migration", "rate"), c(2, 0))
  expect_equal(values_of(model, "migration", "time"), c(0.6, 0.3))
})

test_that("the populations to sample follow splits, samples and ends", {
  model <- add_split(demography("A"), "A", c("B", "C")) |>
    add_split("B", c("D", "B")) |>
    add_sample("C", "old") |>
    add_admixture("E", c(B = 0.5, C = 0.5)) |>
    end_population("C")
  expect_equal(model$populations, c("D", "B", "old", "E"))
})

test_that("impossible steps are refused", {
  model <- add_split(demography("A"), "A", c("B", "C"))
  expect_refusal(add_split(model, "A", c("D", "E")), 'no living population "A"')
  expect_refusal(add_split(model, "B", c("A", "D")), 'already used the name "A"')
  expect_refusal(add_split(model, "B", "D"), "at least two")
  expect_refusal(add_split(model, "B", c("D", "D")), "more than once")
  expect_refusal(add_admixture(model, "D", list(B = 0.5, C = 0.4)), "They sum to 0.9")
  expect_refusal(add_admixture(model, "D", list(B = ~f, C = ~g)), "must sum to 1")
  expect_refusal(add_pulse(model, "B", "B", 0.1), "to itself")
  expect_refusal(add_pulse(model, "B", "C", 1.5), "at most 1")
  expect_refusal(add_sample(model, "B", "old", time = 3), "for demes models")
  expect_refusal(end_population(end_population(model, "B"), "C"), "only living")
  expect_refusal(add_epoch(list(), 1), "a model from demography()")
  expect_refusal(add_epoch(two_demes(), 1), "cannot be extended")
})

test_that("a step does the same work however many came before it", {
  calls <- function(epochs) {
    grow <- function(model, i) {
      add_epoch(model, stats::reformulate(paste0("2 * t", i)), stats::reformulate(paste0("n", i)))
    }
    model <- Reduce(grow, seq_len(epochs), demography())
    count <- 0
    counted <- function(f) {
      function(x, ...) {
        count <<- count + length(x)
        f(x, ...)
      }
    }
    # The package's own functions, with loops that count their turns.
    scope <- list2env(as.list(asNamespace("demefit")), parent = asNamespace("demefit"))
    for (name in names(Filter(rlang::is_closure, as.list(scope)))) {
      environment(scope[[name]]) <- scope
    }
    list2env(list(lapply = counted(lapply), vapply = counted(vapply)), scope)
    scope$add_epoch(model, ~ 2 * last, ~size)
    count
  }
  expect_gt(calls(3L), 0)
  expect_identical(calls(60L), calls(3L))
})

test_that("populations may be given as elements of a named vector", {
  build <- function(p) {
    demography(p[1]) |>
      add_split(p[1], p[1:2]) |>
      add_epoch(0.1) |>
      add_pulse(p[1], p[2], 0.1) |>
      add_sample(p[1], p[3]) |>
      add_admixture(p[4], list(A = 0.5, B = 0.5)) |>
      end_population(p[2])
  }
  expect_identical(build(c(w = "A", x = "B", y = "C", z = "D")), build(LETTERS[1:4]))
})
