// Splits, admixture and pulses, which are one operation on the moments.
#pragma once

#include <vector>

#include "core/moments/basis.h"
#include "core/moments/index_set.h"

namespace demefit::moments {

// The moments on `to`, whose first axis is new and has frequency Y = sum of weights[i] y_i. Each
// of the `width` lanes has its own stage.
std::vector<double> branch(const std::vector<double>& state, int width, const IndexSet& from,
                           const IndexSet& to, const Stage* const* stages, const Basis& basis);

}  // namespace demefit::moments
