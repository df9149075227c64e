# The largest error of `computed`, a result of expected_ld(), as its help page measures errors.
ld_error <- function(computed, exact) {
  kind <- paste(computed$rho, sub("_.*", "", computed$statistic))
  largest <- stats::ave(abs(exact), kind, FUN = max)
  max(abs(computed$value - exact) / pmax(abs(exact), 1e-3 * largest))
}

# The statistics with these `names`, from the chance differ(left, right) that copies differ at both
# loci. Each argument numbers the two chromosomes that carry a locus, and `homes` gives each
# chromosome's population. For diploids in place of chromosomes, `gain` is 2.
hill_robertson <- function(names, differ, gain = 1) {
  four <- \(...) differ(1:2, 3:4, homes = c(...))
  dz <- \(i, j, k) differ(1:2, c(1, 3), homes = c(i, j, k)) - four(i, j, i, k)
  vapply(strsplit(names, "_"), function(parts) {
    p <- as.integer(parts[-1]) + 1L
    switch(parts[1],
      H = differ(1:2, NULL, homes = p),
      pi2 = (four(p) + four(p[c(3, 4, 1, 2)])) / 8,
      Dz = gain * (dz(p[1], p[2], p[3]) + dz(p[1], p[3], p[2])) / 2,
      DD = gain^2 / 4 * (
        differ(1:2, 1:2, homes = p) - four(p, p) - dz(p[1], p[2], p[2]) - dz(p[2], p[1], p[1])
      )
    )
  }, 0)
}

# Each `rate` at which a state of naive_island_ld() goes `to` another, or to none.
chromosome_moves <- function(state, sizes, migration, rho) {
  loci <- state %% 10
  home <- state %/% 10
  found <- list()
  add <- \(rate, to) found[[length(found) + 1L]] <<- list(rate = rate, to = to)
  for (a in seq_along(state)) {
    for (p in seq_along(sizes)) add(migration[home[a], p], replace(state, a, 10 * p + loci[a]))
    if (loci[a] == 3) add(rho / 2, c(state[-a], state[a] - 1:2))
    for (b in which(home == home[a] & seq_along(state) < a)) {
      joined <- if (loci[a] + loci[b] == 3) c(state[-c(a, b)], 10 * home[a] + 3)
      add(1 / sizes[home[a]], joined)
    }
  }
  found
}

# The equilibrium of populations with these `sizes`, where `migration[i, j]` is into i from j, by
# following the chromosomes back in time. A state is a vector with 10 * population + loci for each
# chromosome, where the loci are 1 (left), 2 (right) or 3 (both).
naive_island_ld <- function(sizes, migration, rho, names) {
  key <- \(state) paste(sort(state), collapse = " ")
  state_of <- function(left, right, homes) {
    10 * homes + (seq_along(homes) %in% left) + 2 * (seq_along(homes) %in% right)
  }
  shapes <- list(c(1, 1), c(2, 2), c(3, 3), 1:3, c(1, 1, 2, 2))
  states <- unlist(lapply(shapes, function(loci) {
    asplit(t(10 * t(expand.grid(rep(list(seq_along(sizes)), length(loci)))) + loci), 1)
  }), recursive = FALSE)
  states <- states[!duplicated(vapply(states, key, ""))]
  keys <- vapply(states, key, "")
  rates <- matrix(0, length(keys), length(keys), dimnames = list(keys, keys))
  for (i in seq_along(states)) {
    state <- states[[i]]
    for (move in chromosome_moves(state, sizes, migration, rho)) {
      rates[i, i] <- rates[i, i] - move$rate
      if (length(move$to)) rates[i, key(move$to)] <- rates[i, key(move$to)] + move$rate
    }
    # A mutation at one locus leaves the chance that the copies of the other differ.
    for (locus in if (sum(state %% 10) == 6) 1:2) {
      other <- key(10 * (state %/% 10)[state %% 10 %in% c(locus, 3)] + locus)
      rates[i, other] <- rates[i, other] + 1
    }
  }
  chances <- solve(rates, -vapply(states, \(state) sum(state %% 10) < 6, 0))
  hill_robertson(names, \(...) chances[[key(state_of(...))]])
}

# The two-locus statistics of one pair of sites, by means over every choice of distinct individuals.
# `left` and `right` are genotypes, and `groups` has each individual's population from 1.
naive_pair_ld <- function(left, right, groups, names) {
  called <- which(!is.na(left + right))
  hill_robertson(names, gain = 2, function(at_left, at_right, homes) {
    who <- as.matrix(expand.grid(lapply(homes, \(home) called[groups[called] == home])))
    for (pair in utils::combn(ncol(who), 2L, simplify = FALSE)) {
      who <- who[who[, pair[1]] != who[, pair[2]], , drop = FALSE]
    }
    differ <- \(g, at) (1 - (1 - g[who[, at[1]]]) * (1 - g[who[, at[2]]])) / 2
    mean(differ(left, at_left) * differ(right, at_right))
  })
}

# Genotypes with a row for each SNP, in which each copy keeps its last allele with chance `keep`.
linked_genotypes <- function(snps, samples, missing = 0, keep = 0.7) {
  fresh <- stats::runif(snps * 2 * samples) > keep | seq_len(snps) == 1
  alleles <- stats::rbinom(length(fresh), 1L, stats::runif(snps, 0.05, 0.6))
  copies <- matrix(alleles[cummax(fresh * seq_along(fresh))], snps)
  genotypes <- copies[, seq_len(samples), drop = FALSE] + copies[, -seq_len(samples), drop = FALSE]
  genotypes[stats::runif(length(genotypes)) < missing] <- NA
  colnames(genotypes) <- paste0("s", seq_len(samples))
  genotypes
}

# measure_ld() of such genotypes, as they are, at 1e-8 Morgans a base.
matrix_ld <- function(genotypes, position = 100 * seq_len(nrow(genotypes)), contig = "chr1",
                      groups = "A", ..., recombination = 1e-8) {
  demefit::measure_ld(
    genotypes, data.frame(colnames(genotypes), groups), ...,
    recombination = recombination, sites = data.frame(contig, position), correct = FALSE
  )
}

example_ld <- function(...) {
  file <- \(name) system.file("extdata", name, package = "demefit", mustWork = TRUE)
  demefit::measure_ld(
    file("simulated_calls.vcf.gz"), file("simulated_popmap.txt"),
    recombination = 1e-8, ...
  )
}

# What the example's calls were simulated from, with 1.25e-8 mutations a site.
ld_truth <- c(nu1 = 2, nu2 = 0.5, T = 0.3, m = 1, N_ref = 1e4)

# `ld` with the ratios that `model` expects at these `values`, and its blocks' errors times `noise`.
exact_ld <- function(ld, model, values, noise = 1) {
  solver <- demefit:::new_ld_solver(model, ld$populations)
  nodes <- demefit:::solve_ld(solver, values, 4 * values[["N_ref"]] * ld$nodes$distance)
  means <- drop(demefit:::bin_means(nodes, ld$nodes, length(ld$pairs), length(ld$populations)))
  divisor <- demefit:::divisor_rows(demefit:::ld_rows(ld), 1)
  divisors <- ld$blocks[divisor, ]
  errors <- ld$blocks - rowSums(ld$blocks) / rowSums(divisors) * divisors
  ld$blocks[] <- means / means[divisor] * divisors + noise * errors
  ld
}

example_counts_for_ld <- function() {
  file <- \(name) system.file("extdata", name, package = "demefit", mustWork = TRUE)
  demefit::count_alleles(file("simulated_calls.vcf.gz"), file("simulated_popmap.txt"))
}
