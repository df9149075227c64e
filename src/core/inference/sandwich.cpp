#include "core/inference/sandwich.h"

#include <Eigen/Cholesky>
#include <algorithm>

#include "core/inference/algebra.h"
#include "core/runtime/interrupt.h"
#include "core/runtime/parallel.h"

namespace demefit::inference {

using Eigen::MatrixXd;

Matrix score_covariance(const View& slopes, const Cells& cells, const View& replicates) {
  MatrixXd whole = MatrixXd::Zero(extent(slopes.cols), extent(replicates.rows));
  for (std::size_t c = 0; c < cells.count; ++c) {
    whole.col(cells.position[c] - 1) = as_eigen(slopes).row(extent(c)).transpose();
  }
  MatrixXd scores(whole.rows(), extent(replicates.cols));
  const std::size_t chunk = 1 + (std::size_t{1} << 18U) / replicates.rows;
  parallel_for((replicates.cols + chunk - 1) / chunk, [&](std::size_t task) {
    check_interrupt();
    const Eigen::Index first = extent(task * chunk);
    const Eigen::Index count = std::min(extent(chunk), scores.cols() - first);
    scores.middleCols(first, count).noalias() =
        whole * as_eigen(replicates).middleCols(first, count);
  });
  scores.colwise() -= scores.rowwise().mean().eval();
  return as_matrix(scores.lazyProduct(scores.transpose()) / static_cast<double>(scores.cols() - 1));
}

Sandwich sandwich(const View& basis, const View& observed, const View& variance,
                  const View& inherited) {
  // A smaller share of the expected curvature than this is mostly noise.
  constexpr double least_curvature = 0.2;
  const MatrixXd b = as_eigen(basis);
  const MatrixXd identity = MatrixXd::Identity(b.cols(), b.cols());
  Sandwich result;
  MatrixXd curvature = identity;
  if (observed.cols > 0 && as_eigen(observed).allFinite()) {
    const MatrixXd candidate = b.transpose().lazyProduct(as_eigen(observed).lazyProduct(b).eval());
    const Eigen::LLT<MatrixXd> margin(candidate - least_curvature * identity);
    result.observed = margin.info() == Eigen::Success;
    if (result.observed) curvature = candidate;
  }
  const MatrixXd inverse = b.lazyProduct(curvature.llt().solve(b.transpose()).eval());
  const auto wrap = [&](const View& filling) -> MatrixXd {
    return inverse.lazyProduct(as_eigen(filling).lazyProduct(inverse).eval());
  };
  MatrixXd covariance = variance.cols > 0 ? wrap(variance) : inverse;
  if (inherited.cols > 0) covariance += wrap(inherited);
  result.inverse = as_matrix(inverse);
  result.covariance = as_matrix(0.5 * (covariance + covariance.transpose()));
  return result;
}

}  // namespace demefit::inference
