#include "core/moments/steps.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/history/ancestry.h"

namespace demefit::moments {
namespace {

constexpr double kMostSteps = 2e6;

// How many steps the least effort takes for each unit of what makes an epoch hard. The values were
// tuned so that random models mostly pass their first check, which tools/measure_engine.R measures.
// Accuracy does not rest on them. See vignette("engine"), under "Error control".
struct StepRates {
  double least;
  double size_change;  // For each e-fold change of a size.
  double approach;     // For each e-fold of the time left, as late errors have no time to fade.
  double refinement;   // The factor between one effort and the next.
};
constexpr StepRates kImplicitRates{1.2, 0.6, 0.15, 1.5};
constexpr StepRates kExplicitRates{4, 2, 0, 1.6};
constexpr StepRates kSeriesRates{0.3, 0.6, 0.6, 1.6};
constexpr StepRates kPowersRates{6, 4, 3, 1.6};

const StepRates& rates_of(Method method, Family family) {
  if (method == Method::kSeries) return kSeriesRates;
  if (method != Method::kExplicit) return kImplicitRates;
  return family == Family::kPowers ? kPowersRates : kExplicitRates;
}

class StepDensity {
 public:
  StepDensity(const Stage& epoch, Axes group, Method method, const Effort& effort,
              const Lineages& at_end)
      : epoch_(epoch),
        axes_(list_axes(group)),
        effort_(effort),
        method_(method),
        is_explicit_(method == Method::kExplicit || method == Method::kSeries),
        rates_(rates_of(method, effort.family)) {
    double fastest = 0;
    double largest_inflow = 0;
    for (const int axis : axes_) {
      const Population& population = epoch.populations[axis];
      const double* rates = &epoch.migration[static_cast<std::size_t>(axis) * epoch.axes];
      const double inflow = std::accumulate(rates, rates + epoch.axes, 0.0);
      mixing_ += inflow;
      largest_inflow = std::max(largest_inflow, inflow);
      const double branching = population.branching_rate();
      branching_ = std::max(branching_, branching);
      sweeping_ = sweeping_ || population.gamma > 0;
      fastest = std::max(fastest, at_end.effective / population.size.end() + branching);
    }
    mixing_ = std::min(mixing_, 2 * largest_inflow);
    if (method == Method::kSeries) fastest += mixing_;
    const bool graded = (epoch.forces.changing & group) != 0;
    memory_ = graded ? 1 / (epoch.duration * fastest) : HUGE_VAL;
  }

  // The series starts one growth later, since one step often serves it.
  int growths() const {
    if (method_ == Method::kSeries) return effort_.refinement - 1;
    return is_explicit_ ? effort_.refinement : effort_.implicit_refinement;
  }

  double refine(double steps) const {
    const int times = growths();
    for (int i = 0; i < times; ++i) steps = std::ceil(steps * rates_.refinement);
    return steps;
  }

  // Steps for each unit of `back`.
  double at(double back, const Lineages& lineages) const {
    double steepness = 0;
    double size = 0;
    for (const int axis : axes_) {
      steepness = std::max(steepness, epoch_.populations[axis].size.steepness(back));
      size += epoch_.populations[axis].size.at(back);
    }
    if (method_ == Method::kSeries) {
      return coarsening_ * (rates_.least + rates_.size_change * steepness +
                            rates_.approach * std::pow(steepness, 0.25) / (back + memory_));
    }
    const double shape = coarsening_ * (rates_.least + rates_.size_change * steepness +
                                        rates_.approach / (back + memory_));
    // Selection's transient must be followed, until it is over.
    constexpr double kSettled = 30;
    const double transient = std::min(branching_ * epoch_.duration, kSettled);
    if (!is_explicit_) return shape + (sweeping_ ? 0.3 : 0.05) * transient;
    if (effort_.family == Family::kPowers)
      return std::hypot(shape + 0.3 * transient, swinging(back) / 3.5);
    // Migration and selection move degree k at up to k times this speed, which an explicit step
    // must resolve at every degree that drift does not damp.
    const double speed = mixing_ + branching_ / 2;
    const double undamped =
        std::min<double>(effort_.degree(lineages), 4 * speed * size + 2 * lineages.apart);
    return std::hypot(shape, 0.25 * speed * undamped * epoch_.duration);
  }

 private:
  // Drift takes each power to the one below, and selection on a recessive allele to the one above
  // with the other sign. That makes the highest swing. This is how fast, beyond their damping.
  double swinging(double back) const {
    const double k = effort_.powers;
    double fastest = 0;
    for (const int axis : axes_) {
      const Population& population = epoch_.populations[axis];
      const double drift = Basis::pairs(effort_.powers) / population.size.at(back);
      const double selection = -2 * population.gamma * k;
      const double damping = 0.9 * (drift + selection * population.dominance);
      fastest = std::max(
          fastest, 4 * drift * selection * (1 - 3 * population.dominance) - damping * damping);
    }
    return std::sqrt(fastest) * epoch_.duration;
  }

  const Stage& epoch_;
  std::vector<int> axes_;
  const Effort& effort_;
  Method method_;
  bool is_explicit_;
  StepRates rates_;
  // An effort below the least has fewer steps, but for those that stability needs.
  double coarsening_ = std::pow(rates_.refinement, std::min(0, growths()));
  double mixing_ = 0;     // A bound on the eigenvalues of the matrix of migration rates.
  double branching_ = 0;  // The largest selective difference that one allele makes.
  bool sweeping_ = false;
  double memory_ = 0;  // The fraction of the epoch in which the sample forgets the sizes.
};

struct Mark {
  double back;
  double steps;
};

}  // namespace

Method method_for(const Stage& epoch, Axes group) {
  const int size = __builtin_popcountll(group);
  const bool selected = (epoch.forces.selected & group) != 0;
  if (size == 1) return selected ? Method::kImplicit : Method::kClosedForm;
  if (size > 2 || selected) return Method::kExplicit;
  return (epoch.forces.changing & group) != 0 ? Method::kImplicit : Method::kContour;
}

bool needs_no_steps(const Stage& epoch, Axes group) {
  const Method method = method_for(epoch, group);
  if (method != Method::kContour) return method == Method::kClosedForm;
  // When migration carries many lineages across before drift merges them, the generator is far
  // from normal, and its exponential is no longer set by its eigenvalues on the real axis.
  const std::vector<int> axes = list_axes(group);
  const auto carried = [&](int into, int from) {
    return epoch.rate(into, from) * epoch.populations[into].size.end();
  };
  constexpr double kFewCarried = 5;
  return std::max(carried(axes[0], axes[1]), carried(axes[1], axes[0])) <= kFewCarried;
}

std::vector<TimeStep> plan_steps(const History& history, int stage, Axes group, Method method,
                                 const Effort& effort, LineageBounds& ancestors) {
  const Lineages at_end = ancestors.at(stage + 1, group);
  if (needs_no_steps(history.stages[stage], group))
    return {{1, 0, effort.degree(ancestors.peak(stage, group))}};
  const StepDensity density(history.stages[stage], group, method, effort, at_end);

  // The running integral of the density, taken more finely where the density changes fast.
  std::vector<Mark> marks{{0, 0}};
  for (Lineages lineages = ancestors.age(stage, group, at_end, 0, 0); marks.back().back < 1;) {
    const Mark mark = marks.back();
    const double here = density.at(mark.back, lineages);
    const double next = std::min(1.0, mark.back + std::max(0.1, 0.02 * mark.steps) / here);
    marks.push_back({next, mark.steps + here * (next - mark.back)});
    lineages = ancestors.age(stage, group, lineages, mark.back, next);
    if (!(marks.back().steps < kMostSteps)) break;
  }
  double count = std::ceil(marks.back().steps);
  count = density.refine(count);
  if (!(count < kMostSteps)) throw InvalidHistory(kTooSlow);

  std::vector<TimeStep> steps(static_cast<std::size_t>(count));
  Lineages lineages = at_end;
  auto mark = marks.begin();
  double to = 0;
  for (std::size_t i = 1; i <= steps.size(); ++i) {
    const double wanted = marks.back().steps * (static_cast<double>(i) / count);
    while (mark[1].steps < wanted) ++mark;
    const double share = (wanted - mark->steps) / (mark[1].steps - mark->steps);
    const double from = i == steps.size() ? 1 : mark->back + share * (mark[1].back - mark->back);
    Lineages peak = lineages;
    lineages = ancestors.age(stage, group, lineages, to, from, &peak);
    steps[steps.size() - i] = {from, to, effort.degree(peak)};
    to = from;
  }
  // While selection is still multiplying the lineages their number has a long tail, which the
  // effective number misses. So the degree never falls.
  for (std::size_t i = 1; i < steps.size(); ++i) {
    steps[i].degree = std::max(steps[i].degree, steps[i - 1].degree);
  }
  return steps;
}

}  // namespace demefit::moments
