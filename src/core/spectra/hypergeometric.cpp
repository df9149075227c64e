#include "core/spectra/hypergeometric.h"

#include <algorithm>
#include <numeric>

namespace demefit::spectra {

Draw hypergeometric(std::size_t copies, std::size_t derived, std::size_t size) {
  constexpr double negligible = 1e-30;
  const std::size_t ancestral = copies - derived;
  const std::size_t lowest = size > ancestral ? size - ancestral : 0;
  const std::size_t highest = std::min(size, derived);
  const std::size_t mode = std::clamp((size + 1) * (derived + 1) / (copies + 2), lowest, highest);
  // P(k + 1) / P(k) = rise(k) / fall(k). Walking outward from the mode cannot overflow.
  const auto rise = [&](std::size_t k) { return static_cast<double>((derived - k) * (size - k)); };
  const auto fall = [&](std::size_t k) {
    return static_cast<double>((k + 1) * (ancestral + k + 1 - size));
  };

  Draw draw{mode, {}};
  auto& weights = draw.weights;
  weights.reserve(std::min<std::size_t>(highest - lowest + 1, 256));
  weights.push_back(1.0);
  for (double weight = 1.0; draw.first > lowest && weight > negligible;) {
    --draw.first;
    weight *= fall(draw.first) / rise(draw.first);
    weights.push_back(weight);
  }
  std::reverse(weights.begin(), weights.end());
  double weight = 1.0;
  for (std::size_t k = mode; k < highest && weight > negligible; ++k) {
    weight *= rise(k) / fall(k);
    weights.push_back(weight);
  }
  const double scale = 1.0 / std::reduce(weights.begin(), weights.end());
  for (double& value : weights) value *= scale;
  return draw;
}

}  // namespace demefit::spectra
