test_that("every way of writing calls gives the counts of the genotypes", {
  withr::local_seed(1)
  for (samples in c(1:5, 37)) {
    genotypes <- random_genotypes(60, samples)
    map <- stats::setNames(rep_len(c("a", "b"), samples), colnames(genotypes))
    sums <- function(x) t(rowsum(t(x), map, na.rm = TRUE))
    calls <- as_calls(genotypes)
    uncovered <- ifelse(is.na(genotypes), "0/0:0,0:0", paste0(calls, ":3,7:10"))
    for (file in c(local_vcf(calls), local_vcf(uncovered, format = "GT:AD:DP"))) {
      counts <- suppressMessages(count_alleles(file, map))
      expect_equal(counts$derived, sums(genotypes))
      expect_equal(counts$called, sums(2 * !is.na(genotypes)))
    }
  }
})

test_that("ploidy and missing alleles are read from each call", {
  calls <- c("1 0/1/1/1 ./1", ". |0|1 1|.", "1:. 1/1:0 0/1:05")
  counts <- suppressMessages(count_alleles(local_vcf(calls, format = c("GT", "GT", "GT:DP"))))
  expect_equal(c(counts$derived, counts$called, counts$copies), c(5, 2, 2, 6, 3, 3, 7))
})

test_that("large files, in pieces and on threads, keep their order and line numbers", {
  withr::local_seed(2)
  genotypes <- random_genotypes(6000, 60)
  lines <- vcf_lines(as_calls(genotypes), contig = rep(c("b", "a"), 3000))
  counts <- count_alleles(local_text(lines))
  expect_equal(c(counts$derived), rowSums(genotypes, na.rm = TRUE)[counts$position])
  expect_identical(count_alleles(local_text(c(lines[1:2], sample(lines[-(1:2)])))), counts)
  parts <- c(local_text(lines[1:900]), local_text(lines[-(3:900)]))
  expect_identical(count_alleles(parts), counts)

  declared <- c(sprintf("##contig=<ID=%s>", c("a", "b")), "##FORMAT=<ID=GT,Number=1,Type=String>")
  vcf <- local_text(append(lines, declared, 1))
  lines[c(5000, 5900)] <- sub("\tGT\t.", "\tGT\t2", lines[c(5000, 5900)])
  expect_error(count_alleles(local_text(lines)), 'Line 5000: sample "s1" has "2')
  for (type in c("-Oz", "-Ob", "-Ou")) {
    packed <- withr::local_tempfile()
    bcftools("view", type, "-o", packed, vcf)
    expect_identical(count_alleles(packed), counts)
    bytes <- readBin(packed, "raw", file.size(packed))
    for (cut in c(1, 28, 3001)) {
      expect_error(count_alleles(local_text(utils::head(bytes, -cut))), "truncated")
    }
  }
})

test_that("files may order their samples differently, or lack some", {
  first <- local_vcf("1/1 0/0")
  second <- local_vcf("0/1 1/1", contig = "chr2", samples = c("s2", "s1"))
  third <- local_vcf("0/1", contig = "chr3")
  expect_warning(counts <- count_alleles(c(first, second, third), c(s1 = "a", s2 = "b")), "s2")
  expect_equal(c(counts$derived, counts$called), c(2, 2, 1, 0, 1, 0, 2, 2, 2, 2, 2, 0))
  expect_error(count_alleles(c(first, first)), "twice")
  expect_error(count_alleles(local_vcf("0/1 0/1", samples = c("s", "s"))), "two samples")
})

test_that("a damaged record is an error with its file and line", {
  good <- vcf_lines(c("0/1 0/0", "0/1 1/1"))
  damaged <- function(from, to) count_alleles(local_text(c(good, sub(from, to, good[4])), "x.vcf"))
  expect_error(damaged("\t1/1", ""), "x.vcf.*Line 5: the record has 10 .* 11")
  expect_error(damaged("1/1", "1/1\t0/0"), "Line 5: the record has 12")
  expect_error(damaged("PASS(.*)\t1/1", "q10\\1"), "Line 5: the record has 10")
  expect_error(damaged("\t2\t", "\ttwo\t"), "position")
  expect_error(damaged("GT", "DP:GT"), "GT must come first")
  for (call in c("1/", "1-1", "1/10", "A/G")) expect_error(damaged("1/1", call), "not a genotype")
  expect_error(damaged("\tG\t", "\t.\t"), "not a genotype")
  expect_error(count_alleles(local_text(c(good, sub("s2", "s3", good[2])))), "second header")
  expect_error(count_alleles(local_text(good[-2])), "not a VCF")
  expect_error(count_alleles(local_text(gsub("\t", " ", good))), "tabs")
  spaced <- function(line) replace(good, line, gsub("\t(s|./.)", "  \\1", good[line]))
  expect_error(count_alleles(local_text(spaced(2))), "line 2 has spaces where tabs belong")
  expect_error(count_alleles(local_text(spaced(3))), "Line 3.*where tabs belong")
  expect_error(count_alleles(local_vcf("30,0,30", format = "PL")), "FORMAT has no GT")
  expect_error(count_alleles(local_text(raw())), "empty")
})

test_that("a last line needs no line ending, but must be whole", {
  bytes <- charToRaw(paste(vcf_lines(c("0/1 0/0", "0/1 1/1")), collapse = "\n"))
  expect_equal(c(count_alleles(local_text(bytes))$derived), c(1, 3))
  for (cut in 1:25) expect_error(count_alleles(local_text(utils::head(bytes, -cut))), "truncated")
})

test_that("counts beyond the memory limit are refused", {
  withr::local_options(demefit.memory_limit = 1e5)
  expect_error(example_counts(), "memory limit")
})

test_that("calls without reads are reported, and kept if they were imputed", {
  lines <- vcf_lines(c("0/1:9 0/1:0", "./.:0 1/1:4"), format = "GT:DP")
  expect_message(counts <- count_alleles(local_text(lines)), "1 call with a DP of 0.*imputed =")
  expect_output(print(counts), "DP of 0.*: 1")
  expect_equal(c(count_every_form(lines)$called), c(2, 2))
  expect_equal(c(count_every_form(lines, imputed = TRUE)$called), c(4, 2))
})

test_that("substitutions of equal length are taken base by base", {
  lines <- vcf_lines(
    c("0/1 0/0", "0/1 1/1", "1/2 0/2", "1/2 0/0", "0/1 0/2", "0/1 0/0"),
    position = 1:6 * 10, ref = c("GAT", "CTA", "CTA", "CT", "CT", "CTA"),
    alt = c("GCT", "GTC", "GTA,GTC", "GA,AT", "GT,C", "GC"),
    info = c("AA=GCT", "AA=CTC", "AA=CTA", "AA=CT", "AA=CT", ".")
  )
  counts <- count_every_form(lines, ancestral = "AA")
  expect_equal(counts$position, c(11, 20, 22, 30, 32, 41))
  expect_equal(c(counts$derived), c(3, 3, 1, 3, 2, 1))
  expect_equal(counts$records[c("multiallelic", "indel")], c(multiallelic = 2, indel = 1))
  expect_equal(count_every_form(lines, callable = local_text("chr1 21 30"))$position, c(22, 30))
  many <- vapply(1:11, function(i) paste(replace(rep("A", 11), i, "G"), collapse = ""), "")
  lines <- vcf_lines("0/11 10/11", ref = strrep("A", 11), alt = paste(many, collapse = ","))
  expect_equal(c(count_every_form(lines)$derived), c(rep(0, 9), 1, 2))
})

test_that("numbers are alleles, and ambiguity codes are not", {
  lines <- vcf_lines(rep("0/1 1/1", 3), ref = c(8, 10, 99), alt = c(9, 11, 100))
  expect_equal(count_every_form(lines)$position, 1:3)
  lines <- vcf_lines(
    c(rep("0/1 0/0", 4), "0/1 2/0"),
    ref = c("A", "N", "A", "I", "A"), alt = c("N", "G", "R", "D", "G,N")
  )
  counts <- count_every_form(lines)
  expect_equal(c(counts$position, counts$derived, counts$called, counts$all_snps), c(5, 1, 3, 1))
})

test_that("gVCFs give their SNPs and their length", {
  length_of <- function(other, block = "0/0:9", format = "GT:DP") {
    lines <- vcf_lines(
      c(paste(block, block), "0/1:9 0/2:9", "0/0:9 0/0:9", "0/0:9 0/0:9", "0/0:0 0/0:0"),
      position = c(1, 100, 101, 200, 201), alt = paste0(c("", "G,", "", "", ""), other),
      info = c("END=99", ".", "END=200", "INDEL", "END=900"), format = format
    )
    counts <- count_every_form(lines)
    expect_equal(c(counts$derived, counts$called), c(1, 3))
    sequence_length(as_sfs(counts, sample_sizes = 3))
  }
  expect_equal(length_of("<NON_REF>"), 200)
  expect_equal(length_of("<*>", format = "GT:MIN_DP"), 200)
  expect_equal(length_of("<NON_REF>", block = "./.:9"), 101)
  # freebayes gives its blocks no calls.
  lines <- vcf_lines(
    c("9", "0/1:9"),
    position = c(1, 100), alt = c("<*>", "G"), info = c("END=99", "."), format = c("DP", "GT:DP")
  )
  expect_null(count_every_form(lines)$invariant)
})

test_that("split records count as those that they were split from", {
  lines <- vcf_lines(
    c("0/1 0/0", "1/2 2/2", "0/1 2/2", "1/2 0/2", "0/1 0/0", "0/1 0/2", rep("0/0 0/0", 20)),
    position = c(1:4, 7:28), ref = c("A", "A", "A", "CTA", rep("A", 22)),
    alt = c("G", "C,G", "T,*", "GTA,GTC", "G,<NON_REF>", "C,G", rep(".", 20)),
    filter = c(rep(".", 5), "q10", rep(".", 20))
  )
  joined <- count_every_form(lines)
  expect_equal(c(joined$position, joined$derived), c(1, 4, 6, 7, 1, 3, 2, 1))
  split <- count_every_form(bcftools("norm", "-m-", local_text(declare_fields(lines))))
  expect_identical(by_site(split), by_site(joined))
})

test_that("an indel that has lost its allele is no invariant site in a BCF without AA", {
  lines <- vcf_lines(
    c("0/1:9", "0/0:9", "0/0:9"),
    alt = c("G", ".", "."), info = c(".", "INDEL", "."), format = "GT:DP"
  )
  lines <- grep("ID=(AA|MID),", declare_fields(lines), value = TRUE, invert = TRUE)
  records <- count_every_form(lines)$records
  expect_equal(records[c("invariant", "indel")], c(invariant = 1, indel = 1))
})

test_that("spaces around a filter are no part of it", {
  file <- local_vcf(rep("0/1", 3), filter = c(" PASS ", ". ", " q10"))
  expect_equal(count_alleles(file)$position, 1:2)
})

test_that("a SNP stands beside an indel, and simulators may share a position", {
  lines <- vcf_lines(c("0/1", "1/1"), position = 5, alt = c("G", "AT"))
  expect_equal(count_every_form(lines)$all_snps, 1)
  lines <- vcf_lines(c("0/1", "0/1", "1/1"), position = 5, ref = 0, alt = 1)
  lines[3:5] <- paste0("chr1\t5\t", 1:3, substring(lines[3:5], 9))
  expect_equal(c(count_every_form(lines)$derived), c(1, 1, 2))
  info <- paste0("MID=", 1:3, c(";MULTIALLELIC", ";MULTIALLELIC", ""))
  counts <- count_every_form(vcf_lines(c("0/1", "1/1", "0/1"), position = c(5, 5, 6), info = info))
  expect_equal(c(counts$position, counts$all_snps), c(6, 2))
  expect_equal(c(count_alleles(local_vcf(c("0/1", "1/1"), position = 0))$derived), 1:2)
})

test_that("overlapping files and records count each site once", {
  withr::local_seed(3)
  alt <- sample(c(".", "G", "G,T"), 9000, replace = TRUE, prob = c(90, 9, 1))
  genotypes <- random_genotypes(9000, 12) * (alt != ".")
  filter <- sample(c(".", "q10"), 9000, replace = TRUE, prob = c(9, 1))
  lines <- vcf_lines(as_calls(genotypes), rep(1:2, each = 4500), 1:4500, alt = alt, filter = filter)
  frame <- environment()
  part <- function(rows) local_text(lines[c(1:2, rows + 2)], env = frame)
  for (bed in list(NULL, local_text(c("1 100 4000", "2 0 900")))) {
    whole <- count_alleles(local_text(lines), callable = bed)
    same <- function(...) {
      counts <- count_alleles(vapply(list(...), part, ""), callable = bed)
      expect_gt(counts$repeats, 0)
      # Records that lie outside the regions are not compared.
      counts$records[["outside"]] <- whole$records[["outside"]]
      expect_identical(by_site(counts), by_site(whole))
    }
    same(3000:9000, 1:5000)
    same(1:9000, 1:9000)
    same(sample(c(1:9000, sample(9000, 500))))
  }
  blocks <- function(position, end, call = "0/0") {
    snp <- vcf_lines("0/1", position = 150)
    c(snp, vcf_lines(call, position = position, alt = ".", info = paste0("END=", end))[-(1:2)])
  }
  counts <- count_every_form(blocks(c(1, 60, 70, 140), c(100, 145, 80, 200)))
  expect_equal(sequence_length(as_sfs(counts, sample_sizes = 2)), 200)
  expect_error(count_alleles(local_text(blocks(1:2, 9, c("0/0", "./.")))), "about position 2 ")
})

test_that("records that disagree about a site are refused", {
  first <- vcf_lines("0/1 0/0", position = 7)
  others <- list(
    list("1/1 0/0"), list("0/1 ./."), list("0/1 0/0", ref = "C"), list("0/1 0/0", filter = "q10")
  )
  for (other in others) {
    second <- do.call(vcf_lines, c(other, position = 7))
    expect_error(count_alleles(local_text(c(first, second[3]))), 'Two records.*7 of "chr1"')
    expect_error(count_alleles(c(local_text(first), local_text(second))), "Files 1 and 2 disagree")
  }
  for (alt in c(".", "T")) {
    second <- local_vcf("0/0 0/0", position = 7, alt = alt)
    expect_error(count_alleles(c(local_text(first), second)), "Files 1 and 2 disagree")
  }
})

test_that("dadi's table of SNPs brings its own populations", {
  lines <- c(
    "# two genes", "Human Chimp Allele1 YRI CEU Allele2 YRI CEU Gene Position",
    "ACG ATG C 29 24 T 1 0 abc 289", "CCT CCT C 27 20 G 3 2 abc 345", "-A- --- A 9 9 G 1 1 xyz 12"
  )
  counts <- count_alleles(local_text(lines))
  expect_equal(counts$derived, cbind(YRI = c(1, 3, 1), CEU = c(0, 2, 1)))
  expect_equal(counts$called, cbind(YRI = c(30, 30, 10), CEU = c(24, 22, 10)))
  expect_equal(counts$position, c(289, 345, 12))
  expect_output(print(counts), "YRI  30 gene copies")
  polarised <- count_alleles(local_text(lines), populations = "CEU", ancestral = "AA")
  expect_equal(c(polarised$derived), c(24, 2))
  unplaced <- count_alleles(local_text(sub(" [^ ]+ [^ ]+$", "", lines)))
  expect_equal(as_sfs(unplaced, sample_sizes = c(10, 10))$records[["used"]], 3)
  quoted <- gsub("([[:alpha:]][^ ]*)", '"\\1"', lines)
  expect_identical(count_alleles(local_text(quoted)), counts)
  expect_error(count_alleles(local_text(sub(" 27 ", " 2 7 ", lines))), 'Line 4: .* "C" and "20"')
  expect_error(count_alleles(local_text(sub(" 27 ", " x ", lines))), 'Line 4: "x" is not a count')
  expect_error(count_alleles(local_text(sub(" 27 ", " ", lines))), "Line 4: the row has 9")
  expect_error(count_alleles(local_text(sub("CEU G", "CHB G", lines))), "same populations")
  expect_error(count_alleles(local_text(paste(lines[-1], collapse = "\r"))), "CR alone")
})

test_that("edited objects and wrong calls to the readers are errors", {
  object <- as_vcfr(vcf_lines(c("0/1", "1/1")))
  attr(object, "gt") <- attr(object, "gt")[1, , drop = FALSE]
  expect_error(count_alleles(object), class = "demefit_error_damaged")
  file <- local_vcf("0/1")
  scan <- function(groups, populations, haploid = FALSE) {
    input <- list(path = file, sites = "", groups = groups, haploid = haploid)
    cpp_scan_calls(list(input), populations, character(), FALSE, 1e9, function(...) NULL, 1L, 0)
  }
  for (group in c(-1L, 2L, NA)) expect_error(scan(group, 1L), "out of range")
  expect_error(scan(0L, 1L, logical()), "Each sample")
  expect_error(scan(0L, 0L), "out of range")
  fasta <- local_text(c(">a", "ACGT"))
  expect_error(cpp_fasta_bases(fasta, "a", c(0L, 9L), 1), "do not match")
  expect_error(cpp_fasta_bases(fasta, "a", c(0L, 1L), NaN), "in order")
  for (shape in list(integer(), 7L, c(-2L, -3L), NA_integer_)) {
    expect_error(cpp_format_cells(1:6, shape, 6L, " "), "damaged")
  }
  for (width in c(0L, 4L)) expect_error(cpp_format_cells(1:6, 6L, width, " "), "damaged")
})

test_that("tskit's sites stay apart when their positions round alike", {
  lines <- vcf_lines(c("0|1 0|0", "0|1 1|1", "0|1 1|0"), position = 5, ref = c("A", "A", "C"))
  lines[3:5] <- mapply(sub, "\t[.]\t", paste0("\t", 0:2, "\t"), lines[3:5])
  expect_error(count_alleles(local_text(lines)), "disagree")
  lines <- append(lines, "##source=tskit 1.0.3", 1)
  expect_equal(sort(c(count_every_form(lines)$derived)), 1:3)
  expect_equal(sort(c(count_alleles(c(local_text(lines), local_text(lines)))$derived)), 1:3)
})

test_that("samples are tallied alike wherever they fall in a block, in VCF and in BCF", {
  withr::local_seed(11)
  # Over 255 SNPs and 240 samples, counts outgrow their bytes; over 127 reads, BCF's do.
  for (case in list(c(15, 40), c(16, 9), c(33, 400), c(270, 60))) {
    genotypes <- random_genotypes(300, case[1])
    genotypes[, 1L] <- 0L
    draw <- function() array(sample(0:case[2], length(genotypes), TRUE), dim(genotypes))
    ref <- draw() + 1L
    alt <- draw()
    calls <- array(paste0(as_calls(genotypes), ":", ref, ",", alt, ":", ref + alt), dim(ref))
    file <- local_text(declare_fields(vcf_lines(calls, format = "GT:AD:DP")))
    groups <- factor(c(NA, sample(2L, case[1] - 1L, TRUE, c(9, 1))), 1:2)
    scan <- function(path) {
      call_source(path, NULL, NULL, FALSE, environment())$count(groups, logical(case[1]))
    }
    scanned <- scan(file)
    sums <- function(x) sapply(1:2, \(p) rowSums(x[, groups %in% p, drop = FALSE], na.rm = TRUE))
    expect_equal(scanned$alt, sums(genotypes))
    kinds <- sapply(0:2, function(copies) colSums(genotypes == copies, na.rm = TRUE))
    expect_equal(scanned$by_sample[, 1:3], kinds, ignore_attr = TRUE)
    alt[is.na(genotypes)] <- NA
    expect_equal(scanned$by_sample[, "reads"], colSums(ref + alt, na.rm = TRUE))
    chances <- sapply(c(0.002, 0.5, 0.998), \(p) stats::dbinom(c(alt), c(ref + alt), p, log = TRUE))
    expect_equal(scanned$reads$recalled$alt, sums(array(max.col(chances, "first") - 1, dim(alt))))
    expect_equal(scanned$reads$recalled$alt_reads, pmin(sums(alt), 255))
    depths <- (ref + alt)[, -1L]
    level <- pmin(1 + floor(5 * log2(rowMeans(depths, na.rm = TRUE)) + 1e-9), 31)
    expect_equal(scanned$reads$level, level)
    cells <- pmin(depths, 63L) + 63L * (level - 1)
    expect_equal(c(rowSums(scanned$reads$depths, dims = 2L)), tabulate(cells, 63L * 31L))
    if (!nzchar(Sys.which("bcftools"))) next
    binary <- withr::local_tempfile(fileext = ".bcf")
    bcftools("view", "-Ob", "-o", binary, file)
    expect_identical(scan(binary), scanned)
  }
})
