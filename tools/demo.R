# Usage: Rscript tools/demo.R [spectrum.fs]
#
# Installs what is missing, builds demefit, fits a built-in model to the spectrum (a simulated one
# by default), prints the fit and saves its plot in the working folder.

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)[1])
root <- normalizePath(file.path(dirname(gsub("~+~", " ", script, fixed = TRUE)), ".."))
source(file.path(root, "tools", "setup.R"))

file <- commandArgs(trailingOnly = TRUE)
if (length(file) > 1) stop("Usage: Rscript tools/demo.R [spectrum.fs]", call. = FALSE)
if (!all(file.exists(file))) stop("There is no file ", file, ".", call. = FALSE)

set_up(root)
library(demefit)
options(rlang_backtrace_on_error = "none")

if (length(file) == 0) {
  file <- system.file("extdata", "simulated_two_populations.fs", package = "demefit")
  message("No file was given, so this is a simulated spectrum.")
}
spectrum <- read_sfs(file)
if (!inherits(spectrum, "demefit_sfs")) {
  message("The file holds ", length(spectrum), " spectra; this is the first.")
  spectrum <- spectrum[[1]]
}
if (length(dim(as.array(spectrum))) > 2) {
  message("The demo fits the first two populations. ?demography shows how to model them all.")
  spectrum <- marginalize_sfs(spectrum, keep = 1:2)
}
model <- c("two_epoch", "split_mig")[length(dim(as.array(spectrum)))]

set.seed(1)
fit <- fit_demography(spectrum, model)
print(fit)

picture <- "demefit-fit.png"
ggplot2::ggsave(picture, autoplot(fit), width = 9, height = 5, dpi = 150)
cat("\nThe plot is in ", normalizePath(picture), "\n", sep = "")
