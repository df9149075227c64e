// A program at one set of values: stages in order of time, which act on numbered axes.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "core/history/program.h"
#include "core/history/size_curve.h"

namespace demefit {

// A set of axes, one bit each.
using Axes = std::uint64_t;
constexpr int kMaxAxes = 63;
constexpr Axes axis_bit(int axis) { return Axes{1} << axis; }
constexpr bool has_axis(Axes axes, int axis) { return (axes & axis_bit(axis)) != 0; }

struct Population {
  SizeCurve size;
  double gamma = 0;
  double dominance = 0.5;
  bool frozen = false;

  // The most that one copy of the allele changes fitness, which is also the rate at which
  // selection makes a lineage branch, going back in time.
  double branching_rate() const {
    return 2 * std::abs(gamma) * std::max(std::abs(dominance), std::abs(1 - dominance));
  }
};

// Which forces act in a stage. Histories that share a plan share the union of theirs, so that a
// rate of 0 and a rate just above it are solved by the same method.
struct Forces {
  bool lasts = false;
  Axes changing = 0;
  Axes selected = 0;
  std::vector<Axes> donors;  // For each axis, those that send it migrants.
};

enum class StageKind { kEpoch, kBranch, kDrop };

struct Stage {
  StageKind kind = StageKind::kEpoch;
  int axes = 0;  // How many there are when the stage begins.

  double duration = 0;
  std::vector<Population> populations;
  std::vector<double> migration;  // Into i from j at i * axes + j.
  Forces forces;

  // A branch puts a new axis first, whose frequency is this weighted mean of the others.
  std::vector<double> weights;
  Axes sources = 0;

  int dropped = 0;

  double rate(int into, int from) const { return migration[into * axes + from]; }
};

struct History {
  Population root;             // At equilibrium before the first stage.
  bool root_selected = false;  // Shared between histories, as Forces are.
  std::vector<Stage> stages;
  std::vector<int> sample_of_axis;  // After the last stage.
};

// Throws InvalidHistory.
History resolve_history(const Program& program, const double* values);

// Throws InvalidHistory unless the forward events make a history, whatever is sampled from it.
void check_events(const Program& program, const double* values);

}  // namespace demefit
