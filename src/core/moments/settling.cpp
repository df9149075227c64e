#include "core/moments/settling.h"

#include <algorithm>
#include <cmath>

namespace demefit::moments {

// Transients only fade, so the change in a slope since the last look stands for all that is to
// come.
bool Settling::finish(AlignedVector& moments, double left) {
  // Looks that were closer would magnify rounding past the allowance.
  constexpr double kBetweenLooks = 1.0 / 32;
  // With these, a series and a settled epoch of one depth leave about the same error in a cell.
  const double of_itself = 4e-4 * std::exp(-depth_);
  const double of_largest = 4e-6 * std::exp(-depth_);
  const double time = left_ - left;
  if (time < kBetweenLooks) return false;
  left_ = left;
  last_.resize(moments.size());
  slopes_.resize(moments.size());
  double largest = 0;
  for (const double moment : moments) largest = std::max(largest, std::abs(moment));
  const double shared = graded_ ? 0 : of_largest * largest;
  bool settled = ++looks_ > 2;
  for (std::size_t p = 0; p < moments.size(); ++p) {
    const double slope = (moments[p] - last_[p]) / time;
    const double error = std::abs(slope - slopes_[p]) * left;
    settled = settled && error <= of_itself * std::abs(moments[p]) + shared;
    slopes_[p] = slope;
    last_[p] = moments[p];
  }
  for (std::size_t p = 0; p < moments.size() && settled; ++p) moments[p] += slopes_[p] * left;
  return settled;
}

}  // namespace demefit::moments
