// The kernel that applies a banded matrix along one axis of an array.
#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>

#include "core/runtime/simd.h"

namespace demefit::spectra {

// sum[i] = the sum over k < terms of weights[k] * rows[k * stride + i], for i < count.
struct AddRows {
  template <int W>
  DEMEFIT_INLINE static void run(const double* rows, std::size_t stride, std::size_t count,
                                 const double* weights, std::size_t terms, double* sum) {
    using Lanes = Pack<W>;
    constexpr std::size_t lanes = kLanes;
    if (stride == 1) {
      Lanes products = 0.0;
      std::size_t k = 0;
      for (; k + lanes <= terms; k += lanes) {
        products = products + Lanes::load(rows + k) * Lanes::load(weights + k);
      }
      *sum = std::inner_product(rows + k, rows + terms, weights + k, products.sum());
    } else if (count < 2 * lanes) {
      std::fill_n(sum, count, 0.0);
      for (std::size_t k = 0; k < terms; ++k) {
        for (std::size_t i = 0; i < count; ++i) sum[i] += weights[k] * rows[k * stride + i];
      }
    } else {
      for (std::size_t next = 0; next < count; next += 2 * lanes) {
        const std::size_t i = std::min(next, count - 2 * lanes);  // the last tile overlaps
        Lanes low = 0.0;
        Lanes high = 0.0;
        for (std::size_t k = 0; k < terms; ++k) {
          low = low + weights[k] * Lanes::load(rows + k * stride + i);
          high = high + weights[k] * Lanes::load(rows + k * stride + i + lanes);
        }
        low.store(sum + i);
        high.store(sum + i + lanes);
      }
    }
  }
};

}  // namespace demefit::spectra
