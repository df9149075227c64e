#include "core/moments/plan.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "core/history/ancestry.h"

namespace demefit::moments {
namespace {

// Steps times moments, for one pass: some minutes.
constexpr double kMostWork = 3e10;

Axes all_axes(int count) { return axis_bit(count) - 1; }

// The classes ahead of a branch or a drop: those after it, merged where their ancestors can meet.
std::vector<Axes> classes_before(const Stage& stage, const std::vector<Axes>& after) {
  std::vector<Axes> before;
  for (const Axes later : after) {
    Axes merged = axes_before(stage, later);
    for (Axes& known : before) {
      if ((known & merged) != 0) merged |= std::exchange(known, 0);
    }
    before.erase(std::remove(before.begin(), before.end(), 0), before.end());
    before.push_back(merged);
  }
  return before;
}

// `lineages(axes)` says what the sample demands of any of the classes, or of all together.
template <class Need>
Bounds class_bounds(int axes, const std::vector<Axes>& classes, const Effort& effort,
                    const Need& lineages) {
  Bounds bounds{std::vector<int>(axes), {}, 0};
  Axes all = 0;
  for (const Axes members : classes) {
    const int degree = effort.degree(lineages(members));
    bounds.classes.push_back({members, degree});
    for (int i = 0; i < axes; ++i) {
      if (has_axis(members, i)) bounds.axis[i] = degree;
    }
    bounds.total = degree;
    all |= members;
  }
  if (classes.size() > 1) bounds.total = effort.degree(lineages(all));
  return bounds;
}

// For each spectrum, the axes that can hold its ancestors.
class Supports {
 public:
  Supports(const History& history, const Marginals& marginals) {
    for (const Marginal& marginal : marginals) {
      Axes& support = supports_.emplace_back();
      for (int i = 0; i < static_cast<int>(marginal.size()); ++i) {
        if (marginal[history.sample_of_axis[i]] > 0) support |= axis_bit(i);
      }
    }
  }

  int most_occupied(const std::vector<Cap>& classes) const {
    int most = 0;
    for (const Axes support : supports_) {
      const auto occupied = [&](const Cap& cap) { return (cap.axes & support) != 0; };
      most =
          std::max(most, static_cast<int>(std::count_if(classes.begin(), classes.end(), occupied)));
    }
    return most;
  }

  // `groups` are those of the stage, if it is an epoch.
  void go_back(const Stage& stage, const std::vector<Axes>& groups) {
    for (Axes& support : supports_) {
      if (stage.kind != StageKind::kEpoch) {
        support = axes_before(stage, support);
        continue;
      }
      for (const Axes group : groups) support |= (group & support) != 0 ? group : 0;
    }
    std::sort(supports_.begin(), supports_.end());
    supports_.erase(std::unique(supports_.begin(), supports_.end()), supports_.end());
  }

 private:
  std::vector<Axes> supports_;
};

// The bounds of the state at the end of each stage, worked out back from the sample.
std::vector<Bounds> stage_bounds(const History& history, const Marginals& marginals,
                                 const Effort& effort, LineageBounds& ancestors) {
  std::vector<Bounds> bounds(history.stages.size());
  int axes = static_cast<int>(history.sample_of_axis.size());
  std::vector<Axes> classes(axes);
  for (int i = 0; i < axes; ++i) classes[i] = axis_bit(i);
  Supports supports(history, marginals);
  for (int i = static_cast<int>(history.stages.size()) - 1; i >= 0; --i) {
    const Stage& stage = history.stages[i];
    if (stage.kind == StageKind::kEpoch) {
      classes = ancestors.groups(i);
      bounds[i] =
          class_bounds(axes, classes, effort, [&](Axes on) { return ancestors.peak(i, on); });
    } else {
      bounds[i] =
          class_bounds(axes, classes, effort, [&](Axes on) { return ancestors.at(i + 1, on); });
      for (int axis = 0; axis < axes; ++axis) {
        const int own = effort.degree(ancestors.at(i + 1, axis_bit(axis)));
        bounds[i].axis[axis] = std::min(bounds[i].axis[axis], own);
      }
      classes = classes_before(stage, classes);
    }
    bounds[i].occupied = supports.most_occupied(bounds[i].classes);
    supports.go_back(stage, classes);
    axes = stage.axes;
    // Asking now, from the present back, keeps the recursion shallow.
    ancestors.at(i, all_axes(axes));
  }
  return bounds;
}

double simplex_size(int axes, int degree) {
  double size = 1;
  for (int i = 1; i <= axes; ++i) size *= (degree + 1.0 * i) / i;
  return size;
}

struct Footprint {
  double kept = 0;     // By the plan.
  double working = 0;  // By the largest stage of a pass.
  double largest = 0;  // The most entries that anything indexes.
};

void add_footprint(const Stage& stage, const Bounds& bounds, Footprint& footprint) {
  constexpr double kStateBytes = 4 * sizeof(double);
  const double moments = bounds.count();
  footprint.kept += moments * sizeof(int);
  footprint.largest = std::max(footprint.largest, moments);
  double stepper = 0;
  for (const Cap& group : bounds.classes) {
    if (stage.kind != StageKind::kEpoch) break;
    const Method method = method_for(stage, group.axes);
    if (method == Method::kClosedForm) continue;
    const int axes = __builtin_popcountll(group.axes);
    const int degree = std::min(group.degree, bounds.total);
    const double size = simplex_size(axes, degree + kBandReach);
    footprint.kept += moments * sizeof(int) + size * sizeof(double);
    if (method == Method::kExplicit) {
      const double chunks = simplex_size(axes - 1, degree + 1) + size / 8;
      footprint.kept += chunks * axes * sizeof(Neighbours::Links);
    }
    footprint.largest = std::max(footprint.largest, size);
    stepper = std::max(stepper, size * sizeof(double) * (axes == 1 ? 96 : 10 + 2 * axes));
  }
  footprint.working = std::max(footprint.working, moments * kStateBytes + stepper);
}

double bytes_needed(const History& history, const Marginals& marginals,
                    const std::vector<Bounds>& bounds, int root_degree, double memory_limit) {
  constexpr double kRootBytes = 96 * sizeof(double);
  constexpr double kCellBytes = 4 * sizeof(double);
  const auto cells = static_cast<double>(cell_count(marginals));
  Footprint footprint{0, root_degree * kRootBytes, cells};
  for (std::size_t i = 0; i < bounds.size(); ++i)
    add_footprint(history.stages[i], bounds[i], footprint);
  const double bytes = footprint.kept + footprint.working + cells * kCellBytes;
  if (bytes > memory_limit) throw TooLarge(bytes);
  if (footprint.largest > 0.5 * std::numeric_limits<int>::max()) {
    throw InvalidHistory("More than a billion moments are needed. Use smaller sample sizes.");
  }
  return bytes;
}

// `alike` are the groups of the stage before, if it has the same index set.
std::shared_ptr<const Fibres> fibres_of(const GroupPlan& group, const IndexSet& set,
                                        const Basis& basis, bool neutral,
                                        const std::vector<GroupPlan>& alike) {
  const bool discard = neutral && set.bounds().classes.size() == 1;
  for (const GroupPlan& other : alike) {
    if (other.axes == group.axes && other.fibres && other.fibres->discards_fixed == discard) {
      return other.fibres;
    }
  }
  auto fibres = std::make_shared<Fibres>(set, group.axes, group.degree, basis);
  if (discard) fibres->discard_fixed_sites();
  return fibres;
}

std::vector<GroupPlan> plan_groups(const History& history, int stage, const IndexSet& set,
                                   const Basis& basis, const Effort& effort,
                                   LineageBounds& ancestors, const std::vector<GroupPlan>& alike) {
  const Stage& epoch = history.stages[stage];
  std::vector<GroupPlan> groups;
  for (const Cap& cap : set.bounds().classes) {
    if (!epoch.forces.lasts || epoch.populations[__builtin_ctzll(cap.axes)].frozen) continue;
    GroupPlan& group = groups.emplace_back();
    group.axes = list_axes(cap.axes);
    group.method = method_for(epoch, cap.axes);
    group.degree = std::min(cap.degree, set.bounds().total);
    if (group.method == Method::kClosedForm) continue;
    group.fibres = fibres_of(group, set, basis, (epoch.forces.selected & cap.axes) == 0, alike);
    group.steps = plan_steps(history, stage, cap.axes, effort, ancestors);
    if (group.method == Method::kExplicit)
      group.neighbours = Neighbours(group.fibres->order, group.degree);
  }
  return groups;
}

}  // namespace

Plan make_plan(const History& history, const Marginals& marginals, const Effort& effort,
               LineageBounds& ancestors, double memory_limit) {
  std::vector<Bounds> bounds = stage_bounds(history, marginals, effort, ancestors);
  const int root_degree = effort.degree(ancestors.at_root());
  const double bytes = bytes_needed(history, marginals, bounds, root_degree, memory_limit);

  int max_degree = root_degree;
  for (const Bounds& each : bounds) max_degree = std::max(max_degree, each.total);
  const int kept = std::min(root_degree, effort.degree(ancestors.at(0, 1)));
  Plan plan{Basis(effort.family, max_degree), root_degree, IndexSet({{kept}, {{1, kept}}, kept, 1}),
            std::vector<StagePlan>(bounds.size()), bytes};
  const std::vector<GroupPlan> none;
  for (int i = 0; i < static_cast<int>(bounds.size()); ++i) {
    StagePlan& stage = plan.stages[i];
    const bool repeated = i > 0 && plan.stages[i - 1].set->bounds() == bounds[i];
    stage.set =
        repeated ? plan.stages[i - 1].set : std::make_shared<IndexSet>(std::move(bounds[i]));
    if (history.stages[i].kind == StageKind::kEpoch) {
      stage.groups = plan_groups(history, i, *stage.set, plan.basis, effort, ancestors,
                                 repeated ? plan.stages[i - 1].groups : none);
    }
    for (const GroupPlan& group : stage.groups) {
      plan.work += static_cast<double>(group.steps.size() * stage.set->size());
    }
    if (plan.work > kMostWork) throw InvalidHistory(kTooSlow);
  }
  return plan;
}

double pass_seconds(const History& history, const Marginals& marginals, const Effort& effort,
                    LineageBounds& ancestors, double memory_limit) {
  const std::vector<Bounds> bounds = stage_bounds(history, marginals, effort, ancestors);
  bytes_needed(history, marginals, bounds, effort.degree(ancestors.at_root()), memory_limit);
  double nanoseconds = 2e4 + 10.0 * static_cast<double>(cell_count(marginals));
  for (int i = 0; i < static_cast<int>(bounds.size()); ++i) {
    const Stage& stage = history.stages[i];
    const double moments = bounds[i].count();
    nanoseconds += 5 * moments * stage.axes;
    for (const Cap& group : bounds[i].classes) {
      if (!stage.forces.lasts || method_for(stage, group.axes) == Method::kClosedForm) continue;
      const int axes = __builtin_popcountll(group.axes);
      const int top = std::min(group.degree, bounds[i].total);
      const double waste = 1 + 8.0 * axes / (top + axes);
      const double each =
          method_for(stage, group.axes) == Method::kExplicit ? 2 * axes * waste : 20;
      for (const TimeStep& step : plan_steps(history, i, group.axes, effort, ancestors)) {
        nanoseconds += each * moments * simplex_size(axes, std::min(step.degree, top)) /
                       simplex_size(axes, top);
      }
    }
  }
  return 1e-9 * nanoseconds;
}

}  // namespace demefit::moments
