// The linear equations that the statistics follow through one epoch, at theta = 1.
// vignette("linkage") derives them.
#pragma once

#include <array>
#include <vector>

#include "core/history/history.h"
#include "core/linkage/statistics.h"
#include "core/runtime/simd.h"

namespace demefit::linkage {

// With more than this, a few passes over them take long enough to look for an interrupt.
constexpr int kManyStatistics = 40;

// A Pack for each statistic, in memory that another owns.
template <int W>
struct Packs {
  double* data;

  DEMEFIT_INLINE Pack<W> operator[](std::size_t i) const {
    return Pack<W>::load(data + i * kLanes);
  }
  DEMEFIT_INLINE void set(std::size_t i, const Pack<W>& value) const {
    value.store(data + i * kLanes);
  }
};

// `start` plus term(first), ..., term(end - 1), in two sums that need not wait for each other.
template <int W, class Term>
DEMEFIT_INLINE Pack<W> add_terms(const Pack<W>& start, int first, int end, const Term& term) {
  Pack<W> even = start;
  Pack<W> odd = 0.0;
  for (; first + 1 < end; first += 2) {
    even = even + term(first);
    odd = odd + term(first + 1);
  }
  if (first < end) even = even + term(first);
  return even + odd;
}

// How stiff an epoch is: the highest rates in any of its `axes`.
struct Rates {
  Rates(const Stage& epoch, const std::vector<int>& axes);

  double duration;
  double drift = 0;
  double migration = 0;  // Into one population, from all others.
};

// The rate of change of each statistic is the sum of its entries, plus its source, less rho times
// its breakage times itself.
struct Generator {
  // The coefficient times statistic `column`, over the size of `population`. The population after
  // the last has size 1, for the forces other than drift. Entries may share a column.
  struct Entry {
    int column;
    int population;
    double coefficient;
  };

  // Those of row i run from starts[i] to starts[i + 1].
  struct Rows {
    std::vector<int> starts{0};
    std::vector<Entry> entries;
  };

  // The populations are the `axes` of the `epoch`, which must include all their donors.
  Generator(const Stage& epoch, const std::vector<int>& axes);

  int size() const { return statistics.size(); }

  // What follows is of the generator times `time`, at the fraction `back` before the epoch's end.
  using Times = std::array<double, kMaxAxes + 1>;
  Times times(double time, double back) const {
    Times over_size;
    std::size_t i = 0;
    for (const Population& each : populations) over_size[i++] = time / each.size.at(back);
    over_size[i] = time;
    return over_size;
  }

  template <int W>
  DEMEFIT_INLINE Pack<W> own(int row, const Times& times, const Pack<W>& rho) const {
    double sum = 0;
    for (int k = diagonal.starts[row]; k < diagonal.starts[row + 1]; ++k) {
      sum += diagonal.entries[k].coefficient * times[diagonal.entries[k].population];
    }
    return sum - rho * (breakage[row] * times[populations.size()]);
  }

  void write_others(const Times& times, double* values) const {
    for (const Entry& entry : others.entries)
      *values++ = entry.coefficient * times[entry.population];
  }

  // `start` plus the product of `u` with one row of those `values`.
  template <int W>
  DEMEFIT_INLINE Pack<W> add_others(const Pack<W>& start, int row, const double* values,
                                    Packs<W> u) const {
    const Entry* entries = others.entries.data();
    return add_terms(start, others.starts[row], others.starts[row + 1],
                     [&](int k) DEMEFIT_LAMBDA { return u[entries[k].column] * values[k]; });
  }

  Statistics statistics;
  std::vector<Population> populations;
  Rates rates;
  bool changes = false;  // Whether any size does.
  Rows diagonal;
  Rows others;
  std::vector<double> breakage;
  std::vector<double> source;
};

}  // namespace demefit::linkage
