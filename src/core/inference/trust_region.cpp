#include "core/inference/trust_region.h"

#include <algorithm>
#include <cmath>

#include "core/inference/algebra.h"
#include "core/inference/score.h"

namespace demefit::inference {

namespace {

// A move along one axis that ends at an impossible point. Its first `exp(low)` are possible.
struct Probe {
  std::size_t axis;
  double move;
  double low;
};

// Whether each probe fails after the share `exp(low + width)` of its move.
std::vector<bool> failures(const Objective& objective, double tolerance, const State& state,
                           const std::vector<Probe>& probes, double width) {
  Matrix columns(state.z.size(), 0);
  columns.add_column(state.z.data());
  for (const Probe& probe : probes) {
    columns.add_column(state.z.data());
    columns.column(columns.cols - 1)[probe.axis] += probe.move * std::exp(probe.low + width);
  }
  const Prediction prediction = objective.predict(columns.view(), tolerance, state.plans);
  std::vector<bool> failed(probes.size());
  for (std::size_t k = 0; k < probes.size(); ++k) failed[k] = !prediction.is_possible(1 + k);
  return failed;
}

// The axes along which an impossible point lies within `reach`, and how near.
std::vector<Probe> find_edges(const Objective& objective, double tolerance, const State& state,
                              double reach) {
  constexpr double span = 16;
  const Space& space = objective.space;
  std::vector<Probe> probes;
  for (std::size_t j = 0; j < state.z.size(); ++j) {
    probes.push_back({j, std::min(reach, space.upper[j] - state.z[j]), -span});
    probes.push_back({j, std::max(-reach, space.lower[j] - state.z[j]), -span});
  }
  const auto blocked = failures(objective, tolerance, state, probes, span);
  std::vector<Probe> edges;
  for (std::size_t k = 0; k < probes.size(); ++k) {
    if (blocked[k]) edges.push_back(probes[k]);
  }
  // The edge may be very near, so the logarithm of its distance is bisected.
  for (int halvings = 1; halvings <= 9 && !edges.empty(); ++halvings) {
    const double width = std::ldexp(span, -halvings);
    const auto failed = failures(objective, tolerance, state, edges, width);
    for (std::size_t k = 0; k < edges.size(); ++k) edges[k].low += failed[k] ? 0 : width;
  }
  return edges;
}

}  // namespace

State new_state(const Space& space, Chart chart, double radius) {
  Limits limits = space.limits_at(chart.z);
  return {std::move(chart), radius, std::move(limits), false};
}

double length_of(const Vector& x) { return as_eigen(x).norm(); }

Trial try_step(const Objective& objective, double tolerance, const State& state, const Step& step,
               const Promise& promise, int tries) {
  const auto straightened = [&](const Eigen::VectorXd& bend) {
    const Eigen::VectorXd shift = as_eigen(state.variance).col(0).cwiseProduct(bend);
    const Vector gradient =
        as_vector(as_eigen(promise.gradient) - as_eigen(state.slopes).transpose() * shift);
    return scoring_step(state.information.view(), gradient, state.limits,
                        1.5 * length_of(step.move), step.damping)
        .move;
  };
  Vector move = step.move;
  if (state.bends.cols > 0) {
    move = straightened(as_eigen(bend_slopes(state.bends, move).view()) * as_eigen(move) / 2);
  }
  Trial best;
  std::optional<Point> previous;
  for (int attempt = 0; attempt < tries; ++attempt) {
    if (previous) move = straightened(as_eigen(objective.bend_to(state, *previous, state.slopes)));
    Point point = objective.value_at(objective.space.moved(state.z, move), tolerance,
                                     previous ? previous->plans : state.plans);
    const double ratio = point.value == -infinity ? -infinity : promise.ratio(point);
    const bool stalled = 1 - ratio >= 0.7 * (1 - best.ratio);
    if (ratio >= best.ratio) best = {point, ratio, previous};
    if (best.ratio > 0.75 || stalled) break;
    previous = std::move(point);
  }
  return best;
}

double next_radius(double radius, const Step& step, double ratio) {
  if (ratio < 0.25) return length_of(step.move) / (ratio > 0 ? 2 : 3);
  return ratio > 0.6 && step.cut_off ? std::min(2 * radius, 3.0) : radius;
}

void add_wall(const Objective& objective, double tolerance, const Step& step, State& state) {
  state.walled = true;
  const auto edges = find_edges(objective, tolerance, state, 2 * length_of(step.move));
  if (edges.empty()) return;
  Eigen::VectorXd normal = Eigen::VectorXd::Zero(extent(state.z.size()));
  for (const Probe& edge : edges) {
    // Of two edges on one axis, the nearer counts.
    const double nearness = -1 / (edge.move * std::exp(edge.low));
    double& entry = normal[extent(edge.axis)];
    if (std::abs(nearness) >= std::abs(entry)) entry = nearness;
  }
  Matrix normals = as_matrix(as_eigen(state.limits.normals));
  normals.add_column(normal.normalized().data());
  state.limits.normals = Shared(std::move(normals));
  state.limits.slack.push_back(0.9 / normal.norm());
}

}  // namespace demefit::inference
