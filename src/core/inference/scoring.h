// One step of Fisher scoring, within linear limits and a trust region.
#pragma once

#include "core/inference/matrix.h"

namespace demefit::inference {

// Steps d must satisfy normals' d >= -slack, with a column of `normals` for each limit.
struct Limits {
  Shared normals;
  Vector slack;
};

struct Step {
  Vector move;
  double gain = 0;        // What the quadratic model predicts.
  double damping = 0;     // What was added to the information's diagonal.
  bool cut_off = false;   // Whether the trust region shortened it.
  double multiplier = 0;  // The gain that a unit of height is worth, in contour_step().
};

// Maximises gradient' d - d' information d / 2 over steps no longer than `radius`, with at least
// the given damping.
Step scoring_step(const View& information, const Vector& gradient, const Limits& limits,
                  double radius, double damping);

// Maximises the height rise' d over steps whose gain, less damping |d|^2 / 2, is at least -room. If
// there are none, it maximises that gain. The damping grows until the step is within `radius`.
Step contour_step(const View& information, const Vector& gradient, const Vector& rise, double room,
                  const Limits& limits, double radius, double damping);

// A basis for the directions at right angles to the columns of `held`, in which the damped
// information is the identity.
Matrix whitened_directions(const View& information, const View& held, double damping);

// For each column x of `points`, x' information x less the squared distance, measured by the
// information, from x to the cone in which the first `bounded` coordinates are not negative.
Vector squares_in_cone(const View& information, const View& points, std::size_t bounded);

}  // namespace demefit::inference
