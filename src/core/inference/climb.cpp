#include "core/inference/climb.h"

#include <algorithm>
#include <cmath>

#include "core/inference/algebra.h"
#include "core/inference/trust_region.h"

namespace demefit::inference {

namespace {

// A state, with the best value so far and as it was up to five steps before.
struct Waypoint : State {
  std::vector<double> earlier;
};

class Climber {
 public:
  Climber(const Objective& objective, const ClimbControl& control)
      : objective_(objective), control_(control) {}

  Summit run(const Vector& start) {
    best_ = move_to(best_, start, {});
    if (best_.value == -infinity) {
      best_ = move_to(best_, nearest_possible(start), {});
      ++iterations_;
    }
    while (!finished()) {
      const double before = best_.value;
      score();
      if (!finished()) quasi_newton();
      if (best_.value - before < control_.precision) break;
    }
    return {best_, remaining_gain(), iterations_};
  }

 private:
  static constexpr std::size_t remembered = 6;

  [[nodiscard]] Waypoint move_to(const Waypoint& from, const Vector& z, const Plans& plans) const {
    Chart chart = objective_.chart_at(z, control_.tolerance, plans);
    control_.report(chart.value);
    Vector earlier = from.earlier;
    earlier.push_back(earlier.empty() ? chart.value : std::max(chart.value, earlier.back()));
    if (earlier.size() > remembered) earlier.erase(earlier.begin());
    return {new_state(objective_.space, std::move(chart), from.radius), std::move(earlier)};
  }

  // A possible point near `z` along one axis, or else `z`. A profile needs one where it has pushed
  // its parameter across an edge that the others can move.
  [[nodiscard]] Vector nearest_possible(const Vector& z) const {
    for (const double size : {1.0 / 64, 1.0 / 16, 0.25, 1.0, 4.0}) {
      for (std::size_t k = 0; k < 2 * z.size(); ++k) {
        Vector move(z.size());
        move[k % z.size()] = k < z.size() ? size : -size;
        Vector moved = objective_.space.moved(z, move);
        if (objective_.value_at(moved, 1e-2, {nullptr, false}).value > -infinity) return moved;
      }
    }
    return z;
  }

  [[nodiscard]] double remaining_gain() const {
    return std::isfinite(best_.value) && !best_.z.empty() ? best_.scoring_step(1).gain : 0;
  }

  [[nodiscard]] bool called_off() const {
    return best_.value >= control_.enough || iterations_ >= control_.iterations;
  }

  // Along a flat, curved ridge each step promises a little and gains less. So a search that is near
  // its end is also finished once five steps together have gained next to nothing.
  [[nodiscard]] bool finished() const {
    const bool crawling = best_.earlier.size() == remembered &&
                          best_.value - best_.earlier.front() < 8 * control_.precision;
    return called_off() || remaining_gain() < control_.precision * (crawling ? 100 : 1);
  }

  // Scores until the maximum is near, or until it is time to see if the other method does better.
  void score() {
    const bool first = iterations_ == 0;
    for (int attempt = 0; attempt < 20; ++attempt) {
      const Step step = best_.scoring_step(best_.radius);
      if (step.gain < 0.1 * control_.precision || called_off()) break;
      const auto ratio = [&](const Point& to) { return (to.value - best_.value) / step.gain; };
      const Trial trial =
          try_step(objective_, control_.tolerance, best_, step, {best_.gradient, ratio}, 2);
      if (trial.ratio == -infinity && !best_.walled) {
        add_wall(objective_, control_.tolerance, step, best_);
        continue;
      }
      best_.radius = next_radius(best_.radius, step, trial.ratio);
      if (!(trial.ratio > 0)) continue;
      accept(trial.point.z);
      // Near a maximum the other has the first turn. Later, scoring goes on while it predicts well.
      if (!step.cut_off && step.gain < 2 && (first || std::abs(trial.ratio - 1) > 0.3)) break;
    }
  }

  // The predictors keep their plans if the point has hardly moved. A new plan can fail where the
  // old one gave a value.
  void accept(const Vector& z) {
    const bool is_near = (as_eigen(z) - as_eigen(best_.z)).squaredNorm() < 0.01;
    Waypoint moved = move_to(best_, z, is_near ? best_.plans : Plans{});
    if (!std::isfinite(moved.value)) return;
    best_ = std::move(moved);
    ++iterations_;
  }

  // Directions along the limits that the next scoring step would end on.
  [[nodiscard]] Matrix open_directions() const {
    const Step step = best_.scoring_step(best_.radius);
    const View& normals = best_.limits.normals;
    Matrix held(normals.rows, 0);
    for (std::size_t k = 0; k < normals.cols; ++k) {
      const double rise = as_eigen(normals).col(extent(k)).dot(as_eigen(step.move));
      if (best_.limits.slack[k] + rise < 1e-8) held.add_column(normals.column(k));
    }
    return whitened_directions(best_.information.view(), held.view(), step.damping);
  }

  // Up to eight evaluations, of which the best is kept.
  void quasi_newton() {
    const Matrix directions = open_directions();
    if (directions.cols == 0) return;
    const auto basis = as_eigen(directions.view());
    const Waypoint origin = best_;
    const int last_iteration = iterations_ + 8;
    Waypoint last = origin;
    Vector at(directions.cols);
    const auto loss = [&](const Vector& u) -> Vector {
      if (u.size() != at.size()) return {};
      if (u != at) {
        at = u;
        const Vector z = objective_.space.moved(origin.z, as_vector(basis * as_eigen(u)));
        last = move_to(last, z, origin.plans);
        if (last.value > best_.value) best_ = last;
        if (++iterations_ >= last_iteration || last.value == -infinity || finished()) return {};
      }
      Vector result = as_vector(-basis.transpose() * as_eigen(last.gradient));
      result.insert(result.begin(), origin.value - last.value);
      return result;
    };
    // With both bounds on every coordinate, the first trial is the whole scoring step.
    const double box = 1 + 10 * (basis.transpose() * as_eigen(origin.gradient)).norm();
    control_.minimize(loss, directions.cols, box);
  }

  const Objective& objective_;
  const ClimbControl& control_;
  Waypoint best_;
  int iterations_ = 0;
};

}  // namespace

Summit climb(const Objective& objective, const Vector& start, const ClimbControl& control) {
  return Climber(objective, control).run(start);
}

}  // namespace demefit::inference
