# Flawed allele counts made directly, and a slow twin of the map that fits put models through.

flaws <- function(populations, least_count = 1L, least_reads = 0L, depths = NULL, error = 0,
                  inbreeding = 0, ploidy = 2) {
  each <- \(x) stats::setNames(rep_len(x, length(populations)), populations)
  list(
    least_count = least_count, least_reads = least_reads,
    depths = if (!is.null(depths)) each(list(depths)), error = error, assumed_error = 0.002,
    inbreeding = each(inbreeding), inbreeding_se = each(0.01), ploidy = each(ploidy)
  )
}

likeliest_genotype <- function(derived, depth, ploidy = 2) {
  share <- 0.002 + 0.996 * 0:ploidy / ploidy
  max.col(outer(derived, log(share)) + outer(depth - derived, log1p(-share)), "first") - 1L
}

# Counts of diploids at unlinked sites drawn from the spectrum `expected`, with the flaws `calls`.
flawed_counts <- function(expected, calls, missing = 0) {
  means <- expected$counts * !expected$mask
  cells <- sample(rep(seq_along(means), stats::rpois(length(means), means)))
  ideal <- arrayInd(cells, dim(means)) - 1L
  sites <- nrow(ideal)
  copies <- dim(means) - 1L
  derived <- called <- found <- others <- array(0L, dim(ideal))
  for (p in seq_along(copies)) {
    left <- ideal[, p]
    for (rest in seq(copies[p], 2L, -2L)) {
      first <- stats::runif(sites) < left / rest
      second <- stats::runif(sites) < (left - first) / (rest - 1)
      left <- left - first - second
      genotype <- first + ifelse(stats::runif(sites) < calls$inbreeding[p], first, second)
      seen <- stats::runif(sites) >= missing
      if (!is.null(calls$depths)) {
        depth <- sample.int(length(calls$depths[[p]]), sites, TRUE, calls$depths[[p]])
        reads <- stats::rbinom(sites, depth, calls$error + (0.5 - calls$error) * genotype)
        genotype <- likeliest_genotype(reads, depth)
        found[, p] <- found[, p] + seen * reads
        others[, p] <- others[, p] + seen * (depth - reads)
      }
      derived[, p] <- derived[, p] + seen * genotype
      called[, p] <- called[, p] + 2L * seen
    }
  }
  kept <- pmin(rowSums(derived), rowSums(called - derived)) >= calls$least_count
  counts <- list(
    populations = expected$populations, derived = derived[kept, , drop = FALSE],
    called = called[kept, , drop = FALSE], copies = copies, samples = copies %/% 2L,
    contigs = "1", contig = rep(1L, sum(kept)), ancestral = "AA", all_snps = sum(kept),
    records = c(snp = sum(kept), invariant = 0), calls = calls, format_version = format_version
  )
  if (calls$least_reads > 0) {
    counts$derived_reads <- found[kept, , drop = FALSE]
    counts$ancestral_reads <- others[kept, , drop = FALSE]
  }
  structure(counts, class = "demefit_counts")
}

# What a fit to `data` expects when the ideal spectrum of any sample sizes is `ideal(sizes)`.
observed_means <- function(data, ideal, inbreeding = NULL) {
  model <- calls_model(data, inbreeding, NULL)
  values <- cbind(as.vector(ideal(model$sizes)))
  for (step in model$steps) values <- observe(step, values, NULL)
  array(values, dim(data))
}

# The ideal spectrum of one site whose allele has the frequencies `x`.
binomial_cells <- function(x) {
  \(sizes) Reduce(outer, Map(\(size, x) stats::dbinom(0:size, size, x), sizes, x))
}

# Every call and count of reads that `count` individuals can have at frequency `x`, with its chance.
naive_population <- function(count, x, f, ploidy, depths, error) {
  spread <- 1 / max(f, 1e-9) - 1
  g <- 0:ploidy
  rising <- \(from, steps) vapply(steps, \(n) prod(from + seq_len(n) - 1), 0)
  genotypes <- choose(ploidy, g) * rising(x * spread, g) * rising((1 - x) * spread, ploidy - g) /
    rising(spread, ploidy)
  one <- data.frame(call = g, derived = 0, ancestral = 0, chance = genotypes)
  if (!is.null(depths)) {
    depth <- rep(seq_along(depths), seq_along(depths) + 1L)
    derived <- sequence(seq_along(depths) + 1L) - 1
    reads <- outer(seq_along(depth), error + (1 - 2 * error) * g / ploidy, function(i, share) {
      stats::dbinom(derived[i], depth[i], share)
    })
    one <- data.frame(
      call = likeliest_genotype(derived, depth, ploidy), derived, ancestral = depth - derived,
      chance = depths[depth] * as.vector(reads %*% genotypes)
    )
  }
  one <- as.matrix(one)
  all <- cbind(0, 0, 0, 1)
  for (i in seq_len(count)) {
    a <- all[rep(seq_len(nrow(all)), nrow(one)), , drop = FALSE]
    b <- one[rep(seq_len(nrow(one)), each = nrow(all)), ]
    key <- (a[, 1:3] + b[, 1:3]) %*% 100^(0:2)
    all <- cbind((a + b)[!duplicated(key), 1:3], rowsum(a[, 4] * b[, 4], key, reorder = FALSE))
  }
  cbind(all, count * ploidy)
}

# The projected spectrum of one site with frequencies `x`, by listing all that can be seen of it.
naive_observed <- function(calls, sizes, x) {
  seen <- lapply(seq_along(sizes), function(p) {
    do.call(rbind, lapply(which(calls$called[[p]] > 0), function(at) {
      ploidy <- calls$ploidy[[p]]
      rows <- naive_population(
        (at - 1) / ploidy, x[p], calls$inbreeding[[p]], ploidy, calls$depths[[p]], calls$error
      )
      rows[, 4] <- rows[, 4] * calls$called[[p]][at]
      rows
    }))
  })
  total <- \(column) Reduce(\(a, b) outer(a, b, `+`), lapply(seen, \(rows) rows[, column]))
  cells <- pmin(total(1), total(5) - total(1)) >= calls$least_count &
    pmin(total(2), total(3)) >= calls$least_reads
  for (p in seq_along(sizes)) {
    rows <- seen[[p]]
    drawn <- outer(seq_len(nrow(rows)), 0:sizes[p], function(i, j) {
      rows[i, 4] * stats::dhyper(j, rows[i, 1], rows[i, 5] - rows[i, 1], sizes[p])
    })
    cells <- crossprod(matrix(cells, nrow(rows)), drawn)
  }
  array(replace(cells, c(1, length(cells)), 0), sizes + 1)
}

# A spectrum of `sizes` with the record `calls`, whose sites had any of `called` copies.
recorded_sfs <- function(sizes, calls, called) {
  calls$called <- lapply(called, \(copies) tabulate(copies + 1L) / length(copies))
  with_calls(as_sfs(array(1, sizes + 1), names(calls$ploidy)), calls)
}
