# Whether a locus fits infinite sites, and a first genealogy for it.

# Each site's carriers of the allele that the first copy lacks.
site_clades <- function(alleles) {
  alleles != rep(alleles[1, ], each = nrow(alleles))
}

# Adds the sites to a perfect phylogeny, largest clade first. Vertex 0 is the first copy's
# haplotype. Returns each copy's vertex, and each other vertex's parent and the mutations between
# them; or NULL if the sites fit no tree.
perfect_phylogeny <- function(alleles) {
  clades <- site_clades(alleles)
  sizes <- colSums(clades)
  vertex <- integer(nrow(alleles))
  parent <- mutations <- size <- integer()
  for (site in order(-sizes)[seq_len(sum(sizes > 0))]) {
    above <- unique(vertex[clades[, site]])
    if (length(above) > 1L) {
      return(NULL)
    }
    if (above > 0L && size[above] == sizes[site]) {
      mutations[above] <- mutations[above] + 1L
    } else {
      new <- length(parent) + 1L
      parent[new] <- above
      mutations[new] <- 1L
      size[new] <- sizes[site]
      vertex[clades[, site]] <- new
    }
  }
  list(vertex = vertex, parent = parent, mutations = mutations)
}

breaks_infinite_sites <- function(locus) {
  !has_states(locus) && is.null(perfect_phylogeny(locus$alleles))
}

# For each site, the last earlier one with which it shows all four gametes, or 0.
last_conflicts <- function(alleles) {
  clades <- site_clades(alleles) + 0
  sizes <- colSums(clades)
  sites <- seq_along(sizes)
  conflicts <- lapply(split(sites, sites %/% 256L), function(some) {
    shared <- crossprod(clades, clades[, some, drop = FALSE])
    conflict <- shared > 0 & shared < outer(sizes, sizes[some], pmin) & outer(sites, some, "<")
    apply(conflict * sites, 2, max)
  })
  as.integer(unlist(conflicts, use.names = FALSE))
}

# Each vertex of the phylogeny joins its lineages one by one, from the tips inward.
resolved_phylogeny <- function(alleles) {
  tree <- perfect_phylogeny(alleles)
  tips <- nrow(alleles)
  parent <- mutations <- integer(2L * tips - 1L)
  haplotype <- tree$vertex
  vertices <- seq(0L, length(tree$parent))
  lineages <- split(seq_len(tips), factor(tree$vertex, vertices))
  for (vertex in rev(vertices)) {
    # The first copy joins last, so that one side of the root has no mutations.
    waiting <- rev(lineages[[vertex + 1L]])
    top <- waiting[1]
    for (lineage in waiting[-1]) {
      node <- length(haplotype) + 1L
      haplotype[node] <- vertex
      parent[c(top, lineage)] <- node
      top <- node
    }
    if (vertex > 0L) {
      mutations[top] <- tree$mutations[vertex]
      above <- tree$parent[vertex] + 1L
      lineages[[above]] <- c(lineages[[above]], top)
    }
  }
  list(parent = parent, haplotype = haplotype, mutations = mutations)
}

# A genealogy that fits the data, with every coalescence above the split at time `split`, in the
# form that the sampler saves.
first_genealogy <- function(locus, mutation_rate, split, wait) {
  tips <- nrow(locus$alleles)
  tree <- if (has_states(locus)) {
    clustered_tree(locus$states, is_stepwise(locus))
  } else {
    resolved_phylogeny(locus$alleles)
  }
  genealogy <- list(
    parent = tree$parent - 1L, haplotype = tree$haplotype, mutations = tree$mutations,
    population = c(rep(0:1, locus$sample_sizes), integer(tips - 1L)),
    time = mutation_rate * c(numeric(tips), split + wait * cumsum(1 / choose(tips:2, 2))),
    migration_branch = integer(), migration_time = numeric(), split = mutation_rate * split,
    inheritance = locus$inheritance, mutation_rate = mutation_rate
  )
  if (has_states(locus)) genealogy$characters <- locus_characters(locus)
  genealogy
}
