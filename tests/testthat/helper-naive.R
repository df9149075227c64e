# A slow twin of the neutral engine that shares no method with it: the moments of plain powers of
# the frequencies, which are closed at the total sample size, by the classical Runge-Kutta scheme.

naive_state <- function(populations, degree, moment) {
  powers <- as.matrix(expand.grid(rep(list(0:degree), populations)))
  powers <- unname(powers[rowSums(powers) <= degree, , drop = FALSE])
  list(powers = powers, degree = degree, moments = apply(powers, 1L, moment))
}

naive_place <- function(state, powers) {
  base <- (state$degree + 2)^(seq_len(ncol(state$powers)) - 1)
  match(powers %*% base, state$powers %*% base)
}

# At equilibrium the density is 1 / x.
naive_start <- function(degree) naive_state(1L, degree, \(k) if (k == 0) 0 else 1 / k)

# Adds a last population, which has `share` from population `a` and the rest from `b`.
naive_branch <- function(state, a, b = a, share = 1) {
  old <- ncol(state$powers)
  naive_state(old + 1L, state$degree, function(k) {
    from_a <- 0:k[old + 1L]
    powers <- matrix(k[seq_len(old)], length(from_a), old, byrow = TRUE)
    powers[, a] <- powers[, a] + from_a
    powers[, b] <- powers[, b] + rev(from_a)
    sum(stats::dbinom(from_a, k[old + 1L], share) * state$moments[naive_place(state, powers)])
  })
}

# `sizes(t)` gives every size at fraction t of the epoch; Inf freezes a population.
# `migration[i, j]` is the rate into i from j.
naive_epoch <- function(state, duration, sizes, migration = 0, steps = 200L) {
  powers <- state$powers
  count <- ncol(powers)
  migration <- matrix(migration, count, count)
  moved <- function(from, to) {
    powers[, from] <- pmax(powers[, from] - 1L, 0L)
    powers[, to] <- powers[, to] + (state$powers[, from] > 0L)
    naive_place(state, powers)
  }
  merged <- sapply(seq_len(count), moved, integer())
  flows <- which(migration > 0, arr.ind = TRUE)
  crossed <- Map(moved, flows[, 1L], flows[, 2L])
  mutation <- (rowSums(powers) == 1L) * drop(powers %*% is.finite(sizes(0))) / 2
  slope <- function(t, m) {
    out <- mutation + drop((choose(powers, 2) * (m[merged] - m)) %*% (1 / sizes(t)))
    for (f in seq_along(crossed)) {
      out <- out + migration[flows][f] * powers[, flows[f, 1L]] * (m[crossed[[f]]] - m)
    }
    out * duration / steps
  }
  for (step in seq_len(steps)) {
    m <- state$moments
    k1 <- slope((step - 1) / steps, m)
    k2 <- slope((step - 0.5) / steps, m + k1 / 2)
    k3 <- slope((step - 0.5) / steps, m + k2 / 2)
    state$moments <- m + (k1 + 2 * k2 + 2 * k3 + slope(step / steps, m + k3)) / 6
  }
  state
}

# `copies` has an entry for every population; 0 leaves it unsampled.
naive_sfs <- function(state, copies) {
  cells <- as.matrix(expand.grid(lapply(copies, \(n) 0:n)))
  weight <- 1
  for (i in seq_along(copies)) {
    term <- \(j, k) choose(copies[i], k) * choose(k, j) * (-1)^(k - j)
    weight <- weight * outer(cells[, i], state$powers[, i], term)
  }
  drop(weight %*% state$moments)
}
