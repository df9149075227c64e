#include "core/inference/scoring.h"

#include <Eigen/Eigenvalues>
#include <Eigen/LU>
#include <Eigen/QR>
#include <algorithm>
#include <cmath>

#include "core/inference/algebra.h"

namespace demefit::inference {

namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// The Newton step along the `held` limits, followed by their Lagrange multipliers.
VectorXd held_step(const MatrixXd& curvature, const VectorXd& gradient, const Limits& limits,
                   const std::vector<Index>& held) {
  const Index n = gradient.size();
  const Index size = n + extent(held.size());
  MatrixXd system = MatrixXd::Zero(size, size);
  system.topLeftCorner(n, n) = curvature;
  for (std::size_t k = 0; k < held.size(); ++k) {
    const auto normal = as_eigen(limits.normals).col(held[k]);
    system.col(n + extent(k)).head(n) = -normal;
    system.row(n + extent(k)).head(n) = normal.transpose();
  }
  VectorXd right = VectorXd::Zero(size);
  right.head(n) = gradient;
  return system.partialPivLu().solve(right);
}

// The primal active-set method, from the feasible step 0.
VectorXd limited_step(const MatrixXd& curvature, const VectorXd& gradient, const Limits& limits) {
  const auto normals = as_eigen(limits.normals);
  const Index n = gradient.size();
  VectorXd step = VectorXd::Zero(n);
  std::vector<Index> held;
  for (Index round = 0; round < 10 + 3 * normals.cols(); ++round) {
    const VectorXd solution =
        held_step(curvature, gradient - curvature.lazyProduct(step), limits, held);
    if (!solution.allFinite()) break;
    const VectorXd move = solution.head(n);
    const double negligible = 1e-14 + 1e-10 * move.norm();
    double length = 1;
    Index blocking = -1;
    for (Index k = 0; k < normals.cols(); ++k) {
      const double approach = -normals.col(k).dot(move);
      if (approach <= negligible || std::count(held.begin(), held.end(), k) > 0) continue;
      const double room = std::max(as_eigen(limits.slack)[k] + normals.col(k).dot(step), 0.0);
      if (room < length * approach) {
        length = room / approach;
        blocking = k;
      }
    }
    step += length * move;
    if (blocking >= 0) {
      held.push_back(blocking);
      continue;
    }
    Index loosest = 0;
    if (held.empty() || solution.tail(extent(held.size())).minCoeff(&loosest) >= 0) break;
    held.erase(held.begin() + loosest);
  }
  return step;
}

}  // namespace

Step scoring_step(const View& information, const Vector& gradient, const Limits& limits,
                  double radius, double damping) {
  const auto h = as_eigen(information);
  const auto g = as_eigen(gradient);
  // Unit diagonals keep the pivots comparable when information differs by many powers of ten.
  const auto damped = [&](double added) -> VectorXd {
    MatrixXd curvature = h;
    curvature.diagonal() = (1 + 1e-13) * h.diagonal().array() + added;
    const VectorXd unit = curvature.diagonal().cwiseSqrt().cwiseInverse();
    MatrixXd normals = unit.asDiagonal() * as_eigen(limits.normals);
    Vector slack = limits.slack;
    for (std::size_t k = 0; k < slack.size(); ++k) {
      slack[k] /= normals.col(extent(k)).norm();
      normals.col(extent(k)).normalize();
    }
    const Limits scaled{{normals.data(), gradient.size(), slack.size()}, slack};
    return unit.cwiseProduct(limited_step(unit.asDiagonal() * curvature * unit.asDiagonal(),
                                          unit.cwiseProduct(g), scaled));
  };

  Step result;
  result.damping = std::max(damping, 1e-9);
  VectorXd move = damped(result.damping);
  result.cut_off = move.norm() > radius;
  if (result.cut_off) {
    // The step shortens as damping grows, and is short enough at |gradient| / radius.
    double low = result.damping;
    double high = std::max(low, g.norm() / radius);
    move = damped(high);
    while (move.norm() < 0.85 * radius && high > 1.1 * low) {
      const double middle = std::sqrt(low * high);
      const VectorXd trial = damped(middle);
      (trial.norm() > radius ? low : high) = middle;
      if (trial.norm() <= radius) move = trial;
    }
    result.damping = high;
  }
  result.gain = move.dot(g - 0.5 * h.lazyProduct(move));
  result.move.assign(move.data(), move.data() + move.size());
  return result;
}

Matrix whitened_directions(const View& information, const View& held, double damping) {
  MatrixXd open = MatrixXd::Identity(extent(held.rows), extent(held.rows));
  if (held.cols > 0) {
    Eigen::ColPivHouseholderQR<MatrixXd> parts(as_eigen(held));
    open = MatrixXd(parts.householderQ()).rightCols(open.cols() - parts.setThreshold(1e-7).rank());
  }
  if (open.cols() == 0) return {held.rows, 0};
  const Eigen::SelfAdjointEigenSolver<MatrixXd> parts(
      open.transpose().lazyProduct(as_eigen(information).lazyProduct(open).eval()));
  const VectorXd& values = parts.eigenvalues();
  const VectorXd lengths = (values.array().max(1e-14 * values.maxCoeff()) + damping).rsqrt();
  return as_matrix(open.lazyProduct(parts.eigenvectors()) * lengths.asDiagonal());
}

Vector squares_in_cone(const View& information, const View& points, std::size_t bounded) {
  const MatrixXd h = as_eigen(information);
  const MatrixXd walls = MatrixXd::Identity(h.rows(), extent(bounded));
  const Limits cone{{walls.data(), points.rows, bounded}, Vector(bounded)};
  Vector squares(points.cols);
  for (std::size_t j = 0; j < points.cols; ++j) {
    VectorXd x = as_eigen(points).col(extent(j));
    if ((x.head(walls.cols()).array() < 0).any()) x = limited_step(h, h.lazyProduct(x), cone);
    squares[j] = x.dot(h.lazyProduct(x));
  }
  return squares;
}

}  // namespace demefit::inference
