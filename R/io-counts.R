#' Count alleles in each population
#'
#' Counts the called and derived gene copies of each population at each SNP. [as_sfs()] turns the
#' counts into a spectrum. Printing them accounts for every record and says what was found in the
#' calls, and [autoplot()][autoplot.demefit_counts] shows each sample's quality.
#'
#' Only biallelic SNPs and invariant records whose `FILTER` is `PASS` or `.` are used. Ploidy is
#' read from each call. A call with `DP` of 0 is missing, and in `./1` the called allele counts.
#' Records may come in any order, and no index is needed. A damaged record is an error that names
#' its line, and so is a file that ends early.
#'
#' Files are streamed, so memory holds only the counts: up to a quarter of
#' `options(demefit.memory_limit)`, which by default is 18 million SNPs in two populations, or 10
#' million with depths. A file may have 2 million samples, a ploidy of 1,000, and lines of 128 MiB.
#'
#' @section Flaws of real calls:
#' Unless `correct = FALSE`, these are looked for. Spectra carry what was found, and fits allow for
#' it; `vignette("calls", package = "demefit")` has the method. Clean calls give the plain counts,
#' and so does a file too small to tell.
#'
#' | flaw | shows as | what is done |
#' |---|---|---|
#' | a filter on rare alleles | too few among all the file's samples | SNPs are screened by copies |
#' | low depth | `AD` or `PL` | genotypes are called again, and sites classed by depth |
#' | the same, without those | `DP`, or missing calls | the caller's prior is undone |
#' | the caller's loss of rare alleles | too few SNPs with few reads | SNPs are screened by reads |
#' | a filter on `GQ` | shallow calls lack homozygotes | all genotypes are made to lose alike |
#' | a filter on allele balance | no heterozygote has uneven reads | the same |
#' | inbreeding | too few heterozygotes for the depth | F is measured in each population |
#' | collapsed paralogs | nearly everyone is heterozygous | those SNPs are dropped |
#'
#' If files or contigs were filtered on rare alleles by different rules, all get the strictest.
#' All but filters need diploids. Without `AD` or `PL`, shallow calls keep fewer rare alleles. Bare
#' genotypes show their depth only by `INFO`'s `DP`, or by missing calls that go with homozygosity.
#'
#' @section Records:
#' | record | counts as |
#' |---|---|
#' | `ALT` of `.`, `<NON_REF>` or `<*>` | invariant sites, up to any `END`, if it has `GT` |
#' | one of those, or `N`, beside a base | a SNP, at which calls of that allele are missing |
#' | `ALT` of `N` or another ambiguity code | a symbolic allele, not a SNP |
#' | alleles of equal length, as `CTA` and `GTC` | one record for each base that differs |
#' | alleles of unequal length | an indel, even if bases differ too |
#' | alleles that are numbers, from a simulator | a SNP |
#' | alleles of one site in a record each | the multiallelic record that they were split from |
#'
#' Each site counts once, however many records or files cover it, and it is an error if they
#' disagree. A SNP stands beside an indel or an invariant record at its position in the same file.
#' tskit rounds its positions, so there the `ID` tells sites apart.
#'
#' @section Other formats:
#' | format | populations, without `popmap` | `REF` is |
#' |---|---|---|
#' | `.bed`, beside its `.bim` and `.fam` | any families that samples share | the second allele |
#' | `.geno`, beside its `.snp` and `.ind` | those of the `.ind` file | the first allele |
#' | dadi's table, whose outgroup stands for `AA` | its own | `Allele1` |
#' | `genind`, of SNPs | its own | not known |
#'
#' PLINK 1 puts the commoner allele second unless it is run with `--keep-allele-order`. Both PLINK
#' and EIGENSTRAT write haploid calls as homozygous, so remove sex chromosomes and organelles first.
#'
#' @section Callable regions:
#' | file | the callable sites are |
#' |---|---|
#' | BED | every region; in BED12, its blocks |
#' | Picard's interval list, or lines like `chr1:101-200` | every region, counted from 1 |
#' | GATK's `CallableLoci`, or mosdepth with the same labels | the regions marked `CALLABLE` |
#' | `mosdepth --quantize` | the one bin that starts above 0 |
#'
#' Other depths, in several bins or down to 0, do not say which regions are callable, and are
#' refused. Keep the rows that you trust.
#'
#' @param x Paths of files, such as one for each chromosome: VCF (plain, gzip or bgzip), BCF,
#'   PLINK's `.bed`, EIGENSTRAT's `.geno` (plain or packed) or dadi's table of SNPs. Or a `vcfR`,
#'   `genlight` or `genind` object; or a numeric matrix of each sample's copies of the alternate
#'   allele, with `NA` for missing calls. A matrix has sample names on either its rows or its
#'   columns, and its SNPs in the order of the genome.
#' @param popmap Each sample's population: the path of a text file with samples in its first column
#'   and populations in its second, separated by tabs, commas, semicolons or spaces; a data frame
#'   like that; a vector named by sample; or the path of an EIGENSTRAT `.ind` file. Samples that it
#'   omits are left out. With `NULL`, all samples are one population, unless `x` has its own.
#' @param populations A character vector that picks and orders populations. By default all, in the
#'   order of the map.
#' @param ancestral How to tell the ancestral allele; SNPs where it cannot be told are dropped.
#'   * `NULL`: it is not known, and the spectrum will be folded.
#'   * `"AA"`: by the `AA` tag in `INFO`, in either case.
#'   * `"REF"`: it is the reference allele. That holds in simulations, but seldom in real calls.
#'   * The name of an outgroup, a population of the map or one sample, whose calls must agree.
#'   * Paths of FASTA files with the ancestral sequence, in the coordinates of the calls.
#' @param callable The path of a file of the regions in which SNPs could be called. Records
#'   outside them are dropped, and their total length gives the spectrum's sequence length.
#' @param ploidy For a matrix, `genlight` or `genind` object: gene copies in each sample, as one
#'   number or one for each. By default 2 for a matrix, and the object's own.
#' @param imputed `TRUE` to keep calls whose `DP` is 0. By default they are missing, since GATK
#'   writes `0/0` for a sample with no reads. Imputed genotypes are never called again.
#' @param pseudo_haploid `TRUE` to count one gene copy from each diploid that is never heterozygous,
#'   if it or another such sample of its population has 100 calls of each homozygote. Ancient DNA
#'   and inbred lines are written so. `FALSE` counts two.
#' @param correct `FALSE` gives the plain counts of the file's own genotypes, whatever their flaws.
#' @return A list of class `demefit_counts`. `derived` and `called` are matrices with a row for each
#'   SNP and a column for each of `populations`; without `ancestral`, `derived` counts the alternate
#'   allele. SNP `i` lies at `position[i]` of `contigs[contig[i]]`. `records` is a named vector of
#'   what became of the records. `survey` has a data frame of the `samples`, and the SNPs at each
#'   minor allele count as `rare`, and those with no alternate allele as `emptied`. `calls` is
#'   `NULL` for clean calls, or else has the `least_count` and `least_reads` of each allele that a
#'   SNP needs; the read `error`; and each population's chances of 1, 2, ... reads (`depths`),
#'   `inbreeding`, `inbreeding_se` and `ploidy`. Its
#'   `levels` has those chances in a column for each `level` of depth that a SNP may have.
#' @examples
#' example <- function(name) system.file("extdata", name, package = "demefit")
#' counts <- count_alleles(
#'   example("simulated_calls.vcf.gz"), example("simulated_popmap.txt"),
#'   ancestral = "AA"
#' )
#' counts
#' as_sfs(counts, sequence_length = 2e6)
#' @export
count_alleles <- function(x, popmap = NULL, populations = NULL, ancestral = NULL, callable = NULL,
                          ploidy = NULL, imputed = FALSE, pseudo_haploid = TRUE, correct = TRUE) {
  call <- environment()
  check_flag(imputed)
  check_flag(pseudo_haploid)
  check_flag(correct)
  source <- open_source(x, popmap, callable, ploidy, imputed, call)
  design <- sample_design(source$samples, popmap %||% source$popmap, populations, ancestral, call)
  check_polarisable(x, source, design$method, call)
  if (isTRUE(source$pooled)) design$samples[] <- NA
  scanned <- count_source(source, design$groups, pseudo_haploid, correct && !imputed)
  # Imputed genotypes rest on more than their own reads.
  if (imputed) scanned$reads <- NULL
  new_counts(review_calls(scanned, design, correct), design, ancestral, call)
}

# `x` as a source; see io-calls.R. It lasts until the frame `call` exits.
open_source <- function(x, popmap, callable, ploidy, imputed, call) {
  if (!is.null(callable)) check_file(callable, call = call)
  if (inherits(x, "vcfR")) {
    file <- tempfile("vcfR-object-", fileext = ".vcf")
    defer(call, unlink, file)
    x <- write_vcfr(x, file, call)
  }
  if (is.character(x) && !is.matrix(x) && length(x)) {
    call_source(x, callable, ploidy, imputed, call)
  } else {
    genotype_source(x, popmap, callable, ploidy, call)
  }
}

# Counts the alleles of `source`, and again if some samples prove to be pseudo-haploid, or if it is
# to `correct` a filter on genotype quality. A count has `by_sample`, with the sample_columns().
count_source <- function(source, groups, pseudo_haploid, correct) {
  scanned <- source$count(groups, logical(length(groups)))
  haploid <- pseudo_haploid & looks_haploid(scanned, groups)
  if (any(haploid)) {
    cli::cli_inform(c(
      "Counting one gene copy from {sum(haploid)} sample{?s} with no heterozygous call:
       {.val {source$samples[haploid]}}.",
      i = "To count two, give {.code pseudo_haploid = FALSE}."
    ), class = "demefit_message_haploid")
  }
  strictness <- fair_calls(if (correct) scanned$reads$balance)
  if (any(haploid) || strictness[1L] > 1) scanned <- source$count(groups, haploid, strictness)
  scanned$strictness <- strictness
  if (strictness[1L] > 1) scanned$least_depth <- as.integer(strictness[1L])
  if (strictness[2L] > 0) scanned$least_balance <- strictness[2L]
  if (scanned$unread > 0) {
    # Such calls are common, and cli takes longer over its markup than a small file takes to read.
    calls <- if (scanned$unread == 1) "call with a DP of 0 was" else "calls with a DP of 0 were"
    rlang::inform(c(
      paste(format_count(scanned$unread), calls, "dropped as missing."),
      i = "If such calls were imputed, keep them with `imputed = TRUE`."
    ), class = "demefit_message_depth")
  }
  scanned$sites <- sorted_sites(scanned)
  scanned$haploid <- source$samples[haploid]
  scanned
}

# How the samples are grouped and polarised. An outgroup is the last level of `groups`.
sample_design <- function(samples, popmap, populations, ancestral, call) {
  samples <- clean_names(samples, call)
  map <- popmap_rows(popmap %||% data.frame(samples, "pop1"), samples, call)
  method <- ancestral_method(ancestral, c(map$population, samples), call)
  if (method == "outgroup") {
    ancestral <- clean_names(ancestral, call)
    if (is.character(populations)) populations <- clean_names(populations, call)
    if (!ancestral %in% map$population) {
      others <- map$sample != ancestral
      map <- list(
        sample = c(map$sample[others], ancestral), population = c(map$population[others], ancestral)
      )
    }
    present <- map$population[map$sample %in% samples]
    populations <- populations %||% setdiff(present, ancestral)
    if (ancestral %in% populations || !length(populations)) {
      abort("The outgroup {.val {ancestral}} cannot be a study population too.", "ancestral", call)
    }
    populations <- c(populations, ancestral)
  }
  groups <- choose_populations(samples, map, populations, call)
  twice <- samples[duplicated(samples) & !is.na(groups)]
  if (length(twice)) abort("The data have two samples named {.val {twice[1]}}.", "popmap", call)
  unmapped <- setdiff(samples, map$sample)
  if (length(unmapped)) {
    cli::cli_inform(
      "Leaving out {length(unmapped)} sample{?s} that the population map lacks: {.val {unmapped}}.",
      class = "demefit_message_popmap"
    )
  }
  populations <- utils::head(levels(groups), nlevels(groups) - (method == "outgroup"))
  list(
    groups = groups, populations = populations, samples = tabulate(groups, length(populations)),
    names = samples, method = method, unmapped = unmapped
  )
}

# `scanned` is as cpp_scan_calls() gives it; genotypes without positions leave parts out.
new_counts <- function(scanned, design, ancestral, call) {
  records <- stats::setNames(scanned$records, scanned_fates())
  if (records[["snp"]] == 0) abort_no_snps(records, scanned, call)
  sites <- scanned$sites
  flipped <- alt_is_ancestral(scanned, sites, design$method, ancestral, call)
  snps <- length(flipped)
  # Every copy of a million SNPs costs garbage collections, so needless ones are avoided.
  rows <- if (anyNA(flipped)) sites$order[!is.na(flipped)[sites$order]] else sites$order
  as_is <- length(rows) == snps && !is.unsorted(rows)
  kept <- function(values) if (as_is) values else values[rows]
  study <- seq_along(design$populations)
  counts_of <- function(counts) {
    if (as_is && ncol(counts) == length(study)) counts else counts[rows, study, drop = FALSE]
  }
  flipped <- which(kept(flipped))
  # The counts of the derived allele, from those of the alternate and the reference one.
  polarised <- function(alt, ref) {
    if (length(flipped)) alt[flipped, ] <- ref[flipped, ]
    dimnames(alt) <- list(NULL, design$populations)
    alt
  }
  called <- counts_of(scanned$called)
  dimnames(called) <- list(NULL, design$populations)
  derived <- counts_of(scanned$alt)
  derived <- polarised(derived, called - derived)
  reads <- if (!is.null(scanned$alt_reads)) lapply(scanned[c("alt_reads", "ref_reads")], counts_of)
  share <- polarised_share(scanned, rows, study, design$method)
  invariant <- invariant_sites(scanned, study, design$method, share)
  records <- c(replace(records, "snp", length(rows)), no_ancestral = snps - length(rows))
  if (length(scanned$unsure)) records[["unsure"]] <- scanned$unsure
  if (length(scanned$paralogs)) records[["paralog"]] <- length(scanned$paralogs)
  counts <- list(
    populations = design$populations, derived = derived, called = called,
    copies = scanned$copies[study], samples = design$samples,
    contigs = sites$contigs, contig = kept(sites$contig), position = kept(sites$position),
    callable = callable_layout(scanned, sites, kept, quiet = !is.null(invariant)),
    invariant = invariant, ancestral = design$method, records = records,
    all_snps = (snps + scanned$lost_snps) * (length(rows) / snps / share),
    repeats = scanned$repeats, unread = scanned$unread, least_depth = scanned[["least_depth"]],
    least_balance = scanned[["least_balance"]],
    haploid = scanned$haploid, unmapped = design$unmapped,
    calls = scanned[["calls"]], survey = scanned$survey,
    level = if (!is.null(scanned[["calls"]]$levels)) kept(scanned$level),
    derived_reads = if (length(reads)) polarised(reads$alt_reads, reads$ref_reads),
    ancestral_reads = if (length(reads)) polarised(reads$ref_reads, reads$alt_reads),
    format_version = format_version
  )
  structure(counts, class = "demefit_counts")
}

# Each scanned SNP's `contig` and `position`, and the `order` that sorts them. Sorting contigs by
# name makes everything that follows independent of the order of records and files.
sorted_sites <- function(scanned) {
  contigs <- sort(scanned$contigs, method = "radix")
  contig <- match(scanned$contigs, contigs)[scanned$contig + 1L]
  order <- order(contig, scanned$position %||% seq_along(contig), method = "radix")
  list(contigs = contigs, contig = contig, position = scanned$position, order = order)
}
