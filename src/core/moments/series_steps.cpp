#include "core/moments/series_steps.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/history/ancestry.h"
#include "core/moments/index_set.h"

namespace demefit::moments {
namespace {

// With constant sizes, steps serve only to let the degree fall going back. The cheapest are found
// among cuts whose times are in a fixed ratio.
std::vector<TimeStep> cut_by_degree(int stage, Axes group, const SeriesPlanner& planner, int degree,
                                    LineageBounds& ancestors) {
  constexpr double kRatio = 0.6;
  const Lineages at_end = ancestors.at(stage + 1, group);
  const auto degree_at = [&](double back) {
    return std::min(degree, planner.effort().degree(ancestors.age(stage, group, at_end, 0, back)));
  };
  // The best step that ends at a cut, after the best ones before it.
  struct Cut {
    TimeStep step;
    double cost;
    std::size_t before;
  };
  std::vector<Cut> cuts{{{1, 1, 0}, 0, 0}};
  const int highest = degree_at(0);
  for (double back = kRatio; cuts.back().step.to > 0; back *= kRatio) {
    const int here = degree_at(back);
    TimeStep step = planner.with_ellipses({1, here < highest ? back : 0, std::min(here, highest)});
    const double moments = simplex_size(__builtin_popcountll(group), step.degree);
    Cut best{step, HUGE_VAL, 0};
    for (std::size_t i = 0; i < cuts.size(); ++i) {
      step.from = cuts[i].step.to;
      const double cost = cuts[i].cost + planner.terms(step) * moments;
      if (cost < best.cost) best = {step, cost, i};
    }
    cuts.push_back(best);
  }
  std::vector<TimeStep> steps;
  for (std::size_t i = cuts.size() - 1; i > 0; i = cuts[i].before) steps.push_back(cuts[i].step);
  std::reverse(steps.begin(), steps.end());
  return steps;
}

}  // namespace

SeriesPlanner::SeriesPlanner(const Stage& epoch, Axes group, const std::vector<int>& caps,
                             const Effort& effort, bool trusted)
    : epoch_(epoch),
      axes_(list_axes(group)),
      mixing_(std::array{&epoch}.data(), 1, axes_, caps),
      effort_(effort),
      share_of_skew_(trusted
                         ? 1
                         : std::min(1.0, (mixing_.has_loop() ? 0.4 : 0.15) *
                                             std::pow(1.6, std::max(0, effort.refinement - 1)))),
      parts_((epoch.forces.changing & group) != 0 ? 2 : 1) {}

TimeStep SeriesPlanner::with_ellipses(TimeStep step) const {
  // Differences for derivatives stay within these margins.
  constexpr double kMargin = 1.01;
  constexpr double kLeastLength = 0.01;
  double drifts[2][kMaxAxes];
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    const auto halves = half_step_drifts(epoch_.populations[axes_[i]].size, step.from, step.to);
    for (int half = 0; half < 2; ++half) drifts[half][i] = epoch_.duration * halves[half];
  }
  const double radius = share_of_skew_ * step.degree * mixing_.skew();
  for (int half = 0; half < parts_; ++half) {
    step.ellipses[half] = {kMargin * mixing_.length(drifts[half], step.degree) + kLeastLength,
                           radius};
  }
  return step;
}

double SeriesPlanner::terms(const TimeStep& step) const {
  const TimeStep whole = step.ellipses[0].length > 0 ? step : with_ellipses(step);
  double terms = 0;
  for (int half = 0; half < parts_; ++half) {
    terms += whole.ellipses[half].times((step.from - step.to) / parts_).terms(effort_.series_depth);
  }
  return terms;
}

std::vector<TimeStep> plan_series(const History& history, int stage, Axes group,
                                  const SeriesPlanner& planner, int degree,
                                  LineageBounds& ancestors) {
  constexpr double kMostTerms = 8e6;
  std::vector<TimeStep> steps =
      (history.stages[stage].forces.changing & group) != 0
          ? plan_steps(history, stage, group, Method::kSeries, planner.effort(), ancestors)
          : cut_by_degree(stage, group, planner, degree, ancestors);
  double terms = 0;
  for (TimeStep& step : steps) {
    step.degree = std::min(step.degree, degree);
    step = planner.with_ellipses(step);
    terms += planner.terms(step);
  }
  if (!(terms < kMostTerms)) throw InvalidHistory(kTooSlow);
  return steps;
}

}  // namespace demefit::moments
