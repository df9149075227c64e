// The search for a maximum from one start.
//
// Fisher scoring in a trust region brings the point near a maximum and supplies the curvature. A
// quasi-Newton method then runs in coordinates that this curvature makes round, where it learns
// what scoring misses when a model fits badly. The two alternate until a further step promises
// almost nothing.
#pragma once

#include <functional>

#include "core/inference/objective.h"

namespace demefit::inference {

// A loss followed by its gradient, or nothing if the minimiser is to stop.
using Loss = std::function<Vector(const Vector&)>;

struct ClimbControl {
  double tolerance;  // Of the predictions.
  double precision;  // A gain in log-likelihood that is not worth a step.
  double enough;     // The search stops early at this log-likelihood.
  double iterations;
  // Minimises a loss of `count` coordinates from their origin, with each within `box` of it.
  std::function<void(const Loss& loss, std::size_t count, double box)> minimize;
  // Is told each log-likelihood on the way.
  std::function<void(double)> report;
};

struct Summit {
  Chart chart;
  double gain;  // What a further step promises.
  int iterations;
};

Summit climb(const Objective& objective, const Vector& start, const ClimbControl& control);

}  // namespace demefit::inference
