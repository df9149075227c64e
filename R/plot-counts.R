#' Plot the quality of calls
#'
#' Shows what to check before trusting a spectrum. A sample that stands apart in its missing calls,
#' depth or heterozygosity may have failed, been contaminated, or belong to another population.
#' Singletons should be the commonest SNPs: if they are not, rare alleles were filtered out.
#'
#' All panels show the genotypes as the file has them. Heterozygosity is the share of a sample's
#' calls at SNPs that are heterozygous. Rare alleles are counted among all the file's samples, and
#' the counts that spectra screen out are pale. Samples that stand far from the rest of their
#' population are named.
#'
#' @param object,x Allele counts from [count_alleles()].
#' @param ... Not used.
#' @return A ggplot object. `plot()` draws it too. The numbers are in the counts' `survey`.
#' @examples
#' example <- function(name) system.file("extdata", name, package = "demefit")
#' autoplot(count_alleles(example("simulated_calls.vcf.gz"), example("simulated_popmap.txt")))
#' @export
autoplot.demefit_counts <- function(object, ...) {
  rlang::check_dots_empty()
  object <- check_counts(object)
  survey <- object$survey
  # Counts in format 1 have no survey.
  if (is.null(survey)) {
    totals <- list(alt = rowSums(object$derived), called = rowSums(object$called))
    survey <- list(rare = rare_counts(list(written = with_minor(totals))))
  }
  whole <- is.list(survey) && is.numeric(survey$rare)
  if (!whole || !is.data.frame(survey$samples %||% list2DF())) {
    abort("The allele counts are damaged: their survey is not whole.", "damaged", environment())
  }
  points <- sample_points(survey$samples)
  bars <- rare_bars(survey$rare, object$calls$least_count %||% 1L)
  panels <- c(unique(points$panel), bars$panel[1L])
  in_panels <- function(frame) replace(frame, "panel", list(factor(frame$panel, panels)))
  columns <- if (length(panels) == 4L) 2L else 1L
  titles <- \(panels) if (columns == 2L) sub(", ", ",\n", panels) else panels
  plot <- ggplot2::ggplot(mapping = ggplot2::aes(.data$x, .data$y)) +
    ggplot2::geom_col(
      ggplot2::aes(alpha = I(.data$alpha)), in_panels(bars),
      fill = "grey30", width = 0.8, orientation = "x"
    ) +
    ggplot2::facet_wrap(
      "panel",
      ncol = columns, scales = "free", labeller = ggplot2::as_labeller(titles)
    ) +
    ggplot2::scale_x_continuous(NULL, breaks = whole_breaks) +
    ggplot2::scale_y_continuous(NULL, labels = count_labels, n.breaks = 4L) +
    theme_demefit() +
    ggplot2::theme(legend.position = "bottom")
  if (is.null(points)) {
    return(plot)
  }
  points <- in_panels(points)
  populations <- levels(points$population)
  across <- max(column_characters %/% (max(nchar(populations)) + 3L), 1L)
  legend <- if (length(populations) <= 12L) ggplot2::guide_legend(ncol = across) else "none"
  plot +
    ggplot2::geom_point(
      ggplot2::aes(colour = .data$population, shape = .data$population), points,
      size = if (nrow(survey$samples) > 200L) 0.6 else 1.2
    ) +
    ggplot2::geom_blank(ggplot2::aes(y = 0), points) +
    ggplot2::geom_text(
      ggplot2::aes(label = paste0("  ", cli::ansi_strtrim(.data$sample, 16L), "  ")),
      points[points$apart, ],
      size = text_size, hjust = "inward", vjust = "inward", check_overlap = TRUE, colour = "grey20"
    ) +
    ggplot2::coord_cartesian(clip = "off") +
    scale_groups(populations, guide = legend)
}

#' @rdname autoplot.demefit_counts
#' @export
plot.demefit_counts <- function(x, ...) print(autoplot(x, ...))

# A row for each sample in each panel, or NULL.
sample_points <- function(samples) {
  if (is.null(samples)) {
    return(NULL)
  }
  samples <- samples[order(samples$population), ]
  measures <- list(
    "Missing calls (%), by sample" = 100 * samples$missing, "Mean depth, by sample" = samples$depth,
    "Heterozygous calls (%), by sample" = 100 * samples$heterozygosity
  )
  frames <- lapply(names(measures), function(panel) {
    y <- measures[[panel]]
    frame <- data.frame(samples[c("sample", "population")], panel, x = seq_along(y), y)
    frame$apart <- stands_apart(y, samples$population)
    frame[!is.na(y), ]
  })
  do.call(rbind, frames)
}

# Up to five values that are far from their group's median, by the spread within groups and the
# whole range. The spread is pooled, since that of a few samples is itself in doubt.
stands_apart <- function(values, groups) {
  middle <- function(x) stats::median(x, na.rm = TRUE)
  distance <- abs(values - stats::ave(values, groups, FUN = middle))
  spread <- middle(distance[groups %in% groups[duplicated(groups)]])
  far <- distance > max(8 * spread, 0.2 * values, 0, na.rm = TRUE)
  far %in% TRUE & rank(-distance * far, ties.method = "first") <= 5L
}

# The lowest counts, to well past any filter's edge.
rare_bars <- function(rare, least_count) {
  x <- seq_len(min(length(rare), max(15L, 2L * least_count, 2L * which.max(rare > 0))))
  data.frame(
    panel = "SNPs, by minor allele count", x, y = rare[x], alpha = ifelse(x < least_count, 0.35, 1)
  )
}
