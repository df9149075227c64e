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

# Islands with so many diploids each, over so many bases, in moments' usual bins or in ones that
# are `far` times as long. The error is the largest relative distance from moments' sums. Its
# version 1.5.0 has a wrong sign in pi2_i_i_i_i.
measuring_case <- function(populations, diploids, bases, far = 1) {
  force(bases)
  edges <- far * edges
  bench_case(
    sprintf("measure_%d_of_%d%s", populations, diploids, if (far > 1) "_far" else ""),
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
measuring_case(1, 50, 1.5e6, far = 10)

source("bench/linkage_common.R", local = TRUE)
# nolint start: object_usage_linter. lintr does not follow source().

# One search from the same start, and Godambe errors. The error is the largest distance from the
# truth, in those errors.
fitting_case <- function(model, groups, start, truth) {
  force(list(groups, start, truth))
  bench_case(
    paste0("fit_", model),
    setup = function() {
      calls <- simulated_calls(model, 1, tempdir())
      popmap <- data.frame(colnames(calls$genotypes), groups)
      measure_ld(calls$genotypes, popmap, recombination = 1e-8, sites = calls$sites)
    },
    run = function(ld) {
      fit <- fit_demography(ld, model, start = start, starts = 1)
      cbind(coef(fit), sqrt(diag(vcov(fit))))
    },
    peer = function(ld) {
      file <- tempfile()
      write(ld$blocks, file, ncolumns = nrow(ld$blocks))
      peer("fit", model, file, length(start), start, ld$bins)
    },
    target = 300,
    slow = TRUE,
    error = function(result, ld) max(abs(result[, 1] - truth) / result[, 2])
  )
}

fitting_case("two_epoch", "A", c(nu = 1, T = 0.1, N_ref = 5000), c(0.3, 0.05, 1e4))
fitting_case(
  "split_mig", rep(c("A", "B"), each = 10), c(nu1 = 1, nu2 = 1, T = 0.1, m = 0.5, N_ref = 5000),
  c(2, 0.5, 0.3, 1, 1e4)
)

# Time and memory as the genome grows: the same SNPs of 20 diploids, on more and more contigs.
genome_case <- function(copies) {
  bench_case(
    paste0("measure_genome_", copies),
    setup = function() {
      calls <- simulated_calls("two_epoch", 1, tempdir())
      calls$sites <- data.frame(1, 200000L * calls$sites$contig + calls$sites$position)
      file <- tempfile()
      write_vcf(calls, file)
      lines <- readLines(file)
      for (copy in seq_len(copies - 1)) {
        cat(paste0(copy, lines[-(1:2)]), file = file, sep = "\n", append = TRUE)
      }
      file
    },
    run = function(file) measure_ld(file, recombination = 1e-8, bins = edges, max_pairs = Inf),
    slow = copies > 16
  )
}

lapply(c(4, 16, 64), genome_case)
# nolint end
