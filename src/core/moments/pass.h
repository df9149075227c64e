// One pass through a history, as a plan says.
#pragma once

#include "core/history/history.h"
#include "core/moments/plan.h"
#include "core/runtime/simd.h"

namespace demefit::moments {

// Writes the spectra at theta = 1, each with 0 in its two corners, and returns their total.
double run_pass(const History& history, const Plan& plan, const Marginals& marginals, Simd simd,
                double* spectrum);

}  // namespace demefit::moments
