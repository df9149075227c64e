# Sums over the SNPs of a genome, all at once or in batches.
#
# `snps` are columns in the order of the genome: each one's `contig` from 1 and `position`; its
# `derived` and `called` copies in each population; its `column` among the packed genotypes; and
# whether it is `not_diploid`. `sites` are those that can be used, with their place in `morgans` and
# their `block` from 0.

# How the genome is to be summed, from the allele `counts` of one SNP in `stride`. The compiled code
# reads the `edges` of the cells; the `strides`, by which one pair in so many is used; the `members`
# of each population; and the number of `blocks`.
new_survey <- function(counts, stride, recombination, bins, wanted, max_pairs, call) {
  map <- contig_maps(recombination, counts, call)
  sites <- usable_sites(counts[c("contig", "position", "derived", "called")], map)
  if (length(sites$contig) < 2L) {
    abort("Fewer than two SNPs vary among these samples.", "counts", call)
  }
  bins <- as.double(bins %||% default_bins(sites, stride))
  cells <- bin_cells(bins)
  in_cells <- cpp_count_pairs(sites, cells$edges)
  pairs <- stride^2 * group_sums(in_cells, cells$bin, length(bins) - 1L)
  if (!any(pairs > 0)) {
    abort(c(
      "No two SNPs of a contig are from {bins[1]} to {max(bins)} Morgans apart.",
      i = "The longest contig spans {signif(max(contig_spans(sites)), 2)} Morgans."
    ), "bins", call)
  }
  blocks <- ld_blocks(counts, stride, sites, bins[max(which(pairs > 0)) + 1L], wanted, call)
  # The sums are copied three times, and each thread takes 64 bytes for each of about two products.
  products <- (length(counts$populations) + 2)^4 / 8
  bytes <- products * (32 * length(cells$bin) * (blocks$count + 1) + 4000)
  check_memory(bytes, "The sums", "Use fewer `populations`, `bins` or `blocks`", call)
  list(
    edges = cells$edges, strides = pmin(pmax(ceiling(pairs / max_pairs), 1), 2^30)[cells$bin],
    members = lapply(counts$samples, seq_len), blocks = blocks$count, bins = bins, cells = cells,
    map = map, contigs = counts$contigs, short = blocks$short,
    places = if (blocks$count > 1L) site_places(counts, blocks),
    all_pairs = if (stride == 1) in_cells,
    twin_step = twin_step(stride * length(sites$contig), bins)
  )
}

# The `snps` of `scanned` but for its `paralogs`, on these `contigs`.
scanned_snps <- function(scanned, contigs, paralogs) {
  count <- length(scanned$contig)
  snps <- list(
    contig = match(scanned$contigs, contigs)[scanned$contig + 1L], position = scanned$position,
    derived = scanned$alt, called = scanned$called, column = seq_len(count),
    not_diploid = replace(logical(count), scanned$not_diploid + 1L, TRUE)
  )
  if (length(paralogs)) snps <- snp_rows(snps, -paralogs)
  in_genome_order(snps)
}

in_genome_order <- function(snps) {
  order <- order(snps$contig, snps$position, method = "radix")
  if (is.unsorted(order)) snp_rows(snps, order) else snps
}

# The `snps` that vary and lie on the `map`. The attribute "unmapped" counts those that only vary.
usable_sites <- function(snps, map) {
  snps$morgans <- genetic_positions(map, snps)
  alternate <- rowSums(snps$derived)
  varies <- alternate > 0 & alternate < rowSums(snps$called)
  usable <- varies & !is.na(snps$morgans)
  structure(if (all(usable)) snps else snp_rows(snps, usable), unmapped = sum(varies) - sum(usable))
}

# Totals that can be added to those of other `sites`: the `blocks` of a demefit_ld; for each cell
# its three sums of `distances`, and `all_pairs`; for each contig its `snps`, and those
# `not_diploid`; the number `unmapped`; and twin_sums() as `twins`. Sites that are `waiting` count
# only as the right one of a pair.
sum_sites <- function(survey, sites, genotypes, call, waiting = logical(length(sites$contig))) {
  bytes <- (3 * nrow(genotypes) + 16 * length(survey$members)) * length(sites$contig)
  check_memory(bytes, "The genotypes held at once", "Use shorter `bins` or fewer samples", call)
  block <- if (is.null(survey$places) || !length(waiting)) {
    rep(1L, length(waiting))
  } else {
    block_at(survey$places, survey$contigs, sites$position, sites$contig)
  }
  sites$block <- replace(block, waiting, 0L) - 1L
  sums <- cpp_sum_pairs(survey, sites, genotypes)
  bin <- survey$cells$bin
  each <- nrow(sums) / length(bin)
  slot <- rep.int(seq_len(each), length(bin))
  of_distance <- slot > each - 3L
  row <- (rep(bin, each = each) - 1L) * each + slot
  own <- if (any(waiting)) snp_rows(sites, !waiting) else sites
  pairs_among <- \(sites) cpp_count_pairs(sites, survey$edges)
  list(
    blocks = unname(rbind(
      rowsum(sums[!of_distance, , drop = FALSE], row[!of_distance]),
      heterozygosity_sums(own, survey$blocks)
    )),
    distances = matrix(rowSums(sums[of_distance, , drop = FALSE]), 3L),
    all_pairs = survey$all_pairs %||% (pairs_among(sites) - pairs_among(snp_rows(sites, waiting))),
    snps = as.double(tabulate(own$contig, length(survey$contigs))),
    not_diploid = as.double(tabulate(own$contig[own$not_diploid], length(survey$contigs))),
    unmapped = as.double(attr(sites, "unmapped")),
    twins = if (is.null(survey$twin_step)) {
      matrix(0, 0L, 2L)
    } else {
      compared <- own$column[seq_along(own$column) %% survey$twin_step == 0]
      twin_sums(genotypes[, compared, drop = FALSE], lengths(survey$members))
    }
  )
}

# A row for each H and a column for each block, over the `sites` that have two copies in every
# population.
heterozygosity_sums <- function(sites, blocks) {
  usable <- .rowSums(sites$called < 2L, length(sites$block), ncol(sites$called)) == 0
  called <- sites$called[usable, , drop = FALSE]
  frequency <- sites$derived[usable, , drop = FALSE] / called
  count <- ncol(called)
  i <- rep.int(seq_len(count), count:1)
  j <- sequence(count:1, seq_len(count))
  differ <- frequency[, i, drop = FALSE] * (1 - 2 * frequency[, j]) + frequency[, j]
  differ[, i == j] <- differ[, i == j] * called / (called - 1)
  block <- sites$block[usable] + 1L
  sums <- matrix(0, length(i), blocks)
  sums[, unique(block)] <- t(rowsum(differ, block, reorder = FALSE))
  sums
}

# As sum_sites(), from a second reading of the `source`, whose `first` kept only a sample. Each
# batch is searched for `paralogs` if that had any. Sites that may pair with later ones wait for
# those.
sum_batches <- function(survey, source, design, first, paralogs, call) {
  totals <- held <- held_genotypes <- NULL
  take <- function(scanned, last = FALSE) {
    snps <- scanned_snps(scanned, survey$contigs, if (paralogs) batch_paralogs(scanned))
    genotypes <- cbind(scanned$genotypes, held_genotypes)
    if (!is.null(held)) {
      held$column <<- ncol(scanned$genotypes) + seq_along(held$column)
      join <- \(old, new) if (is.matrix(new)) rbind(old, new) else c(old, new)
      snps <- in_genome_order(Map(join, held[names(snps)], snps))
    }
    sites <- usable_sites(snps, survey$map)
    # A batch with no usable SNP leaves the same contig open.
    reading <- match(scanned$contigs[utils::tail(scanned$contig, 1L) + 1L], survey$contigs)
    waiting <- !last & sites$contig %in% c(reading, held$contig)[1L]
    reached <- max(sites$morgans[waiting], 0)
    waiting <- waiting & sites$morgans > reached - 1.001 * max(survey$edges)
    sums <- sum_sites(survey, sites, genotypes, call, waiting)
    totals <<- if (is.null(totals)) sums else Map(`+`, totals, sums)
    held <<- snp_rows(sites, waiting)
    held_genotypes <<- genotypes[, held$column, drop = FALSE]
  }
  batch_paralogs <- function(scanned) {
    if (!length(scanned$contig)) {
      return(NULL)
    }
    # A batch has empty lists in place of the totals of each file.
    own <- intersect(names(first), names(Filter(\(part) !identical(part, list()), scanned)))
    scanned <- replace(first, own, scanned[own])
    scanned$sites <- sorted_sites(scanned)
    review_calls(scanned, design, TRUE)$paralogs
  }
  source <- holding(source, design, if (first$sorted) held_snps(call) else Inf, take)
  # The first reading has warned of any samples that a file lacks.
  haploid <- logical(length(design$groups))
  rest <- suppressWarnings(source$count(design$groups, haploid, first$strictness))
  take(rest, last = TRUE)
  totals
}
