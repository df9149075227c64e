# What a fit from fit_im() must hold. The sampler starts from its fields, and users can edit them.

# Returns the fit in the present format. A use that reads only some `fields` checks only those.
check_im <- function(fit, call = caller_env(), fields = names(im_rules)) {
  fit <- open_stored(fit, call)
  fault <- if (is.list(fit)) first_fault(im_rules[fields], fit) else "loci"
  if (!is.null(fault)) {
    abort(c(
      "The fit is damaged: its {.field {fault}} is missing, or does not match the rest.",
      i = "To change the data or the settings, call {.fn fit_im} again."
    ), "damaged", call)
  }
  fit
}

# As check_im(), for the uses that sample again.
check_im_sampling <- function(fit, call) {
  fit <- check_im(fit, call)
  fit$loci <- check_im_loci(fit$loci, call)
  check_migration_bound(max(fit$upper[4:5]), fit$loci, call)
  genealogies <- fit$joint$genealogies
  whole <- is.list(genealogies) && length(genealogies) == length(fit$loci) &&
    all(mapply(is_first_genealogy, genealogies, fit$loci))
  if (!whole) abort("The fit is damaged: its genealogies do not match its loci.", "damaged", call)
  fit
}

# Whether `x` is a genealogy of `locus` with no migration, which every point allows.
is_first_genealogy <- function(x, locus) {
  tips <- seq_len(nrow(locus$alleles))
  is.list(x) && cpp_is_genealogy(x) && all(
    length(x$parent) == 2L * length(tips) - 1L, length(x$migration_time) == 0L,
    sum(x$population[tips]) == locus$sample_sizes[[2]], x$inheritance == locus$inheritance,
    is_numbers(x$mutation_rate, 1L, scalar_range[1], scalar_range[2]),
    has_data_of(x, locus)
  ) %in% TRUE
}

has_data_of <- function(genealogy, locus) {
  if (has_states(locus)) {
    fixed <- c("model", "states", "weights", "frequencies")
    return(identical(genealogy$characters[fixed], locus_characters(locus)[fixed]))
  }
  is.null(genealogy$characters) &&
    sum(genealogy$mutations) == sum(colSums(site_clades(locus$alleles)) > 0)
}

# Whether each column of `x` is a point within the fit's bounds, up to rounding, with sizes and a
# time of at least `least`.
are_im_points <- function(x, fit, least = 1e-15) {
  is_numbers(x, length(x)) && length(x) > 0L && NROW(x) == 6L && length(dim(x)) <= 2L &&
    all(x <= fit$upper * (1 + 1e-9), x >= ifelse(im_kinds == "m", 0, least))
}

has_im_points <- function(x, fit) {
  is.list(x) && identical(names(x), c("null", "alternative")) &&
    all(vapply(x, are_im_points, TRUE, fit))
}

has_im_draws <- function(fit) {
  draws <- fit$posterior$draws
  terms <- im_terms(fit$model)
  length(dim(draws)) == 3L && nrow(draws) >= 2L && ncol(draws) == 4L &&
    identical(dimnames(draws)[[3]], unique(terms)) &&
    are_im_points(draws_as_points(list(terms = terms), draws), fit, least = 0)
}

has_im_diagnostics <- function(fit) {
  table <- fit$posterior$diagnostics
  is.data.frame(table) && identical(table$term, unique(im_terms(fit$model))) &&
    identical(names(table), c("term", "mc_error", "rhat", "effective_size")) &&
    all(vapply(table[-1], is.numeric, TRUE), lengths(table) == nrow(table))
}

has_im_control <- function(fit) {
  control <- fit$control
  is.list(control) && is_numbers(control$error, 1L, .Machine$double.xmin) &&
    is_numbers(control$effective_size, 1L, 10, 1e6) && is_numbers(control$max_steps, 1L, 1000, 1e9)
}

has_im_statistic <- function(fit) {
  joint <- fit$joint
  is.list(joint) && is_numbers(joint$statistic, 1L) && is_numbers(joint$allowed_error, 1L) &&
    is.numeric(joint$mc_error) && isTRUE(joint$mc_error >= 0)
}

are_im_rates <- function(x, fit) is_numbers(x, length(fit$loci), scalar_range[1], scalar_range[2])

im_rules <- list(
  loci = \(x) is.list(check_loci(x$loci, "loci", NULL)),
  model = \(x) rlang::is_string(x$model, c("full", "reduced")),
  upper = \(x) is_numbers(x$upper, 6L, 1e-6, 1e6) && is.null(dim(x$upper)),
  relative_rates = \(x) identical(x$relative_rates, "vary") || are_im_rates(x$relative_rates, x),
  yearly_rates = function(x) {
    is.atomic(x$yearly_rates) && length(x$yearly_rates) == length(x$loci) &&
      all(vapply(x$yearly_rates, is_number_or_na, TRUE, 0))
  },
  generation_time = \(x) is.null(x$generation_time) || is_numbers(x$generation_time, 1L),
  control = has_im_control,
  posterior = \(x) is.list(x$posterior) && are_im_rates(x$posterior$rates, x),
  "posterior$draws" = has_im_draws,
  "posterior$diagnostics" = has_im_diagnostics,
  joint = has_im_statistic,
  "joint$maxima" = \(x) has_im_points(x$joint$maxima, x) && all(lengths(x$joint$maxima) == 6L),
  "joint$peaks" = \(x) has_im_points(x$joint$peaks, x)
)
