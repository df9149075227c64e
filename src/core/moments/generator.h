// The generator of the moments of any group, applied one shell at a time. It is split into a
// diagonal part, which a stepper takes exactly, and the rest.
//
// With G_i the moments of the derivative along axis i, migration into i from j is
// M_ij (y_j - y_i) G_i. Summing F_j = sum_i M_ij G_i first leaves one product with y for each axis.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "core/moments/steppers.h"
#include "core/runtime/simd.h"

namespace demefit::moments {

class Generator {
 public:
  explicit Generator(const GroupEpoch& group);

  // Whether a shell reads the two above it.
  bool raises_degree() const { return selected_; }

  // Takes drift into the diagonal at its strength at time `back`.
  void freeze_diagonal(double back);
  // Sets the time at which the rest is applied.
  void set_time(double back);

  // The diagonal on one shell.
  template <int W>
  DEMEFIT_INLINE void diagonal(int degree, double* out) const {
    const Stencil::Links* link = links(degree);
    for (const int* place = first_place(degree); place != first_place(degree + 1); ++place) {
      Pack<W> sum = 0.0;
      for (int i = 0; i < axes_; ++i, ++link) {
        const Coefficients<W> c{table(i) + (*link)[kBandReach], table_size_};
        sum = sum + c[kDiagonal] - c[kPairs] * axis_[i].frozen;
      }
      sum.store(out + *place);
    }
    Pack<W>(0.0).store(out + stencil_.shell_size[degree]);
  }

  // The rest, applied to `moments`, on one shell. Shells must be asked for in order from 0
  // to `top`.
  template <int W>
  DEMEFIT_INLINE void apply(const double* moments, int degree, int top, double* out) {
    differentiate<W>(moments, degree + 1);
    if (selected_) {
      combine<W, true>(moments, degree, basis_.legendre() ? kBandReach : top - degree, out);
    } else {
      combine<W, false>(moments, degree, 0, out);
    }
    Pack<W>(0.0).store(out + stencil_.shell_size[degree]);
  }

 private:
  enum Field {
    kSlope,
    kCarry,
    kUp,
    kDown,
    kOutflow,
    kPairs,
    kDiagonal,
    kBand,
    kFields = kBand + 5
  };
  static constexpr int kRing = 3;

  template <int W>
  struct Coefficients {
    const double* first;
    std::ptrdiff_t stride;
    DEMEFIT_INLINE Pack<W> operator[](int field) const {
      return Pack<W>::load(first + field * stride);
    }
  };

  struct Drift {
    double frozen = 0;
    double now = 0;
  };

  void fill_tables(int axis);
  const double* table(int axis) const { return tables_.data() + table_size_ * kFields * axis; }
  const int* first_place(int degree) const {
    return stencil_.chunk_place.data() + stencil_.first_chunk[degree];
  }
  const Stencil::Links* links(int degree) const {
    return stencil_.links.data() + stencil_.first_chunk[degree] * axes_;
  }
  const double* shell(const double* moments, int degree) const {
    return moments + stencil_.shell_start[std::max(degree, 0)];
  }
  // The G of each axis and then the F of each, ring_stride_ apart. Shell 0 stays zero.
  double* ring(int degree) {
    const int slot = degree > 0 ? 1 + degree % kRing : 0;
    return rings_.data() + kLanes + ring_stride_ * 2 * axes_ * slot;
  }

  template <int W>
  DEMEFIT_INLINE void differentiate(const double* moments, int degree) {
    const double* below = shell(moments, degree - 1);
    const int* end = first_place(degree + 1);
    const std::ptrdiff_t axes = axes_;
    for (int i = 0; i < axes; ++i) {
      const double* older = ring(degree - 2) + i * ring_stride_;
      double* derivative = ring(degree) + i * ring_stride_;
      const Coefficients<W> origin{table(i), table_size_};
      const Stencil::Links* link = links(degree) + i;
      for (const int* place = first_place(degree); place != end; ++place, link += axes) {
        const Coefficients<W> c{origin.first + (*link)[kBandReach], origin.stride};
        (c[kSlope] * Pack<W>::load(below + (*link)[1]) +
         c[kCarry] * Pack<W>::load(older + (*link)[0]))
            .store(derivative + *place);
      }
    }
    const std::ptrdiff_t stride = ring_stride_;
    const int size = stencil_.shell_size[degree];
    const double* derivatives = ring(degree);
    for (int j = 0; j < axes; ++j) {
      double* pulled = ring(degree) + (axes + j) * stride;
      const Inflow* first = inflows_[j].data();
      const Inflow* last = first + inflows_[j].size();
      for (int p = 0; p < size; p += kLanes) {
        Pack<W> sum = 0.0;
        for (const Inflow* flow = first; flow != last; ++flow) {
          sum = sum + Pack<W>::load(derivatives + flow->into * stride + p) * flow->rate;
        }
        sum.store(pulled + p);
      }
    }
  }

  // Selection reads `above` shells higher up, and repeats the last of them if it needs more.
  template <int W, bool Selected>
  DEMEFIT_INLINE void combine(const double* moments, int degree, int above, double* out) {
    const std::ptrdiff_t axes = axes_;
    const std::ptrdiff_t stride = ring_stride_;
    const std::ptrdiff_t table_size = table_size_;
    const double* tables = tables_.data();
    const Drift* drift = axis_.data();
    const double* lower = ring(degree - 1);
    const double* upper = ring(degree + 1);
    const double* near[] = {shell(moments, degree - 2), shell(moments, degree - 1),
                            shell(moments, degree), shell(moments, Selected ? degree + 1 : 0),
                            shell(moments, Selected ? degree + 2 : 0)};
    const double merging = basis_.merging();
    const Stencil::Links* link = links(degree);
    const int* end = first_place(degree + 1);
    for (const int* place = first_place(degree); place != end; ++place) {
      const Pack<W> here = Pack<W>::load(near[2] + *place);
      Pack<W> own = 0.0;
      Pack<W> sum = 0.0;
      for (std::ptrdiff_t i = 0; i < axes; ++i, ++link) {
        const Stencil::Links& to = *link;
        const Coefficients<W> c{tables + table_size * kFields * i + to[kBandReach], table_size};
        const std::ptrdiff_t pulled = (axes + i) * stride;
        own = own + c[kBand + 2] + c[kPairs] * (drift[i].frozen - drift[i].now);
        sum = sum + (c[kUp] * Pack<W>::load(upper + pulled + to[3]) +
                     c[kDown] * Pack<W>::load(lower + pulled + to[1]) +
                     c[kOutflow] * Pack<W>::load(lower + i * stride + to[1]));
        if constexpr (Selected) {
          const Pack<W> one_below = c[kBand + 1] + c[kPairs] * (merging * drift[i].now);
          const Pack<W> next = above > 0 ? Pack<W>::load(near[3] + to[3]) : here;
          const Pack<W> second = above > 1 ? Pack<W>::load(near[4] + to[4]) : next;
          sum = sum + (c[kBand] * Pack<W>::load(near[0] + to[0]) +
                       one_below * Pack<W>::load(near[1] + to[1]) + c[kBand + 3] * next +
                       c[kBand + 4] * second);
        }
      }
      (sum + own * here).store(out + *place);
    }
  }

  struct Inflow {
    std::ptrdiff_t into;
    double rate;
  };

  const GroupEpoch& group_;
  const Basis& basis_;
  const Stencil& stencil_;
  int axes_;
  bool selected_ = false;
  std::ptrdiff_t table_size_;
  std::ptrdiff_t ring_stride_;
  std::vector<double> tables_;
  std::vector<Drift> axis_;
  std::vector<std::vector<Inflow>> inflows_;  // For each axis, where its migrants go.
  AlignedVector rings_;
};

}  // namespace demefit::moments
