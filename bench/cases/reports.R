# What users call on a result, and the other exports that have no peer. Each is timed at a usual
# size, and at ten times the cells, SNPs, loci or events.

sized_cases <- function(sizes, setup, jobs) {
  for (name in names(jobs)) {
    lapply(sizes, function(size) {
      bench_case(paste(name, size, sep = "_"), setup = \() setup(size), run = jobs[[name]])
    })
  }
}

draw <- function(...) withr::with_pdf(NULL, print(autoplot(...)))

two_fits <- function(copies) {
  truth <- c(nu1 = 1.7, nu2 = 0.6, T = 0.4, m = 0.8)
  data <- simulate_sfs(expected_sfs("split_mig", c(copies, copies), truth, theta = 4000))[[1]]
  data <- as_sfs(data, sequence_length = 1e7)
  fit <- \(...) fit_demography(data, "split_mig", ..., mutation_rate = 1e-8, generation_time = 2)
  list(larger = fit(), smaller = fit(fixed = c(nu2 = 0.6)))
}

sized_cases(c(18, 58), two_fits, list(
  tidy_physical = \(input) tidy(input$larger, units = "physical"),
  augment = \(input) augment(input$larger),
  compare_models = \(input) compare_models(input$smaller, input$larger),
  ratio_test = \(input) likelihood_ratio_test(input$smaller, input$larger),
  plot_fit = \(input) draw(input$larger),
  plot_history = \(input) draw(input$larger, "history")
))

fitted_effects <- function(copies) {
  drawn <- \(...) simulate_sfs(expected_sfs("two_epoch", copies, c(nu = 2, T = 0.2), ...))[[1]]
  selected <- drawn(theta = 2000) + drawn(theta = 7000, gamma = -8)
  fit_dfe(selected, fit_demography(drawn(theta = 5000), "two_epoch"), "gamma", 2.3)
}

sized_cases(c(24, 240), fitted_effects, list(dfe_shares = dfe_shares, plot_dfe = draw))

six_populations <- function(snps) {
  genotypes <- matrix(stats::rbinom(48 * snps, 2, 96^-stats::runif(snps)), 48, byrow = TRUE)
  rownames(genotypes) <- paste0("sample", 1:48)
  count_alleles(genotypes, stats::setNames(rep(LETTERS[1:6], 8), rownames(genotypes)))
}

sized_cases(c(30000L, 300000L), six_populations, list(
  marginal_sfs = \(input) marginal_sfs(input, sample_sizes = 8),
  plot_counts = draw
))

sized_cases(
  c(100, 1000), \(loci) simulate_loci(loci, c(12, 12), c(theta = 4, m = 0.3, t = 1)),
  list(phi_st = phi_st, write_loci = \(input) write_loci(input, tempfile()))
)

add_events <- function(model, i) {
  name <- paste0("mixed", i)
  model |>
    set_size(list(B = exponential(1, 2))) |>
    set_migration(list("A <-> B" = 1)) |>
    add_admixture(name, list(A = 0.3, B = 0.7)) |>
    add_epoch(0.01) |>
    add_pulse(name, "A", 0.1) |>
    end_population(name)
}

sized_cases(c(5, 50), seq_len, list(builder_rounds = function(input) {
  Reduce(add_events, input, add_split(demography("A"), "A", c("A", "B")))
}))
