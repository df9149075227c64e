# Three or more connected populations: all pairs from one pass, beside msprime, and then stiff
# migration, Jacobians and selection with migration. Errors are against a tolerance of 1e-6.

largest_error <- function(result, input) {
  exact <- demefit:::solve_spectra(input$solver, as.matrix(input$points)[, 1L], 1e-6)
  copies <- input$solver$marginals
  owner <- if (is.null(copies)) 1L else rep(seq_len(ncol(copies)), apply(copies + 1, 2L, prod))
  covered <- exact >= 1e-7 * stats::ave(exact, rep_len(owner, length(exact)), FUN = sum)
  max(abs(result[, 1L] / exact - 1)[covered])
}

# `make()` gives the solver and its values. A Jacobian moves each value in turn.
solver_case <- function(name, make, jacobian = FALSE, ...) {
  bench_case(
    name,
    setup = function() {
      input <- make()
      values <- c(numeric(), input$values)
      input$points <- values
      if (jacobian) input$points <- cbind(values, values * (1 + diag(4e-6, length(values))))
      input
    },
    run = function(input) demefit:::solve_spectra(input$solver, input$points, plan = "first"),
    error = largest_error, ...
  )
}

chain_file <- function(count) shared_file("reference", "many", paste0("chain_", count, ".yaml"))
all_pairs <- function(model, count, copies) {
  pairs <- apply(utils::combn(count, 2L), 2L, \(pair) replace(integer(count), pair, copies))
  demefit:::with_marginals(demefit:::new_solver(model, rep(copies, count)), pairs)
}

# Populations leave a stem one after another, and neighbours exchange migrants.
free_chain <- function(count) {
  free <- \(name, i) stats::as.formula(paste0("~", name, i))
  model <- demography("stem")
  for (i in seq_len(count - 1L)) {
    names <- c(paste0("p", seq_len(i)), "stem")
    linked <- seq_len(if (i == count - 1L) i else i - 1L)
    from <- names[c(linked, linked + 1L)]
    to <- names[c(linked + 1L, linked)]
    model <- add_epoch(
      add_split(model, "stem", names[i + 0:1]), free("time", i),
      stats::setNames(c(lapply(seq_len(i), free, name = "size"), free("stem", i)), names),
      stats::setNames(lapply(c(linked, linked), free, name = "rate"), sprintf("%s -> %s", from, to))
    )
  }
  model
}

pairs_cases <- function(count, copies) {
  name <- sprintf("%d_populations_%d_%d", count, copies, copies)
  solver_case(
    paste0("pairs_", name),
    function() list(solver = all_pairs(read_demes(chain_file(count)), count, copies)),
    peer = \(input) peer_seconds(file.path("bench", "peers", "many.py"), chain_file(count), copies),
    peer_name = "msprime"
  )
  solver_case(paste0("jacobian_", name), jacobian = TRUE, function() {
    solver <- all_pairs(free_chain(count), count, copies)
    names <- solver$parameters$name
    typical <- c(time = 0.08, size = 0.8, stem = 0.8, rate = 0.5)[substr(names, 1L, 4L)]
    spread <- exp(stats::runif(length(names), -0.6, 0.6))
    list(solver = solver, values = stats::setNames(typical * spread, names))
  })
}
for (count in c(6L, 10L, 16L)) lapply(c(2L, 4L), pairs_cases, count = count)

stiff_case <- function(name, copies) {
  solver_case(name, function() {
    model <- read_demes(shared_file("reference", "stiff", paste0(name, ".yaml")))
    list(solver = demefit:::new_solver(model, copies))
  })
}
stiff_case("three_connected", c(A = 20, B = 20, C = 20))
stiff_case("four_in_a_row", c(B = 30, C = 30))

solver_case("ring", function() {
  model <- add_split(demography("A"), "A", c("A", "B", "C")) |>
    add_epoch(1, list(A = 1, B = 2, C = 0.5), list("A -> B" = 20, "B -> C" = 20, "C -> A" = 20))
  list(solver = demefit:::new_solver(model, c(12, 12, 12)))
})

lapply(c(4L, 20L), function(copies) {
  solver_case(paste0("jacobian_out_of_africa_", copies), jacobian = TRUE, function() {
    list(solver = demefit:::new_solver("out_of_africa", rep(copies, 3L)), values = c(
      nuA = 1.68, TA = 0.211, nuB = 0.287, TB = 0.338, nuEu0 = 0.129, nuEuF = 3.74, nuAs0 = 0.07,
      nuAsF = 7.29, TF = 0.058, mAfB = 3.65, mAfEu = 0.44, mAfAs = 0.28, mEuAs = 1.4
    ))
  })
})

selected_case <- function(name, gamma, h) {
  solver_case(name, function() {
    solver <- demefit:::new_solver("split_mig", c(10, 10), gamma = gamma, h = h)
    list(solver = solver, values = c(nu1 = 2, nu2 = 0.5, T = 0.4, m = 1))
  })
}
selected_case("recessive_10000", -10000, 0.05)
selected_case("recessive_100", -100, 0.1)
selected_case("positive_500", 500, 0.5)
