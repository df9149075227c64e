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
  int shared = 0;  // How many stages it has in common with a guide.
};

// Writes the lane's spectra, and their total.
void run_pass(Lane& lane, const Plan& plan, const Marginals& marginals, Simd simd);

// The same for histories near `guide`, on up to `threads` threads. None repeats the stages that it
// shares with the guide. They go `width` at a time, which is kLanes if the plan has been widened,
// and otherwise 1. `lanes` may be reordered.
void run_passes(std::vector<Lane>& lanes, const History& guide, std::size_t width,
                std::size_t threads, const Plan& plan, const Marginals& marginals, Simd simd);

}  // namespace demefit::moments
