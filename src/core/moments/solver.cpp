#include "core/moments/solver.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/moments/error_control.h"
#include "core/moments/pass.h"
#include "core/moments/resemblance.h"
#include "core/runtime/parallel.h"

namespace demefit::moments {
namespace {

class Batch {
 public:
  Batch(const Program& program, const Marginals& marginals, const Points& points,
        const Settings& settings, double* spectra)
      : program_(program),
        marginals_(marginals),
        points_(points),
        settings_(settings),
        cells_(cell_count(marginals)),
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
      ErrorControl control(history, marginals_, settings_);
      const std::optional<Effort> effort = guide.effort ? guide.effort : control.exact_effort();
      solution = effort ? control.at(*effort) : control.converge(spectrum(0));
      if (!effort) accept(0, solution->effort);
    } catch (const InvalidHistory&) {
      return;
    } catch (const TooLarge&) {
      return;
    }
    std::vector<Lane> lanes;
    for (std::size_t i = 0; i < points_.count; ++i) {
      if (left_[i] != 0 && !followers[i].sample_of_axis.empty())
        lanes.push_back({&followers[i], spectrum(i)});
    }
    Plan& plan = solution->plan;
    const bool wide = widen_plan(plan, history, marginals_, lanes.size(), settings_.memory_limit);
    const double room = std::max(1.0, settings_.memory_limit / plan.bytes);
    const double threads =
        lanes.size() > 1 ? std::min(room, static_cast<double>(thread_count())) : 1;
    run_passes(lanes, history, wide ? kLanes : 1, static_cast<std::size_t>(threads), plan,
               marginals_, settings_.simd);
    for (const Lane& lane : lanes) {
      if (std::isfinite(lane.total)) accept(lane.history - followers.data(), solution->effort);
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

  void accept(std::size_t i, const Effort& effort) {
    outcomes_[i] = {"", effort, true};
    left_[i] = 0;
  }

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
      outcomes_[i].effort =
          ErrorControl(history, marginals_, settings).converge(spectrum(i)).effort;
      left_[i] = 0;
    } catch (const InvalidHistory& invalid) {
      fail(i, invalid.what());
    } catch (const TooLarge& large) {
      return large.bytes;
    }
    return 0;
  }

  const Program& program_;
  const Marginals& marginals_;
  const Points& points_;
  const Settings& settings_;
  std::size_t cells_;
  double* spectra_;
  std::vector<Outcome> outcomes_;
  std::vector<char> left_;
};

}  // namespace

std::vector<Outcome> solve(const Program& program, const Marginals& marginals, const Points& points,
                           const std::optional<Guide>& guide, const Settings& settings,
                           double* spectra) {
  Batch batch(program, marginals, points, settings, spectra);
  if (guide) batch.follow(*guide);
  return batch.finish();
}

double estimate_seconds(const Program& program, const Marginals& marginals, const double* values,
                        const Settings& settings) {
  try {
    const History history = resolve_history(program, values);
    return ErrorControl(history, marginals, settings).seconds();
  } catch (const InvalidHistory&) {
    return HUGE_VAL;
  } catch (const TooLarge&) {
    return HUGE_VAL;
  }
}

}  // namespace demefit::moments
