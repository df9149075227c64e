# What the rare cells of a spectrum show of filters and inbreeding, when it has no record of them.
# bench/calls_signs.R measures how often these tests fire, on clean and on flawed spectra.

# In standard errors. The tests try many contrasts, and a false alarm should be rare.
alarm_level <- 3.5

# The `least_count` of an allele at which the cells are whole, and whether the sample is `inbred`.
# `asked` says that the fit allows for inbreeding in any case.
read_signs <- function(data, asked) {
  data <- unclass(data)
  counts <- data$counts + 0
  mask <- if (data$folded) data$mask & !beyond_fold(dim(counts)) else data$mask
  sites <- cpp_minor_counts(counts, mask, FALSE)
  excess <- cpp_even_excess(counts, mask, 1)
  if (isTRUE(sites[1L] > sites[2L]) && excess < alarm_level) {
    return(list(least_count = 1L, inbred = FALSE))
  }
  dispersion <- rare_dispersion(data$blocks, mask)
  zigzag <- cpp_even_excess(counts, mask, dispersion) > alarm_level
  least <- least_occupied(sites)
  # The middle count has no mirror to be pooled with.
  shape <- cpp_minor_counts(counts, mask, TRUE)[seq_len((sum(dim(counts) - 1L) - 1L) %/% 2L)]
  cause <- rare_cause(shape, sum(dim(counts) - 1L), least, zigzag, asked, dispersion)
  if (cause$least_count > 1L) {
    mask[minor_totals(dim(counts)) < cause$least_count] <- TRUE
    cause$inbred <- cause$inbred || cpp_even_excess(counts, mask, dispersion) > alarm_level
  }
  cause
}

# The least count of an allele that has any sites, if rarer ones are empty and that is no chance.
least_occupied <- function(sites) {
  least <- match(TRUE, sites > 0, nomatch = 1L)
  if (isTRUE(sites[least] >= 10) && !all(is.na(sites[seq_len(least - 1L)]))) least else 1L
}

# By how much linkage multiplies the variance of the rare counts, as far as `blocks` show.
rare_dispersion <- function(blocks, mask) {
  if (is.null(blocks) || ncol(blocks) < 5L || length(mask) < 5L) {
    return(1)
  }
  sites <- rbind(apply(blocks, 2L, \(cells) cpp_minor_counts(array(cells, dim(mask)), mask, FALSE)))
  sites <- utils::head(sites[which(rowSums(sites) > 0), , drop = FALSE], 5L)
  due <- outer(rowSums(sites), colSums(sites)) / sum(sites)
  free <- (nrow(sites) - 1) * (sum(colSums(sites) > 0) - 1)
  if (nrow(sites) < 2L || free < 1) 1 else max(1, sum((sites - due)^2 / due, na.rm = TRUE) / free)
}

# As read_signs(), from the `sites` with 1, 2, ... minor copies of `copies`. Those below `least` are
# empty, and `zigzag` says that no history could have made them.
rare_cause <- function(sites, copies, least, zigzag, asked, dispersion) {
  seen <- which(!is.na(sites))
  first <- seen[seen >= least][1L]
  if (is.na(first) || !all((first + 1:2) %in% seen)) {
    return(list(least_count = least, inbred = zigzag && least == 1L))
  }
  peak <- end_of_rise(sites, first)
  below <- function(low, high, share) {
    (share * sites[high] - sites[low]) / sqrt(dispersion * (share^2 * sites[high] + sites[low]) + 1)
  }
  # A bump further on is no sign of a filter: admixture and divergence make those.
  rises <- below(first, peak, 0.8) > 4 && below(first + 1L, first, 1) < 2
  if (!zigzag && !rises && (least == 1L || peak == first)) {
    return(list(least_count = least, inbred = FALSE))
  }
  seen <- seen[seen <= max(2L * peak + 3L, 7L)]
  cause <- closest_cause(sites[seen], seen, copies, peak, asked, dispersion)
  # Hybrids of long-divided parents can rise from 1 too, but gently, and then fall as a bell does.
  steep <- least > 1L || below(first, first + 1L, 0.35) > 2
  bell <- !zigzag && (cause$misfit > 2 * length(seen) || copies < 14L)
  # Hidden structure breaks the bound too, by a spike that neither flaw explains.
  if (!steep && (bell || cause$misfit > 0.3 * cause$clean_misfit)) {
    return(list(least_count = 1L, inbred = FALSE))
  }
  if (!cause$inbred) cause$least_count <- max(cause$least_count, peak)
  # Only wholly inbred lines have no singletons, and then they have no odd counts at all.
  if (!(least == 2L && sites[3L] == 0)) cause$least_count <- max(cause$least_count, least)
  cause[c("least_count", "inbred")]
}

# The first count from `first` on that has about as many sites as any of the next few.
end_of_rise <- function(sites, first) {
  for (count in first:length(sites)) {
    ahead <- sites[count:min(2L * count + 2L, length(sites))]
    if (isTRUE(sites[count] >= max(0.9 * ahead, 0.2 * sites, na.rm = TRUE))) break
  }
  count
}

# The simplest flaws that give the `sites` at the minor `counts`, out of a grid. A clean spectrum
# falls as a power of the count; inbreeding doubles some of its copies; a filter removes the counts
# below an edge; and projection then keeps a share of the copies.
closest_cause <- function(sites, counts, copies, peak, asked, dispersion) {
  shapes <- expand.grid(power = seq(0, 2, 0.2), doubled = c(0:9 / 10, 0.95, 1))
  shares <- c(1, 0.98, 19:10 / 20, 4:2 / 10)
  reach <- \(share) ceiling((max(counts) + 4 * sqrt(max(counts) * (1 - share))) / share)
  unfiltered <- inbred_shapes(shapes, reach(min(shares)))
  # The other allele's side of the fold, which no flaw touches.
  mirror <- 1 + outer(counts / (copies - counts), shapes$power, `^`)
  # The shapes are rough, so no count is trusted to better than 3%.
  weights <- 1 / (dispersion * (sites + 1) + (0.03 * pmax(sites, 0.5 * max(sites)))^2)
  best <- list(score = Inf)
  for (share in shares) {
    sources <- seq_len(reach(share))
    thinning <- outer(counts, sources, stats::dbinom, prob = share)
    whole <- thinning %*% unfiltered[sources, ]
    edges <- unique(pmax(1, round(peak * seq(0.4, 1.3, length.out = 10L) / share)))
    for (edge in unique(c(if (share == 1) c(1, peak), edges[edges > 1 & edges < max(sources)]))) {
      rare <- seq_len(edge - 1)
      lost <- thinning[, rare, drop = FALSE] %*% unfiltered[rare, , drop = FALSE]
      means <- (whole - lost) * mirror
      misfit <- sum(weights * sites^2) - colSums(weights * sites * means)^2 / colSums(weights * means^2)
      inbred <- shapes$doubled > 0
      # Each flaw must earn its place, and one of them must be there.
      score <- misfit + (if (edge > 1) 12 else 4) * (inbred & !asked) + 6 * (edge > 1) + 2 * (share < 1)
      if (edge == 1) clean_misfit <- min(misfit[!inbred])
      score[is.na(score) | (edge == 1 & !inbred)] <- Inf
      i <- which.min(score)
      if (score[i] < best$score) {
        depleted <- counts[lost[, i] > 0.02 * whole[, i]]
        best <- list(
          score = score[i], misfit = misfit[i], inbred = inbred[i],
          least_count = min(max(depleted, 0L) + 1L, max(counts))
        )
      }
    }
  }
  c(best, clean_misfit = clean_misfit)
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
