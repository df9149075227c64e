#include "core/moments/lineages.h"

#include <algorithm>
#include <cmath>

#include "core/history/ancestry.h"

namespace demefit::moments {

LineageBounds::LineageBounds(const History& history, const Marginals& marginals)
    : history_(history),
      marginals_(marginals),
      reached_(reached_axes(history)),
      groups_(history.stages.size()),
      known_(history.stages.size() + 1) {
  for (std::size_t i = 0; i < history.stages.size(); ++i) {
    const Stage& stage = history.stages[i];
    if (stage.kind == StageKind::kEpoch) groups_[i] = migration_groups(stage, reached_[i]);
  }
}

Lineages LineageBounds::at(int stage, Axes axes) {
  axes &= reached_[stage];
  if (axes == 0) return {};
  for (const auto& [known_axes, lineages] : known_[stage]) {
    if (known_axes == axes) return lineages;
  }
  Lineages lineages;
  if (stage == static_cast<int>(history_.stages.size())) {
    lineages = sampled(axes);
  } else if (history_.stages[stage].kind == StageKind::kEpoch) {
    lineages = before_epoch(stage, axes);
  } else {
    lineages = at(stage + 1, axes_after(history_.stages[stage], axes));
  }
  known_[stage].emplace_back(axes, lineages);
  return lineages;
}

Lineages LineageBounds::sampled(Axes axes) const {
  // A sample that is in no spectrum counts as one copy.
  Lineages most{1, 1, 1};
  for (const Marginal& marginal : marginals_) {
    double copies = 0;
    int apart = 0;
    for (Axes left = axes; left != 0; left &= left - 1) {
      const int own = marginal[history_.sample_of_axis[__builtin_ctzll(left)]];
      copies += own;
      apart += own > 0 ? 1 : 0;
    }
    most.most = most.effective = std::max(most.most, copies);
    most.apart = std::max(most.apart, apart);
  }
  return most;
}

Lineages LineageBounds::before_epoch(int stage, Axes axes) {
  Axes whole = 0;
  for (const Axes group : groups_[stage]) {
    if ((group & axes) != 0) whole |= group;
  }
  if (whole != axes) return at(stage, whole);
  Lineages together = age(stage, whole, at(stage + 1, whole), 0, 1);
  // A large population in one group does not slow coalescence in another.
  double apart = 0;
  for (const Axes group : groups_[stage]) {
    if (group == whole) return together;
    if ((group & whole) != 0) apart += at(stage, group).effective;
  }
  together.effective = std::min(together.effective, apart);
  return together;
}

Lineages LineageBounds::age(int stage, Axes axes, Lineages lineages, double from, double to,
                            Lineages* peak) const {
  const Stage& epoch = history_.stages[stage];
  if (!epoch.forces.lasts) return lineages;
  if ((epoch.forces.selected & axes) != 0) lineages.most = HUGE_VAL;
  lineages.apart = std::max(lineages.apart, __builtin_popcountll(axes));
  // Coalescence is slowest when lineages are spread in proportion to the sizes, so the sum of the
  // sizes bounds it: dn/dt = branching n - n^2 / size, which is linear in 1 / n.
  constexpr double kPieces = 8;
  // Branching spreads the number of lineages more widely than its mean suggests.
  constexpr double kBranchingMargin = 1.5;
  const bool changing = (epoch.forces.changing & axes) != 0;
  const int pieces = changing ? static_cast<int>(std::ceil(kPieces * (to - from))) : 1;
  for (int piece = 0; piece < pieces; ++piece) {
    const double middle = from + (to - from) * (piece + 0.5) / pieces;
    double size = 0;
    double branching = 0;
    for (int i = 0; i < epoch.axes; ++i) {
      if (!has_axis(axes, i)) continue;
      const Population& population = epoch.populations[i];
      size += population.frozen ? HUGE_VAL : population.size.at(middle);
      branching = std::max(branching, kBranchingMargin * population.branching_rate());
    }
    const double time = epoch.duration * (to - from) / pieces;
    const double span = branching > 0 ? -std::expm1(-branching * time) / branching : time;
    lineages.effective =
        1 / (std::max(0.0, 1 - branching * span) / lineages.effective + span / size);
    if (peak != nullptr) {
      *peak = {lineages.most, std::max(peak->effective, lineages.effective), lineages.apart};
    }
  }
  return lineages;
}

Lineages LineageBounds::peak(int stage, Axes axes) {
  Lineages most = at(stage + 1, axes);
  most.apart = std::max(most.apart, __builtin_popcountll(axes));
  if ((history_.stages[stage].forces.selected & axes) == 0) return most;
  age(stage, axes, most, 0, 1, &most);
  double apart = 0;
  for (const Axes group : groups_[stage]) {
    if (group == axes) return most;
    if ((group & axes) != 0) apart += peak(stage, group).effective;
  }
  most.effective = std::min(most.effective, apart);
  return most;
}

Lineages LineageBounds::at_root() {
  const Lineages lineages = at(0, 1);
  const Population& root = history_.root;
  if (!history_.root_selected) return lineages;
  return {HUGE_VAL, std::max(lineages.effective, root.branching_rate() * root.size.end()),
          lineages.apart};
}

}  // namespace demefit::moments
