# Every operation on a spectrum, beside dadi, from a small sample to five populations.

spectrum_sizes <- list(
  "20" = 20, "20x20" = c(20, 20), "5000" = 5000, "200x200" = c(200, 200),
  "200x200_folded" = c(200, 200), "12x12x12x12x12" = rep(12, 5)
)

spectrum_input <- function(name, blocks = NULL) {
  shape <- spectrum_sizes[[name]] + 1
  draw <- function(i) array(stats::rexp(prod(shape), 0.01), shape)
  parts <- if (!is.null(blocks)) lapply(seq_len(blocks), draw)
  cells <- if (is.null(parts)) draw() else Reduce(`+`, parts)
  x <- as_sfs(cells, folded = endsWith(name, "folded"), blocks = parts)
  list(
    x = x, cells = cells, hidden = cells > mean(cells), halves = (shape - 1) / 2,
    file = write_sfs(x, tempfile()), out = tempfile()
  )
}

spectrum_jobs <- list(
  read = function(input) read_sfs(input$file),
  write = function(input) write_sfs(input$x, input$out),
  make = function(input) as_sfs(input$cells),
  fold = function(input) fold_sfs(input$x),
  project = function(input) project_sfs(input$x, input$halves),
  marginalize = function(input) marginalize_sfs(input$x, over = 1),
  mask = function(input) mask_sfs(input$x, input$hidden),
  simulate = function(input) simulate_sfs(input$x, 10),
  statistics = function(input) sfs_statistics(input$x)
)

spectrum_case <- function(job, name, run = spectrum_jobs[[job]], blocks = NULL, draws = NULL) {
  bench_case(
    paste(c(job, name, blocks), collapse = "_"),
    setup = function() spectrum_input(name, blocks), run = run,
    peer = function(input) peer_seconds("bench/peers/spectra.py", job, input$file, blocks, draws),
    peer_name = "dadi", target = 10
  )
}

spectrum_grid <- expand.grid(
  name = names(spectrum_sizes), job = names(spectrum_jobs), stringsAsFactors = FALSE
)
spectrum_grid <- spectrum_grid[with(spectrum_grid, {
  (job != "marginalize" | grepl("x", name)) &
    (!endsWith(name, "folded") | job %in% c("project", "marginalize", "simulate"))
}), ]
Map(spectrum_case, spectrum_grid$job, spectrum_grid$name)

spectrum_case("bootstrap", "20x20", function(input) bootstrap_sfs(input$x, 100), 100, 100)
spectrum_case("bootstrap", "20x20", function(input) bootstrap_sfs(input$x, 10), 10000, 10)
spectrum_case("bootstrap", "200x200", function(input) bootstrap_sfs(input$x, 100), 100, 100)
