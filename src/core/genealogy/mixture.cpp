#include "core/genealogy/mixture.h"

#include <Eigen/Core>
#include <cmath>
#include <limits>

namespace demefit::genealogy {
namespace {

using Vector = Eigen::Array<float, kLanes, 1>;

Eigen::Map<Vector> view(Lanes& lanes) { return Eigen::Map<Vector>(lanes.data()); }
Eigen::Map<const Vector> view(const Lanes& lanes) { return Eigen::Map<const Vector>(lanes.data()); }

constexpr float kLowest = std::numeric_limits<float>::lowest() / 2;
// Smaller log weights are raised to this, which keeps slow subnormal numbers out of their products.
constexpr float kLeastLogWeight = -40;

}  // namespace

void Block::set(std::size_t lane, const Features& values) {
  for (std::size_t j = 0; j < kFeatures; ++j) terms[j][lane] = static_cast<float>(values[j]);
}

Features Block::get(std::size_t lane) const {
  Features values{};
  for (std::size_t j = 0; j < kFeatures; ++j) values[j] = terms[j][lane];
  return values;
}

double weigh(const Block* blocks, std::size_t count, const Features& vector, Lanes* weights) {
  std::array<float, kFeatures> factors{};
  for (std::size_t j = 0; j < kFeatures; ++j) factors[j] = static_cast<float>(vector[j]);
  Vector highest = Vector::Constant(kLowest);
  for (std::size_t b = 0; b < count; ++b) {
    Vector sum = view(blocks[b].offset);
    for (std::size_t j = 0; j < kFeatures; ++j) sum += factors[j] * view(blocks[b].terms[j]);
    highest = highest.max(sum);
    view(weights[b]) = sum;
  }
  const float shift = highest.maxCoeff();
  double total = 0;
  for (std::size_t b = 0; b < count; ++b) {
    view(weights[b]) = (view(weights[b]) - shift).max(kLeastLogWeight).exp();
    total += view(weights[b]).sum();
  }
  const auto scale = static_cast<float>(1 / total);
  for (std::size_t b = 0; b < count; ++b) view(weights[b]) *= scale;
  return shift + std::log(total);
}

Features weighted_terms(const Block* blocks, std::size_t count, const Lanes* weights) {
  std::array<Vector, kFeatures> sums;
  sums.fill(Vector::Zero());
  for (std::size_t b = 0; b < count; ++b) {
    for (std::size_t j = 0; j < kFeatures; ++j)
      sums[j] += view(weights[b]) * view(blocks[b].terms[j]);
  }
  Features result{};
  for (std::size_t j = 0; j < kFeatures; ++j) result[j] = sums[j].sum();
  return result;
}

Mixture::Mixture(const Anchors& anchors, const std::vector<double>& z)
    : blocks_((z.size() + kLanes - 1) / kLanes), shares_(blocks_.size()) {
  blocks_.back().offset.fill(kLowest);
  for (std::size_t k = 0; k < z.size(); ++k) {
    Block& block = blocks_[k / kLanes];
    block.set(k % kLanes, coefficients(anchors.points[k]));
    block.offset[k % kLanes] = static_cast<float>(std::log(anchors.weights[k]) - z[k]);
  }
}

double Mixture::evaluate(const Features& features) {
  return weigh(blocks_.data(), blocks_.size(), features, shares_.data());
}

}  // namespace demefit::genealogy
