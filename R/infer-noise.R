# How the data vary by chance, as genome blocks and bootstraps show it.
#
# Each term has its replicates. They are summed over these sources within each block before any
# covariance is taken, which allows for sources that share a genome. Inherited errors are one more
# source if they have replicates too, and are otherwise normal and `apart` from the rest.

# NULL, or the `rows` of a `stack` whose columns are genome `blocks` that sum to the data, or else
# bootstraps of all of them.
new_replicates <- function(stack, rows = seq_len(nrow(stack)), blocks = TRUE) {
  if (!is.null(stack) && ncol(stack) > 1L) list(stack = stack, rows = rows, blocks = blocks)
}

is_linked <- function(objective) {
  all(lengths(lapply(data_terms(objective), `[[`, "replicates")) > 0L)
}

# Tasks need no replicates, which can be large.
without_replicates <- function(objective) {
  objective$terms <- lapply(objective$terms, replace, "replicates", list(NULL))
  objective
}

# NULL for unlinked data.
objective_noise <- function(objective) {
  if (is_linked(objective)) {
    sources <- lapply(data_terms(objective), `[[`, "replicates")
    sources[[length(sources) + 1L]] <- objective$inherited$replicates
    new_noise(sources)
  }
}

# The `sources`, with what independent_blocks() says of them.
new_noise <- function(sources) {
  c(independent_blocks(lapply(sources, `[[`, "stack")), list(sources = sources))
}

noise_label <- function(noise) {
  first <- noise$sources[[1L]]
  kind <- if (first$blocks) "genome blocks" else "bootstraps"
  paste0(format_count(noise$count), if (noise$count < ncol(first$stack)) " groups of", " ", kind)
}

noise_scale <- function(noise, count = noise$count) sqrt(noise$inflation * count / (count - 1))

# A matrix with the sources' rows, whose product with its transpose estimates their covariance.
# Groups are joined down to `most`. With `slopes`, a matrix for each source, it has the rows of
# the sum of their scores instead.
noise_root <- function(noise, most = Inf, slopes = NULL) {
  count <- min(noise$count, most)
  parts <- lapply(seq_along(noise$sources), function(i) {
    source <- noise$sources[[i]]
    if (!is.null(slopes)) source <- score_replicates(source, slopes[[i]])
    groups <- spread_evenly(noise$count, count)[noise$groups[[i]]]
    deviations <- cpp_group_deviations(level_blocks(source$stack), source$rows, groups, count)
    deviations * (noise_scale(noise, count) / if (source$blocks) 1 else sqrt(length(groups)))
  })
  if (is.null(slopes)) do.call(rbind, parts) else Reduce(`+`, parts)
}

# The replicates of slopes' observations.
score_replicates <- function(replicates, slopes) {
  scores <- cpp_column_scores(slopes, replicates$stack, replicates$rows)
  kept <- attributes(replicates$stack)
  attributes(scores) <- c(list(dim = dim(scores)), kept[!names(kept) %in% c("dim", "dimnames")])
  new_replicates(scores, blocks = replicates$blocks)
}

# A root of the covariance of inherited errors if they are apart from `noise`, and otherwise NULL.
inherited_apart <- function(objective, noise) {
  if (length(noise$sources) <= length(data_terms(objective))) objective$inherited$root
}

# The covariance of the score and any inherited errors, less what unlinked data add.
score_variance <- function(objective, errors, noise) {
  effects <- objective$inherited$effects %||% matrix(0, length(errors$means), 0L)
  # An error that raises the means acts on the score as fewer observations would.
  carried <- cbind(-crossprod(errors$means * effects, errors$slopes), diag(nrow = ncol(effects)))
  slopes <- cbind(errors$slopes, 0 * effects)
  variance <- if (is.null(noise) || !ncol(slopes)) {
    # For unlinked data all of the information is added, but a penalty's part of it does not vary.
    -crossprod((sqrt(errors$variance) * slopes)[-data_rows(objective), , drop = FALSE])
  } else {
    rows <- term_rows(objective)[seq_along(data_terms(objective))]
    parts <- lapply(rows, \(own) slopes[own, , drop = FALSE])
    tcrossprod(noise_root(noise, slopes = c(parts, list(carried))))
  }
  apart <- inherited_apart(objective, noise)
  if (is.null(apart)) variance else variance + crossprod(crossprod(apart, carried))
}

# Roots of the covariance of the data less their means: from the noise (`linked`), and from
# inherited errors `apart` from it. Either may be absent.
residual_roots <- function(objective, errors, most) {
  rows <- data_rows(objective)
  shift <- \(root) (errors$means * objective$inherited$effects)[rows, , drop = FALSE] %*% root
  root <- if (!is.null(errors$noise)) noise_root(errors$noise, most)
  if (NROW(root) > length(rows)) {
    root <- root[rows, , drop = FALSE] - shift(root[-rows, , drop = FALSE])
  }
  apart <- inherited_apart(objective, errors$noise)
  Filter(length, list(linked = root, apart = if (!is.null(apart)) shift(apart)))
}

# Replicates, as for with_replicate(), from a matrix with the rows of noise_root().
as_replicates <- function(objective, noise, draws) {
  apart <- inherited_apart(objective, noise)
  if (!is.null(apart)) draws <- rbind(draws, normal_draws(apart, ncol(draws)))
  rows <- data_rows(objective)
  lapply(seq_len(ncol(draws)), \(j) list(observed = draws[rows, j], error = draws[-rows, j]))
}

# A matrix whose product with its transpose is `covariance`.
covariance_root <- function(covariance) {
  parts <- eigen(covariance, symmetric = TRUE)
  parts$vectors * rep(sqrt(pmax.int(parts$values, 0)), each = nrow(covariance))
}

normal_draws <- function(root, count) root %*% matrix(stats::rnorm(ncol(root) * count), ncol(root))

# Resamples of the groups of blocks, or else the bootstraps themselves.
resampled_replicates <- function(objective, noise, count) {
  for (source in noise$sources) if (!source$blocks) count <- min(count, ncol(source$stack))
  weights <- stats::rmultinom(count, noise$count, rep(1, noise$count))
  draws <- Map(function(source, groups) {
    stack <- source$stack[source$rows, , drop = FALSE]
    if (!source$blocks) {
      return(stack[, seq_len(count), drop = FALSE])
    }
    # Groups can differ in size, and a resample stands for as much of the genome as the data do.
    drawn <- weights[groups, , drop = FALSE]
    sizes <- block_sizes(source$stack)
    scale <- sum(sizes) / pmax(colSums(drawn * sizes), min(sizes))
    stack %*% (drawn * rep(scale, each = length(groups)))
  }, noise$sources, noise$groups)
  as_replicates(objective, noise, do.call(rbind, draws))
}

# Replicates with the means of the fit `null` and the covariance of the data. Blocks show that
# covariance around the fit whose `errors` these are, so each spread is scaled to the null's mean.
# `slopes` has the directions in which the likelihoods to be fitted can feel the data.
null_replicates <- function(null, errors, count, slopes = errors$slopes) {
  objective <- null$objective
  objective$terms <- data_terms(objective)
  rows <- data_rows(objective)
  means <- null$means[rows]
  if (is.null(errors$noise)) {
    draw <- \(i) by_term(objective, means, \(term, own) family_draw(term$family, own))
    return(as_replicates(objective, NULL, do.call(cbind, lapply(seq_len(count), draw))))
  }
  root <- noise_root(errors$noise, 400L)
  # The covariance is only an estimate, which makes the noise Student's t.
  df <- min(errors$df, 399)
  draws <- normal_draws(root, count) * rep(sqrt(df / stats::rchisq(count, df)), each = nrow(root))
  variance <- variance_at(objective, means)
  draws[rows, ] <- means + sqrt(pmin.int(variance / errors$variance[rows], 4)) * draws[rows, ]
  for (i in seq_along(objective$terms)) {
    own <- term_rows(objective)[[i]]
    # In these units a direction's sum has a variance of 1 for unlinked data.
    parts <- svd(sqrt(variance[own]) * slopes[own, , drop = FALSE], nv = 0L)
    directions <- parts$u[, parts$d > 1e-4 * parts$d[1L], drop = FALSE] / sqrt(variance[own])
    admit <- \(draw) family_admit(objective$terms[[i]]$family, draw, directions)
    draws[own, ] <- apply(draws[own, , drop = FALSE], 2L, admit)
  }
  as_replicates(objective, errors$noise, draws)
}
