// The steps of the series through an epoch, and an ellipse for each.
#pragma once

#include <vector>

#include "core/moments/ellipse.h"
#include "core/moments/steps.h"

namespace demefit::moments {

class SeriesPlanner {
 public:
  // A series is `trusted` if no other pass will check it.
  SeriesPlanner(const Stage& epoch, Axes group, const std::vector<int>& caps, const Effort& effort,
                bool trusted);

  const Effort& effort() const { return effort_; }

  TimeStep with_ellipses(TimeStep step) const;
  double terms(const TimeStep& step) const;

 private:
  const Stage& epoch_;
  std::vector<int> axes_;
  Mixing mixing_;
  Effort effort_;
  double share_of_skew_;
  int parts_;
};

// No step has a degree above `degree`.
std::vector<TimeStep> plan_series(const History& history, int stage, Axes group,
                                  const SeriesPlanner& planner, int degree,
                                  LineageBounds& ancestors);

}  // namespace demefit::moments
