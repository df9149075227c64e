# Usage: Rscript tools/fuzz/mutate.R READER SECONDS FOLDER [FOLDER of more seed files ...]
#
# Gives the installed demefit randomly edited files. One that makes it slow, or gives an error or a
# warning that is not demefit's own, is kept in FOLDER. The variable FUZZ_SEED repeats a run.
library(demefit)

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)[1])
here <- dirname(gsub("~+~", " ", script, fixed = TRUE))
seeds <- function(name) list.files(file.path(here, "seeds", name), full.names = TRUE)
example <- function(...) system.file("extdata", c(...), package = "demefit", mustWork = TRUE)
template <- example("fastsimcoal/simulated.tpl", "fastsimcoal/simulated.est")
history <- example("simulated_history.yaml", "simulated_history_options.yaml")
calls <- file.path(here, "seeds", "vcf", "genotypes.vcf")

read_template <- function(file) {
  switch(tools::file_ext(file),
    tpl = read_fastsimcoal(file, template[2]),
    est = read_fastsimcoal(template[1], file),
    read_fastsimcoal(file)
  )
}

# Puts the other two files of a set of four samples beside `file`.
read_fileset <- function(file) {
  part <- \(extension) sub("[a-z]+$", extension, file)
  writeLines("1 a 0 5 A G", part("bim"))
  writeLines("a 1 0 5 A G", part("snp"))
  writeBin(as.raw(c(0x6c, 0x1b, 0x01, 0xe8)), part("bed"))
  writeLines("0121", part("geno"))
  count_alleles(part(if (endsWith(file, ".fam")) "bed" else "geno"))
}

# Takes any remedy, and writes what was read.
read_two_populations <- function(file) {
  popmap <- if (endsWith(file, ".fa")) c(a1 = "pop1", a2 = "pop1", b1 = "pop2", b2 = "pop2")
  populations <- if (endsWith(file, "three.u")) sample(c("pop1", "pop2", "pop3"), 2)
  remedy <- sample.int(3, 1)
  loci <- read_loci(file, popmap, populations, trim = remedy == 2, hky = remedy == 3)
  write_loci(loci, file.path(tempdir(), "written.u"))
  list(loci, phi_st(loci))
}

# Each reader's seed files, and what is done with one.
readers <- list(
  demes = list(c(seeds("demes"), history[1]), read_demes),
  options = list(history[2], \(file) read_demes(history[1], file)),
  fastsimcoal = list(c(seeds("fastsimcoal"), template), read_template),
  maps = list(seeds("maps"), \(file) demefit:::read_maps(file, NULL)),
  popmap = list(seeds("popmap"), \(file) count_alleles(calls, file)),
  samples = list(seeds("samples"), read_fileset),
  counts = list(c(seeds("vcf"), seeds("table")), \(file) as_sfs(print(count_alleles(file)))),
  sfs = list(seeds("spectra"), \(file) read_sfs(file, if (endsWith(file, "txt")) 8)),
  loci = list(c(seeds("loci"), example("simulated_loci.u")), read_two_populations)
)

odd_words <- c(
  "", "0", "1", "-1", "0.5", "1e-320", "1e308", "1e999", "2147483648", "NA", "NaN", "inf", ".inf",
  ".nan", ".na.character", "null", "true", "[]", "{}", "{x}", "''", "\"", "\\", "(", "*", "#", ".",
  "...", "\t", "\u00e9", "\u00a0", strrep("a", 2e4)
)

# Removes, repeats or replaces one of `pieces`.
edit_one <- function(pieces, others) {
  at <- sample.int(length(pieces), 1)
  new <- switch(sample.int(4, 1),
    NULL,
    pieces[c(at, at)],
    pieces[sample.int(length(pieces), 1)],
    others[sample.int(length(others), 1)]
  )
  append(pieces[-at], new, at - 1)
}

# One edit of a byte, a word or a line.
mutate <- function(bytes) {
  if (length(bytes) < 2 || any(bytes == 0) || runif(1) < 0.15) {
    return(edit_one(c(bytes, as.raw(10)), as.raw(0:255)))
  }
  text <- rawToChar(bytes)
  pattern <- if (runif(1) < 0.25) "[^\n]*\n|[^\n]+" else "[\\w.$-]+[^\\w.$-]*|[^\\w.$-]+"
  pieces <- regmatches(text, gregexpr(pattern, text, perl = TRUE, useBytes = TRUE))[[1]]
  if (runif(1) < 0.6) {
    at <- sample.int(length(pieces), 1)
    word <- gsub("\\", "\\\\", sample(odd_words, 1), fixed = TRUE)
    pieces[at] <- sub("^[\\w.$-]*", word, pieces[at], perl = TRUE, useBytes = TRUE)
  } else {
    pieces <- edit_one(pieces, odd_words)
  }
  c(raw(), unlist(lapply(pieces, charToRaw)))
}

# "read", "refused", or what went wrong.
outcome <- function(read, file) {
  setTimeLimit(cpu = 20, transient = TRUE)
  on.exit(setTimeLimit())
  tryCatch(
    {
      utils::capture.output(suppressMessages(suppressWarnings(
        print(read(file)), "demefit_warning"
      )))
      "read"
    },
    demefit_error = \(condition) "refused",
    error = conditionMessage,
    warning = conditionMessage
  )
}

arguments <- commandArgs(TRUE)
reader <- readers[[match.arg(arguments[1], names(readers))]]
files <- c(reader[[1]], list.files(arguments[-(1:3)], full.names = TRUE))
seed <- as.integer(Sys.getenv("FUZZ_SEED", Sys.getpid()))
set.seed(seed)
outcomes <- character()
while (proc.time()[["elapsed"]] < as.numeric(arguments[2])) {
  original <- sample(files, 1)
  bytes <- readBin(original, "raw", file.size(original))
  for (i in seq_len(1 + rgeom(1, 0.6))) bytes <- mutate(bytes)
  file <- file.path(tempdir(), basename(original))
  writeBin(bytes, file)
  found <- outcome(reader[[2]], file)
  if (!found %in% c("read", "refused", outcomes)) {
    kept <- file.path(arguments[3], paste(seed, length(outcomes), basename(file), sep = "-"))
    file.copy(file, kept)
    cat(kept, ": ", substr(encodeString(found), 1, 200), "\n", sep = "")
  }
  outcomes[length(outcomes) + 1] <- found
}
faults <- sum(!outcomes %in% c("read", "refused"))
cat(sprintf(
  "Seed %d: %d read, %d refused, %d faults\n",
  seed, sum(outcomes == "read"), sum(outcomes == "refused"), faults
))
quit(status = min(faults, 1))
