// Two ways to solve (1 - t A) u = r, for a generator A with one value of rho in each lane. Both
// take the statistics from last to first, since H feeds pi2, which feeds Dz and DD.
#pragma once

#include <vector>

#include "core/linkage/generator.h"
#include "core/runtime/interrupt.h"
#include "core/runtime/simd.h"

namespace demefit::linkage {

// Where the triangular factors of 1 - t A are not zero, row by row from the last. Each row lists,
// in falling order, the columns above its own from its start, and those below from its split.
struct Fill {
  explicit Fill(const Generator& generator);

  std::vector<int> starts{0};
  std::vector<int> splits;
  std::vector<int> columns;
};

// Gaussian elimination, whose cost does not depend on the rates.
template <int W>
class Elimination {
 public:
  static std::size_t packs_needed(const Generator& generator, const Fill& fill) {
    return fill.columns.size() + std::size_t{2} * generator.size();
  }

  Elimination(const Generator& generator, const Fill& fill, double* memory)
      : generator_(generator),
        fill_(fill),
        pivots_{memory},
        row_{memory + std::size_t{kLanes} * generator.size()},
        factors_{memory + std::size_t{2} * kLanes * generator.size()} {}

  DEMEFIT_INLINE void prepare(const Generator::Times& times, const Pack<W>& rho) {
    const Generator::Rows& others = generator_.others;
    const int* columns = fill_.columns.data();
    const int* starts = fill_.starts.data();
    const int* splits = fill_.splits.data();
    const Packs<W> row = row_;
    const Packs<W> factors = factors_;
    const int last = generator_.size() - 1;
    for (int i = last; i >= 0; --i) {
      const int first = starts[last - i];
      const int split = splits[last - i];
      const int end = starts[last - i + 1];
      for (int k = first; k < end; ++k) row.set(columns[k], 0.0);
      row.set(i, 1.0 - generator_.own(i, times, rho));
      for (int k = others.starts[i]; k < others.starts[i + 1]; ++k) {
        const auto& [column, population, coefficient] = others.entries[k];
        row.set(column, row[column] - coefficient * times[population]);
      }
      for (int k = first; k < split; ++k) {
        const Pack<W> multiple = row[columns[k]] * pivots_[columns[k]];
        factors.set(k, multiple);
        const int stop = starts[last - columns[k] + 1];
        for (int u = splits[last - columns[k]]; u < stop; ++u) {
          row.set(columns[u], row[columns[u]] - multiple * factors[u]);
        }
      }
      pivots_.set(i, 1.0 / row[i]);
      for (int k = split; k < end; ++k) factors.set(k, row[columns[k]]);
    }
  }

  DEMEFIT_INLINE void solve(Packs<W> right, Packs<W> u) const {
    const int* starts = fill_.starts.data();
    const int* splits = fill_.splits.data();
    const int last = generator_.size() - 1;
    for (int i = last; i >= 0; --i) u.set(i, less(right[i], starts[last - i], splits[last - i], u));
    for (int i = 0; i <= last; ++i) {
      u.set(i, less(u[i], splits[last - i], starts[last - i + 1], u) * pivots_[i]);
    }
  }

 private:
  DEMEFIT_INLINE Pack<W> less(const Pack<W>& value, int first, int end, Packs<W> u) const {
    const int* columns = fill_.columns.data();
    const Packs<W> factors = factors_;
    const auto term = [&](int k) DEMEFIT_LAMBDA { return factors[k] * u[columns[k]]; };
    return value - add_terms(Pack<W>(0.0), first, end, term);
  }

  const Generator& generator_;
  const Fill& fill_;
  Packs<W> pivots_;  // Inverted.
  Packs<W> row_;
  Packs<W> factors_;
};

// Gauss and Seidel's sweeps, which need no more memory than the generator. They converge fast
// unless a step sees many migrations.
template <int W>
class Sweeps {
 public:
  static std::size_t packs_needed(const Generator& generator) {
    return generator.size() + generator.others.entries.size() / kLanes + 1;
  }

  Sweeps(const Generator& generator, double most, double* memory)
      : generator_(generator),
        most_(static_cast<long long>(most)),
        pivots_{memory},
        values_(memory + std::size_t{kLanes} * generator.size()) {}

  DEMEFIT_INLINE void prepare(const Generator::Times& times, const Pack<W>& rho) {
    for (int i = 0; i < generator_.size(); ++i) {
      pivots_.set(i, 1.0 / (1.0 - generator_.own(i, times, rho)));
    }
    generator_.write_others(times, values_);
  }

  // `u` holds a guess.
  DEMEFIT_INLINE void solve(Packs<W> right, Packs<W> u) const {
    bool settled = false;
    for (long long sweep = 0; sweep < most_ && !settled; ++sweep) {
      settled = true;
      for (int kind = kKinds - 1; kind >= 0; --kind) {
        settled = relax(static_cast<Kind>(kind), right, u) && settled;
      }
      if (sweep % 64 == 63) check_interrupt();
    }
  }

 private:
  // Says whether the statistics of this kind have all but stopped changing.
  DEMEFIT_INLINE bool relax(Kind kind, Packs<W> right, Packs<W> u) const {
    // Squared. Differences for derivatives are taken over 1e-6, and keep five digits.
    constexpr double kSettled = 1e-22;
    const int first = generator_.statistics.start(kind);
    Pack<W> margin = 0.0;
    for (int i = generator_.statistics.end(kind) - 1; i >= first; --i) {
      const Pack<W> sum = generator_.add_others(right[i], i, values_, u) * pivots_[i];
      const Pack<W> change = sum - u[i];
      margin = margin + (sum * sum * kSettled - change * change);
      u.set(i, sum);
    }
    return Pack<W>::choose(margin, 1.0, 0.0).sum() == 0;
  }

  const Generator& generator_;
  long long most_;
  Packs<W> pivots_;  // Inverted.
  double* values_;
};

}  // namespace demefit::linkage
