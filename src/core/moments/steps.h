// How a group of populations is taken through an epoch: the method and its steps.
#pragma once

#include <array>
#include <vector>

#include "core/history/history.h"
#include "core/moments/effort.h"
#include "core/moments/ellipse.h"
#include "core/moments/lineages.h"

namespace demefit::moments {

enum class Method {
  kClosedForm,  // One neutral population.
  kContour,     // Two neutral populations of constant size.
  kImplicit,    // Two neutral populations, or one under selection.
  kSeries,      // Three or more neutral populations, where it is the faster.
  kExplicit,    // Anything else.
};

// kExplicit stands for both of the last two.
Method method_for(const Stage& epoch, Axes group);

// Whether a closed form or one contour is exact to rounding.
bool needs_no_steps(const Stage& epoch, Axes group);

constexpr const char* kTooSlow =
    "An epoch would take too many steps. Reduce its duration, its migration rates, the strength of "
    "selection or the sample sizes.";

// Times are fractions back from the epoch's end, so `from` is the larger.
struct TimeStep {
  double from;
  double to;
  int degree;
  std::array<Ellipse, 2> ellipses{};  // For a series, in each half and for a whole epoch's time.
};

// The steps in order of time. Drift merges lineages, so early steps need only low degrees.
std::vector<TimeStep> plan_steps(const History& history, int stage, Axes group, Method method,
                                 const Effort& effort, LineageBounds& ancestors);

}  // namespace demefit::moments
