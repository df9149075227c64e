# Writes the .obs files in inst/extdata/fastsimcoal. Run it from the checkout, with demefit
# installed.
#
# The history is that of simulated.est's comments, but is built here, so the example owes nothing to
# read_fastsimcoal(). All three pairs come from one draw of unlinked sites.
library(demefit)

ancestral <- 20000
sites <- 2e7
model <- demography("deme0") |>
  add_split("deme0", c("deme0", "deme1")) |>
  set_migration(5e-5 * ancestral) |>
  add_epoch(6000 / ancestral, c(deme0 = 30000, deme1 = 8000) / ancestral) |>
  add_split("deme1", c("deme1", "deme2")) |>
  add_epoch(2000 / ancestral, list(deme2 = exponential(1000 / ancestral, 15000 / ancestral)))
set.seed(14)
expected <- expected_sfs(model, c(8, 8, 8), theta = 2 * ancestral * 1.25e-8 * sites)
joint <- as.array(simulate_sfs(expected, 1)[[1]])
joint[is.na(joint)] <- 0
joint[1] <- sites - sum(joint)

for (pair in list(c(1, 0), c(2, 0), c(2, 1))) {
  counts <- apply(joint, pair + 1, sum)
  labels <- lapply(pair, \(deme) paste0("d", deme, "_", 0:8))
  rows <- apply(format(counts, scientific = FALSE, trim = TRUE), 1, paste, collapse = "\t")
  writeLines(
    c(
      "1 observations (simulated)", paste(c("", labels[[2]]), collapse = "\t"),
      paste(labels[[1]], rows, sep = "\t")
    ),
    sprintf("inst/extdata/fastsimcoal/simulated_jointDAFpop%d_%d.obs", pair[1], pair[2])
  )
}
