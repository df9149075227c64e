// What the searches for a maximum and for the ends of a contour share: trying a step, and learning
// from it how far the quadratic model can be trusted.
#pragma once

#include <functional>
#include <optional>

#include "core/inference/objective.h"

namespace demefit::inference {

// A chart, with the `radius` and the `limits` that steps from it must keep to. It is `walled` once
// impossible points have been looked for around it.
struct State : Chart {
  double radius = 1;
  Limits limits;
  bool walled = false;

  [[nodiscard]] Step scoring_step(double reach) const {
    return inference::scoring_step(information.view(), gradient, limits, reach, 0);
  }
};

State new_state(const Space& space, Chart chart, double radius);

double length_of(const Vector& x);

// A point that was tried, with the share of its promise that it kept as its `ratio`. It may have
// been reached by correcting a `previous` one.
struct Trial {
  Point point;
  double ratio = -infinity;
  std::optional<Point> previous;
};

// What a step was made for: its `gradient`, and the `ratio` at any point.
struct Promise {
  Vector gradient;
  std::function<double(const Point&)> ratio;
};

// Likelihoods here have long curved ridges, which a straight step leaves. One that falls short
// shows how the prediction bends, and is tried again with that bend taken out of the residuals, up
// to `tries` times. Returns the best.
Trial try_step(const Objective& objective, double tolerance, const State& state, const Step& step,
               const Promise& promise, int tries);

double next_radius(double radius, const Step& step, double ratio);

// Adds a limit where impossible points begin: the plane through the first of them on each axis.
// Steps can then slide along an edge that no constraint declares, such as proportions that sum
// to 1. `step` is the one that met them.
void add_wall(const Objective& objective, double tolerance, const Step& step, State& state);

}  // namespace demefit::inference
