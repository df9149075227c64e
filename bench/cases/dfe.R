# The whole of fit_dfe(), beside dadi's cache of spectra and one search.

dadi_seconds <- function(file, history, ...) {
  peer_seconds(
    "bench/peers/dadi_dfe.py", file, history$model$name, paste(history$params, collapse = ","),
    2.31 * history$theta, history$misid, ...
  )
}

dfe_case <- function(name, neutral, selected, model, misid, dadi, ...) {
  bench_case(
    name,
    setup = function() {
      history <- fit_demography(read_sfs(shared_file(neutral)), model, misid = misid)
      list(data = read_sfs(shared_file(selected)), history = history)
    },
    run = function(input) fit_dfe(input$data, input$history, "gamma", 2.31),
    peer = function(input) dadi_seconds(shared_file(selected), input$history, dadi),
    peer_name = "dadi", ...
  )
}

# With this grid, number of gammas, strongest gamma and time step, dadi is within 1% of the truth.
dfe_case(
  "reference", "reference/dfe/neutral.fs", "reference/dfe/selected.fs", "two_epoch",
  misid = FALSE, dadi = c(300, 130, 2000, 3e-4), target = 100,
  error = function(result, input) max(abs(coef(result)[1:2] / c(0.2, 300) - 1))
)

# dadi's default time step and a coarse cache, which favour it.
dfe_case(
  "yri", "public/dadi/DFE/YRI_synonymous.fs", "public/dadi/DFE/YRI_nonsynonymous.fs", "two_epoch",
  misid = TRUE, dadi = c(300, 50, 2000, 1e-3), target = 10
)
dfe_case(
  "yri_ceu", "public/dadi/DFE/YRI_CEU_synonymous.fs", "public/dadi/DFE/YRI_CEU_nonsynonymous.fs",
  "split_mig",
  misid = TRUE, dadi = c(40, 30, 200, 1e-3), target = 10, slow = TRUE
)
