# Inbreeding in the pumas of Blischak et al., by a default fit of their model.
#
#   Rscript bench/calls_pumas.R FILE
#
# FILE is data/puma/puma.fs of github.com/pblischak/inbreeding-sfs.
library(demefit)
set.seed(1)
model <- demography("Texas") |>
  add_epoch(~T1, size = ~nuTX) |>
  add_split("Texas", into = c("Texas", "Florida")) |>
  add_epoch(~T2, size = list(Florida = ~nuFL))
print(fit_demography(read_sfs(commandArgs(TRUE)[1], folded = TRUE), model))
