rho <- c(0, 0.5, 7, 300, 2e4)
value_of <- \(ld, statistic) ld$value[ld$statistic == statistic]
split <- \(into) add_split(demography("root"), "root", into)

test_that("one population at equilibrium has Ohta and Kimura's ratio, and moments' names", {
  ld <- expected_ld("constant", rho = rho, theta = 0.01)
  expect_named(ld, c("rho", "statistic", "value"))
  expect_identical(ld$rho, rep(rho, each = 4))
  expect_identical(ld$statistic[1:4], c("DD_0_0", "Dz_0_0_0", "pi2_0_0_0_0", "H_0_0"))
  ratio <- value_of(ld, "DD_0_0") / value_of(ld, "pi2_0_0_0_0")
  expect_equal(ratio, (10 + rho) / (22 + 13 * rho + rho^2))
  expect_equal(value_of(ld, "H_0_0"), rep(0.01, 5))
  expect_equal(value_of(ld, "pi2_0_0_0_0")[5], 0.01^2 / 4, tolerance = 1e-7)
  # Time takes it to the equilibrium of its new size.
  later <- expected_ld("two_epoch", params = c(nu = 0.01, T = 1), rho = 100 * rho)
  expect_lt(ld_error(later, ld$value), 1e-6)
})

test_that("islands reach the equilibrium that their chromosomes' genealogies give", {
  withr::local_seed(1)
  for (count in c(2, 2, 3)) {
    names <- LETTERS[seq_len(count)]
    sizes <- exp(runif(count, -2, 1))
    rates <- matrix(exp(runif(count^2, -1, 4)), count) * (1 - diag(count))
    arrows <- as.list(rates[rates > 0])
    names(arrows) <- outer(names, names, paste, sep = " <- ")[rates > 0]
    names(arrows) <- sub("(.) <- (.)", "\\2 -> \\1", names(arrows))
    model <- add_epoch(split(names), 300, as.list(setNames(sizes, names)), arrows)
    for (distance in c(1, 200)) {
      ld <- expected_ld(model, rho = distance)
      expect_lt(ld_error(ld, naive_island_ld(sizes, rates, distance, ld$statistic)), 1e-5)
    }
  }
})

test_that("the reference values are met on every instruction set", {
  reference <- read.delim(shared_path("reference/ld/expected.tsv"))
  cases <- read.delim(shared_path("reference/spectra/cases.tsv"), row.names = 1)
  for (name in unique(reference$case)) {
    exact <- reference[reference$case == name, ]
    model <- read_demes(shared_path("reference/spectra", paste0(name, ".yaml")))
    field <- \(column) strsplit(cases[name, column], ",")[[1]]
    for (simd in c("portable", "avx2", "")) {
      ld <- withr::with_envvar(c(DEMEFIT_SIMD = simd), expected_ld(
        model, field("demes"),
        rho = unique(exact$rho), sample_times = as.numeric(field("sample_times"))
      ))
      expect_identical(ld$statistic, exact$statistic)
      expect_lt(ld_error(ld, exact$value), 2e-5)
    }
  }
})

test_that("random histories meet the tolerance, and have the spectrum's heterozygosity", {
  withr::local_seed(2)
  for (count in rep(1:3, c(10, 15, 4))) {
    model <- random_case(count, c(2, 2))$model
    ld <- expected_ld(model, rho = rho)
    expect_lt(ld_error(ld, expected_ld(model, rho = rho, tolerance = 1e-6)$value), 1e-4)
    pair <- expected_sfs(model, c(A = 2), tolerance = 1e-6)
    expect_equal(value_of(ld, "H_0_0"), rep(as.array(pair)[[2]], 5), tolerance = 1e-4)
  }
})

test_that("DD follows the size of the moment at large rho, however steep its change", {
  for (size in list(exponential(1e-30, 1), exponential(1e3, 0.1), linear(1e-12, 2))) {
    ld <- expected_ld(add_epoch(demography("A"), 1, size), rho = 1e8)
    last <- expected_ld(add_epoch(demography("A"), 1, size) |> add_epoch(1e-6), rho = 1e8)
    expect_equal(ld$value[1] / ld$value[3], last$value[1] / last$value[3], tolerance = 1e-4)
  }
  expect_equal(ld$value[1] / ld$value[3], 1 / (2 * 1e8), tolerance = 1e-4)
})

test_that("admixture is a burst of migration, and a mixture of copies is a copy", {
  apart <- add_epoch(split(c("A", "B", "C")), 0.3, list(A = 2, B = 0.5))
  pulse <- expected_ld(add_pulse(apart, "B", "A", 0.3), rho = rho)
  burst <- add_epoch(apart, 1e-11, migration = list("B -> A" = -log(0.7) * 1e11))
  expect_lt(ld_error(pulse, expected_ld(burst, rho = rho, tolerance = 1e-6)$value), 1e-4)

  at_once <- add_admixture(apart, "M", list(A = 0.2, B = 0.3, C = 0.5))
  in_turn <- add_admixture(apart, "M", list(A = 0.4, B = 0.6)) |> add_pulse("C", "M", 0.5)
  sampled <- c("M", "B")
  expect_equal(expected_ld(at_once, sampled, rho = rho), expected_ld(in_turn, sampled, rho = rho))

  copies <- add_admixture(split(c("A", "B")), "M", list(A = 0.4, B = 0.6))
  expect_equal(expected_ld(copies, "M", rho = rho), expected_ld("constant", rho = rho))
})

test_that("populations are picked and ordered, and those of a large model agree with a few", {
  names <- LETTERS[1:7]
  chain <- setNames(as.list(1:6 / 4), paste(names[-7], "<->", names[-1]))
  model <- add_epoch(split(names), 0.1, list(B = exponential(0.5, 2), F = 0.3), chain)
  all <- expected_ld(model, rho = 3)
  expect_identical(nrow(all), 658L)
  expect_false(anyDuplicated(all$statistic) > 0)
  few <- expected_ld(model, c("F", "B"), rho = 3)
  expect_equal(value_of(few, "Dz_0_1_1"), value_of(all, "Dz_5_1_1"), tolerance = 1e-4)
  expect_equal(value_of(few, "pi2_0_0_0_1"), value_of(all, "pi2_1_5_5_5"), tolerance = 1e-4)
  expect_equal(value_of(few, "DD_1_1"), value_of(all, "DD_1_1"), tolerance = 1e-4)
})

test_that("sweeps and elimination solve the same equations", {
  model <- add_epoch(split(LETTERS[1:3]), 0.5, list(A = linear(1, 0.2)), migration = 150)
  # This leaves no room for the factors.
  swept <- withr::with_options(list(demefit.memory_limit = 2e5), expected_ld(model, rho = rho))
  eliminated <- expected_ld(model, rho = rho)
  expect_false(identical(swept, eliminated))
  expect_lt(ld_error(swept, eliminated$value), 1e-7)
})

test_that("the series agrees with steps, whatever the eigenvalues", {
  withr::local_seed(3)
  circle <- list("A -> B" = 40, "B -> C" = 40, "C -> A" = 40)
  models <- c(
    list(add_epoch(split(c("A", "B", "C")), 0.3) |> add_epoch(0.1, list(B = 0.2), circle)),
    lapply(rep(1:3, 6), \(count) random_case(count, c(2, 2), c(0.01, 100), changing = 0)$model)
  )
  for (model in models) {
    series <- expected_ld(model, rho = rho[1:4], tolerance = 1e-7)
    # So large a rho beside the others makes the series too long.
    steps <- expected_ld(model, rho = c(rho[1:4], 1e9), tolerance = 1e-6)
    expect_lt(ld_error(series, head(steps$value, nrow(series))), 1e-6)
  }
})

test_that("an ancient sample keeps its statistics, and its D decays in the living", {
  model <- add_epoch(demography("A"), 0.2, 0.5)
  ld <- expected_ld(model, c("A", "A"), rho = rho[1:3], sample_times = c(0, 0.2))
  then <- expected_ld("constant", rho = rho[1:3])
  expect_equal(value_of(ld, "DD_1_1"), value_of(then, "DD_0_0"))
  decay <- exp(-0.2 * (2 + rho[1:3] / 2))
  expect_equal(value_of(ld, "DD_0_1"), value_of(then, "DD_0_0") * decay, tolerance = 1e-5)
  expect_equal(value_of(ld, "H_0_1"), rep(1.1, 3))
})

test_that("points that share a plan have smooth differences, on any number of threads", {
  model <- split(c("A", "B")) |> add_epoch(~t, list(B = exponential(1, ~nu)), migration = ~m)
  solver <- new_ld_solver(model, NULL)
  # Sizes that start to change, and migration that starts, change no step.
  for (centre in list(c(t = 0.3, nu = 16, m = 2), c(t = 0.3, nu = 1, m = 0))) {
    points <- centre + outer(c(1, 1, 1), 0:20 * 1e-6)
    rownames(points) <- names(centre)
    values <- solve_ld(solver, points, outer(rho, 1 + 0:20 * 1e-6), plan = "first")
    second <- t(diff(t(values), differences = 2))
    expect_lt(max(abs(second) / (abs(values[, 1]) + 1e-4)), 1e-9)
  }
  plan <- attr(values, "plan")
  again <- solve_ld(solver, points[, 3:4], outer(rho, 1 + 2:3 * 1e-6), plan = plan)
  expect_identical(again[, 1:2], values[, 3:4])

  far <- cbind(c(t = 5, nu = 1e3, m = 30), c(t = -1, nu = 1, m = 1))
  values <- solve_ld(solver, far, rho, plan = plan)
  expect_lt(ld_error(expected_ld(model, NULL, far[, 1], rho, tolerance = 1e-7), values[, 1]), 1e-4)
  expect_true(all(is.nan(values[, 2])))
  expect_identical(is.na(attr(values, "problems")), c(TRUE, FALSE))
  expect_error(solve_ld(solver, far, rho, plan = plan[-1]), "another model's")
  expect_error(solve_ld(solver, far, rho, plan = replace(plan, length(plan), 99)), "damaged")
})

test_that("classes of sites give the mean of their histories", {
  model <- add_site_class("two_epoch", ~Q, size = 0.2)
  mixed <- expected_ld(model, params = c(nu = 3, T = 0.1, Q = 0.3), rho = rho)
  plain <- expected_ld("two_epoch", params = c(nu = 3, T = 0.1), rho = rho)
  small <- expected_ld("two_epoch", params = c(nu = 3, T = 0.5), rho = rho / 5, theta = 0.2)
  expect_lt(ld_error(mixed, 0.7 * plain$value + 0.3 * small$value), 1e-4)
  points <- repeat_point(c(nu = 3, T = 0.1, Q = 0.3), 2)
  values <- solve_ld(new_ld_solver(model, NULL), points, cbind(2 * rho, rho), plan = "first")
  expect_lt(ld_error(mixed, values[, 2]), 1e-4)
})

test_that("bad arguments and large models are refused", {
  expect_error(expected_ld("constant"), "rho")
  for (bad in list(-1, NA, NaN, Inf, "1", numeric())) {
    expect_error(expected_ld("constant", rho = bad), class = "demefit_error_argument")
  }
  expect_error(expected_ld("constant", c(A = 20), rho = 1), "names of populations")
  expect_error(expected_ld(\(params, sizes) 1, rho = 1), "only a spectrum")
  expect_error(expected_ld(split(c("A", "B")), "C", rho = 1), "no population")
  expect_error(expected_ld("two_epoch", params = c(nu = 1), rho = 1), "T")
  expect_error(
    expected_ld("two_epoch", params = c(nu = -1, T = 1), rho = 1),
    class = "demefit_error_history"
  )
  crowd <- add_epoch(split(paste0("P", 1:50)), 1, migration = 1)
  expect_error(expected_ld(crowd, "P1", rho = 1), class = "demefit_error_memory")
})
