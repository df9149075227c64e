# Genotypes with known flaws, as matrices with a row for each SNP. bench/detection.R uses these too.

# Frequencies are drawn from a `spectrum` of 1, 2, ... derived copies in a much larger sample. Of
# the `sites` drawn, only those that vary among the `diploids` are kept.
drawn_genotypes <- function(sites, diploids, inbreeding = 0, spectrum = 1 / seq_len(4 * diploids)) {
  frequency <- sample.int(length(spectrum), sites, TRUE, spectrum) / (length(spectrum) + 1)
  copy <- function() matrix(stats::runif(sites * diploids) < frequency, sites)
  first <- copy()
  second <- copy()
  selfed <- stats::runif(length(first)) < rep(inbreeding, each = sites)
  second[selfed] <- first[selfed]
  genotypes <- first + second
  colnames(genotypes) <- paste0("s", seq_len(diploids))
  frequent(genotypes, 1)
}

minor_copies <- function(genotypes) {
  alt <- rowSums(genotypes, na.rm = TRUE)
  pmin(alt, 2 * rowSums(!is.na(genotypes)) - alt)
}

# A `least` below 1 is a frequency.
frequent <- function(genotypes, least) {
  if (least < 1) least <- least * 2 * rowSums(!is.na(genotypes))
  genotypes[minor_copies(genotypes) >= least, , drop = FALSE]
}

without_calls <- function(genotypes, share) {
  replace(genotypes, stats::runif(length(genotypes)) < share, NA)
}

# The `ref` and `alt` reads of each call, and the `genotypes` of a caller that believes every read.
# It keeps the sites with `least` reads of each allele.
drawn_reads <- function(genotypes, depth, error = 0, least = 2) {
  depths <- stats::rpois(length(genotypes), depth)
  alt <- ref <- genotypes
  alt[] <- stats::rbinom(length(depths), depths, c(error, 0.5, 1 - error)[genotypes + 1])
  ref[] <- depths - alt
  genotypes[] <- replace((alt > 0) + (ref == 0), depths == 0, NA)
  kept <- pmin(rowSums(alt), rowSums(ref)) >= least
  lapply(list(genotypes = genotypes, ref = ref, alt = alt), function(x) x[kept, , drop = FALSE])
}

# The lines of a VCF of those, with some of the fields AD, DP and PL (as in bcftools).
reads_vcf <- function(reads, fields = c("AD", "DP"), ...) {
  ref <- c(reads$ref)
  alt <- c(reads$alt)
  key <- paste(reads$genotypes, ref, alt)
  first <- !duplicated(key)
  ref <- ref[first]
  alt <- alt[first]
  discount <- c(0.915, 0.922, 0.93)[pmin(ref, alt, 2) + 1]
  against <- function(reads) 30 * (1 - discount^reads) / (1 - discount)
  cost <- cbind(against(alt), 3.01 * (ref + alt), against(ref))
  cost <- pmin(round(cost - apply(cost, 1, min)), 255)
  likelihoods <- paste(cost[, 1], cost[, 2], cost[, 3], sep = ",")
  values <- list(AD = paste0(ref, ",", alt), DP = ref + alt, PL = likelihoods)[fields]
  calls <- do.call(paste, c(list(as_calls(cbind(reads$genotypes[first]))), values, sep = ":"))
  calls <- matrix(calls[match(key, key[first])], nrow(reads$ref))
  vcf_lines(calls, format = paste(c("GT", fields), collapse = ":"), ...)
}

# The `parents`, and then `each` children of each of their first `couples` couples.
with_children <- function(parents, couples = ncol(parents) %/% 2, each = 1) {
  gamete <- \(i) stats::rbinom(nrow(parents), 1, parents[, i] / 2)
  children <- sapply(rep(seq_len(couples), each), \(i) gamete(i) + gamete(ncol(parents) + 1 - i))
  genotypes <- cbind(parents, children)
  colnames(genotypes) <- paste0("s", seq_len(ncol(genotypes)))
  genotypes
}

# Two species of these `genotypes` each, with as many fixed differences as SNPs of their own.
two_species <- function(genotypes) {
  none <- 0 * genotypes
  both <- rbind(cbind(genotypes, none), cbind(none, genotypes), cbind(none, none + 2))
  both[sample(nrow(both)), ]
}
