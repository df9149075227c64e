// Sums the two-locus statistics of pairs of sites, by block and bin.
#pragma once

#include <cstddef>
#include <vector>

#include "core/linkage/pairs.h"
#include "core/linkage/planes.h"
#include "core/runtime/simd.h"

namespace demefit::linkage {

struct Survey {
  Sites sites;
  // Of each site, from 0. A pair has that of its left site, and is left out if that is negative.
  const int* block;
  std::vector<double> edges;
  std::vector<double> strides;  // In each bin, one pair in so many is used.
};

// After a bin's statistics come its number of pairs, and the sums of t and t^2, where t is how far
// a pair's distance is through the bin.
constexpr std::size_t kDistanceSums = 3;

// Adds to `sums`, which has all bins of the first block, then those of the next.
void sum_pairs(const Survey& survey, const Planes& planes, Simd simd, double* sums);

}  // namespace demefit::linkage
