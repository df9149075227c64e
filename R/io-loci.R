#' Read and write sequence loci
#'
#' `read_loci()` reads aligned, phased sequences and microsatellites from two populations, for
#' [fit_im()]. It tells the format from the text, and reads gzip. `write_loci()` writes an IMa file.
#'
#' * **IMa `.u` files**, as for IMa, IMa2 or IMa3. Inheritance scalars and mutation rates (per locus
#'   and year) are kept; ranges on the rates are not. Loci marked `I` (infinite sites), `H` (HKY) or
#'   `S` (stepwise) keep their model. Stepwise alleles are numbers of repeats, with none missing,
#'   and linked ones (`S2`, `S3` and so on) are one locus, with the sum of their rates. Joint (`J`)
#'   loci are left out, with a message.
#' * **ms output**, or that of msms or scrm, with a locus for each replicate. Allele 1 is taken to
#'   be derived.
#' * **FASTA alignments**, with a file for each locus and a sequence for each gene copy.
#'
#' As in IMa3, sites with a gap, an `N` or an ambiguity code in any copy are dropped and counted,
#' and under infinite sites so are those with three or more bases. Under that model no two sites
#' show all four gametes, and a locus in which some do is an error unless `hky` or `trim` is set.
#' Choose `hky` where sites mutate more than once, as in mitochondria, and `trim` where the locus
#' recombines, which HKY would mistake for more mutation. Trimming to the longest stretch favours
#' stretches with few mutations, so it lowers estimates of theta.
#'
#' `write_loci()` keeps each variable site of an infinite-sites locus in its place, with the bases
#' `A` and `T` for its alleles. HKY and stepwise loci keep their bases and repeats. It warns when it
#' changes a name: IMa allows no spaces, and gives a gene copy's name ten columns.
#'
#' @param files A character vector of paths.
#' @param popmap For FASTA, the population of each sequence: a path, a data frame or a named vector,
#'   as for [count_alleles()]. Sequences that it leaves out are not used.
#' @param populations Two names that pick and order the populations. They are needed when there are
#'   more than two. Those of ms output are `"pop1"`, `"pop2"` and so on. A locus with fewer than two
#'   copies in them is left out, with a message. The model knows nothing of the other populations,
#'   so gene flow by way of them can pass for gene flow between these two.
#' @param sample_sizes For ms output, the gene copies in each population, in order, and named if you
#'   wish. By default they come from `-I` on its first line.
#' @param trim A flag. `TRUE` cuts each locus to its longest stretch that fits infinite sites, and
#'   scales its mutation rate to match.
#' @param hky `TRUE` puts every locus that breaks the four-gamete rule under HKY. A character vector
#'   names the loci to put under it, whether they break the rule or not. HKY needs the whole
#'   alignment, with its constant sites, so there is a warning if over half of the sites vary.
#' @param loci Loci, from `read_loci()` or [simulate_loci()].
#' @param file A path.
#' @return `read_loci()` gives [loci][demefit_loci]. `write_loci()` gives `file`, invisibly.
#' @examples
#' loci <- read_loci(system.file("extdata", "simulated_loci.u", package = "demefit"))
#' loci
#' write_loci(loci[1:2], tempfile(fileext = ".u"))
#' @export
read_loci <- function(files, popmap = NULL, populations = NULL, sample_sizes = NULL, trim = FALSE,
                      hky = FALSE) {
  call <- environment()
  if (!is.character(files) || length(files) == 0L) abort_argument(files, "paths", "files", call)
  for (file in files) check_file(file, "files")
  if (!is.null(populations) && !(is.character(populations) && is_distinct_pair(populations))) {
    abort_argument(populations, "two different names", "populations", call)
  }
  check_remedies(trim, hky, call)
  if (!is.null(populations)) populations <- clean_names(populations, call)
  alignments <- lapply(unname(files), read_alignments, sample_sizes = sample_sizes, call = call)
  alignments <- map_sequences(unlist(alignments, recursive = FALSE), popmap, populations, call)
  names(alignments) <- make_distinct(field_of(alignments, "name", ""))
  if (!is.null(populations)) alignments <- sampled_in(alignments, populations, call)
  populations <- populations %||% levels(alignments[[1]]$population)
  read <- lapply(alignments, alignment_locus, populations = populations, call = call)
  new_loci(fit_infinite_sites(put_under_hky(read, hky, call), trim, call))
}

check_remedies <- function(trim, hky, call) {
  check_flag(trim, call = call)
  if (!is.character(hky)) check_flag(hky, call = call)
  if (trim && isTRUE(hky)) {
    abort("Set {.arg trim} or {.arg hky}, or name the loci that are to be HKY.", "argument", call)
  }
}

is_distinct_pair <- function(x) length(x) == 2L && !anyNA(x) && all(nzchar(x)) && x[1] != x[2]

# A list of alignments, each with a `name`, named `sequences` or a matrix of `repeats`, their
# `population` (a factor, or NULL if the map gives it), and any further `fields` of its locus.
read_alignments <- function(file, sample_sizes, call) {
  # Text copied from a web page or a manual has no-break spaces.
  lines <- gsub("\u00a0", " ", read_lines(file, call), fixed = TRUE)
  if (any(grepl("^\\s*segsites:", lines, perl = TRUE))) {
    return(parse_ms(lines, file, sample_sizes, call))
  }
  if (!any(grepl("^\\s*>", lines, perl = TRUE)) || !is.na(first_ima_locus(lines))) {
    return(parse_ima(lines, file, call))
  }
  name <- tools::file_path_sans_ext(basename(file), compression = TRUE)
  list(list(name = name, sequences = read_fasta(file, call)))
}

# Gives FASTA alignments their populations.
map_sequences <- function(alignments, popmap, populations, call) {
  unmapped <- vapply(alignments, function(x) is.null(x$population), TRUE)
  if (any(unmapped) == is.null(popmap)) {
    abort(if (is.null(popmap)) {
      "FASTA alignments need a {.arg popmap} that gives each sequence's population."
    } else {
      "{.arg popmap} is only for FASTA alignments; other formats give their own populations."
    }, "argument", call)
  }
  if (is.null(popmap)) {
    return(alignments)
  }
  samples <- unique(unlist(lapply(alignments[unmapped], function(x) names(x$sequences))))
  assigned <- assign_populations(samples, popmap, populations, call)
  alignments[unmapped] <- lapply(alignments[unmapped], function(x) {
    c(x, list(population = assigned[match(names(x$sequences), samples)]))
  })
  alignments
}

population_copies <- function(alignment, populations, call) {
  known <- levels(alignment$population)
  absent <- setdiff(populations, known)
  if (length(populations) != 2L || length(absent) > 0L) {
    abort(c(
      "Locus {.val {alignment$name}} has the {cli::qty(known)}population{?s} {.val {known}}.",
      x = if (length(absent) > 0L) "It has no {.val {absent}}.",
      i = "The model needs the same two at every locus. Choose them with {.arg populations}."
    ), "populations", call)
  }
  split(seq_along(alignment$population), alignment$population)[populations]
}

# A study of many populations need not have every locus in the two that were picked.
sampled_in <- function(alignments, populations, call) {
  counts <- vapply(alignments, \(x) sum(lengths(population_copies(x, populations, call))), 1L)
  few <- names(alignments)[counts < 2L]
  if (all(counts < 2L)) abort("No locus has two gene copies in {.val {populations}}.", "loci", call)
  if (length(few) > 0L) {
    cli::cli_inform(
      "Left out {length(few)} loc{?us/i} with fewer than two gene copies in {.val {populations}}:
       {.val {few}}.",
      class = "demefit_message_unsampled"
    )
  }
  alignments[counts >= 2L]
}

choose_copies <- function(alignment, populations, call) {
  copies <- population_copies(alignment, populations, call)
  count <- sum(lengths(copies))
  if (count < 2L || count > most_tips) {
    abort(
      "Locus {.val {alignment$name}} has {count} gene cop{?y/ies}, but needs 2 to {most_tips}.",
      "loci", call
    )
  }
  copies
}

# A matrix of gene copies by sites: 1 to 4 for a base (or 1 and 2 for ms's alleles), and 0 for none.
code_bases <- function(sequences, name, binary, call) {
  widths <- nchar(sequences, "bytes")
  odd <- which(widths != widths[1])[1]
  if (!is.na(odd)) {
    abort(
      "Locus {.val {name}} is not aligned: {.val {names(sequences)[1]}} has {widths[1]} sites and
       {.val {names(sequences)[odd]}} has {widths[odd]}.", "loci", call
    )
  }
  check_memory(16 * sum(as.double(widths)), "A locus", "Use shorter loci", call)
  symbols <- if (binary) c("0", "1") else c("Aa", "Cc", "Gg", "TtUu")
  codes <- rep(NA_integer_, 255L)
  codes[utf8ToInt("-?*NnXxRrYySsWwKkMmBbDdHhVv")] <- 0L
  codes[utf8ToInt(paste(symbols, collapse = ""))] <- rep(seq_along(symbols), nchar(symbols))
  bytes <- unlist(lapply(sequences, charToRaw), use.names = FALSE)
  bases <- matrix(codes[as.integer(bytes)], widths[1], length(sequences))
  if (anyNA(bases)) {
    at <- which(is.na(bases), arr.ind = TRUE)[1, ]
    found <- substr(sequences[at[2]], at[1], at[1])
    abort(
      "Locus {.val {name}} has {.val {found}}, which is not a base, at site {at[1]} of
       {.val {names(found)}}.", "loci", call,
      found = found
    )
  }
  t(bases)
}

# A list with the `locus`, as from sequence_locus() if it has sequences.
alignment_locus <- function(alignment, populations, call) {
  copies <- choose_copies(alignment, populations, call)
  if (!is.null(alignment$repeats)) {
    repeats <- alignment$repeats[unlist(copies), , drop = FALSE]
    return(list(locus = rlang::exec(stepwise_locus, repeats, lengths(copies), !!!alignment$fields)))
  }
  sequences <- alignment$sequences[unlist(copies)]
  bases <- code_bases(sequences, alignment$name, isTRUE(alignment$fields$polarized), call)
  rownames(bases) <- names(sequences)
  read <- sequence_locus(bases, lengths(copies), alignment$fields)
  if (ncol(read$locus$alleles) > most_variable_sites) {
    abort(
      "Locus {.val {alignment$name}} has {ncol(read$locus$alleles)} variable sites; the limit is
       {most_variable_sites}.", "loci", call
    )
  }
  read
}

# A `locus` that may not fit infinite sites yet, with its `bases`. `usable` marks the columns with
# no gap and at most two bases.
sequence_locus <- function(bases, sample_sizes, fields) {
  polarized <- isTRUE(fields$polarized)
  alleles <- site_clades(bases)
  usable <- colSums(bases == 0L) == 0L
  positions <- which(usable & colSums(alleles) > 0L)
  present <- lapply(1:4, function(base) colSums(bases[, positions, drop = FALSE] == base) > 0L)
  usable[positions] <- Reduce(`+`, present) == 2L
  positions <- positions[usable[positions]]
  alleles <- (if (polarized) bases == 2L else alleles)[, positions, drop = FALSE] + 0L
  # A file of nothing but variable sites does not tell the length of the locus.
  sites <- if (polarized || length(positions) == sum(usable)) NA else sum(usable)
  locus <- rlang::exec(
    new_locus, alleles, sample_sizes, positions, sites,
    dropped = sum(!usable), !!!fields
  )
  list(locus = locus, usable = usable, bases = bases)
}

# Gives their bases to the results of alignment_locus() that the file or `hky` puts under HKY.
put_under_hky <- function(read, hky, call) {
  named <- if (is.character(hky)) hky
  unknown <- setdiff(named, names(read))
  if (length(unknown) > 0L) {
    abort("{.arg hky} names {.val {unknown}}, but the loci are {.val {names(read)}}.", "loci", call)
  }
  marked <- vapply(read, \(x) x$locus$model == "H", NA)
  wanted <- marked | names(read) %in% named
  if (isTRUE(hky)) wanted <- wanted | vapply(read, \(x) breaks_infinite_sites(x$locus), NA)
  for (i in which(wanted)) {
    locus <- read[[i]]$locus
    if (is_stepwise(locus) || locus$polarized) {
      abort("HKY needs bases, and locus {.val {names(read)[i]}} has only alleles.", "loci", call)
    }
    read[[i]]$locus <- hky_locus(read[[i]])
    if (ncol(read[[i]]$locus$states) == 0L) {
      abort("Locus {.val {names(read)[i]}} has no site with every base known.", "loci", call)
    }
  }
  warn_of_saturation(lapply(read[wanted & !marked], `[[`, "locus"))
  read
}

# A file made for infinite sites often leaves out the constant ones.
warn_of_saturation <- function(loci) {
  dense <- names(loci)[variable_sites(loci) > vapply(loci, \(x) ncol(x$states), 1L) / 2]
  if (length(dense) > 0L) {
    warn(c(
      "Over half of the sites of {.val {dense}} vary.",
      i = "HKY needs the constant sites too. Without them it would inflate theta and t."
    ), "constant_sites")
  }
}

# Turns the results of alignment_locus() into loci, by trimming or by an error that names the sites.
fit_infinite_sites <- function(read, trim, call) {
  broken <- vapply(read, function(x) breaks_infinite_sites(x$locus), TRUE)
  if (any(broken) && !trim) {
    causes <- vapply(utils::head(read[broken], 5L), describe_conflict, "")
    lines <- sprintf("{.val {names(causes)[%1$d]}}: {causes[[%1$d]]}", seq_along(causes))
    has_bases <- !any(vapply(read[broken], \(x) x$locus$polarized, NA))
    abort(c(
      "{sum(broken)} loc{?us does/i do} not fit infinite sites.", rlang::set_names(lines, "x"),
      i = if (has_bases) "If sites mutated more than once, {.code hky = TRUE} allows for that.",
      i = "If the cause is recombination, {.code trim = TRUE} keeps the longest stretch of each
           locus that fits."
    ), "infinite_sites", call)
  }
  loci <- lapply(read, `[[`, "locus")
  loci[broken] <- lapply(read[broken], trim_locus)
  loci
}

describe_conflict <- function(read) {
  positions <- read$locus$positions
  conflicts <- last_conflicts(read$locus$alleles)
  later <- utils::head(which(conflicts > 0L), 3L)
  pairs <- paste(positions[conflicts[later]], "and", positions[later], collapse = ", ")
  more <- if (sum(conflicts > 0L) > 3L) ", and more,"
  paste0("sites ", pairs, more, " break the four-gamete rule")
}

# Keeps the longest run of usable sites with no conflict in it.
trim_locus <- function(read) {
  locus <- read$locus
  # A stretch that ends just before variable site i starts just after variable site after[i].
  after <- c(0L, cummax(last_conflicts(locus$alleles)))
  edges <- c(0L, cumsum(read$usable)[locus$positions], sum(read$usable) + 1L)
  widths <- edges[-1] - edges[after + 1L] - 1L
  end <- which.max(widths)
  kept <- after[end] + seq_len(end - 1L - after[end])
  locus$alleles <- locus$alleles[, kept, drop = FALSE]
  locus$positions <- locus$positions[kept]
  locus$trimmed <- sum(read$usable) - widths[end]
  locus$mutation_rate <- locus$mutation_rate * max(widths[end], 1L) / sum(read$usable)
  if (!is.na(locus$sites)) locus$sites <- widths[end]
  locus
}

#' @rdname read_loci
#' @export
write_loci <- function(loci, file) {
  loci <- check_loci(loci)
  check_string(file)
  write_lines(format_ima(loci, environment()), file)
}
