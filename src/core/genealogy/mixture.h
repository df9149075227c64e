// The density D(G) = sum_k weight_k exp(features(G) . coefficients_k - z_k) over anchor points k,
// where z_k guesses the locus's log-likelihood there. If genealogies are drawn from it, the
// likelihood at any point is proportional to the mean of exp(features . coefficients) / D.
#pragma once

#include <cstddef>
#include <vector>

#include "core/genealogy/model.h"
#include "core/genealogy/weights.h"

namespace demefit::genealogy {

struct Anchors {
  std::vector<Parameters> points;
  std::vector<double> weights;
};

class Mixture {
 public:
  Mixture(const Anchors& anchors, const std::vector<double>& z);

  // Returns log D, and sets the share of each anchor.
  double evaluate(const Features& features);
  [[nodiscard]] float share(std::size_t anchor) const { return weights_.share(anchor); }

 private:
  std::vector<Block> blocks_;
  Weights weights_;
};

}  // namespace demefit::genealogy
