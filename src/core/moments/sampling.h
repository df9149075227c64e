// From moments to the spectrum of a sample: one small matrix for each axis.
#pragma once

#include <vector>

#include "core/moments/basis.h"
#include "core/moments/index_set.h"
#include "core/moments/marginals.h"
#include "core/runtime/simd.h"

namespace demefit::moments {

// Writes the spectrum of each lane in turn, with the first sample varying fastest. Its two corners
// mean nothing.
void sample_spectrum(const std::vector<double>& state, int width, const IndexSet& set,
                     const std::vector<int>& sample_of_axis, const Marginal& marginal,
                     const Basis& basis, Simd simd, double* spectrum);

}  // namespace demefit::moments
