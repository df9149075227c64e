# The reference and benchmark cases, stated with the builder. Each is a list of `model`,
# `sample_sizes`, `gamma` and `h`.
reference_models <- function() {
  c(single_population_cases(), two_population_cases(), many_population_cases())
}

reference_case <- function(model, sizes, gamma = 0, h = 0.5) {
  names(sizes) <- LETTERS[seq_along(sizes)]
  list(model = model, sample_sizes = sizes, gamma = gamma, h = h)
}

single_population_cases <- function() {
  change <- function(duration, size) demefit::add_epoch(demefit::demography("A"), duration, size)
  growth <- demefit::exponential(0.2, 100)
  list(
    two_epoch = reference_case(change(0.2, 5), 30),
    three_epoch = reference_case(demefit::add_epoch(change(0.05, 0.1), 0.2, 5), 30),
    growth_1000 = reference_case(demefit::add_epoch(change(0.25, 0.2), 0.05, growth), 1000),
    negative_selection = reference_case(change(0.2, 5), 30, gamma = -10, h = 0.2),
    strong_selection = reference_case(change(0.1, 2), 30, gamma = -200),
    positive_selection = reference_case(change(0.1, 0.5), 30, gamma = 20)
  )
}

two_population_cases <- function() {
  epoch <- demefit::add_epoch
  diverge <- function(duration, a, b, migration = NULL, root = demefit::demography("anc")) {
    epoch(demefit::add_split(root, "anc", c("A", "B")), duration, list(A = a, B = b), migration)
  }
  into <- function(a, b) list("B -> A" = a, "A -> B" = b)
  usual <- diverge(0.5, 2, 0.5, into(1, 0.3))
  contact <- epoch(diverge(1.1, 1.5, 0.4), 0.1, migration = into(3, 0.7))
  grown <- epoch(demefit::demography("anc"), 0.363, 1.88)
  growth <- diverge(0.112, 1.88, demefit::exponential(0.0724, 1.764), 0.93, grown)
  pulse <- epoch(demefit::add_pulse(diverge(0.55, 1, 0.5), "A", "B", 0.2), 0.05)
  ancient <- demefit::add_split(demefit::demography("anc"), "anc", c("A", "living")) |>
    epoch(0.35, list(A = 2, living = 0.5), list("living -> A" = 1, "A -> living" = 0.3)) |>
    demefit::add_sample("living", "B") |>
    epoch(0.15, migration = list("living -> A" = 1, "A -> living" = 0.3))
  list(
    split_migration = reference_case(usual, c(20, 20)),
    split_migration_100 = reference_case(usual, c(100, 100)),
    high_migration = reference_case(diverge(1, 1, 1, 5), c(20, 20)),
    small_sample = reference_case(diverge(1, 2, 3, into(2, 1)), c(6, 6)),
    recent_split = reference_case(diverge(0.02, 2, 3, 0.5), c(20, 20)),
    secondary_contact = reference_case(contact, c(16, 24)),
    split_growth = reference_case(growth, c(20, 20)),
    steep_growth = reference_case(diverge(1, 2, demefit::exponential(0.02, 30), 5), c(20, 20)),
    pulse = reference_case(pulse, c(20, 20)),
    ancient_sample = reference_case(ancient, c(12, 4)),
    selection_migration = reference_case(diverge(0.3, 2, 0.5, into(1, 0.3)), c(16, 16), gamma = -5)
  )
}

many_population_cases <- function() {
  epoch <- demefit::add_epoch
  growth <- demefit::exponential
  root <- demefit::demography("A")
  # Each population buds from the one before it, and each of `flows` runs once it can.
  ladder <- function(durations, sizes, flows = list()) {
    model <- epoch(root, 0.2, 2)
    for (i in seq_along(durations)) {
      running <- flows[substring(rlang::names2(flows), 7L) %in% LETTERS[seq_len(i + 1L)]]
      model <- demefit::add_split(model, LETTERS[i], LETTERS[i + 0:1]) |>
        epoch(durations[i], sizes[i], running)
    }
    model
  }
  admixture <- demefit::add_split(root, "A", c("A", "B")) |>
    epoch(0.38, list(B = 0.6), 0.5) |>
    demefit::add_admixture("C", list(A = 0.3, B = 0.7)) |>
    epoch(0.02, list(C = growth(0.3, 2)), list("A <-> B" = 0.5))
  africa <- demefit::add_split(epoch(root, 0.219, 1.685), "A", c("A", "B")) |>
    epoch(0.325, list(B = 0.288), 3.65) |>
    demefit::add_split("B", c("B", "C")) |>
    epoch(
      0.058, list(B = growth(0.137, 4.07), C = growth(0.07, 7.41)),
      list("A <-> B" = 0.44, "A <-> C" = 0.28, "B <-> C" = 1.4)
    )
  four <- ladder(
    c(0.3, 0.12, 0.08), list(B = 0.5, C = 1, D = growth(0.3, 3)),
    list("A <-> B" = 0.5, "C <-> D" = 1)
  )
  five <- function(...) ladder(c(0.2, 0.15, 0.09, 0.06), c(B = 0.5, C = 1, D = 0.7, E = 1.5), ...)
  list(
    admixture = reference_case(admixture, rep(10, 3)),
    out_of_africa = reference_case(africa, rep(20, 3)),
    four_populations = reference_case(four, rep(8, 4)),
    five_populations = reference_case(five(list("A <-> B" = 0.5, "D <-> E" = 1)), rep(6, 5)),
    five_isolated = reference_case(five(), rep(6, 5))
  )
}

# A history of up to three populations, whose events often fall at one time or at the present.
random_history <- function(steps = 8L) {
  model <- demefit::demography("p0")
  living <- "p0"
  size <- function() exp(stats::runif(1L, -1, 1))
  for (name in paste0("p", seq_len(steps))) {
    pair <- living[sample.int(length(living))]
    room <- length(model$populations) < 3L
    kinds <- c("epoch", "split", "sample", "admixture", "pulse", "end")
    kind <- sample(kinds, 1L, prob = c(2, room * c(2, 0.3), c(room, 1, 1) * (length(living) > 1L)))
    shape <- sample(list(demefit::exponential, demefit::linear, \(from, to) from), 1L)[[1L]]
    model <- switch(kind,
      epoch = demefit::add_epoch(
        model, sample(c(0, 0.05, 0.2), 1L), stats::setNames(list(shape(size(), size())), pair[1L]),
        if (length(living) > 1L) stats::setNames(sample(0:2, 1L), paste(pair[1L], "->", pair[2L]))
      ),
      split = demefit::add_split(model, pair[1L], c(sample(c(pair[1L], toupper(name)), 1L), name)),
      sample = demefit::add_sample(model, pair[1L], name),
      admixture = demefit::add_admixture(model, name, stats::setNames(c(0.3, 0.7), pair[1:2])),
      pulse = demefit::add_pulse(model, pair[1L], pair[2L], 0.4),
      end = demefit::end_population(model, pair[1L])
    )
    living <- names(model$draft$present$sizes)
  }
  model
}
