example_file <- function(name) system.file("extdata", name, package = "demefit", mustWork = TRUE)

example_counts <- function(...) {
  count_alleles(example_file("simulated_calls.vcf.gz"), example_file("simulated_popmap.txt"), ...)
}

# A temporary file of `lines`, or of raw bytes, that lasts as long as the calling test.
local_text <- function(lines, name = "file.txt", env = parent.frame()) {
  path <- file.path(withr::local_tempdir(.local_envir = env), name)
  writeBin(if (is.raw(lines)) lines else charToRaw(paste0(lines, "\n", collapse = "")), path)
  path
}

# The lines of a VCF. `calls` has a row for each record; a vector is split at spaces.
vcf_lines <- function(calls, contig = "chr1", position = seq_len(NROW(calls)), ref = "A", alt = "G",
                      filter = "PASS", info = ".", format = "GT", samples = NULL) {
  if (!is.matrix(calls)) calls <- do.call(rbind, strsplit(calls, " "))
  samples <- samples %||% paste0("s", seq_len(ncol(calls)))
  columns <- c("#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT", samples)
  c(
    "##fileformat=VCFv4.2", paste(columns, collapse = "\t"),
    paste(
      contig, position, ".", ref, alt, ".", filter, info, format,
      do.call(paste, c(as.data.frame(calls), sep = "\t")),
      sep = "\t"
    )
  )
}

local_vcf <- function(..., env = parent.frame()) local_text(vcf_lines(...), "calls.vcf", env)

# Diploid genotypes with a row for each SNP, and the same as calls.
random_genotypes <- function(snps, samples, missing = 0.1) {
  genotypes <- matrix(stats::rbinom(snps * samples, 2L, stats::rbeta(snps, 0.5, 1)), snps)
  genotypes[stats::runif(length(genotypes)) < missing] <- NA
  colnames(genotypes) <- paste0("s", seq_len(samples))
  genotypes
}

as_calls <- function(genotypes) {
  calls <- c("0/0", "0|1", "1/1", "./.")[replace(genotypes, is.na(genotypes), 3L) + 1L]
  matrix(calls, nrow(genotypes))
}

random_sfs <- function(shape, blocks = 3L, ...) {
  parts <- replicate(blocks, array(stats::rpois(prod(shape), 9) + 1, shape), simplify = FALSE)
  as_sfs(Reduce(`+`, parts), letters[seq_along(shape)], blocks = parts, ...)
}

bcftools <- function(...) {
  testthat::skip_if_not(nzchar(Sys.which("bcftools")), "bcftools is not installed")
  system2("bcftools", shQuote(c(...)), stdout = TRUE, stderr = FALSE)
}

# The lines of a VCF with the declarations that bcftools needs.
declare_fields <- function(lines) {
  declare <- function(kind, id, number, type) {
    sprintf('##%s=<ID=%s,Number=%s,Type=%s,Description="">', kind, id, number, type)
  }
  if (any(startsWith(lines, "##contig"))) {
    return(lines)
  }
  append(lines, after = 1, c(
    "##contig=<ID=chr1>", '##FILTER=<ID=q10,Description="">',
    declare("INFO", c("AA", "END", "MID"), 1, c("String", "Integer", "Integer")),
    declare("INFO", c("INDEL", "MULTIALLELIC"), 0, "Flag"),
    declare("FORMAT", c("GT", "DP", "MIN_DP"), 1, c("String", "Integer", "Integer")),
    declare("FORMAT", c("AD", "PL"), c("R", "G"), "Integer")
  ))
}

# What vcfR::read.vcfR() makes of these lines.
as_vcfr <- function(lines) {
  rows <- do.call(rbind, strsplit(lines[!startsWith(lines, "##")], "\t"))
  fields <- rows[-1, , drop = FALSE]
  fields[fields %in% c(".", "./.")] <- NA
  colnames(fields) <- rows[1, ]
  fix <- fields[, 1:8, drop = FALSE]
  gt <- fields[, -(1:8), drop = FALSE]
  meta <- lines[startsWith(lines, "##")]
  asS4(structure(list(), meta = meta, fix = fix, gt = gt, class = "vcfR"))
}

# The counts of a VCF, which must also be those of its vcfR object and, given bcftools, its BCF.
count_every_form <- function(lines, ...) {
  count <- function(x) suppressMessages(count_alleles(x, ...))
  file <- local_text(declare_fields(lines))
  counts <- count(file)
  testthat::expect_identical(count(as_vcfr(lines)), counts)
  if (nzchar(Sys.which("bcftools"))) {
    bcf <- withr::local_tempfile()
    bcftools("view", "-Ob", "-o", bcf, file)
    testthat::expect_identical(count(bcf), counts)
  }
  counts
}

# The path of the genotypes in a new set of files. `genotypes` is as from random_genotypes().
local_fileset <- function(genotypes, format, groups = "0", position = seq_len(nrow(genotypes)),
                          ref = "A", alt = "G", env = parent.frame()) {
  stem <- file.path(withr::local_tempdir(.local_envir = env), "data")
  write <- function(extension, ...) writeLines(paste(...), paste0(stem, extension))
  pack <- function(codes, width, weights) {
    codes <- rbind(t(codes), matrix(0, 4 * width - ncol(codes), nrow(codes)))
    as.raw(colSums(matrix(codes, 4) * weights))
  }
  index <- replace(genotypes, is.na(genotypes), 3) + 1
  recode <- function(codes) array(codes[index], dim(index))
  width <- ceiling(ncol(genotypes) / 4)
  if (format == "plink") {
    write(".fam", groups, colnames(genotypes), 0, 0, 0, -9)
    write(".bim", "chr1", ".", 0, position, alt, ref)
    bytes <- c(as.raw(c(0x6c, 0x1b, 1)), pack(recode(c(3, 2, 0, 1)), width, 4^(0:3)))
    writeBin(bytes, paste0(stem, ".bed"))
    return(paste0(stem, ".bed"))
  }
  write(".ind", "  ", colnames(genotypes), "U", groups)
  write(".snp", "  rs", "chr1", 0, position, ref, alt)
  if (format == "packed") {
    width <- max(width, 48)
    header <- charToRaw(sprintf("GENO %7d %7d 0 0", ncol(genotypes), nrow(genotypes)))
    bytes <- c(header, raw(width - length(header)), pack(recode(c(2, 1, 0, 3)), width, 4^(3:0)))
    writeBin(bytes, paste0(stem, ".geno"))
  } else {
    write(".geno", apply(recode(c(2, 1, 0, 9)), 1, paste, collapse = ""))
  }
  paste0(stem, ".geno")
}

# Counts without what is tallied record by record, in which a repeated site counts again.
by_site <- function(counts) {
  counts$repeats <- counts$survey$samples <- NULL
  counts
}
