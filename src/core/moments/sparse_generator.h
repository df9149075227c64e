// A generator that multiplies by a sparse matrix. Its speed does not depend on the shape of the
// state, and it can take a set of values in each lane.
#pragma once

#include <algorithm>
#include <cstddef>
#include <type_traits>
#include <vector>

#include "core/moments/generator.h"
#include "core/moments/sparse_matrix.h"

namespace demefit::moments {

class SparseGenerator {
 public:
  explicit SparseGenerator(const GroupEpoch& group);

  const std::vector<Fibre>& fibres() const { return matrix_.whole; }
  const int* positions() const { return matrix_.positions.data(); }
  int moments(int degree) const { return matrix_.rows(degree); }
  std::ptrdiff_t slot(int moment) const { return moment * width_; }
  std::ptrdiff_t count(int degree) const { return matrix_.rows(degree) * width_; }
  // It reads its own copy of the moments, which is 0 above the highest degree so far.
  static int reach() { return 0; }

  void set_drift(const double* now, const double* frozen);
  void set_diagonal(const double* frozen);

  template <int W>
  DEMEFIT_INLINE void diagonal(int degree, double* out) const {
    const auto sink = [&](std::ptrdiff_t p, const Pack<W>& sum)
                          DEMEFIT_LAMBDA { sum.store(out + p); };
    if (width_ == 1) return multiply<W, double, true>(degree, sink);
    multiply<W, Pack<W>, true>(degree, sink);
  }

  template <int W, class Sink>
  DEMEFIT_INLINE void apply(const double* moments, const Fibre& /*fibre*/, int degree,
                            const Sink& sink) {
    std::copy_n(moments, count(degree), columns_.data());
    if (width_ == 1) {
      add_up<double>(degree);
      multiply<W, double, false>(degree, sink);
    } else {
      add_up<Pack<W>>(degree);
      multiply<W, Pack<W>, false>(degree, sink);
    }
  }

 private:
  static constexpr int kSlice = SparseMatrix::kSlice;

  static_assert(kLanes == sizeof(double));

  template <class Lanes>
  DEMEFIT_INLINE static Lanes load(const double* table, std::size_t offset) {
    if constexpr (std::is_same_v<Lanes, double>) {
      return *reinterpret_cast<const double*>(reinterpret_cast<const char*>(table) + offset);
    } else {
      return Lanes::load(table + offset);
    }
  }

  template <class Lanes>
  DEMEFIT_INLINE void add_up(int degree) {
    double* columns = columns_.data();
    double* out = columns + matrix_.first_sum() * width_;
    const SparseMatrix::Sum* sum = matrix_.sums.data();
    for (const auto* end = sum + matrix_.sum_count(degree); sum != end; ++sum) {
      const Lanes value =
          load<Lanes>(columns, sum->moment) * sum->slope + load<Lanes>(columns, sum->carried);
      if constexpr (std::is_same_v<Lanes, double>) {
        *out++ = value;
      } else {
        value.store(out);
        out += kLanes;
      }
    }
  }

  template <int W, class Lanes, bool Diagonal, class Sink>
  DEMEFIT_INLINE void multiply(int degree, const Sink sink) const {
    constexpr bool kOneLane = std::is_same_v<Lanes, double>;
    const double* coefficients = Diagonal ? diagonal_.data() : rest_.data();
    const double* columns = columns_.data();
    const SparseMatrix::Entry* entries = matrix_.entries.data();
    const SparseMatrix::Slice* slice = matrix_.slices.data();
    const std::ptrdiff_t rows = matrix_.rows(degree);
    const std::ptrdiff_t last = kOneLane ? (rows + kLanes - 1) / kLanes * kLanes : rows;
    double gathered[kLanes];
    for (std::ptrdiff_t row = 0; row < last; row += kSlice, ++slice) {
      Lanes sums[kSlice] = {0.0, 0.0, 0.0, 0.0};
      const SparseMatrix::Entry* entry = entries + slice->start;
      for (int left = Diagonal ? slice->diagonal : slice->length; left > 0;
           --left, entry += kSlice) {
        DEMEFIT_UNROLL for (int r = 0; r < kSlice; ++r) {
          const Lanes factor = load<Lanes>(coefficients, entry[r].coefficient);
          sums[r] = sums[r] + (Diagonal ? factor : factor * load<Lanes>(columns, entry[r].column));
        }
      }
      if constexpr (kOneLane) {
        std::copy_n(sums, kSlice, gathered + row % kLanes);
        if (row % kLanes != 0) sink(row - kSlice, Pack<W>::load(gathered));
      } else {
        DEMEFIT_UNROLL for (int r = 0; r < kSlice; ++r) {
          if (row + r < rows) sink((row + r) * kLanes, sums[r]);
        }
      }
    }
  }

  void fill_lane(int lane);

  const GroupEpoch& group_;
  const SparseMatrix& matrix_;
  std::ptrdiff_t width_;
  std::vector<AxisTerms> terms_;  // By axis, degree and lane.
  AlignedVector rest_;            // The coefficients, by lane.
  AlignedVector diagonal_;
  AlignedVector columns_;
};

}  // namespace demefit::moments
