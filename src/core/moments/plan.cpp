#include "core/moments/plan.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "core/history/ancestry.h"
#include "core/runtime/simd.h"

namespace demefit::moments {
namespace {

// The longest that one pass may be expected to take.
constexpr double kMostSeconds = 600;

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

struct Footprint {
  double kept = 0;     // By the plan.
  double working = 0;  // By the largest stage of a pass.
  double largest = 0;  // The most entries that anything indexes.

  Footprint(const Marginals& marginals, int root_degree, int width) {
    constexpr double kRootBytes = 96 * sizeof(double);
    constexpr double kCellBytes = 4 * sizeof(double);
    largest = static_cast<double>(cell_count(marginals));
    kept = largest * kCellBytes * width;
    working = root_degree * kRootBytes;
  }

  void add(const Stage& stage, const Bounds& bounds, double moments,
           const std::vector<GroupPlan>& groups, int width) {
    constexpr double kStateBytes = 4 * sizeof(double);
    kept += moments * sizeof(int);
    largest = std::max(largest, moments);
    double stepper = 0;
    for (const GroupPlan& group : groups) {
      if (group.method == Method::kClosedForm) continue;
      const bool sparse = group.takes_products() && group.is_sparse(width);
      stepper = std::max(stepper, sparse ? add_matrix(stage, bounds, moments, group, width)
                                         : add_fibres(moments, group));
    }
    working = std::max(working, moments * kStateBytes * width + stepper);
  }

  // These two return the bytes that the stepper needs.
  double add_matrix(const Stage& stage, const Bounds& bounds, double moments,
                    const GroupPlan& group, int width) {
    const double entries = entries_per_row(stage.forces, group.members, stage.axes, bounds.total);
    kept += 1.5 * moments * entries * sizeof(SparseMatrix::Entry);
    const double sums =
        std::min<double>(static_cast<double>(group.axes.size()), bounds.total / 4.0);
    largest = std::max(largest, 2 * moments * (1 + sums));
    const double vectors = (group.method == Method::kSeries ? 4 : 12) + sums;
    return moments *
           std::max<double>(vectors * width * sizeof(double), (stage.axes + 5.0) * sizeof(int));
  }

  double add_fibres(double moments, const GroupPlan& group) {
    const int axes = static_cast<int>(group.axes.size());
    double size = simplex_size(axes, group.degree + kBandReach);
    kept += moments * sizeof(int) + size * sizeof(double);
    if (group.takes_products()) {
      size += simplex_size(axes - 1, group.degree + kBandReach) * kLanes / 2;
      kept += size * sizeof(int) +
              size / kLanes * axes * (sizeof(Neighbours::Links) + sizeof(Neighbours::FarLinks));
    }
    largest = std::max(largest, size);
    return size * sizeof(double) * (axes == 1 ? 96 : 14 + axes);
  }

  double bytes() const { return kept + working; }
  bool can_be_indexed() const { return largest <= 0.5 * std::numeric_limits<int>::max(); }

  void check(double memory_limit) const {
    if (bytes() > memory_limit) throw TooLarge(bytes());
    if (can_be_indexed()) return;
    throw InvalidHistory("More than a billion moments are needed. Use smaller sample sizes.");
  }
};

// A plan without its tables.
struct Outline {
  std::vector<Bounds> bounds;
  std::vector<StagePlan> stages;
  int root_degree;
  double bytes = 0;
  double seconds = 0;

  Outline(const History& history, const Marginals& marginals, const Effort& effort,
          LineageBounds& ancestors, double memory_limit)
      : bounds(stage_bounds(history, marginals, effort, ancestors)),
        stages(bounds.size()),
        root_degree(effort.degree(ancestors.at_root())) {
    Footprint footprint(marginals, root_degree, 1);
    double nanoseconds =
        1e4 + 500.0 * static_cast<double>(marginals.size()) + 5 * footprint.largest;
    for (int i = 0; i < static_cast<int>(bounds.size()); ++i) {
      const Stage& stage = history.stages[i];
      const double moments = bounds[i].count();
      // Steps are not worth planning for a state that cannot be held.
      if (stage.kind == StageKind::kEpoch && moments * sizeof(double) <= memory_limit) {
        stages[i].groups = choose_methods(history, i, bounds[i], effort, ancestors);
      }
      footprint.add(stage, bounds[i], moments, stages[i].groups, 1);
      nanoseconds += 1e3 + 3 * moments * stage.axes;
      for (const GroupPlan& group : stages[i].groups) nanoseconds += moments * group.nanoseconds;
    }
    footprint.check(memory_limit);
    bytes = footprint.bytes();
    seconds = 1e-9 * nanoseconds;
    if (seconds > kMostSeconds) throw InvalidHistory(kTooSlow);
  }
};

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

void add_tables(GroupPlan& group, const Forces& forces, const IndexSet& set, const Basis& basis,
                const std::vector<GroupPlan>& alike) {
  if (group.short_rows) {
    group.matrix = std::make_shared<SparseMatrix>(set, group.axes, forces, basis);
  } else if (group.method != Method::kClosedForm) {
    group.fibres = fibres_of(group, set, basis, (forces.selected & group.members) == 0, alike);
    if (group.takes_products())
      group.neighbours = Neighbours(group.fibres->order.axes(), group.degree,
                                    (forces.selected & group.members) != 0);
  }
}

}  // namespace

Plan make_plan(const History& history, const Marginals& marginals, const Effort& effort,
               LineageBounds& ancestors, double memory_limit) {
  Outline outline(history, marginals, effort, ancestors, memory_limit);
  int max_degree = outline.root_degree;
  for (const Bounds& each : outline.bounds) max_degree = std::max(max_degree, each.total);
  const int kept = std::min(outline.root_degree, effort.degree(ancestors.at(0, 1)));
  Plan plan{Basis(effort.family, max_degree),
            outline.root_degree,
            IndexSet({{kept}, {{1, kept}}, kept, 1}),
            std::move(outline.stages),
            outline.bytes,
            outline.seconds};
  const std::vector<GroupPlan> none;
  for (std::size_t i = 0; i < plan.stages.size(); ++i) {
    StagePlan& stage = plan.stages[i];
    const bool repeated = i > 0 && plan.stages[i - 1].set->bounds() == outline.bounds[i];
    stage.set = repeated ? plan.stages[i - 1].set
                         : std::make_shared<IndexSet>(std::move(outline.bounds[i]));
    for (GroupPlan& group : stage.groups) {
      add_tables(group, history.stages[i].forces, *stage.set, plan.basis,
                 repeated ? plan.stages[i - 1].groups : none);
    }
  }
  return plan;
}

bool widen_plan(Plan& plan, const History& history, const Marginals& marginals, std::size_t count,
                double memory_limit) {
  // With long rows, lanes gain only while they stay in the cache.
  constexpr double kMostMoments = 4000;
  if (count < 3) return false;
  Footprint footprint(marginals, plan.root_degree, kLanes);
  bool gains = false;
  for (std::size_t i = 0; i < plan.stages.size(); ++i) {
    const StagePlan& stage = plan.stages[i];
    const auto moments = static_cast<double>(stage.set->size());
    gains = gains || (stage.set->axes() > 3 && stage.set->bounds().total < 3 * stage.set->axes());
    for (const GroupPlan& group : stage.groups) {
      if (!group.takes_products()) continue;
      if (!group.short_rows && moments > kMostMoments) return false;
      gains = true;
    }
    footprint.add(history.stages[i], stage.set->bounds(), moments, stage.groups, kLanes);
  }
  if (!gains || footprint.bytes() > memory_limit || !footprint.can_be_indexed()) return false;
  for (std::size_t i = 0; i < plan.stages.size(); ++i) {
    for (GroupPlan& group : plan.stages[i].groups) {
      if (!group.takes_products() || group.matrix) continue;
      group.matrix = std::make_shared<SparseMatrix>(*plan.stages[i].set, group.axes,
                                                    history.stages[i].forces, plan.basis);
    }
  }
  plan.bytes = footprint.bytes();
  return true;
}

double pass_seconds(const History& history, const Marginals& marginals, const Effort& effort,
                    LineageBounds& ancestors, double memory_limit) {
  return Outline(history, marginals, effort, ancestors, memory_limit).seconds;
}

}  // namespace demefit::moments
