# Every row of the two tables of expected readings among the reference and public files.

read_expectations <- function(folder) {
  utils::read.delim(shared_path(folder, "expected.tsv"), quote = "", colClasses = "character")
}

read_row <- function(row) {
  arguments <- eval(str2lang(paste0("list(", row$arguments, ")")))
  if (is.null(arguments$popmap)) {
    return(do.call(read_sfs, c(row$file, arguments)))
  }
  counting <- c(row$file, arguments[names(arguments) != "sample_sizes"], correct = FALSE)
  counts <- suppressMessages(do.call(count_alleles, counting))
  as_sfs(counts, sample_sizes = arguments$sample_sizes %||% counts$copies)
}

# Reads a reference spectrum without the package.
plain_reference <- function(file) {
  lines <- readLines(file)
  shape <- as.integer(strsplit(sub(" [a-z].*", "", lines[1]), " ")[[1]])
  cells <- scan(text = lines[2], quiet = TRUE)
  cells[scan(text = lines[3], quiet = TRUE) == 1] <- NA
  list(cells = aperm(array(cells, rev(shape))), folded = grepl("[0-9] folded", lines[1]))
}

expect_row <- function(row) {
  pairs <- strsplit(strsplit(row$also, "; ")[[1]], "=")
  also <- lapply(pairs, function(x) strsplit(x[2], ",")[[1]])
  names(also) <- vapply(pairs, `[`, "", 1)
  if (startsWith(row$expected, "refuse")) {
    error <- expect_error(read_row(row), class = "demefit_error")
    message <- gsub(row$file, "", conditionMessage(error), fixed = TRUE)
    for (text in also$mentions) expect_match(message, text, fixed = TRUE)
    return()
  }
  expect_warning(x <- read_row(row), also$warns %||% NA)
  references <- lapply(strsplit(row$expected, ",")[[1]], plain_reference)
  spectra <- if (length(references) == 1) list(x) else x
  found <- lapply(spectra, function(x) list(cells = as.array(x), folded = x$folded))
  expect_equal(found, references, tolerance = 1e-9)
  if (!is.null(also$labels)) expect_equal(x$populations, also$labels)
  if (!is.null(also$sites)) expect_equal(sequence_length(x), as.numeric(also$sites))
  for (name in setdiff(names(also), c("labels", "sites", "warns"))) {
    expect_equal(x$records[[name]], as.numeric(also[[name]]))
  }
}

test_that("files as users bring them give the reference spectra", {
  rows <- read_expectations("inputs")
  withr::local_dir(shared_path("inputs"))
  for (i in seq_len(nrow(rows))) expect_row(rows[i, ])
})

test_that("public files give the totals and cells that were counted independently", {
  rows <- read_expectations("public")
  withr::local_dir(shared_path("public"))
  for (row in split(rows, seq_len(nrow(rows)))) {
    x <- read_row(row)
    expect_equal(paste(dim(x), collapse = ","), row$shape)
    expect_equal(x$folded, as.logical(row$folded))
    expect_equal(sum(x), as.numeric(row$total), tolerance = 1e-9)
    for (cell in strsplit(strsplit(row$cells, "; ")[[1]], "=")) {
      expect_equal(eval(str2lang(paste0("x", cell[1]))), as.numeric(cell[2]), tolerance = 1e-9)
    }
  }
})

test_that("counts in real VCFs, and in their BCFs, are exactly those of bcftools", {
  rows <- read_expectations("public")
  rows <- rows[grepl("vcf", rows$file) & !duplicated(rows$file), ]
  withr::local_dir(shared_path("public"))
  for (row in split(rows, seq_len(nrow(rows)))) {
    popmap <- eval(str2lang(paste0("list(", row$arguments, ")")))$popmap
    counts <- suppressMessages(count_alleles(row$file, popmap, correct = FALSE))
    # bcftools needs every contig declared, and is told that calls without reads are missing.
    lines <- read_lines(row$file)
    contigs <- sprintf("##contig=<ID=%s>", counts$contigs)
    vcf <- local_text(append(lines, contigs, 1))
    bcf <- withr::local_tempfile()
    bcftools("view", "-Ob", "-o", bcf, vcf)
    expect_identical(
      suppressMessages(count_alleles(bcf, popmap)), suppressMessages(count_alleles(vcf, popmap))
    )
    snps <- withr::local_tempfile()
    bcftools("view", "-m2", "-M2", "-v", "snps", "-f", "PASS,.", "-o", snps, bcf)
    if (any(grepl("^[^#].*GT:[A-Z:]*DP", utils::tail(lines, 1)))) {
      snps <- local_text(bcftools("+setGT", snps, "--", "-t", "q", "-n", ".", "-i", "FMT/DP=0"))
    }
    samples <- bcftools("query", "-l", vcf)
    groups <- assign_populations(samples, popmap)
    map <- local_text(paste(samples, groups)[!is.na(groups)])
    tagged <- withr::local_tempfile()
    bcftools("+fill-tags", snps, "-Ob", "-o", tagged, "--", "-S", map, "-t", "AC,AN")
    tags <- paste0("%", rep(c("AC_", "AN_"), each = nlevels(groups)), levels(groups))
    query <- bcftools("query", "-f", paste(c("%CHROM %POS", tags, "\n"), collapse = " "), tagged)
    ours <- with(counts, data.frame(contigs[contig], as.integer(position), derived, called))
    expect_identical(sort(do.call(paste, ours)), sort(trimws(query)))
  }
})

test_that("calls and regions as other tools write them give the right SNPs and length", {
  withr::local_dir(shared_path("inputs", "reported"))
  found <- function(..., length = NULL) {
    counts <- count_alleles(...)
    x <- as_sfs(counts, sample_sizes = counts$copies, sequence_length = length)
    c(nrow(counts$called), round(c(sequence_length(x), NA)[1]))
  }
  expect_equal(found("cohort_subset.vcf.gz", callable = "cohort.bed"), c(616, 19807))
  expect_equal(found("freebayes_mnp.vcf", length = 1000), c(4, 1000))
  expect_equal(found("multi_split.vcf", ancestral = "AA", length = 1000), c(1, 333))
  expect_equal(found("allsites_filtered.vcf"), c(15, 750))
  expect_equal(found("allsites_filtered.vcf", length = 1000), c(15, 750))
  expect_equal(found("three_snps.vcf", callable = "callableloci.bed"), c(1, 100))
  expect_equal(found("three_snps.vcf", callable = "mosdepth_default.bed"), c(2, 200))
  expect_equal(found("three_snps.vcf", callable = "targets.interval_list"), c(3, 40))
  expect_equal(found("msprime_infinite_alleles.vcf"), c(43, NA))
  expect_equal(found("gvcf_nonref.vcf"), c(1, 200))
  expect_equal(count_alleles("snp_table.txt")$derived, cbind(A = 1:2))
})
