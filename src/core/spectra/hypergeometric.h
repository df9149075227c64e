// The chance of each allele count in a subsample drawn without replacement.
#pragma once

#include <cstddef>
#include <vector>

namespace demefit::spectra {

// Probabilities of first, first + 1, ... derived copies. Tails below 1e-30 of the peak are left
// out, so the length grows with the square root of the sample size.
struct Draw {
  std::size_t first = 0;
  std::vector<double> weights;
};

// Draws `size` of `copies` gene copies, of which `derived` are derived. Neither exceeds `copies`.
Draw hypergeometric(std::size_t copies, std::size_t derived, std::size_t size);

// The same probabilities the other way round: the chance of drawing `drawn` derived copies from a
// sample with first, first + 1, ... of them.
Draw hypergeometric_sources(std::size_t copies, std::size_t drawn, std::size_t size);

}  // namespace demefit::spectra
