# A demes model with every size, time and rate free, for the benchmarks of many populations.

# The `model` starts with all sizes at 10,000, all rates at 1e-4 and splits evenly spaced 500
# generations apart. `truth` has the file's own values.
free_model <- function(path) {
  graph <- yaml::read_yaml(path, handlers = list(seq = identity, "bool#no" = identity))
  truth <- numeric()
  parameters <- list()
  free <- function(name, value, place) {
    truth[[name]] <<- as.double(value)
    parameters[[name]] <<- list(name = name, values = list(place))
  }
  epoch <- function(deme, field) {
    list(demes = stats::setNames(list(list(epochs = list("0" = field))), deme))
  }
  ends <- vapply(graph$demes, \(deme) deme$epochs[[1]]$end_time, 0)
  for (i in seq_along(graph$demes)) {
    name <- graph$demes[[i]]$name
    free(paste0("N_", name), graph$demes[[i]]$epochs[[1]]$start_size, epoch(name, "start_size"))
    if (ends[i] > 0) free(paste0("T_", name), ends[i], epoch(name, "end_time"))
    end_time <- 500 * sum(ends[ends > 0] <= ends[i])
    graph$demes[[i]]$epochs[[1]] <- list(start_size = 1e4, end_time = end_time)
  }
  for (i in seq_along(graph$migrations)) {
    flow <- graph$migrations[[i]]
    place <- list(migrations = stats::setNames(list("rate"), i - 1L))
    free(paste(c("m", unlist(flow$demes)), collapse = "_"), flow$rate, place)
    graph$migrations[[i]]$rate <- 1e-4
  }
  files <- tempfile(c("model", "options"), fileext = ".yaml")
  yaml::write_yaml(graph, files[1])
  yaml::write_yaml(list(uL = 1.5e-8 * 2e7, parameters = unname(parameters)), files[2])
  list(model = demefit::read_demes(files[1], files[2]), truth = truth)
}

# Counts from a file that reference/simulate_vcf.py wrote for 5 diploids in each population.
simulated_counts <- function(file, populations) {
  samples <- paste0(rep(populations, each = 5L), "_", 1:5)
  popmap <- stats::setNames(rep(populations, each = 5L), samples)
  demefit::count_alleles(file, popmap, ancestral = "REF")
}
