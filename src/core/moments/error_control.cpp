#include "core/moments/error_control.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/history/ancestry.h"
#include "core/moments/pass.h"
#include "core/runtime/parallel.h"

namespace demefit::moments {
namespace {

constexpr double kSmallestCell = 1e-7;  // As a share of the total, under the accuracy contract.
constexpr const char* kUnreached =
    "The tolerance cannot be reached at these values. Loosen it, or use less extreme ones.";

// The largest relative difference among the cells under the contract, beyond what rounding
// explains. That grows with the steps, up to 3e-12 of the total.
double difference(const double* coarse, const double* fine, std::size_t cells, int refinement) {
  if (cells == 2) return 0;
  const double total = sum_cells(fine, cells);
  if (!(total > 0) || std::isinf(total)) return HUGE_VAL;
  const double smallest = 0.5 * kSmallestCell * total;
  const double rounding = std::min(1e-13 * std::pow(1.6, refinement), 3e-12) * total;
  double largest = 0;
  for (std::size_t i = 0; i < cells; ++i) {
    const double gap = (std::abs(coarse[i] - fine[i]) - rounding) / std::max(fine[i], smallest);
    if (std::isnan(gap)) return HUGE_VAL;
    largest = std::max(largest, gap);
  }
  return largest;
}

double difference(const double* coarse, const double* fine, const Marginals& marginals,
                  int refinement) {
  double largest = 0;
  for (const Marginal& marginal : marginals) {
    const std::size_t cells = cell_count(marginal);
    largest = std::max(largest, difference(coarse, fine, cells, refinement));
    coarse += cells;
    fine += cells;
  }
  return largest;
}

// Whether a lineage is likely to migrate in the epoch. That spreads high degrees over the axes.
bool mixes(const Stage& epoch, Axes group) {
  for (const int into : list_axes(group)) {
    double inflow = 0;
    for (int from = 0; from < epoch.axes; ++from) inflow += epoch.rate(into, from);
    if (inflow * epoch.duration > 1) return true;
  }
  return false;
}

// Whether any size is so small that pairs coalesce within a step.
bool forgets(const Stage& epoch, Axes group) {
  constexpr double kMuchDrift = 10;
  const std::vector<int> axes = list_axes(group);
  return std::any_of(axes.begin(), axes.end(), [&](int axis) {
    return epoch.duration * epoch.populations[axis].size.drift(1) > kMuchDrift;
  });
}

}  // namespace

ErrorControl::ErrorControl(const History& history, const Marginals& marginals,
                           const Settings& settings)
    : history_(history),
      marginals_(marginals),
      settings_(settings),
      ancestors_(history, marginals),
      selected_(history.root.gamma != 0),
      purifying_(history.root.gamma < 0) {
  for (int i = 0; i < static_cast<int>(history.stages.size()); ++i) {
    const Stage& stage = history.stages[i];
    for (const Axes group : ancestors_.groups(i)) {
      if (!stage.forces.lasts || is_exact(history, i, group, ancestors_)) continue;
      selected_ = selected_ || (stage.forces.selected & group) != 0;
      for (const Population& population : stage.populations)
        purifying_ = purifying_ || population.gamma < 0;
      const bool general = method_for(stage, group) == Method::kExplicit;
      (general ? has_explicit_ : has_implicit_) = true;
      forgets_ = forgets_ || (general && forgets(stage, group));
      mixes_ = mixes_ || (general && mixes(stage, group));
    }
  }
}

Solution ErrorControl::at(const Effort& effort) {
  return {make_plan(history_, marginals_, effort, ancestors_, settings_.memory_limit), effort};
}

std::optional<Effort> ErrorControl::exact_effort() const {
  if (selected_ || has_explicit_ || has_implicit_) return std::nullopt;
  const double depth = -std::log(settings_.tolerance * kSmallestCell);
  return Effort{Family::kLegendre, depth, 0, 0, depth};
}

double ErrorControl::seconds() {
  std::optional<Effort> effort = exact_effort();
  if (!effort) effort = effort_at(powers_pay() ? Family::kPowers : Family::kLegendre, {1, 1});
  return pass_seconds(history_, marginals_, *effort, ancestors_, settings_.memory_limit);
}

Solution ErrorControl::converge(double* spectrum) {
  std::optional<Solution> solution;
  const std::optional<Effort> exact = exact_effort();
  if (!exact) {
    if (powers_pay()) solution = converge_in(Family::kPowers, spectrum);
    if (!solution) solution = converge_in(Family::kLegendre, spectrum);
  } else {
    solution = at(*exact);
    if (!std::isfinite(run(*solution, spectrum))) solution.reset();
  }
  if (!solution) throw InvalidHistory(kUnreached);
  return std::move(*solution);
}

// Each round cuts the error of the degree and of the steps about eightfold. The first is set so
// that random models mostly pass at the second.
Effort ErrorControl::effort_at(Family family, Rounds rounds) const {
  const double tighter = std::log(1e-4 / settings_.tolerance);
  double depth = std::max((has_explicit_ ? 7 : 12) + tighter, 6.0) + 2.5 * rounds.degree;
  if (has_dear_degrees()) {
    depth = std::max((mixes_ ? 9 : 7.5) + (tighter < 0 ? 0.5 : 0.75) * tighter, 4.5) +
            1.5 * rounds.degree;
  }
  const int growths = static_cast<int>(std::floor(tighter / 2 + 1.5));
  Effort effort{family, depth};
  effort.refinement = std::max(selected_ ? 0 : -1, growths) + rounds.steps;
  // Beside explicit steps the others cost little, so they are made too fine to matter.
  effort.implicit_refinement =
      std::max(0, growths) + rounds.steps + (has_explicit_ ? (selected_ ? 2 : 1) : 0);
  effort.series_depth = std::max(15.5 + tighter, 10.0) + 2 * rounds.steps;
  if (family == Family::kPowers) {
    const int powers = powers_needed(history_, marginals_, effort.depth + 12, has_many_axes());
    effort.powers = powers > 0 ? powers + rounds.steps : 0;
  } else if (selected_) {
    // Branching gives the number of lineages a longer tail, which matters most where it leaves
    // cells that are tiny.
    effort.depth *=
        has_explicit_ && !purifying_ ? 0.9 + 0.15 * rounds.degree : 2 + 0.3 * rounds.degree;
  }
  return effort;
}

// How far apart two passes may be. The finer one's error is about a fifth of that with explicit
// steps. It falls less regularly with implicit ones, and under selection.
double ErrorControl::allowed_gap(double fall) const {
  // If the gap has fallen by the factor `fall` in the last round, later rounds would add up to
  // gap / (fall - 1). Tiny sizes lower the order of the steps to a little under 2.
  const double stepping =
      std::clamp(0.7 * (std::min(fall, forgets_ ? 2.3 : HUGE_VAL) - 1), 0.4, 2.5);
  return settings_.tolerance * (has_explicit_ ? stepping : (selected_ ? 0.25 : 1));
}

// Powers lose digits to cancellation, so they must save much to be worth it.
bool ErrorControl::powers_pay() {
  const int powers = effort_at(Family::kPowers, {1, 1}).powers;
  if (powers == 0) return false;
  const Effort legendre = effort_at(Family::kLegendre, {1, 1});
  int degree = legendre.degree(ancestors_.at_root());
  for (int i = static_cast<int>(history_.stages.size()) - 1; i >= 0; --i) {
    for (const Axes group : ancestors_.groups(i)) {
      degree = std::max(degree, legendre.degree(ancestors_.peak(i, group)));
    }
  }
  return degree > powers * (has_many_axes() ? 1.5 : 10);
}

double ErrorControl::run(const Solution& solution, double* spectrum) const {
  Lane lane{&history_, spectrum};
  run_pass(lane, solution.plan, marginals_, settings_.simd);
  return lane.total;
}

void ErrorControl::run_both(const Solution& first, double* coarse, const Solution& second,
                            double* fine) const {
  constexpr double kWorthAThread = 3e-4;
  const auto pass = [&](std::size_t i) { i == 0 ? run(second, fine) : run(first, coarse); };
  const bool fits = first.plan.bytes + second.plan.bytes <= settings_.memory_limit;
  if (fits && first.plan.seconds > kWorthAThread) {
    parallel_for(2, pass);
  } else {
    pass(0);
    pass(1);
  }
}

std::optional<Solution> ErrorControl::converge_in(Family family, double* spectrum) {
  constexpr int kMostRounds = 14;
  const bool powers = family == Family::kPowers;
  std::vector<double> coarse;
  bool has_coarse = false;
  double gap_before = HUGE_VAL;
  for (Rounds rounds{1, 1}; rounds.steps < kMostRounds; ++rounds.degree) {
    const Effort effort = effort_at(family, rounds);
    if (powers && effort.powers == 0) break;
    Solution solution = at(effort);
    if (has_coarse) {
      run(solution, spectrum);
    } else {
      coarse.resize(cell_count(marginals_));
      run_both(at(effort_at(family, {rounds.degree - 1, 0})), coarse.data(), solution, spectrum);
    }
    const double gap = difference(coarse.data(), spectrum, marginals_, effort.implicit_refinement);
    if (gap < allowed_gap(has_coarse && gap > 0 ? gap_before / gap : HUGE_VAL)) return solution;
    // Powers that have stopped gaining are lost in cancellation. A few may only need more steps.
    constexpr int kFewPowers = 30;
    if (powers && gap >= gap_before && (rounds.steps > 3 || effort.powers > kFewPowers)) break;
    const double skipped = rounds.degree == 1 ? rounds_to_skip(gap) : 0;
    has_coarse = skipped == 0;
    if (has_coarse) ++rounds.steps;
    rounds.degree += skipped;
    gap_before = gap;
    std::copy_n(spectrum, coarse.size(), coarse.begin());
  }
  return std::nullopt;
}

// Where degrees are dear, a wide gap between the first two passes is put down to the degree. The
// next two have the same steps, at the degree where that gap should have closed.
double ErrorControl::rounds_to_skip(double gap) {
  constexpr double kFallInARound = 3;  // Of the logarithm of the gap.
  constexpr double kWildGap = 10;
  const Lineages sample = ancestors_.at(static_cast<int>(history_.stages.size()), ~Axes{0});
  if (!has_dear_degrees() || effort_at(Family::kLegendre, {0, 0}).degree(sample) >= sample.most)
    return 0;
  const double rounds = std::log(std::min(gap, kWildGap) / allowed_gap(HUGE_VAL)) / kFallInARound;
  return rounds > 1.5 ? rounds - 1 : 0;
}

}  // namespace demefit::moments
