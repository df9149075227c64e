// A generator that takes eight neighbouring moments at once, for one set of values. It needs few
// tables, and is the faster where rows are long: few axes and a high degree.
//
// With G_i the moments of the derivative along axis i, migration into i from j is
// M_ij (y_j - y_i) G_i. Summing F_j = sum_i M_ij G_i first leaves one product with y for each axis.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <vector>

#include "core/moments/generator.h"

namespace demefit::moments {

class RowGenerator {
 public:
  explicit RowGenerator(const GroupEpoch& group);

  const std::vector<Fibre>& fibres() const { return fibres_.list; }
  const int* positions() const { return fibres_.positions.data(); }
  int moments(int degree) const { return fibres_.order.count(degree); }
  std::ptrdiff_t slot(int moment) const { return neighbours_.slots[moment]; }
  std::ptrdiff_t count(int degree) const { return neighbours_.padded.count(degree); }
  int reach() const { return selected_ ? kBandReach : 0; }

  void set_drift(const double* now, const double* frozen);
  void set_diagonal(const double* frozen);

  template <int W>
  DEMEFIT_INLINE void diagonal(int degree, double* out) const {
    const Neighbours::Links* link = neighbours_.links.data();
    const double* tables = tables_.data();
    const int axes = axes_;
    for (std::ptrdiff_t p = 0, end = count(degree); p < end; p += kLanes, link += axes) {
      Pack<W> sum = 0.0;
      for_each_axis<W>(axes, tables, link, [&](int /*axis*/, const auto& c) DEMEFIT_LAMBDA {
        sum = sum + c(kDiagonal);
      });
      sum.store(out + p);
    }
  }

  template <int W, class Sink>
  DEMEFIT_INLINE void apply(const double* moments, const Fibre& fibre, int degree,
                            const Sink& sink) {
    const double source = fibre.mutation * group_.duration();
    if (selected_) {
      if (axes_ == 2) return sweep<W, 2, true>(moments, source, degree, sink);
      return sweep<W, 0, true>(moments, source, degree, sink);
    }
    if (axes_ == 3) return sweep<W, 3, false>(moments, source, degree, sink);
    if (axes_ == 4) return sweep<W, 4, false>(moments, source, degree, sink);
    sweep<W, 0, false>(moments, source, degree, sink);
  }

 private:
  // kInside is 0 in the padding, and otherwise 1.
  enum Field {
    kSlope,
    kCarry,
    kUp,
    kDown,
    kLeaving,
    kInside,
    kDiagonal,
    kBand,
    kOwn = kBand + kBandReach,
    kFields = kOwn + kBandReach + 1
  };

  static_assert(kFields == Neighbours::kFields);

  struct Flow {
    std::ptrdiff_t into;
    double rate;
  };

  // Sets a field of an axis to value(k) at each degree k.
  template <class Value>
  void set_field(int axis, int field, const Value& value);

  // Calls visit(axis, c), where c(field) is the chunk's coefficient.
  template <int W, class Visit>
  DEMEFIT_INLINE static void for_each_axis(int axes, const double* tables,
                                           const Neighbours::Links* link, const Visit& visit) {
    // Unrolled for four axes, whose derivatives then stay in registers.
    _Pragma("GCC unroll 2") for (int i = 0; i < axes - 2; ++i) {
      const double* c = tables + link[i].table;
      visit(i, [c](int field) DEMEFIT_LAMBDA { return c[field]; });
    }
    DEMEFIT_UNROLL for (int i = 0; i < 2; ++i) {
      const double* c = tables + link[axes - 2 + i].table;
      visit(axes - 2 + i, [c](int field) DEMEFIT_LAMBDA {
        return Pack<W>::load(c + field * std::ptrdiff_t{kLanes});
      });
    }
  }

  // `Count` is the number of axes if that is known, and otherwise 0.
  template <int W, int Count, bool Selected, class Sink>
  DEMEFIT_INLINE void sweep(const double* moments, double source, int degree, const Sink& sink) {
    // Shell 0 has no derivative, and its place may hold a later one's.
    for (std::ptrdiff_t i = 0; i < std::ptrdiff_t{2} * axes_; ++i) {
      Pack<W>(0.0).store(sums_[0] + i * neighbours_.stride);
    }
    for (int shell = 0; shell <= degree; ++shell) {
      differentiate<W, Count>(moments, shell + 1);
      if constexpr (Count == 0) sum_flows<W>(shell + 1);
      const int above = basis_.legendre() ? kBandReach : degree - shell;
      combine<W, Count, Selected>(moments, source, shell, above, sink);
    }
  }

  // With a known number of axes, F is summed in registers.
  template <int W, int Count>
  DEMEFIT_INLINE void differentiate(const double* moments, int shell) {
    using P = Pack<W>;
    const int axes = Count > 0 ? Count : axes_;
    const std::ptrdiff_t stride = neighbours_.stride;
    const double* tables = tables_.data();
    double* sums = sums_[0];
    std::array<double, std::size_t{Count} * Count> rates;
    std::copy_n(rates_.begin(), rates.size(), rates.begin());
    const Neighbours::Links* link = links(shell);
    double* out = sums + (neighbours_.sums_offset(shell) + count(shell - 1));
    for (const Neighbours::Links* end = links(shell + 1); link != end;
         link += axes, out += kLanes) {
      P derivatives[std::max(Count, 1)];
      for_each_axis<W>(axes, tables, link, [&](int i, const auto& c) DEMEFIT_LAMBDA {
        const P derivative = P::load(moments + link[i].moment) * c(kSlope) +
                             P::load(sums + link[i].before) * c(kCarry);
        derivative.store(out + i * stride);
        if constexpr (Count > 0) derivatives[i] = derivative;
      });
      DEMEFIT_UNROLL for (int j = 0; j < Count; ++j) {
        const int first = j == 0 ? 1 : 0;
        P sum = derivatives[first] * rates[j * Count + first];
        DEMEFIT_UNROLL for (int i = first + 1; i < Count; ++i) {
          if (i != j) sum = sum + derivatives[i] * rates[j * Count + i];
        }
        sum.store(out + (Count + j) * stride);
      }
    }
  }

  template <int W>
  DEMEFIT_INLINE void sum_flows(int shell) {
    const std::ptrdiff_t stride = neighbours_.stride;
    const std::ptrdiff_t size = count(shell) - count(shell - 1);
    double* sums = sums_[0] + (neighbours_.sums_offset(shell) + count(shell - 1));
    for (int j = 0; j < axes_; ++j) {
      double* out = sums + (axes_ + j) * stride;
      const Flow* flows = outflows_[j].data();
      const Flow* last = flows + outflows_[j].size();
      for (std::ptrdiff_t p = 0; p < size && flows != last; p += kLanes) {
        Pack<W> sum = 0.0;
        for (const Flow* flow = flows; flow != last; ++flow) {
          sum = sum + Pack<W>::load(sums + flow->into * stride + p) * flow->rate;
        }
        sum.store(out + p);
      }
    }
  }

  // Selection reads `above` shells higher up, and repeats the last of them if it needs more.
  template <int W, int Count, bool Selected, class Sink>
  DEMEFIT_INLINE void combine(const double* moments, double source, int shell, int above,
                              const Sink sink) {
    using P = Pack<W>;
    const int axes = Count > 0 ? Count : axes_;
    const double* tables = tables_.data();
    const double* derivatives = sums_[0];
    const double* summed = derivatives + std::ptrdiff_t{axes} * neighbours_.stride;
    const double* mutation = mutation_.data();
    const int* source_of = source_of_.data() + count(shell - 1) / kLanes;
    const Neighbours::Links* link = links(shell);
    const Neighbours::FarLinks* far =
        neighbours_.far_links.data() + (Selected ? link - links(0) : 0);
    for (std::ptrdiff_t p = count(shell - 1), end = count(shell); p < end;
         p += kLanes, link += axes) {
      const P here = P::load(moments + p);
      P inside = 0.0;
      P sum = P::load(mutation + *source_of++) * source;
      for_each_axis<W>(axes, tables, link, [&](int i, const auto& c) DEMEFIT_LAMBDA {
        const Neighbours::Links& to = link[i];
        if (i == axes - 2) inside = c(kInside);
        P part = here * c(kOwn) + P::load(summed + to.upper) * c(kUp) +
                 P::load(summed + to.lower) * c(kDown) +
                 P::load(derivatives + to.lower) * c(kLeaving);
        if constexpr (Selected) {
          const P next = above > 0 ? P::load(moments + (*far)[1]) : here;
          const P second = above > 1 ? P::load(moments + (*far)[2]) : next;
          part = part + (P::load(moments + (*far)[0]) * c(kBand) +
                         P::load(moments + to.moment) * c(kBand + 1) + next * c(kBand + 3) +
                         second * c(kBand + 4));
          ++far;
        }
        sum = sum + part;
      });
      sink(p, sum * inside);
    }
  }

  const Neighbours::Links* links(int shell) const {
    return neighbours_.links.data() + count(shell - 1) / kLanes * axes_;
  }

  const GroupEpoch& group_;
  const Basis& basis_;
  const Neighbours& neighbours_;
  const Fibres& fibres_;
  int axes_;
  int top_;
  bool selected_ = false;
  std::vector<AxisTerms> terms_;  // By axis and degree.
  AlignedVector tables_;
  std::vector<double> values_;               // Falling, and then 0.
  std::vector<double> rates_;                // From j into i at j * axes + i.
  std::vector<std::vector<Flow>> outflows_;  // Those that are not 0, for each j.
  // Few chunks gain new mutations. The rest share the first pack, which is 0.
  AlignedVector mutation_;
  std::vector<int> source_of_;
  Vectors sums_;
};

}  // namespace demefit::moments
