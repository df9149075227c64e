# Spectra for every selection coefficient, from the solver's at a few of them.
#
# A spectrum is smooth in asinh(gamma / width), which is linear through zero and logarithmic far
# from it. The nodes are evenly spaced on that scale, and a spectrum between them is a weighted sum
# of its neighbours. So a mixture over any distribution of gamma is one weight for each node. On
# even nodes the errors of interpolation alternate in sign, and all but cancel under a broad
# distribution.

# With these, nodes fall on both ends of the solver's range.
gamma_range <- c(-1e4, 500)
grid_step <- log(20) / 8
grid_width <- 1e4 / sinh(30 * grid_step)

# Mutations more harmful than this are taken never to be seen.
lethal_strength <- 1e8

grid_position <- function(gamma) asinh(gamma / grid_width) / grid_step

node_gamma <- function(position) {
  pmin.int(pmax.int(grid_width * sinh(position * grid_step), gamma_range[1]), gamma_range[2])
}

# The `nodes` from lethal to `highest`, `density` to a step, and which of them the solver can give.
# Both ends are even, so that they survive thinning.
new_gamma_grid <- function(highest, density) {
  top <- max(2 * ceiling(grid_position(highest) / 2 - 1e-6), 6)
  nodes <- seq.int(2 * floor(grid_position(-lethal_strength) / 2), top, by = 1 / density)
  list(nodes = nodes, solved = nodes >= round(grid_position(gamma_range[1])), density = density)
}

# Every other node.
thin_gamma_grid <- function(grid) {
  kept <- seq.int(1L, length(grid$nodes), by = 2L)
  list(
    nodes = grid$nodes[kept], solved = grid$solved[kept], density = grid$density / 2,
    spectra = grid$spectra[, kept, drop = FALSE]
  )
}

# The spectra at all nodes, from `spectra` at the solved ones.
#
# Strong selection keeps alleles rare, and then the cell with k derived copies in all falls as
# (a + b |gamma|)^-k; for recessives, the same in sqrt(|gamma|). The last two nodes give a and b.
complete_spectra <- function(grid, spectra, shape, h) {
  strength <- sinh(abs(grid$nodes) * grid_step)^(if (h == 0) 0.5 else 1)
  last <- strength[grid$solved][1:2]
  steps <- (strength[!grid$solved] - last[1]) / (last[1] - last[2])
  copies <- cpp_derived_totals(shape)
  fall <- 1 - (spectra[, 1] / spectra[, 2])^(1 / copies)
  # A cell near the solver's floor shows no trend, and is given the limit's.
  fall[spectra[, 1] <= 1e-9 * sum(spectra[, 1])] <- 1 - last[2] / last[1]
  unname(cbind(spectra[, 1] / (1 + outer(pmax.int(fall, 0), steps))^copies, spectra))
}

# A column of weights on the nodes for each gamma, by Lagrange's formula on `order` neighbours.
node_weights <- function(grid, gamma, order = 10L) {
  count <- length(grid$nodes)
  at <- (grid_position(gamma) - grid$nodes[1]) * grid$density + 1
  first <- pmin.int(pmax.int(floor(at) - order / 2 + 1, 1), count - order + 1)
  offsets <- seq_len(order) - 1
  # The barycentric form, in which a point on a node is moved off it by less than rounding.
  distance <- outer(offsets, at - first, "-")
  terms <- (-1)^offsets * choose(order - 1, offsets) / replace(distance, distance == 0, 1e-30)
  weights <- matrix(0, count, length(gamma))
  cells <- offsets + rep(first + count * (seq_along(gamma) - 1), each = order)
  weights[cells] <- terms / rep(colSums(terms), each = order)
  weights
}
