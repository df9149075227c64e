# Checks the spectra of fastsimcoal2 templates against msprime's for the same histories, which are
# written by hand in bench/peers/fastsimcoal_peer.py. With the installed demefit:
#
#   PEER_PYTHON=... Rscript bench/check_fastsimcoal.R [REPLICATES]

source("tests/testthat/helper-fastsimcoal.R")
replicates <- c(commandArgs(trailingOnly = TRUE), "50000")[1L]

compare <- function(case, name) {
  arguments <- c("bench/peers/fastsimcoal_peer.py", name, replicates)
  peer <- utils::read.table(text = system2(Sys.getenv("PEER_PYTHON"), arguments, stdout = TRUE))
  # At one mutation a generation, theta is twice the ancestor's gene copies.
  ours <- as.vector(as.array(template_sfs(case, theta = 2 * case$ancestral)))
  z <- stats::na.omit((ours - peer[[1L]]) / peer[[2L]])
  data.frame(
    template = name, cells = length(z), rms_z = sqrt(mean(z^2)), worst_z = max(abs(z)),
    total_ratio = sum(ours, na.rm = TRUE) / sum(peer[[1L]])
  )
}

cases <- rule_templates()
table <- do.call(rbind, Map(compare, cases, names(cases)))
print(table, digits = 4L, row.names = FALSE)
stopifnot(table$worst_z < 4)
