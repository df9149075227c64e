# Two-locus statistics. bench/peers/linkage.py has the same models.

peer <- function(...) peer_seconds("bench/peers/linkage.py", ...)

# The edges and middles of moments' usual bins, for 10,000 individuals.
edges <- c(0, 1e-6, 2e-6, 5e-6, 1e-5, 2e-5, 5e-5, 1e-4, 2e-4, 5e-4, 1e-3)
rho <- 4e4 * c(edges, (edges[-1] + edges[-11]) / 2)

# Each population buds from the last, and all exchange migrants.
budding <- function(count, last) {
  model <- demography("A")
  for (i in seq_len(count - 1)) {
    sizes <- setNames(c(rep(list(2), i), list(last)), LETTERS[1:(i + 1)])
    model <- add_split(model, LETTERS[i], LETTERS[i + 0:1]) |> add_epoch(0.1, sizes, migration = 1)
  }
  model
}

models <- list(
  two_epoch = \() add_epoch(demography("A"), 0.2, 5),
  growth = \() add_epoch(demography("A"), 0.2, exponential(1, 10)),
  split_migration = function() {
    add_split(demography("A"), "A", c("A", "B")) |> add_epoch(0.5, list(A = 2, B = 0.5), 1)
  },
  growing_2 = \() budding(2, exponential(0.2, 4)),
  constant_3 = \() budding(3, 0.5),
  growing_3 = \() budding(3, exponential(0.2, 4)),
  constant_4 = \() budding(4, 0.5),
  growing_4 = \() budding(4, exponential(0.2, 4)),
  constant_6 = \() budding(6, 0.5)
)

Map(names(models), models, f = function(name, make) {
  bench_case(
    paste0("expected_", name),
    setup = make,
    run = function(model) expected_ld(model, rho = rho),
    peer = function(model) peer("expected", name, rho),
    target = 50,
    error = function(result, model) {
      exact <- expected_ld(model, rho = rho, tolerance = 1e-7)$value
      largest <- ave(abs(exact), result$rho, substr(result$statistic, 1, 2), FUN = max)
      max(abs(result$value - exact) / pmax(abs(exact), largest / 1000))
    }
  )
})

# Islands with so many diploids each, over so many bases, in moments' usual bins. The error is the
# largest relative distance from moments' sums. Its version 1.5.0 has a wrong sign in pi2_i_i_i_i.
measuring_case <- function(populations, diploids, bases) {
  force(bases)
  bench_case(
    sprintf("measure_%d_of_%d", populations, diploids),
    setup = function() {
      stem <- tempfile()
      peer("simulate", populations, diploids, bases, stem)
      stem
    },
    run = function(stem) {
      files <- paste0(stem, c(".vcf", ".txt"))
      suppressWarnings(measure_ld(files[1], files[2], recombination = 1e-8, bins = edges))
    },
    peer = function(stem) peer("measure", stem, round(edges * 1e8)),
    target = 1000,
    slow = populations > 2,
    error = function(result, stem) {
      sums <- paste0(stem, ".sums")
      if (!file.exists(sums)) {
        return(NA)
      }
      max(abs(as.data.frame(result)$sum / scan(sums, quiet = TRUE) - 1))
    }
  )
}

Map(measuring_case, c(1, 1, 2, 3, 4), c(10, 50, 10, 10, 10), c(1e6, 2e6, 1e6, 5e5, 3e5))
