# Classes of sites that differ in depth, as RAD loci and captured ones do.
#
# `shares` has each class's share of all sites, before any were lost for their rare alleles. For
# each population, `depths` and `called` have a matrix of chances, with a column for each class.

most_depth_classes <- 8L

# The classes of a spectrum's record.
depth_classes <- function(calls) {
  part <- \(field) lapply(calls$classes, `[[`, field)
  if (is.null(calls$classes)) {
    list(shares = 1, depths = lapply(calls$depths, cbind), called = lapply(calls$called, cbind))
  } else {
    list(shares = calls$shares, depths = part("depths"), called = part("called"))
  }
}

# The record `calls` with as few of the `classes` as will do, and their average.
with_depth_classes <- function(calls, classes) {
  calls[c("levels", "shares", "classes")] <- NULL
  average <- join_depths(classes, rep(1L, length(classes$shares)))
  calls$called <- lapply(average$called, c)
  if (!length(classes$depths)) {
    return(calls)
  }
  calls$depths[] <- lapply(average$depths, c)
  classes <- join_depths(classes, group_depths(classes, calls$least_reads))
  if (length(classes$shares) > 1L) {
    calls$shares <- classes$shares
    both <- \(depths, called) list(depths = depths, called = called)
    calls$classes <- Map(both, classes$depths, classes$called)
  }
  calls
}

# Whether any levels or classes in the record fit each other, and hold chances.
has_whole_classes <- function(calls) {
  columns <- function(x, count) {
    is.numeric(x) && identical(ncol(x), count) && isTRUE(all(is.finite(x), x >= 0, colSums(x) > 0))
  }
  fits <- function(own, called) {
    is.list(own) && all(vapply(own[c("depths", "called")], columns, NA, length(calls$shares))) &&
      nrow(own$called) == length(called)
  }
  all(vapply(calls$levels, columns, NA, ncol(calls$levels[[1L]]))) && (is.null(calls$classes) ||
    columns(rbind(calls$shares), length(calls$shares)) &&
      all(unlist(Map(fits, calls$classes, calls$called))))
}

mean_copies <- function(called) colSums(called * (row(called) - 1))

# Makes one class of those in each `group`.
join_depths <- function(classes, group) {
  blend <- function(chances, weights) {
    sums <- chances %*% (weights * outer(group, seq_len(max(group)), `==`))
    unname(proportions(sums[seq_len(max(row(sums)[sums > 0])), , drop = FALSE], 2L))
  }
  calls <- lapply(classes$called, \(called) classes$shares * mean_copies(called))
  list(
    shares = c(rowsum(classes$shares, group)),
    depths = if (length(classes$depths)) Map(blend, classes$depths, calls),
    called = lapply(classes$called, blend, classes$shares)
  )
}

# Ward's clustering of the classes by a chance that falls with depth as the loss of alleles does.
#
# Joining two classes forgets that a site's calls are alike in depth. But classes come from the
# sites' mean depths, which differ by chance too, so that much of their variance is best forgotten.
# A further 0.03^2 moves estimates by about 1%.
group_depths <- function(classes, least_reads) {
  copies <- vapply(classes$called, \(called) sum(classes$shares * mean_copies(called)), 0)
  moment <- function(power) {
    own <- \(depths) colSums(depths * exp(-power * row(depths) / (least_reads + 2)))
    c(do.call(cbind, lapply(classes$depths, own)) %*% proportions(copies))
  }
  loss <- moment(1)
  spare <- 0.03^2 + sum(classes$shares * (moment(2) - loss^2)) / (sum(copies) / 2)
  group <- rank(-loss, ties.method = "first")
  shares <- classes$shares[order(group)]
  loss <- loss[order(group)]
  while (length(loss) > 1L) {
    costs <- diff(loss)^2 / (1 / shares[-1L] + 1 / shares[-length(shares)])
    at <- which.min(costs)
    spare <- spare - costs[at]
    if (spare < 0 && length(loss) <= most_depth_classes) break
    pair <- at + 0:1
    loss <- replace(loss, at, sum(loss[pair] * shares[pair]) / sum(shares[pair]))[-(at + 1L)]
    shares <- replace(shares, at, sum(shares[pair]))[-(at + 1L)]
    group <- group - (group > at)
  }
  group
}

# The classes of two `records` together, of which the first has a `share` of the sites.
pool_depth_classes <- function(records, share) {
  first <- depth_classes(records[[1L]])
  second <- depth_classes(records[[2L]])
  beside <- function(a, b) {
    padded <- \(x) rbind(x, matrix(0, max(nrow(a), nrow(b)) - nrow(x), ncol(x)))
    cbind(padded(a), padded(b))
  }
  list(
    shares = pmax(c(share * first$shares, (1 - share) * second$shares), 1e-12),
    depths = Map(beside, first$depths, second$depths),
    called = Map(beside, first$called, second$called)
  )
}
