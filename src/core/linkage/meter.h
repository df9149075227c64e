// Sums the two-locus statistics of pairs of sites, by block and bin, as genotypes arrive.
//
// The sites are cut into windows, each of which overlaps the next by the longest distance. A window
// is held from its first genotypes until its last, so sites may come in any order, and in the order
// of the genome no more than two windows are held.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "core/linkage/estimator.h"
#include "core/linkage/pairs.h"
#include "core/linkage/planes.h"
#include "core/runtime/simd.h"

namespace demefit::linkage {

struct Survey {
  Sites sites;
  const int* block;  // Of each site, from 0 and never falling. A pair has that of its left site.
  std::vector<double> edges;
  std::vector<double> strides;  // In each bin, one pair in so many is used.
};

// After a bin's statistics come its number of pairs, and the sums of t and t^2, where t is how far
// a pair's distance is through the bin.
constexpr std::size_t kDistanceSums = 3;

class Meter {
 public:
  // `sums` starts at zero, and has all bins of the first block, then those of the next.
  Meter(Survey survey, int populations, double memory_limit, Simd simd, double* sums);

  // Takes each site once. Throws TooLarge.
  void add(std::size_t site, const Members& members, const std::uint8_t* calls);

  const Sites& sites() const { return survey_.sites; }

 private:
  struct Window {
    std::size_t first;
    std::size_t end_left;  // Its pairs are those whose left site is before this.
    std::size_t end;
    std::size_t missing;
    std::unique_ptr<Planes> planes;
  };
  struct Kernel;

  void measure(const Window& window);

  Survey survey_;
  int populations_;
  Products products_;
  double memory_limit_;
  double bytes_ = 0;
  Simd simd_;
  double* sums_;
  std::vector<Window> windows_;
};

}  // namespace demefit::linkage
