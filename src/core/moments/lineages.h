// How high a degree the sample needs at each point of a history.
//
// A moment of degree k matters as much as the chance that the sample has k ancestors then. That is
// nil above the number of copies, and falls as exp(-k^2 / 2n) for an effective number n, which
// drift lowers going back in time, and which selection raises. See vignette("engine"), under
// "The degree".
#pragma once

#include <utility>
#include <vector>

#include "core/history/history.h"
#include "core/moments/marginals.h"

namespace demefit::moments {

struct Lineages {
  double most = 0;       // Infinite under selection.
  double effective = 0;  // The n above.
  int apart = 0;         // Up to this many can be on different axes, where drift cannot merge them.
};

class LineageBounds {
 public:
  LineageBounds(const History& history, const Marginals& marginals);

  Axes reached(int stage) const { return reached_[stage]; }
  const std::vector<Axes>& groups(int stage) const { return groups_[stage]; }

  // The ancestors on `axes` when `stage` begins, for the spectrum that has most. One past the last
  // stage gives the sample.
  Lineages at(int stage, Axes axes);

  // The ancestors on `axes`, which are whole groups, at fraction `to` back through an epoch, from
  // those at fraction `from`. `peak` is raised to the most that there are on the way.
  Lineages age(int stage, Axes axes, Lineages lineages, double from, double to,
               Lineages* peak = nullptr) const;

  // The most ancestors on `axes`, which are whole groups, at any time in an epoch.
  Lineages peak(int stage, Axes axes);

  // The ancestors that the root's equilibrium must resolve.
  Lineages at_root();

 private:
  Lineages sampled(Axes axes) const;
  Lineages before_epoch(int stage, Axes axes);

  const History& history_;
  const Marginals& marginals_;
  std::vector<Axes> reached_;
  std::vector<std::vector<Axes>> groups_;
  std::vector<std::vector<std::pair<Axes, Lineages>>> known_;
};

}  // namespace demefit::moments
