#include "core/linkage/mixture.h"

namespace demefit::linkage {
namespace {

// Calls term(a, b, weight) for each term of the D that mixing adds, which is the sum over pairs of
// parents of w_a w_b (x_a - x_b) (y_a - y_b) / 4.
template <class Term>
void each_pair(const Parents& parents, const Term& term) {
  for (std::size_t a = 0; a < parents.size(); ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      term(parents[a].population, parents[b].population, parents[a].weight * parents[b].weight);
    }
  }
}

// Writes a statistic of the new populations in those of the old, one slot at a time.
template <class Add>
class Expansion {
 public:
  Expansion(const std::vector<Parents>& after, const Add& add) : after_(after), add_(add) {}

  // The slots above `slot` hold old populations already.
  void expand(const Statistic& statistic, int slot, double weight) const {
    if (slot < 0) return add_(statistic, weight);
    const Parents& parents = after_[statistic.populations[slot]];
    for (const Share& share : parents) {
      expand(statistic.with(slot, share.population), slot - 1, weight * share.weight);
    }
    if (!statistic.carries_both(slot)) return;
    each_pair(parents, [&](int a, int b, double share) {
      if (slot == 0) return add_admixture_terms(statistic, a, b, weight * share, add_);
      // The second D of a DD leaves terms Dz, whose own D is still that of a new population.
      add_admixture_terms(dd(0, statistic.populations[0]), a, b, weight * share,
                          [&](const Statistic& term, double part) { expand(term, 0, part); });
    });
  }

 private:
  const std::vector<Parents>& after_;
  const Add& add_;
};

}  // namespace

Mixture::Mixture(int populations_before, const std::vector<Parents>& after) {
  const Statistics columns(populations_before);
  const Statistics rows(static_cast<int>(after.size()));
  rows_ = rows.size();
  entries_.reserve(rows_);
  // Terms are merged, so that many parents cost no more memory than a full row.
  std::vector<int> place(columns.size(), -1);
  for (int row = 0; row < rows_; ++row) {
    const int first = static_cast<int>(entries_.size());
    const auto add = [&](const Statistic& term, double weight) {
      const int column = columns.index(term);
      if (place[column] < first) {
        place[column] = static_cast<int>(entries_.size());
        entries_.push_back({row, column, 0});
      }
      entries_[place[column]].coefficient += weight;
    };
    Expansion(after, add).expand(rows[row], rows[row].slots() - 1, 1);
  }
}

void Mixture::apply(const AlignedVector& before, AlignedVector& after) const {
  using Lanes = Pack<2>;
  after.assign(std::size_t{kLanes} * rows_, 0);
  for (const auto& [row, column, coefficient] : entries_) {
    double* sum = &after[std::size_t{kLanes} * row];
    (Lanes::load(sum) + Lanes::load(&before[std::size_t{kLanes} * column]) * coefficient)
        .store(sum);
  }
}

}  // namespace demefit::linkage
