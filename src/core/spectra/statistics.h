// Classical summaries of a spectrum. All are the same for a spectrum and its folded form.
#pragma once

#include <cstddef>
#include <vector>

#include "core/spectra/transform.h"

namespace demefit::spectra {

// What does not apply to a set of populations is NaN.
struct Summary {
  std::vector<std::size_t> populations;
  double segregating_sites;
  double pi;
  double watterson_theta;
  double tajima_d;
  double fst;
};

// One summary for each population, then each pair, then all together if there are more than two.
std::vector<Summary> summarise(const Shape& shape, const double* cells);

}  // namespace demefit::spectra
