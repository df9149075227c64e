constantly <- function(...) function(t) c(...)

test_that("a constant size gives theta / j, for tiny and huge samples", {
  for (copies in c(2, 3, 17, 5000)) {
    sfs <- expected_sfs("constant", copies, theta = 7)
    expect_equal(as.vector(as.array(sfs)), c(NA, 7 / seq_len(copies - 1), NA), tolerance = 1e-8)
  }
  expect_true(all(is.na(as.array(expected_sfs("constant", 1)))))
})

test_that("exponential and linear sizes match the naive twin", {
  model <- demography("A") |>
    add_epoch(0.2, exponential(0.3, 4)) |>
    add_epoch(0.1, linear(to = 0.5)) |>
    add_epoch(0.05, exponential(3, 0.2))
  state <- naive_start(7) |>
    naive_epoch(0.2, \(t) 0.3 * (4 / 0.3)^t) |>
    naive_epoch(0.1, \(t) 4 - 3.5 * t) |>
    naive_epoch(0.05, \(t) 3 * (0.2 / 3)^t)
  expect_lt(contract_error(expected_sfs(model, 7), naive_sfs(state, 7)), 1e-7)
})

test_that("migration acts in the direction of its arrow, at constant and changing sizes", {
  flows <- list("B -> A" = 2, "A -> B" = 0.3)
  model <- demography("A") |>
    add_split("A", c("A", "B")) |>
    add_epoch(0.3, list(A = 2, B = 0.5), flows) |>
    add_epoch(0.2, list(B = exponential(to = 3)), flows)
  into <- rbind(c(0, 2), c(0.3, 0))
  state <- naive_branch(naive_start(7), 1) |>
    naive_epoch(0.3, constantly(2, 0.5), into) |>
    naive_epoch(0.2, \(t) c(2, 0.5 * 6^t), into)
  exact <- naive_sfs(state, c(4, 3))
  expect_lt(contract_error(expected_sfs(model, c(4, 3), tolerance = 1e-7), exact), 1e-7)

  swapped <- expected_sfs(model, c(B = 3, A = 4))
  expect_identical(swapped$populations, c("B", "A"))
  expect_lt(contract_error(t(as.array(swapped)), exact), 1e-4)
  expect_lt(contract_error(expected_sfs(model, c(B = 7)), naive_sfs(state, c(0, 7))), 1e-4)
})

test_that("admixture, pulses, extinction and ancient samples match the naive twin", {
  ring <- list("A -> B" = 1, "B -> C" = 3, "C -> A" = 0.5)
  model <- demography("A") |>
    add_split("A", c("A", "B")) |>
    add_epoch(0.2, list(B = 0.4)) |>
    add_admixture("C", list(A = 0.3, B = 0.7)) |>
    add_epoch(0.1, list(C = linear(0.5, 2)), ring) |>
    add_sample("B", "old") |>
    add_epoch(0.1, migration = ring) |>
    add_pulse("B", "A", 0.2) |>
    end_population("B") |>
    add_epoch(0.05, migration = 1)
  into <- matrix(0, 5, 5)
  into[cbind(c(2, 3, 1), 1:3)] <- c(1, 3, 0.5)
  last <- matrix(0, 5, 5)
  last[cbind(c(3, 5), c(5, 3))] <- 1
  # The pulse makes a fifth population that stands for A.
  state <- naive_branch(naive_start(6), 1) |>
    naive_epoch(0.2, constantly(1, 0.4)) |>
    naive_branch(1, 2, 0.3) |>
    naive_epoch(0.1, \(t) c(1, 0.4, 0.5 + 1.5 * t), into[1:3, 1:3]) |>
    naive_branch(2) |>
    naive_epoch(0.1, constantly(1, 0.4, 2, Inf), into[1:4, 1:4], 100L) |>
    naive_branch(2, 1, 0.2) |>
    naive_epoch(0.05, constantly(Inf, Inf, 2, Inf, 1), last, 50L)
  computed <- expected_sfs(model, c(C = 2, old = 2, A = 2), tolerance = 1e-7)
  expect_lt(contract_error(computed, naive_sfs(state, c(0, 0, 2, 2, 2))), 1e-6)
})

test_that("four populations that all exchange migrants match the naive twin", {
  model <- demography("A") |>
    add_split("A", LETTERS[1:4]) |>
    add_epoch(0.3, list(A = 0.5, D = 3), migration = 0.8)
  state <- Reduce(naive_branch, c(1, 1, 1), naive_start(7)) |>
    naive_epoch(0.3, constantly(0.5, 1, 1, 3), 0.8 * (1 - diag(4)), 100L)
  exact <- naive_sfs(state, c(2, 1, 2, 2))
  expect_lt(contract_error(expected_sfs(model, c(2, 1, 2, 2)), exact), 1e-4)
})

test_that("sample_times takes a population at several times", {
  growth <- exponential(0.5, 4.5)
  whole <- add_epoch(demography("A"), 0.4, growth)
  halves <- demography("A") |>
    add_epoch(0.2, exponential(0.5, 1.5)) |>
    add_sample("A", "old") |>
    add_epoch(0.2, exponential(to = 4.5))
  timed <- expected_sfs(whole, c(A = 6, A = 4), sample_times = c(0, 0.2))
  expect_identical(timed$populations, c("A", "A_1"))
  expect_lt(contract_error(timed, expected_sfs(halves, c(A = 6, old = 4))), 1e-9)
  before <- expected_sfs(whole, 6, sample_times = 3)
  expect_lt(contract_error(before, expected_sfs("constant", 6)), 1e-9)
  expect_error(expected_sfs(whole, 6, sample_times = -1), class = "demefit_error_argument")
})

test_that("several roots are at their joint equilibrium, or are refused if they never meet", {
  islands <- function(count, migration) {
    file <- withr::local_tempfile(fileext = ".yaml", lines = c(
      "time_units: generations", "defaults: {epoch: {start_size: 1000}}", "demes:",
      paste("- name:", LETTERS[seq_len(count)]),
      if (migration) sprintf("migrations: [{demes: [%s], rate: 2e-4}]", toString(LETTERS[1:count]))
    ))
    read_demes(file)
  }
  # Two copies from one of d islands differ by d theta, and from two by (d - 1) / 2M more.
  for (count in 2:3) {
    within <- expected_sfs(islands(count, TRUE), c(A = 2))
    between <- expected_sfs(islands(count, TRUE), c(A = 1, B = 1))
    expect_equal(sum(within), count, tolerance = 1e-5)
    expect_equal(sum(between), count + 1 / 0.8, tolerance = 1e-5)
  }
  expect_equal(sum(expected_sfs(islands(2, FALSE), c(B = 2))), 1)
  expect_error(expected_sfs(islands(2, FALSE), c(A = 2, B = 2)), "share no ancestry")
})

test_that("the reference spectra are met", {
  cases <- reference_models()
  for (name in names(cases)) {
    case <- cases[[name]]
    exact <- read_sfs(shared_path("reference", "spectra", paste0(name, ".fs")))
    computed <- expected_sfs(case$model, case$sample_sizes, gamma = case$gamma, h = case$h)
    expect_lt(contract_error(computed, exact), 1e-4, label = name)
  }
})

test_that("random models across the default bounds meet the contract", {
  withr::local_seed(20)
  for (populations in rep(1:3, c(40L, 140L, 20L))) {
    case <- random_case(populations, c(2, c(500, 40, 6)[populations]))
    computed <- expected_sfs(case$model, case$sample_sizes)
    tight <- expected_sfs(case$model, case$sample_sizes, tolerance = 1e-7)
    expect_lt(contract_error(computed, tight), 1e-4)
    expect_gt(min(as.array(computed), na.rm = TRUE), 0)
  }
})

test_that("many lineages carried one way, far from a normal generator, stay accurate", {
  flows <- list("B -> A" = 40)
  sized <- function(size) {
    demography("A") |>
      add_split("A", c("A", "B")) |>
      add_epoch(0.055, list(A = size, B = 0.001), flows)
  }
  # A size that barely changes takes another method.
  stepped <- expected_sfs(sized(linear(150, 150 + 1e-9)), c(120, 29), tolerance = 1e-6)
  expect_lt(contract_error(expected_sfs(sized(150), c(120, 29)), stepped), 1e-4)
})

test_that("a long bottleneck's fixed sites do not swamp its few polymorphic ones", {
  model <- function(duration) {
    demography("A") |>
      add_epoch(duration, 0.002) |>
      add_split("A", c("A", "B")) |>
      add_epoch(4e-4, list(A = linear(0.35, 186), B = 746), migration = 0.05)
  }
  long <- expected_sfs(model(10), c(26, 34))
  expect_lt(contract_error(long, expected_sfs(model(0.1), c(26, 34))), 1e-5)
})

test_that("steep changes of size give the coalescent's pairwise differences", {
  # Two lineages in a size of end + slope * t are still apart at t with chance
  # (size / end)^(-1 / slope), whose integral is elementary.
  linear_mean <- function(from, to, duration) {
    slope <- (from - to) / duration
    apart <- (from / to)^(-1 / slope)
    (from * apart - to) / (slope - 1) + apart
  }
  differences <- function(duration, size) {
    sum(expected_sfs(add_epoch(demography(), duration, size), 2))
  }
  for (ends in list(c(1e-14, 1e3), c(1e-9, 1), c(1e-3, 1e14), c(1e-25, 1e25), c(1e-20, 4))) {
    for (duration in c(1e-3, 5)) {
      for (sizes in list(ends, rev(ends))) {
        computed <- differences(duration, linear(sizes[1L], sizes[2L]))
        expect_equal(computed / linear_mean(sizes[1L], sizes[2L], duration), 1, tolerance = 1e-8)
      }
    }
  }
  # After a steep exponential fall only the last size matters. After a steep rise at rate r the mean
  # is exp(c) E1(c) / r, for c = 1 / (r * the last size).
  expect_equal(differences(1, exponential(1e3, 1e-14)) / 1e-14, 1, tolerance = 1e-8)
  rate <- log(1e3 / 1e-14)
  integral <- integrate(\(t) exp(-expm1(t) / (rate * 1e3)), 0, 30, rel.tol = 1e-11)$value
  expect_equal(differences(1, exponential(1e-14, 1e3)), integral / rate, tolerance = 1e-8)
})

test_that("every method follows a steep change of size", {
  for (shape in list(linear, exponential)) {
    for (size in list(shape(1e-14, 1e3), shape(1e3, 1e-14), shape(1e-20, 10))) {
      joined <- function(names) {
        add_epoch(add_split(demography("A"), "A", names), 2, list(A = size), migration = 1e-40)
      }
      alone <- add_epoch(demography("A"), 2, size)
      exact <- expected_sfs(alone, 8)
      expect_lt(contract_error(expected_sfs(alone, 8, gamma = -1e-30), exact), 1e-4)
      expect_lt(contract_error(expected_sfs(joined(c("A", "B")), c(A = 8)), exact), 1e-4)
      expect_lt(contract_error(expected_sfs(joined(c("A", "B", "C")), c(A = 8)), exact), 1e-4)
    }
  }
})

test_that("a tiny population that takes migrants has the right diversity", {
  # Two lineages in A part at rate 2 M and meet at rate 1 / size; once apart they are back in B.
  for (size in 10^-c(4, 8, 11, 14, 20)) {
    for (flow in c(1e-9, 1)) {
      model <- add_split(demography("A"), "A", c("A", "B")) |>
        add_epoch(50 / flow, list(A = size), list("B -> A" = flow))
      exact <- (1 + 2 * flow * (1 / flow + 1)) / (2 * flow + 1 / size)
      expect_equal(sum(expected_sfs(model, c(A = 2))) / exact, 1, tolerance = 1e-4)
    }
  }
})

test_that("sizes beyond what rounding allows are refused, never guessed", {
  bottleneck <- function(size) add_epoch(add_epoch(demography(), size, size), 1, 1)
  expect_same_spectrum(expected_sfs(bottleneck(1e-9), 6), expected_sfs(bottleneck(1e-7), 6), 1e-6)
  for (size in 10^-c(12, 14, 20)) expect_refusal(expected_sfs(bottleneck(size), 6), "too short")
  expect_refusal(expected_sfs(add_epoch(demography(), 1, linear(1e-99, 1)), 6), "1e+60-fold")
  expect_refusal(expected_sfs(add_epoch(demography(), 1, 1e-320), 6, gamma = 2), "too small")
  tiny <- add_epoch(demography(), 1, linear(1e-200, 2e-200))
  expect_refusal(expected_sfs(tiny, 6), "too small")
  expect_refusal(expected_ld(tiny, rho = 1), "too small")
  expect_refusal(expected_sfs(add_epoch(demography(), 1e300, linear(1e-50, 1)), 6), "too small")
  scaled <- add_site_class(add_epoch(demography(), 1, linear(1, 2)), 0.5, size = 1e-200)
  expect_refusal(expected_sfs(scaled, 6), "out of range")
})

test_that("durations that are zero but for rounding are epochs of no length", {
  before <- add_split(add_epoch(demography("A"), 0.2, 3), "A", c("A", "B"))
  history <- function(middle, last) {
    add_epoch(before, 1e-3, list(B = 0.5)) |>
      add_epoch(middle, 9, migration = 4) |>
      add_pulse("A", "B", 0.3) |>
      add_epoch(1e-4, 2) |>
      add_epoch(last, 7)
  }
  exact <- expected_sfs(history(0, 0), c(4, 3))
  model <- history(~ a - b - c, ~ a - b - c)
  for (params in list(c(a = 0.3, b = 0.1, c = 0.2), c(a = 8.3, b = 8.1, c = 0.2))) {
    expect_same_spectrum(expected_sfs(model, c(4, 3), params), exact)
    file <- withr::local_tempfile(fileext = ".yaml")
    write_demes(model, file, params, reference_size = 1e4)
    expect_same_spectrum(expected_sfs(read_demes(file), c(A = 4, B = 3)), exact)
  }
  expect_refusal(expected_sfs(model, c(4, 3), c(a = 0.3, b = 0.1, c = 0.2 + 1e-9)), "negative")
})

# Spectra and their projections, by a path for every kernel.
spectra_on <- function(path) {
  withr::local_envvar(DEMEFIT_SIMD = path)
  cases <- reference_models()[c(
    "growth_1000", "split_migration", "split_growth", "admixture", "negative_selection",
    "strong_selection", "selection_migration"
  )]
  cases$three <- list(model = cases$admixture$model, sample_sizes = c(3, 4, 5), gamma = -1, h = 0)
  lapply(cases, function(case) {
    sfs <- expected_sfs(case$model, case$sample_sizes, gamma = case$gamma, h = case$h)
    c(sfs$counts, project_sfs(sfs, unname(case$sample_sizes) - 1)$counts)
  })
}

instruction_sets <- c("portable", "avx2", "avx512")

path_taken <- function(path) {
  instruction_sets[withr::with_envvar(c(DEMEFIT_SIMD = path), cpp_widest_simd()) + 1L]
}

test_that("the engine takes the widest instructions that the processor reports", {
  expect_identical(path_taken("portable"), "portable")
  skip_if_not(file.exists("/proc/cpuinfo") && R.version$arch == "x86_64", "no list of x86 flags")
  flags <- strsplit(grep("^flags", readLines("/proc/cpuinfo"), value = TRUE)[1L], " ")[[1L]]
  has <- c(TRUE, all(c("avx2", "fma") %in% flags), "avx512f" %in% flags)
  expect_identical(path_taken(NA), instruction_sets[max(which(has))])
})

for (path in instruction_sets[-1L]) {
  test_that(paste(path, "gives the answer of the portable instructions"), {
    skip_if(path_taken(path) != path, paste("this build or processor has no", path))
    wide <- spectra_on(path)
    portable <- spectra_on("portable")
    for (name in names(wide)) expect_equal(wide[[name]], portable[[name]], tolerance = 1e-10)
    # Fused multiplications round differently, which shows that other code ran.
    expect_false(identical(wide, portable))
  })
}

test_that("bad arguments and histories are refused with their cause", {
  values <- c(nu = 2, T = 0.1)
  expect_error(expected_sfs("two_epoch", 10, c(values, m = 1)), "no parameter \"m\"")
  expect_error(expected_sfs("two_epoch", 10, values[1L]), "no value for \"T\"")
  expect_error(expected_sfs("two_epoch", 10, c(nu = NA, T = 1)), class = "demefit_error_argument")
  expect_error(expected_sfs("two_epoch", 10, c(nu = -2, T = 0.1)), "size -2")
  expect_error(expected_sfs("two_epoch", 10, c(nu = 2, T = -1)), "negative")
  expect_error(expected_sfs("two_epoch", 2.5, values), class = "demefit_error_argument")
  expect_error(expected_sfs("two_epoch", 10, values, theta = 0), class = "demefit_error_argument")
  expect_error(expected_sfs("two_epoch", 10, values, tolerance = 0), "tolerance")
  mixed <- demography("A") |>
    add_split("A", c("A", "B")) |>
    add_admixture("C", list(A = ~f, B = ~ 1 - f))
  expect_error(expected_sfs(mixed, c(C = 4), c(f = 1.5)), "between 0 and 1")
  expect_error(expected_sfs(mixed, c(D = 4), c(f = 0.5)), "no population \"D\"")
  expect_error(expected_sfs(mixed, c(4, 4), c(f = 0.5)), "without names")
})

test_that("work beyond the memory limit is refused", {
  crowd <- add_epoch(add_split(demography("A"), "A", LETTERS[1:12]), 0.01, migration = 1)
  expect_error(expected_sfs(crowd, rep(20, 12)), class = "demefit_error_memory")
  expect_error(expected_sfs(crowd, c(A = 200)), "joined by migration")
  withr::local_options(demefit.memory_limit = 1e7)
  expect_error(expected_sfs(crowd, c(A = 10)), class = "demefit_error_memory")
  expect_s3_class(expected_sfs(crowd, c(A = 2)), "demefit_sfs")
})
