#include "core/linkage/expected.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/linkage/course.h"
#include "core/runtime/parallel.h"
#include "core/runtime/too_large.h"

namespace demefit::linkage {
namespace {

// Halving the steps cuts the error sixteenfold, or fourfold where stiffness lowers the order. So
// the finer of two results is off by a third of their difference at most.
constexpr double kAgreement = 1;
// A plan is kept past where it would be chosen, so that neighbours do not part at its edge.
constexpr double kSharedAgreement = 2;
// A statistic is held to the tolerance of this share of the largest of its kind, if it is smaller.
constexpr double kSmall = 1e-3;
// Migration feeds Dz with differences of pi2, and so with their rounding, which no step can lessen.
// From this level on, an error of this share of the largest pi2 is put down to that.
constexpr int kRoundingLevel = 6;
constexpr double kRounding = 1e-14;

bool same_stages(const History& a, const History& b) {
  const auto alike = [](const Stage& x, const Stage& y) { return x.kind == y.kind; };
  return std::equal(a.stages.begin(), a.stages.end(), b.stages.begin(), b.stages.end(), alike);
}

class Solver {
 public:
  Solver(const Program& program, const Settings& settings)
      : program_(program),
        settings_(settings),
        statistics_(static_cast<int>(program.samples.size())),
        size_(settings.rho_count * statistics_.size()) {}

  // A size that changes at any of the points is stepped through at all of them, so that one which
  // hardly changes differs little from one that does not.
  void note_changes(const std::vector<Point>& points) {
    for (const Point& point : points) {
      try {
        History history = task_of(point.values, 0).history;
        if (changes_.stages.empty() || same_stages(history, changes_))
          changes_ = std::move(history);
      } catch (const InvalidHistory&) {
        continue;
      }
    }
  }

  void guide_by(const Plan& plan) {
    try {
      guide_ = task_of(plan.values, plan.rho);
      plan_ = plan;
    } catch (const InvalidHistory&) {
      plan_.reset();
    }
  }

  Outcome solve(const Point& point, double memory_limit) const {
    try {
      const Task task =
          task_of(point.values, *std::max_element(point.rho, point.rho + settings_.rho_count));
      if (plan_ && same_stages(task.history, guide_.history)) {
        Course course(task, guide_, memory_limit);
        const int level = plan_->level;
        if (converge(course, point, level, level, kSharedAgreement) > 0) return {"", *plan_};
      }
      Course course(task, task, memory_limit);
      const int level = converge(course, point, 1, kFinestLevel, kAgreement);
      if (level > 0) return {"", {point.values, task.rho, level}};
      throw InvalidHistory("The statistics of this history cannot be computed to the tolerance.");
    } catch (const InvalidHistory& invalid) {
      std::fill_n(point.statistics, size_, std::numeric_limits<double>::quiet_NaN());
      return {invalid.what(), {}};
    }
  }

 private:
  Task task_of(const double* values, double rho) const {
    Task task{resolve_history(program_, values), rho};
    if (!same_stages(task.history, changes_)) return task;
    for (std::size_t i = 0; i < changes_.stages.size(); ++i) {
      task.history.stages[i].forces.changing |= changes_.stages[i].forces.changing;
    }
    return task;
  }

  // The first of these levels that agrees with the one before it, or 0.
  int converge(Course& course, const Point& point, int first, int last, double agreement) const {
    const double tolerance = agreement * settings_.tolerance;
    if (course.exact()) {
      course.run(first, point.rho, settings_.rho_count, settings_.simd, point.statistics);
      return agree(point.statistics, point.statistics, 0, 0) ? first : 0;  // Unless it overflowed.
    }
    std::vector<double> coarse(size_);
    course.run(first - 1, point.rho, settings_.rho_count, settings_.simd, coarse.data());
    for (int level = first; level <= last; ++level) {
      course.run(level, point.rho, settings_.rho_count, settings_.simd, point.statistics);
      const double rounding = level >= kRoundingLevel ? kRounding : 0;
      if (agree(point.statistics, coarse.data(), tolerance, rounding)) return level;
      std::copy_n(point.statistics, size_, coarse.begin());
    }
    return 0;
  }

  double largest(const double* values, Kind kind) const {
    double most = 0;
    for (int i = statistics_.start(kind); i < statistics_.end(kind); ++i) {
      most = std::max(most, std::abs(values[i]));
    }
    return most;
  }

  bool agree(const double* fine, const double* coarse, double tolerance, double rounding) const {
    const double* end = fine + size_;
    for (; fine != end; fine += statistics_.size(), coarse += statistics_.size()) {
      const double noise = rounding * largest(fine, Kind::kPi2);
      for (const Kind kind : {Kind::kDD, Kind::kDz, Kind::kPi2, Kind::kH}) {
        const double small = kSmall * largest(fine, kind);
        for (int i = statistics_.start(kind); i < statistics_.end(kind); ++i) {
          const double allowed = tolerance * std::max(std::abs(fine[i]), small) + noise;
          if (!(std::abs(fine[i] - coarse[i]) <= allowed) || std::isinf(allowed)) return false;
        }
      }
    }
    return true;
  }

  const Program& program_;
  const Settings& settings_;
  Statistics statistics_;
  std::size_t size_;
  std::optional<Plan> plan_;
  Task guide_;
  History changes_;
};

}  // namespace

std::vector<Outcome> expect(const Program& program, const std::vector<Point>& points, bool share,
                            std::optional<Plan> plan, const Settings& settings) {
  std::vector<Outcome> outcomes(points.size());
  if (points.empty()) return outcomes;
  Solver solver(program, settings);
  if (share) solver.note_changes(points);
  if (plan) solver.guide_by(*plan);
  const std::size_t first = share || points.size() == 1 ? 1 : 0;
  if (first == 1) outcomes[0] = solver.solve(points[0], settings.memory_limit);
  if (first == points.size()) return outcomes;
  if (first == 1 && outcomes[0].problem.empty()) solver.guide_by(outcomes[0].plan);
  // Threads share the memory. If that leaves too little, the points take turns.
  const std::size_t rest = points.size() - first;
  const auto threads = static_cast<double>(std::min(thread_count(), rest));
  try {
    parallel_for(rest, [&](std::size_t i) {
      outcomes[first + i] = solver.solve(points[first + i], settings.memory_limit / threads);
    });
  } catch (const TooLarge&) {
    for (std::size_t i = first; i < points.size(); ++i) {
      outcomes[i] = solver.solve(points[i], settings.memory_limit);
    }
  }
  return outcomes;
}

}  // namespace demefit::linkage
