// Turns a history that is stated backward in time into forward events.
#pragma once

#include <vector>

#include "core/history/program.h"

namespace demefit {

// A program with no backward part, and the values that it indexes.
struct ForwardProgram {
  Program program;
  std::vector<double> values;
};

// Which events come first, and so the sizes and rates between them, depends on the values. A
// population exists wherever it can hold a lineage of the sample. A sudden bottleneck becomes an
// epoch of the same drift, which lasts for `bottleneck_time` or else too briefly to matter.
// Throws InvalidHistory.
ForwardProgram run_forward(const Program& program, const double* values,
                           double bottleneck_time = 0);

}  // namespace demefit
