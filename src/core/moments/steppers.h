// The ways of taking one group of populations through an epoch. Each changes `state` in place.
#pragma once

#include <vector>

#include "core/history/history.h"
#include "core/moments/plan.h"
#include "core/runtime/simd.h"

namespace demefit::moments {

// The state has `width` lanes, 1 or kLanes, side by side in each moment. Each lane has its own
// epoch.
struct GroupEpoch {
  const Stage* const* epochs;
  int width;
  const GroupPlan& plan;
  const IndexSet& set;
  const Basis& basis;
  Simd simd;

  int axes() const { return static_cast<int>(plan.axes.size()); }
  double duration(int lane = 0) const { return epochs[lane]->duration; }
  const Population& population(int i, int lane = 0) const {
    return epochs[lane]->populations[plan.axes[i]];
  }
  double rate(int into, int from, int lane = 0) const {
    return epochs[lane]->rate(plan.axes[into], plan.axes[from]);
  }
};

void evolve_closed_form(const GroupEpoch& group, std::vector<double>& state);

// These two take one lane.
void evolve_by_contour(const GroupEpoch& group, std::vector<double>& state);
void evolve_implicitly(const GroupEpoch& group, std::vector<double>& state);

// These two take several if the plan has a sparse matrix.
void evolve_by_series(const GroupEpoch& group, std::vector<double>& state);
void evolve_explicitly(const GroupEpoch& group, std::vector<double>& state);

// The moments of one population at equilibrium, up to `degree`.
std::vector<double> equilibrium(const Population& population, int degree, const Basis& basis,
                                Simd simd);

}  // namespace demefit::moments
