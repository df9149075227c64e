// How one term's observations are distributed about their means.
//
// Both families are exponential, so the score and the information follow from the variance alone:
// see score.h.
#pragma once

#include <cmath>

#include "core/inference/likelihood.h"
#include "core/inference/matrix.h"

namespace demefit::inference {

struct Term {
  Shared observed;
  Shared fixed_variance;  // Of each normal observation. Without it they are Poisson.
  double constant;        // The part of the log-likelihood that no mean enters.

  [[nodiscard]] std::size_t rows() const { return observed.rows; }
  [[nodiscard]] bool is_normal() const { return fixed_variance.rows > 0; }

  // With `rescale`, the means are first multiplied by the factor that fits best.
  [[nodiscard]] Likelihood value(const double* means, bool rescale) const;

  [[nodiscard]] double variance(std::size_t row, double mean) const {
    return is_normal() ? fixed_variance.data[row] : mean;
  }

  // The natural parameter.
  [[nodiscard]] double link(std::size_t row, double mean) const {
    return is_normal() ? mean / fixed_variance.data[row] : std::log(mean);
  }
};

}  // namespace demefit::inference
