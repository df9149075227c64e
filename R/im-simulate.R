#' Simulate sequence loci
#'
#' Simulates unlinked, non-recombining loci under infinite sites and the model of [fit_im()].
#'
#' @param loci The number of loci.
#' @param sample_sizes The gene copies in each of two populations, named if you wish.
#' @param params A named numeric vector in the units of [fit_im()]: `theta`, `m` and `t`, or
#'   `theta1`, `theta2`, `theta_a`, `m12`, `m21` and `t`. `theta` and `m` stand in for any of their
#'   kind that is not given.
#' @param mutation_rates,inheritance Positive numbers, one for all loci or one for each. A locus
#'   mutates at `mutation_rates` times the rate in `params`, and its population sizes are
#'   `inheritance` times theirs.
#' @return [Loci][demefit_loci], in which allele 1 is derived.
#' @examples
#' simulate_loci(2, c(north = 15, south = 15), c(theta = 5, m = 0, t = 0.5))
#' simulate_loci(3, c(8, 8), c(theta = 2, theta_a = 4, m12 = 1, m21 = 0, t = 2))
#' @export
simulate_loci <- function(loci, sample_sizes, params, mutation_rates = 1, inheritance = 1) {
  call <- environment()
  check_number(loci, min = 1, max = 1e7, whole = TRUE)
  check_sample_sizes(sample_sizes)
  if (length(sample_sizes) != 2L || sum(sample_sizes) > most_copies) {
    expected <- paste("two numbers of gene copies that sum to at most", most_copies)
    abort_argument(sample_sizes, expected, "sample_sizes", call)
  }
  sizes <- stats::setNames(as.integer(sample_sizes), population_names(sample_sizes, call))
  point <- expand_im_values(params, rep(NA, 6), "params", call)
  if (any(point[1:3] == 0)) abort("Each theta in {.arg params} must be above 0.", "argument", call)
  rates <- check_locus_values(mutation_rates, loci, call = call)
  inheritance <- check_locus_values(inheritance, loci, call = call)
  check_simulation_size(loci, sum(sizes), point, max(rates), max(inheritance), call)
  templates <- lapply(inheritance, function(x) list(sample_sizes = sizes, inheritance = x))
  simulate_like(stats::setNames(templates, paste0("locus", seq_len(loci))), point, rates)
}

# Loci with the names, sample sizes and inheritance scalars of `templates`.
simulate_like <- function(templates, point, rates) {
  tasks <- Map(function(template, rate, seed) {
    c(template[c("sample_sizes", "inheritance")], list(mutation_rate = rate, seed = seed))
  }, templates, rates, random_seeds(length(templates)))
  new_loci(Map(function(task, alleles) {
    new_locus(alleles, task$sample_sizes, polarized = TRUE, inheritance = task$inheritance)
  }, tasks, cpp_simulate_loci(tasks, point)))
}

check_simulation_size <- function(loci, copies, point, rate, inheritance, call) {
  apart <- min(point[6], 1 / max(point[4:5]))
  length <- max(point[1:3]) * inheritance * 2 * log(2 * copies) + 2 * apart
  migrations <- max(point[4:5]) * min(length, copies * point[6])
  if (migrations > 1e8) {
    abort("Migration this fast would take too long to simulate. Lower {.code m}.", "argument", call)
  }
  bytes <- loci * (4 * copies * length * rate + 2000)
  check_memory(bytes, "These loci", "Simulate fewer loci, copies or mutations", call)
}

check_locus_values <- function(x, loci, arg = caller_arg(x), call = caller_env()) {
  if (!is.numeric(x) || !length(x) %in% c(1L, loci) || !all(is.finite(x) & x > 0)) {
    abort_argument(x, paste("a positive number, or one for each of the", loci, "loci"), arg, call)
  }
  rep_len(as.double(x), loci)
}

# A value for each of the six parameters: its own in `x`, else its kind's, else the default.
expand_im_values <- function(x, defaults, arg, call) {
  if (is.list(x) && all(lengths(x) == 1L)) x <- unlist(x)
  if (!is.numeric(x) || !rlang::is_named(x) || !all(is.finite(x) & x >= 0)) {
    abort_argument(x, "a named vector of finite numbers, none negative", arg, call)
  }
  known <- unique(c(im_kinds, im_parameters))
  wrong <- names(x)[!names(x) %in% known | duplicated(names(x))]
  if (length(wrong) > 0L) {
    abort(c(
      "{.arg {arg}} has the unknown or repeated {cli::qty(wrong)}name{?s} {.val {wrong}}.",
      i = "The parameters are {.val {known}}."
    ), "argument", call)
  }
  values <- ifelse(im_kinds %in% names(x), x[im_kinds], defaults)
  values <- ifelse(im_parameters %in% names(x), x[im_parameters], values)
  if (anyNA(values)) {
    abort("{.arg {arg}} has no value for {.val {im_parameters[is.na(values)]}}.", "argument", call)
  }
  as.double(values)
}
