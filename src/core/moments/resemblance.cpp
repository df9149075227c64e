#include "core/moments/resemblance.h"

#include <algorithm>
#include <cmath>

namespace demefit::moments {
namespace {

// Within a fifth of each other, or too close to matter.
bool close(double a, double b, double slack) {
  return std::abs(a - b) <= 0.2 * std::abs(a) + slack;
}

bool resembles(const Population& a, const Population& b) {
  return a.frozen == b.frozen && close(a.size.start(), b.size.start(), 0) &&
         close(a.size.end(), b.size.end(), 0) && close(a.gamma, b.gamma, 0.01) &&
         close(a.dominance, b.dominance, 0.01);
}

bool resembles(const Stage& a, const Stage& b) {
  const auto rates = [](double x, double y) { return close(x, y, 0.01); };
  const auto populations = [](const Population& x, const Population& y) { return resembles(x, y); };
  return a.kind == b.kind && a.sources == b.sources && a.dropped == b.dropped &&
         close(a.duration, b.duration, a.duration > 0 ? 0 : 1e-4) &&
         std::equal(a.migration.begin(), a.migration.end(), b.migration.begin(), rates) &&
         std::equal(a.populations.begin(), a.populations.end(), b.populations.begin(), populations);
}

bool same(const Population& a, const Population& b) {
  return a.size.start() == b.size.start() && a.size.end() == b.size.end() &&
         a.size.shape() == b.size.shape() && a.gamma == b.gamma && a.dominance == b.dominance;
}

}  // namespace

int shared_stages(const History& a, const History& b) {
  if (!same(a.root, b.root)) return -1;
  const auto stages = [](const Stage& x, const Stage& y) {
    return x.duration == y.duration && x.weights == y.weights && x.migration == y.migration &&
           std::equal(x.populations.begin(), x.populations.end(), y.populations.begin(), same);
  };
  return static_cast<int>(
      std::mismatch(a.stages.begin(), a.stages.end(), b.stages.begin(), stages).first -
      a.stages.begin());
}

bool resembles(const History& guide, const History& other) {
  const auto stages = [](const Stage& a, const Stage& b) { return resembles(a, b); };
  return guide.sample_of_axis == other.sample_of_axis && resembles(guide.root, other.root) &&
         std::equal(guide.stages.begin(), guide.stages.end(), other.stages.begin(),
                    other.stages.end(), stages);
}

void absorb_forces(History& guide, const History& other) {
  guide.root_selected = guide.root_selected || other.root_selected;
  for (std::size_t i = 0; i < guide.stages.size(); ++i) {
    Forces& forces = guide.stages[i].forces;
    const Forces& more = other.stages[i].forces;
    forces.lasts = forces.lasts || more.lasts;
    forces.changing |= more.changing;
    forces.selected |= more.selected;
    for (std::size_t j = 0; j < forces.donors.size(); ++j) forces.donors[j] |= more.donors[j];
  }
}

}  // namespace demefit::moments
