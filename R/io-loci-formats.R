# IMa files and ms output, to and from the alignments of read_alignments().

split_words <- function(line) strsplit(trimws(line), "\\s+")[[1]]

is_count_line <- function(lines) grepl("^\\s*\\d{1,9}\\s*(#.*)?$", lines)

ima_content <- function(lines) which(!grepl("^\\s*(#|$)", lines, perl = TRUE))

# Among the lines that are neither blank nor comments, the first locus line after a count.
first_ima_locus <- function(lines) {
  lines <- utils::head(lines[ima_content(lines)], 1000L)
  starts <- grepl("^\\s*\\S+(\\s+\\d{1,9}){2,}\\s+[A-Za-z]", lines, perl = TRUE)
  which(starts & c(FALSE, utils::head(is_count_line(lines), -1L)))[1]
}

parse_ima <- function(lines, file, call) {
  at <- first_ima_locus(lines)
  numbers <- ima_content(lines)
  lines <- lines[numbers]
  fail <- function(at, message, envir = parent.frame()) {
    place <- cli::format_inline("Line {numbers[at]} of {.file {file}}")
    abort(paste("{place}", message), "format", call, envir = rlang::env(envir, place = place))
  }
  if (is.na(at) || at < 3L) {
    abort(c(
      "{.file {file}} is not an IMa file, ms output or a FASTA alignment.",
      i = "An IMa file has a title, the number of populations, their names, the number of loci, and
           then a line such as {.code locus1 10 12 350 I 1} before each locus's sequences."
    ), "format", call)
  }
  populations <- parse_ima_populations(clean_names(lines[seq_len(at - 2L)], call), fail)
  count <- as.integer(sub("#.*", "", lines[at - 1L]))
  if (count == 0L) fail(at - 1L, "says that there are no loci.")
  alignments <- vector("list", min(count, length(lines)))
  for (i in seq_len(count)) {
    if (at > length(lines)) fail(at - 1L, "ends the file after {i - 1} of {count} loci.")
    alignments[[i]] <- parse_ima_locus(lines, at, populations, fail)
    at <- at + 1L + length(alignments[[i]]$population)
  }
  if (at <= length(lines)) {
    warn(
      "{.file {file}} declares {count} loc{?us/i}, so text from line {numbers[at]} is not read.",
      "extra_text"
    )
  }
  alignments <- without_joint(alignments, file, call)
  warn_of_lengths(alignments)
  warn_of_scalars(alignments)
  warn_of_names(alignments)
  alignments
}

warn_of_names <- function(alignments) {
  odd <- Filter(\(x) length(x$doubtful) > 0L, alignments)
  if (length(odd) > 0L) {
    warn(c(
      "Names and data may be split wrongly in {.val {field_of(odd, 'name', '')}}, where a gene copy
       is read as {.val {odd[[1]]$doubtful}}.",
      i = "Check the locus's length or number of microsatellites, and that each row is one gene
           copy. If the names are right, write them without spaces."
    ), "names")
  }
}

warn_of_scalars <- function(alignments) {
  names <- field_of(alignments, "name", "")
  tiny <- names[vapply(alignments, \(x) x$fields$inheritance < 0.01, TRUE)]
  if (length(tiny) > 0L) {
    warn(c(
      "The inheritance scalar of {.val {tiny}} is below 0.01, like a mutation rate.",
      i = "The scalar comes first, as in {.code I 1 2e-6}."
    ), "scalars")
  }
  partial <- names[field_of(alignments, "partly_rated", TRUE)]
  if (length(partial) > 0L) {
    warn(c(
      "Only some microsatellites of {.val {partial}} have a mutation rate, so none is used.",
      i = "Give a rate for each one that is linked."
    ), "scalars")
  }
}

without_joint <- function(alignments, file, call) {
  joint <- vapply(alignments, function(x) x$fields$model == "J", TRUE)
  reason <- c(i = "Only infinite sites ({.val I}), HKY ({.val H}) and stepwise mutation ({.val S})
                   can be analysed.")
  if (all(joint)) {
    abort(c("Every locus in {.file {file}} has a joint ({.val J}) model.", reason), "format", call)
  }
  if (any(joint)) {
    cli::cli_inform(c(
      "Left out {sum(joint)} joint loc{?us/i} of {.file {file}}:
       {.val {field_of(alignments[joint], 'name', '')}}.",
      reason
    ), class = "demefit_message_joint")
  }
  alignments[!joint]
}

# Single steps seldom leave five alleles that all lie a multiple of some motif's length apart.
warn_of_lengths <- function(alignments) {
  in_bases <- function(alleles) {
    alleles <- unique(alleles)
    length(alleles) >= 5L && any(colSums(outer(alleles - alleles[1], c(2, 3, 5), "%%")) == 0)
  }
  odd <- vapply(alignments, \(x) !is.null(x$repeats) && any(apply(x$repeats, 2, in_bases)), TRUE)
  if (any(odd)) {
    warn(c(
      "The alleles of {.val {field_of(alignments[odd], 'name', '')}} look like lengths in bases.",
      i = "Stepwise loci need numbers of repeats. Lengths would inflate theta and t."
    ), "repeats")
  }
}

# The header ends with the names, then perhaps a tree. Since IMa2 their number comes before them.
parse_ima_populations <- function(header, fail) {
  at <- length(header) - (length(header) > 1L && grepl("^\\s*\\(", header[length(header)]))
  populations <- split_words(sub("\\s#.*", "", header[at]))
  counted <- at > 1L && is_count_line(header[at - 1L])
  expected <- if (counted) as.integer(sub("#.*", "", header[at - 1L])) else 2L
  if (length(populations) != expected || anyDuplicated(populations)) {
    fail(at, "should name {expected} different population{?s}, but has {.val {populations}}.")
  }
  populations
}

parse_ima_locus <- function(lines, at, populations, fail) {
  words <- split_words(gsub("\\s(#.*|\\([^)]*\\)?)", " ", lines[at]))
  counts <- words[1L + seq_len(length(populations) + 1L)]
  code <- toupper(words[length(populations) + 3L])
  if (!all(grepl("^\\d{1,9}$", counts), grepl("^[A-Z]", code))) {
    fail(at, "should start a locus: a name, {length(populations)} sample sizes, a length and a
              model. Check the sample sizes of the locus before it.")
  }
  if (!grepl("^(I|IS|H|HKY|S|SW|J)\\d{0,9}$", code)) {
    fail(at, "gives locus {.val {words[1]}} the unknown mutation model {.val {code}}.")
  }
  sizes <- as.numeric(utils::head(counts, -1L))
  if (at + sum(sizes) > length(lines)) {
    fail(at, "calls for {sum(sizes)} sequences, but the file ends after {length(lines) - at}.")
  }
  locus <- list(
    name = words[1], population = factor(rep(populations, sizes), populations),
    fields = list(model = substr(code, 1L, 1L))
  )
  if (locus$fields$model == "J") {
    return(locus)
  }
  stepwise <- locus$fields$model == "S"
  parts <- if (stepwise) max(as.numeric(sub("^\\D+", "0", code)), 1) else 1
  extras <- utils::head(words[-seq_len(length(populations) + 3L)], 1 + parts)
  values <- suppressWarnings(as.numeric(extras))
  if (!all(is.finite(values) & values > 0)) {
    fail(at, "has {.val {extras}} where a positive inheritance scalar and mutation rate may stand.")
  }
  locus$fields$inheritance <- c(values, 1)[1]
  locus$fields$mutation_rate <- if (length(values) > parts) sum(values[-1]) else NA_real_
  locus$partly_rated <- length(values) > 1L && length(values) <= parts
  rows <- at + seq_len(sum(sizes))
  if (stepwise) {
    return(c(locus, parse_ima_repeats(lines, rows, parts, fail)))
  }
  width <- as.integer(counts[length(counts)])
  c(locus, parse_ima_sequences(lines, rows, width, fail))
}

# A name ends at the first space, or else, where the data after it are not `count` by their `size`,
# it fills the first ten columns and is `padded`. One longer name shows that there are no columns.
split_ima_rows <- function(lines, size, count) {
  names <- sub("^\\s*(\\S+).*", "\\1", lines, perl = TRUE)
  data <- sub("^\\s*\\S+", "", lines, perl = TRUE)
  fits <- size(data) == count
  padded <- !fits & !(any(nchar(names[fits]) > 10L) & nchar(names) > 10L)
  names[padded] <- trimws(substr(lines[padded], 1L, 10L))
  data[padded] <- substr(lines[padded], 11L, .Machine$integer.max)
  list(names = names, data = data, padded = padded)
}

# Gives the `repeats`, and the name of a copy that is `doubtful`, if there is one.
parse_ima_repeats <- function(lines, rows, count, fail) {
  words <- function(x) strsplit(trimws(x), "\\s+")
  lines <- lines[rows]
  split <- split_ima_rows(lines, \(x) lengths(words(x)), count)
  values <- words(split$data)
  whole <- vapply(values, \(x) length(x) == count && all(grepl("^0*[1-9]\\d{0,5}$", x)), TRUE)
  if (!all(whole)) {
    fail(rows[which.min(whole)], "should hold a name and {count} whole number{?s} of repeats above
                                  0. Leave out a copy that was not typed.")
  }
  # Padding sets a name such as "ind 12" apart from the repeats. Without it, the name may have taken
  # a column of them. A row that lacks a number may take one from such a name instead.
  numbered <- grepl("\\s\\d+$", split$names)
  apart <- grepl("^\\s*\\S+( \\S+)* \\d+\\s{2}", lines)
  doubtful <- if (all(numbered & !apart)) numbered else any(numbered) & !split$padded & apart
  list(
    repeats = matrix(
      as.integer(unlist(values)), length(rows),
      byrow = TRUE, dimnames = list(split$names, NULL)
    ),
    doubtful = utils::head(split$names[doubtful], 1L)
  )
}

# As parse_ima_repeats(). A length that is too small leaves the first bases in every name.
parse_ima_sequences <- function(lines, rows, width, fail) {
  squeeze <- function(x) gsub("\\s", "", x, perl = TRUE)
  split <- split_ima_rows(lines[rows], \(x) nchar(squeeze(x)), width)
  sequences <- squeeze(split$data)
  wrong <- which(nchar(sequences) != width)[1]
  if (!is.na(wrong)) {
    fail(rows[wrong], paste(
      "should hold a name and a sequence of {width} sites, but has {nchar(sequences[wrong])} after",
      if (split$padded[wrong]) "its tenth column." else "its name."
    ))
  }
  doubtful <- all(grepl("^\\S+\\s[-ACGTUN\\s]+$", split$names, ignore.case = TRUE, perl = TRUE))
  list(
    sequences = stats::setNames(sequences, split$names),
    doubtful = if (doubtful) utils::head(split$names, 1L)
  )
}

format_ima <- function(loci, call) {
  word <- function(x) make_distinct(gsub("(*UTF)(*UCP)[\\s[:cntrl:]#(]", "_", x, perl = TRUE))
  given <- to_utf8(list(
    populations = loci_populations(loci), loci = rlang::names2(loci),
    copies = lapply(unname(loci), function(locus) rownames(locus$alleles))
  ))
  written <- list(
    populations = word(given$populations),
    loci = word(ifelse(nzchar(given$loci), given$loci, paste0("locus", seq_along(loci)))),
    copies = lapply(given$copies, function(x) substr(gsub("[^A-Za-z0-9_.-]", "_", x), 1L, 9L))
  )
  blocks <- Map(format_ima_locus, loci, written$loci, written$copies, list(call))
  warn_renamed(unlist(given, use.names = FALSE), unlist(written, use.names = FALSE))
  c(
    "Written by demefit", "2", paste(written$populations, collapse = " "), "(0,1):2", length(loci),
    unlist(blocks, use.names = FALSE)
  )
}

warn_renamed <- function(old, new) {
  changed <- nzchar(old) & old != new & !duplicated(old)
  if (any(changed)) {
    warn(c(
      "{sum(changed)} name{?s} had to be changed: {.val {old[changed]}} to {.val {new[changed]}}.",
      i = "IMa allows no space in a name, and 9 plain characters in that of a gene copy."
    ), "names")
  }
}

format_ima_locus <- function(locus, name, copies, call) {
  if (is_stepwise(locus)) {
    width <- parts <- ncol(locus$states)
    code <- paste0("S", parts)
    rows <- apply(locus$states, 1, function(x) paste(as.integer(x), collapse = " "))
  } else {
    bases <- written_bases(locus, call)
    width <- ncol(bases)
    parts <- 1L
    code <- if (has_states(locus)) "H" else "I"
    rows <- readChar(t(bases), rep(width, nrow(bases)), useBytes = TRUE)
  }
  if (length(copies) == 0L) copies <- paste0("copy", seq_along(rows))
  counts <- as.integer(c(locus$sample_sizes, width))
  scalars <- stats::na.omit(c(locus$inheritance, rep(locus$mutation_rate / parts, parts)))
  c(paste(c(name, counts, code, scalars), collapse = " "), sprintf("%-10s%s", copies, rows))
}

# A matrix of bytes, gene copies by sites.
written_bases <- function(locus, call) {
  if (has_states(locus)) {
    return(matrix(charToRaw("ACGT")[locus$states], nrow(locus$states)))
  }
  width <- max(locus$sites, ncol(locus$alleles), 1L, na.rm = TRUE)
  check_memory(4 * width * nrow(locus$alleles), "A locus", "Write shorter loci", call)
  columns <- locus$positions
  placed <- is_numbers(columns, ncol(locus$alleles), 1, width) && all(diff(columns) >= 1)
  if (!placed) columns <- seq_len(ncol(locus$alleles))
  bases <- matrix(charToRaw("A"), nrow(locus$alleles), width)
  bases[, columns] <- charToRaw("AT")[locus$alleles + 1L]
  bases
}

parse_ms <- function(lines, file, sample_sizes, call) {
  lines <- trimws(lines)
  starts <- grep("^segsites:", lines)
  header <- lines[seq_len(starts[1] - 1L)]
  population <- ms_populations(lines, file, sample_sizes, call)
  fail <- function(message, envir = parent.frame()) {
    abort(paste("{.file {file}}", message), "format", call, envir = rlang::env(envir, file = file))
  }
  command <- split_words(c(grep("\\s-[Its]\\s", header, value = TRUE), "")[1])
  # The sample size and the replicates follow the program's name, or msms's flag.
  counts <- suppressWarnings(as.numeric(command[match("-ms", command, 1L) + 1:2]))
  promised <- if (!anyNA(counts)) counts[2]
  if (isTRUE(length(starts) %% promised != 0)) {
    fail("has {length(starts)} of the {promised} replicates on its command line.")
  }
  ends <- c(starts[-1] - 1L, length(lines))
  lapply(seq_along(starts), function(i) {
    width <- suppressWarnings(as.numeric(sub("segsites:", "", lines[starts[i]])))
    block <- lines[starts[i]:ends[i]]
    sequences <- grep("^[01]+$", block, value = TRUE, perl = TRUE)
    if (identical(width, 0)) sequences <- rep("", length(population))
    if (length(sequences) != length(population) || !isTRUE(all(nchar(sequences) == width))) {
      fail("should have {length(population)} rows of {width} 0s and 1s after line {starts[i]}.")
    }
    list(
      name = paste0("locus", i), population = population, fields = list(polarized = TRUE),
      sequences = stats::setNames(sequences, paste0("copy", seq_along(sequences)))
    )
  })
}

# Runs may be joined in one file, each with its own command line.
ms_populations <- function(lines, file, sample_sizes, call) {
  if (is.null(sample_sizes)) {
    option <- regmatches(lines, regexpr("(?<=\\s-I)(\\s+\\d{1,9}(?=\\s|$))+", lines, perl = TRUE))
    if (length(option) == 0L) {
      abort(c(
        "{.file {file}} has no {.code -I} on its command line to give the populations.",
        i = "Give their gene copies as {.arg sample_sizes}."
      ), "format", call)
    }
    sizes <- unique(lapply(unique(option), function(text) {
      numbers <- as.integer(split_words(text))
      utils::head(numbers[-1], numbers[1])
    }))
    if (length(sizes) > 1L) {
      abort(c(
        "{.file {file}} joins runs with different sample sizes after {.code -I}.",
        i = "Keep each in a file of its own, and give all of them as {.arg files}."
      ), "format", call)
    }
    sample_sizes <- sizes[[1]]
  } else {
    check_sample_sizes(sample_sizes, call = call)
  }
  if (sum(sample_sizes) > 1e6) abort("{.file {file}} has too many gene copies.", "loci", call)
  populations <- rep(clean_names(population_names(sample_sizes, call), call), sample_sizes)
  factor(populations, unique(populations))
}

population_names <- function(sample_sizes, call) {
  names <- names(sample_sizes) %||% default_populations(length(sample_sizes))
  if (anyNA(names) || anyDuplicated(names) || !all(nzchar(names))) {
    abort("{.arg sample_sizes} must have a different name for each population.", "argument", call)
  }
  names
}
