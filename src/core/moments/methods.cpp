// vignette("engine") gives the source of each constant, under "Constants".
#include "core/moments/methods.h"

#include <algorithm>

#include "core/history/ancestry.h"
#include "core/moments/series_steps.h"

namespace demefit::moments {
namespace {

// Up to this many copies, a checked pass would carry every degree too.
constexpr double kFewCopies = 24;
// The efforts at which methods are compared, so that every round of error control uses the same.
constexpr Effort kCheckedEffort{Family::kLegendre, 9.5, 2, 4, 18};
constexpr Effort kExactEffort{Family::kLegendre, 25, 0, 0, 25};

class Chooser {
 public:
  Chooser(const History& history, int stage, LineageBounds& ancestors)
      : history_(history), stage_(stage), epoch_(history.stages[stage]), ancestors_(ancestors) {}

  bool is_steady(Axes group) const {
    return ((epoch_.forces.selected | epoch_.forces.changing) & group) == 0;
  }

  // The terms of one series through the whole epoch, at the most copies.
  double series_terms(Axes group) const {
    const double copies = ancestors_.at(stage_ + 1, group).most;
    if (!is_steady(group) || copies > kFewCopies) return HUGE_VAL;
    const std::vector<int> caps(epoch_.axes, static_cast<int>(copies));
    const SeriesPlanner planner(epoch_, group, caps, kExactEffort, true);
    return planner.terms({1, 0, caps[0]});
  }

  // Tiny sizes need many terms, and two passes of explicit steps may then be faster.
  bool trusts_series(Axes group) const {
    constexpr double kFewTerms = 120;
    constexpr double kTermsPerStage = 3;
    const double terms = series_terms(group);
    return terms <= kFewTerms ||
           (terms < HUGE_VAL && terms < kTermsPerStage * checked_sweeps(group, Method::kExplicit));
  }

  GroupPlan plan(Axes group, Method method, const Bounds& bounds, const Effort& effort,
                 bool trusted = false) const {
    GroupPlan plan;
    plan.members = group;
    plan.axes = list_axes(group);
    plan.method = method;
    plan.depth = effort.series_depth;
    int classes = 0;
    for (const Cap& cap : bounds.classes) {
      if ((cap.axes & group) == 0) continue;
      plan.degree = std::min(plan.degree + cap.degree, bounds.total);
      ++classes;
    }
    plan.changing = (epoch_.forces.changing & group) != 0;
    // A row of the state's top shell has (degree + axes) / axes moments, on average.
    plan.short_rows = plan.takes_products() && (classes > 1 || plan.degree < 3 * epoch_.axes);
    if (method == Method::kSeries) {
      const SeriesPlanner planner(epoch_, group, bounds.axis, effort, trusted);
      plan.steps = plan_series(history_, stage_, group, planner, plan.degree, ancestors_);
      for (const TimeStep& step : plan.steps)
        plan.sweeps += planner.terms(step) * share(plan, step);
    } else if (method != Method::kClosedForm) {
      plan.steps = plan_steps(history_, stage_, group, method, effort, ancestors_);
      const double stages = method == Method::kContour ? 1 : (method == Method::kExplicit ? 4 : 8);
      for (const TimeStep& step : plan.steps) plan.sweeps += stages * share(plan, step);
    }
    plan.nanoseconds = nanoseconds(plan, bounds);
    return plan;
  }

  GroupPlan plan_alone(Axes group, const Bounds& bounds, const Effort& effort) const {
    const Method method = method_for(epoch_, group);
    if (method != Method::kExplicit || effort.family == Family::kPowers ||
        (epoch_.forces.selected & group) != 0) {
      return plan(group, method, bounds, effort);
    }
    if (trusts_series(group)) return plan(group, Method::kSeries, bounds, effort, true);
    return plan(group, prefers_series(group) ? Method::kSeries : method, bounds, effort);
  }

 private:
  static double share(const GroupPlan& plan, const TimeStep& step) {
    const int axes = static_cast<int>(plan.axes.size());
    return simplex_size(axes, std::min(step.degree, plan.degree)) / simplex_size(axes, plan.degree);
  }

  double checked_sweeps(Axes group, Method method) const {
    const int degree = kCheckedEffort.degree(ancestors_.peak(stage_, group));
    const Bounds bounds{std::vector<int>(epoch_.axes, degree), {{group, degree}}, degree, 1};
    try {
      return plan(group, method, bounds, kCheckedEffort).sweeps;
    } catch (const InvalidHistory&) {
      return HUGE_VAL;
    }
  }

  // A term of the series is cheaper than an explicit stage, but with changing sizes its first steps
  // more often fail their check. A stage has more vectors, which tells once they outgrow the cache.
  bool prefers_series(Axes group) const {
    constexpr double kManyMoments = 5e4;
    const int degree = kCheckedEffort.degree(ancestors_.peak(stage_, group));
    double worth = (epoch_.forces.changing & group) != 0 ? 1 : 1.4;
    if (simplex_size(__builtin_popcountll(group), degree) > kManyMoments) worth *= 2;
    return checked_sweeps(group, Method::kSeries) <
           worth * checked_sweeps(group, Method::kExplicit);
  }

  double nanoseconds(const GroupPlan& plan, const Bounds& bounds) const {
    const auto axes = static_cast<double>(plan.axes.size());
    if (plan.method == Method::kClosedForm) return 2 + epoch_.axes;
    if (!plan.takes_products())
      return 20 + plan.sweeps * (plan.method == Method::kContour ? 10 : 3.5);
    const double stepper = plan.method == Method::kSeries ? 0.5 : 2;
    if (!plan.short_rows)
      return 30 + plan.sweeps * (stepper + 0.45 * axes * (1 + 8 * axes / (plan.degree + axes)));
    const double entries = entries_per_row(epoch_.forces, plan.members, epoch_.axes, bounds.total);
    return (10 + epoch_.axes) * entries + plan.sweeps * (stepper + 0.6 * entries);
  }

  const History& history_;
  int stage_;
  const Stage& epoch_;
  LineageBounds& ancestors_;
};

}  // namespace

bool is_exact(const History& history, int stage, Axes group, LineageBounds& ancestors) {
  const Stage& epoch = history.stages[stage];
  if (method_for(epoch, group) != Method::kExplicit) return needs_no_steps(epoch, group);
  return Chooser(history, stage, ancestors).trusts_series(group);
}

std::vector<GroupPlan> choose_methods(const History& history, int stage, const Bounds& bounds,
                                      const Effort& effort, LineageBounds& ancestors) {
  const Stage& epoch = history.stages[stage];
  if (!epoch.forces.lasts) return {};
  const Chooser chooser(history, stage, ancestors);
  const auto acts = [&](const Cap& cap) {
    return !epoch.populations[__builtin_ctzll(cap.axes)].frozen;
  };

  // Where fibres are many and tiny, one short series for several groups beats a method for each.
  constexpr double kShortSeries = 60;
  Axes together = 0;
  bool migrates = false;
  if (epoch.axes > 3 && bounds.total < 3 * epoch.axes && effort.family == Family::kLegendre) {
    for (const Cap& cap : bounds.classes) {
      if (!acts(cap) || chooser.series_terms(cap.axes) > kShortSeries) continue;
      together |= cap.axes;
      migrates = migrates || __builtin_popcountll(cap.axes) > 1;
    }
  }
  std::vector<GroupPlan> groups;
  if (migrates) groups.push_back(chooser.plan(together, Method::kSeries, bounds, effort, true));
  for (const Cap& cap : bounds.classes) {
    if (!acts(cap) || (migrates && (cap.axes & together) != 0)) continue;
    groups.push_back(chooser.plan_alone(cap.axes, bounds, effort));
  }
  return groups;
}

}  // namespace demefit::moments
