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

  // How much the natural parameter rises between two means.
  [[nodiscard]] double rise(std::size_t row, double from, double to) const {
    if (is_normal()) return (to - from) / fixed_variance.data[row];
    // The logarithm of the ratio is 2 atanh(x). Means that give derivatives are so near each other
    // that three terms of its series are exact.
    const double x = (to - from) / (to + from);
    const double square = x * x;
    return square < 1e-5 ? 2 * x * (1 + square * (1.0 / 3 + square / 5)) : std::log(to / from);
  }
};

}  // namespace demefit::inference
