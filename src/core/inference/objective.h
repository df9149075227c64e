// The objective and its derivatives on the search scale, from differences between predictions.
//
// R/fit-objective.R says what an objective is, and R/fit-space.R what the scale is. Vectors such as
// the means run through the terms in order.
#pragma once

#include <functional>
#include <limits>

#include "core/inference/family.h"
#include "core/inference/matrix.h"
#include "core/inference/scoring.h"

namespace demefit::inference {

constexpr double infinity = std::numeric_limits<double>::infinity();

// A point z is allowed if normals' z >= floor, which includes its bounds.
struct Space {
  Vector lower;
  Vector upper;
  Shared normals;
  Vector floor;

  // The nearest point within the bounds, and exactly on any that it all but touches.
  [[nodiscard]] Vector within_bounds(Vector z) const;
  [[nodiscard]] Vector moved(const Vector& z, const Vector& move) const;
  [[nodiscard]] Limits limits_at(const Vector& z) const;
};

// The discrete choices that make nearby predictions differ smoothly. Only predictors can read them.
// If none are `made`, they make new ones, unless none are `wanted`.
struct Plans {
  std::shared_ptr<const void> made;
  bool wanted = true;
};

// Each term's means, with a column for each point. An impossible point gives NaN.
struct Prediction {
  std::vector<Shared> means;
  Plans plans;

  [[nodiscard]] bool is_possible(std::size_t column) const;
};

// Any profiled scale is at its best, and `factors` has what took each term's scale there.
struct Point {
  Vector z;
  double value = -infinity;
  Shared means;
  Vector factors;
  Plans plans;
};

// A point with the `slopes` of its natural parameters, and so with a quadratic model of the
// likelihood around it. `bends` is empty, or from bends_of().
struct Chart : Point {
  Shared slopes;
  Shared variance;
  Vector gradient;
  Matrix information;
  Shared bends;
};

// A prediction at z and after small moves, laid out as in score.h.
struct Moves {
  Vector z;
  Matrix offsets;
  Prediction prediction;
};

std::size_t total_rows(const std::vector<Term>& terms);

struct Objective {
  std::vector<Term> terms;
  std::vector<bool> profiled;  // Whether each term's scale is kept at its best.
  Space space;
  std::function<Prediction(const View& z, double tolerance, const Plans& plans)> predict;

  [[nodiscard]] std::size_t rows() const { return total_rows(terms); }

  [[nodiscard]] Point value_at(const Vector& z, double tolerance, const Plans& plans) const;
  [[nodiscard]] Chart chart_at(const Vector& z, double tolerance, const Plans& plans = {}) const;

  // `count` (1 or 2) moves of `step` in each parameter. They go both ways where they can, and
  // otherwise away from the bound or the impossible points that are in the way.
  [[nodiscard]] Moves moves_at(const Vector& z, double step, std::size_t count, double tolerance,
                               const Plans& plans) const;
  [[nodiscard]] Chart chart_of(const Moves& moves) const;

  // The chart that these `slopes` give a `point`.
  [[nodiscard]] Chart with_slopes(const Point& point, const Shared& slopes) const;

  // How far the natural parameters at `point` are from where the `slopes` at `origin` lead.
  [[nodiscard]] Vector bend_to(const Point& origin, const Point& point, const View& slopes) const;
};

// The natural parameters for each column of the terms' `means` but the first, less the first's.
Matrix link_rises(const std::vector<Term>& terms, const std::vector<Shared>& means);

}  // namespace demefit::inference
