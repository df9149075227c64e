#include "core/inference/objective.h"

#include <algorithm>
#include <cmath>

#include "core/inference/algebra.h"
#include "core/inference/score.h"

namespace demefit::inference {

namespace {

// A column of `value(term, row, place)`, for each term's rows and their places among all.
template <class Value>
Matrix by_row(const std::vector<Term>& terms, const Value& value) {
  Matrix result(total_rows(terms), 1);
  std::size_t place = 0;
  for (const Term& term : terms) {
    for (std::size_t row = 0; row < term.rows(); ++row, ++place) {
      result.data[place] = value(term, row, place);
    }
  }
  return result;
}

Shared variances(const std::vector<Term>& terms, const View& means) {
  return Shared(by_row(terms, [&](const Term& term, std::size_t row, std::size_t place) {
    return term.variance(row, means.data[place]);
  }));
}

// The point in the first column of a prediction.
Point centre_of(const Objective& objective, const Vector& z, const Prediction& prediction) {
  Point point{z, 0, {}, {}, prediction.plans};
  Matrix means(total_rows(objective.terms), 1);
  double* out = means.data.data();
  for (std::size_t i = 0; i < objective.terms.size(); ++i) {
    const View& own = prediction.means[i];
    const Likelihood best = objective.terms[i].value(own.data, objective.profiled[i]);
    point.value += best.kernel;
    point.factors.push_back(best.scale);
    out = std::transform(own.data, own.data + own.rows, out,
                         [&](double mean) { return best.scale * mean; });
  }
  point.means = Shared(std::move(means));
  return point;
}

// Whether each parameter can move `up` and `down`.
struct Ways {
  std::vector<bool> up;
  std::vector<bool> down;

  [[nodiscard]] Matrix offsets(const Vector& steps, std::size_t count) const {
    Matrix result(steps.size(), count);
    for (std::size_t j = 0; j < steps.size(); ++j) {
      result.data[j] = up[j] ? steps[j] : -steps[j];
      if (count == 2) result.column(1)[j] = result.data[j] * (up[j] && down[j] ? -1 : 2);
    }
    return result;
  }

  // Closes the ways that led to impossible points, and says whether any did.
  bool close(const Moves& moves) {
    bool closed = false;
    for (std::size_t k = 0; k < moves.offsets.data.size(); ++k) {
      if (moves.prediction.is_possible(1 + k)) continue;
      (moves.offsets.data[k] > 0 ? up : down)[k % up.size()] = false;
      closed = true;
    }
    return closed;
  }
};

}  // namespace

std::size_t total_rows(const std::vector<Term>& terms) {
  std::size_t rows = 0;
  for (const Term& term : terms) rows += term.rows();
  return rows;
}

Vector Space::within_bounds(Vector z) const {
  for (std::size_t j = 0; j < z.size(); ++j) {
    if (z[j] > upper[j] - 1e-10) {
      z[j] = upper[j];
    } else if (z[j] < lower[j] + 1e-10) {
      z[j] = lower[j];
    }
  }
  return z;
}

Vector Space::moved(const Vector& z, const Vector& move) const {
  return within_bounds(as_vector(as_eigen(z) + as_eigen(move)));
}

Limits Space::limits_at(const Vector& z) const {
  const Eigen::VectorXd heights = as_eigen(normals).transpose().lazyProduct(as_eigen(z));
  return {normals, as_vector((heights - as_eigen(floor)).cwiseMax(0))};
}

bool Prediction::is_possible(std::size_t column) const {
  return std::none_of(means.begin(), means.end(),
                      [&](const View& own) { return std::isnan(own.column(column)[0]); });
}

Point Objective::value_at(const Vector& z, double tolerance, const Plans& plans) const {
  return centre_of(*this, z, predict(as_column(z), tolerance, plans));
}

Chart Objective::chart_at(const Vector& z, double tolerance, const Plans& plans) const {
  return chart_of(moves_at(z, 4e-6, 1, tolerance, plans));
}

Moves Objective::moves_at(const Vector& z, double step, std::size_t count, double tolerance,
                          const Plans& plans) const {
  Vector steps;
  Ways ways;
  for (std::size_t j = 0; j < z.size(); ++j) {
    steps.push_back(std::min(step, (space.upper[j] - space.lower[j]) / 4 + 1e-14));
    ways.up.push_back(z[j] + steps[j] <= space.upper[j]);
    ways.down.push_back(z[j] - steps[j] >= space.lower[j]);
  }
  const auto attempt = [&] {
    Matrix offsets = ways.offsets(steps, count);
    Matrix columns(z.size(), 0);
    columns.add_column(z.data());
    for (std::size_t k = 0; k < offsets.data.size(); ++k) {
      columns.add_column(z.data());
      columns.column(1 + k)[k % z.size()] += offsets.data[k];
    }
    return Moves{z, std::move(offsets), predict(columns.view(), tolerance, plans)};
  };
  Moves moves = attempt();
  return moves.prediction.is_possible(0) && ways.close(moves) ? attempt() : moves;
}

Chart Objective::chart_of(const Moves& moves) const {
  const std::size_t count = moves.z.size();
  Chart chart{centre_of(*this, moves.z, moves.prediction), {}, {}, {}, {}, {}};
  chart.variance = variances(terms, chart.means);
  Score total{Matrix(chart.means.rows, count), Vector(count), Matrix(count, count)};
  for (std::size_t i = 0, first = 0; i < terms.size(); first += terms[i++].rows()) {
    const Stencil stencil{moves.prediction.means[i], moves.offsets.view(), chart.factors[i]};
    add_score(terms[i].observed.data, chart.variance.data + first, stencil, profiled[i], first,
              total);
  }
  chart.slopes = Shared(std::move(total.slopes));
  chart.gradient = std::move(total.gradient);
  chart.information = std::move(total.information);
  // No step can be made from slopes that have overflowed.
  if (!as_eigen(chart.gradient).allFinite() || !as_eigen(chart.information.data).allFinite()) {
    chart.value = -infinity;
  }
  return chart;
}

Chart Objective::with_slopes(const Point& point, const Shared& slopes) const {
  const Shared variance = variances(terms, point.means);
  const Matrix residuals = by_row(terms, [&](const Term& term, std::size_t row, std::size_t place) {
    return term.observed.data[row] - point.means.data[place];
  });
  Score score = score_of_slopes(slopes, variance.data, residuals.data.data());
  return {point, slopes, variance, std::move(score.gradient), std::move(score.information), {}};
}

Vector Objective::bend_to(const Point& origin, const Point& point, const View& slopes) const {
  const Matrix rise = by_row(terms, [&](const Term& term, std::size_t row, std::size_t place) {
    return term.rise(row, origin.means.data[place], point.means.data[place]);
  });
  const Eigen::VectorXd move = as_eigen(point.z) - as_eigen(origin.z);
  return as_vector(as_eigen(rise.data) - as_eigen(slopes) * move);
}

Matrix link_rises(const std::vector<Term>& terms, const std::vector<Shared>& means) {
  Matrix rises(total_rows(terms), means.front().cols - 1);
  for (std::size_t i = 0, first = 0; i < terms.size(); first += terms[i++].rows()) {
    for (std::size_t k = 0; k < rises.cols; ++k) {
      for (std::size_t row = 0; row < terms[i].rows(); ++row) {
        rises.column(k)[first + row] =
            terms[i].rise(row, means[i].data[row], means[i].column(1 + k)[row]);
      }
    }
  }
  return rises;
}

}  // namespace demefit::inference
