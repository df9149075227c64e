# Bins of distance and blocks of the genome that suit a set of sites. `sites` has each one's
# `contig`, `position` and place in `morgans`, in order.

check_bins <- function(bins, call) {
  edges <- is.numeric(bins) && length(bins) %in% 2:1001 && !anyNA(bins)
  if (!is.null(bins) && !(edges && bins[1L] >= 0 && all(diff(bins) > 0))) {
    abort_argument(bins, "from 2 to 1,001 rising distances, each 0 or more", "bins", call)
  }
  if (any(bins > 1)) {
    abort(c(
      "The edges in {.arg bins} are in Morgans, and must be at most 1, not {max(bins)}.",
      i = "At 1 cM/Mb, a kilobase is {.code 1e-5}."
    ), "argument", call)
  }
}

contig_spans <- function(sites) {
  last <- c(which(diff(sites$contig) != 0L), length(sites$contig))
  sites$morgans[last] - sites$morgans[c(1L, last[-length(last)] + 1L)]
}

# A block should be this many times as long as the longest pair, or its neighbours share too much.
block_lengths <- 5

# Edges at 1, 2 and 5 times the powers of ten. Below 1e-6 Morgans, gene conversion and mutations of
# several bases matter more than crossovers. The diffusion takes the chance of a crossover to be
# small, which is off by 2.5% at 0.05. And there should be room for 20 blocks, if that leaves pairs.
# The `sites` are one in `stride`.
default_bins <- function(sites, stride = 1) {
  edges <- signif(as.vector(outer(c(1, 2, 5), 10^(-12:-2))), 1L)
  pairs <- cpp_count_pairs(sites, edges) * stride^2
  within <- cumsum(pairs)
  # SNPs span a little less than their contigs.
  room <- sum(edges[-1L] <= 1.1 * sum(contig_spans(sites)) / (20 * block_lengths))
  all <- which.max(within == sum(pairs))
  last <- min(max(room, which(within >= 10 * fewest_pairs)[1L]), all, na.rm = TRUE)
  first <- which.max(edges >= 0.99 * min(1e-6, edges[last + 1L] / 100))
  join_sparse_bins(edges[first:(last + 1L)], pairs[first:last])
}

fewest_pairs <- 1000

# Drops empty bins at the ends, and joins each bin with too few `pairs` to the next.
join_sparse_bins <- function(edges, pairs) {
  used <- which(pairs > 0)
  if (!length(used)) {
    return(c(edges[1L], 0.05))
  }
  kept <- used[1L]
  for (bin in used) {
    since <- sum(pairs[kept[length(kept)]:bin])
    if (min(since, sum(pairs[-seq_len(bin)])) >= fewest_pairs) kept <- c(kept, bin + 1L)
  }
  edges[c(kept, max(used) + 1L)]
}

# The `edges` of cells, and each cell's `bin`. A bin is cut until three nodes give the mean of any
# statistic over each of its cells, to about 0.02%.
bin_cells <- function(bins) {
  widest <- 2.6
  inner <- lapply(seq_len(length(bins) - 1L), function(i) {
    to <- bins[i + 1L]
    from <- max(bins[i], to / 1000)
    parts <- ceiling(log(to / from) / log(widest))
    unique(c(bins[i], from * (to / from)^((seq_len(parts) - 1) / parts)))
  })
  list(edges = c(unlist(inner), max(bins)), bin = rep(seq_along(inner), lengths(inner)))
}

# A data frame of distances, with their `bin` and `weight`, over which a smooth function has its
# mean over each bin's pairs. `moments` has a column for each cell: its pairs, and their sums of t
# and t^2, where t is how far a pair is through the cell. The nodes are Gauss's, and the weights are
# the means of their Lagrange polynomials.
distance_nodes <- function(cells, moments) {
  t <- (1 + c(-1, 0, 1) * sqrt(0.6)) / 2
  weights <- solve(rbind(1, t, t^2), moments)
  cell <- rep(seq_along(cells$bin), each = 3L)
  bin <- cells$bin[cell]
  nodes <- list(
    bin = bin, distance = cells$edges[cell] + t * diff(cells$edges)[cell],
    weight = as.vector(weights) / rowsum(moments[1L, ], cells$bin)[bin]
  )
  list2DF(lapply(nodes, `[`, moments[1L, cell] > 0))
}

# As genome_blocks(), for the allele `counts` whose `sites` are paired up to the `longest` distance.
# By default they are a spectrum's blocks, unless those are too short. `short` says if they are.
ld_blocks <- function(counts, stride, sites, longest, wanted, call) {
  room <- sum(contig_spans(sites)) / (block_lengths * longest)
  judged <- function(blocks) {
    cuts_contigs <- any(diff(blocks$of_site) != 0L & diff(counts$contig) == 0L)
    c(blocks, list(short = cuts_contigs && blocks$count > 1.1 * room))
  }
  if (inherits(wanted, "demefit_sfs")) {
    return(judged(blocks_like(counts, check_sfs(wanted, "blocks", call)$blocks, call)))
  }
  blocks <- judged(sample_blocks(counts, stride, wanted))
  if (!is.null(wanted) || !blocks$short) {
    return(blocks)
  }
  fewer <- max(floor(1.1 * room), length(unique(sites$contig)), fewest_groups)
  # Runs of a spectrum's blocks share its cuts, which a joint fit needs.
  run <- min(ceiling(blocks$count / fewer), blocks$count %/% fewest_groups)
  if (run < 2L) {
    return(blocks)
  }
  count <- blocks$count %/% run
  group <- spread_evenly(blocks$count, count)
  starts <- joined_places(site_places(counts, blocks), group)
  judged(list(of_site = group[blocks$of_site + 1L] - 1L, count = count, starts = starts))
}

# The default number of blocks rises up to this many SNPs.
snps_for_all_blocks <- 5e5

# As genome_blocks(), for `counts` of one SNP in `stride`. With others put evenly between them, they
# are cut about where all would be.
sample_blocks <- function(counts, stride, wanted) {
  count <- length(counts$contig)
  copies <- if (is.null(wanted)) min(stride, ceiling(snps_for_all_blocks / count)) else 1
  if (copies == 1) {
    return(genome_blocks(counts, wanted, 1e6))
  }
  starts <- c(TRUE, diff(counts$contig) != 0L)
  between <- function(places) {
    gaps <- replace(c(0, diff(places)), starts, 0)
    rep(places - gaps, each = copies) + c(outer(seq_len(copies), gaps)) %/% copies
  }
  filled <- list(contig = rep(counts$contig, each = copies), position = between(counts$position))
  if (!is.null(counts$callable)) {
    filled$callable <- list(
      lengths = counts$callable$lengths, contig = rep(counts$callable$contig, each = copies),
      offset = between(counts$callable$offset)
    )
  }
  blocks <- genome_blocks(filled, wanted, 1e6)
  blocks$of_site <- blocks$of_site[copies * seq_len(count)]
  blocks
}
