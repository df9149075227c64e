# What the rare cells of a spectrum show of filters and inbreeding, when it has no record of them.
# bench/calls_signs.R measures how often these tests fire, on clean and on flawed spectra.

# In standard errors. The tests try many contrasts, and a false alarm should be rare.
alarm_level <- 3.5
# In chi-squared. This is lenient, because a needless estimate of inbreeding makes no bias.
least_gain <- 2.5

# The `least_count` of an allele at which the cells are whole, and whether the sample is `inbred`.
# `asked` says that the fit allows for inbreeding in any case.
read_signs <- function(data, asked) {
  data <- unclass(data)
  counts <- data$counts
  mask <- if (data$folded) data$mask & !beyond_fold(dim(counts)) else data$mask
  copies <- sum(dim(counts) - 1L)
  # The middle count has no mirror to be pooled with.
  shape <- cpp_minor_counts(counts, mask, TRUE)[seq_len((copies - 1L) %/% 2L)]
  sites <- cpp_minor_counts(counts, mask, FALSE)
  # Allele counts have been searched with more to go on, so only the plainest signs count there.
  counted <- length(data$records) > 0L
  slight <- function(dispersion) {
    if (counted) no_flaws else slight_cause(counts, mask, shape, asked, dispersion)
  }
  # Blocks are read only if something shows without them.
  plain <- isTRUE(sites[1L] > sites[2L]) && cpp_even_excess(counts, mask, 1) < alarm_level
  if (plain && identical(slight(1), no_flaws)) {
    return(no_flaws)
  }
  dispersion <- rare_dispersion(data$blocks, mask)
  cause <- if (plain) no_flaws else gross_cause(counts, mask, sites, shape, asked, mean(dispersion))
  # Among parents and their children, singletons may be a quarter of the peak.
  if (counted && isTRUE(shape[1L] > 0.25 * max(utils::head(shape, cause$least_count)))) {
    cause$least_count <- 1L
  }
  if (cause$least_count > 1L || cause$inbred) cause else slight(max(dispersion))
}

no_flaws <- list(least_count = 1L, inbred = FALSE)

# As read_signs(), for flaws that no history could mimic, be it of many populations. `sites` and
# `shape` are from cpp_minor_counts(), with and without the fixed differences.
gross_cause <- function(counts, mask, sites, shape, asked, dispersion) {
  zigzag <- cpp_even_excess(counts, mask, dispersion) > alarm_level
  # Wholly inbred lines have no odd counts at all.
  least <- if (zigzag && isTRUE(sites[2L] > 0 && sites[3L] == 0)) 1L else least_occupied(sites)
  cause <- rare_cause(shape, sum(dim(counts) - 1L), least, zigzag, asked, dispersion)
  if (cause$least_count > 1L) {
    mask[minor_totals(dim(counts)) < cause$least_count] <- TRUE
    cause$inbred <- cause$inbred || cpp_even_excess(counts, mask, dispersion) > alarm_level
  }
  cause
}

# As read_signs(), for flaws that only no history of one population could mimic. A slight lack of
# singletons is explained about as well by either, and to estimate F costs less than a mask.
slight_cause <- function(counts, mask, shape, asked, dispersion) {
  shape <- shape[!is.na(cumsum(shape))]
  dispersion <- max(dispersion, roughness(shape))
  fit <- cpp_inbred_fit(counts, mask, dispersion)
  # Hybrids of long-divided parents bend their counts too, but as a bell, which neither flaw fits.
  inbred <- fit$gain > least_gain && fit$misfit < 30
  least <- 1L
  slight <- length(shape) > 4L && shape[1L] > 0.3 * max(shape[1:5])
  if (slight && !asked && !(inbred && fit$misfit < 10 && shape[1L] > 1.3 * shape[2L])) {
    least <- cpp_blurred_edge(shape, sum(dim(counts) - 1L), dispersion, tolerated = 2)
  }
  list(least_count = least, inbred = inbred && least == 1L)
}

# The variance of the `sites` from 4 copies on about their neighbours, over a Poisson one, if that
# is clearly above 1. Linkage does this, and slight flaws do not reach so far.
roughness <- function(sites) {
  middle <- 3L + seq_len(min(max(length(sites) - 4L, 0L), 20L))
  due <- sqrt(sites[middle - 1L] * sites[middle + 1L])
  squares <- (sites[middle] - due)^2 / (1.5 * (due + 1) + (0.04 * due)^2)
  if (length(squares) >= 3L && mean(squares) > 2) mean(squares) else 1
}

# The least count of an allele that has any sites, if rarer ones are empty and that is no chance.
least_occupied <- function(sites) {
  least <- match(TRUE, sites > 0, nomatch = 1L)
  if (isTRUE(sites[least] >= 10) && !all(is.na(sites[seq_len(least - 1L)]))) least else 1L
}

# By how much linkage multiplies the variance of each rare count, as far as `blocks` show.
rare_dispersion <- function(blocks, mask) {
  if (is.null(blocks) || ncol(blocks) < 5L || length(mask) < 5L) {
    return(1)
  }
  sites <- rbind(apply(blocks, 2L, \(cells) cpp_minor_counts(array(cells, dim(mask)), mask, FALSE)))
  sites <- utils::head(sites[which(rowSums(sites) > 0), , drop = FALSE], 5L)
  due <- outer(rowSums(sites), colSums(sites)) / sum(sites)
  free <- (1 - rowSums(sites) / sum(sites)) * (sum(colSums(sites) > 0) - 1)
  if (nrow(sites) < 2L || any(free == 0)) {
    return(1)
  }
  pmax(rowSums((sites - due)^2 / due, na.rm = TRUE) / free, 1)
}

# As read_signs(), from the `sites` with 1, 2, ... minor copies of `copies`. Those below `least` are
# empty, and `zigzag` says that no history could have made them.
rare_cause <- function(sites, copies, least, zigzag, asked, dispersion) {
  seen <- which(!is.na(sites))
  first <- seen[seen >= least][1L]
  if (!all((first + 0:2) %in% seen)) {
    return(list(least_count = least, inbred = zigzag & least == 1L))
  }
  rise <- first_rise(sites, first, dispersion)
  only_empty <- list(least_count = least, inbred = FALSE)
  if (!any(zigzag, rise$clear, least > 1L & rise$peak > first)) {
    return(only_empty)
  }
  seen <- seen[seen <= max(2L * rise$peak + 3L, 7L)]
  cause <- closest_cause(sites[seen], seen, copies, rise$peak, asked, dispersion)
  # Hybrids of long-divided parents can rise from 1 too, but gently, and then fall as a bell does.
  bell <- !zigzag & (cause$misfit > 2 * length(seen) | copies < 14L)
  # Hidden structure breaks the bound on even counts too, by a spike that neither flaw explains.
  spike <- cause$misfit > 0.3 * cause$clean_misfit
  if (all(least == 1L, !rise$steep, bell | spike)) {
    return(only_empty)
  }
  list(
    least_count = max(cause$least_count, least, if (!cause$inbred) rise$peak), inbred = cause$inbred
  )
}

# Where the `sites` that start at the count `first` stop rising, and how sure that rise is. A bump
# further on is no sign of a filter: admixture and divergence make those.
first_rise <- function(sites, first, dispersion) {
  for (peak in first:length(sites)) {
    ahead <- sites[peak:min(2L * peak + 2L, length(sites))]
    if (isTRUE(sites[peak] >= max(0.9 * ahead, 0.2 * sites, na.rm = TRUE))) break
  }
  # By how many standard errors the count `low` is below a `share` of the count `high`.
  below <- function(low, high, share) {
    (share * sites[high] - sites[low]) / sqrt(dispersion * (share^2 * sites[high] + sites[low]) + 1)
  }
  list(
    peak = peak, clear = isTRUE(below(first, peak, 0.8) > 4 && below(first + 1L, first, 1) < 2),
    steep = below(first, first + 1L, 0.35) > 2
  )
}

# The simplest flaws that give the `sites` at the minor `counts`, out of a grid. A clean spectrum
# falls as a power of the count; inbreeding doubles some of its copies; a filter removes the counts
# below an edge; and projection then keeps a share of the copies.
closest_cause <- function(sites, counts, copies, peak, asked, dispersion) {
  shapes <- expand.grid(power = seq(0, 2, 0.2), doubled = c(0:19 / 20, 1), mirrored = 0:1)
  inbred <- shapes$doubled > 0
  shares <- c(1, 0.98, 19:10 / 20, 4:2 / 10)
  reach <- \(share) ceiling((max(counts) + 4 * sqrt(max(counts) * (1 - share))) / share)
  unfiltered <- inbred_shapes(shapes, reach(min(shares)))
  # The other allele's side of the fold adds much in one population, and little among several.
  mirror <- 1 + t(shapes$mirrored * t(outer(counts / (copies - counts), shapes$power, `^`)))
  # The shapes are rough, so no count is trusted to better than 3%.
  weights <- 1 / (dispersion * (sites + 1) + (0.03 * pmax(sites, 0.5 * max(sites)))^2)
  misfits <- function(means) {
    means <- means * mirror
    sum(weights * sites^2) - colSums(weights * sites * means)^2 / colSums(weights * means^2)
  }
  unmasked <- misfits(unfiltered[counts, ])
  best <- list(score = min(unmasked[inbred]) + 4 * !asked, misfit = min(unmasked[inbred]))
  best[c("inbred", "least_count")] <- list(TRUE, 1L)
  for (share in shares) {
    sources <- seq_len(reach(share))
    thinning <- outer(counts, sources, stats::dbinom, prob = share)
    whole <- thinning %*% unfiltered[sources, ]
    edges <- unique(round(peak * c(1, seq(0.4, 1.3, length.out = 10L)) / share))
    for (edge in unique(pmax(edges[edges < max(sources)], 2))) {
      rare <- seq_len(edge - 1)
      lost <- thinning[, rare, drop = FALSE] %*% unfiltered[rare, , drop = FALSE]
      misfit <- misfits(whole - lost)
      # A filter has more freedom than inbreeding, and masks cost much, so it must fit far better.
      score <- 2 * (1 + asked) * (misfit + 2 + 12 * (inbred & !asked) + (share < 1))
      i <- which.min(score)
      if (score[i] >= best$score) next
      depleted <- counts[lost[, i] > 0.02 * whole[, i]]
      least <- min(max(depleted, 0L) + 1L, max(counts))
      best <- list(score = score[i], misfit = misfit[i], inbred = inbred[i], least_count = least)
    }
  }
  c(best, clean_misfit = min(unmasked[!inbred]))
}

# A column for each of `shapes`, with the sites at the counts 1 to `most` of a large sample.
inbred_shapes <- function(shapes, most) {
  counts <- seq_len(most)
  columns <- matrix(0, most, nrow(shapes))
  for (doubled in unique(shapes$doubled)) {
    own <- shapes$doubled == doubled
    doubling <- outer(counts, counts, \(count, ideal) stats::dbinom(count - ideal, ideal, doubled))
    columns[, own] <- doubling %*% outer(counts, -shapes$power[own], `^`)
  }
  columns
}
