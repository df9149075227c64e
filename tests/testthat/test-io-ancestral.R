test_that("the AA tag polarises in either case, and nothing else is taken for it", {
  info <- c("AA=A", "X_AA=A;AA=g|||", "AA=T", "AA=.", "EAA=A", "AA=AG")
  counts <- count_alleles(local_vcf(rep("0/1 0/0", 6), info = info), ancestral = "AA")
  expect_equal(c(counts$derived, counts$records[["no_ancestral"]]), c(1, 3, 4))
  expect_error(count_alleles(local_vcf("0/1"), ancestral = "AA"), "No record has an AA tag")
})

test_that("an outgroup polarises where its calls agree", {
  file <- local_vcf(paste("0/1 0/0", c("0/0 0/0", "1/1 ./.", "0/0 1/1", "./. ./.")))
  map <- c(s3 = "out", s1 = "a", s2 = "a", s4 = "out")
  counts <- count_alleles(file, map, ancestral = "out")
  expect_equal(counts$derived, cbind(a = c(1, 3)))
  expect_equal(c(count_alleles(file, map, "a", ancestral = "s4")$derived), c(1, 3))
  expect_error(count_alleles(file, map, c("a", "out"), ancestral = "out"), "study population")
  expect_error(count_alleles(file, map, ancestral = "chimp"), "no population, sample or file")
})

test_that("FASTA files polarise by position, under the usual spellings of a contig", {
  file <- local_vcf(
    rep("0/1 0/0", 6),
    contig = c("chr2", "chr1", "chr1", "chr1", "chr1", "chr3"), position = c(70001, 5, 1, 3, 99, 1)
  )
  fasta <- c(
    local_text(c(">1 first", "AC", "NCg", ">other", "GGG")),
    local_text(c(">ANCESTOR_for_chromosome:x:2:1:70001:1", paste0(strrep("C", 7e4), "G")))
  )
  counts <- count_alleles(file, ancestral = fasta)
  expect_equal(c(counts$position, counts$derived), c(1, 5, 70001, 1, 3, 3))
  expect_error(count_alleles(file, ancestral = local_text(c(">z", "A"))), "No FASTA base")
  unrelated <- local_text(c(">chr1", strrep("ACGT", 10)))
  expect_warning(count_alleles(local_vcf(rep("0/1", 40)), ancestral = unrelated), "assembly")
})
