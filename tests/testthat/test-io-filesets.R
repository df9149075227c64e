formats <- c("plink", "packed", "plain")

test_that("PLINK and EIGENSTRAT files give the counts of their VCF", {
  withr::local_seed(1)
  bed <- local_text("chr1 20 280")
  fasta <- local_text(c(">chr1", strrep("AGC", 100)))
  alt <- rep(c("G", "AT"), c(9, 1))
  for (samples in c(4:7, 201)) {
    genotypes <- random_genotypes(300, samples)
    map <- stats::setNames(rep_len(c("a", "b"), samples), colnames(genotypes))
    count <- function(...) suppressWarnings(count_alleles(..., ancestral = fasta, callable = bed))
    right <- count(local_vcf(as_calls(genotypes), alt = alt), map)
    for (format in formats) {
      expect_identical(count(local_fileset(genotypes, format, map, alt = alt)), right)
      expect_identical(count(local_fileset(genotypes, format, alt = alt), map), right)
    }
  }
})

test_that("the bits of a .bed file mean what PLINK says", {
  file <- local_fileset(cbind(a = 0, b = 0, c = 0, d = 0), "plink")
  # From the low bits: two of the first allele, missing, heterozygous, two of the second.
  writeBin(as.raw(c(0x6c, 0x1b, 1, strtoi("11100100", 2))), file)
  counts <- count_alleles(file, c(a = "a", b = "b", c = "c", d = "d"))
  expect_equal(c(counts$derived, counts$called), c(2, 0, 1, 0, 2, 0, 2, 2))
})

test_that("sites may be in quotes, as write.table() saves them", {
  file <- local_fileset(cbind(a = c(1, 0), b = c(2, 1)), "plink")
  right <- count_alleles(file)
  sites <- sub("bed$", "bim", file)
  utils::write.table(utils::read.table(sites), sites, row.names = FALSE, col.names = FALSE)
  expect_identical(count_alleles(file), right)
})

test_that("families, ignored samples, and sites without a place or an allele are read", {
  genotypes <- cbind(a = c(1, 0), b = c(2, 0), c = c(0, 0))
  expect_identical(count_alleles(local_fileset(genotypes, "plink"))$populations, "pop1")
  expect_identical(count_alleles(local_fileset(genotypes, "plink", 1:3))$populations, "pop1")
  counts <- count_alleles(local_fileset(genotypes, "plink", position = 0, alt = c("G", "0")))
  expect_equal(c(counts$derived), c(3, 0))
  expect_null(counts$position)
  file <- local_fileset(genotypes, "plain", c("x", "Ignore", "x"), ref = "", alt = "")
  expect_message(counts <- count_alleles(file), '"b"')
  expect_equal(counts$derived, cbind(x = 1:0))
  colnames(genotypes) <- c(1, 2, 1)
  file <- local_fileset(genotypes, "plink", c("x", "x", "y"))
  expect_equal(count_alleles(file)$derived, cbind(x = c(3, 0), y = 0))
})

test_that("files that do not belong together are refused", {
  withr::local_seed(2)
  genotypes <- random_genotypes(20, 9)
  for (format in formats) {
    edited <- function(part, edit) {
      file <- local_fileset(genotypes, format)
      extensions <- if (format == "plink") c("bed", "bim", "fam") else c("geno", "snp", "ind")
      edit(sub("[a-z]+$", extensions[part], file))
      count_alleles(file)
    }
    lines <- function(change) function(path) writeLines(change(readLines(path)), path)
    cut <- function(path) writeBin(readBin(path, "raw", file.size(path) - 2), path)
    expect_error(edited(1, cut), "do not fit")
    expect_error(edited(2, lines(function(x) x[-1])), "do not fit")
    expect_error(edited(2, lines(function(x) c(x, x[1]))), "do not fit")
    expect_error(edited(3, lines(function(x) x[-1])), "do not fit")
    expect_error(edited(2, lines(function(x) sub(" 3 ", " x ", x))), "Line 3 of the")
    expect_error(edited(2, lines(function(x) sub(" 3 ", " 0 3 ", x))), "Line 3 of the")
    expect_error(edited(2, lines(function(x) paste(x, collapse = "\r"))), "CR alone")
    expect_error(edited(3, lines(function(x) c(x, "stray"))), "Line 10 has fewer")
    expect_error(edited(3, unlink), "beside them")
  }
  file <- local_fileset(cbind(a = 1, b = 1), "plain")
  writeLines("13", file)
  expect_error(count_alleles(file), '"3" is not a genotype')
  writeLines("TGENO 2 1", file)
  expect_error(count_alleles(file), "sample by sample")
})

test_that("a changed list of samples never shifts their genotypes", {
  withr::local_seed(3)
  genotypes <- random_genotypes(20, 6)
  file <- local_fileset(genotypes, "plink", rep(c("x", "y"), 3))
  right <- count_alleles(file)
  fam <- sub("bed$", "fam", file)
  lines <- readLines(fam)
  for (heading in c("FID IID PAT MAT SEX PHENO", "#FID IID", '"V1" "V2" "V3" "V4" "V5" "V6"')) {
    writeLines(c(heading, lines), fam)
    expect_identical(count_alleles(file), right)
  }
  utils::write.table(utils::read.table(text = lines), fam, row.names = FALSE)
  expect_identical(count_alleles(file), right)
  # Five samples take as many bytes as six.
  writeLines(lines[-2], fam)
  expect_error(count_alleles(file), "do not fit")
  writeLines(c("My fish, as they were caught in May", lines), fam)
  expect_error(count_alleles(file), "Lines 1 and 2 differ")
  expect_error(count_alleles(fam), "give the .bed or .geno file")
})

test_that("alleles that are not named match no ancestral base", {
  genotypes <- cbind(a = c(1, 0, 0), b = c(2, 0, 0))
  fasta <- local_text(c(">chr1", "AAC"))
  file <- local_fileset(genotypes, "plain", ref = "", alt = "")
  expect_error(count_alleles(file, ancestral = fasta), "not given as bases")
  file <- local_fileset(genotypes, "plink", ref = c("G", "0", "C"), alt = c("A", "0", "0"))
  counts <- count_alleles(file, ancestral = fasta)
  expect_equal(c(counts$position, counts$derived), c(1, 3, 1, 0))
})

test_that("an .ind file serves as a population map", {
  file <- local_fileset(cbind(a = 1, b = 2, c = 0), "plain")
  map <- local_text(c("a M north", "b F south", "c M south"), "regrouped.ind")
  expect_equal(count_alleles(file, map)$derived, cbind(north = 1, south = 2))
})
