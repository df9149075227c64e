# What the files in cases/ call, and how a case is measured. See README.md.

bench_state <- new.env()

bench_case <- function(name, run, setup = function() NULL, peer = NULL, peer_name = "moments",
                       target = NA, error = NULL, slow = FALSE) {
  # Every argument is evaluated now, so cases can be made in a loop.
  case <- list(
    name = name, run = run, setup = setup, peer = peer, peer_name = peer_name, target = target,
    error = error, slow = slow
  )
  bench_state$cases <- c(bench_state$cases, list(case))
}

# The cases of one file. It runs with the checkout as the working folder.
load_cases <- function(file) {
  bench_state$cases <- list()
  sys.source(file, new.env(parent = globalenv()))
  bench_state$cases
}

setting <- function(name) {
  if (!nzchar(Sys.getenv(name))) {
    stop(errorCondition(paste(name, "is not set"), class = "bench_unavailable"))
  }
  Sys.getenv(name)
}

shared_file <- function(...) file.path(setting("DEMEFIT_SHARED"), ...)

# Runs a Python script, and returns the numbers on the last line that it prints. Idle BLAS threads
# would count against the peer's CPU time, so it gets one.
peer_seconds <- function(script, ...) {
  output <- system2(
    setting("PEER_PYTHON"), shQuote(c(script, ...)),
    stdout = TRUE, env = c("OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1")
  )
  if (!is.null(attr(output, "status"))) stop(script, " failed.")
  scan(text = output[length(output)], quiet = TRUE)
}

# Elapsed and CPU seconds for one call: the median of batches that take about a second in all.
time_calls <- function(run, input) {
  time_batch <- function(calls) {
    before <- proc.time()
    for (i in seq_len(calls)) result <- run(input)
    used <- proc.time() - before
    list(result = result, seconds = c(used[["elapsed"]], sum(used[-3], na.rm = TRUE)))
  }
  calls <- 1
  while ((batch <- time_batch(calls))$seconds[1] < 0.1) calls <- 2 * calls
  if (batch$seconds[1] < 2) {
    batches <- replicate(max(3, round(1 / batch$seconds[1])), time_batch(calls)$seconds)
    batch$seconds <- apply(batches, 1, stats::median)
  }
  list(result = batch$result, seconds = batch$seconds[1] / calls, cpu = batch$seconds[2] / calls)
}

# The most memory that this process has held, R included. Only Linux says.
peak_megabytes <- function() {
  if (!file.exists("/proc/self/status")) {
    return(NA)
  }
  as.numeric(gsub("\\D", "", grep("^VmHWM", readLines("/proc/self/status"), value = TRUE))) / 1024
}

# One row of the table, or NULL where the case needs a setting that is absent.
measure_case <- function(case, with_peer) {
  unless_unavailable <- function(value, otherwise) {
    tryCatch(value, bench_unavailable = function(cause) {
      message("  ", case$name, ": ", conditionMessage(cause))
      otherwise
    })
  }
  set.seed(1)
  ours <- unless_unavailable(otherwise = NULL, {
    input <- case$setup()
    time_calls(case$run, input)
  })
  if (is.null(ours)) {
    return(NULL)
  }
  memory <- peak_megabytes()
  with_peer <- with_peer && !is.null(case$peer)
  peer <- if (with_peer) unless_unavailable(case$peer(input)[1], NA) else NA
  error <- if (is.null(case$error)) NA else unless_unavailable(case$error(ours$result, input), NA)
  data.frame(
    case = case$name, seconds = ours$seconds, cpu_seconds = ours$cpu,
    peer = if (is.na(peer)) NA else case$peer_name, peer_seconds = peer,
    ratio = peer / ours$seconds, cpu_ratio = peer / ours$cpu, target = case$target, error = error,
    peak_mb = memory
  )
}

format_seconds <- function(seconds) {
  unit <- findInterval(signif(seconds, 3), c(1e-3, 1)) + 1
  ifelse(is.na(seconds), NA, paste(signif(seconds * 1000^(3 - unit), 3), c("us", "ms", "s")[unit]))
}

print_table <- function(table) {
  number <- function(x) {
    ifelse(is.na(x), NA, trimws(formatC(signif(x, 3), format = "fg", digits = 3, big.mark = ",")))
  }
  shown <- data.frame(
    case = format(paste0(table$area, "/", table$case)), time = format_seconds(table$seconds),
    cpu = format_seconds(table$cpu_seconds), peer = table$peer,
    `peer time` = format_seconds(table$peer_seconds), ratio = number(table$ratio),
    `by cpu` = number(table$cpu_ratio), target = number(table$target),
    met = ifelse(table$ratio >= table$target, "yes", "NO"),
    error = ifelse(is.na(table$error), NA, sprintf("%.1e", as.numeric(table$error))),
    `peak MB` = round(table$peak_mb),
    check.names = FALSE
  )
  shown[is.na(shown)] <- ""
  print(shown, row.names = FALSE, width = 200)
}
