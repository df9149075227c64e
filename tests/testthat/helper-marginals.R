# Four populations in a row, of which the middle two exchange migrants.
four_model <- function() {
  demography("a") |>
    add_split("a", c("a", "c")) |>
    add_epoch(~T1, list(c = ~nu_c)) |>
    add_split("a", c("a", "b")) |>
    add_split("c", c("c", "d")) |>
    add_epoch(~T2, list(b = ~nu_b, d = ~nu_d), migration = list("b <-> c" = ~m))
}
four_truth <- c(T1 = 0.3, nu_c = 0.6, T2 = 0.15, nu_b = 2, nu_d = 0.4, m = 1.5)

four_joint <- function(copies = 4, theta = 5000) {
  sizes <- stats::setNames(rep(copies, 4), letters[1:4])
  as_sfs(expected_sfs(four_model(), sizes, four_truth, theta), sequence_length = 1e7)
}

# A random joint spectrum of unlinked sites, in blocks.
four_draw <- function(joint = four_joint(), blocks = 40) {
  parts <- lapply(simulate_sfs(joint / blocks, blocks), \(x) x$counts)
  as_sfs(Reduce(`+`, parts), letters[1:4], blocks = parts, sequence_length = 1e7)
}

six_counts <- function(...) {
  count_alleles(example_file("simulated_six.vcf.gz"), example_file("simulated_six_popmap.txt"), ...)
}

# Budgets that make small cases behave as large ones do.
local_budgets <- function(pass, start = 0, env = parent.frame()) {
  package <- asNamespace("demefit")
  rlang::env_binding_unlock(package, c("pass_budget", "start_budget"))
  rlang::local_bindings(
    pass_budget = \(data, chosen) pass, start_budget = start, .env = package, .frame = env
  )
}
