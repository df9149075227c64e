# Loci from sites written as strings, with a 0 or 1 for each gene copy.
loci_of <- function(sample_sizes, ...) {
  sizes <- stats::setNames(sample_sizes, c("north", "south"))
  loci <- lapply(list(...), function(sites) {
    alleles <- as.integer(unlist(strsplit(as.character(sites), "")))
    demefit:::new_locus(matrix(alleles, sum(sizes), length(sites)), sizes)
  })
  demefit:::new_loci(stats::setNames(loci, paste0("locus", seq_along(loci))))
}

# Small loci with their exact log-likelihoods at the points, less that at the first, from the Markov
# chain on lineages and the mutations still to place.
exact_loci <- function() {
  case <- function(sizes, sites, exact) list(loci = loci_of(sizes, sites), exact = exact)
  list(
    points = cbind(
      c(1, 1, 1, 0.5, 0.5, 1), c(2, 0.5, 3, 0, 0, 0.4), c(0.7, 3, 1.5, 2, 0, 2.5),
      c(1.5, 1, 0.4, 0.1, 3, 0.2), c(2, 2, 2, 6, 4, 8), c(1, 2, 1, 0, 0.3, 1.2)
    ),
    cases = list(
      case(
        c(2, 2), c("1100", "1100", "1100", "1000", "0001"),
        c(-0.25946, -0.59621, -2.85316, -1.50004, 0.45583)
      ),
      case(
        c(3, 2), c("10010", "10010", "01000", "10110"),
        c(-1.80545, 0.10632, -0.06067, 1.34641, -2.43796)
      ),
      case(c(1, 3), NULL, c(0.05902, -0.95090, 1.49135, -0.78126, -1.17397)),
      case(c(1, 1), rep("10", 3), c(-0.17979, -0.18180, -1.38256, -0.42321, 0.14202)),
      case(
        c(2, 3), c("11000", "11100", rep("00001", 4)),
        c(-3.03082, 1.20385, -2.39476, 0.32893, 0.95726)
      )
    )
  )
}

# Loci from the lines of each, as in an IMa file but without the copies' names.
ima_loci <- function(sample_sizes, code, rows) {
  header <- paste("x", paste(sample_sizes, collapse = " "), nchar(rows[1]), code, 1)
  lines <- c("T", "2", "north south", "1", header, paste0("c", seq_along(rows), " ", rows))
  demefit::read_loci(withr::local_tempfile(lines = lines))
}

# As exact_loci(), at its points, for loci with repeated mutations. The values are means over trees
# from the prior, by bench/im_recurrent.R, and `error` is their largest standard error.
recurrent_loci <- function() {
  case <- function(code, rows, exact) list(loci = ima_loci(c(3, 2), code, rows), exact = exact)
  list(error = 0.018, cases = list(
    hky = case(
      "H", c("AACAAGT", "AATAAGT", "GACAAGT", "GATAAGT", "GATAACT"),
      c(0.052, -0.188, -1.204, -0.266, 0.178)
    ),
    stepwise = case("S", c("10", "13", "11", "13", "14"), c(0.400, 0.429, -1.891, 0.712, -0.263)),
    linked = case(
      "S2", c("10 11", "12 11", "10 10", "12 10", "13 10"), c(0.795, 0.410, -2.691, 0.397, 0.135)
    )
  ))
}

# The sampler's log-likelihoods at `points`, less that at the first, and their errors.
sampled_ratios <- function(loci, points, steps, rates = rep(1, length(loci))) {
  problem <- demefit:::new_im_problem(loci, "full", rep(10, 6), rates)
  anchors <- demefit:::weighted_anchors(list(points), 1)
  z <- matrix(0, ncol(points), length(loci))
  comparison <- demefit:::new_comparison(problem, problem$genealogies, anchors, z, 4, 500)
  comparison <- demefit:::extend_comparison(problem, comparison, steps)
  ratios <- function(values) values[-1] - values[1]
  list(values = ratios(comparison$values), errors = demefit:::comparison_error(comparison, ratios))
}

# The chances of 0 to k differences between one copy from each population under the reduced model,
# or two from one if they start `together`. While the copies are apart or together, the chain on
# (place, differences so far) is linear.
pair_chances <- function(k, theta, m, t, together = FALSE) {
  counts <- seq_len(k + 1)
  mutation <- 2 * (outer(counts, counts, function(i, j) j == i + 1) - diag(k + 1))
  moves <- rbind(c(-2 * m, 2 * m, 0), c(2 * m, -2 * m - 2 / theta, 2 / theta), 0)
  generator <- kronecker(moves, diag(k + 1)) + kronecker(diag(c(1, 1, 0)), mutation)
  step <- generator * t / 2^20
  transition <- diag(nrow(step)) + step + step %*% step / 2
  for (i in 1:20) transition <- transition %*% transition
  end <- matrix(transition[1 + together * (k + 1), ], k + 1)
  ancestral <- stats::dgeom(outer(counts, counts, "-"), 1 / (1 + theta))
  end[, 3] + drop(ancestral %*% rowSums(end[, 1:2, drop = FALSE]))
}

pair_likelihood <- function(k, theta, m, t) pair_chances(k, theta, m, t)[k + 1]

pair_loci <- function(differences, sample_sizes = c(1, 1)) {
  do.call(loci_of, c(list(sample_sizes), lapply(differences, rep, x = "10")))
}

# Pairs of copies in the numbers that theta = 1.5, m = 0.1 and t = 3 lead one to expect, by their
# differences from 0 to 14: `apart`, from each population, and `together`, from one.
many_pairs <- function(count) {
  expected <- function(together) round(count / 2 * pair_chances(14, 1.5, 0.1, 3, together))
  counts <- list(apart = expected(FALSE), together = expected(TRUE))
  loci <- c(pair_loci(rep(0:14, counts$apart)), pair_loci(rep(0:14, counts$together), c(2, 0)))
  c(counts, list(loci = loci))
}

many_pairs_likelihood <- function(pairs, x) {
  chances <- function(together) log(pair_chances(14, x[1], x[2], x[3], together))
  sum(pairs$apart * chances(FALSE), pairs$together * chances(TRUE))
}

quick_control <- function() demefit::im_control(error = 0.5, effective_size = 100)

# Fits that several test files look at.
example_im_fit <- local({
  fits <- list()
  function(model = "reduced") {
    if (is.null(fits[[model]])) {
      fits[[model]] <<- withr::with_seed(1, {
        loci <- demefit::simulate_loci(3, c(north = 3, south = 3), c(theta = 2, m = 0.3, t = 2))
        demefit::fit_im(loci, model, c(theta = 10, m = 2, t = 5), 1:3 * 1e-6, quick_control(), 2)
      })
    }
    fits[[model]]
  }
})

# Pairs of copies, whose exact answers come from quadrature and optim() on pair_likelihood().
pair_differences <- c(0, 0, 3, 4, 4, 5, 6)
pair_upper <- c(theta = 2, m = 2, t = 4)

pair_fit <- local({
  fit <- NULL
  function() {
    control <- demefit::im_control(error = 0.12, effective_size = 1000)
    loci <- pair_loci(pair_differences)
    if (is.null(fit)) {
      fit <<- withr::with_seed(1, demefit::fit_im(loci, "reduced", pair_upper, "equal", control))
    }
    fit
  }
})

pair_log_likelihood <- function(theta, m, t) {
  counts <- table(pair_differences)
  sum(counts * log(vapply(as.numeric(names(counts)), pair_likelihood, 1, theta, m, t)))
}

# Puts `value` in place of one of the package's functions until the calling test ends.
local_replaced <- function(name, value, env = parent.frame()) {
  original <- utils::getFromNamespace(name, "demefit")
  withr::defer(utils::assignInNamespace(name, original, "demefit"), env)
  utils::assignInNamespace(name, value, "demefit")
}
