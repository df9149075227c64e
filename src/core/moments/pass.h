// One pass through a history, or through several side by side, as a plan says.
#pragma once

#include <cstddef>
#include <vector>

#include "core/history/history.h"
#include "core/moments/plan.h"
#include "core/runtime/simd.h"

namespace demefit::moments {

struct Lane {
  const History* history;
  double* spectra;  // At theta = 1, each with 0 in its two corners.
  double total = 0;
};

// Writes the spectra of each lane, and their total. Up to kLanes can share a pass if the plan has
// been widened. They are one lane until their histories first differ.
void run_pass(Lane* lanes, int count, const Plan& plan, const Marginals& marginals, Simd simd);

}  // namespace demefit::moments
