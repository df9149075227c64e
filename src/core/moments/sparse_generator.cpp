#include "core/moments/sparse_generator.h"

namespace demefit::moments {

SparseGenerator::SparseGenerator(const GroupEpoch& group)
    : group_(group),
      matrix_(*group.plan.matrix),
      width_(group.width),
      terms_(width_ * matrix_.axes * (matrix_.top + 1)),
      rest_(width_ * matrix_.coefficients()),
      diagonal_(width_ * matrix_.flow_coefficient(0, true, 0)),
      columns_(width_ * (matrix_.first_sum() + matrix_.sum_count(matrix_.top))) {
  std::fill_n(&columns_[width_ * matrix_.one()], width_, 1.0);
  for (int lane = 0; lane < width_; ++lane) fill_lane(lane);
}

void SparseGenerator::fill_lane(int lane) {
  const auto rest = [&](int coefficient) -> double& { return rest_[coefficient * width_ + lane]; };
  const double duration = group_.duration(lane);
  for (int halves = -matrix_.most_halves(); halves <= matrix_.most_halves(); ++halves) {
    rest(matrix_.source_coefficient(halves)) = duration * halves / 2;
  }
  for (int i = 0; i < matrix_.axes; ++i) {
    const AxisForces forces(group_, i, lane);
    for (int k = 0; k <= matrix_.top; ++k) {
      const AxisTerms& terms = terms_[(i * (matrix_.top + 1) + k) * width_ + lane] = forces.at(k);
      for (int b = 0; b <= 2 * kBandReach; ++b) {
        rest(matrix_.axis_coefficient(i, SparseMatrix::kBand + b, k)) = terms.band[b];
      }
      rest(matrix_.axis_coefficient(i, SparseMatrix::kLeaving, k)) = terms.leaving;
    }
  }
  for (int flow = 0; flow < static_cast<int>(matrix_.flows.size()); ++flow) {
    const double rate =
        duration * group_.rate(matrix_.flows[flow].into, matrix_.flows[flow].from, lane);
    for (int k = 0; k <= matrix_.top; ++k) {
      rest(matrix_.flow_coefficient(flow, true, k)) = rate * group_.basis.up(k);
      rest(matrix_.flow_coefficient(flow, false, k)) = rate * group_.basis.down(k);
    }
  }
}

void SparseGenerator::set_drift(const double* now, const double* frozen) {
  const bool powers = !group_.basis.legendre();
  const AxisTerms* terms = terms_.data();
  for (int i = 0; i < matrix_.axes; ++i, now += width_, frozen += width_) {
    std::ptrdiff_t own = width_ * matrix_.axis_coefficient(i, SparseMatrix::kOwn, 0);
    const std::ptrdiff_t below = width_ * (matrix_.top + 1);
    for (int k = 0; k <= matrix_.top; ++k) {
      for (int lane = 0; lane < width_; ++lane, ++terms, ++own) {
        rest_[own] = terms->own(k, now[lane], frozen[lane]);
        if (powers) rest_[own - below] = terms->merging(k, now[lane]);
      }
    }
  }
}

void SparseGenerator::set_diagonal(const double* frozen) {
  const AxisTerms* terms = terms_.data();
  for (int i = 0; i < matrix_.axes; ++i, frozen += width_) {
    double* out = &diagonal_[width_ * matrix_.axis_coefficient(i, SparseMatrix::kOwn, 0)];
    for (int k = 0; k <= matrix_.top; ++k) {
      for (int lane = 0; lane < width_; ++lane) *out++ = terms++->taken(k, frozen[lane]);
    }
  }
}

}  // namespace demefit::moments
