// An ellipse around the eigenvalues of a generator, and the Chebyshev series of the exponential on
// it. See vignette("engine"), under "A series for the exponential".
#pragma once

#include <array>
#include <vector>

#include "core/history/history.h"

namespace demefit::moments {

// It passes through 0, where its radius of curvature is `radius`, and through -`length`.
struct Ellipse {
  double length = 0;
  double radius = 0;

  Ellipse times(double factor) const { return {length * factor, radius * factor}; }

  // About how many terms leave an error of exp(-depth).
  double terms(double depth) const;
};

// p_{j+1} = p_j + step (A p_j) + momentum (p_j - p_{j-1}), and the sum takes `weight` of that
// change, which is the weight of p_{j+1} and all later polynomials.
struct SeriesTerm {
  double step;
  double momentum;
  double weight;
};

std::vector<SeriesTerm> exponential_series(const Ellipse& ellipse, double depth);

// The constant values of 1 / size that stand in for a changing one, in the earlier and the later
// half of a step. They have its integral and its first moment in time.
std::array<double, 2> half_step_drifts(const SizeCurve& size, double from, double to);

// The strongest migration of a group among some epochs, with time in fractions of the epoch.
class Mixing {
 public:
  // `caps` are the highest degrees on all the axes.
  Mixing(const Stage* const* epochs, int count, const std::vector<int>& axes,
         const std::vector<int>& caps);

  // A bound on the size of the eigenvalues, given each axis's duration over its size.
  double length(const double* drift, int degree) const;

  // The most that any population's exchanges differ by direction.
  double skew() const { return skew_; }

  // Whether migration joins populations in a loop. If not, the eigenvalues are real.
  bool has_loop() const { return has_loop_; }

 private:
  struct Flow {
    int into;
    int from;
    double rate;
  };

  std::vector<Flow> flows_;
  std::vector<int> caps_;
  double skew_ = 0;
  bool has_loop_ = false;
};

}  // namespace demefit::moments
