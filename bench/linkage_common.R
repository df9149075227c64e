# Simulated genotypes to check two-locus statistics. PEER_PYTHON needs msprime 1.4 or later.

library(demefit)

# The `genotypes` and `sites` of one of the models in peers/linkage_calls.py, with each diploid's
# `first` copy. The simulation is kept in `folder`.
simulated_calls <- function(model, seed, folder) {
  file <- file.path(folder, paste0(model, "-", seed))
  if (!file.exists(file)) {
    script <- c("bench/peers/linkage_calls.py", model, folder, seed)
    stopifnot(system2(Sys.getenv("PEER_PYTHON"), shQuote(script)) == 0)
  }
  diploids <- if (model %in% c("decline", "constant")) 50 else 20
  bytes <- memDecompress(readBin(file, "raw", file.size(file)), "gzip")
  rows <- t(matrix(readBin(bytes, "integer", length(bytes) / 4), 2 + 2 * diploids))
  first <- rows[, 2 * seq_len(diploids) + 1]
  genotypes <- first + rows[, 2 * seq_len(diploids) + 2]
  colnames(genotypes) <- paste0("s", seq_len(diploids))
  sites <- data.frame(contig = rows[, 1] + 1L, position = rows[, 2])
  list(genotypes = genotypes, first = first, sites = sites)
}

# `calls` may have `reads`, which are what follows each GT as AD and DP.
write_vcf <- function(calls, file) {
  fixed <- c("#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT")
  fields <- c("0/0", "0/1", "1/1", "./.")[replace(calls$genotypes, is.na(calls$genotypes), 3) + 1]
  if (!is.null(calls$reads)) fields <- paste0(fields, calls$reads)
  middle <- paste0(".\tA\tG\t.\tPASS\t.\tGT", if (!is.null(calls$reads)) ":AD:DP")
  columns <- asplit(matrix(fields, nrow(calls$genotypes)), 2)
  records <- do.call(paste, c(calls$sites, middle, columns, sep = "\t"))
  header <- paste(c(fixed, colnames(calls$genotypes)), collapse = "\t")
  writeLines(c("##fileformat=VCFv4.2", header, records), file)
}

# The value of `expression`, which is computed once and kept as `name` in `folder`.
kept <- function(folder, name, expression) {
  file <- file.path(folder, paste0(name, ".rds"))
  if (!file.exists(file)) saveRDS(expression, file)
  readRDS(file)
}

cpu_seconds <- function(expression) sum(system.time(expression)[-3])
