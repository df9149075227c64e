# Long models from the builder, and fastsimcoal2's templates.

bench_case(
  "build_2000_epochs",
  setup = function() lapply(paste0("x", 1:4000), reformulate),
  run = function(input) {
    grow <- function(model, i) add_epoch(model, input[[i]], input[[2000L + i]])
    Reduce(grow, 1:2000, demography())$parameters
  }
)

bench_case(
  "fit_fastsimcoal_folder",
  setup = function() "inst/extdata/fastsimcoal/simulated",
  run = function(input) {
    model <- read_fastsimcoal(paste0(input, ".tpl"), paste0(input, ".est"))
    suppressMessages(fit_demography(read_sfs(Sys.glob(paste0(input, "*.obs"))), model))
  }
)
