#' Plot the result of a search
#'
#' As [autoplot.demefit_fit()], but for one population `"sizes"` takes in the doubt about the model.
#'
#' Each of 200 draws takes one of the search's candidates, or a staircase of many steps, and refits
#' it under a weak prior to a resample of the genome blocks, or else of the sites. The solid line is
#' their median, the band holds their central share at each time, and the dashed line is the winner.
#' Only the times that the data inform are drawn: from the sample's first expected coalescence, or
#' the latest time that two-locus statistics see, to its last. `vignette("search")` has the method.
#'
#' The same is in `object$sizes`, a data frame of `time`, `size`, the 95% limits `lower` and
#' `upper`, and the winner's size as `best`. Sizes are in individuals and times in years or
#' generations where the fit has physical units, and otherwise in the winner's scaled units.
#'
#' @param object The result of [find_history()].
#' @inheritParams autoplot.demefit_fit
#' @param log_time `TRUE` or `FALSE` for a logarithmic time axis. For one population's sizes, `NULL`
#'   uses one.
#' @param ... Passed to [autoplot.demefit_fit()].
#' @return A ggplot.
#' @examples
#' data <- read_sfs(system.file("extdata", "simulated_one_population.fs", package = "demefit"))
#' found <- find_history(data, mutation_rate = 1.25e-8, generation_time = 5)
#' autoplot(found, "sizes")
#' head(found$sizes)
#' @export
autoplot.demefit_search <- function(object, type = "fit", ..., level = 0.95, log_time = NULL) {
  object <- check_fit(object)
  if (!identical(type, "sizes") || is.null(object[["sizes"]])) {
    return(autoplot.demefit_fit(object, type, ..., level = level, log_time = log_time))
  }
  rlang::check_dots_empty()
  check_number(level, above = 0, max = 0.99, null = TRUE)
  check_flag(log_time, null = TRUE)
  sizes <- size_table(object$sizes$time, object$sizes$best, object$size_draws, level %||% 0)
  reference <- fit_reference_size(object)
  graph <- model_graph(object$model, object$params, reference, object$generation_time)
  colour <- group_colours(1L)
  ggplot2::ggplot(sizes, ggplot2::aes(.data$time)) +
    ggplot2::geom_ribbon(
      ggplot2::aes(ymin = .data$lower, ymax = .data$upper),
      fill = colour, alpha = 0.2
    ) +
    ggplot2::geom_line(ggplot2::aes(y = .data$size), colour = colour, linewidth = 0.7) +
    ggplot2::geom_line(ggplot2::aes(y = .data$best), linetype = "22", linewidth = 0.4) +
    size_axes(time_axis(graph, log_time %||% TRUE)) +
    add_caption(
      "The median over models and resamples, with the best model dashed.",
      sprintf("The band has pointwise %s%% intervals,", 100 * level),
      if (!is.null(level)) linkage_note(object$selection$linked)
    )
}
