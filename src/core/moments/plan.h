// Every discrete choice of a pass through a history: which moments, which methods, which steps.
// Histories that share a plan have spectra that differ smoothly.
#pragma once

#include <memory>
#include <vector>

#include "core/moments/basis.h"
#include "core/moments/effort.h"
#include "core/moments/index_set.h"
#include "core/moments/methods.h"
#include "core/runtime/too_large.h"

namespace demefit::moments {

// Epochs in a row often need the same moments, and then share their tables.
struct StagePlan {
  std::shared_ptr<const IndexSet> set;  // Of the state when the stage ends.
  std::vector<GroupPlan> groups;
};

struct Plan {
  Basis basis;
  int root_degree;  // The equilibrium is solved to this degree.
  IndexSet root;
  std::vector<StagePlan> stages;
  double bytes;    // About the most memory that a pass holds.
  double seconds;  // About how long it takes.
};

// Throws TooLarge, before it allocates anything large.
Plan make_plan(const History& history, const Marginals& marginals, const Effort& effort,
               LineageBounds& ancestors, double memory_limit);

// Adds what a pass of several lanes needs, and returns true, if that is faster than a pass for each
// of `count` histories and fits in memory. `history` is the one that the plan was made for.
bool widen_plan(Plan& plan, const History& history, const Marginals& marginals, std::size_t count,
                double memory_limit);

// About how long it takes to make that plan and follow it once, on a typical core.
double pass_seconds(const History& history, const Marginals& marginals, const Effort& effort,
                    LineageBounds& ancestors, double memory_limit);

}  // namespace demefit::moments
