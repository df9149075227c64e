# Shallow calls as real callers make them. The scripts in bench/ use these too.

# As drawn_reads(), but samples differ in depth by about a third, and sites by the share `spread`.
# A call is the likeliest genotype, under a `prior` from the site's frequency or else a flat one.
# The file keeps sites with four reads of each allele, and then calls of at least that `quality`.
sequenced_calls <- function(genotypes, depth, spread = 0, quality = 0, prior = FALSE) {
  error <- 0.001 / 3
  sites <- rep(1, nrow(genotypes))
  if (spread > 0) sites <- stats::rgamma(sites, spread^-2, spread^-2)
  means <- depth * sites %o% stats::rgamma(ncol(genotypes), 8, 8)
  reads <- drawn_reads(genotypes, means, error, least = 4) # nolint: object_usage_linter.
  alt <- c(reads$alt)
  ref <- c(reads$ref)
  fits <- outer(alt, log10(c(error, 0.5, 1))) + outer(ref, log10(c(1, 0.5, error)))
  if (prior) {
    p <- rep_len(rowMeans(reads$alt / (reads$alt + reads$ref), na.rm = TRUE), length(alt))
    fits <- fits + log10(cbind((1 - p)^2, 2 * p * (1 - p), p^2))
  }
  best <- pmax(fits[, 1], fits[, 2], fits[, 3])
  second <- rowSums(fits) - best - pmin(fits[, 1], fits[, 2], fits[, 3])
  lost <- alt + ref == 0 | 10 * (best - second) < quality
  reads$genotypes[] <- replace(max.col(fits, "first") - 1, lost, NA)
  reads$alt[lost] <- reads$ref[lost] <- 0
  reads
}

# Writes the perfect calls of field_calls() again, as sequenced_calls() makes them from `reads`.
resequence <- function(file, reads, fields = c("AD", "DP")) {
  columns <- utils::read.delim(file, skip = 5, colClasses = "character")[-(1:9)]
  genotypes <- vapply(columns, match, integer(nrow(columns)), c("0/0", "0/1", "1/1")) - 1
  calls <- do.call("sequenced_calls", c(list(genotypes), reads))
  loci <- paste0("locus", seq_len(nrow(calls$ref)))
  fixed <- list(contig = loci, info = "AA=A", samples = names(columns))
  writeLines(do.call("reads_vcf", c(list(calls, fields), fixed)), file)
}
