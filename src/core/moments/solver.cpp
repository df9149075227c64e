#include "core/moments/solver.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <memory>

#include "core/moments/pass.h"
#include "core/runtime/parallel.h"

namespace demefit::moments {
namespace {

constexpr double kSmallestCell = 1e-7;  // As a share of the total, under the accuracy contract.

// What a history's passes are like.
struct Character {
  bool exact = true;  // Only the degree limits the accuracy, and a bound covers that.
  bool selected = false;
  bool is_explicit = false;
  bool is_implicit = false;

  // How many tolerances apart two passes may be. The finer pass's error is about a fifth of that
  // with explicit steps. With implicit ones it falls less regularly, and least so under selection.
  double allowed_gap() const { return !is_implicit ? TUNE("ACC", 2.5) : selected ? 0.25 : 1; }
};

Character character_of(const History& history, const Demand& demand) {
  Character character{history.root.gamma == 0, history.root.gamma != 0};
  for (int i = 0; i < static_cast<int>(history.stages.size()); ++i) {
    const Stage& stage = history.stages[i];
    for (const Axes group : demand.groups(i)) {
      if (!stage.forces.lasts) continue;
      character.exact = character.exact && is_exact(stage, group);
      character.selected = character.selected || (stage.forces.selected & group) != 0;
      const bool is_explicit = method_for(stage, group) == Method::kExplicit;
      character.is_explicit = character.is_explicit || is_explicit;
      character.is_implicit = character.is_implicit || !(is_explicit || is_exact(stage, group));
    }
  }
  return character;
}

// The largest relative difference among the cells under the contract.
double difference(const double* coarse, const double* fine, std::size_t cells, double total) {
  if (cells == 2) return 0;
  if (!(total > 0) || std::isinf(total)) return HUGE_VAL;
  const double smallest = 0.5 * kSmallestCell * total;
  const double rounding = 30 * kCellFloor * total;
  double largest = 0;
  for (std::size_t i = 0; i < cells; ++i) {
    const double gap = (std::abs(coarse[i] - fine[i]) - rounding) / std::max(fine[i], smallest);
    largest = gap <= largest ? largest : (std::isnan(gap) ? HUGE_VAL : gap);
  }
  return largest;
}

struct Solution {
  Plan plan;
  Effort effort;
};

class Search {
 public:
  Search(const History& history, const std::vector<Sample>& samples, const Settings& settings)
      : history_(history), samples_(samples), settings_(settings), demand_(history, samples), character_(character_of(history, demand_)) {}

  Plan plan(const Effort& effort) {
    return make_plan(history_, samples_, effort, demand_, settings_.memory_limit);
  }

  // Raises the effort until two passes in a row agree, and writes the finer one's spectrum.
  Solution converge(double* spectrum) {
    if (character_.exact) {
      const Effort effort{Family::kLegendre, TUNE("LX", 1) * -std::log(settings_.tolerance * kSmallestCell)};
      Solution solution{plan(effort), effort};
      if (!std::isfinite(run(solution.plan, spectrum))) throw InvalidHistory(kUnreached);
      return solution;
    }
    for (const Family family : {Family::kPowers, Family::kLegendre}) {
      if (std::optional<Solution> solution = converge_in(family, spectrum)) return std::move(*solution);
    }
    throw InvalidHistory(kUnreached);
  }

 private:
  static constexpr const char* kUnreached =
      "The tolerance cannot be reached at these values. Loosen it, or use less extreme ones.";

  double run(const Plan& plan, double* spectrum) const {
    return run_pass(history_, plan, samples_, settings_.simd, spectrum);
  }

  // Each round cuts the error of the degree and of the steps about eightfold.
  Effort effort_at(Family family, int round) const {
    const double tighter = std::log(1e-4 / settings_.tolerance);
    const int refinement = std::max(0, static_cast<int>(std::floor(tighter / 2 + 0.5) + TUNE("R0", 1))) + round;
    Effort effort{family, std::max(TUNE("L0", 13) + tighter, 6.0) + TUNE("L1", 2.5) * round, refinement};
    if (family == Family::kPowers) {
      effort.powers = powers_needed(history_, samples_, effort.depth + 8);
    } else if (character_.selected) {
      // Branching gives the number of lineages a longer tail. A higher degree costs little when
      // each population is solved alone.
      effort.depth *= (character_.is_explicit ? TUNE("LE", 1) : TUNE("LS", 2.5)) * (1 + 0.15 * round);
    }
    return effort;
  }

  std::optional<Solution> converge_in(Family family, double* spectrum) {
    const int most_rounds = family == Family::kPowers ? 7 : 14;
    const std::size_t cells = cell_count(samples_);
    std::unique_ptr<double[]> coarse;
    for (int round = 0; round < most_rounds; ++round) {
      const Effort effort = effort_at(family, round);
      if (family == Family::kPowers && effort.powers == 0) break;
      Solution solution{plan(effort), effort};
      const double total = run(solution.plan, spectrum);
      if (round == 0) {
        coarse.reset(new double[cells]);
      } else if (const double gap = difference(coarse.get(), spectrum, cells, total); (TUNE("V", 0) && fprintf(stderr, "round %d gap %g\n", round, gap) < 0) || gap < character_.allowed_gap() * settings_.tolerance) {
        return solution;
      }
      std::copy_n(spectrum, cells, coarse.get());
    }
    return std::nullopt;
  }

  const History& history_;
  const std::vector<Sample>& samples_;
  const Settings& settings_;
  Demand demand_;
  Character character_;
};

class Batch {
 public:
  Batch(const Program& program, const Points& points, const Settings& settings, double* spectra)
      : program_(program),
        points_(points),
        settings_(settings),
        cells_(cell_count(program.samples)),
        spectra_(spectra),
        outcomes_(points.count),
        left_(points.count, 1) {}

  void follow(const Guide& guide) {
    History history;
    std::vector<History> followers(points_.count);
    std::optional<Solution> solution;
    try {
      history = resolve_history(program_, guide.values);
      if (!gather_followers(history, followers)) return;
      Search search(history, program_.samples, settings_);
      solution = guide.effort ? Solution{search.plan(*guide.effort), *guide.effort}
                              : search.converge(spectrum(0));
    } catch (const InvalidHistory&) {
      return;
    } catch (const TooLarge&) {
      return;
    }
    const auto run = [&](std::size_t i) {
      if (followers[i].sample_of_axis.empty()) return;
      if (i > 0 || guide.effort) {
        const double total = run_pass(followers[i], solution->plan, program_.samples, settings_.simd, spectrum(i));
        if (!std::isfinite(total)) return;
      }
      outcomes_[i] = {"", solution->effort, true};
      left_[i] = 0;
    };
    if (solution->plan.bytes * static_cast<double>(thread_count()) <= settings_.memory_limit) {
      parallel_for(points_.count, run);
    } else {
      for (std::size_t i = 0; i < points_.count; ++i) run(i);
    }
  }

  // Threads share the memory limit. A point that needs more than a share waits for its turn.
  std::vector<Outcome> finish() {
    const auto waiting = static_cast<std::size_t>(std::count(left_.begin(), left_.end(), 1));
    if (waiting > 1) {
      Settings shared = settings_;
      shared.memory_limit /= static_cast<double>(std::min(waiting, thread_count()));
      parallel_for(points_.count, [&](std::size_t i) { solve_alone(i, shared); });
    }
    std::size_t refused = 0;
    for (std::size_t i = 0; i < points_.count; ++i) {
      const double bytes = solve_alone(i, settings_);
      if (bytes == 0) continue;
      if (++refused == points_.count) throw TooLarge(bytes);
      fail(i, "These values need more memory than the limit allows.");
    }
    return std::move(outcomes_);
  }

 private:
  const double* values(std::size_t i) const { return points_.values + i * points_.size; }
  double* spectrum(std::size_t i) const { return spectra_ + i * cells_; }

  void fail(std::size_t i, const char* problem) {
    outcomes_[i].problem = problem;
    std::fill_n(spectrum(i), cells_, std::numeric_limits<double>::quiet_NaN());
    left_[i] = 0;
  }

  bool gather_followers(History& guide, std::vector<History>& followers) {
    bool any = false;
    for (std::size_t i = 0; i < points_.count; ++i) {
      try {
        History history = resolve_history(program_, values(i));
        if (!resembles(guide, history)) continue;
        absorb_forces(guide, history);
        followers[i] = std::move(history);
        any = true;
      } catch (const InvalidHistory& invalid) {
        fail(i, invalid.what());
      }
    }
    return any;
  }

  // Returns the bytes that the point needs if they are too many, and otherwise 0.
  double solve_alone(std::size_t i, const Settings& settings) {
    if (left_[i] == 0) return 0;
    try {
      const History history = resolve_history(program_, values(i));
      outcomes_[i].effort = Search(history, program_.samples, settings).converge(spectrum(i)).effort;
      left_[i] = 0;
    } catch (const InvalidHistory& invalid) {
      fail(i, invalid.what());
    } catch (const TooLarge& large) {
      return large.bytes;
    }
    return 0;
  }

  const Program& program_;
  const Points& points_;
  const Settings& settings_;
  std::size_t cells_;
  double* spectra_;
  std::vector<Outcome> outcomes_;
  std::vector<char> left_;
};

}  // namespace

std::vector<Outcome> solve(const Program& program, const Points& points,
                           const std::optional<Guide>& guide, const Settings& settings,
                           double* spectra) {
  Batch batch(program, points, settings, spectra);
  if (guide) batch.follow(*guide);
  return batch.finish();
}

}  // namespace demefit::moments
