#' Simulate sequence loci
#'
#' Simulates unlinked, non-recombining loci under the model of [fit_im()].
#'
#' @param loci The number of loci.
#' @param sample_sizes The gene copies in each of two populations, named if you wish.
#' @param params A named numeric vector in the units of [fit_im()]: `theta`, `m` and `t`, or
#'   `theta1`, `theta2`, `theta_a`, `m12`, `m21` and `t`. `theta` and `m` stand in for any of their
#'   kind that is not given.
#' @param mutation_rates,inheritance Positive numbers, one for all loci or one for each. A locus
#'   mutates at `mutation_rates` times the rate in `params`, and its population sizes are
#'   `inheritance` times theirs.
#' @param mutation_models A character vector, with one code for all loci or one for each: `"I"` for
#'   infinite sites, `"H"` for HKY or `"S"` for one microsatellite under stepwise mutation.
#' @param sites,kappa,base_frequencies For HKY loci: their length, the ratio of a transition's rate
#'   to a transversion's, and the frequencies of A, C, G and T, each at least 0.01.
#' @return [Loci][demefit_loci]. Under infinite sites, allele 1 is derived.
#' @examples
#' simulate_loci(2, c(north = 15, south = 15), c(theta = 5, m = 0, t = 0.5))
#' simulate_loci(3, c(8, 8), c(theta = 2, theta_a = 4, m12 = 1, m21 = 0, t = 2))
#' simulate_loci(3, c(8, 8), c(theta = 2, m = 0, t = 1), mutation_models = c("I", "H", "S"))
#' @export
simulate_loci <- function(loci, sample_sizes, params, mutation_rates = 1, inheritance = 1,
                          mutation_models = "I", sites = 1000, kappa = 4,
                          base_frequencies = rep(0.25, 4)) {
  call <- environment()
  check_number(loci, min = 1, max = 1e7, whole = TRUE)
  check_sample_sizes(sample_sizes)
  if (length(sample_sizes) != 2L || sum(sample_sizes) > most_tips) {
    expected <- paste("two numbers of gene copies that sum to at most", most_tips)
    abort_argument(sample_sizes, expected, "sample_sizes", call)
  }
  sizes <- stats::setNames(as.integer(sample_sizes), population_names(sample_sizes, call))
  point <- expand_im_values(params, rep(NA, 6), "params", call)
  if (any(point[1:3] == 0)) abort("Each theta in {.arg params} must be above 0.", "argument", call)
  rates <- check_locus_values(mutation_rates, loci, call = call)
  inheritance <- check_locus_values(inheritance, loci, call = call)
  hky <- check_hky(sites, kappa, base_frequencies, call)
  models <- check_mutation_models(mutation_models, loci, call)
  mutations <- list(I = list(model = "I"), H = hky, S = list(model = "S", sites = 1L, shape = 1))
  events <- max(rates) * max(vapply(mutations[unique(models)], events_per_mutation, 1))
  check_simulation_size(loci, sum(sizes), point, events, max(inheritance), call)
  check_memory(16 * sum(models == "H") * sum(sizes) * sites, "These loci", "Lower `sites`", call)
  templates <- Map(function(inheritance, model) {
    c(list(sample_sizes = sizes, inheritance = inheritance), mutations[[model]])
  }, inheritance, models)
  simulate_like(stats::setNames(templates, paste0("locus", seq_len(loci))), point, rates)
}

check_mutation_models <- function(x, loci, call) {
  if (!is.character(x) || !length(x) %in% c(1L, loci) || !all(x %in% c("I", "H", "S"))) {
    expected <- paste('"I", "H" or "S", or one of them for each of the', loci, "loci")
    abort_argument(x, expected, "mutation_models", call)
  }
  rep_len(x, loci)
}

check_hky <- function(sites, kappa, frequencies, call) {
  check_number(sites, min = 1, max = 1e7, whole = TRUE, call = call)
  check_number(kappa, above = 0, max = 1e6, call = call)
  if (!is_numbers(frequencies, 4L, 0.01) || abs(sum(frequencies) - 1) > 0.02) {
    expected <- "four numbers of at least 0.01 that sum to 1"
    abort_argument(frequencies, expected, "base_frequencies", call)
  }
  if (rlang::is_named(frequencies)) {
    frequencies <- frequencies[match(c("A", "C", "G", "T"), toupper(names(frequencies)))]
    if (anyNA(frequencies)) {
      abort("{.arg base_frequencies} must be named A, C, G and T, or not at all.", "argument", call)
    }
  }
  list(model = "H", sites = sites, shape = kappa, frequencies = frequencies / sum(frequencies))
}

events_per_mutation <- function(mutation) {
  if (mutation$model == "H") hky_events(mutation$shape, mutation$frequencies)$per_mutation else 1
}

# Loci with the names, sample sizes and inheritance scalars of `templates`, each of which also has
# the fields of sampled_mutation().
simulate_like <- function(templates, point, rates) {
  tasks <- Map(function(template, rate, seed) {
    c(template[c("sample_sizes", "inheritance")], list(
      mutation_rate = rate * events_per_mutation(template), dated = template$model == "H",
      seed = seed
    ))
  }, templates, rates, random_seeds(length(templates)))
  new_loci(Map(simulated_locus, templates, cpp_simulate_loci(tasks, point)))
}

simulated_locus <- function(template, carriers) {
  sizes <- template$sample_sizes
  inheritance <- template$inheritance
  switch(template$model,
    I = new_locus(carriers, sizes, polarized = TRUE, inheritance = inheritance),
    H = hky_locus(
      sequence_locus(simulate_bases(carriers, template), sizes, list(inheritance = inheritance))
    ),
    S = stepwise_locus(simulate_repeats(carriers, template), sizes, inheritance = inheritance)
  )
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
