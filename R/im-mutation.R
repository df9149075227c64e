# Loci at which mutations can recur: sequences under HKY and microsatellites under stepwise
# mutation. Such a locus has `states`, a matrix of gene copies by sites (1 to 4 for A, C, G and T)
# or by linked microsatellites (numbers of repeats).

# Pruning takes time in proportion to the range, and real microsatellites stay far below this.
most_repeat_range <- 150L

has_states <- function(locus) !is.null(locus[["states"]])

is_stepwise <- function(locus) locus$model == "S"

stepwise_locus <- function(repeats, sample_sizes, ...) {
  locus <- new_locus(repeats[, 0L, drop = FALSE], sample_sizes, sites = 0L, ...)
  utils::modifyList(locus, list(model = "S", states = repeats))
}

# `read` is from sequence_locus().
hky_locus <- function(read) {
  whole <- colSums(read$bases == 0L) == 0L
  utils::modifyList(
    read$locus, list(model = "H", dropped = sum(!whole), states = read$bases[, whole, drop = FALSE])
  )
}

are_locus_states <- function(locus) {
  states <- locus[["states"]]
  if (is.null(states)) {
    return(!is_stepwise(locus))
  }
  most <- switch(locus$model, H = 4, S = 1e6, 0)
  is.matrix(states) && nrow(states) == nrow(locus$alleles) && ncol(states) > 0L &&
    is_numbers(states, length(states), 1, most) && all(states == round(states))
}

repeat_range <- function(repeats) max(apply(repeats, 2, function(x) diff(range(x))))

# About how many mutations lie on the tree of some gene copies. The mean squared difference between
# two copies' repeats estimates theta.
stepwise_mutations <- function(repeats) {
  if (nrow(repeats) < 2L) {
    return(0)
  }
  2 * sum(apply(repeats, 2, stats::var)) * (digamma(nrow(repeats)) - digamma(1))
}

# As observed, but a base that is all but absent would mutate so fast that the sampler would crawl.
base_frequencies <- function(bases) {
  frequencies <- pmax(tabulate(bases, 4L) / length(bases), 0.05)
  frequencies / sum(frequencies)
}

# The data as the sampler takes them; src/core/genealogy/characters.h has the fields.
locus_characters <- function(locus) {
  states <- locus$states
  if (is_stepwise(locus)) {
    return(list(
      model = "S", states = as.integer(sweep(states, 2, apply(states, 2, min))),
      weights = rep(1L, ncol(states)), frequencies = numeric(4), shape = numeric(ncol(states))
    ))
  }
  patterns <- do.call(paste0, asplit(unname(states), 1))
  first <- !duplicated(patterns)
  list(
    model = "H", states = as.integer(states[, first] - 1L),
    weights = tabulate(match(patterns, patterns[first])), frequencies = base_frequencies(states),
    shape = log(4)
  )
}

pruning_bytes <- function(locus) {
  if (!has_states(locus)) {
    return(0)
  }
  states <- locus$states
  values <- if (is_stepwise(locus)) {
    (4 * repeat_range(states) + 32) * ncol(states)
  } else {
    4 * (4 + count_variable_sites(locus))
  }
  96 * values * nrow(states)
}

# A first tree that joins the most alike copies first. The sampler places its mutations.
clustered_tree <- function(states, stepwise) {
  if (!stepwise) {
    variable <- states[, colSums(site_clades(states)) > 0L, drop = FALSE]
    states <- cbind(0, variable == 1L, variable == 2L, variable == 3L, variable == 4L)
  }
  merges <- stats::hclust(stats::dist(states, "manhattan"), "average")$merge
  tips <- nrow(states)
  parent <- none <- integer(2L * tips - 1L)
  parent[ifelse(merges < 0L, -merges, tips + merges)] <- tips + row(merges)
  list(parent = parent, haplotype = none, mutations = none)
}

# How a locus mutates, for simulate_like(), from its genealogy's `characters`.
sampled_mutation <- function(characters) {
  list(
    model = characters$model %||% "I", sites = sum(characters$weights),
    frequencies = characters$frequencies, shape = exp(as.double(characters$shape))
  )
}

# Events fall at the rate of the base that changes fastest, `per_mutation` times the mean rate. Row
# i of `jumps` has the chance of each base after an event at base i.
hky_events <- function(kappa, frequencies) {
  rates <- stats::toeplitz(c(0, 1, kappa, 1)) * rep(frequencies, each = 4L)
  changes <- rowSums(rates)
  list(
    per_mutation = max(changes) / sum(frequencies * changes),
    jumps = (rates + diag(max(changes) - changes)) / max(changes)
  )
}

# `carriers` is a 0/1 matrix of gene copies by events, from the youngest to the oldest.
simulate_bases <- function(carriers, mutation) {
  jumps <- hky_events(mutation$shape, mutation$frequencies)$jumps
  root <- sample.int(4L, mutation$sites, TRUE, mutation$frequencies)
  bases <- matrix(root, nrow(carriers), mutation$sites, byrow = TRUE)
  for (event in rev(seq_len(ncol(carriers)))) {
    copies <- which(carriers[, event] == 1L)
    site <- sample.int(mutation$sites, 1L)
    bases[copies, site] <- sample.int(4L, 1L, prob = jumps[bases[copies[1], site], ])
  }
  bases
}

# Only differences matter, so the shortest allele is given a length that IMa accepts.
simulate_repeats <- function(carriers, mutation) {
  events <- ncol(carriers)
  steps <- matrix(0L, events, mutation$sites)
  places <- cbind(seq_len(events), sample.int(mutation$sites, events, TRUE, mutation$shape))
  steps[places] <- sample(c(-1L, 1L), events, TRUE)
  repeats <- carriers %*% steps
  matrix(as.integer(sweep(repeats, 2, apply(repeats, 2, min) - 20)), nrow(repeats))
}
