#include "core/linkage/generator.h"

#include <utility>

namespace demefit::linkage {
namespace {

class RowWriter {
 public:
  RowWriter(Generator& generator, const Stage& epoch, const std::vector<int>& axes)
      : generator_(generator), epoch_(epoch), axes_(axes), none_(static_cast<int>(axes.size())) {}

  void write(int row) {
    row_ = row;
    own_ = 0;
    const Statistic& statistic = generator_.statistics[row];
    add_drift(statistic);
    for (int slot = 0; slot < statistic.slots(); ++slot) {
      if (!lives(statistic.populations[slot])) continue;
      add_migration(statistic, slot);
      add_mutation(statistic, slot);
      if (statistic.carries_both(slot)) generator_.breakage[row] += 0.5;
    }
    if (own_ != 0) generator_.diagonal.entries.push_back({row, none_, own_});
    for (Generator::Rows* rows : {&generator_.diagonal, &generator_.others}) {
      rows->starts.push_back(static_cast<int>(rows->entries.size()));
    }
  }

 private:
  bool lives(int population) const { return !generator_.populations[population].frozen; }

  void add(const Statistic& statistic, double coefficient) {
    const int column = generator_.statistics.index(statistic);
    if (column == row_) {
      own_ += coefficient;
    } else {
      generator_.others.entries.push_back({column, none_, coefficient});
    }
  }

  void drift(int population, const Statistic& statistic, double coefficient) {
    if (!lives(population)) return;
    const int column = generator_.statistics.index(statistic);
    (column == row_ ? generator_.diagonal : generator_.others)
        .entries.push_back({column, population, coefficient});
  }

  void add_drift(const Statistic& own) {
    const auto& [i, j, k, l] = own.populations;
    switch (own.kind) {
      case Kind::kDD:
        drift(i, own, i == j ? -3 : -1);
        if (i != j) return drift(j, own, -1);
        drift(i, dz(i, i, i), 1);
        return drift(i, pi2(i, i, i, i), 1);
      case Kind::kDz:
        drift(i, own, -1 - (j == i ? 2 : 0) - (k == i ? 2 : 0));
        if (j == k) drift(j, dd(i, j), 4);
        return;
      case Kind::kPi2:
        if (k == l) drift(k, own, -1);
        for (const auto& [left, left_partner] : {std::pair{i, j}, std::pair{j, i}}) {
          if (left == k) drift(k, dz(k, left_partner, l), 0.25);
          if (left == l) drift(l, dz(l, left_partner, k), 0.25);
        }
        [[fallthrough]];
      case Kind::kH:
        if (i == j) drift(i, own, -1);
    }
  }

  void add_migration(const Statistic& own, int slot) {
    const int into = own.populations[slot];
    for (int from = 0; from < none_; ++from) {
      const double rate = epoch_.rate(axes_[into], axes_[from]);
      if (rate == 0) continue;
      add(own.with(slot, from), rate);
      own_ -= rate;
      if (!own.carries_both(slot)) continue;
      add_admixture_terms(slot == 0 ? own : dd(into, own.populations[0]), from, into, rate,
                          [&](const Statistic& term, double weight) { add(term, weight); });
    }
  }

  // A copy mutates at rate theta / 2, after which it differs from its partner.
  void add_mutation(const Statistic& own, int slot) {
    if (own.kind == Kind::kH) generator_.source[row_] += 0.5;
    if (own.kind != Kind::kPi2) return;
    const int other = slot < 2 ? 2 : 0;
    add(heterozygosity(own.populations[other], own.populations[other + 1]), 0.125);
  }

  Generator& generator_;
  const Stage& epoch_;
  const std::vector<int>& axes_;
  int none_;
  int row_ = 0;
  double own_ = 0;  // The row's diagonal, but for drift and recombination.
};

}  // namespace

Rates::Rates(const Stage& epoch, const std::vector<int>& axes) : duration(epoch.duration) {
  for (const int axis : axes) {
    const Population& own = epoch.populations[axis];
    if (!own.frozen) drift = std::max(drift, 1 / std::min(own.size.start(), own.size.end()));
    double total = 0;
    for (const int from : axes) total += epoch.rate(axis, from);
    migration = std::max(migration, total);
  }
}

Generator::Generator(const Stage& epoch, const std::vector<int>& axes)
    : statistics(static_cast<int>(axes.size())),
      rates(epoch, axes),
      breakage(statistics.size()),
      source(statistics.size()) {
  for (const int axis : axes) {
    populations.push_back(epoch.populations[axis]);
    changes = changes || populations.back().size.changes();
  }
  for (Rows* rows : {&diagonal, &others}) {
    rows->starts.reserve(size() + 1);
    rows->entries.reserve(std::size_t{6} * size());
  }
  RowWriter writer(*this, epoch, axes);
  for (int row = 0; row < size(); ++row) writer.write(row);
}

}  // namespace demefit::linkage
