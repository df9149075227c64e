#include "core/inference/scoring.h"

#include <Eigen/Eigenvalues>
#include <Eigen/LU>
#include <Eigen/QR>
#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "core/inference/algebra.h"

namespace demefit::inference {

namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// The damped model within its limits, in coordinates that give it a unit diagonal. That keeps the
// pivots comparable when information differs by many powers of ten.
class DampedModel {
 public:
  DampedModel(const View& information, const Limits& limits, double damping)
      : curvature_(as_eigen(information)) {
    curvature_.diagonal() = (1 + 1e-13) * curvature_.diagonal().array() + damping;
    unit_ = curvature_.diagonal().cwiseSqrt().cwiseInverse();
    curvature_ = unit_.asDiagonal() * curvature_ * unit_.asDiagonal();
    normals_ = unit_.asDiagonal() * as_eigen(limits.normals);
    const VectorXd shrink = normals_.colwise().norm().cwiseInverse();
    normals_ = normals_ * shrink.asDiagonal();
    slack_ = as_eigen(limits.slack).cwiseProduct(shrink);
  }

  VectorXd step(const VectorXd& gradient) {
    return unit_.cwiseProduct(limited_step(unit_.cwiseProduct(gradient)));
  }

  [[nodiscard]] double gain(const VectorXd& gradient, const VectorXd& move) const {
    const VectorXd scaled = move.cwiseQuotient(unit_);
    return gradient.dot(move) - 0.5 * scaled.dot(curvature_ * scaled);
  }

  // x' inverse(curvature) x
  double spread(const VectorXd& x) {
    const VectorXd scaled = unit_.cwiseProduct(x);
    return scaled.dot(held_step(scaled, {}));
  }

 private:
  // The Newton step along the `held` limits, followed by their Lagrange multipliers.
  VectorXd held_step(const VectorXd& gradient, const std::vector<Index>& held) {
    const Index n = gradient.size();
    const Index size = n + extent(held.size());
    const auto [factors, is_new] = factors_.try_emplace(held);
    if (is_new) {
      MatrixXd system = MatrixXd::Zero(size, size);
      system.topLeftCorner(n, n) = curvature_;
      for (std::size_t k = 0; k < held.size(); ++k) {
        system.col(n + extent(k)).head(n) = -normals_.col(held[k]);
        system.row(n + extent(k)).head(n) = normals_.col(held[k]).transpose();
      }
      factors->second.compute(system);
    }
    VectorXd right = VectorXd::Zero(size);
    right.head(n) = gradient;
    return factors->second.solve(right);
  }

  // The primal active-set method, from the feasible step 0.
  VectorXd limited_step(const VectorXd& gradient) {
    const Index n = gradient.size();
    VectorXd step = VectorXd::Zero(n);
    std::vector<Index> held;
    for (Index round = 0; round < 10 + 3 * normals_.cols(); ++round) {
      const VectorXd solution = held_step(gradient - curvature_ * step, held);
      if (!solution.allFinite()) break;
      const VectorXd move = solution.head(n);
      const double negligible = 1e-14 + 1e-10 * move.norm();
      double length = 1;
      Index blocking = -1;
      for (Index k = 0; k < normals_.cols(); ++k) {
        const double approach = -normals_.col(k).dot(move);
        if (approach <= negligible || std::count(held.begin(), held.end(), k) > 0) continue;
        const double room = std::max(slack_[k] + normals_.col(k).dot(step), 0.0);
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

  MatrixXd curvature_;
  VectorXd unit_;
  MatrixXd normals_;
  VectorXd slack_;
  // Steps for similar gradients meet the same limits.
  std::map<std::vector<Index>, Eigen::PartialPivLU<MatrixXd>> factors_;
};

struct Pulled {
  VectorXd move;
  double square;  // Of the multiplier.
  double left;    // The room after the move.
};

// The step for the gradient plus a multiple of `rise` that uses up the room, or else rises as far
// as the limits allow. Between changes in the limits that hold, the room that is left is linear in
// the square of the multiplier.
Pulled pull_to_contour(DampedModel& model, const VectorXd& gradient, const VectorXd& rise,
                       double room) {
  const auto at = [&](double square) {
    VectorXd move = model.step(gradient + std::sqrt(square) * rise);
    const double left = room + model.gain(gradient, move);
    return Pulled{std::move(move), square, left};
  };
  Pulled low = at(0);
  const double spread = model.spread(rise);
  if (!(low.left > 0 && spread > 1e-200)) return low;
  const double slight = 1e-3 * low.left;
  // This is exact if no limit holds, and otherwise falls short.
  Pulled high = at(2 * low.left / spread);
  Pulled least = high;
  for (int round = 0; high.left > slight; ++round) {
    if (rise.dot(high.move - least.move) > 1e-9) least = high;
    if (round == 6) return least;
    const double beyond = high.left * (high.square - low.square) / (low.left - high.left);
    low = high;
    high = at(beyond > 0 ? std::min(low.square + beyond, 1e3 * low.square) : 1e3 * low.square);
  }
  for (int round = 0; round < 40 && high.left < -slight; ++round) {
    // Interpolation alone would stall at a kink.
    const double share = round % 2 == 0 ? low.left / (low.left - high.left) : 0.5;
    Pulled middle = at(low.square + share * (high.square - low.square));
    (middle.left > slight ? low : high) = std::move(middle);
  }
  return high;
}

Step as_step(const View& information, const Vector& gradient, const VectorXd& move, Step step) {
  step.gain = move.dot(as_eigen(gradient) - 0.5 * as_eigen(information).lazyProduct(move));
  step.move = as_vector(move);
  return step;
}

}  // namespace

Step scoring_step(const View& information, const Vector& gradient, const Limits& limits,
                  double radius, double damping) {
  const auto g = as_eigen(gradient);
  const auto damped = [&](double added) { return DampedModel(information, limits, added).step(g); };
  Step result;
  result.damping = std::max(damping, 1e-9);
  VectorXd move = damped(result.damping);
  result.cut_off = move.norm() > radius;
  if (result.cut_off) {
    // The step shortens as damping grows, and is short enough at |gradient| / radius.
    double low = result.damping;
    double high = std::max(low, g.stableNorm() / radius);
    move = damped(high);
    for (int round = 0; round < 100 && move.norm() < 0.85 * radius && high > 1.1 * low; ++round) {
      const double middle = std::sqrt(low) * std::sqrt(high);
      const VectorXd trial = damped(middle);
      (trial.norm() > radius ? low : high) = middle;
      if (trial.norm() <= radius) move = trial;
    }
    result.damping = high;
  }
  return as_step(information, gradient, move, result);
}

Step contour_step(const View& information, const Vector& gradient, const Vector& rise, double room,
                  const Limits& limits, double radius, double damping) {
  Step result;
  result.damping = damping;
  for (int round = 0;; ++round) {
    DampedModel model(information, limits, result.damping);
    const Pulled pulled = pull_to_contour(model, as_eigen(gradient), as_eigen(rise), room);
    const double excess = pulled.move.norm() / radius;
    if (!(excess > 1) || round == 100) {
      result.multiplier = std::sqrt(pulled.square);
      return as_step(information, gradient, pulled.move, result);
    }
    result.cut_off = true;
    result.damping *= 1.4 * excess;
  }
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
  const Limits cone{Shared(as_matrix(walls)), Vector(bounded)};
  DampedModel model(information, cone, 0);
  Vector squares(points.cols);
  for (std::size_t j = 0; j < points.cols; ++j) {
    VectorXd x = as_eigen(points).col(extent(j));
    if ((x.head(walls.cols()).array() < 0).any()) x = model.step(h.lazyProduct(x));
    squares[j] = x.dot(h.lazyProduct(x));
  }
  return squares;
}

}  // namespace demefit::inference
