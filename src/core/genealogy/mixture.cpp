#include "core/genealogy/mixture.h"

#include <cmath>

namespace demefit::genealogy {

Mixture::Mixture(const Anchors& anchors, const std::vector<double>& z)
    : blocks_((z.size() + kInBlock - 1) / kInBlock) {
  blocks_.back().offset.fill(kEmptyLane);
  for (std::size_t k = 0; k < z.size(); ++k) {
    Block& block = blocks_[k / kInBlock];
    block.set(k % kInBlock, coefficients(anchors.points[k]));
    block.offset[k % kInBlock] = static_cast<float>(std::log(anchors.weights[k]) - z[k]);
  }
}

double Mixture::evaluate(const Features& features) {
  return weights_.weigh(blocks_.data(), blocks_.size(), features);
}

}  // namespace demefit::genealogy
