// The score of one term of an objective, from differences between its means at nearby points.
//
// In an exponential family with natural parameter eta and variance V, d eta = d mean / V. So the
// gradient is sum((observed - mean) eta') and the expected information is sum(V eta' eta'^T).
#pragma once

#include "core/inference/matrix.h"

namespace demefit::inference {

// The columns of `means` are a centre, then a move of offsets(j, 0) in each parameter j, and then,
// if `offsets` has a second column, a move of offsets(j, 1) in each. All are to be multiplied by
// `scale`.
struct Stencil {
  View means;
  View offsets;
  double scale;
};

struct Score {
  Matrix slopes;  // eta', with a row for each observation.
  Vector gradient;
  Matrix information;
};

// Adds a term to the `total`, in whose slopes its rows begin at `first`. If its scale is
// `profiled`, that stays at its best as the parameters move, and the result belongs to the profile
// likelihood. A parameter whose moves are NaN gets slopes of zero.
void add_score(const double* observed, const double* variance, const Stencil& stencil,
               bool profiled, std::size_t first, Score& total);

// The gradient and information for these `slopes`. The result has no slopes of its own.
Score score_of_slopes(const View& slopes, const double* variance, const double* residuals);

// A column of eta'' for each pair of parameters i <= j, with j varying slowest. `single` has the
// rises of eta over the moves of a stencil with two `offsets`, and `paired` those over the first
// moves of both parameters, for each i < j.
Matrix bends_of(const View& single, const View& paired, const View& offsets);

// The change in eta' over a `move`.
Matrix bend_slopes(const View& bends, const Vector& move);

// For each column, the earliest one that equals it.
Indices first_equal(const View& x);

}  // namespace demefit::inference
