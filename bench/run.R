# Usage: Rscript bench/run.R [pattern] [--quick] [--no-peers] [--installed] [--tsv=FILE]
#
# Times the cases in cases/ beside their peers, and prints the table. See README.md.

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)[1])
root <- normalizePath(file.path(dirname(gsub("~+~", " ", script, fixed = TRUE)), ".."))
source(file.path(root, "tools", "setup.R"))
source(file.path(root, "bench", "harness.R"))

arguments <- commandArgs(trailingOnly = TRUE)
flags <- arguments[startsWith(arguments, "--")]
pattern <- c(setdiff(arguments, flags), "")[1]
unknown <- grep("^--(quick|no-peers|installed|tsv=.+)$", flags, value = TRUE, invert = TRUE)
if (length(unknown) > 0) stop("Unknown option ", unknown[1], ".", call. = FALSE)
tsv <- sub("^--tsv=", "", grep("^--tsv=", flags, value = TRUE))
tsv <- file.path(normalizePath(dirname(tsv), mustWork = TRUE), basename(tsv))
anchor_shared_folder()

if (!"--installed" %in% flags) set_up(root)
library(demefit)
setwd(root)

# A process for each case keeps its peak memory apart from the others'.
measure_apart <- function(file, index, with_peer) {
  row <- tempfile()
  code <- bquote({
    library(demefit)
    source("bench/harness.R")
    saveRDS(measure_case(load_cases(.(file))[[.(index)]], .(with_peer)), .(row))
  })
  program <- tempfile(fileext = ".R")
  writeLines(deparse(code), program)
  if (system2(file.path(R.home("bin"), "Rscript"), shQuote(program)) == 0) readRDS(row) else FALSE
}

rows <- list()
for (file in Sys.glob("bench/cases/*.R")) {
  area <- tools::file_path_sans_ext(basename(file))
  cases <- load_cases(file)
  for (index in seq_along(cases)) {
    name <- paste0(area, "/", cases[[index]]$name)
    if (!grepl(pattern, name) || ("--quick" %in% flags && cases[[index]]$slow)) next
    message(name)
    row <- measure_apart(file, index, with_peer = !"--no-peers" %in% flags)
    rows[[name]] <- if (is.data.frame(row)) cbind(area, row) else row
  }
}

failed <- vapply(rows, isFALSE, NA)
if (all(failed)) stop("No case was measured.", call. = FALSE)
table <- do.call(rbind, rows[!failed])
cat(R.version.string, "on", R.version$platform, "with", demefit:::cpp_thread_count(), "threads\n")
print_table(table)
if (length(tsv) > 0) {
  table[] <- lapply(table, function(column) if (is.double(column)) signif(column, 3) else column)
  utils::write.table(table, tsv[1], sep = "\t", quote = FALSE, row.names = FALSE)
}
if (any(failed)) stop("These cases failed: ", toString(names(rows)[failed]), call. = FALSE)
