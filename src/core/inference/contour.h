// The highest point of a quantity on one branch of a contour of the likelihood.
//
// Each step goes to the highest point at which a chart's model of the likelihood is not below the
// contour (after Venzon and Moolgavkar 1988), within a trust region. The slopes are measured again
// only when a step fails, or to confirm an end that they may have drifted too far to show. Falls in
// log-likelihood are judged against the square of the target, which linkage inflates.
#pragma once

#include <functional>
#include <optional>

#include "core/inference/charts.h"

namespace demefit::inference {

// A scout follows a contour this many times as wide, which lets it over low passes.
constexpr double scouts_width = 1.5;

// The likelihood, and a quantity on it.
struct Landscape {
  const Objective& objective;
  double tolerance;
  double maximum;
  double longest;  // The largest standard error on the search scale.
  // The quantity's distance from its estimate towards one side, at each column of `z`. It is NaN
  // where the quantity does not exist.
  std::function<Vector(const View& z)> heights;
};

// A chart that others may start from, and how far its model was found to serve.
struct Station {
  Chart chart;
  double radius = 1;
};

struct Visit {
  Vector z;
  double value;
  std::optional<Station> station;
};

// One limit of one quantity, where the root of the likelihood ratio is `target`. Its `reach` is the
// height that has been attained, at `z`, and `step` is Wald's. It is `open` unless the data set it.
struct Side {
  double target;
  double step;
  Vector z;
  double reach;
  bool open;
  int tries;    // How many more searches of other branches may fail.
  Matrix path;  // Every point that its searches have been to.
  std::vector<Visit> met;
};

// A state with the quantity's `height` and its gradient `rise`. Its slopes are `suspect` if they
// may be why its last step failed.
struct Foothold : State {
  double height;
  Vector rise;
  Wear wear;
  bool suspect = false;
};

// Where a step would lead, the `height` that it promises within the contour, and the `hope` for one
// half as long again, from what the damping costs it.
struct Outlook {
  Vector z;
  double height;
  double hope;
};

class Contour {
 public:
  Contour(const Landscape& landscape, double target)
      : land_(landscape), target_(target), floor_(landscape.maximum - target * target / 2) {}

  [[nodiscard]] std::vector<Foothold> footholds(const std::vector<Station>& stations) const;

  // For a step of `span` times the foothold's radius.
  [[nodiscard]] Outlook outlook(const Foothold& from, double span) const;

  // Moves the side's limit out if the branch that starts at `state` reaches further. The search
  // ends early at a foothold that is `hopeless`.
  void follow(Side& side, Foothold state, const std::function<bool(const Foothold&)>& hopeless,
              int steps) const;

 private:
  [[nodiscard]] Step step_from(const Foothold& state, double radius) const;
  [[nodiscard]] std::optional<Step> last_step(const Foothold& state, double wald) const;
  [[nodiscard]] bool is_trusted(const Wear& wear) const;
  [[nodiscard]] double root_at(double value) const;
  [[nodiscard]] double height_at(const Vector& z) const;
  void measure(Foothold& state) const;
  void advance(Foothold& state) const;
  void visit(Side& side, const Foothold& state) const;
  void settle(Side& side, const Foothold& state, const Step& step) const;

  const Landscape& land_;
  double target_;
  double floor_;
};

}  // namespace demefit::inference
