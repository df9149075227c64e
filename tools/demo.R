# Usage: Rscript tools/demo.R [calls.vcf.gz popmap.txt | spectrum.fs]
#
# Installs what is missing, builds demefit, finds a history for the data (simulated calls by
# default), prints it and saves its figures in the working folder.

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)[1])
root <- normalizePath(file.path(dirname(gsub("~+~", " ", script, fixed = TRUE)), ".."))
source(file.path(root, "tools", "setup.R"))

files <- commandArgs(trailingOnly = TRUE)
if (length(files) > 2 || length(files) == 1 && grepl("[.](vcf|bcf)", basename(files), TRUE)) {
  stop("Usage: Rscript tools/demo.R [calls.vcf.gz popmap.txt | spectrum.fs]", call. = FALSE)
}
for (file in files[!file.exists(files)]) stop("There is no file ", file, ".", call. = FALSE)

set_up(root)
library(demefit)
options(rlang_backtrace_on_error = "none")

if (length(files) == 0) {
  names <- c("simulated_calls.vcf.gz", "simulated_popmap.txt")
  files <- system.file("extdata", names, package = "demefit")
  message("No file was given, so these are simulated calls.")
}

# A search of more takes longer than a demo should.
most <- 3
too_many <- "The demo takes the first three populations. ?find_history shows how to take more."
if (length(files) == 2) {
  data <- count_alleles(files[1], files[2])
  if (length(data$populations) > most) {
    message(too_many)
    data <- count_alleles(files[1], files[2], populations = data$populations[1:most])
  }
} else {
  data <- read_sfs(files)
  if (!inherits(data, "demefit_sfs")) {
    message("The file holds ", length(data), " spectra; this is the first.")
    data <- data[[1]]
  }
  if (length(dim(data)) > most) {
    message(too_many)
    data <- marginalize_sfs(data, keep = 1:most)
  }
}
print(data)

set.seed(1)
found <- find_history(data, time_limit = 300)
cat("\n")
print(found)

cat("\nThe figures are in\n")
for (type in c("fit", "history", "sizes")) {
  picture <- paste0("demefit-", type, ".png")
  ggplot2::ggsave(picture, autoplot(found, type), width = 5, height = 4.2, dpi = 300)
  cat(" ", normalizePath(picture), "\n")
}
