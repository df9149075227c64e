cases <- rule_templates()

# Each history of rule_templates() that the builder can state, for an ancestor of 1,000 copies.
built_equivalents <- function() {
  pair <- add_split(demography("deme0"), "deme0", c("deme0", "deme1"))
  sizes <- function(...) stats::setNames(list(...), paste0("deme", seq_len(...length()) - 1L))
  into_0 <- function(rate) list("deme1 -> deme0" = rate)
  into_1 <- function(rate) list("deme0 -> deme1" = rate)
  brief <- function(model, deme, drift) {
    add_epoch(model, 1e-8, stats::setNames(list(1e-8 / drift), deme))
  }
  list(
    resizes = pair |>
      add_epoch(0.2, sizes(4, 3)) |>
      add_epoch(0.1, sizes(4, 0.5)) |>
      add_epoch(0.1, sizes(2, 0.5)),
    matrices = pair |>
      add_epoch(0.3, sizes(1, 0.5), into_1(2)) |>
      add_epoch(0.1, sizes(1, 2), into_1(2)) |>
      add_epoch(0.1, migration = c(into_0(3), into_1(0.5))),
    killed = pair |>
      add_epoch(0.3, sizes(1, 0.6)) |>
      set_migration(c(into_0(1), into_1(2))) |>
      add_epoch(0.15) |>
      add_split("deme1", c("deme1", "deme2")) |>
      add_epoch(0.15, list(deme2 = 1.5), list("deme2 -> deme0" = 3, "deme2 -> deme1" = 1)),
    bottlenecks = brief(demography("deme0"), "deme0", 0.4) |>
      add_epoch(0.3, 2) |>
      add_split("deme0", c("deme0", "deme1")) |>
      brief("deme1", 0.7) |>
      add_epoch(0.2, sizes(2, 1)),
    resize_first = pair |>
      add_epoch(0.25, sizes(0.5, 0.8), into_1(1)) |>
      add_epoch(0.15, sizes(2, 0.8), into_0(2)),
    split_first = add_epoch(demography("deme0"), 0.5, 8) |>
      add_split("deme0", c("deme0", "deme1")) |>
      add_epoch(0.3, sizes(4, 1.6), into_0(1)),
    ancient = add_split(demography("deme0"), "deme0", c("deme0", "ghost")) |>
      add_epoch(0.6, list(ghost = 2)) |>
      add_split("deme0", c("deme0", "old")) |>
      add_epoch(0.15, list(old = 0.5)) |>
      add_sample("old", "deme1") |>
      add_epoch(0.05) |>
      add_admixture("deme3", c(old = 0.3, ghost = 0.35, deme0 = 0.35)) |>
      add_epoch(0.1, list(deme3 = 0.7)),
    formulas = pair |>
      set_migration(1) |>
      add_epoch(0.2, sizes(2, 0.5)) |>
      add_pulse("deme1", "deme0", 0.2) |>
      add_epoch(0.15, list(deme1 = exponential(0.5, 2^-0.25))) |>
      add_sample("deme1", "old") |>
      add_epoch(0.05, list(deme1 = exponential(to = 1))),
    two_lives = add_epoch(demography("deme0"), 5, exponential(exp(-5), 1)) |>
      add_split("deme0", c("deme0", "first")) |>
      add_epoch(0.3, list(first = 0.3)) |>
      add_pulse("first", "deme0", 0.4) |>
      add_epoch(0.1) |>
      add_split("deme0", c("deme0", "second")) |>
      add_epoch(0.15, list(second = 0.3)) |>
      add_pulse("second", "deme0", 0.5) |>
      add_epoch(0.05)
  )
}

test_that("templates have the spectra of the same histories from the builder", {
  built <- built_equivalents()
  for (name in names(built)) {
    ours <- template_sfs(cases[[name]], tolerance = 1e-7)
    sizes <- stats::setNames(dim(ours) - 1L, ours$populations)
    if (name == "formulas") names(sizes)[2L] <- "old"
    expect_same_spectrum(ours, expected_sfs(built[[name]], sizes, tolerance = 1e-7), 2e-6)
  }
})

test_that("growth runs backward, and is kept through other events", {
  ancestral <- cases$growth$ancestral
  curve <- function(from, to) exponential(from / ancestral, to / ancestral)
  built <- demography("deme0") |>
    set_size(curve(ancestral, 8000 * exp(-0.5))) |>
    add_epoch(100 / ancestral) |>
    add_split("deme0", c("deme0", "deme1")) |>
    add_epoch(100 / ancestral, list(deme1 = curve(300 * exp(0.6), 300 * exp(0.8)))) |>
    set_size(list(deme1 = curve(300 * exp(0.8), 300))) |>
    add_epoch(100 / ancestral) |>
    add_epoch(100 / ancestral, list(deme0 = curve(4000 * exp(-0.5), 4000)))
  expect_same_spectrum(template_sfs(cases$growth), expected_sfs(built, c(3, 2)))
})

test_that("a deme that is emptied but not killed takes migrants again", {
  islands <- demes_text(
    "demes:", "- {name: deme0, epochs: [{start_size: 500}]}",
    "- {name: deme1, epochs: [{start_size: 250}]}",
    "migrations:", "- {source: deme1, dest: deme0, rate: 1e-3}",
    "- {source: deme0, dest: deme1, rate: 2e-3}",
    "pulses: [{sources: [deme0], dest: deme1, time: 300, proportions: [1]}]"
  )
  expect_same_spectrum(template_sfs(cases$islands), expected_sfs(islands, c(2, 2)), 1e-4)
})

test_that("N_ref is the ancestral size in whatever order events fall", {
  est <- c(
    "[PARAMETERS]", paste("1", paste0("T", 1:5), "unif 10 1000"), "0 R unif -0.01 0.01",
    "[COMPLEX PARAMETERS]", "1 LAST = T3 + T5"
  )
  model <- read_template(template_lines("1000", "2", growth = "R", c(
    "T1 0 0 0 300 keep 0 absoluteResize", "T2 0 0 0 3 keep 0", "T3 0 0 0 0.5 0.001 0",
    "T4 0 0 0 7000 keep 0 absoluteResize", "LAST 0 0 0 1 0 0", "500 0 0 0 2 keep 0 instbot"
  )), est)
  points <- withr::with_seed(1, rbind(matrix(sample(1:5, 200, TRUE) * 100, 5L), -0.002))
  rownames(points) <- model$parameters$name
  # Growth pauses for the instant of the bottleneck.
  expect_lt(max(abs(model_sizes(model, points, "deme0", rep(1e6, 40L)) - 1)), 1e-6)
  first <- eval(own_reference(model), parameter_scope(as.data.frame(t(points))))
  expect_equal(first, model_values(model, list(ancestral_size), points)[1L, ] / 2)
})

test_that("sample times are in generations, and any deme can be sampled", {
  model <- cases$ancient$model
  expect_identical(model$populations, c("deme0", "deme1", "deme3"))
  expect_same_spectrum(
    expected_sfs(model, c(deme1 = 2, deme0 = 2), sample_times = c(150, NA)),
    expected_sfs(model, c(deme1 = 2, deme0 = 2))
  )
  expect_equal(expected_sfs(model, c(deme0 = 2), sample_times = 2000)$counts[[2L]], 1)
  expect_equal(expected_sfs(model, c(deme2 = 2))$counts[[2L]], 2 - exp(-0.45), tolerance = 1e-4)
})

test_that("a rate of 0 or a share of 1 can make a history valid", {
  est <- c("[PARAMETERS]", "0 M unif 0 0.01", "0 F unif 0 1")
  lines <- template_lines(c("1000", "500"), c("2", "2"), "400 1 0 F 1 0 0", list(c("0 M", "M 0")))
  model <- read_template(lines, est)
  plain <- add_epoch(add_split(demography("A"), "A", c("A", "B")), 0.4, list(B = 0.5))
  expect_same_spectrum(expected_sfs(model, c(2, 2), c(M = 0, F = 1)), expected_sfs(plain, c(2, 2)))
  expect_refusal(expected_sfs(model, c(2, 2), c(M = 0, F = 0.5)), "never meet")
})

test_that("histories without a spectrum are refused by their cause", {
  one <- function(...) read_template(template_lines("1000", "2", ...))
  two <- function(...) read_template(template_lines(c("1000", "500"), c("2", "2"), ...))
  expect_refusal(two(), '"deme0" and "deme1" never meet')
  expect_refusal(two(c("10 1 1 0 0 0 0", "20 1 0 1 1 0 0")), '"deme1" has size 0')
  expect_refusal(one(growth = "0.01"), "never stops changing in size")
  inbred <- read_template(template_lines("1000", "2 0 0.125"))
  expect_refusal(expected_sfs(inbred, 2), '"deme0" has inbreeding')
  expect_refusal(add_epoch(inbred, 1), "cannot be extended")
})

# The mean generations until a lineage of deme 0 and one of deme 1 meet, from the chance of each
# pair of places. The events end with every lineage in deme 0.
pair_time <- function(sizes, events, matrices) {
  chances <- c(0, 1, rep(0, 7L))
  together <- c(1L, 5L, 9L)
  rates <- matrices[[1L]]
  time <- total <- 0
  for (event in events) {
    open <- t(t(rates) * (sizes > 0))
    moves <- open - diag(rowSums(open))
    change <- kronecker(moves, diag(3L)) + kronecker(diag(3L), moves)
    diag(change)[together] <- diag(change)[together] - ifelse(sizes > 0, 1 / sizes, 0)
    small <- rbind(cbind(change, 1), 0) * (event$time - time) / 2^16
    step <- diag(10L) + small + small %*% small / 2
    for (i in 1:16) step <- step %*% step
    reached <- c(chances, total) %*% step
    jump <- diag(3L)
    jump[event$from, ] <- (1 - event$share) * jump[event$from, ] + event$share * jump[event$to, ]
    chances <- drop(reached[1:9] %*% kronecker(jump, jump))
    total <- reached[10L]
    time <- event$time
    if (event$word == "instbot") {
      chances[together[event$to]] <- chances[together[event$to]] * exp(-event$size)
    } else {
      sizes[event$to] <- event$size * if (event$word == "absoluteResize") 1 else sizes[event$to]
    }
    if (!is.na(event$matrix)) rates <- matrices[[event$matrix]]
    if (event$word == "nomig") matrices <- lapply(matrices, `*`, 0)
    if (event$word == "nomig") rates <- 0 * rates
  }
  c(time = total + sum(chances) * sizes[1L], ancestral = sizes[1L])
}

test_that("random templates agree with the coalescent of one pair, and can be written", {
  withr::local_seed(14)
  for (case in 1:25) {
    matrices <- replicate(2L, matrix(sample(c(0, 0, 2e-3), 9L, TRUE), 3L) * (1 - diag(3L)), FALSE)
    event <- function(time, from = sample(3L, 1L), to = sample(3L, 1L),
                      share = sample(c(0, 0.3, 1, 1), 1L),
                      word = sample(c("", "", "", "", "absoluteResize", "instbot"), 1L)) {
      size <- sample(c(0.5, 1, 2), 1L) * if (word == "absoluteResize") 700 else 1
      mget(c("time", "from", "to", "share", "word", "size")) |> c(matrix = sample(c(NA, 1:2), 1L))
    }
    events <- lapply(sort(sample(c(0, 100, 250, 400), 7L, TRUE)), event)
    events <- c(events, list(event(600, 2L, 1L, 1, "nomig"), event(600, 3L, 1L, 1)))
    lines <- vapply(events, function(x) {
      matrix <- if (is.na(x$matrix)) "keep" else x$matrix - 1L
      paste(x$time, x$from - 1L, x$to - 1L, x$share, x$size, 0, matrix, x$word)
    }, "")
    rows <- lapply(matrices, apply, 1L, paste, collapse = " ")
    model <- read_template(template_lines(c(1000, 400, 2000), c(1, 1, 0), lines, rows))
    truth <- pair_time(c(1000, 400, 2000), events, matrices)
    sfs <- expected_sfs(model, c(1, 1), theta = truth[["ancestral"]], tolerance = 1e-6)
    expect_equal(sum(sfs), truth[["time"]], tolerance = 1e-5)
    back <- read_demes(write_demes(model, withr::local_tempfile()))
    sfs <- expected_sfs(back, c(deme0 = 1, deme1 = 1), theta = truth[["ancestral"]])
    expect_equal(sum(sfs), truth[["time"]], tolerance = 0.01)
  }
})
