# Genotype matrices and adegenet's objects, as sources for count_alleles(); see io-calls.R.

genotype_source <- function(x, popmap, callable, ploidy, call) {
  if (is.data.frame(x)) x <- as.matrix(x)
  table <- if (inherits(x, "genlight")) {
    genlight_table(x, ploidy, call)
  } else if (inherits(x, "genind")) {
    genind_table(x, ploidy, call)
  } else if (is.matrix(x) && is.numeric(x)) {
    matrix_table(x, popmap, ploidy %||% 2L, call)
  } else {
    expected <- "paths of files of calls, a numeric matrix, or a genlight, genind or vcfR object"
    abort_argument(x, expected, "x", call)
  }
  if (!is.null(callable)) {
    abort(c(
      "{.arg callable} needs files of calls or a vcfR object.",
      i = "Give {.fn as_sfs} a {.arg sequence_length} instead."
    ), "argument", call)
  }
  ploidy <- table$ploidy
  fits <- is.numeric(ploidy) && length(ploidy) %in% c(1L, length(table$samples))
  if (!fits || !all(ploidy %in% 1:1000)) {
    abort_argument(ploidy, "a number from 1 to 1000, or one for each sample", "ploidy", call)
  }
  if (!is.null(names(ploidy)) && setequal(names(ploidy), table$samples)) {
    ploidy <- ploidy[table$samples]
  }
  table$ploidy <- rep_len(as.integer(ploidy), length(table$samples))
  list(
    samples = table$samples, popmap = table$popmap, has_alleles = FALSE, table = table,
    count = function(groups, haploid, ...) count_genotypes(table, groups, haploid, call)
  )
}

# A table has `samples`, `ploidy`, the number of `snps`, `genotypes(i)` for sample i, and where
# they are known each SNP's `contig` and `position`, how many loci were `multiallelic`, and the
# `copies(i)` of all alleles in each call.
matrix_table <- function(x, popmap, ploidy, call) {
  names <- lapply(1:2, function(axis) dimnames(x)[[axis]])
  named <- lengths(names) > 0L
  if (all(named) && !is.null(popmap)) {
    mapped <- suppressWarnings(popmap_rows(popmap, unlist(names), call))$sample
    found <- vapply(names, function(axis) sum(clean_names(axis, call) %in% mapped), 0L)
    named <- found == max(found)
  }
  if (sum(named) != 1L) {
    abort(c(
      "It is not clear whether the samples are the rows or the columns of {.arg x}.",
      i = "Give one of the two, and only one, the sample names that {.arg popmap} has."
    ), "argument", call)
  }
  list(
    samples = names[[which(named)]], ploidy = ploidy, snps = dim(x)[!named],
    genotypes = if (named[1L]) function(i) x[i, ] else function(i) x[, i]
  )
}

genlight_table <- function(x, ploidy, call) {
  rlang::check_installed("adegenet", "to read a genlight object.", call = call)
  # adegenet unpacks these bytes in C, and trusts their number.
  fits <- function(sample) {
    bytes <- lengths(sample@snp)
    all(
      isTRUE(sample@n.loc == x@n.loc), length(bytes) > 0L, vapply(sample@snp, is.raw, TRUE),
      bytes == bytes[1L], 8 * bytes >= x@n.loc, sample@NA.posi <= x@n.loc
    )
  }
  if (!isTRUE(all(vapply(x@gen, fits, TRUE)))) {
    abort("The genlight object is damaged: its samples differ in their SNPs.", "damaged", call)
  }
  samples <- adegenet::indNames(x) %||% as.character(seq_len(adegenet::nInd(x)))
  if (is.null(ploidy)) {
    ploidy <- unname(adegenet::ploidy(x))
    # Unless it is told, adegenet takes a diploid with no homozygous alternate call as haploid.
    if (length(unique(ploidy)) > 1L) {
      abort(c(
        "The samples of {.arg x} differ in ploidy, which adegenet may have guessed.",
        i = "Give {.code ploidy = 2} for diploids, or {.code ploidy = adegenet::ploidy(x)}."
      ), "argument", call)
    }
  }
  populations <- adegenet::pop(x)
  list(
    samples = samples, ploidy = ploidy, snps = adegenet::nLoc(x),
    genotypes = function(i) as.integer(x@gen[[i]]),
    popmap = if (!is.null(populations)) data.frame(samples, populations),
    contig = adegenet::chromosome(x), position = adegenet::position(x)
  )
}

# A genind object has a column for each allele of each locus.
genind_table <- function(x, ploidy, call) {
  if (!identical(x@type, "codom") || !is.matrix(x@tab) || length(x@loc.fac) != ncol(x@tab)) {
    abort("The genind object must hold codominant genotypes.", "argument", call)
  }
  # A subset of samples keeps the columns of alleles that it lacks.
  present <- which(colSums(x@tab, na.rm = TRUE) > 0)
  columns <- split(present, x@loc.fac[present], drop = TRUE)
  alleles <- lengths(columns)
  if (!length(alleles) || any(alleles > 4L) || mean(alleles > 2L) > 0.5) {
    abort(c(
      "The loci of the genind object are not SNPs: they have up to {max(alleles, 0)} alleles.",
      i = "Microsatellites and haplotypes have no site frequency spectrum."
    ), "argument", call)
  }
  last <- vapply(columns[alleles <= 2L], max, 0L)
  first <- vapply(columns[alleles <= 2L], min, 0L)
  varies <- first != last
  samples <- rownames(x@tab) %||% as.character(seq_len(nrow(x@tab)))
  list(
    samples = samples, ploidy = ploidy %||% unname(x@ploidy), snps = length(last),
    genotypes = function(i) x@tab[i, last] * varies, multiallelic = sum(alleles > 2L),
    copies = function(i) x@tab[i, last] + x@tab[i, first] * varies,
    popmap = if (!is.null(x@pop)) data.frame(samples, x@pop)
  )
}

count_genotypes <- function(table, groups, haploid, call) {
  members <- split(seq_along(groups), addNA(groups))
  left_out <- length(members)
  sums <- lapply(seq_along(members), function(group) {
    sum_genotypes(members[[group]], group == left_out, table, haploid, call)
  })
  part <- function(name, groups = -left_out) lapply(unname(sums[groups]), `[[`, name)
  by_sample <- matrix(0, length(groups), 8L, dimnames = list(NULL, sample_columns()))
  by_sample[unlist(members), ] <- do.call(rbind, part("by_sample", TRUE))
  lost <- table$multiallelic %||% 0
  fates <- scanned_fates()
  written <- Reduce(function(a, b) Map(`+`, a, b), part("written", TRUE))
  c(
    sapply(c("alt", "called", "heterozygotes"), \(x) do.call(cbind, part(x)), simplify = FALSE),
    list(written = written, doubletons = function() doubleton_carriers(table, written)),
    list(copies = unlist(part("copies")), by_sample = by_sample, tallied = table$snps),
    list(records = table$snps * (fates == "snp") + as.double(lost) * (fates == "multiallelic")),
    list(lost_snps = lost, repeats = 0, unread = 0), genotype_sites(table)
  )
}

# One group's part of the counts. Samples that are `left_out` only help to find filters, so those
# that cannot be read are passed over.
sum_genotypes <- function(members, left_out, table, haploid, call) {
  genotypes <- function(row) checked_genotypes(table, members[row], call)
  if_readable <- function(row) {
    tryCatch(genotypes(row), demefit_error = function(error) rep(NA_integer_, table$snps))
  }
  ploidy <- table$ploidy[members]
  haploid <- haploid[members]
  sums <- cpp_sum_genotypes(if (left_out) if_readable else genotypes, table$snps, ploidy, haploid)
  other <- rowSums(sums$kinds) * (ploidy != 2L)
  by_sample <- cbind(
    sums$kinds * (ploidy == 2L), other, sums$kinds[, 2L] * (ploidy != 2L), other * ploidy,
    matrix(0, length(members), 2L)
  )
  list(
    written = sums[c("alt", "called", "heterozygotes")],
    alt = sums$alt - sums$halved_alt, called = sums$called - sums$halved, by_sample = by_sample,
    heterozygotes = if (all(ploidy == 2L & !haploid)) sums$heterozygotes else rep(-1L, table$snps),
    copies = sum(ploidy - haploid)
  )
}

checked_genotypes <- function(table, i, call) {
  values <- table$genotypes(i)
  if (!is.null(table$copies)) values[incomplete_calls(table, i, call)] <- NA
  limits <- c(min(values, 0, na.rm = TRUE), max(values, 0, na.rm = TRUE))
  if (limits[1L] >= 0 && limits[2L] <= table$ploidy[i]) {
    genotypes <- as.integer(values)
    if (is.integer(values) || !any(genotypes != values, na.rm = TRUE)) {
      return(genotypes)
    }
  }
  abort(c(
    "Sample {.val {table$samples[i]}} has the genotype
     {setdiff(values[!is.na(values)], 0:table$ploidy[i])[1]}, but a ploidy of {table$ploidy[i]}.",
    i = "Genotypes count one allele, from 0 to {.arg ploidy}. Missing calls are {.code NA}."
  ), "counts", call)
}

# adegenet keeps a call that lacks an allele, and takes haploid data as diploid unless it is told.
incomplete_calls <- function(table, i, call) {
  copies <- table$copies(i)
  ploidy <- table$ploidy[i]
  most <- max(copies, 0, na.rm = TRUE)
  if (most > 0 && most != ploidy) {
    abort(c(
      "Sample {.val {table$samples[i]}} has up to {most} allele{?s} in a call, but a ploidy of
       {ploidy}.",
      i = "Give the right {.arg ploidy}."
    ), "counts", call)
  }
  which(copies != ploidy)
}

# Contigs alone still keep loci whole. Positions alone could lie on any contig, and are not used.
genotype_sites <- function(table) {
  if (is.null(table$contig) || anyNA(table$contig)) {
    return(list(contigs = "", contig = integer(table$snps), position = NULL))
  }
  contig <- factor(table$contig)
  usable <- length(table$position) && all(is.finite(table$position) & table$position >= 0)
  list(
    contigs = levels(contig), contig = as.integer(contig) - 1L,
    position = if (usable) as.double(table$position)
  )
}
