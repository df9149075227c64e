#include "core/inference/charts.h"

#include <algorithm>
#include <cmath>

#include "core/inference/algebra.h"
#include "core/inference/score.h"

namespace demefit::inference {

using Eigen::VectorXd;

Chart secant_chart(const Objective& objective, const Chart& chart, const Trial& trial, Wear& wear) {
  const Point& point = trial.point;
  const VectorXd move = as_eigen(point.z) - as_eigen(chart.z);
  const double length = std::max(move.norm(), 1e-10);
  Matrix estimate = chart.bends.cols > 0 ? bend_slopes(chart.bends, as_vector(move))
                                         : Matrix(chart.slopes.rows, chart.slopes.cols);
  auto slopes = as_writable(estimate);
  VectorXd unexplained = as_eigen(objective.bend_to(chart, point, chart.slopes));
  if (chart.bends.cols > 0) unexplained -= slopes * move / 2;
  slopes += as_eigen(chart.slopes);
  const auto learn = [&](const VectorXd& error, const VectorXd& along) {
    slopes += error.lazyProduct(along.transpose());
  };
  // The change of slope is twice its mean on the way if it comes from bending, and once if from
  // errors that the slopes already had.
  wear.travelled += length;
  learn(unexplained, move * (1 + length / wear.travelled) / (length * length));
  if (trial.previous) {
    // The last correction crossed the ridge, and so shows the slope across it.
    const VectorXd back = as_eigen(trial.previous->z) - as_eigen(point.z);
    const VectorXd pull = as_eigen(chart.information.view()) * back;
    const VectorXd across = pull - move * pull.dot(move) / (length * length);
    if (across.dot(back) > 0.3 * pull.dot(back)) {
      learn(as_eigen(objective.bend_to(point, *trial.previous, estimate.view())),
            across / across.dot(back));
    }
  }
  wear.drift += std::sqrt(as_eigen(chart.variance).col(0).dot(unexplained.cwiseAbs2()));
  Chart result = objective.with_slopes(point, Shared(std::move(estimate)));
  result.bends = chart.bends;
  return result;
}

bool is_distant(const View& places, const Vector& z, double by) {
  for (std::size_t k = 0; k < places.cols; ++k) {
    if ((as_eigen(places).col(extent(k)) - as_eigen(z)).squaredNorm() <= by * by) return false;
  }
  return true;
}

Indices spaced_columns(const View& places) {
  Matrix chosen(places.rows, 0);
  Indices columns;
  for (std::size_t k = 0; k < places.cols; ++k) {
    const Vector z(places.column(k), places.column(k + 1));
    if (!is_distant(chosen.view(), z)) continue;
    chosen.add_column(z.data());
    columns.push_back(k);
  }
  return columns;
}

}  // namespace demefit::inference
