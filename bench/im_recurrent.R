# Checks loci under HKY and stepwise mutation. It takes about 3 CPU minutes.
#
#   Rscript bench/im_recurrent.R FOLDER
#
# First, the likelihood of tiny loci is averaged over trees from the prior, with none of the
# sampler's code; tests/testthat/helper-im.R holds these values. Then, over data sets drawn from the
# prior, the truth's rank among the posterior draws must be uniform.
library(demefit)
source("bench/im_common.R")
source("tests/testthat/helper-im.R")

# Each of `count` trees is a row. At its coalescence k, lineage `from[, k]` joins `into[, k]`.
prior_trees <- function(count, sizes, point) {
  tips <- sum(sizes)
  place <- matrix(rep(1:2, sizes), count, tips, byrow = TRUE)
  into <- from <- time <- matrix(0, count, tips - 1)
  now <- joined <- numeric(count)
  pairs <- utils::combn(tips, 2)
  while (length(rows <- which(joined < tips - 1)) > 0) {
    here <- place[rows, , drop = FALSE]
    first <- here[, pairs[1, ], drop = FALSE]
    meeting <- c(0, 2 / point[1:3])[first + 1] * (first == here[, pairs[2, ], drop = FALSE])
    rates <- cbind(meeting, matrix(c(0, point[4:5], 0)[here + 1], length(rows)))
    sums <- rates %*% upper.tri(diag(ncol(rates)), TRUE)
    later <- now[rows] + stats::rexp(length(rows)) / sums[, ncol(sums)]
    split <- now[rows] < point[6] & later > point[6]
    now[rows] <- ifelse(split, point[6], later)
    place[rows[split], ] <- 3 * (here[split, ] > 0)
    event <- 1 + rowSums(sums < stats::runif(length(rows)) * sums[, ncol(sums)])
    moves <- cbind(rows, event - ncol(pairs))[!split & event > ncol(pairs), , drop = FALSE]
    place[moves] <- 3 - place[moves]
    meets <- !split & event <= ncol(pairs)
    rows <- rows[meets]
    at <- cbind(rows, joined[rows] <- joined[rows] + 1)
    into[at] <- pairs[1, event[meets]]
    from[at] <- pairs[2, event[meets]]
    time[at] <- now[rows]
    place[cbind(rows, from[at])] <- 0
  }
  list(into = into, from = from, time = time)
}

# The chance of one site's `states` on each tree, by the eigenvectors of the generator.
site_chances <- function(trees, states, generator, stationary) {
  count <- nrow(trees$time)
  root <- sqrt(stationary)
  spectrum <- eigen(generator * outer(root, 1 / root), symmetric = TRUE)
  right <- spectrum$vectors * root
  left <- t(spectrum$vectors / root)
  partial <- diag(length(root))[rep(states, each = count), ]
  since <- numeric(nrow(partial))
  for (k in seq_len(ncol(trees$time))) {
    rows <- lapply(trees[c("into", "from")], function(x) seq_len(count) + count * (x[, k] - 1))
    tops <- lapply(rows, function(i) {
      (partial[i, ] %*% right * exp(outer(trees$time[, k] - since[i], spectrum$values))) %*% left
    })
    partial[rows$into, ] <- tops$into * tops$from
    since[rows$into] <- trees$time[, k]
  }
  drop(partial[seq_len(count), ] %*% stationary)
}

as_generator <- function(rates) rates - diag(rowSums(rates))

# `level` is a quantile of the prior of kappa, or of the first microsatellite's share of the rate.
locus_chances <- function(trees, locus, level) {
  states <- locus$states
  if (locus$model == "H") {
    stationary <- tabulate(states, 4) / length(states)
    rates <- stats::toeplitz(c(0, 1, 100 * level, 1)) * rep(stationary, each = 4)
    rates <- rates / sum(stationary * rates)
    shares <- rep(1 / ncol(states), ncol(states))
  } else {
    states <- states - round(mean(states)) + 12
    stationary <- rep(1 / 23, 23)
    rates <- stats::toeplitz(c(0, 0.5, numeric(21)))
    shares <- if (ncol(states) == 1) 1 else stats::plogis(stats::qnorm(level) * c(1, -1) * sqrt(2))
  }
  key <- paste(apply(states, 2, toString), shares)
  Reduce(`*`, lapply(which(!duplicated(key)), function(j) {
    site_chances(trees, states[, j], as_generator(rates) * shares[j], stationary)^sum(key == key[j])
  }))
}

averaged_row <- function(point) {
  set.seed(point)
  cases <- recurrent_loci()$cases # nolint: object_usage_linter.
  values <- exact_loci()$points[, point] # nolint: object_usage_linter.
  # The levels are squares, to be dense where kappa is small.
  roots <- (1:40 - 0.5) / 40
  strata <- vapply(roots, function(root) {
    trees <- prior_trees(5000, c(3, 2), values)
    vapply(cases, function(case) {
      chances <- 2 * root * locus_chances(trees, case$loci[[1]], root^2)
      c(mean(chances), stats::var(chances) / length(chances))
    }, numeric(2))
  }, matrix(0, 2, length(cases)))
  sums <- rowSums(strata, dims = 2)
  error <- sqrt(sums[2, ]) / sums[1, ]
  data.frame(case = names(cases), point, value = log(sums[1, ]), error)
}

averaged <- resume_rows("averaged", data.frame(point = 1:6), averaged_row)
for (case in split(averaged, averaged$case)) {
  errors <- sqrt(case$error[-1]^2 + case$error[1]^2)
  cat(case$case[1], round(case$value[-1] - case$value[1], 3), "+-", signif(max(errors), 2), "\n")
}

upper <- c(8, 8, 8, 2, 2, 4)

# One locus under each model, with varying rates. The short HKY locus has many repeated mutations.
rank_row <- function(set) {
  set.seed(set)
  truth <- stats::setNames(upper * stats::runif(6), demefit:::im_parameters)
  rates <- exp(drop(scale(stats::rnorm(3), scale = FALSE)))
  loci <- simulate_loci(3, c(6, 6), truth, rates, c(1, 0.25, 1), c("I", "H", "S"),
    sites = 60, kappa = stats::runif(1, 0, 100), base_frequencies = c(0.35, 0.25, 0.15, 0.25)
  )
  problem <- demefit:::new_im_problem(loci, "full", upper, "vary")
  chains <- demefit:::warm_up(demefit:::new_chains(problem, 1L), 700)
  draws <- demefit:::run_chains(chains, 500, 12)$points[, , 1]
  data.frame(term = names(truth), rank = rowMeans(draws < truth))
}

print_ranks(rank ~ term, resume_rows("ranks", data.frame(set = 1:200), rank_row))
