# Two-locus statistics as a term: their ratios to the first population's pi2 and H, which are near
# normal. Fixed weights from the genome blocks make a bin's ratios independent, with variance 1.
# Bins still depend on each other, which errors allow for by summing scores within blocks.

# The term for the `data` from measure_ld(), and a `solver` from new_ld_solver() of its populations
# with the parameters `inputs`. It has one more, "N_ref", in diploid individuals.
ld_term <- function(data, solver, inputs, call) {
  data <- check_ld(data, "data", call)
  check_fit_to_ld(data, call)
  rows <- ld_rows(data)
  ratios <- ld_ratios(data, 1L)
  root <- block_errors(ratios$stack)$root
  # A bin whose pairs lie in a few blocks shows too little spread.
  divisor <- divisor_rows(rows, 1L)
  spread <- rowSums(data$blocks)^2 / rowSums(data$blocks^2)
  used <- which(spread[divisor] >= 3 & divisor != seq_along(divisor) & rowSums(root^2) > 0)
  if (all(is.na(rows$bin[used]))) {
    abort(c(
      "No bin has pairs of SNPs in enough genome blocks to show their errors.",
      i = "Measure more of the genome, or in wider {.arg bins}."
    ), "blocks", call)
  }
  groups <- unname(split(seq_along(used), divisor[used]))
  weights <- lapply(groups, \(own) whitening(root[used[own], , drop = FALSE]))
  step <- structure(list(groups = groups, weights = weights), class = "demefit_weights")
  stack <- keep_places(observe(step, ratios$stack[used, , drop = FALSE], NULL), ratios$stack)
  predictor <- list(solver = solver, nodes = data$nodes, bins = length(data$pairs))
  predictor[c("rows", "divisors")] <- list(used, divisor[used])
  new_term(
    structure(predictor, class = "demefit_ld_ratios"), c(inputs, "N_ref"),
    normal_family(rep(1, length(used))), rowSums(stack),
    steps = list(step), replicates = new_replicates(stack), entries = list(data$bins, used),
    caveat = short_blocks_note(data)
  )
}

check_fit_to_ld <- function(data, call) {
  flaws <- ld_flaws(data)
  if (length(flaws)) {
    abort(c(
      "These two-locus statistics are biased, and a fit cannot allow for it.",
      x = "{flaws[1]}"
    ), "calls", call)
  }
  if (ncol(data$blocks) < fewest_groups) {
    abort(c(
      "Two-locus statistics are weighted by their spread among at least {fewest_groups} genome
       blocks, and these have {ncol(data$blocks)}.",
      i = "Give {.fn measure_ld} more {.arg blocks}."
    ), "blocks", call)
  }
}

# A matrix that gives observations with this `root` of their covariance about the identity's. With
# few blocks the correlations are singular, so they are shrunk towards 0, as by as many more blocks
# of independent observations as there are observations.
whitening <- function(root) {
  scale <- sqrt(rowSums(root^2))
  kept <- ncol(root) / sum(dim(root))
  correlation <- kept * tcrossprod(root / scale) + diag(1 - kept, nrow(root))
  forwardsolve(t(chol(correlation)), diag(1 / scale, nrow(root)))
}

#' @export
observe.demefit_weights <- function(step, values, points) {
  for (i in seq_along(step$groups)) {
    rows <- step$groups[[i]]
    values[rows, ] <- step$weights[[i]] %*% values[rows, , drop = FALSE]
  }
  values
}

#' @export
predict_values.demefit_ld_ratios <- function(predictor, points, tolerance, plan) {
  nodes <- predictor$nodes
  size <- points["N_ref", ]
  possible <- is.finite(size) & size > 0
  rho <- tcrossprod(nodes$distance, 4 * replace(size, !possible, 0))
  history <- points[rownames(points) != "N_ref", , drop = FALSE]
  values <- solve_ld(predictor$solver, history, rho, tolerance, plan)
  sums <- bin_means(values, nodes, predictor$bins, length(predictor$solver$populations))
  ratios <- sums[predictor$rows, , drop = FALSE] / sums[predictor$divisors, , drop = FALSE]
  ratios[, !possible] <- NaN
  structure(ratios, plan = attr(values, "plan"), problems = attr(values, "problems"))
}

# The `values` of solve_ld() at the `nodes`, as means with the rows of measured sums.
bin_means <- function(values, nodes, bins, populations) {
  each <- nrow(values) / nrow(nodes)
  paired <- each - populations * (populations + 1) / 2
  rows <- rep(seq_len(each) <= paired, nrow(nodes))
  target <- rep((nodes$bin - 1L) * paired, each = paired) + seq_len(paired)
  means <- matrix(0, bins * paired, ncol(values))
  weighted <- values[rows, , drop = FALSE] * rep(nodes$weight, each = paired)
  means[unique(target), ] <- rowsum(weighted, target, reorder = FALSE)
  rbind(means, values[(paired + 1):each, , drop = FALSE])
}
