// The discretisation of one pass through a history: its basis, its degrees and its time steps.
// See vignette("engine"), under "The degree" and "Error control".
#pragma once

#include <algorithm>
#include <cmath>

#include "core/moments/basis.h"
#include "core/moments/lineages.h"

namespace demefit::moments {

struct Effort {
  Family family = Family::kLegendre;
  double depth = 0;             // Moments that weigh less than exp(-depth) are left out.
  int refinement = 0;           // Each one multiplies the steps of the last two methods. From -1.
  int implicit_refinement = 0;  // The same for the other methods' steps.
  double series_depth = 0;      // A series leaves an error of exp(-series_depth).
  int powers = 0;               // The highest degree, for Family::kPowers.

  int degree(const Lineages& lineages) const {
    constexpr double kBeyondMemory = 1e9;
    const double enough =
        family == Family::kPowers
            ? powers
            : std::ceil(std::sqrt(2 * depth * lineages.effective)) + lineages.apart + 1;
    return static_cast<int>(std::min({kBeyondMemory, lineages.most, enough}));
  }
};

// The highest power of the frequencies that the sample needs at this depth, or 0 if alleles are
// not rare enough for powers to serve. A recessive allele can need many, which pays only
// where the Legendre basis is dear: `past_saddle` allows it.
int powers_needed(const History& history, const Marginals& marginals, double depth,
                  bool past_saddle);

}  // namespace demefit::moments
