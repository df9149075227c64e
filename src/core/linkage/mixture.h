// Splits, admixtures, pulses, extinctions and samples are all one linear map: to the statistics of
// new populations, each of which is a mixture of the old.
#pragma once

#include <vector>

#include "core/linkage/statistics.h"
#include "core/runtime/simd.h"

namespace demefit::linkage {

struct Share {
  int population;
  double weight;
};

// The shares that make up one population, which sum to 1.
using Parents = std::vector<Share>;

class Mixture {
 public:
  Mixture(int populations_before, const std::vector<Parents>& after);

  // Each of the two has kLanes values for each statistic.
  void apply(const AlignedVector& before, AlignedVector& after) const;

 private:
  struct Entry {
    int row;
    int column;
    double coefficient;
  };

  int rows_;
  std::vector<Entry> entries_;
};

}  // namespace demefit::linkage
