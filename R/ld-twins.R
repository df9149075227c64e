# Individuals that were sampled twice. Such a pair shares all its linkage, as only a very small
# population would, and so passes for a recent fall in size.

# One pair matters only beyond this distance in Morgans, and in a sample of up to so many.
twin_distance <- 0.002
most_twin_samples <- 300L
twin_snps <- 2000

# Of how many `snps` one is compared, or NULL if none need be. `bins` are in Morgans.
twin_step <- function(snps, bins) if (max(bins) > twin_distance) ceiling(snps / twin_snps)

# For each pair within each population of so many `samples`, a row of two sums over the SNPs at
# which both are called: their squared differences, and their heterozygotes. The `genotypes` are
# packed, with the first of each word's individuals in the highest bit that is used.
twin_sums <- function(genotypes, samples) {
  words <- (samples + 63L) %/% 64L
  do.call(rbind, Map(function(count, before) {
    if (count > most_twin_samples) {
      return(matrix(0, 0L, 2L))
    }
    i <- seq_len(count) - 1L
    word <- i %/% 64L
    bit <- pmin(count - 64L * word, 64L) - 1L - i %% 64L
    has <- function(offset) {
      bytes <- genotypes[16L * (before + word) + offset + bit %/% 8L + 1L, , drop = FALSE]
      (bytes & as.raw(2^(bit %% 8L))) != 0
    }
    reference <- has(0L)
    alternate <- has(8L)
    called <- reference | alternate
    both <- \(x) tcrossprod(x, called) + tcrossprod(called, x)
    u <- reference - alternate
    pairs <- lower.tri(diag(count))
    cbind((both(u^2) - 2 * tcrossprod(u))[pairs], both(reference & alternate)[pairs])
  }, samples, cumsum(words) - words))
}

# Full sibs have half as many squared differences as heterozygotes, and other pairs more
# (Manichaikul et al. 2010). Errors of calling leave a few.
check_no_twins <- function(sums, design, call) {
  twins <- which(sums[, 1L] < 0.1 * sums[, 2L] & sums[, 2L] >= 50)
  if (length(twins)) {
    names <- Filter(\(own) length(own) <= most_twin_samples, split(design$names, design$groups))
    pairs <- unlist(lapply(names, utils::combn, 2L, paste, collapse = " and "))[twins] # nolint
    abort(c(
      "Some samples have nearly the same genotypes: {paste(pairs, collapse = '; ')}.",
      i = "That would pass for a recent fall in size. Leave one of each pair out of {.arg popmap}."
    ), "calls", call)
  }
}
