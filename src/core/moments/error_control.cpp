#include "core/moments/error_control.h"

#include <algorithm>
#include <cmath>
#include <utility>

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

}  // namespace

ErrorControl::ErrorControl(const History& history, const Marginals& marginals,
                           const Settings& settings)
    : history_(history),
      marginals_(marginals),
      settings_(settings),
      ancestors_(history, marginals),
      selected_(history.root.gamma != 0) {
  for (int i = 0; i < static_cast<int>(history.stages.size()); ++i) {
    const Stage& stage = history.stages[i];
    for (const Axes group : ancestors_.groups(i)) {
      if (!stage.forces.lasts || is_exact(stage, group)) continue;
      selected_ = selected_ || (stage.forces.selected & group) != 0;
      (method_for(stage, group) == Method::kExplicit ? has_explicit_ : has_implicit_) = true;
    }
  }
}

Solution ErrorControl::at(const Effort& effort) {
  return {make_plan(history_, marginals_, effort, ancestors_, settings_.memory_limit), effort};
}

double ErrorControl::seconds() {
  const bool checked = selected_ || has_explicit_ || has_implicit_;
  const Effort effort =
      checked ? effort_at(powers_pay() ? Family::kPowers : Family::kLegendre, 1)
              : Effort{Family::kLegendre, -std::log(settings_.tolerance * kSmallestCell)};
  return pass_seconds(history_, marginals_, effort, ancestors_, settings_.memory_limit);
}

Solution ErrorControl::converge(double* spectrum) {
  std::optional<Solution> solution;
  if (selected_ || has_explicit_ || has_implicit_) {
    if (powers_pay()) solution = converge_in(Family::kPowers, spectrum);
    if (!solution) solution = converge_in(Family::kLegendre, spectrum);
  } else {
    solution = at({Family::kLegendre, -std::log(settings_.tolerance * kSmallestCell)});
    if (!std::isfinite(run(*solution, spectrum))) solution.reset();
  }
  if (!solution) throw InvalidHistory(kUnreached);
  return std::move(*solution);
}

// Each round cuts the error of the degree and of the steps about eightfold. The first is set so
// that random models mostly pass at the second.
Effort ErrorControl::effort_at(Family family, int round) const {
  const double tighter = std::log(1e-4 / settings_.tolerance);
  const double depth = std::max((has_explicit_ ? 7 : 12) + tighter, 6.0) + 2.5 * round;
  const int refinement = std::max(0, static_cast<int>(std::floor(tighter / 2 + 1.5))) + round;
  // Beside explicit steps the others cost little, so they are made too fine to matter.
  Effort effort{family, depth, refinement, refinement + (has_explicit_ ? 2 : 0)};
  if (family == Family::kPowers) {
    const int powers = powers_needed(history_, marginals_, depth + 12);
    effort.powers = powers > 0 ? powers + round : 0;
  } else if (selected_) {
    // Branching gives the number of lineages a longer tail.
    effort.depth *= 2 + 0.3 * round;
  }
  return effort;
}

// How far apart two passes may be. The finer one's error is about a fifth of that with explicit
// steps. It falls less regularly with implicit ones, and under selection.
double ErrorControl::allowed_gap() const {
  return settings_.tolerance * (has_explicit_ ? 2.5 : (selected_ ? 0.25 : 1));
}

// Powers lose digits to cancellation, so they must save much to be worth it.
bool ErrorControl::powers_pay() {
  const int powers = effort_at(Family::kPowers, 1).powers;
  if (powers == 0) return false;
  const Effort legendre = effort_at(Family::kLegendre, 1);
  int degree = legendre.degree(ancestors_.at_root());
  for (int i = static_cast<int>(history_.stages.size()) - 1; i >= 0; --i) {
    for (const Axes group : ancestors_.groups(i)) {
      degree = std::max(degree, legendre.degree(ancestors_.peak(i, group)));
    }
  }
  return degree > powers * (history_.sample_of_axis.size() > 1 || has_explicit_ ? 1.5 : 10);
}

double ErrorControl::run(const Solution& solution, double* spectrum) const {
  return run_pass(history_, solution.plan, marginals_, settings_.simd, spectrum);
}

// Returns the second spectrum's total.
double ErrorControl::run_both(const Solution& first, double* coarse, const Solution& second,
                              double* fine) const {
  constexpr double kWorthAThread = 2e4;
  double total = 0;
  const auto pass = [&](std::size_t i) { i == 0 ? total = run(second, fine) : run(first, coarse); };
  const bool fits = first.plan.bytes + second.plan.bytes <= settings_.memory_limit;
  if (fits && first.plan.work > kWorthAThread) {
    parallel_for(2, pass);
  } else {
    pass(0);
    pass(1);
  }
  return total;
}

std::optional<Solution> ErrorControl::converge_in(Family family, double* spectrum) {
  constexpr int kMostRounds = 14;
  const bool powers = family == Family::kPowers;
  std::vector<double> coarse;
  double gap_before = HUGE_VAL;
  for (int round = 1; round < kMostRounds; ++round) {
    const Effort effort = effort_at(family, round);
    if (powers && effort.powers == 0) break;
    Solution solution = at(effort);
    coarse.resize(cell_count(marginals_));
    const double total =
        round > 1 ? run(solution, spectrum)
                  : run_both(at(effort_at(family, 0)), coarse.data(), solution, spectrum);
    const double gap =
        total < 0 ? HUGE_VAL
                  : difference(coarse.data(), spectrum, marginals_, effort.implicit_refinement);
    if (gap < allowed_gap()) return solution;
    // Powers that have stopped gaining are lost in cancellation.
    if (powers && round > 3 && gap >= gap_before) break;
    gap_before = gap;
    std::copy_n(spectrum, coarse.size(), coarse.begin());
  }
  return std::nullopt;
}

}  // namespace demefit::moments
