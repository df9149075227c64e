// What the sites at each minor allele count show of a filter whose edge was blurred.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <limits>
#include <vector>

#include "core/calls/rare_sites.h"

namespace demefit::calls {

// The least of `values` that is no less than this `share` of them.
template <class Value>
Value quantile(std::vector<Value> values, double share) {
  const auto rank = std::max(std::ceil(share * static_cast<double>(values.size())), 1.0) - 1;
  const auto at = values.begin() + static_cast<std::ptrdiff_t>(rank);
  std::nth_element(values.begin(), at, values.end());
  return *at;
}

// The sites at 0, 1, ... `most` minor copies, if each number of carriers were equally common.
std::vector<double> flat_spectrum(int most, double doubled, const std::vector<double>& seen);

// What else is known of the file.
struct Context {
  double missing = 0;  // the share of its calls
  bool cut = false;    // if it was cut from a larger one, a filter needs less proof
  double tolerated = std::numeric_limits<double>::infinity();  // the filter's misfit, in each bin
};

class MinorSpectrum {
 public:
  // `sites` starts at the count 0, and ends below the fold. `clustering(most)` is the factor by
  // which linkage multiplies their variance, up to that count.
  MinorSpectrum(std::vector<double> sites, Sampling sampling,
                std::function<double(int)> clustering);

  // After a crash, a chromosome is copied from a few founders, and the counts that none of them has
  // are nearly empty. This is the variance of a count about its neighbours, over a Poisson one, if
  // that is clearly above 1.
  [[nodiscard]] double raggedness() const;
  // The count from which 98% of sites passed a filter that is blurred beyond `edge`; else `edge`.
  [[nodiscard]] int blurred_edge(int edge, const Context& context) const;
  [[nodiscard]] double singletons() const { return most_ > 0 ? sites_[1] : 0; }

 private:
  [[nodiscard]] RareSites rare_sites(int most, double dispersion) const;
  [[nodiscard]] int first_peak() const;
  [[nodiscard]] double rare_level(int peak) const;

  std::vector<double> sites_;
  Sampling sampling_;
  std::function<double(int)> clustering_;
  int most_;
  std::vector<double> flat_;
};

}  // namespace demefit::calls
